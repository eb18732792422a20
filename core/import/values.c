#include "core/import/values.h"

#include "core/base/notices.h"
#include "core/study/study.h"

#include <math.h>
#include <string.h>

enum {
    MAX_NUMBER_LENGTH = 120,
    EXCERPT_CHARACTERS = 60,
    MAX_EXAMPLES = 10,
    MAX_CHOICES = 200,
};

/* Up to 15 significant digits and a power of ten up to 1e22 are both exact, so their quotient is
 * correctly rounded. */
static bool parse_short(const char *text, char mark, double *value)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    const int64_t most_before_a_digit = 100000000000000;
    int64_t digits = 0;
    size_t count = 0;
    size_t mark_at = SIZE_MAX;
    for (; *text != '\0'; text++) {
        if (*text >= '0' && *text <= '9' && digits < most_before_a_digit) {
            digits = digits * 10 + (*text - '0');
            count++;
        } else if (*text == mark && mark_at == SIZE_MAX) {
            mark_at = count;
        } else {
            return false;
        }
    }
    if (count == 0 || count >= G_N_ELEMENTS(powers)) {
        return false;
    }
    *value = mark_at < count ? (double)digits / powers[count - mark_at] : (double)digits;
    return true;
}

static size_t count_digits(const char *text)
{
    size_t count = 0;
    while (text[count] >= '0' && text[count] <= '9') {
        count++;
    }
    return count;
}

/* The length of the thousands separator that starts `text`, if three digits follow it. */
static size_t group_gap(const char *text, char grouping)
{
    size_t length = 0;
    if (*text == grouping || *text == ' ' || *text == '\'') {
        length = 1;
    } else if (g_str_has_prefix(text, "\u00a0")) {
        length = 2;
    } else if (g_str_has_prefix(text, "\u202f") || g_str_has_prefix(text, "\u2019")) {
        length = 3;
    }
    return length > 0 && count_digits(text + length) == 3 ? length : 0;
}

static size_t move_digits(const char **text, char **out)
{
    size_t count = count_digits(*text);
    memcpy(*out, *text, count);
    *text += count;
    *out += count;
    return count;
}

static double parse_spelled(const char *text, char mark, char grouping)
{
    double value = NAN;
    if (parse_short(text, mark, &value)) {
        return value;
    }
    if (strnlen(text, MAX_NUMBER_LENGTH) == MAX_NUMBER_LENGTH) {
        return NAN;
    }
    char plain[MAX_NUMBER_LENGTH];
    char *out = plain;
    if (g_str_has_prefix(text, "\u2212")) {
        *out++ = '-';
        text += strlen("\u2212");
    } else if (*text == '-' || *text == '+') {
        *out++ = *text++;
    }
    bool may_group = grouping != '\0' && *text != '0';
    size_t digits = move_digits(&text, &out);
    may_group &= digits >= 1 && digits <= 3;
    while (may_group && group_gap(text, grouping) > 0) {
        text += group_gap(text, grouping);
        move_digits(&text, &out);
    }
    if (*text == mark) {
        text++;
        *out++ = '.';
        digits += move_digits(&text, &out);
    }
    if (*text == 'e' || *text == 'E') {
        *out++ = *text++;
        if (*text == '-' || *text == '+') {
            *out++ = *text++;
        }
        digits = move_digits(&text, &out) > 0 ? digits : 0;
    }
    *out = '\0';
    value = digits > 0 && *text == '\0' ? g_ascii_strtod(plain, NULL) : NAN;
    return isfinite(value) ? value + 0.0 : NAN;
}

double txs_parse_number(const char *text, txs_mark mark)
{
    switch (mark) {
    case TXS_MARK_POINT:
        return parse_spelled(text, '.', ',');
    case TXS_MARK_COMMA:
        return parse_spelled(text, ',', '.');
    case TXS_MARK_PLAIN:
        return parse_spelled(text, '.', '\0');
    default:
        break;
    }
    double point = parse_spelled(text, '.', ',');
    double comma = parse_spelled(text, ',', '.');
    return isnan(point) ? comma : isnan(comma) || comma == point ? point : NAN;
}

