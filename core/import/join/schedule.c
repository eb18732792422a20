/* Interventions as courses: rows of name, start, end, subject and dose, in a file or inline. */
#include "core/import/join/join.h"
#include "core/import/text/roles.h"

#include <math.h>
#include <string.h>

static int compare_courses(const void *left, const void *right)
{
    const txs_course *first = left;
    const txs_course *second = right;
    const double keys[][2] = {{(double)first->subject, (double)second->subject},
                              {first->start, second->start},
                              {first->end, second->end},
                              {first->dose, second->dose}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (keys[i][0] != keys[i][1]) {
            return keys[i][0] < keys[i][1] ? -1 : 1;
        }
    }
    return 0;
}

/* Whether some sample is taken after a course began. */
static bool reaches_a_sample(const txs_study *study, const txs_intervention *item)
{
    g_autofree double *lasts = g_new(double, study->num_subjects);
    for (size_t i = 0; i < study->num_samples; i++) {
        lasts[study->sample_subjects[i]] = study->sample_times[i];
    }
    for (size_t c = 0; c < item->num_courses; c++) {
        if (item->courses[c].start < lasts[item->courses[c].subject]) {
            return true;
        }
    }
    return false;
}

void txs_join_add_courses(txs_join *join, const char *name, GArray *courses, const char *field)
{
    g_array_sort(courses, compare_courses);
    txs_intervention item = {.name = g_strdup(name)};
    size_t count = 0;
    item.courses = g_array_steal(courses, &count);
    g_array_unref(courses);
    bool ordered = true;
    for (size_t c = 0; c < count; c++) {
        txs_course course = item.courses[c];
        if (course.end < course.start && ordered) {
            ordered = txs_add_fault(join->error, TXS_FIELD(field), "ends_before_start",
                                    "%s ends at %g, before it starts at %g.", name, course.end,
                                    course.start);
        }
        if (c == 0 || compare_courses(&course, &item.courses[item.num_courses - 1]) != 0) {
            item.courses[item.num_courses++] = course;
        }
    }
    if (item.num_courses < count) {
        txs_note(join->notices, "courses_repeated",
                 "Courses of %s that repeat another exactly count once (%zu).", name,
                 count - item.num_courses);
    }
    if (!reaches_a_sample(join->study, &item)) {
        txs_note(join->notices, "never_given",
                 "No sample was taken after %s began. Are its times in the samples' unit?", name);
    }
    txs_join_add_intervention(join, item, field);
}

/* A row of the schedule, from either source. */
typedef struct {
    const char *name;
    const char *subject; /* NULL for all */
    txs_instant start;
    txs_instant end;
    double dose;
} dosing;

static bool names_name(const char *name)
{
    return txs_name_is(name, "name intervention treatment drug perturbation antibiotic");
}

static bool names_end(const char *name)
{
    return txs_name_is(name, "end stop until to endtime endday enddate stoptime stopday stopdate");
}

static bool names_dose(const char *name)
{
    g_autofree char *folded = txs_fold_name(name);
    return g_str_has_prefix(folded, "dose") || txs_is_one_of(folded, "dosage amount");
}

/* NULL if there is none, which is a fault if it is `required`. */
static const txs_column *find_column(txs_join *join, bool (*usual)(const char *name),
                                     const char *what, bool required)
{
    g_autoptr(GPtrArray) candidates = txs_sheet_select(join->schedule, usual);
    if (candidates->len == 0 && !required) {
        return NULL;
    }
    return txs_join_choose(join, join->schedule, candidates, what, "schedule");
}

bool txs_join_is_scheduled(const txs_join *join, const char *name)
{
    const txs_import_request *request = join->request;
    for (size_t i = 0; i < request->num_courses; i++) {
        if (strcmp(request->courses[i].name, name) == 0) {
            return true;
        }
    }
    if (join->schedule == NULL) {
        return request->schedule.bytes != NULL;
    }
    g_autoptr(GPtrArray) columns = txs_sheet_select(join->schedule, names_name);
    return columns->len > 0 &&
           g_ptr_array_find_with_equal_func(((txs_column *)columns->pdata[0])->cells, name,
                                            g_str_equal, NULL);
}

static const txs_column *find_subject_column(txs_join *join)
{
    const char *const *stated = join->request->subject_columns;
    const txs_column *same = stated != NULL ? txs_sheet_find(join->schedule, stated[0]) : NULL;
    return same != NULL && stated[1] == NULL
               ? txs_join_use(join, same)
               : find_column(join, txs_names_subject, "subject", false);
}

