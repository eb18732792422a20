#include "core/import/text/labels.h"

#include "core/import/text/cells.h"
#include "core/import/text/names.h"

#include <string.h>

enum {
    SHORTEST_WORD = 3,
    LONGEST_CODE = 4, /* in letters, such as the genotype AaBb */
    LONGEST_NORMALISED = 1000,
};

static bool is_word(const char *label)
{
    size_t letters = 0;
    size_t capitals = 0; /* after the first letter */
    for (; *label != '\0'; label = g_utf8_next_char(label)) {
        gunichar character = g_utf8_get_char(label);
        capitals += letters > 0 && g_unichar_isupper(character);
        letters += g_unichar_isalpha(character) != 0;
    }
    return letters > LONGEST_CODE ||
           (letters >= SHORTEST_WORD && (capitals == 0 || capitals + 1 == letters));
}

static char *folded(const char *label)
{
    gssize length = (gssize)strlen(label) - g_str_has_suffix(label, ".");
    /* An East Asian keyboard may give letters their full width. Normalising can take quadratic
     * time. */
    g_autofree char *narrow = length < LONGEST_NORMALISED && !g_str_is_ascii(label)
                                  ? g_utf8_normalize(label, length, G_NORMALIZE_NFKC)
                                  : NULL;
    return narrow != NULL ? g_utf8_casefold(narrow, -1) : g_utf8_casefold(label, length);
}

void txs_unify_labels(txs_speller speller, const char **labels, size_t count, txs_place place)
{
    g_autoptr(GHashTable) uses = txs_name_table_new();
    g_autoptr(GPtrArray) spellings = g_ptr_array_new();
    for (size_t i = 0; i < count && speller.rule != TXS_CASE_KEEP; i++) {
        if (labels[i] != NULL && !txs_is_missing(labels[i])) {
            size_t seen = GPOINTER_TO_SIZE(g_hash_table_lookup(uses, labels[i]));
            if (g_hash_table_insert(uses, (char *)labels[i], GSIZE_TO_POINTER(seen + 1))) {
                g_ptr_array_add(spellings, (char *)labels[i]);
            }
        }
    }
    g_auto(GStrv) keys = g_new0(char *, spellings->len + 1);
    g_autoptr(GHashTable) commonest = txs_name_table_new();
    for (guint k = 0; k < spellings->len; k++) {
        char *spelling = spellings->pdata[k];
        const char *rival = g_hash_table_lookup(commonest, keys[k] = folded(spelling));
        size_t ours = GPOINTER_TO_SIZE(g_hash_table_lookup(uses, spelling));
        size_t theirs = rival != NULL ? GPOINTER_TO_SIZE(g_hash_table_lookup(uses, rival)) : 0;
        if (rival == NULL || ours > theirs || (ours == theirs && strcmp(spelling, rival) > 0)) {
            g_hash_table_insert(commonest, keys[k], spelling);
        }
    }
    g_autoptr(GHashTable) changes = txs_name_table_new();
    g_autoptr(GPtrArray) merged = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) doubtful = g_ptr_array_new_with_free_func(g_free);
    for (guint k = 0; k < spellings->len; k++) {
        char *spelling = spellings->pdata[k];
        char *usual = g_hash_table_lookup(commonest, keys[k]);
        if (usual != spelling) {
            bool sure = speller.rule == TXS_CASE_MERGE || (is_word(spelling) && is_word(usual));
            g_ptr_array_add(sure ? merged : doubtful, g_strdup_printf("%s = %s", spelling, usual));
            g_hash_table_insert(changes, spelling, usual);
        }
    }
    for (size_t i = 0; i < count && g_hash_table_size(changes) > 0; i++) {
        const char *usual = labels[i] != NULL ? g_hash_table_lookup(changes, labels[i]) : NULL;
        labels[i] = usual != NULL ? usual : labels[i];
    }
    g_autofree char *lead = g_strdup_printf(
        "In %s, labels that differ only in case or a full stop were read as one", place.column);
    txs_note_names(speller.notices, place.file, "labels_merged", merged, lead);
    if (doubtful->len > 0) {
        g_autofree char *examples = txs_name_examples(doubtful);
        place.field = "letter_case";
        txs_add_fault(speller.error, place, "differ_in_case",
                      "In %s, some labels differ only in case or a full stop. Is it so that %s?",
                      place.column, examples);
        txs_error_offer(*speller.error, (const char *const[]){"merge", "keep", NULL});
    }
}
