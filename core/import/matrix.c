#include "core/import/matrix.h"

#include "core/base/numeric.h"
#include <math.h>
#include <string.h>

enum {
    MAX_ID_FAULTS = 20,
    MAX_FLAWS = 1000000,
    ENOUGH_VOTES = 1000,
    MAX_COUNT_DIGITS = 15,
    LARGE_BYTES = 32 << 20,
};

txs_matrix *txs_matrix_new(const txs_source *source)
{
    txs_matrix *matrix = g_new(txs_matrix, 1);
    *matrix = (txs_matrix){.name = source->name,
                           .sample_side = TXS_EITHER_SIDE,
                           .ids = {g_ptr_array_new(), g_ptr_array_new()},
                           .numbers = {g_array_new(FALSE, FALSE, sizeof(size_t)),
                                       g_array_new(FALSE, FALSE, sizeof(size_t))},
                           .lineages = g_ptr_array_new(),
                           .other_ids = g_ptr_array_new(),
                           .known_taxa = txs_name_table_new(),
                           .levels = g_ptr_array_new(),
                           .text_columns = g_ptr_array_new(),
                           .max_side = txs_max_side(source->options),
                           .max_entries = txs_max_entries(source->options),
                           .flaws = g_array_new(FALSE, FALSE, sizeof(txs_flaw)),
                           .ledger = g_array_new(FALSE, FALSE, sizeof(txs_loss)),
                           .store = g_string_chunk_new(1 << 16),
                           .mark = TXS_MARK_PLAIN,
                           .empty_is_zero = source->options->empty_as_zero,
                           .places = {txs_name_table_new(), txs_name_table_new()}};
    matrix->artifact =
        source->artifact != NULL ? txs_keep_text(matrix->store, source->artifact) : NULL;
    return matrix;
}

