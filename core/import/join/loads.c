/* Total loads, from a file of their own or from the samples table. */
#include "core/import/join/join.h"
#include "core/import/text/roles.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    /* No qPCR runs for more cycles, and no logarithm of a load is larger. */
    MOST_CYCLES = 45,
    LARGEST_LOGARITHM = 20,
};

/* The name less what numbers a replicate: copies of copies_2, copies_rep2 or copies_b. */
static char *stem_of(const char *name)
{
    size_t length = strlen(name);
    bool lettered =
        length > 2 && g_ascii_isalpha(name[length - 1]) && !g_ascii_isalnum(name[length - 2]);
    g_autofree char *shorter = g_strndup(name, length - lettered);
    char *stem = txs_fold_name(shorter);
    length = strlen(stem);
    if (!lettered && length > 0 && g_ascii_isdigit(stem[length - 1]) &&
        (length == 1 || !g_ascii_isdigit(stem[length - 2]))) {
        stem[length - 1] = '\0';
    }
    return stem;
}

static bool are_replicates(const GPtrArray *columns)
{
    g_autofree char *first =
        columns->len > 1 ? stem_of(((txs_column *)columns->pdata[0])->name) : NULL;
    bool alike = first != NULL && (txs_names_load(first) || txs_names_cycles(first) ||
                                   strstr(first, "rep") != NULL || strstr(first, "copies") != NULL);
    for (guint c = 1; alike && c < columns->len; c++) {
        g_autofree char *stem = stem_of(((txs_column *)columns->pdata[c])->name);
        alike = strcmp(stem, first) == 0;
    }
    return alike;
}

/* Empty after a fault. */
static GPtrArray *find_columns(txs_join *join, const txs_sheet *sheet, const txs_column *ids)
{
    const char *const *stated = join->request->load_columns;
    GPtrArray *columns = g_ptr_array_new();
    for (size_t i = 0; stated != NULL && stated[i] != NULL; i++) {
        g_ptr_array_add(
            columns, (txs_column *)txs_join_use(
                         join, txs_sheet_require(sheet, stated[i], "columns.load", join->error)));
    }
    for (size_t c = 0; stated == NULL && c < sheet->num_columns; c++) {
        if (&sheet->columns[c] != ids) {
            g_ptr_array_add(columns, &sheet->columns[c]);
        }
    }
    if (stated == NULL && columns->len != 1 && !are_replicates(columns)) {
        g_ptr_array_unref(columns);
        columns = txs_sheet_select(sheet, txs_names_load);
        if (!are_replicates(columns) &&
            txs_join_choose(join, sheet, columns, "load", "columns.load") == NULL) {
            g_ptr_array_set_size(columns, 0);
        }
    }
    if (g_ptr_array_find(columns, NULL, NULL)) {
        g_ptr_array_set_size(columns, 0);
    }
    return columns;
}

/* The mean of the cells that are not missing; NaN if all are. */
static double read_load(txs_join *join, const GPtrArray *columns, size_t row)
{
    double sum = 0;
    size_t count = 0;
    for (guint c = 0; c < columns->len && row != TXS_NO_MATCH; c++) {
        const txs_column *column = columns->pdata[c];
        double load = txs_cell_number(column, row);
        if (txs_is_missing(txs_cell(column, row))) {
            continue;
        }
        if (isnan(load)) {
            txs_add_number_fault(join->error, txs_cell_place(column, row), txs_cell(column, row),
                                 "a load");
        } else if (load <= 0) {
            txs_cell_fault(join->error, column, row, NULL, "out_of_range",
                           "a load must be above zero. Empty the cell to drop the sample.");
        }
        sum += isnan(load) ? 1 : load / columns->len;
        count++;
    }
    return count > 0 ? sum * ((double)columns->len / (double)count) : NAN;
}