void txs_mark_vote(txs_mark_votes *votes, const char *text)
{
    if (strpbrk(text, ".,") == NULL) {
        return;
    }
    bool point = !isnan(txs_parse_number(text, TXS_MARK_POINT));
    bool comma = !isnan(txs_parse_number(text, TXS_MARK_COMMA));
    votes->point += point && !comma;
    votes->comma += comma && !point;
    if (point && comma) {
        *(strchr(text, ',') != NULL ? &votes->unsure_commas : &votes->unsure_points) += 1;
    }
}

bool txs_is_ambiguous_number(const char *text)
{
    return fabs(txs_parse_number(text, TXS_MARK_POINT) - txs_parse_number(text, TXS_MARK_COMMA)) >
           0;
}

bool txs_add_number_fault(GError **error, txs_place place, const char *text, const char *what)
{
    g_autofree char *row = place.row > 0 ? g_strdup_printf(", row %zu", place.row) : g_strdup("");
    g_autofree char *where =
        g_strdup_printf("%s%s, column %s", place.file, row, txs_excerpt_of(place.column).text);
    if (txs_is_ambiguous_number(text)) {
        place.field = "decimal_mark";
        txs_add_fault(error, place, "ambiguous_number",
                      "%s: %s reads as %g with a decimal point and as %g with a decimal comma. Set "
                      "decimal_mark, or in a workbook store it as a number.",
                      where, text, txs_parse_number(text, TXS_MARK_POINT),
                      txs_parse_number(text, TXS_MARK_COMMA));
        txs_error_offer(*error, (const char *const[]){".", ",", NULL});
    } else if (*text == '\0') {
        txs_add_fault(error, place, "empty_cell",
                      "%s: the cell is empty, and %s must be a number. Fill it in.", where, what);
    } else if (!isnan(txs_parse_number(text, TXS_MARK_UNKNOWN))) {
        txs_add_fault(error, place, "not_a_number",
                      "%s: %s has another decimal mark than the numbers around it. Use one mark.",
                      where, text);
    } else {
        txs_add_fault(error, place, "not_a_number", "%s: %s must be a number, not \"%s\".", where,
                      what, txs_excerpt_of(text).text);
    }
    return false;
}

static bool equals_any(const char *text, const char *const *words)
{
    for (; *words != NULL; words++) {
        if (g_ascii_strcasecmp(text, *words) == 0) {
            return true;
        }
    }
    return false;
}

bool txs_is_missing(const char *text)
{
    static const char *const words[] = {
        "",  "na",      "n/a",           "nan",          "null",           "#n/a", "<na>",
        ".", "missing", "not collected", "not provided", "not applicable", NULL};
    return !g_ascii_isdigit(*text) &&
           (equals_any(text, words) || g_ascii_strncasecmp(text, "missing:", 8) == 0);
}

double txs_parse_switch(const char *text)
{
    static const char *const on[] = {"1", "yes", "y", "true", "t", "on", "+", NULL};
    static const char *const off[] = {"0", "no", "n", "false", "f", "off", "-", NULL};
    return equals_any(text, on) ? 1 : equals_any(text, off) ? 0 : NAN;
}

char *txs_fold_name(const char *name)
{
    char *folded = g_ascii_strdown(name, -1);
    char *out = folded;
    for (const char *in = folded; *in != '\0'; in++) {
        if (g_ascii_isalnum(*in) || (guchar)*in >= 0x80) {
            *out++ = *in;
        }
    }
    *out = '\0';
    return folded;
}

bool txs_is_one_of(const char *word, const char *words)
{
    size_t length = strlen(word);
    for (const char *at = words; length > 0 && (at = strstr(at, word)) != NULL; at++) {
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0')) {
            return strchr(word, ' ') == NULL;
        }
    }
    return false;
}

bool txs_name_is(const char *name, const char *words)
{
    g_autofree char *folded = txs_fold_name(name);
    return txs_is_one_of(folded, words);
}

