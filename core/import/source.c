#include "core/import/source.h"

#include "core/import/formats/delimited.h"

#include <string.h>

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
        {"%PDF", "is a PDF document. Upload the table as CSV, TSV or .xlsx."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        if (txs_starts_with(source->bytes, others[i].magic, strlen(others[i].magic))) {
            return refuse_format(source, others[i].advice, error);
        }
    }
    return true;
}

bool txs_source_decode(txs_source *source, GError **error)
{
    bool binary = source->workbook != NULL || source->r_file != NULL;
    if (binary || !check_supported(source, error)) {
        return binary;
    }
    const txs_upload *upload = &source->upload;
    const char *encoding =
        upload->encoding != NULL && source->artifact == NULL ? upload->encoding : "UTF-8";
    size_t size = 0;
    const char *text = g_bytes_get_data(source->bytes, &size);
    if (size > 0 && g_ascii_strcasecmp(encoding, "UTF-8") != 0) {
        char *converted = g_convert(text, (gssize)size, "UTF-8", encoding, NULL, &size, NULL);
        text = converted;
        replace_bytes(source, g_bytes_new_take(converted, converted != NULL ? size : 0));
    }
    if (size > 0 && (text == NULL || !g_utf8_validate_len(text, size, NULL))) {
        return txs_ask_for_encoding(upload, encoding, error);
    }
    if (TXS_STARTS_WITH(source->bytes, "\ufeff")) {
        replace_bytes(source, g_bytes_new_from_bytes(source->bytes, 3, size - 3));
    }
    source->separator = txs_find_separator(source->bytes);
    return true;
}

/* An artifact keeps its payload at UUID/data/NAME; its provenance lies deeper. */
static const char *find_payload(const GPtrArray *paths)
{
    for (guint i = 0; i < paths->len; i++) {
        const char *inner = strchr(paths->pdata[i], '/');
        if (inner != NULL && txs_is_one_of(inner, "/data/feature-table.biom /data/taxonomy.tsv "
                                                  "/data/metadata.tsv /data/tree.nwk")) {
            return paths->pdata[i];
        }
    }
    return NULL;
}

/* The type in the artifact's own metadata.yaml, such as FeatureTable[Frequency]; else "". */
static char *read_artifact_type(GBytes *zip, const GPtrArray *paths, const char *payload,
                                txs_budget *budget, GError **error)
{
    g_autofree char *path =
        g_strdup_printf("%.*s/metadata.yaml", (int)strcspn(payload, "/"), payload);
    if (!g_ptr_array_find_with_equal_func((GPtrArray *)paths, path, g_str_equal, NULL)) {
        return g_strdup("");
    }
    g_autoptr(GBytes) yaml = txs_zip_read(zip, path, budget, error);
    if (yaml == NULL) {
        return NULL;
    }
    size_t size = 0;
    const char *text = g_bytes_get_data(yaml, &size);
    g_autofree char *lines = g_utf8_make_valid(size > 0 ? text : "", (gssize)size);
    const char *type = strstr(lines, "type: ");
    type = type != NULL ? type + strlen("type: ") : "";
    return g_strndup(type, strcspn(type, " \r\n"));
}

bool txs_is_data_member(const char *path)
{
    const char *name = strrchr(path, '/') != NULL ? strrchr(path, '/') + 1 : path;
    const char *ending = strrchr(name, '.');
    return *name != '\0' && *name != '.' && strstr(path, "__MACOSX/") == NULL &&
           g_ascii_strncasecmp(name, "readme", strlen("readme")) != 0 &&
           (ending == NULL || !txs_name_is(ending, "md log html pdf png db ini"));
}

static bool open_zip(txs_source *source, txs_budget *budget, GError **error)
{
    g_autoptr(GPtrArray) paths = txs_zip_list(source->bytes, budget, error);
    if (paths == NULL) {
        return false;
    }
    if (txs_is_workbook(paths)) {
        source->workbook = txs_workbook_open(source->bytes, paths, &source->upload, budget, error);
        return source->workbook != NULL;
    }
    const char *payload = find_payload(paths);
    if (payload != NULL) {
        source->artifact = read_artifact_type(source->bytes, paths, payload, budget, error);
        return source->artifact != NULL &&
               replace_bytes(source, txs_zip_read(source->bytes, payload, budget, error));
    }
    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func(g_free);
    bool document = false; /* of QIIME 2, or of an office program */
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        document |= strstr(path, "/provenance/") != NULL ||
                    txs_is_one_of(path, "mimetype [Content_Types].xml");
        if (txs_is_data_member(path)) {
            g_ptr_array_add(members, g_strdup(path));
        }
    }
    if (document || members->len == 0) {
        return refuse_format(source,
                             "is a zip archive, but holds no tables, no .xlsx workbook, and no "
                             "QIIME 2 feature table, taxonomy or tree. Upload the table itself.",
                             error);
    }
    if (members->len == 1) {
        return replace_bytes(source, txs_zip_read(source->bytes, members->pdata[0], budget, error));
    }
    source->members = g_steal_pointer(&members);
    return true;
}

txs_source *txs_source_open(const txs_upload *upload, const txs_read_options *options,
                            txs_control control, GError **error)
{
    g_autoptr(txs_source) source = g_new(txs_source, 1);
    *source = (txs_source){.upload = *upload,
                           .name = upload->name,
                           .options = options,
                           .gzipped = txs_is_packed(upload->bytes),
                           .bytes = g_bytes_ref(upload->bytes)};
    txs_budget budget = {upload->name, txs_max_file_bytes(options), 0, control};
    if (g_bytes_get_size(source->bytes) > budget.limit) {
        txs_fail_limit(error, source->name, budget.limit, "bytes");
        return NULL;
    }
    if ((source->gzipped && !replace_bytes(source, txs_unpack(source->bytes, &budget, error))) ||
        (TXS_STARTS_WITH(source->bytes, "PK\3\4") && !open_zip(source, &budget, error))) {
        return NULL;
    }
    if (txs_is_r_data(source->bytes)) {
        budget.used = 0; /* The objects have a budget of their own, beside the bytes. */
        source->r_file = txs_r_open(source->bytes, upload, &budget, error);
        if (source->r_file == NULL) {
            return NULL;
        }
        source->r_table = txs_r_part_table(source->r_file->chosen, upload->kind);
    }
    return g_steal_pointer(&source);
}

void txs_source_free(txs_source *source)
{
    g_bytes_unref(source->bytes);
    g_free(source->artifact);
    g_clear_pointer(&source->members, g_ptr_array_unref);
    g_clear_pointer(&source->workbook, txs_workbook_free);
    g_clear_pointer(&source->r_file, txs_r_file_free);
    g_free(source);
}

bool txs_source_scan(const txs_source *source, txs_row_handler handler, void *context,
                     txs_control control, GError **error)
{
    if (source->workbook != NULL) {
        return txs_workbook_scan(source->workbook, handler, context, control, error);
    }
    if (source->r_file != NULL) {
        txs_budget budget = {source->name, txs_max_file_bytes(source->options), 0, control};
        return txs_r_table_scan(source->r_table, source->options->time_zone, budget, handler,
                                context, error);
    }
    return txs_delimited_scan(source->bytes, source->separator, source->name, handler, context,
                              control, error);
}

txs_mark txs_source_mark(const txs_source *source, txs_mark_votes votes, bool may_be_counts)
{
    /* Otherwise, any marks in a workbook are in cells of text, and are judged as in a text file. */
    if (source->r_file != NULL ||
        (source->workbook != NULL && source->workbook->stores_fractions)) {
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
