/* Interventions from columns: readings, phase labels, and arms with a start. */
#include "core/import/join/treatment.h"

#include <math.h>
#include <string.h>

static void add_numbers(const txs_treatment *item, bool switches)
{
    double *values = g_new(double, item->count);
    for (size_t i = 0; i < item->count; i++) {
        const char *cell = txs_treatment_cell(item, i);
        values[i] = switches ? txs_parse_switch(cell) : txs_parse_number(cell, item->column->mark);
        if (isnan(values[i]) && !txs_is_missing(cell)) {
            txs_add_number_fault(item->join->error, txs_cell_place(item->column, item->rows[i]),
                                 cell, "a dose or a reading");
        }
    }
    txs_add_values(item, item->request->name != NULL ? item->request->name : item->column->name,
                   values);
}

typedef enum {
    NUMBERS,
    SWITCHES,
    LABELS,
} column_kind;

/* A column that is mostly numbers or switches stays so, and its other cells are faults. */
static column_kind find_kind(const txs_treatment *item)
{
    size_t present = 0;
    size_t numbers = 0;
    size_t switches = 0;
    for (size_t i = 0; i < item->count; i++) {
        const char *cell = txs_treatment_cell(item, i);
        present += !txs_is_missing(cell);
        numbers +=
            !isnan(txs_parse_number(cell, TXS_MARK_UNKNOWN)) || txs_is_ambiguous_number(cell);
        switches += isnan(txs_parse_switch(cell)) == 0;
    }
    return switches == present                            ? SWITCHES
           : 2 * numbers > present                        ? NUMBERS
           : switches > 0 && 10 * switches >= 9 * present ? SWITCHES
                                                          : LABELS;
}

/* Whether the column is the same throughout each subject, but is not simply off. */
static bool is_arm(const txs_treatment *item, const GPtrArray *levels)
{
    g_autofree size_t *constant = txs_join_subject_rows(item->join, item->column, NULL, NULL);
    bool off = levels->len == 1 && item->request->level == NULL &&
               (txs_parse_switch(levels->pdata[0]) == 0 ||
                txs_parse_number(levels->pdata[0], item->column->mark) == 0);
    if (off) {
        txs_note_file(item->join->notices, item->column->sheet->name, "never_given",
                      "The intervention %s is off in every sample.", item->column->name);
    }
    return constant != NULL && !off;
}

static bool check_cells(const txs_treatment *item, const GPtrArray *levels)
{
    txs_join *join = item->join;
    const char *name = item->column->name;
    txs_treatment_field field = txs_field_of(item->index, "");
    g_autoptr(GPtrArray) gaps = g_ptr_array_new();
    for (size_t i = 0; i < item->count; i++) {
        if (txs_is_missing(txs_treatment_cell(item, i))) {
            g_ptr_array_add(gaps, item->stints != NULL
                                      ? join->study->subjects[item->stints[i].subject]
                                      : join->study->samples[i]);
        }
    }
    g_autofree char *examples = txs_name_examples(gaps);
    if (levels->len == 0 || (item->stints != NULL && gaps->len > 0)) {
        return txs_add_fault(join->error, txs_treatment_place(item, &field), "empty_cell",
                             "The column %s says nothing of %s. Fill in whether they were treated, "
                             "or list them in exclude.subjects.",
                             name, examples);
    }
    if (item->stints == NULL && gaps->len > 0 && levels->len == 1) {
        return txs_add_fault(join->error, txs_treatment_place(item, &field), "empty_cell",
                             "The column %s holds only %s and empty cells, which mean unknown. "
                             "Write 0, no or a label in the untreated samples: %s.",
                             name, txs_excerpt_of(levels->pdata[0]).text, examples);
    }
    if (item->stints == NULL && is_arm(item, levels)) {
        field = txs_field_of(item->index, "after");
        return txs_add_fault(
            join->error, txs_treatment_place(item, &field), "arm_without_start",
            "The column %s never changes within a subject, so it is an arm. When did the treatment "
            "begin? Give it as {\"column\": \"%s\", \"level\": \"%s\", \"after\": TIME}; a sample "
            "taken at that time is a baseline. If it is the sequence of a crossover, add "
            "\"sequences\": {}.",
            name, name, txs_excerpt_of(levels->pdata[levels->len - 1]).text);
    }
    g_autofree char *lead =
        g_strdup_printf("Samples that lack %s take it from the subject's other samples", name);
    txs_note_names(join->notices, item->column->sheet->name, "readings_missing", gaps, lead);
    return true;
}