const char *txs_keep_text(GStringChunk *store, const char *text)
{
    if (*text == '\0') {
        return "";
    }
    if (g_str_is_ascii(text)) {
        return g_string_chunk_insert(store, text);
    }
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    /* Composing takes quadratic time in a run of accents, and no id is this long. */
    g_autofree char *composed =
        strlen(valid) < 1000 ? g_utf8_normalize(valid, -1, G_NORMALIZE_NFC) : NULL;
    char *kept = g_string_chunk_insert(store, composed != NULL ? composed : valid);
    char *out = kept;
    for (const char *in = kept; *in != '\0'; in++) {
        bool no_break = in[0] == '\xc2' && in[1] == '\xa0';
        *out++ = (char)(no_break ? ' ' : *in);
        in += no_break;
    }
    *out = '\0';
    return kept;
}

txs_excerpt txs_excerpt_of(const char *text)
{
    txs_excerpt excerpt = {{0}};
    g_utf8_strncpy(excerpt.text, text, EXCERPT_CHARACTERS);
    if (text[strlen(excerpt.text)] != '\0') {
        g_strlcat(excerpt.text, "...", sizeof excerpt.text);
    }
    return excerpt;
}

static int compare_entries(const void *left, const void *right)
{
    return txs_compare_names(*(char *const *)left, *(char *const *)right);
}

void txs_sort_names(GPtrArray *names)
{
    g_ptr_array_sort(names, compare_entries);
}

char *txs_name_examples(GPtrArray *names)
{
    txs_sort_names(names);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(names->len, MAX_EXAMPLES); i++) {
        g_string_append(text, i == 0 ? "" : i + 1 == names->len ? " and " : ", ");
        g_string_append(text, txs_excerpt_of(names->pdata[i]).text);
    }
    if (names->len > MAX_EXAMPLES) {
        g_string_append_printf(text, " and %u more", names->len - MAX_EXAMPLES);
    }
    return g_string_free(text, FALSE);
}

void txs_note_names(GPtrArray *notices, const char *file, const char *code, GPtrArray *names,
                    const char *lead)
{
    if (names->len > 0) {
        g_autofree char *examples = txs_name_examples(names);
        txs_notices_add_for_file(notices, file, code, "%s (%u): %s.", lead, names->len, examples);
    }
}

void txs_offer_names(GError *error, const GPtrArray *names)
{
    const char *choices[MAX_CHOICES + 1] = {0};
    for (guint i = 0; i < MIN(names->len, MAX_CHOICES); i++) {
        choices[i] = names->pdata[i];
    }
    txs_error_offer(error, choices);
}

static guint hash_name(const void *key)
{
    static gsize seed;
    if (g_once_init_enter(&seed)) {
        g_once_init_leave(&seed, (gsize)g_random_int() << 1 | 1);
    }
    uint64_t hash = seed;
    for (const guchar *at = key; *at != '\0'; at++) {
        hash = (hash ^ *at) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 29;
    }
    return (guint)hash;
}

GHashTable *txs_name_table_new(void)
{
    return g_hash_table_new(hash_name, g_str_equal);
}

GHashTable *txs_repeated_names(char *const *names, size_t count)
{
    g_autoptr(GHashTable) seen = txs_name_table_new();
    GHashTable *repeated = txs_name_table_new();
    for (size_t i = 0; i < count; i++) {
        if (!g_hash_table_add(seen, names[i])) {
            g_hash_table_add(repeated, names[i]);
        }
    }
    return repeated;
}

GPtrArray *txs_case_twins(const GPtrArray *names)
{
    g_auto(GStrv) folded = g_new0(char *, names->len + 1);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        folded[i] = g_utf8_casefold(name, (gssize)strlen(name) - g_str_has_suffix(name, "."));
    }
    g_autoptr(GHashTable) repeated = txs_repeated_names(folded, names->len);
    GPtrArray *twins = g_ptr_array_new();
    for (guint i = 0; i < names->len; i++) {
        if (g_hash_table_contains(repeated, folded[i])) {
            g_ptr_array_add(twins, names->pdata[i]);
        }
    }
    return twins;
}
