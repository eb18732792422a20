/* Interventions from columns: readings, phase labels, and arms with a start. */
#include "core/import/join/periods.h"
#include "core/import/join/stages.h"
#include "core/import/join/treatment.h"
#include "core/import/strays.h"

#include <math.h>
#include <string.h>

static void add_numbers(const txs_treatment *item, bool switches)
{
    double *values = g_new(double, item->count);
    for (size_t i = 0; i < item->count; i++) {
        const char *cell = txs_treatment_cell(item, i);
        values[i] = switches ? txs_parse_switch(cell) : txs_parse_number(cell, item->column->mark);
        if (isnan(values[i]) && !txs_is_missing(txs_treatment_present_cell(item, i))) {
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
        const char *cell = txs_treatment_present_cell(item, i);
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
    bool off = levels->len == 1 && item->request->levels == NULL &&
               (txs_parse_switch(levels->pdata[0]) == 0 ||
                txs_parse_number(levels->pdata[0], item->column->mark) == 0);
    if (off) {
        txs_diagnose(item->join->notices, TXS_WARNING,
                     (txs_place){.file = item->column->sheet->name}, "never_given",
                     "The intervention %s is off in every sample.", item->column->name);
    }
    return !off && !txs_join_ever_changes(item->join, item->column);
}

static bool ask_for_start(const txs_treatment *item)
{
    const txs_join *join = item->join;
    txs_treatment_field field = txs_field_of(item->index, "after");
    txs_add_fault(join->error, txs_treatment_place(item, &field), "arm_without_start",
                  "The column %s never changes within a subject, so it is an arm. When did the "
                  "treatment begin? A sample taken at that time is a baseline. Or is it the "
                  "sequence of a crossover?",
                  item->column->name);
    double first = INFINITY;
    for (size_t i = 0; i < item->count; i++) {
        first = fmin(first, join->study->sample_times[i]);
    }
    txs_diagnostic *fault = txs_last_fault(*join->error);
    txs_recommend(fault, field.text, g_variant_new_double(isfinite(first) ? first : 0));
    txs_recommend(fault, txs_field_of(item->index, "sequences").text, g_variant_new("a{sv}", NULL));
    return false;
}

/* One slip must not turn an arm into a state that changes. */
static bool check_strays(const txs_treatment *item)
{
    g_autofree const char **subjects = g_new(const char *, item->count + 1);
    for (size_t i = 0; i < item->count; i++) {
        subjects[i] = txs_join_pick(item->join, i)->subject;
    }
    if (!txs_column_has_strays(item->column, item->present, subjects, item->count)) {
        return true;
    }
    g_free(txs_join_subject_rows(item->join, item->column, txs_field_of(item->index, "").text,
                                 "The other subjects keep one label, as in an arm. Correct the "
                                 "row or, if the treatment did change, give a schedule."));
    return false;
}

static bool check_cells(const txs_treatment *item, const GPtrArray *levels)
{
    txs_join *join = item->join;
    const char *name = item->column->name;
    txs_treatment_field field = txs_field_of(item->index, "");
    g_autoptr(GPtrArray) gaps = g_ptr_array_new();
    for (size_t i = 0; i < item->count; i++) {
        bool absent = item->stints == NULL && txs_join_pick(join, i)->absence != TXS_PRESENT;
        if (!absent && txs_is_missing(txs_treatment_cell(item, i))) {
            g_ptr_array_add(gaps, item->stints != NULL
                                      ? join->study->subjects[item->stints[i].subject]
                                      : join->study->samples[i]);
        }
    }
    g_autofree char *examples = txs_name_examples(gaps);
    if (levels->len == 0 || (item->stints != NULL && gaps->len > 0)) {
        return txs_add_fault(join->error, txs_treatment_place(item, &field), "empty_cell",
                             "The column %s says nothing of %s. Fill in whether they were treated, "
                             "or leave them out.",
                             name, examples);
    }
    if (item->stints == NULL && gaps->len > 0 && levels->len == 1) {
        return txs_add_fault(join->error, txs_treatment_place(item, &field), "empty_cell",
                             "The column %s holds only %s and empty cells, which mean unknown. "
                             "Write 0, no or a label in the untreated samples: %s.",
                             name, txs_excerpt_of(levels->pdata[0]).text, examples);
    }
    if (item->stints == NULL && !check_strays(item)) {
        return false;
    }
    if (item->stints == NULL && is_arm(item, levels)) {
        return ask_for_start(item);
    }
    g_autofree char *lead =
        g_strdup_printf("Samples that lack %s take it from the subject's other samples", name);
    txs_note_names(join->notices, item->column->sheet->name, "readings_missing", gaps, lead);
    return true;
}

static void read_column(const txs_treatment *item)
{
    const txs_intervention_request *request = item->request;
    g_autoptr(GPtrArray) levels = txs_column_levels(item->column, item->present, item->count);
    column_kind kind = request->references != NULL ? LABELS : find_kind(item);
    if (!check_cells(item, levels) || !txs_check_labels(item, request->references, "reference")) {
        return;
    }
    const char *const *treated = request->levels;
    if (treated != NULL) {
        bool plain = treated[1] == NULL && isnan(txs_parse_number(*treated, TXS_MARK_PLAIN)) &&
                     kind == LABELS;
        const char *name = plain ? *treated : item->column->name;
        if (txs_check_labels(item, treated, "level")) {
            txs_add_indicator(item, request->name != NULL ? request->name : name, treated);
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
    bool in_column = moment.text != NULL &&
                     (txs_sheet_find(join->samples, moment.text) != NULL ||
                      txs_sheet_find(join->sheets[TXS_INPUT_SUBJECTS], moment.text) != NULL);
    if (moment.text != NULL && !in_column && join->sheets[TXS_INPUT_SUBJECTS] == NULL &&
        txs_join_is_given(join, TXS_INPUT_SUBJECTS) && !txs_is_date(moment.text)) {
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
    txs_time_cells cells = column != NULL ? txs_join_open_times(join, column) : (txs_time_cells){0};
    txs_instant shared = moment.given && !in_column ? txs_join_moment(join, moment, false, field)
                                                    : (txs_instant){INFINITY, true};
    g_autofree txs_instant *instants = g_new(txs_instant, count);
    for (size_t s = 0; s < count; s++) {
        bool own = rows != NULL && rows[s] != TXS_NO_MATCH;
        instants[s] = own ? txs_join_cell_moment(join, &cells, rows[s], true) : shared;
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
    const txs_pick *before = NULL;
    for (size_t i = 0; i < join->picks->len; i++) {
        const txs_pick *pick = txs_join_pick(join, i);
        size_t s = pick->owner;
        bool present = pick->absence == TXS_PRESENT;
        if (!present && txs_is_missing(txs_cell(item->column, pick->row))) {
            continue;
        }
        bool opens =
            before == NULL || s != before->owner || pick->period_start != before->period_start;
        before = pick;
        if (opens) {
            g_array_append_vals(
                stints,
                &(txs_stint){.subject = s, .start = {starts[s].value + pick->period_start, false}},
                1);
            g_array_append_vals(rows, &pick->row, 1);
        } else if (present && !txs_cells_agree(item->column, pick->row, item->column,
                                               g_array_index(rows, size_t, rows->len - 1))) {
            return txs_cell_fault(join->error, item->column, pick->row,
                                  txs_field_of(item->index, "after").text, "changes_within_subject",
                                  "the treatment changes within a period. To take the column as it "
                                  "is, give it no start.");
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
    bool by_period = join->period_column != NULL && item->column != NULL &&
                     txs_join_ever_changes(join, item->column);
    g_autofree size_t *constant =
        item->column == NULL || by_period
            ? NULL
            : txs_join_subject_rows(join, item->column, txs_field_of(item->index, "after").text,
                                    "An arm never changes. Correct the row or, to take the column "
                                    "as it is, give it no start.");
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
    arm.rows = arm.present = constant != NULL ? constant : (const size_t *)(void *)rows->data;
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
    bool bare = !request->after.given && request->levels == NULL && request->references == NULL;
    if (request->until.given && !request->after.given) {
        return txs_add_fault(join->error, TXS_FIELD(txs_field_of(index, "after").text),
                             "missing_field", "%s has an end, and so needs a start.",
                             txs_field_of(index, "").text);
    }
    if (name == NULL) {
        return txs_add_fault(join->error, TXS_FIELD(txs_field_of(index, "").text), "invalid_value",
                             "%s needs a column or a name.", txs_field_of(index, "").text);
    }
    if (bare && txs_join_is_scheduled(join, name)) {
        return false;
    }
    if (request->column == NULL && request->after.given && request->levels == NULL &&
        request->references == NULL && txs_sheet_find(join->samples, name) == NULL &&
        txs_sheet_find(join->sheets[TXS_INPUT_SUBJECTS], name) == NULL) {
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
            g_autofree size_t *present = txs_join_present_rows(join, item.column);
            item.rows = rows;
            item.present = present;
            item.count = join->study->num_samples;
            read_column(&item);
        }
    }
}
