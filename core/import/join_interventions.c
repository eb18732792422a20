/* Interventions from columns: readings, phase labels, and arms with a start. */
#include "core/import/join.h"

#include <math.h>
#include <string.h>

typedef struct {
    char text[64];
} field_name;

static field_name field_of(size_t index, const char *member)
{
    field_name field;
    g_snprintf(field.text, sizeof field.text, "interventions[%zu]%s%s", index,
               *member != '\0' ? "." : "", member);
    return field;
}

void txs_join_add_intervention(txs_join *join, txs_intervention intervention, const char *field)
{
    GArray *list = join->interventions;
    for (guint i = 0; i < list->len && list->len <= TXS_MAX_INTERVENTIONS; i++) {
        if (strcmp(g_array_index(list, txs_intervention, i).name, intervention.name) == 0) {
            txs_add_fault(join->error, TXS_FIELD(field), "repeated",
                          "Two interventions are named %s. Give one another name.",
                          txs_excerpt_of(intervention.name).text);
        }
    }
    if (list->len == TXS_MAX_INTERVENTIONS) {
        txs_add_fault(join->error, TXS_FIELD(field), "too_many_interventions",
                      "A dataset holds at most %zu interventions.", TXS_MAX_INTERVENTIONS);
    }
    g_array_append_val(list, intervention);
}

/* One entry of the request, read by sample or, for an arm, by subject. */
typedef struct {
    txs_join *join;
    const txs_intervention_request *request;
    size_t index;
    const txs_column *column;
    const size_t *rows;
    size_t count;
    const txs_instant *starts; /* [subject], for an arm */
    const txs_instant *ends;
} entry;

static const char *cell_at(const entry *item, size_t i)
{
    return item->rows[i] != TXS_NO_MATCH ? txs_cell(item->column, item->rows[i]) : "";
}

static txs_place column_place(const entry *item, const field_name *field)
{
    return (txs_place){field->text, item->column->sheet->name, 0, item->column->name};
}

static void add_arm(const entry *item, const char *name, const double *doses)
{
    txs_join *join = item->join;
    GArray *courses = g_array_new(FALSE, FALSE, sizeof(txs_course));
    g_autoptr(GPtrArray) unstarted = g_ptr_array_new();
    for (size_t s = 0; s < item->count; s++) {
        txs_course course = {s, txs_join_time(join, item->starts[s], s),
                             txs_join_time(join, item->ends[s], s), doses != NULL ? doses[s] : 1};
        if (course.dose != 0 && course.start == INFINITY) {
            g_ptr_array_add(unstarted, join->study->subjects[s]);
        } else if (course.dose != 0) {
            g_array_append_val(courses, course);
        }
    }
    if (doses != NULL && unstarted->len > 0) {
        g_autofree char *examples = txs_name_examples(unstarted);
        txs_add_fault(join->error, TXS_FIELD(field_of(item->index, "after").text), "empty_cell",
                      "Some treated subjects have no start in the column %s: %s.",
                      item->request->after.text, examples);
    } else {
        txs_note_names(join->notices, NULL, "subjects_untreated", unstarted,
                       "Subjects without a start count as untreated");
    }
    txs_join_add_courses(join, name, courses, field_of(item->index, "until").text);
}

/* Takes over the values. */
static void add_values(const entry *item, const char *name, double *values)
{
    if (item->starts != NULL) {
        add_arm(item, name, values);
        g_free(values);
        return;
    }
    txs_join_add_intervention(item->join,
                              (txs_intervention){.name = g_strdup(name), .readings = values},
                              field_of(item->index, "name").text);
}

static void add_indicator(const entry *item, const char *name, const char *level)
{
    double *values = g_new(double, item->count);
    for (size_t i = 0; i < item->count; i++) {
        values[i] = txs_is_missing(cell_at(item, i))
                        ? NAN
                        : (double)txs_cell_is(item->column, item->rows[i], level);
    }
    add_values(item, name, values);
}

/* The label that comes first in time; NULL if two tie. */
static const char *earliest_level(const entry *item)
{
    const double *times = item->join->study->sample_times;
    const char *level = NULL;
    double earliest = INFINITY;
    for (size_t i = 0; i < item->count; i++) {
        const char *cell = cell_at(item, i);
        if (!txs_is_missing(cell) && times[i] <= earliest) {
            bool alone = times[i] < earliest || g_strcmp0(level, cell) == 0;
            level = alone ? cell : NULL;
            earliest = times[i];
        }
    }
    return level;
}

static const char *find_reference(const entry *item, GPtrArray *levels)
{
    txs_join *join = item->join;
    field_name field = field_of(item->index, "reference");
    const char *reference = item->request->reference;
    if (reference != NULL) {
        bool found = txs_join_check_level(join, item->column, item->rows, item->count, reference,
                                          field.text);
        return found ? reference : NULL;
    }
    reference = item->starts == NULL ? earliest_level(item) : NULL;
    if (reference == NULL && (item->starts != NULL || join->clock.known)) {
        g_autofree char *examples = txs_name_examples(levels);
        txs_add_fault(join->error, column_place(item, &field), "ambiguous_reference",
                      "It is not clear which label of the column %s means untreated. Set %s to one "
                      "of: %s.",
                      item->column->name, field.text, examples);
        txs_offer_names(*join->error, levels);
    }
    return reference;
}

