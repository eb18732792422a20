#include "server/store/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct txs_spool {
    txs_store *store;
    txs_memory_budget *budget;
    int file;
    size_t in_file;
    GString *tail; /* what follows the file's bytes */
    size_t taken;  /* from the budget, once the disk has refused */
};

txs_spool *txs_spool_new(txs_store *store, txs_memory_budget *budget)
{
    txs_spool *spool = g_new(txs_spool, 1);
    *spool = (txs_spool){.store = store, .budget = budget, .file = -1, .tail = g_string_new(NULL)};
    return spool;
}

void txs_spool_free(txs_spool *spool)
{
    if (spool->file >= 0) {
        close(spool->file);
    }
    g_string_free(spool->tail, true);
    if (spool->taken > 0) {
        txs_memory_give(spool->budget, spool->taken);
    }
    g_free(spool);
}

static bool open_file(txs_spool *spool, GError **error)
{
    g_autofree char *path =
        g_build_filename(txs_store_settings(spool->store)->data, "spool-XXXXXX", NULL);
    spool->file = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    return (spool->file >= 0 && unlink(path) == 0) ||
           txs_fail_system(error, errno, "make a temporary file");
}

static bool write_at(int file, size_t start, const char *data, size_t size, GError **error)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(file, data + done, size - done, (off_t)(start + done));
        if (written < 0) {
            return txs_fail_system(error, errno, "write a temporary file");
        }
        done += (size_t)written;
    }
    return true;
}

/* Moves the tail and then the data to the file, or changes nothing. */
static bool write_out(txs_spool *spool, const char *data, size_t size, GError **error)
{
    GString *tail = spool->tail;
    if (!txs_store_check_disk(spool->store, tail->len + size, error) ||
        (spool->file < 0 && !open_file(spool, error)) ||
        !write_at(spool->file, spool->in_file, tail->str, tail->len, error) ||
        !write_at(spool->file, spool->in_file + tail->len, data, size, error)) {
        return false;
    }
    spool->in_file += tail->len + size;
    g_string_truncate(tail, 0);
    return true;
}

bool txs_spool_append(void *context, const char *data, size_t size, GError **error)
{
    txs_spool *spool = context;
    if (spool->tail->len + size > TXS_SPOOL_MEMORY) {
        if (spool->taken == 0 && write_out(spool, data, size, error)) {
            return true;
        }
        bool is_full = spool->taken > 0 || g_error_matches(*error, TXS_REFUSAL, TXS_DISK_FULL);
        if (!is_full || spool->budget == NULL ||
            !txs_memory_try(spool->budget, size,
                            txs_memory_claim_of(spool->budget, spool->taken + size))) {
            return txs_refuse_full_disk(error);
        }
        g_clear_error(error);
        spool->taken += size;
    }
    g_string_append_len(spool->tail, data, (gssize)size);
    return true;
}

size_t txs_spool_size(const txs_spool *spool)
{
    return spool->in_file + spool->tail->len;
}

bool txs_spool_read_part(const txs_spool *spool, size_t start, void *buffer, size_t size,
                         GError **error)
{
    size_t from_file = start < spool->in_file ? MIN(size, spool->in_file - start) : 0;
    if (from_file > 0 &&
        pread(spool->file, buffer, from_file, (off_t)start) != (ssize_t)from_file) {
        return txs_fail_system(error, errno, "read a temporary file");
    }
    if (size > from_file) {
        memcpy((char *)buffer + from_file, spool->tail->str + (start + from_file - spool->in_file),
               size - from_file);
    }
    return true;
}

GBytes *txs_spool_read(const txs_spool *spool, GError **error)
{
    size_t size = txs_spool_size(spool);
    g_autofree char *data = g_malloc(size);
    return txs_spool_read_part(spool, 0, data, size, error)
               ? g_bytes_new_take(g_steal_pointer(&data), size)
               : NULL;
}
