/* BIOM 2. libhdf5 runs in the sandbox only, and hands the parent a record that is checked again. */
#include "core/base/record.h"
#include "core/import/formats/formats.h"
#include "core/import/sandbox.h"

#include <hdf5.h>
#include <math.h>
#include <string.h>

enum {
    RECORD_VERSION = 1,
    MAX_RANKS = 32,
    MAX_NAME_BYTES = 4096,
    BASE_BYTES = 256 << 20,
    MAX_INFLATION = 2000, /* deflate's 1032, and a copy */
    BASE_SECONDS = 10,
    BYTES_PER_SECOND = 2 << 20,
};

static const char record_kind[] = "biom_hdf5";
static const char *const id_fields[] = {"taxa", "samples"};
static const char *const count_fields[] = {"num_taxa", "num_samples"};

typedef hid_t hdf5_id;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(hdf5_id, H5Idec_ref, H5I_INVALID_HID)

/* In the child. `problem` is the first thing that went wrong. */
typedef struct {
    hid_t file;
    size_t max_bytes;
    const char *problem;
    bool too_large;
} hdf5_reader;

static void *fail(hdf5_reader *reader, const char *problem)
{
    reader->problem = reader->problem != NULL ? reader->problem : problem;
    return NULL;
}

/* Reads all of a dataset that is stored in the file itself. */
static void *read_all(hdf5_reader *reader, hid_t dataset, hid_t type, size_t limit, size_t *count)
{
    g_auto(hdf5_id) space = H5Dget_space(dataset);
    g_auto(hdf5_id) creation = H5Dget_create_plist(dataset);
    hssize_t points = H5Sget_simple_extent_npoints(space);
    if (points < 0 || H5Pget_external_count(creation) != 0 ||
        H5Pget_layout(creation) == H5D_VIRTUAL) {
        return fail(reader, "a part of the BIOM table is missing, or stored in another file");
    }
    *count = (size_t)points;
    g_autofree void *values =
        *count <= limit ? g_try_malloc0_n(*count + 1, H5Tget_size(type)) : NULL;
    if (values == NULL) {
        reader->too_large = true;
        return fail(reader, "it is too large");
    }
    if (*count > 0 && H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0) {
        return fail(reader, "a part of the BIOM table cannot be read");
    }
    return g_steal_pointer(&values);
}

static void *read_numbers(hdf5_reader *reader, const char *path, hid_t type, size_t *count)
{
    g_auto(hdf5_id) dataset = H5Dopen2(reader->file, path, H5P_DEFAULT);
    return read_all(reader, dataset, type,
                    MIN(TXS_MAX_ENTRIES, reader->max_bytes / TXS_BYTES_PER_ENTRY), count);
}

static GPtrArray *read_texts(hdf5_reader *reader, const char *path, size_t limit)
{
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    g_auto(hdf5_id) dataset = H5Dopen2(reader->file, path, H5P_DEFAULT);
    g_auto(hdf5_id) type = H5Dget_type(dataset);
    bool variable = H5Tis_variable_str(type) > 0;
    size_t width = H5Tget_size(type);
    if (H5Tget_class(type) != H5T_STRING || width > MAX_NAME_BYTES) {
        fail(reader, "it is HDF5, but lacks the ids of a BIOM 2 table");
        return texts;
    }
    size_t count = 0;
    g_autofree char *values = read_all(reader, dataset, type, limit, &count);
    for (size_t i = 0; values != NULL && i < count; i++) {
        const char *text = variable ? ((char **)(void *)values)[i] : values + i * width;
        size_t length = text == NULL ? 0 : strnlen(text, variable ? TXS_MAX_CELL_BYTES : width);
        g_ptr_array_add(texts, g_utf8_make_valid(length > 0 ? text : "", (gssize)length));
    }
    return texts;
}

