#include "core/import/text/ids.h"

#include "core/base/diagnostic.h"
#include "core/import/text/cells.h"
#include "core/import/text/numbers.h"

#include <math.h>
#include <string.h>

const char *const txs_match_rule_names[] = {"exact",  "r_names",     "numbers", "case",
                                            "suffix", "punctuation", "path",    NULL};

static const char *const causes[] = {
    [TXS_MATCH_R_NAMES] = "R seems to have changed the ids",
    [TXS_MATCH_NUMBERS] = "a spreadsheet seems to have turned the ids into numbers",
    [TXS_MATCH_CASE] = "the ids differ in upper and lower case",
    [TXS_MATCH_SUFFIX] = "a pipeline seems to have added a suffix to the ids",
    [TXS_MATCH_PUNCTUATION] = "the ids differ in punctuation",
    [TXS_MATCH_PATH] = "the ids seem to be in the names of files",
};

size_t txs_shared_suffix(const GPtrArray *ids)
{
    const char *first = ids->len > 1 ? ids->pdata[0] : "";
    const char *suffix = first + (*first != '\0');
    for (guint i = 1; i < ids->len && *suffix != '\0'; i++) {
        const char *id = ids->pdata[i];
        const char *ours = first + strlen(first);
        const char *theirs = id + strlen(id);
        while (ours > suffix && theirs > id + 1 && ours[-1] == theirs[-1]) {
            ours--;
            theirs--;
        }
        suffix = ours;
    }
    return strlen(suffix + strcspn(suffix, "_.- /"));
}

static bool names_files(const GPtrArray *ids)
{
    return ids->len > 0 &&
           (strpbrk(ids->pdata[0], "/\\.") != NULL || strstr(ids->pdata[0], "_S") != NULL);
}

/* The name in a path, less the shared ending, a file type and a sequencer's _S12_L001_R1. */
static char *name_in_path(const char *id, size_t suffix)
{
    static GRegex *endings;
    if (g_once_init_enter(&endings)) {
        g_once_init_leave(&endings, g_regex_new("(_S\\d{1,4})?(_L\\d{3})?(_R[12](_001)?)?(\\.("
                                                "fastq|fq|fasta|fa|fna|bam)(\\.gz)?)?$",
                                                0, 0, NULL));
    }
    g_autofree char *path = g_strdelimit(g_strndup(id, strlen(id) - suffix), "\\", '/');
    const char *name = strrchr(path, '/') != NULL ? strrchr(path, '/') + 1 : path;
    return suffix > 0 || name > path || strchr(name, '.') != NULL
               ? g_regex_replace_literal(endings, name, -1, 0, "", 0, NULL)
               : g_strdup(name);
}

/* What is left of an id after the change that the rule undoes; NULL if the rule has no bearing. */
static char *key_of(const char *id, txs_match_rule rule, size_t suffix)
{
    if (rule == TXS_MATCH_R_NAMES) {
        char *key = g_strconcat(g_ascii_isalpha(*id) ? "" : "X", id, NULL);
        for (char *at = key; *at != '\0'; at++) {
            *at = (char)(g_ascii_ispunct(*at) || *at == ' ' ? '.' : *at);
        }
        return key;
    }
    if (rule == TXS_MATCH_NUMBERS) {
        double value = txs_parse_number(id, TXS_MARK_PLAIN);
        return isnan(value) ? NULL : g_strdup_printf("%.17g", value);
    }
    if (rule == TXS_MATCH_PUNCTUATION || rule == TXS_MATCH_PATH) {
        return rule == TXS_MATCH_PATH ? name_in_path(id, suffix) : txs_fold_name(id);
    }
    return rule == TXS_MATCH_CASE ? g_utf8_casefold(id, -1) : g_strndup(id, strlen(id) - suffix);
}

typedef struct {
    const GPtrArray *ids[2];
    size_t *partners[2];
    size_t count;
} matching;

