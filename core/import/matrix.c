#include "core/import/matrix.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_ID_FAULTS = 20,
    LARGE_BYTES = 32 << 20,
};

static txs_matrix_reader *const readers[] = {
    [TXS_CONTENT_TEXT] = txs_read_table,
    [TXS_CONTENT_WORKBOOK] = txs_read_table,
    [TXS_CONTENT_JSON] = txs_read_biom_json,
    [TXS_CONTENT_HDF5] = txs_read_biom_hdf5,
};

static void drop_totals(txs_matrix *matrix, txs_side side, GPtrArray *notices)
{
    const GPtrArray *ids = matrix->ids[side];
    g_autofree bool *keep = g_new(bool, ids->len);
    g_autoptr(GPtrArray) dropped = g_ptr_array_new();
    for (guint i = 0; i < ids->len; i++) {
        keep[i] = !txs_name_is(ids->pdata[i], "total totals sum grandtotal totalreads totalcounts "
                                              "rowsums colsums rowsum colsum");
        if (!keep[i]) {
            g_ptr_array_add(dropped, ids->pdata[i]);
        }
    }
    txs_note_names(notices, matrix->name, "totals_dropped", dropped,
                   "Totals are neither samples nor taxa, and were dropped");
    txs_matrix_keep(matrix, side, keep);
}

txs_matrix *txs_matrix_from_source(const txs_source *source, txs_control control,
                                   GPtrArray *notices, GError **error)
{
    g_autoptr(txs_matrix) matrix = g_new(txs_matrix, 1);
    *matrix = (txs_matrix){.name = source->name,
                           .sample_side = TXS_EITHER_SIDE,
                           .ids = {g_ptr_array_new(), g_ptr_array_new()},
                           .numbers = {g_array_new(FALSE, FALSE, sizeof(size_t)),
                                       g_array_new(FALSE, FALSE, sizeof(size_t))},
                           .lineages = g_ptr_array_new(),
                           .levels = g_ptr_array_new(),
                           .text_columns = g_ptr_array_new(),
                           .max_side = txs_max_side(source->options),
                           .max_entries = txs_max_entries(source->options),
                           .flaws = g_array_new(FALSE, FALSE, sizeof(txs_flaw)),
                           .store = g_string_chunk_new(1 << 16)};
    if (!readers[source->content](matrix, source, control, notices, error)) {
        return NULL;
    }
    drop_totals(matrix, TXS_ROWS, notices);
    drop_totals(matrix, TXS_COLUMNS, notices);
    const char *level = source->options->level;
    if (matrix->levels->len == 0 && !txs_matrix_unstack(matrix, level, notices, error)) {
        return NULL;
    }
    if (matrix->ids[TXS_ROWS]->len == 0 || matrix->ids[TXS_COLUMNS]->len == 0) {
        txs_add_fault(error, (txs_place){.file = matrix->name}, "no_abundances",
                      "%s holds no abundances. It needs a column of ids, and columns of numbers.",
                      matrix->name);
        return NULL;
    }
    matrix->format = source->artifact ? "qza" : matrix->format;
    return g_steal_pointer(&matrix);
}

txs_matrix *txs_matrix_read(const txs_upload *upload, const txs_read_options *options,
                            txs_control control, GPtrArray *notices, GError **error)
{
    g_autoptr(txs_source) source = txs_source_open(upload, options, control, error);
    return source != NULL ? txs_matrix_from_source(source, control, notices, error) : NULL;
}

void txs_matrix_free(txs_matrix *matrix)
{
    for (txs_side side = TXS_ROWS; side <= TXS_COLUMNS; side++) {
        g_ptr_array_unref(matrix->ids[side]);
        g_array_unref(matrix->numbers[side]);
    }
    g_ptr_array_unref(matrix->lineages);
    g_ptr_array_unref(matrix->levels);
    g_ptr_array_unref(matrix->text_columns);
    g_free(matrix->entries);
    g_array_unref(matrix->flaws);
    g_string_chunk_free(matrix->store);
    g_free(matrix);
}

