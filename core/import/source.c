#include "core/import/source.h"

#include "core/import/formats/delimited.h"

#include <string.h>

#define STARTS_WITH(bytes, magic) starts_with(bytes, magic, sizeof(magic) - 1)

static bool starts_with(GBytes *bytes, const char *magic, size_t length)
{
    return g_bytes_get_size(bytes) >= length &&
           memcmp(g_bytes_get_data(bytes, NULL), magic, length) == 0;
}

static bool replace_bytes(txs_source *source, GBytes *bytes)
{
    g_bytes_unref(source->bytes);
    source->bytes = bytes;
    return bytes != NULL;
}

static bool refuse_format(const txs_source *source, const char *advice, GError **error)
{
    return txs_add_fault(error, (txs_place){.file = source->name}, "unsupported_format", "%s %s",
                         source->name, advice);
}

static bool check_supported(const txs_source *source, GError **error)
{
    static const struct {
        const char *magic;
        const char *advice;
    } others[] = {
        {"\xd0\xcf\x11\xe0", "is an old .xls workbook, or is locked with a password. Save it as "
                             ".xlsx or CSV, without a password."},
        {"RDX", "is an R data file. Write the table with write.csv."},
        {"X\n", "is an R data file. Write the table with write.csv."},
        {"BZh9", "is packed with bzip2. Unpack it, or use gzip."},
        {"\xfd\x37zXZ", "is packed with xz. Unpack it, or use gzip."},
        {"\x28\xb5\x2f\xfd", "is packed with zstd. Unpack it, or use gzip."},
        {"%PDF", "is a PDF document. Upload the table as CSV, TSV or .xlsx."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        if (starts_with(source->bytes, others[i].magic, strlen(others[i].magic))) {
            return refuse_format(source, others[i].advice, error);
        }
    }
    return true;
}

static bool decode(txs_source *source, const char *encoding, GError **error)
{
    size_t size = 0;
    const char *text = g_bytes_get_data(source->bytes, &size);
    if (size > 0 && g_ascii_strcasecmp(encoding, "UTF-8") != 0) {
        char *converted = g_convert(text, (gssize)size, "UTF-8", encoding, NULL, &size, NULL);
        text = converted;
        replace_bytes(source, g_bytes_new_take(converted, converted != NULL ? size : 0));
    }
    if (size > 0 && (text == NULL || !g_utf8_validate_len(text, size, NULL))) {
        txs_add_fault(error, (txs_place){.field = "encoding", .file = source->name}, "encoding",
                      "%s is not text in the encoding %s. Set encoding to the one that it was "
                      "saved in, or save it as UTF-8.",
                      source->name, encoding);
        txs_error_offer(*error, (const char *const[]){"UTF-8", "windows-1252", "UTF-16", NULL});
        return false;
    }
    if (STARTS_WITH(source->bytes, "\ufeff")) {
        replace_bytes(source, g_bytes_new_from_bytes(source->bytes, 3, size - 3));
    }
    return true;
}

static bool is_json(GBytes *bytes)
{
    size_t size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    txs_trim(&text, &size);
    return size > 0 && *text == '{';
}

/* An artifact keeps its payload at UUID/data/NAME; its provenance lies deeper. */
static const char *find_payload(const GPtrArray *paths)
{
    for (guint i = 0; i < paths->len; i++) {
        const char *inner = strchr(paths->pdata[i], '/');
        if (inner != NULL && txs_is_one_of(inner, "/data/feature-table.biom /data/taxonomy.tsv "
                                                  "/data/metadata.tsv")) {
            return paths->pdata[i];
        }
    }
    return NULL;
}

static bool open_zip(txs_source *source, const txs_upload *upload, txs_budget *budget,
                     GError **error)
{
    g_autoptr(GPtrArray) paths = txs_zip_list(source->bytes, budget, error);
    if (paths == NULL) {
        return false;
    }
    if (txs_is_workbook(paths)) {
        source->content = TXS_CONTENT_WORKBOOK;
        source->workbook = txs_workbook_open(source->bytes, paths, upload, budget, error);
        return source->workbook != NULL;
    }
    const char *payload = find_payload(paths);
    if (payload == NULL) {
        return refuse_format(source,
                             "is a zip archive, but neither an .xlsx workbook nor a QIIME 2 "
                             "artifact with a feature table or taxonomy. Upload the table itself.",
                             error);
    }
    source->artifact = true;
    return replace_bytes(source, txs_zip_read(source->bytes, payload, budget, error));
}

txs_source *txs_source_open(const txs_upload *upload, const txs_read_options *options,
                            txs_control control, GError **error)
{
    g_autoptr(txs_source) source = g_new(txs_source, 1);
    *source = (txs_source){.name = upload->name,
                           .options = options,
                           .gzipped = STARTS_WITH(upload->bytes, "\x1f\x8b"),
                           .bytes = g_bytes_ref(upload->bytes)};
    txs_budget budget = {upload->name, txs_max_file_bytes(options), 0, control};
    if (g_bytes_get_size(source->bytes) > budget.limit) {
        txs_fail_limit(error, source->name, budget.limit, "bytes");
        return NULL;
    }
    if ((source->gzipped && !replace_bytes(source, txs_gunzip(source->bytes, &budget, error))) ||
        (STARTS_WITH(source->bytes, "PK\3\4") && !open_zip(source, upload, &budget, error))) {
        return NULL;
    }
    if (STARTS_WITH(source->bytes, "\x89HDF\r\n\x1a\n")) {
        source->content = TXS_CONTENT_HDF5;
    } else if (source->workbook == NULL) {
        bool stated = options->encoding != NULL && !source->artifact;
        if (!check_supported(source, error) ||
            !decode(source, stated ? options->encoding : "UTF-8", error)) {
            return NULL;
        }
        if (is_json(source->bytes)) {
            source->content = TXS_CONTENT_JSON;
        } else {
            source->separator = txs_find_separator(source->bytes);
        }
    }
    return g_steal_pointer(&source);
}

void txs_source_free(txs_source *source)
{
    g_bytes_unref(source->bytes);
    g_clear_pointer(&source->workbook, txs_workbook_free);
    g_free(source);
}

bool txs_source_has_rows(const txs_source *source)
{
    return source->content == TXS_CONTENT_TEXT || source->content == TXS_CONTENT_WORKBOOK;
}

bool txs_source_scan(const txs_source *source, txs_row_handler handler, void *context,
                     txs_control control, GError **error)
{
    if (source->workbook != NULL) {
        return txs_workbook_scan(source->workbook, handler, context, control, error);
    }
    return txs_delimited_scan(source->bytes, source->separator, source->name, handler, context,
                              control, error);
}

txs_mark txs_source_mark(const txs_source *source, txs_mark_votes votes, bool may_be_counts)
{
    /* Otherwise, any marks in a workbook are in cells of text, and are judged as in a text file. */
    if (source->workbook != NULL && source->workbook->stores_fractions) {
        return TXS_MARK_PLAIN;
    }
    if (votes.point != votes.comma) {
        return votes.point > votes.comma ? TXS_MARK_POINT : TXS_MARK_COMMA;
    }
    bool point_is_usual = source->separator == ',' || (source->separator != ';' && !may_be_counts);
    if (votes.point > 0 ||
        (votes.unsure_points > 0 && votes.unsure_commas == 0 && point_is_usual)) {
        return TXS_MARK_POINT;
    }
    return source->options->mark;
}