static void add_labels(const entry *item, GPtrArray *levels)
{
    txs_join *join = item->join;
    field_name field = field_of(item->index, "level");
    if (levels->len > TXS_MAX_INTERVENTIONS + 1) {
        txs_add_fault(join->error, column_place(item, &field), "too_many_interventions",
                      "The column %s has %u labels, and a dataset holds at most %zu interventions. "
                      "Set %s to the one that matters.",
                      item->column->name, levels->len, TXS_MAX_INTERVENTIONS, field.text);
        return;
    }
    const char *reference = find_reference(item, levels);
    if (reference == NULL) {
        return;
    }
    const char *given = item->request->name;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint k = 0; k < levels->len; k++) {
        const char *level = levels->pdata[k];
        double number = txs_parse_number(level, item->column->mark);
        if (strcmp(level, reference) == 0 ||
            number == txs_parse_number(reference, TXS_MARK_PLAIN)) {
            continue;
        }
        char *name = given != NULL && levels->len == 2 ? g_strdup(given)
                     : given != NULL || !isnan(number) || !isnan(txs_parse_switch(level))
                         ? g_strjoin("_", given != NULL ? given : item->column->name, level, NULL)
                         : g_strdup(level);
        g_ptr_array_add(names, name);
        add_indicator(item, name, level);
    }
    g_autofree char *examples = txs_name_examples(names);
    if (names->len == 0) {
        txs_add_fault(join->error, column_place(item, &field), "never_given",
                      "The column %s holds only %s, which means untreated.", item->column->name,
                      reference);
    }
    txs_notices_add_for_file(join->notices, item->column->sheet->name, "labels_encoded",
                             "The column %s became on/off interventions, against the reference %s: "
                             "%s.",
                             item->column->name, reference, examples);
}

static void add_numbers(const entry *item, bool switches)
{
    double *values = g_new(double, item->count);
    for (size_t i = 0; i < item->count; i++) {
        const char *cell = cell_at(item, i);
        values[i] = switches ? txs_parse_switch(cell) : txs_parse_number(cell, item->column->mark);
        if (isnan(values[i]) && !txs_is_missing(cell)) {
            txs_add_number_fault(item->join->error, txs_cell_place(item->column, item->rows[i]),
                                 cell, "a dose or a reading");
        }
    }
    add_values(item, item->request->name != NULL ? item->request->name : item->column->name,
               values);
}

typedef enum {
    NUMBERS,
    SWITCHES,
    LABELS,
} column_kind;