/* A column of subjects under an unusual name must not turn into courses for everyone. */
static void check_other_columns(txs_join *join, bool has_subjects)
{
    g_autoptr(GPtrArray) subjects = txs_join_subject_ids(join);
    g_autoptr(GPtrArray) ignored = g_ptr_array_new();
    for (size_t c = 0; c < join->schedule->num_columns; c++) {
        const txs_column *column = &join->schedule->columns[c];
        if (g_hash_table_contains(join->used_columns, column) || !column->named) {
            continue;
        }
        g_ptr_array_add(ignored, (char *)column->name);
        if (!has_subjects && (txs_count_matches(subjects, column->cells, TXS_MATCH_EXACT) > 0 ||
                              txs_sheet_find(join->samples, column->name) != NULL ||
                              txs_sheet_find(join->subjects, column->name) != NULL)) {
            txs_add_fault(
                join->error, (txs_place){"schedule", join->schedule->name, 0, column->name},
                "ambiguous_column",
                "The column %s of %s seems to say who was treated. List the subjects in a "
                "column named subject, or remove it if every row is for all of them.",
                column->name, join->schedule->name);
        }
    }
    txs_note_names(join->notices, join->schedule->name, "columns_ignored", ignored,
                   "Columns of the schedule were not used");
}

static double read_dose(txs_join *join, const txs_column *doses, size_t row)
{
    double dose = doses != NULL ? txs_cell_number(doses, row) : 1;
    if (doses != NULL && isnan(dose)) {
        txs_add_number_fault(join->error, txs_cell_place(doses, row), txs_cell(doses, row),
                             "a dose");
    }
    return dose;
}

static void read_file(txs_join *join, GArray *rows)
{
    if (join->schedule->num_columns > TXS_MAX_SCHEDULE_COLUMNS) {
        txs_fail_limit(join->error, join->schedule->name, TXS_MAX_SCHEDULE_COLUMNS, "columns");
        return;
    }
    const txs_column *names = find_column(join, names_name, "name", true);
    const txs_column *starts = find_column(join, txs_names_start, "start", true);
    const txs_column *ends = find_column(join, names_end, "end", true);
    const txs_column *doses = find_column(join, names_dose, "dose", false);
    const txs_column *subjects = txs_join_unify(join, find_subject_column(join));
    if (names == NULL || starts == NULL || ends == NULL) {
        return;
    }
    check_other_columns(join, subjects != NULL);
    txs_date_order start_order = txs_join_date_order(join, starts);
    txs_date_order end_order = txs_join_date_order(join, ends);
    start_order = start_order != TXS_DATE_ORDER_UNKNOWN ? start_order : end_order;
    end_order = end_order != TXS_DATE_ORDER_UNKNOWN ? end_order : start_order;
    for (size_t row = 0; row < join->schedule->num_rows; row++) {
        bool personal = subjects != NULL && !txs_is_missing(txs_cell(subjects, row));
        bool lasting =
            txs_is_missing(txs_cell(ends, row)) || txs_name_is(txs_cell(ends, row), "inf");
        dosing item = {txs_cell(names, row), personal ? txs_cell(subjects, row) : NULL,
                       txs_join_cell_moment(join, starts, row, start_order, personal),
                       lasting ? (txs_instant){INFINITY, true}
                               : txs_join_cell_moment(join, ends, row, end_order, personal),
                       read_dose(join, doses, row)};
        if (txs_is_missing(item.name)) {
            txs_cell_fault(join->error, names, row, NULL, "empty_cell", "a course needs a name.");
        } else if (item.start.on_axis == item.end.on_axis && item.end.value < item.start.value) {
            txs_cell_fault(join->error, ends, row, NULL, "ends_before_start",
                           "the course ends before it starts.");
        } else {
            g_array_append_val(rows, item);
        }
    }
}

static void read_inline(txs_join *join, GArray *rows)
{
    for (size_t i = 0; i < join->request->num_courses; i++) {
        const txs_course_request *course = &join->request->courses[i];
        g_autofree char *start = g_strdup_printf("schedule[%zu].start", i);
        g_autofree char *end = g_strdup_printf("schedule[%zu].end", i);
        bool personal = course->subject != NULL;
        dosing item = {course->name, course->subject,
                       txs_join_moment(join, course->start, personal, start),
                       course->end.given ? txs_join_moment(join, course->end, personal, end)
                                         : (txs_instant){INFINITY, true},
                       course->dose};
        g_array_append_val(rows, item);
    }
}

/* Maps each subject that the schedule names to its index in the study plus one. NULL after a fault.
 */
