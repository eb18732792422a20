#include "core/import/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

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
        archive_read_support_filter_bzip2(reader);
        archive_read_support_filter_xz(reader);
        archive_read_support_filter_zstd(reader);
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

/* libarchive turns a member's name into the thread's encoding, and gives none if it cannot. */
static int next_member(archive *reader, const char **path, size_t *declared)
{
    static locale_t utf8;
    static gsize made;
    if (g_once_init_enter(&made)) {
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
        g_once_init_leave(&made, 1);
    }
    locale_t before = uselocale(utf8);
    struct archive_entry *entry = NULL;
    int status = archive_read_next_header(reader, &entry);
    status = status == ARCHIVE_WARN ? ARCHIVE_OK : status;
    *path = status == ARCHIVE_OK ? archive_entry_pathname(entry) : NULL;
    *declared = status == ARCHIVE_OK ? (size_t)MAX(archive_entry_size(entry), 0) : 0;
    uselocale(before);
    return status;
}

/* A reader at the start of a zip's member, or of a compressed stream if `path` is NULL. */
static archive *open_content(GBytes *packed, const char *path, const txs_budget *budget,
                             GError **error)
{
    g_autoptr(archive) reader = open_archive(packed, path != NULL, budget, error);
    if (reader == NULL) {
        return NULL;
    }
    const char *name = NULL;
    size_t declared = 0;
    int status = ARCHIVE_OK;
    while ((status = next_member(reader, &name, &declared)) == ARCHIVE_OK) {
        if (path == NULL || g_strcmp0(name, path) == 0) {
            return check_fits(budget, declared, error) ? g_steal_pointer(&reader) : NULL;
        }
    }
    txs_fail_damaged(error, budget->file,
                     status == ARCHIVE_EOF ? "a part is missing" : archive_error_string(reader));
    return NULL;
}

/* Fills a block and returns the number of bytes: 0 at the end, or less with a `problem`. */
typedef gssize block_reader(void *stream, char *block, const char **problem);

static gssize read_archive(void *stream, char *block, const char **problem)
{
    gssize count = archive_read_data(stream, block, BLOCK_BYTES);
    *problem = archive_error_string(stream);
    return count;
}

/* libarchive never checks a gzip checksum, and zlib does. */
typedef struct {
    z_stream zlib;
    const Bytef *end;
    bool finished;
} gzip_stream;

static gssize read_gzip(void *stream, char *block, const char **problem)
{
    gzip_stream *gzip = stream;
    z_stream *zlib = &gzip->zlib;
    zlib->next_out = (Bytef *)block;
    zlib->avail_out = BLOCK_BYTES;
    while (zlib->avail_out > 0 && !gzip->finished) {
        zlib->avail_in = (uInt)MIN(gzip->end - zlib->next_in, G_MAXINT);
        int status = inflate(zlib, Z_NO_FLUSH);
        if (status == Z_STREAM_END) {
            /* Padding may follow, or another member. */
            while (zlib->next_in < gzip->end && *zlib->next_in == 0) {
                zlib->next_in++;
            }
            gzip->finished = zlib->next_in == gzip->end;
            inflateReset(zlib);
        } else if (status != Z_OK) {
            *problem = zlib->msg != NULL ? zlib->msg : "it ends early";
            return -1;
        }
    }
    return BLOCK_BYTES - (gssize)zlib->avail_out;
}