/* Cycles fall as the load rises, and logarithms hardly move, so either would turn a result. */
static void check_amounts(txs_join *join, const txs_column *column, double largest)
{
    txs_place place = {.file = column->sheet->name, .column = column->name};
    g_autofree char *name = txs_fold_name(column->name);
    if (largest > MOST_CYCLES || largest == 0) {
        return;
    }
    if (txs_names_cycles(column->name)) {
        txs_add_fault(join->error, place, "cycles_as_loads",
                      "The column %s holds cycle thresholds, which are no loads: they fall as the "
                      "load rises. "
                      "Give the copies from your standard curve, or 2 to the power of (40 - Ct).",
                      column->name);
    } else if (largest < LARGEST_LOGARITHM && strstr(name, "log") != NULL) {
        txs_add_fault(join->error, place, "log_loads",
                      "The loads in the column %s are logarithms. Give the amounts.", column->name);
    } else if (join->request->load_columns == NULL) {
        place.field = "columns.load";
        txs_add_fault(join->error, place, "loads_small",
                      "No load in the column %s is above %g, so they may be cycle thresholds or "
                      "logarithms. Give "
                      "the amounts or, if these are amounts, set columns.load to %s.",
                      column->name, largest, column->name);
        txs_error_offer(*join->error, (const char *const[]){column->name, NULL});
    } else {
        txs_note_file(
            join->notices, column->sheet->name, "loads_small",
            "No load is above %g. They were taken as amounts; if they are cycle thresholds or "
            "logarithms, import the amounts instead.",
            largest);
    }
}

static void take_loads(txs_join *join, const GPtrArray *columns, const size_t *rows)
{
    const txs_column *first = columns->pdata[0];
    g_autofree bool *missing = g_new(bool, join->picks->len);
    double largest = 0;
    bool reduced = false;
    for (size_t i = 0; i < join->picks->len; i++) {
        txs_pick *pick = txs_join_pick(join, i);
        double load = read_load(join, columns, rows[i]);
        pick->load = load * fmax(1 - pick->left_out, DBL_EPSILON);
        reduced |= pick->left_out > 0;
        missing[i] = isnan(load);
        largest = fmax(largest, load);
    }
    check_amounts(join, first, largest);
    if (reduced) {
        txs_note_file(join->notices, first->sheet->name, "loads_reduced",
                      "Each load was reduced by the share of the taxa that were left "
                      "out, so the others keep their amounts.");
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint c = 0; columns->len > 1 && c < columns->len; c++) {
        g_ptr_array_add(names, (char *)((txs_column *)columns->pdata[c])->name);
    }
    txs_note_names(join->notices, first->sheet->name, "loads_averaged", names,
                   "Each load is the mean of replicate columns");
    txs_join_drop(join, missing, first->sheet->name, "samples_without_load",
                  "Samples that have no total load were dropped", "samples without a load");
}

void txs_join_read_loads(txs_join *join)
{
    const txs_import_request *request = join->request;
    if (request->loads.bytes == NULL && request->load_columns != NULL) {
        g_autoptr(GPtrArray) columns = find_columns(join, join->samples, NULL);
        if (columns->len > 0) {
            g_autofree size_t *rows = txs_join_sample_rows(join, columns->pdata[0]);
            take_loads(join, columns, rows);
        }
    }
    if (join->loads == NULL || !join->joined || join->picks->len == 0) {
        return;
    }
    g_autoptr(GPtrArray) samples = g_ptr_array_new();
    for (size_t i = 0; i < join->picks->len; i++) {
        g_ptr_array_add(samples, (char *)txs_join_pick(join, i)->id);
    }
    const txs_column *ids = txs_join_key_column(join, join->loads, samples, txs_names_sample);
    g_autoptr(GPtrArray) columns = find_columns(join, join->loads, ids);
    g_autofree size_t *rows = txs_join_look_up(join, samples, join->samples->name, ids, "sample");
    if (columns->len > 0 && rows != NULL) {
        take_loads(join, columns, rows);
    }
}