static void read_column(const txs_treatment *item)
{
    const txs_intervention_request *request = item->request;
    g_autoptr(GPtrArray) levels = txs_column_levels(item->column, item->rows, item->count);
    column_kind kind = request->references != NULL ? LABELS : find_kind(item);
    if (!check_cells(item, levels) || !txs_check_references(item)) {
        return;
    }
    if (request->level != NULL) {
        bool plain = isnan(txs_parse_number(request->level, TXS_MARK_PLAIN)) && kind == LABELS;
        const char *name = plain ? request->level : item->column->name;
        if (txs_join_check_level(item->join, item->column, item->rows, item->count, request->level,
                                 txs_field_of(item->index, "level").text)) {
            txs_add_indicator(item, request->name != NULL ? request->name : name, request->level);
            txs_settle_other_labels(item, levels);
        }
    } else if (kind == LABELS) {
        txs_add_labels(item, levels);
    } else {
        add_numbers(item, kind == SWITCHES);
    }
}

/* A start or an end for each subject: one for all, or from the column that `moment` names. It is
 * infinite where there is none. NULL after a fault. */
static txs_instant *read_moments(txs_join *join, txs_moment moment, const char *field)
{
    size_t count = join->study->num_subjects;
    bool in_column = moment.text != NULL && (txs_sheet_find(join->samples, moment.text) != NULL ||
                                             txs_sheet_find(join->subjects, moment.text) != NULL);
    if (moment.text != NULL && !in_column && join->subjects == NULL &&
        join->request->subjects.bytes != NULL && !txs_is_date(moment.text)) {
        return NULL; /* It may be a column of the subjects table, whose own fault is listed. */
    }
    const txs_column *column = in_column ? txs_join_column(join, moment.text, field) : NULL;
    g_autofree size_t *rows = column != NULL
                                  ? txs_join_subject_rows(join, txs_join_use(join, column), field,
                                                          "For several courses, give a schedule.")
                                  : NULL;
    if (in_column && rows == NULL) {
        return NULL;
    }
    txs_date_order order =
        column != NULL ? txs_join_date_order(join, column) : TXS_DATE_ORDER_UNKNOWN;
    txs_instant shared = moment.given && !in_column ? txs_join_moment(join, moment, false, field)
                                                    : (txs_instant){INFINITY, true};
    g_autofree txs_instant *instants = g_new(txs_instant, count);
    for (size_t s = 0; s < count; s++) {
        bool own = rows != NULL && rows[s] != TXS_NO_MATCH;
        instants[s] = own ? txs_join_cell_moment(join, column, rows[s], order, true) : shared;
        if (isnan(instants[s].value)) {
            return NULL;
        }
    }
    return g_steal_pointer(&instants);
}

/* A txs_stint for each subject and period, with its row. Its times count from the period's start.
 * Without `until`, it ends at the period's last sample. */
static bool list_periods(const txs_treatment *item, const txs_instant *starts,
                         const txs_instant *ends, GArray *stints, GArray *rows)
{
    txs_join *join = item->join;
    const size_t *subjects = join->study->sample_subjects;
    for (size_t i = 0; i < join->picks->len; i++) {
        const txs_pick *pick = txs_join_pick(join, i);
        size_t s = subjects[i];
        if (i == 0 || s != subjects[i - 1] || pick->period_start != pick[-1].period_start) {
            g_array_append_vals(
                stints,
                &(txs_stint){.subject = s, .start = {starts[s].value + pick->period_start, false}},
                1);
            g_array_append_vals(rows, &pick->row, 1);
        } else if (!txs_cells_agree(item->column, pick->row, item->column, pick[-1].row)) {
            return txs_cell_fault(join->error, item->column, pick->row,
                                  txs_field_of(item->index, "after").text, "changes_within_subject",
                                  "the treatment changes within a period. To take the column as it "
                                  "is, leave out `after`.");
        }
        txs_stint *last = &g_array_index(stints, txs_stint, stints->len - 1);
        double end = item->request->until.given ? ends[s].value + pick->period_start
                                                : fmax(pick->time, last->start.value);
        last->end = (txs_instant){end, false};
    }
    return true;
}

