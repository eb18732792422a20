#include "core/import/text/cells.h"

#include <math.h>
#include <string.h>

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
    static const char *const words[] = {"",
                                        "na",
                                        "n/a",
                                        "nan",
                                        "null",
                                        "#n/a",
                                        "<na>",
                                        ".",
                                        "missing",
                                        "not collected",
                                        "not provided",
                                        "not applicable",
                                        "restricted access",
                                        NULL};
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

static size_t space_at(const char *text, size_t length)
{
    if (length >= 1 && g_ascii_isspace(*text)) {
        return 1;
    }
    return length >= 2 && memcmp(text, "\u00a0", 2) == 0 ? 2 : 0;
}

void txs_trim(const char **text, size_t *length)
{
    for (size_t gap = 0; (gap = space_at(*text, *length)) > 0; *length -= gap) {
        *text += gap;
    }
    while (*length > 0) {
        if (g_ascii_isspace((*text)[*length - 1])) {
            *length -= 1;
        } else if (*length >= 2 && space_at(*text + *length - 2, 2) == 2) {
            *length -= 2;
        } else {
            break;
        }
    }
}