/* Inflates to the end, and keeps what fits in `capacity` bytes of *data. */
static bool drain(block_reader *read_block, void *stream, char **data, size_t capacity,
                  size_t *size, const txs_budget *budget, GError **error)
{
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    const char *problem = NULL;
    size_t allocated = 0;
    gssize count = 0;
    for (*size = 0; (count = read_block(stream, block, &problem)) > 0;) {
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
    return count == 0 || txs_fail_damaged(error, budget->file, problem);
}

static bool drain_content(GBytes *packed, const char *path, char **data, size_t capacity,
                          size_t *size, const txs_budget *budget, GError **error)
{
    if (!TXS_STARTS_WITH(packed, "\x1f\x8b")) {
        g_autoptr(archive) reader = open_content(packed, path, budget, error);
        return reader != NULL && drain(read_archive, reader, data, capacity, size, budget, error);
    }
    const Bytef *start = g_bytes_get_data(packed, NULL);
    gzip_stream gzip = {.zlib.next_in = start, .end = start + g_bytes_get_size(packed)};
    const int gzip_only = 16;
    if (inflateInit2(&gzip.zlib, MAX_WBITS + gzip_only) != Z_OK) {
        return txs_fail(error, TXS_ERROR_INTERNAL, "zlib could not start.");
    }
    bool drained = drain(read_gzip, &gzip, data, capacity, size, budget, error);
    inflateEnd(&gzip.zlib);
    return drained;
}

static GBytes *inflate_content(GBytes *packed, const char *path, txs_budget *budget, GError **error)
{
    g_autofree char *data = NULL;
    size_t size = UNMEASURED_BYTES;
    for (size_t capacity = 0; size > capacity;) {
        capacity = size;
        if (!drain_content(packed, path, &data, capacity, &size, budget, error)) {
            return NULL;
        }
    }
    budget->used += size;
    return g_bytes_new_take(g_steal_pointer(&data), size);
}

bool txs_starts_with(GBytes *bytes, const char *magic, size_t length)
{
    return g_bytes_get_size(bytes) >= length &&
           memcmp(g_bytes_get_data(bytes, NULL), magic, length) == 0;
}

bool txs_is_packed(GBytes *bytes)
{
    bool bzip2 = TXS_STARTS_WITH(bytes, "BZh") && g_bytes_get_size(bytes) >= 10 &&
                 memcmp((const char *)g_bytes_get_data(bytes, NULL) + 4, "1AY&SY", 6) == 0;
    /* pzstd starts with a frame that is to be skipped. */
    const guchar *start = g_bytes_get_data(bytes, NULL);
    bool skippable = g_bytes_get_size(bytes) >= 8 && start[0] >> 4 == 5 &&
                     memcmp(start + 1, "\x2a\x4d\x18", 3) == 0;
    return bzip2 || skippable || TXS_STARTS_WITH(bytes, "\x1f\x8b") ||
           TXS_STARTS_WITH(bytes, "\xfd\x37zXZ") || TXS_STARTS_WITH(bytes, "\x28\xb5\x2f\xfd");
}

GBytes *txs_unpack(GBytes *packed, txs_budget *budget, GError **error)
{
    return inflate_content(packed, NULL, budget, error);
}

GBytes *txs_zip_read(GBytes *packed, const char *path, txs_budget *budget, GError **error)
{
    return inflate_content(packed, path, budget, error);
}

bool txs_zip_read_all(GBytes *packed, bool (*wanted)(const char *path), txs_member_handler handler,
                      void *context, txs_budget *budget, GError **error)
{
    g_autoptr(archive) reader = open_archive(packed, true, budget, error);
    if (reader == NULL) {
        return false;
    }
    const char *path = NULL;
    size_t declared = 0;
    int status = ARCHIVE_OK;
    while ((status = next_member(reader, &path, &declared)) == ARCHIVE_OK) {
        if (path == NULL) {
            return txs_fail_damaged(error, budget->file, "the name of a member cannot be read");
        }
        if (!wanted(path)) {
            continue;
        }
        g_autofree char *data = NULL;
        size_t size = 0;
        if (!check_fits(budget, declared, error) ||
            !drain(read_archive, reader, &data, budget->limit, &size, budget, error)) {
            return false;
        }
        budget->used += size;
        g_autoptr(GBytes) content = g_bytes_new_take(g_steal_pointer(&data), size);
        if (!handler(context, path, content)) {
            return false;
        }
    }
    return status == ARCHIVE_EOF ||
           txs_fail_damaged(error, budget->file, archive_error_string(reader));
}

GPtrArray *txs_zip_list(GBytes *packed, txs_budget *budget, GError **error)
{
    g_autoptr(archive) reader = open_archive(packed, true, budget, error);
    if (reader == NULL) {
        return NULL;
    }
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    const char *path = NULL;
    size_t declared = 0;
    int status = ARCHIVE_OK;
    for (size_t count = 0; (status = next_member(reader, &path, &declared)) == ARCHIVE_OK;
         count++) {
        if (count == MAX_MEMBERS) {
            txs_fail_limit(error, budget->file, MAX_MEMBERS, "members");
            return NULL;
        }
        if (path != NULL) {
            g_ptr_array_add(paths, g_strdup(path));
        }
    }
    if (status != ARCHIVE_EOF) {
        txs_fail_damaged(error, budget->file, archive_error_string(reader));
        return NULL;
    }
    return g_steal_pointer(&paths);
}
