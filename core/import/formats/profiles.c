/* A zip archive with one profile per sample, each named after its file. */
#include "core/base/diagnostic.h"
#include "core/import/formats/formats.h"
#include "core/import/formats/taxa.h"
#include "core/import/text/ids.h"

#include <string.h>

typedef struct {
    txs_matrix *matrix;
    const txs_source *archive;
    txs_budget budget;
    const char *kind; /* of the first profile: the name of its values */
    GError **error;
} archive_reader;

static bool read_profile(archive_reader *reader, const txs_file *file, size_t column)
{
    txs_control control =
        txs_control_part(reader->budget.control, 1.0 / reader->archive->members->len);
    const char *kind = "the reads of a Kraken report";
    if (!(txs_format_kraken.fits(file)
              ? txs_read_kraken_profile(reader->matrix, file, column, control, reader->error)
              : txs_read_plain_profile(reader->matrix, file, column, &kind, control,
                                       reader->error))) {
        return false;
    }
    reader->kind = reader->kind != NULL ? reader->kind : kind;
    return strcmp(kind, reader->kind) == 0 ||
           txs_add_fault(reader->error, (txs_place){.file = reader->matrix->name}, "mixed_profiles",
                         "%s holds %s, but the profile before it %s. Keep the files of one kind.",
                         file->source->name, txs_excerpt_of(kind).text,
                         txs_excerpt_of(reader->kind).text);
}

static bool read_member(void *context, const char *path, GBytes *content)
{
    archive_reader *reader = context;
    txs_matrix *matrix = reader->matrix;
    txs_matrix_add_id(matrix, TXS_COLUMNS, path);
    size_t column = matrix->ids[TXS_COLUMNS]->len - 1;
    g_autofree char *name =
        g_strdup_printf("%s in %s", (char *)matrix->ids[TXS_COLUMNS]->pdata[column], matrix->name);
    /* Unpacked here, so that all members share one budget. */
    g_autoptr(GBytes) plain = txs_is_packed(content)
                                  ? txs_unpack(content, &reader->budget, reader->error)
                                  : g_bytes_ref(content);
    if (plain == NULL) {
        return false;
    }
    if (txs_is_packed(plain) || TXS_STARTS_WITH(plain, "PK\3\4")) {
        return txs_add_fault(reader->error, (txs_place){.file = matrix->name}, "unsupported_format",
                             "%s is an archive or a workbook. A profile must be text.", name);
    }
    txs_upload upload = reader->archive->upload;
    upload.bytes = plain;
    upload.name = name;
    txs_control silent = txs_control_part(reader->budget.control, 0);
    g_autoptr(txs_source) source =
        txs_source_open(&upload, reader->archive->options, silent, reader->error);
    g_autoptr(txs_layout) layout = source != NULL && txs_source_decode(source, reader->error)
                                       ? txs_layout_find(source, silent, reader->error)
                                       : NULL;
    return layout != NULL &&
           read_profile(reader, &(txs_file){.source = source, .layout = layout}, column);
}

/* A sample's id is its path without the ending that all share, and without its folder if the rest
 * tells it from the others. */
static void shorten_ids(txs_matrix *matrix)
{
    GPtrArray *ids = matrix->ids[TXS_COLUMNS];
    size_t ending = txs_shared_suffix(ids);
    g_autofree char **names = g_new(char *, ids->len);
    for (guint i = 0; i < ids->len; i++) {
        char *path = g_string_chunk_insert_len(matrix->store, ids->pdata[i],
                                               (gssize)(strlen(ids->pdata[i]) - ending));
        ids->pdata[i] = path;
        names[i] = strrchr(path, '/') != NULL ? strrchr(path, '/') + 1 : path;
    }
    g_autoptr(GHashTable) repeated = txs_repeated_names(names, ids->len);
    for (guint i = 0; i < ids->len && g_hash_table_size(repeated) == 0; i++) {
        ids->pdata[i] = names[i];
    }
}

static bool read_archive(txs_matrix *matrix, const txs_file *file, txs_control control,
                         GPtrArray *notices, GError **error)
{
    const txs_source *source = file->source;
    archive_reader reader = {
        .matrix = matrix,
        .archive = source,
        .budget = {matrix->name, txs_max_file_bytes(source->options), 0, control},
        .error = error};
    if (source->members->len > matrix->max_side) {
        return txs_fail_limit(error, matrix->name, matrix->max_side, "profiles");
    }
    if (!txs_zip_read_all(source->bytes, txs_is_data_member, read_member, &reader, &reader.budget,
                          error)) {
        return false;
    }
    g_array_set_size(matrix->numbers[TXS_ROWS], 0); /* They are rows of different files. */
    shorten_ids(matrix);
    txs_complete_ranks(matrix);
    txs_note_file(notices, matrix->name, "profiles_read",
                  "Each of %u files was read as the sample that it is named after. The "
                  "abundances are %s, and a "
                  "taxon that a file lacks counts as zero.",
                  matrix->ids[TXS_COLUMNS]->len, txs_excerpt_of(reader.kind).text);
    return true;
}

static bool is_archive(const txs_file *file)
{
    return file->source->members != NULL;
}

const txs_format txs_format_profiles = {"profiles", TXS_SEES_BYTES, is_archive, read_archive};