static void read_arm(txs_treatment *item)
{
    txs_join *join = item->join;
    const txs_intervention_request *request = item->request;
    g_autofree txs_instant *starts =
        read_moments(join, request->after, txs_field_of(item->index, "after").text);
    g_autofree txs_instant *ends =
        read_moments(join, request->until, txs_field_of(item->index, "until").text);
    if (starts == NULL || ends == NULL) {
        return;
    }
    g_autoptr(GArray) stints = g_array_new(FALSE, FALSE, sizeof(txs_stint));
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(size_t));
    bool by_period =
        join->period_column != NULL && item->column != NULL && item->column->sheet == join->samples;
    g_autofree size_t *constant =
        item->column == NULL
            ? NULL
            : txs_join_subject_rows(join, item->column,
                                    by_period ? NULL : txs_field_of(item->index, "after").text,
                                    "An arm never changes; to take the column as it is, leave out "
                                    "`after`.");
    if (item->column != NULL && constant == NULL) {
        if (!by_period || !list_periods(item, starts, ends, stints, rows)) {
            return;
        }
    } else {
        for (size_t s = 0; s < join->study->num_subjects; s++) {
            g_array_append_vals(stints, &(txs_stint){s, starts[s], ends[s]}, 1);
        }
    }
    txs_treatment arm = *item;
    arm.rows = constant != NULL ? constant : (const size_t *)(void *)rows->data;
    arm.count = stints->len;
    arm.stints = (const txs_stint *)(void *)stints->data;
    if (item->column == NULL) {
        txs_add_arm(&arm, request->name, NULL);
    } else {
        read_column(&arm);
    }
}

/* Checks an entry's form and finds its column. False if there is nothing more to do. */
static bool open_entry(txs_join *join, size_t index, txs_treatment *item)
{
    const txs_intervention_request *request = &join->request->interventions[index];
    *item = (txs_treatment){.join = join, .request = request, .index = index};
    const char *name = request->column != NULL ? request->column : request->name;
    bool bare = !request->after.given && request->level == NULL && request->references == NULL;
    if (request->until.given && !request->after.given) {
        return txs_add_fault(join->error, TXS_FIELD(txs_field_of(index, "after").text),
                             "missing_field", "%s has `until`, and so needs `after`.",
                             txs_field_of(index, "").text);
    }
    if (name == NULL) {
        return txs_add_fault(join->error, TXS_FIELD(txs_field_of(index, "").text), "invalid_value",
                             "%s needs a column or a name.", txs_field_of(index, "").text);
    }
    if (bare && txs_join_is_scheduled(join, name)) {
        return false;
    }
    if (request->column == NULL && request->after.given && request->level == NULL &&
        request->references == NULL && txs_sheet_find(join->samples, name) == NULL &&
        txs_sheet_find(join->subjects, name) == NULL) {
        return true;
    }
    item->named = item->column = txs_join_use(
        join, txs_join_column(join, name, txs_field_of(index, bare ? "" : "column").text));
    return item->column != NULL;
}

void txs_join_check_interventions(txs_join *join)
{
    for (size_t i = 0; i < join->request->num_interventions; i++) {
        txs_treatment item;
        open_entry(join, i, &item);
    }
}

void txs_join_read_interventions(txs_join *join)
{
    for (size_t i = 0; i < join->request->num_interventions; i++) {
        txs_treatment item;
        if (!open_entry(join, i, &item)) {
            continue;
        }
        txs_join_unify(join, item.column);
        txs_column unfolded = {0};
        if (item.request->sequences != NULL && item.column != NULL) {
            unfolded = txs_join_unfold_sequences(join, item.column, item.request->sequences,
                                                 txs_field_of(i, "sequences").text);
            item.column = &unfolded;
            if (unfolded.cells == NULL) {
                continue;
            }
        }
        G_GNUC_UNUSED g_autoptr(GPtrArray) cells = unfolded.cells;
        if (item.request->after.given) {
            read_arm(&item);
        } else {
            g_autofree size_t *rows = txs_join_sample_rows(join, item.column);
            item.rows = rows;
            item.count = join->study->num_samples;
            read_column(&item);
        }
    }
}
