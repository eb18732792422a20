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
    const char *kind;     /* of the first profile: the name of its values */
    const char *database; /* of the first profile that names one, and that profile */
    const char *database_file;
    GError **error;
} archive_reader;

/* As MetaPhlAn and sylph-tax name it in their first line; else NULL. */
static char *find_database(GBytes *profile)
{
    size_t size = 0;
    const char *text = g_bytes_get_data(profile, &size);
    g_autofree char *line = g_utf8_make_valid(size > 0 ? text : "", (gssize)MIN(size, 1000));
    line[strcspn(line, "\r\n")] = '\0';
    const char *listed = *line == '#' ? strstr(line, "Taxonomies_used:") : NULL;
    const char *name = listed != NULL                    ? listed + strlen("Taxonomies_used:")
                       : g_str_has_prefix(line, "#mpa_") ? line + 1
                                                         : NULL;
    return name != NULL ? g_strchomp(g_strndup(name, strcspn(name, "\t"))) : NULL;
}

/* Databases rename and split taxa, which would then seem to come and go. */
static bool check_database(archive_reader *reader, const txs_source *source)
{
    g_autofree char *database = find_database(source->bytes);
    if (database != NULL && reader->database == NULL) {
        reader->database = g_string_chunk_insert(reader->matrix->store, database);
        reader->database_file = g_string_chunk_insert(reader->matrix->store, source->name);
    }
    return database == NULL || strcmp(database, reader->database) == 0 ||
           txs_add_fault(reader->error, (txs_place){.file = reader->matrix->name},
                         "mixed_databases",
                         "%s was made with the database %s, and %s with %s. Their taxa have other "
                         "names, and would seem to come and go. Profile all samples with one.",
                         reader->database_file, txs_excerpt_of(reader->database).text, source->name,
                         txs_excerpt_of(database).text);
}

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
    return kind == NULL || strcmp(kind, reader->kind) == 0 ||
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
    if (txs_is_packed(plain) || TXS_STARTS_WITH(plain, "PK\3\4") || txs_is_r_data(plain)) {
        return txs_add_fault(reader->error, (txs_place){.file = matrix->name}, "unsupported_format",
                             "%s is an archive, a workbook or an R file. A profile must be text.",
                             name);
    }
    txs_upload upload = reader->archive->upload;
    upload.bytes = plain;
    upload.name = name;
    txs_control silent = txs_control_part(reader->budget.control, 0);
    g_autoptr(txs_source) source =
        txs_source_open(&upload, reader->archive->options, silent, reader->error);
    if (source == NULL || !txs_source_decode(source, reader->error) ||
        !check_database(reader, source)) {
        return false;
    }
    source->may_be_empty = true;
    g_autoptr(txs_layout) layout = txs_layout_find(source, silent, reader->error);
    return layout != NULL &&
           (layout->width == 0 ||
            read_profile(reader, &(txs_file){.source = source, .layout = layout}, column));
}

/* Whether a path is another with more before its last dot, as a tool's second output is. */
static bool extends_another(GHashTable *stems, const char *path)
{
    g_autofree char *stem = g_strdup(path);
    char *dot = strrchr(stem, '.');
    for (char *at = dot != NULL ? dot - 1 : stem; at > stem; at--) {
        if (strchr("_.-", *at) != NULL) {
            *at = '\0';
            if (g_hash_table_contains(stems, stem)) {
                return true;
            }
        }
    }
    return false;
}

/* The longest of the endings that most paths have, but for second outputs. It is borrowed. */
static const char *find_usual_ending(const GPtrArray *paths, size_t shared)
{
    enum {
        LONGEST = 255
    };
    g_autoptr(GStringChunk) store = g_string_chunk_new(1 << 12);
    g_autoptr(GHashTable) stems = txs_name_table_new();
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        const char *dot = strrchr(path, '.');
        g_hash_table_add(stems, g_string_chunk_insert_len(store, path, dot ? dot - path : -1));
    }
    g_autoptr(GHashTable) counts = txs_name_table_new();
    const char *usual = "";
    size_t most = 1;
    size_t voters = 0;
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (strlen(path) > LONGEST || extends_another(stems, path)) {
            continue;
        }
        voters++;
        for (const char *at = path + 1; *path != '\0' && strlen(at) > shared; at++) {
            if (strchr("_.- /", *at) == NULL) {
                continue;
            }
            size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, at)) + 1;
            g_hash_table_insert(counts, (char *)at, GSIZE_TO_POINTER(count));
            if (count > most || (count == most && strlen(at) > strlen(usual))) {
                usual = at;
                most = count;
            }
        }
    }
    return 2 * most > voters ? usual : "";
}

/* A sample's id is its path without the ending, and without its folder if the rest tells it from
 * the others. A path that lacks the ending stays whole. */
static void shorten_ids(txs_matrix *matrix, GPtrArray *ids, const char *ending)
{
    g_autofree char **names = g_new(char *, ids->len);
    for (guint i = 0; i < ids->len; i++) {
        size_t cut = g_str_has_suffix(ids->pdata[i], ending) ? strlen(ending) : 0;
        char *path = g_string_chunk_insert_len(matrix->store, ids->pdata[i],
                                               (gssize)(strlen(ids->pdata[i]) - cut));
        ids->pdata[i] = path;
        names[i] = strrchr(path, '/') != NULL ? strrchr(path, '/') + 1 : path;
    }
    g_autoptr(GHashTable) repeated = txs_repeated_names(names, ids->len);
    for (guint i = 0; i < ids->len && g_hash_table_size(repeated) == 0; i++) {
        ids->pdata[i] = names[i];
    }
}

/* Other files among the profiles shorten the ending that all share, so the samples table gets to
 * choose between that and the one that most have. */
static void name_samples(txs_matrix *matrix)
{
    GPtrArray *paths = matrix->ids[TXS_COLUMNS];
    if (paths->len == 0) {
        return;
    }
    const char *first = paths->pdata[0];
    size_t shared = txs_shared_suffix(paths);
    const char *usual = find_usual_ending(paths, shared);
    if (*usual != '\0') {
        g_ptr_array_extend(matrix->other_ids, paths, NULL, NULL);
        shorten_ids(matrix, matrix->other_ids, usual);
    }
    shorten_ids(matrix, paths, first + strlen(first) - shared);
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
    matrix->sample_side = TXS_COLUMNS;
    name_samples(matrix);
    txs_complete_ranks(matrix);
    txs_note_file(notices, matrix->name, "profiles_read",
                  "Each of %u files was read as the sample that it is named after. The "
                  "abundances are %s, and a "
                  "taxon that a file lacks counts as zero.",
                  matrix->ids[TXS_COLUMNS]->len,
                  txs_excerpt_of(reader.kind != NULL ? reader.kind : "none").text);
    return true;
}

static bool is_archive(const txs_file *file)
{
    return file->source->members != NULL;
}

const txs_format txs_format_profiles = {"profiles", TXS_SEES_BYTES, is_archive, read_archive};
