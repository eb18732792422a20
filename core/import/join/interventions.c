/* Interventions from columns: readings, phase labels, and arms with a start. */
#include "core/import/join/join.h"
#include "core/import/text/roles.h"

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

/* A subject's time in one arm: all of it, or one period of a crossover. */
typedef struct {
    size_t subject;
    txs_instant start;
    txs_instant end;
} stint;

/* One entry of the request, read by sample or, for an arm, by stint. */
typedef struct {
    txs_join *join;
    const txs_intervention_request *request;
    size_t index;
    const txs_column *column;
    const size_t *rows;
    size_t count;
    const stint *stints; /* for an arm */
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
        stint part = item->stints[s];
        txs_course course = {part.subject, txs_join_time(join, part.start, part.subject),
                             txs_join_time(join, part.end, part.subject),
                             doses != NULL ? doses[s] : 1};
        if (course.dose != 0 && course.start == INFINITY) {
            g_ptr_array_add(unstarted, join->study->subjects[part.subject]);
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
    if (item->stints != NULL) {
        add_arm(item, name, values);
        g_free(values);
        return;
    }
    txs_join_clear_baselines(item->join, item->column, values, item->request->first_sample,
                             field_of(item->index, "first_sample").text);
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

static void ask_for_reference(const entry *item, GPtrArray *levels)
{
    field_name field = field_of(item->index, "reference");
    g_autofree char *examples = txs_name_examples(levels);
    txs_add_fault(item->join->error, column_place(item, &field), "ambiguous_reference",
                  "It is not clear which label of the column %s means untreated. Set %s to one, or "
                  "a list, of: %s.",
                  item->column->name, field.text, examples);
    txs_offer_names(*item->join->error, levels);
}

static bool check_references(const entry *item)
{
    bool found = true;
    for (const char *const *at = item->request->references; at != NULL && *at != NULL; at++) {
        found &= txs_join_check_level(item->join, item->column, item->rows, item->count, *at,
                                      field_of(item->index, "reference").text);
    }
    return found;
}

static bool is_among(const entry *item, const char *level, const char *const *labels)
{
    for (; labels != NULL && *labels != NULL; labels++) {
        if (strcmp(level, *labels) == 0 || txs_parse_number(level, item->column->mark) ==
                                               txs_parse_number(*labels, TXS_MARK_PLAIN)) {
            return true;
        }
    }
    return false;
}

/* The name of the intervention that a label becomes. `stem` may be NULL. */
static char *name_label(const entry *item, const char *stem, const char *level)
{
    bool vague =
        !isnan(txs_parse_number(level, item->column->mark)) || !isnan(txs_parse_switch(level));
    return stem != NULL || vague
               ? g_strjoin("_", stem != NULL ? stem : item->column->name, level, NULL)
               : g_strdup(level);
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
    const char *earliest[] = {item->stints == NULL ? earliest_level(item) : NULL, NULL};
    const char *const *references =
        item->request->references != NULL ? item->request->references : earliest;
    const char *reference = references[0];
    if (reference == NULL) {
        if (item->stints != NULL || join->clock.known) {
            ask_for_reference(item, levels);
        }
        return;
    }
    const char *given = item->request->name;
    bool alone = levels->len == g_strv_length((char **)references) + 1;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint k = 0; k < levels->len; k++) {
        const char *level = levels->pdata[k];
        if (!is_among(item, level, references)) {
            char *name = given != NULL && alone ? g_strdup(given) : name_label(item, given, level);
            g_ptr_array_add(names, name);
            add_indicator(item, name, level);
        }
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

/* Whether a label is given in place of the entry's level, as another arm or another period of a
 * crossover is. A mere phase comes on the same side of the level in the subjects that have both. */
static bool is_rival(const entry *item, const char *label)
{
    const size_t *subjects = item->join->study->sample_subjects;
    size_t orders[2] = {0};
    size_t holders = 0;
    for (size_t i = 0; i < item->count;) {
        size_t ours = SIZE_MAX;
        size_t theirs = SIZE_MAX;
        for (size_t subject = subjects[i]; i < item->count && subjects[i] == subject; i++) {
            ours = txs_cell_is(item->column, item->rows[i], item->request->level) ? MIN(ours, i)
                                                                                  : ours;
            theirs = strcmp(cell_at(item, i), label) == 0 ? MIN(theirs, i) : theirs;
        }
        holders += theirs != SIZE_MAX;
        orders[ours < theirs] += ours != SIZE_MAX && theirs != SIZE_MAX;
    }
    return holders >= 2 && (orders[0] + orders[1] == 0 || 5 * MIN(orders[0], orders[1]) > holders);
}

/* What the request's entries for this column say of a label. */
typedef struct {
    bool treated;
    bool untreated;
    size_t first_with_reference; /* the index of an entry, or SIZE_MAX */
} claims;

static claims find_claims(const entry *item, const char *label)
{
    const txs_import_request *request = item->join->request;
    claims found = {.first_with_reference = SIZE_MAX};
    for (size_t d = request->num_interventions; d-- > 0;) {
        const txs_intervention_request *other = &request->interventions[d];
        const char *name = other->column != NULL ? other->column : other->name;
        if (name != NULL && txs_sheet_find(item->column->sheet, name) == item->column) {
            found.treated |= is_among(item, label, (const char *const[]){other->level, NULL});
            found.untreated |= is_among(item, label, other->references);
            found.first_with_reference = other->references != NULL ? d : found.first_with_reference;
        }
    }
    return found;
}

/* The labels beside an entry's level. Another treatment must never pass for a control. */
static void settle_other_labels(const entry *item, const GPtrArray *levels)
{
    g_autoptr(GPtrArray) rest = g_ptr_array_new();
    g_autoptr(GPtrArray) rivals = g_ptr_array_new();
    size_t owner = SIZE_MAX;
    for (guint k = 0; k < levels->len; k++) {
        char *label = levels->pdata[k];
        claims found = find_claims(item, label);
        owner = found.first_with_reference;
        if (!found.treated) {
            bool rival = !found.untreated && (item->stints != NULL ||
                                              (levels->len <= TXS_MAX_INTERVENTIONS &&
                                               !txs_means_rest(label) && is_rival(item, label)));
            g_ptr_array_add(rival ? rivals : rest, label);
        }
    }
    if (owner == SIZE_MAX && rivals->len > 0 && rivals->len + rest->len > 1) {
        g_ptr_array_extend(rivals, rest, NULL, NULL);
        ask_for_reference(item, rivals);
        return;
    }
    const char *file = item->column->sheet->name;
    for (guint k = 0; owner == item->index && k < MIN(rivals->len, TXS_MAX_INTERVENTIONS); k++) {
        g_autofree char *name = name_label(item, NULL, rivals->pdata[k]);
        add_indicator(item, name, rivals->pdata[k]);
    }
    if (owner == item->index) {
        txs_note_names(item->join->notices, file, "labels_encoded", rivals,
                       "Other treatments became interventions of their own");
    }
    if (rest->len > 1) {
        g_autofree char *lead = g_strdup_printf(
            "These labels of the column %s all count as untreated", item->column->name);
        txs_note_names(item->join->notices, file, "labels_pooled", rest, lead);
    }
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
            g_ptr_array_add(gaps, item->stints != NULL
                                      ? join->study->subjects[item->stints[i].subject]
                                      : join->study->samples[i]);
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
    if (levels->len == 0 || (item->stints != NULL && gaps->len > 0)) {
        return txs_add_fault(join->error, column_place(item, &field), "empty_cell",
                             "The column %s says nothing of %s. Fill in whether they were treated.",
                             name, examples);
    }
    if (item->stints == NULL && gaps->len > 0 && levels->len == 1) {
        return txs_add_fault(join->error, column_place(item, &field), "empty_cell",
                             "The column %s holds only %s and empty cells, which mean unknown. "
                             "Write 0, no or a label in the untreated samples: %s.",
                             name, txs_excerpt_of(levels->pdata[0]).text, examples);
    }
    if (item->stints == NULL && is_arm(item, levels)) {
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
    column_kind kind = request->references != NULL ? LABELS : find_kind(item);
    if (!check_cells(item, levels, kind) || !check_references(item)) {
        return;
    }
    if (request->level != NULL) {
        bool plain = isnan(txs_parse_number(request->level, TXS_MARK_PLAIN)) && kind == LABELS;
        const char *name = plain ? request->level : item->column->name;
        if (txs_join_check_level(item->join, item->column, item->rows, item->count, request->level,
                                 field_of(item->index, "level").text)) {
            add_indicator(item, request->name != NULL ? request->name : name, request->level);
            settle_other_labels(item, levels);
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

/* A stint for each subject and period, with its row. Its times count from the period's start.
 * Without `until`, it ends at the period's last sample. */
static bool list_periods(const entry *item, const txs_instant *starts, const txs_instant *ends,
                         GArray *stints, GArray *rows)
{
    txs_join *join = item->join;
    const size_t *subjects = join->study->sample_subjects;
    for (size_t i = 0; i < join->picks->len; i++) {
        const txs_pick *pick = txs_join_pick(join, i);
        size_t s = subjects[i];
        if (i == 0 || s != subjects[i - 1] || pick->period_start != pick[-1].period_start) {
            g_array_append_vals(
                stints,
                &(stint){.subject = s, .start = {starts[s].value + pick->period_start, false}}, 1);
            g_array_append_vals(rows, &pick->row, 1);
        } else if (!txs_cells_agree(item->column, pick->row, item->column, pick[-1].row)) {
            return txs_cell_fault(join->error, item->column, pick->row,
                                  field_of(item->index, "after").text, "changes_within_subject",
                                  "the treatment changes within a period. To take the column as it "
                                  "is, leave out `after`.");
        }
        stint *last = &g_array_index(stints, stint, stints->len - 1);
        double end = item->request->until.given ? ends[s].value + pick->period_start
                                                : fmax(pick->time, last->start.value);
        last->end = (txs_instant){end, false};
    }
    return true;
}

static void read_arm(entry *item)
{
    txs_join *join = item->join;
    const txs_intervention_request *request = item->request;
    g_autofree txs_instant *starts =
        read_moments(join, request->after, field_of(item->index, "after").text);
    g_autofree txs_instant *ends =
        read_moments(join, request->until, field_of(item->index, "until").text);
    if (starts == NULL || ends == NULL) {
        return;
    }
    g_autoptr(GArray) stints = g_array_new(FALSE, FALSE, sizeof(stint));
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(size_t));
    bool by_period =
        join->period_column != NULL && item->column != NULL && item->column->sheet == join->samples;
    g_autofree size_t *constant =
        item->column == NULL
            ? NULL
            : txs_join_subject_rows(join, item->column,
                                    by_period ? NULL : field_of(item->index, "after").text,
                                    "An arm never changes; to take the column as it is, leave out "
                                    "`after`.");
    if (item->column != NULL && constant == NULL) {
        if (!by_period || !list_periods(item, starts, ends, stints, rows)) {
            return;
        }
    } else {
        for (size_t s = 0; s < join->study->num_subjects; s++) {
            g_array_append_vals(stints, &(stint){s, starts[s], ends[s]}, 1);
        }
    }
    entry arm = *item;
    arm.rows = constant != NULL ? constant : (const size_t *)(void *)rows->data;
    arm.count = stints->len;
    arm.stints = (const stint *)(void *)stints->data;
    if (item->column == NULL) {
        add_arm(&arm, request->name, NULL);
    } else {
        read_column(&arm);
    }
}

/* Checks an entry's form and finds its column. False if there is nothing more to do. */
static bool open_entry(txs_join *join, size_t index, entry *item)
{
    const txs_intervention_request *request = &join->request->interventions[index];
    *item = (entry){.join = join, .request = request, .index = index};
    const char *name = request->column != NULL ? request->column : request->name;
    bool bare = !request->after.given && request->level == NULL && request->references == NULL;
    if (request->until.given && !request->after.given) {
        return txs_add_fault(join->error, TXS_FIELD(field_of(index, "after").text), "missing_field",
                             "%s has `until`, and so needs `after`.", field_of(index, "").text);
    }
    if (name == NULL) {
        return txs_add_fault(join->error, TXS_FIELD(field_of(index, "").text), "invalid_value",
                             "%s needs a column or a name.", field_of(index, "").text);
    }
    if (bare && txs_join_is_scheduled(join, name)) {
        return false;
    }
    if (request->column == NULL && request->after.given && request->level == NULL &&
        request->references == NULL && txs_sheet_find(join->samples, name) == NULL &&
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
