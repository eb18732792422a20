/* Interventions as courses: rows of name, start, end, subject and dose, in a file or inline. */
#include "core/import/join/stages.h"
#include "core/import/join/treatment.h"
#include "core/import/text/roles.h"

#include <math.h>
#include <string.h>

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

static bool names_dose(const char *name)
{
    g_autofree char *folded = txs_fold_name(name);
    return g_str_has_prefix(folded, "dose") || txs_is_one_of(folded, "dosage amount");
}

/* NULL if there is none, which is a fault if it is `required`. */
static const txs_column *find_column(txs_join *join, bool (*usual)(const char *name),
                                     const char *what, bool required)
{
    g_autoptr(GPtrArray) candidates = txs_sheet_select(join->sheets[TXS_INPUT_SCHEDULE], usual);
    if (candidates->len == 0 && !required) {
        return NULL;
    }
    return txs_join_choose(join, join->sheets[TXS_INPUT_SCHEDULE], candidates, what, "schedule");
}

bool txs_join_is_scheduled(const txs_join *join, const char *name)
{
    const txs_import_request *request = join->request;
    for (size_t i = 0; i < request->num_courses; i++) {
        if (strcmp(request->courses[i].name, name) == 0) {
            return true;
        }
    }
    if (join->sheets[TXS_INPUT_SCHEDULE] == NULL) {
        return txs_join_is_given(join, TXS_INPUT_SCHEDULE);
    }
    g_autoptr(GPtrArray) columns = txs_sheet_select(join->sheets[TXS_INPUT_SCHEDULE], names_name);
    return columns->len > 0 &&
           g_ptr_array_find_with_equal_func(((txs_column *)columns->pdata[0])->cells, name,
                                            g_str_equal, NULL);
}

static const txs_column *find_subject_column(txs_join *join)
{
    const txs_column *same = txs_sheet_find(join->sheets[TXS_INPUT_SCHEDULE], join->subject_name);
    return same != NULL ? txs_join_use(join, same)
                        : find_column(join, txs_names_subject, "subject", false);
}

/* An empty subject means everyone, unless the row may continue the one above it, as where a
 * subject is written once for all its courses. A drug for everyone has rows of its own, together.
 */
static bool settle_empty_subjects(txs_join *join, const txs_column *names,
                                  const txs_column *subjects)
{
    g_autoptr(GHashTable) personal = txs_name_table_new();
    for (size_t row = 0; row < subjects->cells->len; row++) {
        if (!txs_is_missing(txs_cell(subjects, row))) {
            g_hash_table_add(personal, names->cells->pdata[row]);
        }
    }
    txs_empty_subject rule = join->request->empty_subject;
    g_autoptr(GHashTable) followed =
        txs_name_table_new(); /* the subject above a name's first row */
    char *above = NULL;
    for (size_t row = 0; row < subjects->cells->len && rule != TXS_EMPTY_IS_EVERYONE; row++) {
        char *name = names->cells->pdata[row];
        if (!txs_is_missing(txs_cell(subjects, row))) {
            above = subjects->cells->pdata[row];
            continue;
        }
        const char *earlier = g_hash_table_lookup(followed, name);
        if (above != NULL && rule == TXS_EMPTY_IS_ABOVE) {
            subjects->cells->pdata[row] = above;
        } else if (above != NULL && (g_hash_table_contains(personal, name) ||
                                     (earlier != NULL && strcmp(earlier, above) != 0))) {
            txs_cell_fault(
                join->error, subjects, row, "empty_subject", "empty_cell",
                "the subject is empty. Is this course of %s for %s, as the row above is, "
                "or for every subject?",
                txs_excerpt_of(name).text, txs_excerpt_of(above).text);
            txs_error_offer(*join->error, (const char *const[]){"above", "everyone", NULL});
            return false;
        }
        g_hash_table_insert(followed, name, above);
    }
    return true;
}

