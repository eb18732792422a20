/* Which column holds the time. */
#include "core/import/join/series.h"
#include "core/import/join/stages.h"
#include "core/import/text/roles.h"

#include <math.h>

enum {
    MAX_CANDIDATES = 200,
    LEAST_STEPS = 6, /* in fewer, a weight may rise throughout by chance */
};

static bool has_other_role(const txs_join *join, const txs_column *column)
{
    const txs_import_request *request = join->request;
    bool taken = g_hash_table_contains(join->used_columns, column) ||
                 (request->align_column != NULL &&
                  txs_sheet_find(join->samples, request->align_column) == column);
    for (size_t i = 0; i < request->num_interventions && !taken; i++) {
        const char *name = request->interventions[i].column;
        taken = name != NULL && txs_sheet_find(join->samples, name) == column;
    }
    return taken;
}

/* The stated columns of the subject, or the only one with a usual name; else none. */
static GPtrArray *likely_subjects(const txs_join *join)
{
    const char *const *names = join->request->subject_columns;
    GPtrArray *columns =
        names == NULL ? txs_sheet_select(join->samples, txs_names_subject) : g_ptr_array_new();
    g_ptr_array_set_size(columns, columns->len == 1);
    for (; names != NULL && *names != NULL; names++) {
        const txs_column *column = txs_sheet_find(join->samples, *names);
        if (column != NULL) {
            g_ptr_array_add(columns, (txs_column *)column);
        }
    }
    return columns;
}

/* Those of a usual name that vary within the parts of `within`, or all if it is NULL. */
static GPtrArray *list_candidates(const txs_join *join, bool (*usual)(const char *name),
                                  const txs_partition *within)
{
    GPtrArray *columns = txs_sheet_select(join->samples, usual);
    g_ptr_array_set_size(columns, (int)MIN(columns->len, MAX_CANDIDATES));
    for (guint c = columns->len; c-- > 0;) {
        if (has_other_role(join, columns->pdata[c]) ||
            (within != NULL && !txs_varies_within(join, within, columns->pdata[c]))) {
            g_ptr_array_remove_index(columns, c);
        }
    }
    return columns;
}

static double order_of(const txs_column *column, size_t row)
{
    txs_date date = txs_parse_date(txs_cell(column, row));
    return txs_is_date(txs_cell(column, row)) ? fmax(date.day_month, date.month_day)
                                              : txs_cell_number(column, row);
}

/* Whether a column of whole numbers rises with every step of `clock` in every subject. */
static bool runs_with(const txs_join *join, const txs_partition *subjects, const txs_column *clock,
                      const txs_column *column)
{
    g_autofree size_t *lasts = g_new0(size_t, subjects->num_parts); /* a row plus one */
    size_t steps = 0;
    for (size_t i = 0; i < join->picks->len; i++) {
        size_t row = txs_join_pick(join, i)->row;
        double value = txs_cell_number(column, row);
        if (subjects->parts[i] == TXS_NO_MATCH || isnan(order_of(clock, row))) {
            continue;
        }
        size_t *last = &lasts[subjects->parts[i]];
        double step = *last > 0 ? order_of(clock, row) - order_of(clock, *last - 1) : 0;
        if (value != floor(value) ||
            (step != 0 && !(step * (value - txs_cell_number(column, *last - 1)) > 0))) {
            return false;
        }
        steps += step != 0;
        *last = row + 1;
    }
    return steps >= LEAST_STEPS;
}

/* A visit, a date or an age is the time only for want of a better column, so one of any name that
 * runs with it may be meant instead. */
static void add_rivals(const txs_join *join, const txs_partition *subjects, GPtrArray *candidates)
{
    const txs_column *clock = candidates->pdata[0];
    for (size_t c = 0; c < MIN(join->samples->num_columns, MAX_CANDIDATES); c++) {
        txs_column *column = &join->samples->columns[c];
        if (column != clock && column->named && !txs_names_id(column->name) &&
            (!txs_names_metadata(column->name) || txs_time_unit_in(column->name) != NULL) &&
            runs_with(join, subjects, clock, column) && !has_other_role(join, column)) {
            g_ptr_array_add(candidates, column);
        }
    }
}

const txs_column *txs_join_find_time(txs_join *join)
{
    const char *stated = join->request->time_column;
    if (stated != NULL) {
        return txs_join_use(join,
                            txs_sheet_require(join->samples, stated, "columns.time", join->error));
    }
    g_autoptr(GPtrArray) subject_columns = likely_subjects(join);
    g_auto(txs_partition) subjects =
        txs_partition_by(join, subject_columns->pdata, subject_columns->len);
    g_auto(txs_partition) all = txs_partition_by(join, NULL, 0);
    const txs_partition *const scopes[] = {&subjects, &all, NULL};
    bool (*const names[])(const char *) = {txs_names_time, txs_names_occasion};
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    for (size_t k = 0; k < 2 * G_N_ELEMENTS(scopes) && candidates->len == 0; k++) {
        g_ptr_array_unref(candidates);
        candidates = list_candidates(join, names[k % 2], scopes[k / 2]);
    }
    const txs_column *only = candidates->len == 1 ? candidates->pdata[0] : NULL;
    if (only != NULL && subject_columns->len > 0 &&
        (!txs_names_time(only->name) || txs_names_age(only->name))) {
        add_rivals(join, &subjects, candidates);
    }
    if (only != NULL && subjects.num_parts < subjects.num_placed / 2 + 1 &&
        !txs_varies_within(join, &all, only) && all.num_placed > 2) {
        txs_add_fault(join->error, (txs_place){"columns.time", join->samples->name, 0, only->name},
                      "ambiguous_column",
                      "In %s, the column %s holds only %s. Which column holds the time?",
                      join->samples->name, only->name,
                      txs_excerpt_of(txs_cell(only, txs_join_pick(join, 0)->row)).text);
        txs_sheet_offer_columns(join->samples, *join->error);
        return NULL;
    }
    return txs_join_choose(join, join->samples, candidates, "time", "columns.time");
}
