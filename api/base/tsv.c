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