void *txs_resize_large(void *memory, size_t count, size_t size)
{
    char *resized = g_try_realloc_n(memory, count, size);
    if (resized != NULL && count * size >= LARGE_BYTES) {
        size_t offset = (uintptr_t)resized % (uintptr_t)sysconf(_SC_PAGESIZE);
        madvise(resized - offset, offset + count * size, MADV_HUGEPAGE);
    }
    return resized;
}

bool txs_matrix_grow(txs_matrix *matrix, GError **error)
{
    size_t capacity = MIN(2 * matrix->capacity + 1024, matrix->max_entries);
    txs_entry *larger = capacity > matrix->capacity
                            ? txs_resize_large(matrix->entries, capacity, sizeof(txs_entry))
                            : NULL;
    if (larger == NULL) {
        return txs_fail_limit(error, matrix->name, matrix->capacity,
                              "abundances that are not zero");
    }
    matrix->entries = larger;
    matrix->capacity = capacity;
    return true;
}

void txs_matrix_add_id(txs_matrix *matrix, txs_side side, const char *id)
{
    g_ptr_array_add(matrix->ids[side], (char *)txs_keep_text(matrix->store, id));
}

static void keep_cells(txs_matrix *matrix, txs_side side, const bool *keep, const uint32_t *places)
{
    size_t num_entries = 0;
    for (size_t i = 0; i < matrix->num_entries; i++) {
        txs_entry entry = matrix->entries[i];
        if (keep[entry.at[side]]) {
            entry.at[side] = places[entry.at[side]];
            matrix->entries[num_entries++] = entry;
        }
    }
    matrix->num_entries = num_entries;
    guint num_flaws = 0;
    for (guint i = 0; i < matrix->flaws->len; i++) {
        txs_flaw flaw = g_array_index(matrix->flaws, txs_flaw, i);
        if (keep[flaw.at[side]]) {
            flaw.at[side] = places[flaw.at[side]];
            g_array_index(matrix->flaws, txs_flaw, num_flaws++) = flaw;
        }
    }
    g_array_set_size(matrix->flaws, num_flaws);
}

void txs_matrix_keep(txs_matrix *matrix, txs_side side, const bool *keep)
{
    GPtrArray *ids = matrix->ids[side];
    GArray *numbers = matrix->numbers[side];
    bool has_lineages = side == TXS_ROWS && matrix->lineages->len > 0;
    g_autofree uint32_t *places = g_new(uint32_t, ids->len);
    guint kept = 0;
    for (guint i = 0; i < ids->len; i++) {
        places[i] = kept;
        ids->pdata[kept] = ids->pdata[i];
        if (numbers->len > 0) {
            g_array_index(numbers, size_t, kept) = g_array_index(numbers, size_t, i);
        }
        if (has_lineages) {
            matrix->lineages->pdata[kept] = matrix->lineages->pdata[i];
        }
        kept += keep[i];
    }
    if (kept < ids->len) {
        keep_cells(matrix, side, keep, places);
        g_ptr_array_set_size(ids, (int)kept);
        g_array_set_size(numbers, MIN(numbers->len, kept));
        if (has_lineages) {
            g_ptr_array_set_size(matrix->lineages, (int)kept);
        }
    }
}

static size_t number_of(const txs_matrix *matrix, txs_side side, size_t index)
{
    const GArray *numbers = matrix->numbers[side];
    return numbers->len > 0 ? g_array_index(numbers, size_t, index) : index + 1;
}

txs_place txs_matrix_place(const txs_matrix *matrix, const uint32_t at[2])
{
    return (txs_place){.file = matrix->name,
                       .row = number_of(matrix, TXS_ROWS, at[TXS_ROWS]),
                       .column = matrix->ids[TXS_COLUMNS]->pdata[at[TXS_COLUMNS]]};
}

