/* The values of the host measurements: numbers or grades, with replicates averaged. */
#include "core/import/join/measured_rows.h"
#include "core/import/join/stages.h"
#include "core/import/text/roles.h"

#include <math.h>
#include <string.h>

enum {
    MOST_GRADES = 20
};

typedef struct {
    txs_join *join;
    const txs_sheet *sheet;
    const txs_measured_row *rows;
    size_t num_rows;
    size_t *places; /* [row of `rows`]: the subject and time that it counts for */
    size_t num_places;
    GPtrArray *chosen; /* txs_column */
} reader;

/* A column that only repeats the design, or that holds ids, dates or remarks. */
static bool is_no_measurement(const txs_join *join, const txs_column *column)
{
    const txs_column *twin = txs_sheet_find(join->samples, column->name);
    g_auto(GStrv) subject_parts = g_strsplit(join->subject_name, ":", -1);
    if (!column->named || column->repeated || txs_names_id(column->name) ||
        txs_names_subject(column->name) || txs_join_numbers_replicates(join, column) ||
        txs_is_listed(column, (const char *const *)subject_parts) ||
        g_hash_table_contains(join->used_columns, twin) ||
        g_strcmp0(column->name, join->study->group) == 0) {
        return true;
    }
    if (txs_column_holds_numbers(column)) {
        return false;
    }
    g_autoptr(GPtrArray) levels = txs_column_levels(column, NULL, 0);
    return twin != NULL || levels->len == 0 || levels->len > MOST_GRADES ||
           txs_is_date(levels->pdata[0]) ||
           (levels->len > 2 && 2 * levels->len > column->cells->len);
}

static void choose_columns(reader *work, GPtrArray *others)
{
    txs_join *join = work->join;
    const char *const *stated = join->request->measurement_columns;
    for (const char *const *name = stated; name != NULL && *name != NULL; name++) {
        const txs_column *column =
            txs_sheet_require(work->sheet, *name, "columns.measurements", join->error);
        if (column != NULL && !g_ptr_array_find(work->chosen, column, NULL)) {
            g_ptr_array_add(work->chosen, (txs_column *)column);
        }
    }
    for (size_t c = 0; stated == NULL && c < work->sheet->num_columns; c++) {
        txs_column *column = &work->sheet->columns[c];
        if (g_hash_table_contains(join->used_columns, column)) {
            continue;
        }
        bool other = is_no_measurement(join, column);
        g_ptr_array_add(other ? others : work->chosen, other ? (void *)column->name : column);
    }
}

static void offer_other_columns(const reader *work, const txs_column *column)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint c = 0; c < work->chosen->len; c++) {
        if (work->chosen->pdata[c] != column) {
            g_ptr_array_add(names, (char *)((const txs_column *)work->chosen->pdata[c])->name);
        }
    }
    if (names->len > 0) {
        txs_recommend(txs_last_fault(*work->join->error), "columns.measurements",
                      txs_list_value(names));
    }
}

static void read_numbers(const reader *work, const txs_column *column, double *values)
{
    g_autofree double *counts = g_new0(double, work->num_places);
    for (size_t k = 0; k < work->num_rows; k++) {
        size_t row = work->rows[k].row;
        size_t place = work->places[k];
        double number = txs_cell_number(column, row);
        const char *cell = txs_cell(column, row);
        if (txs_is_ambiguous_number(cell) && isnan(number)) {
            txs_add_number_fault(work->join->error, txs_cell_place(column, row), cell,
                                 "a measurement");
            return;
        }
        if (!(fabs(number) < 1e100) && !txs_is_missing(cell)) {
            txs_cell_fault(work->join->error, column, row, "columns.measurements", "not_a_number",
                           "\"%s\" is not a number like the others. Write the value that it is to "
                           "count as, empty the cell, or leave the column out.",
                           txs_excerpt_of(cell).text);
            offer_other_columns(work, column);
            return;
        }
        if (!isnan(number)) {
            values[place] = counts[place]++ > 0
                                ? values[place] + (number - values[place]) / counts[place]
                                : number;
        }
    }
}

static void read_grades(const reader *work, const txs_column *column, txs_covariate *item)
{
    g_autofree const char **labels = g_new0(const char *, work->num_places);
    for (size_t k = 0; k < work->num_rows; k++) {
        const char *cell = txs_cell(column, work->rows[k].row);
        labels[work->places[k]] = txs_is_missing(cell) ? labels[work->places[k]] : cell;
    }
    txs_covariate_clear(item);
    *item = txs_encode_labels(column->name, labels, work->num_places);
}