static GHashTable *match_subjects(txs_join *join, const GArray *rows, const char *file)
{
    g_autoptr(GHashTable) places = txs_name_table_new();
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    for (guint i = 0; i < rows->len; i++) {
        char *subject = (char *)g_array_index(rows, dosing, i).subject;
        if (subject != NULL && g_hash_table_insert(places, subject, NULL)) {
            g_ptr_array_add(named, subject);
        }
    }
    g_autoptr(GPtrArray) subjects = txs_join_subject_ids(join);
    txs_id_list ours = {named, file};
    txs_id_list theirs = {subjects, join->samples->name};
    g_autofree size_t *matches =
        txs_match_ids(ours, theirs, join->request->match_ids, join->notices, join->error);
    g_autoptr(GPtrArray) unknown = g_ptr_array_new();
    for (guint i = 0; matches != NULL && i < named->len; i++) {
        g_hash_table_insert(places, named->pdata[i], GSIZE_TO_POINTER(matches[i] + 1));
        if (matches[i] == TXS_NO_MATCH) {
            g_ptr_array_add(unknown, named->pdata[i]);
        }
    }
    if (unknown->len > 0 && unknown->len == named->len) {
        txs_refuse_unmatched(ours, theirs, "subject", "schedule", join->error);
    }
    txs_note_names(join->notices, join->schedule != NULL ? file : NULL, "courses_without_samples",
                   unknown, "Courses were dropped for subjects that have no samples");
    return matches != NULL ? g_steal_pointer(&places) : NULL;
}

static int compare_dosings(const void *left, const void *right)
{
    return txs_compare_names(((const dosing *)left)->name, ((const dosing *)right)->name);
}

static void spread(const txs_join *join, const dosing *item, GHashTable *places, GArray *courses)
{
    size_t end = item->subject != NULL
                     ? GPOINTER_TO_SIZE(g_hash_table_lookup(places, item->subject))
                     : join->study->num_subjects;
    for (size_t s = item->subject != NULL && end > 0 ? end - 1 : 0; s < end && item->dose != 0;
         s++) {
        txs_course course = {s, txs_join_time(join, item->start, s),
                             txs_join_time(join, item->end, s), item->dose};
        g_array_append_val(courses, course);
    }
}

/* Whether the rows, in order of name, stay within the limits. */
static bool check_rows(txs_join *join, const GArray *rows, const char *file)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    size_t courses = 0;
    for (guint i = 0; i < rows->len; i++) {
        const dosing *item = &g_array_index(rows, dosing, i);
        courses += item->subject != NULL ? 1 : join->study->num_subjects;
        if (i == 0 || strcmp(item->name, item[-1].name) != 0) {
            g_ptr_array_add(names, (char *)item->name);
        }
    }
    size_t most = txs_max_count(&join->request->reading, TXS_MAX_COURSES, TXS_BYTES_PER_COURSE);
    if (courses > most) {
        return txs_fail_limit(join->error, file, most, "courses over all subjects");
    }
    if (names->len > TXS_MAX_INTERVENTIONS) {
        return txs_fail_limit(join->error, file, TXS_MAX_INTERVENTIONS, "interventions");
    }
    return true;
}

static void unify_names(txs_join *join, GArray *rows)
{
    g_autofree const char **names = g_new(const char *, rows->len);
    for (guint i = 0; i < rows->len; i++) {
        names[i] = g_array_index(rows, dosing, i).name;
    }
    txs_unify_labels(txs_join_speller(join), names, rows->len,
                     (txs_place){.file = join->schedule != NULL ? join->schedule->name : NULL,
                                 .column = "the schedule's names"});
    for (guint i = 0; i < rows->len; i++) {
        g_array_index(rows, dosing, i).name = names[i];
    }
}

void txs_join_read_schedule(txs_join *join)
{
    const char *file = join->schedule != NULL ? join->schedule->name : "the schedule";
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(dosing));
    if (join->schedule != NULL) {
        read_file(join, rows);
    }
    read_inline(join, rows);
    unify_names(join, rows);
    g_array_sort(rows, compare_dosings);
    g_autoptr(GHashTable) places = match_subjects(join, rows, file);
    if (places == NULL || !check_rows(join, rows, file)) {
        return;
    }
    for (guint i = 0; i < rows->len;) {
        const char *name = g_array_index(rows, dosing, i).name;
        GArray *courses = g_array_new(FALSE, FALSE, sizeof(txs_course));
        bool lasting = false;
        for (; i < rows->len && strcmp(g_array_index(rows, dosing, i).name, name) == 0; i++) {
            spread(join, &g_array_index(rows, dosing, i), places, courses);
            lasting |= g_array_index(rows, dosing, i).end.value == INFINITY;
        }
        if (lasting) {
            txs_note(join->notices, "courses_lasting",
                     "Courses of %s without an end last through the study. For a single "
                     "dose, make the end equal to the start.",
                     name);
        }
        txs_join_add_courses(join, name, courses, "schedule");
    }
}