bool txs_matrix_check_cells(const txs_matrix *matrix, GError **error)
{
    bool asked = false;
    size_t listed = 0;
    for (guint i = 0; i < matrix->flaws->len; i++) {
        const txs_flaw *flaw = &g_array_index(matrix->flaws, txs_flaw, i);
        bool ambiguous = txs_is_ambiguous_number(flaw->text);
        /* Half of the list is left for the other files' faults. */
        if (listed == TXS_MAX_FAULTS / 2) {
            return txs_add_fault(error, (txs_place){.file = matrix->name}, "not_a_number",
                                 "%s has at least %u more cells that are not numbers. Write 0 "
                                 "where a taxon was not seen.",
                                 matrix->name, matrix->flaws->len - i);
        }
        if (!ambiguous || !asked) {
            txs_add_number_fault(error, txs_matrix_place(matrix, flaw->at), flaw->text,
                                 "an abundance");
            listed++;
        }
        asked |= ambiguous;
    }
    return matrix->flaws->len == 0;
}

static void refuse_id(const txs_matrix *matrix, txs_side side, size_t first, size_t index,
                      GError **error)
{
    const char *id = matrix->ids[side]->pdata[index];
    const char *line = side == TXS_ROWS ? "row" : "column";
    size_t number = number_of(matrix, side, index);
    txs_place place = {.file = matrix->name,
                       .row = side == TXS_ROWS ? number : 0,
                       .column = side == TXS_COLUMNS ? id : NULL};
    if (*id == '\0') {
        txs_add_fault(error, place, "missing_id",
                      "%s, %s %zu has values but no id. Name it or remove it.%s", matrix->name,
                      line, number,
                      side == TXS_COLUMNS ? " Is the header shifted to the left?" : "");
    } else {
        txs_add_fault(error, place, "duplicate_id",
                      "%s has the id %s in both %s %zu and %s %zu. Remove or rename one.",
                      matrix->name, txs_excerpt_of(id).text, line, number_of(matrix, side, first),
                      line, number);
    }
}

static bool check_side(const txs_matrix *matrix, txs_side side, GError **error)
{
    const GPtrArray *ids = matrix->ids[side];
    g_autoptr(GHashTable) firsts = txs_name_table_new();
    for (guint i = ids->len; i-- > 0;) {
        g_hash_table_insert(firsts, ids->pdata[i], GUINT_TO_POINTER(i));
    }
    if (ids->len >= 8 && 2 * g_hash_table_size(firsts) < ids->len) {
        return txs_add_fault(
            error, (txs_place){.file = matrix->name}, "ids_repeat",
            side == TXS_COLUMNS
                ? "The header of %s repeats a few values, so it is metadata and not ids. Keep one "
                  "header row, of sample or taxon ids, and move other header rows to the samples "
                  "table."
                : "The id column of %s repeats a few values. The table needs one row per sample or "
                  "per taxon; reshape a long table to a wide one.",
            matrix->name);
    }
    size_t faults = 0;
    for (guint i = 0; i < ids->len && faults < MAX_ID_FAULTS; i++) {
        const char *id = ids->pdata[i];
        guint first = GPOINTER_TO_UINT(g_hash_table_lookup(firsts, id));
        if (*id == '\0' || first != i) {
            refuse_id(matrix, side, first, i, error);
            faults++;
        }
    }
    return true;
}

bool txs_matrix_check_ids(const txs_matrix *matrix, GError **error)
{
    return check_side(matrix, TXS_COLUMNS, error) && check_side(matrix, TXS_ROWS, error);
}

bool txs_matrix_refuse_level(const txs_matrix *matrix, const char *level, GError **error)
{
    g_autofree char *levels = txs_name_examples(matrix->levels);
    txs_add_fault(error, (txs_place){.field = "level", .file = matrix->name}, "unknown_level",
                  "%s has no level %s. %s%s.", matrix->name, txs_excerpt_of(level).text,
                  *levels != '\0' ? "It has: "
                                  : "It stacks no levels; to sum taxa, set prepare.rank",
                  levels);
    txs_offer_names(*error, matrix->levels);
    return false;
}