/* A column of subjects under an unusual name must not turn into courses for everyone. */
static void check_other_columns(txs_join *join, bool has_subjects)
{
    const GPtrArray *subjects = join->hosts.ids;
    g_autoptr(GPtrArray) ignored = g_ptr_array_new();
    for (size_t c = 0; c < join->sheets[TXS_INPUT_SCHEDULE]->num_columns; c++) {
        const txs_column *column = &join->sheets[TXS_INPUT_SCHEDULE]->columns[c];
        if (g_hash_table_contains(join->used_columns, column) || !column->named) {
            continue;
        }
        g_ptr_array_add(ignored, (char *)column->name);
        if (!has_subjects &&
            (txs_count_matches(subjects, column->cells, TXS_MATCH_EXACT) > 0 ||
             txs_sheet_find(join->samples, column->name) != NULL ||
             txs_sheet_find(join->sheets[TXS_INPUT_SUBJECTS], column->name) != NULL)) {
            txs_add_fault(
                join->error,
                (txs_place){"schedule", join->sheets[TXS_INPUT_SCHEDULE]->name, 0, column->name},
                "ambiguous_column",
                "The column %s of %s seems to say who was treated. List the subjects in a "
                "column named subject, or remove it if every row is for all of them.",
                column->name, join->sheets[TXS_INPUT_SCHEDULE]->name);
        }
    }
    txs_note_names(join->notices, join->sheets[TXS_INPUT_SCHEDULE]->name, "columns_ignored",
                   ignored, "Columns of the schedule were not used");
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
    if (join->sheets[TXS_INPUT_SCHEDULE]->num_columns > TXS_MAX_SCHEDULE_COLUMNS) {
        txs_fail_limit(join->error, join->sheets[TXS_INPUT_SCHEDULE]->name,
                       TXS_MAX_SCHEDULE_COLUMNS, "columns");
        return;
    }
    const txs_column *names = find_column(join, names_name, "name", true);
    const txs_column *starts = find_column(join, txs_names_start, "start", true);
    const txs_column *ends = find_column(join, txs_names_end, "end", true);
    const txs_column *doses = find_column(join, names_dose, "dose", false);
    const txs_column *subjects = txs_join_unify(join, find_subject_column(join));
    if (names == NULL || starts == NULL || ends == NULL ||
        (subjects != NULL && !settle_empty_subjects(join, names, subjects))) {
        return;
    }
    check_other_columns(join, subjects != NULL);
    txs_time_cells from = txs_join_open_times(join, starts);
    txs_time_cells to = txs_join_open_times(join, ends);
    from.order = from.order != TXS_DATE_ORDER_UNKNOWN ? from.order : to.order;
    to.order = to.order != TXS_DATE_ORDER_UNKNOWN ? to.order : from.order;
    /* Beside start_day, a plain "end" is a day too. */
    from.factor =
        txs_time_unit_in(starts->name) != NULL || starts->unit != NULL ? from.factor : to.factor;
    to.factor =
        txs_time_unit_in(ends->name) != NULL || ends->unit != NULL ? to.factor : from.factor;
    for (size_t row = 0; row < join->sheets[TXS_INPUT_SCHEDULE]->num_rows; row++) {
        bool personal = subjects != NULL && !txs_is_missing(txs_cell(subjects, row));
        bool lasting =
            txs_is_missing(txs_cell(ends, row)) || txs_name_is(txs_cell(ends, row), "inf");
        dosing item = {txs_cell(names, row), personal ? txs_cell(subjects, row) : NULL,
                       txs_join_cell_moment(join, &from, row, personal),
                       lasting ? (txs_instant){INFINITY, true}
                               : txs_join_cell_moment(join, &to, row, personal),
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

/* Maps each subject that the schedule names to its index among the hosts plus one. NULL after a
 * fault.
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
    const GPtrArray *subjects = join->hosts.ids;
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
    txs_note_names(join->notices, join->sheets[TXS_INPUT_SCHEDULE] != NULL ? file : NULL,
                   "courses_without_samples", unknown,
                   "Courses were dropped for subjects that have no samples");
    return matches != NULL ? g_steal_pointer(&places) : NULL;
}

static int compare_dosings(const void *left, const void *right)
{
    return txs_compare_names(((const dosing *)left)->name, ((const dosing *)right)->name);
}

static void spread(const txs_join *join, const dosing *item, GHashTable *places, GArray *courses)
{
    bool all = item->subject == NULL;
    size_t host = all ? 0 : GPOINTER_TO_SIZE(g_hash_table_lookup(places, item->subject));
    for (size_t s = all        ? 0
                    : host > 0 ? join->hosts.first[host - 1]
                               : TXS_NO_MATCH;
         s < join->study->num_subjects && item->dose != 0; s = all ? s + 1 : join->hosts.next[s]) {
        txs_course course = {s, txs_join_time(join, item->start, s),
                             txs_join_time(join, item->end, s), item->dose};
        g_array_append_val(courses, course);
    }
}

/* Whether the rows, in order of name, stay within the limits. */
static bool check_rows(txs_join *join, const GArray *rows, const char *file)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    size_t most_sites = 0;
    for (guint h = 0; h < join->hosts.ids->len; h++) {
        size_t sites = 0;
        for (size_t s = join->hosts.first[h]; s != TXS_NO_MATCH; s = join->hosts.next[s]) {
            sites++;
        }
        most_sites = MAX(most_sites, sites);
    }
    size_t courses = 0;
    for (guint i = 0; i < rows->len; i++) {
        const dosing *item = &g_array_index(rows, dosing, i);
        courses += item->subject != NULL ? most_sites : join->study->num_subjects;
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
                     (txs_place){.file = join->sheets[TXS_INPUT_SCHEDULE] != NULL
                                             ? join->sheets[TXS_INPUT_SCHEDULE]->name
                                             : NULL,
                                 .column = "the schedule's names"});
    for (guint i = 0; i < rows->len; i++) {
        g_array_index(rows, dosing, i).name = names[i];
    }
}

void txs_join_read_schedule(txs_join *join)
{
    const char *file = join->sheets[TXS_INPUT_SCHEDULE] != NULL
                           ? join->sheets[TXS_INPUT_SCHEDULE]->name
                           : "the schedule";
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(dosing));
    if (join->sheets[TXS_INPUT_SCHEDULE] != NULL) {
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