static void matching_clear(matching *match)
{
    g_free(match->partners[0]);
    g_free(match->partners[1]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(matching, matching_clear)

static matching match_exactly(const GPtrArray *ours, const GPtrArray *theirs)
{
    matching match = {
        {ours, theirs}, {g_new(size_t, ours->len + 1), g_new(size_t, theirs->len + 1)}, 0};
    g_autoptr(GHashTable) places = txs_name_table_new();
    for (guint i = 0; i < theirs->len; i++) {
        match.partners[1][i] = TXS_NO_MATCH;
        g_hash_table_insert(places, theirs->pdata[i], &match.partners[1][i]);
    }
    for (guint i = 0; i < ours->len; i++) {
        size_t *partner = g_hash_table_lookup(places, ours->pdata[i]);
        match.partners[0][i] = TXS_NO_MATCH;
        if (partner != NULL && *(char *)ours->pdata[i] != '\0') {
            match.partners[0][i] = (size_t)(partner - match.partners[1]);
            match.count += *partner == TXS_NO_MATCH;
            *partner = i;
        }
    }
    return match;
}

/* Maps the key of each leftover id to its index, or to TXS_NO_MATCH if two have that key. */
static GHashTable *leftover_keys(const matching *match, int side, txs_match_rule rule,
                                 GPtrArray *keys)
{
    const GPtrArray *ids = match->ids[side];
    size_t suffix = rule == TXS_MATCH_SUFFIX || (rule == TXS_MATCH_PATH && names_files(ids))
                        ? txs_shared_suffix(ids)
                        : 0;
    GHashTable *places = txs_name_table_new();
    for (size_t i = 0; i < ids->len; i++) {
        bool left = match->partners[side][i] == TXS_NO_MATCH && *(char *)ids->pdata[i] != '\0';
        char *key = left ? key_of(ids->pdata[i], rule, suffix) : NULL;
        if (key != NULL) {
            g_ptr_array_add(keys, key);
            size_t place = g_hash_table_contains(places, key) ? TXS_NO_MATCH : i;
            g_hash_table_insert(places, key, GSIZE_TO_POINTER(place));
        }
    }
    return places;
}

typedef struct {
    size_t ours;
    size_t theirs;
} pair;

/* The leftovers that the rule pairs one to one. */
static GArray *pair_leftovers(const matching *match, txs_match_rule rule)
{
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(pair));
    if (rule == TXS_MATCH_EXACT || rule == TXS_MATCH_UNSTATED ||
        match->count == MIN(match->ids[0]->len, match->ids[1]->len)) {
        return pairs;
    }
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) ours = leftover_keys(match, 0, rule, keys);
    guint num_ours = keys->len;
    g_autoptr(GHashTable) theirs = leftover_keys(match, 1, rule, keys);
    for (guint i = 0; i < num_ours; i++) {
        void *other = NULL;
        if (g_hash_table_lookup_extended(theirs, keys->pdata[i], NULL, &other)) {
            pair found = {GPOINTER_TO_SIZE(g_hash_table_lookup(ours, keys->pdata[i])),
                          GPOINTER_TO_SIZE(other)};
            if (found.ours != TXS_NO_MATCH && found.theirs != TXS_NO_MATCH) {
                g_array_append_val(pairs, found);
            }
        }
    }
    return pairs;
}

static GArray *best_pairs(const matching *match, txs_match_rule *best)
{
    GArray *most = pair_leftovers(match, TXS_MATCH_EXACT);
    for (txs_match_rule rule = TXS_MATCH_R_NAMES; rule < TXS_MATCH_UNSTATED; rule++) {
        g_autoptr(GArray) pairs = pair_leftovers(match, rule);
        if (pairs->len > most->len) {
            g_array_unref(most);
            most = g_steal_pointer(&pairs);
            *best = rule;
        }
    }
    return most;
}

size_t txs_count_matches(const GPtrArray *ids, const GPtrArray *others, txs_match_rule rule)
{
    g_auto(matching) match = match_exactly(ids, others);
    g_autoptr(GArray) pairs =
        rule == TXS_MATCH_EXACT ? pair_leftovers(&match, rule) : best_pairs(&match, &rule);
    return match.count + pairs->len;
}

static char *describe_pairs(const matching *match, const GArray *pairs)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < pairs->len; i++) {
        pair item = g_array_index(pairs, pair, i);
        g_ptr_array_add(texts, g_strdup_printf("%s = %s", (char *)match->ids[0]->pdata[item.ours],
                                               (char *)match->ids[1]->pdata[item.theirs]));
    }
    return txs_name_examples(texts);
}

size_t *txs_match_ids(txs_id_list ours, txs_id_list theirs, txs_match_rule rule, GPtrArray *notices,
                      GError **error)
{
    g_auto(matching) match = match_exactly(ours.ids, theirs.ids);
    g_autoptr(GArray) stated = pair_leftovers(&match, rule);
    for (guint i = 0; i < stated->len; i++) {
        pair item = g_array_index(stated, pair, i);
        match.partners[0][item.ours] = item.theirs;
        match.partners[1][item.theirs] = item.ours;
        match.count++;
    }
    if (stated->len > 0) {
        g_autofree char *examples = describe_pairs(&match, stated);
        txs_note_file(notices, ours.file, "ids_mapped",
                      "Ids were matched to those of %s by the rule %s (%u): %s.", theirs.file,
                      txs_match_rule_names[rule], stated->len, examples);
    }
    txs_match_rule better = rule;
    g_autoptr(GArray) missed = rule != TXS_MATCH_EXACT ? best_pairs(&match, &better) : NULL;
    if (missed != NULL && missed->len > 0) {
        g_autofree char *examples = describe_pairs(&match, missed);
        txs_add_fault(
            error, (txs_place){.field = "match_ids", .file = ours.file}, "ids_changed",
            "Between %s and %s, %s. Allowing for that would join %u more (%s). Are they the same?",
            ours.file, theirs.file, causes[better], missed->len, examples);
        txs_error_offer(*error, (const char *const[]){txs_match_rule_names[better], "exact", NULL});
        return NULL;
    }
    return g_steal_pointer(&match.partners[0]);
}

static char *first_ids(const GPtrArray *ids)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(ids->len, 3); i++) {
        g_string_append_printf(text, "%s\"%s\"", i > 0 ? ", " : "",
                               txs_excerpt_of(ids->pdata[i]).text);
    }
    return g_string_free(text, FALSE);
}

bool txs_refuse_unmatched(txs_id_list ours, txs_id_list theirs, const char *what, const char *field,
                          GError **error)
{
    g_autofree char *first = first_ids(ours.ids);
    g_autofree char *second = first_ids(theirs.ids);
    return txs_add_fault(error, (txs_place){.field = field, .file = ours.file}, "no_ids_match",
                         "%s and %s share no %s id. The first has ids such as %s, and the second "
                         "such as %s. Make them agree.",
                         ours.file, theirs.file, what, first, second);
}
