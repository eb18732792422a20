#include "api/base/tsv.h"

#include <math.h>
#include <string.h>

void txs_tsv_append_text(GString *out, const char *text)
{
    char first = text[strspn(text, " \t\r\n")];
    bool formula = first != '\0' && strchr("=+-@", first) != NULL;
    /* Spreadsheets in some locales also split at commas and semicolons, unless they are quoted. */
    bool quoted = strpbrk(text, "\t\r\n\",;") != NULL;
    g_string_append(out, quoted ? "\"" : "");
    g_string_append(out, formula ? "'" : "");
    for (const char *letter = text; *letter != '\0'; letter++) {
        if (*letter == '"') {
            g_string_append_c(out, '"');
        }
        g_string_append_c(out, *letter);
    }
    g_string_append(out, quoted ? "\"" : "");
}

void txs_tsv_append_number(GString *out, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append(out,
                    isfinite(value) ? g_ascii_formatd(text, sizeof text, "%.15g", value) : "NA");
}

static void append_value(GString *out, const json_t *value)
{
    if (json_is_string(value)) {
        txs_tsv_append_text(out, json_string_value(value));
    } else if (json_is_boolean(value)) {
        g_string_append(out, json_is_true(value) ? "true" : "false");
    } else {
        txs_tsv_append_number(out, json_is_number(value) ? json_number_value(value) : NAN);
    }
}

GBytes *txs_tsv_from_rows(const json_t *rows)
{
    GString *out = g_string_new(NULL);
    json_t *first = json_array_get(rows, 0);
    for (size_t line = 0; first != NULL && line <= json_array_size(rows); line++) {
        for (void *i = json_object_iter(first); i != NULL;) {
            const char *column = json_object_iter_key(i);
            if (line == 0) {
                txs_tsv_append_text(out, column);
            } else {
                append_value(out, json_object_get(json_array_get(rows, line - 1), column));
            }
            i = json_object_iter_next(first, i);
            g_string_append_c(out, i != NULL ? '\t' : '\n');
        }
    }
    return g_string_free_to_bytes(out);
}