/* Rows of one subject and time are replicates only if no label tells them apart. */
static bool check_replicates(const reader *work)
{
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(txs_row_pair));
    for (size_t k = 1; k < work->num_rows; k++) {
        g_array_append_vals(pairs, &(txs_row_pair){work->rows[k - 1].row, work->rows[k].row},
                            work->places[k] == work->places[k - 1]);
    }
    if (pairs->len > 0) {
        txs_note_file(work->join->notices, work->sheet->name, "measurements_averaged",
                      "Rows that repeat a subject and a time were averaged with the first (%u).",
                      pairs->len);
    }
    return txs_join_check_replicates(work->join, work->sheet, pairs, "subject and time");
}

/* Leaves out the rows that hold no value. */
static txs_measurements *assemble(const reader *work, GArray *columns, txs_measured_by by)
{
    txs_measurements *table = g_new(txs_measurements, 1);
    *table = (txs_measurements){by, 0, g_new(size_t, work->num_places),
                                .times = g_new(double, work->num_places)};
    table->columns = g_array_steal(columns, &table->num_columns);
    for (size_t k = 0; k < work->num_rows; k++) {
        if (k > 0 && work->places[k] == work->places[k - 1]) {
            continue;
        }
        bool held = false;
        for (size_t c = 0; c < table->num_columns; c++) {
            double *values = table->columns[c].values;
            values[table->num_rows] = values[work->places[k]];
            held |= !isnan(values[table->num_rows]);
        }
        table->subjects[table->num_rows] = work->rows[k].subject;
        table->times[table->num_rows] = work->rows[k].time;
        table->num_rows += held;
    }
    return table;
}

static GArray *read_columns(const reader *work, GPtrArray *others)
{
    GArray *columns = g_array_new(FALSE, FALSE, sizeof(txs_covariate));
    for (guint c = 0; c < work->chosen->len; c++) {
        const txs_column *column = work->chosen->pdata[c];
        txs_covariate item = {.name = g_strdup(column->name),
                              .values = g_new(double, work->num_places)};
        for (size_t place = 0; place < work->num_places; place++) {
            item.values[place] = NAN;
        }
        if (txs_column_holds_numbers(column) && !column->categorical) {
            read_numbers(work, column, item.values);
        } else {
            read_grades(work, txs_join_unify(work->join, column), &item);
        }
        bool held = false;
        for (size_t place = 0; place < work->num_places; place++) {
            held |= !isnan(item.values[place]);
        }
        g_array_append_vals(columns, &item, held);
        if (!held) {
            g_ptr_array_add(others, (char *)column->name);
            txs_covariate_clear(&item);
        }
    }
    g_array_sort(columns, txs_compare_columns);
    return columns;
}

void txs_join_read_measurements(txs_join *join)
{
    static const char *const keys[] = {"by sample", "by subject and time", "once per subject"};
    const txs_sheet *sheet = join->sheets[TXS_INPUT_MEASUREMENTS];
    txs_measured_by by = TXS_MEASURED_BY_SAMPLE;
    if (sheet != NULL && sheet->num_columns > TXS_MAX_MEASUREMENTS) {
        txs_fail_limit(join->error, sheet->name, TXS_MAX_MEASUREMENTS, "columns");
        return;
    }
    g_autoptr(GArray) rows =
        sheet != NULL && join->clock.known ? txs_join_place_measurements(join, &by) : NULL;
    if (rows == NULL) {
        return;
    }
    g_autofree size_t *places = g_new(size_t, rows->len);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    reader work = {join, sheet, (const txs_measured_row *)(void *)rows->data, rows->len, places,
                   0,    chosen};
    for (size_t k = 0; k < work.num_rows; k++) {
        const txs_measured_row *row = &work.rows[k];
        work.num_places += k == 0 || row->subject != row[-1].subject || row->time > row[-1].time;
        places[k] = work.num_places - 1;
    }
    choose_columns(&work, others);
    if (work.num_places * chosen->len > sheet->max_cells) {
        txs_fail_limit(join->error, sheet->name, sheet->max_cells, "measurements");
        return;
    }
    if (!check_replicates(&work)) {
        return;
    }
    g_autoptr(GArray) columns = read_columns(&work, others);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const txs_measurements *table = join->study->measurements = assemble(&work, columns, by);
    for (size_t c = 0; c < table->num_columns; c++) {
        g_ptr_array_add(names, table->columns[c].name);
    }
    if (names->len == 0 && *join->error == NULL) {
        txs_add_fault(
            join->error, (txs_place){.file = sheet->name}, "no_measurements",
            "%s holds no measurement of the study's subjects. It needs a column of numbers "
            "or grades beside the ids.",
            sheet->name);
    }
    g_autofree char *lead = g_strconcat("Host measurements were read ", keys[by], NULL);
    txs_note_names(join->notices, sheet->name, "measurements_read", names, lead);
    txs_note_names(join->notices, sheet->name, "columns_ignored", others,
                   "Columns that are empty, describe the design or hold ids or remarks are no "
                   "measurements, and were left out");
}
