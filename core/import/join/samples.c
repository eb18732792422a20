/* Matching the abundances to the rows of the samples table. */
#include "core/import/join/stages.h"
#include "core/import/text/roles.h"

#include <math.h>
#include <string.h>

enum {
    MAX_CANDIDATES = 8,
    MAX_SEARCHED_COLUMNS = 200,
};

typedef struct {
    const txs_column *column;
    size_t matches[2]; /* [side] */
} key;

static size_t best_count(key found)
{
    return MAX(found.matches[TXS_ROWS], found.matches[TXS_COLUMNS]);
}

static key try_column(const txs_join *join, const txs_column *column, txs_match_rule rule)
{
    txs_side stated = join->request->sample_side;
    txs_side known = stated != TXS_EITHER_SIDE ? stated : join->matrix->sample_side;
    key found = {.column = column};
    for (txs_side side = TXS_ROWS; side <= TXS_COLUMNS; side++) {
        if (known == side || known == TXS_EITHER_SIDE) {
            found.matches[side] = txs_count_matches(join->matrix->ids[side], column->cells, rule);
        }
    }
    return found;
}

static bool same_ids(const txs_column *first, const txs_column *second)
{
    for (size_t row = 0; row < first->cells->len; row++) {
        if (strcmp(txs_cell(first, row), txs_cell(second, row)) != 0) {
            return false;
        }
    }
    return true;
}

/* The candidates that match the most ids, without copies of each other. */
static GPtrArray *best_columns(const txs_join *join, const GPtrArray *candidates, key *best)
{
    GPtrArray *tied = g_ptr_array_new();
    for (guint c = 0; c < MIN(candidates->len, MAX_CANDIDATES); c++) {
        key found = try_column(join, candidates->pdata[c], join->request->match_ids);
        if (best_count(found) > best_count(*best)) {
            *best = found;
            g_ptr_array_set_size(tied, 0);
        } else if (best_count(found) < MAX(best_count(*best), 1) ||
                   same_ids(found.column, best->column)) {
            continue;
        }
        g_ptr_array_add(tied, candidates->pdata[c]);
    }
    return tied;
}

/* The columns of any name that could be ids: they share some with the matrix, and rarely repeat. */
static GPtrArray *unnamed_candidates(const txs_join *join)
{
    GPtrArray *columns = g_ptr_array_new();
    for (size_t c = 0;
         c < MIN(join->samples->num_columns, MAX_SEARCHED_COLUMNS) && columns->len < MAX_CANDIDATES;
         c++) {
        const txs_column *column = &join->samples->columns[c];
        g_autoptr(GHashTable) repeated =
            txs_repeated_names((char **)column->cells->pdata, column->cells->len);
        g_autoptr(GPtrArray) levels =
            g_hash_table_size(repeated) <= 2 ? txs_column_levels(column, NULL, 0) : NULL;
        if (levels != NULL && 2 * levels->len > column->cells->len &&
            (c == 0 || isnan(txs_cell_number(column, 0)) ||
             best_count(try_column(join, column, TXS_MATCH_EXACT)) > 0)) {
            g_ptr_array_add(columns, (txs_column *)column);
        }
    }
    return columns;
}

static void refuse_unmatched(txs_join *join, const txs_column *column)
{
    const txs_matrix *matrix = join->matrix;
    txs_side side = matrix->sample_side;
    if (side == TXS_EITHER_SIDE) {
        double rows = fabs(log((double)matrix->ids[TXS_ROWS]->len / column->cells->len));
        double columns = fabs(log((double)matrix->ids[TXS_COLUMNS]->len / column->cells->len));
        side = rows < columns ? TXS_ROWS : TXS_COLUMNS;
    }
    txs_refuse_unmatched((txs_id_list){matrix->ids[side], matrix->name},
                         (txs_id_list){column->cells, join->samples->name}, "sample",
                         "columns.sample", join->error);
}