static const char *find_lineages(hid_t file)
{
    static const char *const paths[] = {
        "/observation/metadata/taxonomy",         "/observation/metadata/Taxonomy",
        "/observation/metadata/TAXONOMY",         "/observation/metadata/lineage",
        "/observation/metadata/Lineage",          "/observation/metadata/Taxon",
        "/observation/metadata/ConsensusLineage", "/observation/metadata/Consensus Lineage"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        if (H5Lexists(file, paths[i], H5P_DEFAULT) > 0) {
            return paths[i];
        }
    }
    return NULL;
}

static void put_lineages(hdf5_reader *reader, GVariantDict *record, size_t num_taxa)
{
    const char *path = find_lineages(reader->file);
    if (num_taxa == 0 || path == NULL) {
        return;
    }
    g_autoptr(GPtrArray) names = read_texts(reader, path, num_taxa * MAX_RANKS);
    g_autoptr(GPtrArray) lineages = g_ptr_array_new_with_free_func(g_free);
    size_t ranks = names->len / num_taxa;
    for (size_t j = 0; j < num_taxa && names->len % num_taxa == 0; j++) {
        GString *lineage = g_string_new(NULL);
        for (size_t r = 0; r < ranks; r++) {
            g_string_append_printf(lineage, "%s;", (char *)names->pdata[j * ranks + r]);
        }
        g_ptr_array_add(lineages, g_string_free(lineage, FALSE));
    }
    txs_record_put_texts(record, "lineages", (char **)lineages->pdata, lineages->len);
}

static void put_table(hdf5_reader *reader, GVariantDict *record)
{
    static const char *const paths[] = {"/observation/ids", "/sample/ids"};
    for (txs_side side = TXS_ROWS; side <= TXS_COLUMNS; side++) {
        g_autoptr(GPtrArray) ids = read_texts(reader, paths[side], TXS_MAX_SIDE);
        txs_record_put_size(record, count_fields[side], ids->len);
        txs_record_put_texts(record, id_fields[side], (char **)ids->pdata, ids->len);
        if (side == TXS_ROWS) {
            put_lineages(reader, record, ids->len);
        }
    }
    size_t count = 0;
    g_autofree uint32_t *starts =
        read_numbers(reader, "/sample/matrix/indptr", H5T_NATIVE_INT32, &count);
    txs_record_put_indices(record, "starts", starts, starts != NULL ? count : 0);
    g_autofree uint32_t *rows =
        read_numbers(reader, "/sample/matrix/indices", H5T_NATIVE_INT32, &count);
    txs_record_put_indices(record, "rows", rows, rows != NULL ? count : 0);
    g_clear_pointer(&rows, g_free);
    g_autofree double *values =
        read_numbers(reader, "/sample/matrix/data", H5T_NATIVE_DOUBLE, &count);
    txs_record_put_numbers(record, "values", values, values != NULL ? count : 0);
}

static GBytes *parse_hdf5(GBytes *input, txs_sandbox_limits limits)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    H5PLset_loading_state(0);
    H5Lunregister(H5L_TYPE_EXTERNAL);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, 1 << 16, false);
    H5Pset_file_image(access, (void *)g_bytes_get_data(input, NULL), g_bytes_get_size(input));
    hdf5_reader reader = {.file = H5Fopen("upload", H5F_ACC_RDONLY, access),
                          .max_bytes = limits.bytes};
    H5Pclose(access);

    GVariantDict *record = txs_record_new(record_kind, RECORD_VERSION);
    if (reader.file < 0) {
        fail(&reader, "it does not open as HDF5");
    } else {
        put_table(&reader, record);
    }
    if (reader.problem != NULL) {
        txs_record_put_text(record, reader.too_large ? "too_large" : "problem", reader.problem);
    }
    return txs_record_finish(record);
}

int txs_command_read_hdf5(int argc, char **argv)
{
    txs_sandbox_serve(argc, argv, parse_hdf5);
}

/* In the parent. */

