#include "core/import/text/numbers.h"

#include "core/import/text/names.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

enum {
    MAX_NUMBER_LENGTH = 120,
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
                      "%s: %s reads as %g with a decimal point and as %g with a decimal comma. "
                      "Choose the decimal mark, or in a workbook store it as a number.",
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