/* A column that is mostly numbers or switches stays so, and its other cells are faults. */
static column_kind find_kind(const entry *item)
{
    size_t present = 0;
    size_t numbers = 0;
    size_t switches = 0;
    for (size_t i = 0; i < item->count; i++) {
        const char *cell = cell_at(item, i);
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
static bool is_arm(const entry *item, const GPtrArray *levels)
{
    g_autofree size_t *constant = txs_join_subject_rows(item->join, item->column, NULL, NULL);
    bool off = levels->len == 1 && item->request->level == NULL &&
               (txs_parse_switch(levels->pdata[0]) == 0 ||
                txs_parse_number(levels->pdata[0], item->column->mark) == 0);
    if (off) {
        txs_notices_add_for_file(item->join->notices, item->column->sheet->name, "never_given",
                                 "The intervention %s is off in every sample.", item->column->name);
    }
    return constant != NULL && !off;
}

static bool check_cells(const entry *item, const GPtrArray *levels, column_kind kind)
{
    txs_join *join = item->join;
    const char *name = item->column->name;
    field_name field = field_of(item->index, "");
    g_autoptr(GPtrArray) gaps = g_ptr_array_new();
    for (size_t i = 0; i < item->count; i++) {
        if (txs_is_missing(cell_at(item, i))) {
            g_ptr_array_add(gaps, (item->starts ? join->study->subjects : join->study->samples)[i]);
        }
    }
    g_autoptr(GPtrArray) twins = txs_case_twins(levels);
    g_autofree char *examples = txs_name_examples(kind == LABELS && twins->len > 0 ? twins : gaps);
    if (kind == LABELS && twins->len > 0) {
        return txs_add_fault(
            join->error, column_place(item, &field), "differ_in_case",
            "The column %s has labels that differ only in case or a full stop: %s. Spell each "
            "label one way.",
            name, examples);
    }
    if (levels->len == 0 || (item->starts != NULL && gaps->len > 0)) {
        return txs_add_fault(join->error, column_place(item, &field), "empty_cell",
                             "The column %s says nothing of %s. Fill in whether they were treated.",
                             name, examples);
    }
    if (item->starts == NULL && gaps->len > 0 && levels->len == 1) {
        return txs_add_fault(join->error, column_place(item, &field), "empty_cell",
                             "The column %s holds only %s and empty cells, which mean unknown. "
                             "Write 0, no or a label in the untreated samples: %s.",
                             name, txs_excerpt_of(levels->pdata[0]).text, examples);
    }
    if (item->starts == NULL && is_arm(item, levels)) {
        field = field_of(item->index, "after");
        return txs_add_fault(
            join->error, column_place(item, &field), "arm_without_start",
            "The column %s never changes within a subject, so it is an arm. When did the treatment "
            "begin? Give it as {\"column\": \"%s\", \"level\": \"%s\", \"after\": TIME}; a sample "
            "taken at that time is a baseline.",
            name, name, txs_excerpt_of(levels->pdata[levels->len - 1]).text);
    }
    g_autofree char *lead =
        g_strdup_printf("Samples that lack %s take it from the subject's other samples", name);
    txs_note_names(join->notices, item->column->sheet->name, "readings_missing", gaps, lead);
    return true;
}

static void read_column(const entry *item)
{
    const txs_intervention_request *request = item->request;
    g_autoptr(GPtrArray) levels = txs_column_levels(item->column, item->rows, item->count);
    column_kind kind = request->reference != NULL ? LABELS : find_kind(item);
    if (!check_cells(item, levels, kind)) {
        return;
    }
    if (request->level != NULL) {
        bool plain = isnan(txs_parse_number(request->level, TXS_MARK_PLAIN)) && kind == LABELS;
        const char *name = plain ? request->level : item->column->name;
        if (txs_join_check_level(item->join, item->column, item->rows, item->count, request->level,
                                 field_of(item->index, "level").text)) {
            add_indicator(item, request->name != NULL ? request->name : name, request->level);
        }
        if (levels->len > 2) {
            g_autofree char *lead =
                g_strdup_printf("Only %s counts as treated, of the labels in the column %s",
                                request->level, item->column->name);
            txs_note_names(item->join->notices, item->column->sheet->name, "labels_pooled", levels,
                           lead);
        }
    } else if (kind == LABELS) {
        add_labels(item, levels);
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

static void read_arm(entry *item)
{
    txs_join *join = item->join;
    const txs_intervention_request *request = item->request;
    g_autofree txs_instant *starts =
        read_moments(join, request->after, field_of(item->index, "after").text);
    g_autofree txs_instant *ends =
        read_moments(join, request->until, field_of(item->index, "until").text);
    g_autofree size_t *rows =
        item->column == NULL
            ? NULL
            : txs_join_subject_rows(join, item->column, field_of(item->index, "after").text,
                                    "An arm never changes; to take the column as it is, leave out "
                                    "`after`.");
    entry arm = *item;
    arm.rows = rows;
    arm.count = join->study->num_subjects;
    arm.starts = starts;
    arm.ends = ends;
    if (starts != NULL && ends != NULL && item->column == NULL) {
        add_arm(&arm, request->name, NULL);
    } else if (starts != NULL && ends != NULL && rows != NULL) {
        read_column(&arm);
    }
}

/* Checks an entry's form and finds its column. False if there is nothing more to do. */
static bool open_entry(txs_join *join, size_t index, entry *item)
{
    const txs_intervention_request *request = &join->request->interventions[index];
    *item = (entry){.join = join, .request = request, .index = index};
    const char *name = request->column != NULL ? request->column : request->name;
    bool bare = !request->after.given && request->level == NULL && request->reference == NULL;
    if (request->until.given && !request->after.given) {
        return txs_add_fault(join->error, TXS_FIELD(field_of(index, "after").text), "missing_field",
                             "%s has `until`, and so needs `after`.", field_of(index, "").text);
    }
    if (name == NULL || (request->level != NULL && request->reference != NULL)) {
        return txs_add_fault(
            join->error, TXS_FIELD(field_of(index, "").text), "invalid_value",
            "%s needs a column or a name, and takes either a level or a reference.",
            field_of(index, "").text);
    }
    if (bare && txs_join_is_scheduled(join, name)) {
        return false;
    }
    if (request->column == NULL && request->after.given && request->level == NULL &&
        request->reference == NULL && txs_sheet_find(join->samples, name) == NULL &&
        txs_sheet_find(join->subjects, name) == NULL) {
        return true;
    }
    item->column =
        txs_join_use(join, txs_join_column(join, name, field_of(index, bare ? "" : "column").text));
    return item->column != NULL;
}

void txs_join_check_interventions(txs_join *join)
{
    for (size_t i = 0; i < join->request->num_interventions; i++) {
        entry item;
        open_entry(join, i, &item);
    }
}

void txs_join_read_interventions(txs_join *join)
{
    for (size_t i = 0; i < join->request->num_interventions; i++) {
        entry item;
        if (!open_entry(join, i, &item)) {
            continue;
        }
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