static void take_names(txs_matrix *matrix, txs_reader *record, const char *field, size_t count,
                       GPtrArray *out)
{
    g_auto(GStrv) names = count <= TXS_MAX_SIDE ? txs_reader_texts(record, field, count) : NULL;
    record->damaged |= names == NULL;
    for (size_t i = 0; !record->damaged && i < count; i++) {
        g_ptr_array_add(out, (char *)txs_keep_text(matrix->store, names[i]));
    }
}

static bool take_entries(txs_matrix *matrix, txs_reader *record, GError **error)
{
    size_t num_samples = matrix->ids[TXS_COLUMNS]->len;
    g_autofree uint32_t *starts = txs_reader_indices(record, "starts", num_samples + 1);
    size_t count = record->damaged ? 0 : starts[num_samples];
    g_autofree uint32_t *rows = txs_reader_indices(record, "rows", count);
    g_autofree double *values = txs_reader_numbers(record, "values", count);
    bool sound = !record->damaged && starts[0] == 0;
    for (size_t sample = 0; sound && sample < num_samples; sample++) {
        sound = starts[sample] <= starts[sample + 1] && starts[sample + 1] <= count;
        for (size_t i = starts[sample]; sound && i < starts[sample + 1]; i++) {
            sound = rows[i] < matrix->ids[TXS_ROWS]->len;
            bool added = !sound ||
                         (isfinite(values[i])
                              ? txs_matrix_add(matrix, rows[i], sample, values[i], error)
                              : txs_matrix_add_cell(matrix, rows[i], sample,
                                                    isnan(values[i]) ? "NaN" : "Inf", NULL, error));
            if (!added) {
                return false;
            }
        }
    }
    return sound || txs_fail_damaged(error, matrix->name, "its matrix does not fit its ids");
}

static bool read_hdf5(txs_matrix *matrix, const txs_file *file, txs_control control,
                      GPtrArray *notices G_GNUC_UNUSED, GError **error)
{
    const txs_source *source = file->source;
    size_t size = g_bytes_get_size(source->bytes);
    txs_sandbox_limits limits = {
        BASE_BYTES + 2 * size +
            MIN(size * MAX_INFLATION, matrix->max_entries * TXS_BYTES_PER_ENTRY),
        (unsigned)(BASE_SECONDS + size / BYTES_PER_SECOND)};
    g_autoptr(GBytes) output =
        txs_sandbox_run(TXS_HDF5_COMMAND, source->bytes, limits, matrix->name, control, error);
    g_auto(txs_reader) record = {0};
    if (output == NULL || !txs_reader_open(&record, output, record_kind, RECORD_VERSION, error)) {
        return false;
    }
    if (txs_reader_has(&record, "too_large")) {
        return txs_fail_limit(error, matrix->name, matrix->max_entries,
                              "values, or too many rows or columns");
    }
    if (txs_reader_has(&record, "problem")) {
        g_autofree char *problem = txs_reader_text(&record, "problem");
        return txs_fail_damaged(error, matrix->name, problem);
    }
    matrix->sample_side = TXS_COLUMNS;
    for (txs_side side = TXS_ROWS; side <= TXS_COLUMNS; side++) {
        take_names(matrix, &record, id_fields[side], txs_reader_size(&record, count_fields[side]),
                   matrix->ids[side]);
    }
    if (txs_reader_has(&record, "lineages")) {
        take_names(matrix, &record, "lineages", matrix->ids[TXS_ROWS]->len, matrix->lineages);
    }
    txs_control_advance(control, 1);
    return take_entries(matrix, &record, error);
}

static bool is_hdf5(const txs_file *file)
{
    return TXS_STARTS_WITH(file->source->bytes, "\x89HDF\r\n\x1a\n");
}

const txs_format txs_format_biom_hdf5 = {"biom_hdf5", TXS_SEES_BYTES, is_hdf5, read_hdf5};
