#include "core/import/text/names.h"

#include "core/base/diagnostic.h"
#include "core/study/study.h"

#include <string.h>

enum {
    EXCERPT_CHARACTERS = 60,
    MAX_EXAMPLES = 10,
    MAX_CHOICES = 200,
};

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
        txs_note_file(notices, file, code, "%s (%u): %s.", lead, names->len, examples);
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

GVariant *txs_list_value(const GPtrArray *names)
{
    return g_variant_new_strv((const char *const *)names->pdata, names->len);
}

GVariant *txs_list_value_with(const char *const *names, const char *last)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (; names != NULL && *names != NULL; names++) {
        g_ptr_array_add(all, (char *)*names);
    }
    g_ptr_array_add(all, (char *)last);
    return txs_list_value(all);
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