/* The id column, and its matches. There are none after a fault. */
static key find_key(txs_join *join)
{
    const txs_sheet *sheet = join->samples;
    g_autoptr(GPtrArray) named = txs_sheet_select(sheet, txs_names_sample);
    const char *stated = join->request->sample_column;
    if (join->reading.holds_metadata) {
        key own = try_column(join, &sheet->columns[0], join->request->match_ids);
        if (best_count(own) == 0) {
            refuse_unmatched(join, own.column);
        }
        return own;
    }
    if (stated != NULL) {
        const txs_column *column = txs_sheet_require(sheet, stated, "columns.sample", join->error);
        if (column == NULL) {
            return (key){0};
        }
        g_ptr_array_set_size(named, 0);
        g_ptr_array_add(named, (txs_column *)column);
    }
    key best = {.column = named->len > 0 ? named->pdata[0] : &sheet->columns[0]};
    if (join->matrix == NULL) {
        return named->len == 1 ? best : (key){0};
    }
    g_autoptr(GPtrArray) tied = best_columns(join, named, &best);
    bool guessed = tied->len == 0 && stated == NULL;
    if (guessed) {
        g_autoptr(GPtrArray) others = unnamed_candidates(join);
        g_ptr_array_unref(tied);
        tied = best_columns(join, others, &best);
    }
    if (tied->len == 0) {
        refuse_unmatched(join, best.column);
        return (key){0};
    }
    if (tied->len > 1 || (guessed && named->len > 0 && best.column != &sheet->columns[0])) {
        txs_sheet_ask(sheet, tied, "columns.sample", "ids that the abundances have", join->error);
        return (key){0};
    }
    if (guessed && best.column->named) {
        txs_join_choose(join, sheet, tied, "sample", "columns.sample");
    }
    return best;
}

static bool settle_side(txs_join *join, key found)
{
    size_t rows = found.matches[TXS_ROWS];
    size_t columns = found.matches[TXS_COLUMNS];
    txs_matrix *matrix = join->matrix;
    /* A side can match few ids only because it has few. */
    bool rows_fit = 2 * rows >= columns || 2 * rows > matrix->ids[TXS_ROWS]->len;
    bool columns_fit = 2 * columns >= rows || 2 * columns > matrix->ids[TXS_COLUMNS]->len;
    if (rows_fit && columns_fit) {
        txs_add_fault(join->error, (txs_place){.field = "orientation", .file = matrix->name},
                      "ambiguous_orientation",
                      "Both the rows (%zu) and the columns (%zu) of %s match ids in %s. Which are "
                      "the samples?",
                      rows, columns, matrix->name, join->samples->name);
        txs_error_offer(*join->error,
                        (const char *const[]){"samples_in_rows", "samples_in_columns", NULL});
        return false;
    }
    matrix->sample_side = rows > columns ? TXS_ROWS : TXS_COLUMNS;
    return true;
}

static void check_text_columns(txs_join *join, const txs_column *ids)
{
    const txs_matrix *matrix = join->matrix;
    g_autofree size_t *rows =
        txs_match_ids((txs_id_list){matrix->text_columns, matrix->name},
                      (txs_id_list){ids->cells, ""}, TXS_MATCH_EXACT, NULL, join->error);
    for (guint c = 0; matrix->sample_side == TXS_COLUMNS && c < matrix->text_columns->len; c++) {
        const char *name = matrix->text_columns->pdata[c];
        if (rows[c] != TXS_NO_MATCH) {
            txs_add_fault(join->error, (txs_place){.file = matrix->name, .column = name},
                          "not_a_number", "In %s, the sample %s holds text in place of numbers.",
                          matrix->name, txs_excerpt_of(name).text);
        }
    }
    if (matrix->sample_side == TXS_COLUMNS && matrix->corner != NULL && *matrix->corner != '\0' &&
        g_ptr_array_find_with_equal_func(ids->cells, matrix->corner, g_str_equal, NULL)) {
        txs_add_fault(join->error, (txs_place){.file = matrix->name, .column = matrix->corner},
                      "missing_id",
                      "In %s, the column that should name the taxa is headed %s, which is a "
                      "sample. Add a first "
                      "column of ids, or move the header one cell to the right.",
                      matrix->name, txs_excerpt_of(matrix->corner).text);
    }
}

