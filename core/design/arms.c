#include "core/design/arms.h"

#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

enum {
    MOST_ARMS = 8,
    MOST_DOSES = 5,
};

typedef struct {
    txs_course course;
    size_t intervention;
} given;

static int by_start(const void *left, const void *right)
{
    double first = ((const given *)left)->course.start;
    double second = ((const given *)right)->course.start;
    return (first > second) - (first < second);
}

bool txs_has_dose_levels(const txs_dosing *dosing)
{
    GArray *doses = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t c = 0; !dosing->continuous && c < dosing->list->len; c++) {
        g_array_append_val(doses, g_array_index(dosing->list, txs_course, c).dose);
    }
    g_auto(txs_knots) levels = txs_knots_take(doses);
    return levels.count > 1 && levels.count <= MOST_DOSES;
}

/* `levelled` marks the interventions whose dose is named. NULL leaves out the order too. */
static char *arm_of(const txs_study *study, const txs_dosing *dosings, size_t subject,
                    const bool *levelled)
{
    g_autoptr(GArray) courses = g_array_new(FALSE, FALSE, sizeof(given));
    bool unknown = false;
    for (size_t d = 0; d < study->num_interventions; d++) {
        txs_courses own = dosings[d].of_subject[subject];
        unknown |= !dosings[d].continuous && dosings[d].unknown[subject];
        for (size_t c = 0; !dosings[d].continuous && c < own.count; c++) {
            given one = {own.items[c], d};
            one.course.start = levelled != NULL ? one.course.start : 0;
            g_array_append_val(courses, one);
        }
    }
    if (courses->len == 0) {
        return g_strdup(unknown ? "unknown" : "none");
    }
    g_array_sort(courses, by_start);
    GString *name = g_string_new(NULL);
    g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    double latest = NAN;
    for (size_t k = 0; k < courses->len; k++) {
        const given *one = &g_array_index(courses, given, k);
        const char *plain = study->interventions[one->intervention].name;
        char *part = levelled != NULL && levelled[one->intervention]
                         ? g_strdup_printf("%s at %g", plain, one->course.dose)
                         : g_strdup(plain);
        if (g_hash_table_add(said, part)) {
            g_string_append(name, k == 0 ? "" : one->course.start == latest ? " + " : ", then ");
            g_string_append(name, part);
            latest = one->course.start;
        }
    }
    return g_string_free(name, FALSE);
}

char **txs_arm_names(const txs_study *study, const txs_dosing *dosings)
{
    char **names = g_new0(char *, study->num_subjects + 1);
    g_autofree bool *levelled = g_new0(bool, study->num_interventions + 1);
    bool dosed = false;
    for (size_t d = 0; d < study->num_interventions; d++) {
        dosed |= !dosings[d].continuous;
        levelled[d] = txs_has_dose_levels(&dosings[d]);
    }
    g_autoptr(GHashTable) distinct = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t s = 0; s < study->num_subjects; s++) {
        names[s] = dosed ? arm_of(study, dosings, s, levelled) : g_strdup(study->subjects[s]);
        if (g_hash_table_size(distinct) <= MOST_ARMS) {
            g_hash_table_add(distinct, names[s]);
        }
    }
    for (size_t s = 0; g_hash_table_size(distinct) > MOST_ARMS && s < study->num_subjects; s++) {
        g_free(names[s]);
        names[s] = dosed ? arm_of(study, dosings, s, NULL) : g_strdup("all subjects");
    }
    return names;
}

double *txs_arm_starts(const txs_study *study, const txs_dosing *dosings, const bool *asked)
{
    double *starts = txs_zeros(study->num_subjects);
    g_autoptr(GArray) known = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t s = 0; s < study->num_subjects; s++) {
        starts[s] = INFINITY;
        for (size_t d = 0; d < study->num_interventions; d++) {
            double start = txs_courses_first_start(dosings[d].of_subject[s]);
            starts[s] = asked[d] ? MIN(starts[s], start) : starts[s];
        }
        g_array_append_vals(known, &starts[s], isfinite(starts[s]) ? 1U : 0U);
    }
    double usual = known->len > 0 ? txs_middle_value(known) : NAN;
    for (size_t s = 0; s < study->num_subjects; s++) {
        starts[s] = starts[s] == INFINITY ? usual : starts[s];
    }
    return starts;
}

static int by_group_and_time(const void *left, const void *right)
{
    const txs_group_sample *one = left;
    const txs_group_sample *other = right;
    int order = strcmp(one->group, other->group);
    return order != 0 ? order : (one->time > other->time) - (one->time < other->time);
}

static size_t count_subjects(const txs_group_sample *samples, size_t count)
{
    GArray *subjects = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t k = 0; k < count; k++) {
        double subject = (double)samples[k].subject;
        g_array_append_val(subjects, subject);
    }
    g_auto(txs_knots) distinct = txs_knots_take(subjects);
    return distinct.count;
}

static bool share_a_visit(const txs_knots *windows, double one, double other)
{
    return one == other || (windows->count > 0 && (one > 0) == (other > 0) &&
                            txs_knots_nearest(windows, one) == txs_knots_nearest(windows, other));
}

static void add_visits(GArray *visits, const txs_group_sample *samples, size_t count)
{
    size_t subjects = count_subjects(samples, count);
    g_autoptr(GArray) sightings = txs_sightings_new();
    for (size_t k = 0; k < count; k++) {
        txs_sighting seen = {samples[k].time, samples[k].subject, samples[k].subject, k,
                             subjects == count};
        g_array_append_val(sightings, seen);
    }
    g_auto(txs_calendar) calendar = txs_calendar_of(sightings);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count &&
               share_a_visit(&calendar.middles, samples[first].time, samples[end].time)) {
            end++;
        }
        size_t came = count_subjects(samples + first, end - first);
        if (came >= TXS_FEWEST_EXPOSED_UNITS && (2 * came >= subjects || subjects == count)) {
            txs_group_visit visit = {samples->group, samples[(first + end - 1) / 2].time,
                                     g_array_new(FALSE, FALSE, sizeof(size_t))};
            for (size_t k = first; k < end; k++) {
                g_array_append_val(visit.rows, samples[k].row);
            }
            g_array_append_val(visits, visit);
        }
    }
}

static void visit_clear(void *visit)
{
    g_array_unref(((txs_group_visit *)visit)->rows);
}

GArray *txs_group_visits(GArray *samples)
{
    GArray *visits = g_array_new(FALSE, FALSE, sizeof(txs_group_visit));
    g_array_set_clear_func(visits, visit_clear);
    g_array_sort(samples, by_group_and_time);
    const txs_group_sample *all = (const txs_group_sample *)samples->data;
    for (size_t first = 0, end = 0; first < samples->len; first = end) {
        while (end < samples->len && strcmp(all[end].group, all[first].group) == 0) {
            end++;
        }
        if (end - first >= TXS_FEWEST_EXPOSED_UNITS) {
            add_visits(visits, all + first, end - first);
        }
    }
    return visits;
}

double txs_group_median(const txs_group_visit *visit, const double *values, size_t stride)
{
    g_autofree double *own = txs_zeros(visit->rows->len);
    for (size_t k = 0; k < visit->rows->len; k++) {
        own[k] = values[g_array_index(visit->rows, size_t, k) * stride];
    }
    return txs_known_quantile(own, visit->rows->len, 0.5);
}