void txs_matrix_free(txs_matrix *matrix)
{
    for (txs_side side = TXS_ROWS; side <= TXS_COLUMNS; side++) {
        g_ptr_array_unref(matrix->ids[side]);
        g_array_unref(matrix->numbers[side]);
        g_hash_table_unref(matrix->places[side]);
    }
    g_clear_pointer(&matrix->samples, txs_sheet_free);
    g_clear_pointer(&matrix->taxonomy, txs_sheet_free);
    g_clear_pointer(&matrix->tree, txs_phylogeny_free);
    g_ptr_array_unref(matrix->other_ids);
    g_hash_table_unref(matrix->known_taxa);
    g_array_unref(matrix->ledger);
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
    return txs_with_huge_pages(g_try_realloc_n(memory, count, size), count * size);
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

size_t txs_matrix_find_id(txs_matrix *matrix, txs_side side, const char *id, GError **error)
{
    GPtrArray *ids = matrix->ids[side];
    size_t found = GPOINTER_TO_SIZE(g_hash_table_lookup(matrix->places[side], id));
    if (found > 0) {
        return found - 1;
    }
    const char *kept = txs_keep_text(matrix->store, id);
    found = GPOINTER_TO_SIZE(g_hash_table_lookup(matrix->places[side], kept));
    if (found == 0 && ids->len == matrix->max_side) {
        txs_fail_limit(error, matrix->name, matrix->max_side, "samples or taxa");
        return SIZE_MAX;
    }
    if (found == 0) {
        g_ptr_array_add(ids, (char *)kept);
        found = ids->len;
        g_hash_table_insert(matrix->places[side], (char *)kept, GSIZE_TO_POINTER(found));
    }
    if (strcmp(kept, id) != 0) {
        g_hash_table_insert(matrix->places[side], g_string_chunk_insert(matrix->store, id),
                            GSIZE_TO_POINTER(found));
    }
    return found - 1;
}

bool txs_matrix_add_cell(txs_matrix *matrix, size_t row, size_t column, const char *cell,
                         const txs_place *place, GError **error)
{
    uint64_t count = 0;
    size_t digits = 0;
    for (; digits < MAX_COUNT_DIGITS && cell[digits] >= '0' && cell[digits] <= '9'; digits++) {
        count = count * 10 + (uint64_t)(cell[digits] - '0');
    }
    if (digits > 0 && cell[digits] == '\0') {
        return txs_matrix_add(matrix, row, column, (double)count, error);
    }
    if (matrix->empty_is_zero && txs_is_missing(cell)) {
        matrix->num_empty++;
        return true;
    }
    double value = txs_parse_number(cell, matrix->mark);
    if (isnan(value) || matrix->votes.point + matrix->votes.comma < ENOUGH_VOTES) {
        txs_mark_vote(&matrix->votes, cell);
    }
    if (!isnan(value)) {
        return txs_matrix_add(matrix, row, column, value, error);
    }
    txs_flaw flaw = {{(uint32_t)row, (uint32_t)column},
                     txs_keep_text(matrix->store, cell),
                     place != NULL ? *place : (txs_place){0}};
    g_array_append_val(matrix->flaws, flaw);
    size_t most = matrix->max_entries * TXS_BYTES_PER_ENTRY / sizeof flaw;
    if (matrix->flaws->len > most) {
        return txs_fail_limit(error, matrix->name, most, "cells that are not numbers");
    }
    return matrix->flaws->len < MAX_FLAWS || txs_matrix_check_cells(matrix, error);
}

void txs_matrix_restart(txs_matrix *matrix, txs_side side)
{
    g_ptr_array_set_size(matrix->ids[side], 0);
    g_array_set_size(matrix->numbers[side], 0);
    g_hash_table_remove_all(matrix->places[side]);
    g_ptr_array_set_size(matrix->lineages, 0);
    g_array_set_size(matrix->flaws, 0);
    g_array_set_size(matrix->ledger, 0);
    g_clear_pointer(&matrix->samples, txs_sheet_free);
    matrix->num_entries = matrix->num_empty = 0;
}

double txs_matrix_total(const txs_matrix *matrix)
{
    double total = 0;
    for (size_t i = 0; i < matrix->num_entries; i++) {
        total += matrix->entries[i].value;
    }
    return total;
}

txs_loss *txs_matrix_loss(txs_matrix *matrix, const char *reason)
{
    guint i = 0;
    while (i < matrix->ledger->len &&
           strcmp(g_array_index(matrix->ledger, txs_loss, i).reason, reason) != 0) {
        i++;
    }
    if (i == matrix->ledger->len) {
        g_array_append_vals(matrix->ledger, &(txs_loss){.reason = reason}, 1);
    }
    return &g_array_index(matrix->ledger, txs_loss, i);
}

/* Returns the total of those dropped. */
static double keep_cells(txs_matrix *matrix, txs_side side, const bool *keep,
                         const uint32_t *places)
{
    double dropped = 0;
    size_t num_entries = 0;
    for (size_t i = 0; i < matrix->num_entries; i++) {
        txs_entry entry = matrix->entries[i];
        if (keep[entry.at[side]]) {
            entry.at[side] = places[entry.at[side]];
            matrix->entries[num_entries++] = entry;
        } else {
            dropped += entry.value;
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
    return dropped;
}

void txs_matrix_keep(txs_matrix *matrix, txs_side side, const bool *keep, const char *reason)
{
    GPtrArray *ids = matrix->ids[side];
    GArray *numbers = matrix->numbers[side];
    bool has_lineages = side == matrix->lineage_side && matrix->lineages->len > 0;
    bool has_other_ids = side == TXS_COLUMNS && matrix->other_ids->len > 0;
    g_autofree uint32_t *places = g_new(uint32_t, ids->len);
    guint kept = 0;
    for (guint i = 0; i < ids->len; i++) {
        places[i] = kept;
        ids->pdata[kept] = ids->pdata[i];
        if (has_other_ids) {
            matrix->other_ids->pdata[kept] = matrix->other_ids->pdata[i];
        }
        if (numbers->len > 0) {
            g_array_index(numbers, size_t, kept) = g_array_index(numbers, size_t, i);
        }
        if (has_lineages) {
            matrix->lineages->pdata[kept] = matrix->lineages->pdata[i];
        }
        kept += keep[i];
    }
    if (kept < ids->len) {
        double dropped = keep_cells(matrix, side, keep, places);
        if (reason != NULL) {
            txs_loss *loss = txs_matrix_loss(matrix, reason);
            loss->counts[side] += ids->len - kept;
            loss->total += dropped;
        }
        g_ptr_array_set_size(ids, (int)kept);
        g_ptr_array_set_size(matrix->other_ids,
                             (int)(has_other_ids ? kept : matrix->other_ids->len));
        g_array_set_size(numbers, MIN(numbers->len, kept));
        if (has_lineages) {
            g_ptr_array_set_size(matrix->lineages, (int)kept);
        }
    }
}

void txs_matrix_drop(txs_matrix *matrix, txs_side side, bool (*test)(const char *id),
                     const char *reason, GPtrArray *notices, const char *code, const char *lead)
{
    const GPtrArray *ids = matrix->ids[side];
    g_autofree bool *keep = g_new(bool, ids->len);
    g_autoptr(GPtrArray) dropped = g_ptr_array_new();
    for (guint i = 0; i < ids->len; i++) {
        keep[i] = !test(ids->pdata[i]);
        if (!keep[i]) {
            g_ptr_array_add(dropped, ids->pdata[i]);
        }
    }
    txs_note_names(notices, matrix->name, code, dropped, lead);
    txs_matrix_keep(matrix, side, keep, reason);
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

static void offer_zeros(const txs_matrix *matrix, txs_place place, const char *text, GError **error)
{
    size_t count = 0;
    for (guint i = 0; i < matrix->flaws->len; i++) {
        count += txs_is_missing(g_array_index(matrix->flaws, txs_flaw, i).text);
    }
    place.field = "empty_as_zero";
    txs_add_fault(
        error, place, *text == '\0' ? "empty_cell" : "not_a_number",
        "%s, row %zu, column %s: the cell is %s, and an abundance must be a number. If such "
        "cells (%zu) mean that the taxon was not seen, read them as zero. Otherwise fill "
        "them in, or leave their samples out.",
        place.file, place.row, txs_excerpt_of(place.column).text,
        *text == '\0' ? "empty" : txs_excerpt_of(text).text, count);
    txs_recommend(txs_last_fault(*error), "empty_as_zero", g_variant_new_boolean(TRUE));
}

bool txs_matrix_check_cells(const txs_matrix *matrix, GError **error)
{
    bool asked = false;
    bool offered = false;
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
        txs_place place =
            flaw->place.file != NULL ? flaw->place : txs_matrix_place(matrix, flaw->at);
        if (!matrix->empty_is_zero && txs_is_missing(flaw->text)) {
            if (!offered) {
                offer_zeros(matrix, place, flaw->text, error);
            }
            offered = true;
        } else if (!ambiguous || !asked) {
            txs_add_number_fault(error, place, flaw->text, "an abundance");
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
                  "per taxon. In a long table, name the columns sample, taxon and abundance.",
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
                  *levels != '\0'
                      ? "It has: "
                      : "It stacks no levels; to sum taxa, choose a rank in the analysis",
                  levels);
    txs_offer_names(*error, matrix->levels);
    return false;
}