static bool pick_matches(txs_join *join, const txs_column *column)
{
    txs_matrix *matrix = join->matrix;
    const GPtrArray *ids = matrix->ids[matrix->sample_side];
    g_autofree size_t *rows = txs_match_ids((txs_id_list){ids, matrix->name},
                                            (txs_id_list){column->cells, join->samples->name},
                                            join->request->match_ids, join->notices, join->error);
    if (rows == NULL) {
        return false;
    }
    g_autofree bool *keep = g_new(bool, ids->len);
    g_autofree bool *found = g_new0(bool, column->cells->len);
    g_autoptr(GPtrArray) unknown = g_ptr_array_new();
    g_autoptr(GPtrArray) unmeasured = g_ptr_array_new();
    for (guint i = 0; i < ids->len; i++) {
        keep[i] = rows[i] != TXS_NO_MATCH && !found[rows[i]];
        if (keep[i]) {
            txs_pick pick = {
                .id = txs_cell(column, rows[i]), .row = rows[i], .place = join->picks->len};
            g_array_append_val(join->picks, pick);
            found[rows[i]] = true;
        } else {
            g_ptr_array_add(unknown, ids->pdata[i]);
        }
    }
    for (size_t row = 0; row < column->cells->len; row++) {
        if (!found[row]) {
            const char *id = txs_cell(column, row);
            txs_pick pick = {.id = id, .row = row, .absence = TXS_UNMEASURED};
            g_array_append_val(join->absent, pick);
            g_ptr_array_add(unmeasured, (char *)(*id != '\0' ? id : "(a row without an id)"));
        }
    }
    txs_note_names(join->notices, matrix->name, "samples_without_metadata", unknown,
                   "Samples that are not in the samples table were dropped");
    txs_note_names(join->notices, join->samples->name, "samples_without_abundances", unmeasured,
                   "Rows that have no abundances were dropped");
    check_text_columns(join, column);
    txs_matrix_keep(matrix, matrix->sample_side, keep, "samples without metadata");
    return true;
}

/* Takes the matrix's other reading of its ids, if the samples table knows more of those. */
static void choose_ids(txs_join *join)
{
    txs_matrix *matrix = join->matrix;
    GPtrArray *const readings[] = {matrix->ids[TXS_COLUMNS], matrix->other_ids};
    g_autoptr(GPtrArray) columns = unnamed_candidates(join);
    g_ptr_array_extend_and_steal(columns, txs_sheet_select(join->samples, txs_names_sample));
    size_t most[2] = {0};
    for (guint c = 0; c < MIN(columns->len, 2 * MAX_CANDIDATES); c++) {
        for (size_t k = 0; k < G_N_ELEMENTS(readings); k++) {
            const GPtrArray *cells = ((const txs_column *)columns->pdata[c])->cells;
            most[k] = MAX(most[k], txs_count_matches(readings[k], cells, join->request->match_ids));
        }
    }
    if (most[1] > most[0]) {
        matrix->ids[TXS_COLUMNS] = readings[1];
        matrix->other_ids = readings[0];
    }
}

bool txs_join_match_samples(txs_join *join)
{
    if (join->matrix != NULL && !txs_matrix_check_ids(join->matrix, join->error)) {
        g_clear_pointer(&join->matrix, txs_matrix_free);
    }
    if (join->reading.holds_metadata ? !txs_join_take_own_samples(join) : join->samples == NULL) {
        return false;
    }
    if (join->matrix != NULL && join->matrix->samples != NULL &&
        join->matrix->samples->num_columns > 1) {
        txs_note_file(join->notices, join->matrix->name, "metadata_unused",
                      "The file's own metadata was not used, since a samples table was given.");
    }
    if (join->matrix != NULL && join->matrix->other_ids->len > 0 && !join->reading.holds_metadata) {
        choose_ids(join);
    }
    key found = find_key(join);
    if (found.column != NULL) {
        size_t index = (size_t)(found.column - join->samples->columns);
        if (!txs_join_split_ids(join, index)) {
            return false;
        }
        found.column = &join->samples->columns[index];
    }
    if (txs_join_use(join, found.column) != NULL) {
        txs_column_check_unique(found.column, "sample", join->error);
    }
    join->joined =
        best_count(found) > 0 && settle_side(join, found) && pick_matches(join, found.column);
    /* Without a join, all rows go on, so that the faults of the metadata are found too. */
    for (size_t row = 0; !join->joined && row < join->samples->num_rows; row++) {
        txs_pick pick = {.id = found.column != NULL ? txs_cell(found.column, row) : "", .row = row};
        g_array_append_val(join->picks, pick);
    }
    return true;
}
