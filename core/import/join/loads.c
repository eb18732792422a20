/* Total loads, from a file of their own or from the samples table. */
#include "core/import/join/stages.h"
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
        const txs_column *column = &sheet->columns[c];
        if (column != ids && !txs_name_is(column->name, "replicate rep") &&
            !txs_is_listed(column, join->request->replicate_columns)) {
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

/* A load, and the number of cells that it is the mean of. */
typedef struct {
    double mean;
    double count;
} reading;

static void read_load(txs_join *join, const GPtrArray *columns, size_t row, reading *sum)
{
    for (guint c = 0; c < columns->len; c++) {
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
        sum->mean += ((isnan(load) ? 1 : load) - sum->mean) / ++sum->count;
    }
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
                      "the amounts or, if these are amounts, choose that column.",
                      column->name, largest);
        txs_error_offer(*join->error, (const char *const[]){column->name, NULL});
    } else {
        txs_note_file(
            join->notices, column->sheet->name, "loads_small",
            "No load is above %g. They were taken as amounts; if they are cycle thresholds or "
            "logarithms, import the amounts instead.",
            largest);
    }
}

static void take_loads(txs_join *join, const GPtrArray *columns, const reading *readings)
{
    const txs_column *first = columns->pdata[0];
    g_autofree bool *missing = g_new(bool, join->picks->len);
    double largest = 0;
    bool reduced = false;
    for (size_t i = 0; i < join->picks->len; i++) {
        txs_pick *pick = txs_join_pick(join, i);
        double load = readings[i].count > 0 ? readings[i].mean : NAN;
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

static void read_file(txs_join *join, const txs_sheet *sheet, reading *readings)
{
    g_autoptr(GPtrArray) samples = g_ptr_array_new();
    for (size_t i = 0; i < join->picks->len; i++) {
        g_ptr_array_add(samples, (char *)txs_join_pick(join, i)->id);
    }
    const txs_column *ids =
        txs_join_use(join, txs_join_key_column(join, sheet, samples, txs_names_sample));
    g_autoptr(GPtrArray) columns = find_columns(join, sheet, ids);
    g_autofree size_t *matches = txs_join_match_rows(join, ids, samples, "sample", NULL);
    if (columns->len == 0 || matches == NULL) {
        return;
    }
    g_autofree size_t *lasts = g_new0(size_t, samples->len); /* a row plus one */
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(txs_row_pair));
    for (size_t row = 0; row < sheet->num_rows; row++) {
        size_t i = matches[row];
        if (i != TXS_NO_MATCH) {
            read_load(join, columns, row, &readings[i]);
            g_array_append_vals(pairs, &(txs_row_pair){lasts[i] - 1, row}, lasts[i] > 0);
            lasts[i] = row + 1;
        }
    }
    if (pairs->len > 0 && txs_join_check_replicates(join, sheet, pairs, "sample")) {
        txs_note_file(
            join->notices, sheet->name, "loads_averaged",
            "Rows that repeat a sample are replicates, and were averaged with its first (%u).",
            pairs->len);
    }
    take_loads(join, columns, readings);
}

void txs_join_read_loads(txs_join *join)
{
    const txs_sheet *sheet = join->sheets[TXS_INPUT_LOADS];
    g_autofree reading *readings = g_new0(reading, join->picks->len);
    if (!txs_join_is_given(join, TXS_INPUT_LOADS) && join->request->load_columns != NULL) {
        g_autoptr(GPtrArray) columns = find_columns(join, join->samples, NULL);
        for (size_t i = 0; i < join->picks->len; i++) {
            read_load(join, columns, txs_join_pick(join, i)->row, &readings[i]);
        }
        if (columns->len > 0) {
            take_loads(join, columns, readings);
        }
    } else if (sheet != NULL && join->joined && join->picks->len > 0) {
        read_file(join, sheet, readings);
    }
}
