#include "core/import/upload.h"

#include <string.h>

size_t txs_max_file_bytes(const txs_read_options *options)
{
    size_t limit = options->memory_limit;
    return limit > 0 ? MIN(limit, TXS_MAX_FILE_BYTES) : TXS_MAX_FILE_BYTES;
}

size_t txs_max_entries(const txs_read_options *options)
{
    size_t limit = options->memory_limit;
    return limit > 0 ? MIN(limit / TXS_BYTES_PER_ENTRY, TXS_MAX_ENTRIES) : TXS_MAX_ENTRIES;
}

bool txs_fail_limit(GError **error, const char *file, size_t limit, const char *things)
{
    g_autofree char *message =
        g_strdup_printf("%s has more than %zu %s, which is the limit.", file, limit, things);
    txs_fail(error, TXS_ERROR_LIMIT, "%s", message);
    return txs_add_fault(error, (txs_place){.file = file}, "too_large", "%s", message);
}

bool txs_fail_damaged(GError **error, const char *file, const char *reason)
{
    g_autofree char *valid = g_utf8_make_valid(reason != NULL ? reason : "no cause is known", -1);
    return txs_add_fault(error, (txs_place){.file = file}, "damaged_file",
                         "%s is damaged or cut short (%s). Export and upload it again.", file,
                         valid);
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
