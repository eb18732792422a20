#include "core/import/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

enum {
    BLOCK_BYTES = 1 << 16,
    /* Larger content is first only measured, so that what is past the limit costs no memory. */
    UNMEASURED_BYTES = 64 << 20,
    MAX_MEMBERS = 100000,
};

typedef struct archive archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(archive, archive_read_free)

static bool check_fits(const txs_budget *budget, size_t bytes, GError **error)
{
    return bytes <= budget->limit - budget->used ||
           txs_fail_limit(error, budget->file, budget->limit, "bytes once it is unpacked");
}

bool txs_budget_spend(txs_budget *budget, size_t bytes, GError **error)
{
    if (!check_fits(budget, bytes, error)) {
        return false;
    }
    budget->used += bytes;
    return true;
}

static archive *open_archive(GBytes *packed, bool zip, const txs_budget *budget, GError **error)
{
    g_autoptr(archive) reader = archive_read_new();
    if (zip) {
        archive_read_support_format_zip_seekable(reader);
    } else {
        archive_read_support_filter_gzip(reader);
        archive_read_support_format_raw(reader);
        archive_read_support_format_empty(reader);
    }
    if (archive_read_open_memory(reader, g_bytes_get_data(packed, NULL),
                                 g_bytes_get_size(packed)) != ARCHIVE_OK) {
        txs_fail_damaged(error, budget->file, archive_error_string(reader));
        return NULL;
    }
    return g_steal_pointer(&reader);
}

/* A reader at the start of a zip's member, or of a gzip stream if `path` is NULL. */
static archive *open_content(GBytes *packed, const char *path, const txs_budget *budget,
                             GError **error)
{
    g_autoptr(archive) reader = open_archive(packed, path != NULL, budget, error);
    if (reader == NULL) {
        return NULL;
    }
    struct archive_entry *entry = NULL;
    int status = ARCHIVE_OK;
    while ((status = archive_read_next_header(reader, &entry)) == ARCHIVE_OK ||
           status == ARCHIVE_WARN) {
        if (path == NULL || g_strcmp0(archive_entry_pathname(entry), path) == 0) {
            size_t declared = (size_t)MAX(archive_entry_size(entry), 0);
            return check_fits(budget, declared, error) ? g_steal_pointer(&reader) : NULL;
        }
    }
    txs_fail_damaged(error, budget->file,
                     status == ARCHIVE_EOF ? "a part is missing" : archive_error_string(reader));
    return NULL;
}

/* Inflates to the end, and keeps what fits in `capacity` bytes of *data. */
static bool drain(archive *reader, char **data, size_t capacity, size_t *size,
                  const txs_budget *budget, GError **error)
{
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    size_t allocated = 0;
    la_ssize_t count = 0;
    for (*size = 0; (count = archive_read_data(reader, block, BLOCK_BYTES)) > 0;) {
        size_t end = *size + (size_t)count;
        if (!check_fits(budget, end, error) || !txs_control_check(budget->control, error)) {
            return false;
        }
        if (end > allocated && end <= capacity) {
            allocated = MIN(2 * end, capacity);
            char *larger = g_try_realloc(*data, allocated);
            if (larger == NULL) {
                return txs_fail_limit(error, budget->file, *size, "bytes for the free memory");
            }
            *data = larger;
        }
        if (end <= capacity) {
            memcpy(*data + *size, block, (size_t)count);
        }
        *size = end;
    }
    return count == 0 || txs_fail_damaged(error, budget->file, archive_error_string(reader));
}

static GBytes *inflate_content(GBytes *packed, const char *path, txs_budget *budget, GError **error)
{
    g_autofree char *data = NULL;
    size_t size = UNMEASURED_BYTES;
    for (size_t capacity = 0; size > capacity;) {
        capacity = size;
        g_autoptr(archive) reader = open_content(packed, path, budget, error);
        if (reader == NULL || !drain(reader, &data, capacity, &size, budget, error)) {
            return NULL;
        }
    }
    budget->used += size;
    return g_bytes_new_take(g_steal_pointer(&data), size);
}

GBytes *txs_gunzip(GBytes *packed, txs_budget *budget, GError **error)
{
    return inflate_content(packed, NULL, budget, error);
}

GBytes *txs_zip_read(GBytes *packed, const char *path, txs_budget *budget, GError **error)
{
    return inflate_content(packed, path, budget, error);
}

GPtrArray *txs_zip_list(GBytes *packed, txs_budget *budget, GError **error)
{
    g_autoptr(archive) reader = open_archive(packed, true, budget, error);
    if (reader == NULL) {
        return NULL;
    }
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    struct archive_entry *entry = NULL;
    int status = ARCHIVE_OK;
    for (size_t count = 0; (status = archive_read_next_header(reader, &entry)) == ARCHIVE_OK ||
                           status == ARCHIVE_WARN;
         count++) {
        if (count == MAX_MEMBERS) {
            txs_fail_limit(error, budget->file, MAX_MEMBERS, "members");
            return NULL;
        }
        if (archive_entry_pathname(entry) != NULL) {
            g_ptr_array_add(paths, g_strdup(archive_entry_pathname(entry)));
        }
    }
    if (status != ARCHIVE_EOF) {
        txs_fail_damaged(error, budget->file, archive_error_string(reader));
        return NULL;
    }
    return g_steal_pointer(&paths);
}
