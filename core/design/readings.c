#include "core/design/readings.h"

#include "core/design/visits.h"

#include <math.h>

enum {
    MOST_PATTERNS_TRIED = 16
};
static const double common_pattern_share = 0.25;
static const double kept_share = 0.4; /* of the subjects, at a visit that one may have missed */

typedef struct {
    const txs_study *study;
    const txs_timeline *timeline;
    double *readings; /* less the value that means off */
    txs_knots windows;
    txs_knots kept;
    double unseen_start; /* of a course that is under way at a subject's first sample */
    GArray *patterns;    /* pattern, the commonest first */
    size_t num_exposed;
} reading;

/* Courses with their ends moved to the middles of the visits, and how many subjects have them. */
typedef struct {
    GBytes *courses;
    size_t subjects;
} pattern;

static double visit_of(const reading *work, double time)
{
    return work->windows.count > 0 && isfinite(time) && time != work->unseen_start
               ? work->windows.at[txs_knots_nearest(&work->windows, time)]
               : time;
}

/* `previous` is the time of the subject's last sample before `time`, or -INFINITY. */
static double start_before(const reading *work, double previous, double time)
{
    size_t earlier = txs_knots_below(&work->kept, visit_of(work, time));
    bool missed = earlier > 0 && work->kept.at[earlier - 1] > visit_of(work, previous);
    return missed ? work->kept.at[earlier - 1] : isfinite(previous) ? previous : work->unseen_start;
}

/* A run that reaches the subject's last sample has no known end. */
static void append_runs(const reading *work, size_t subject, GArray *courses)
{
    const double *times = work->study->sample_times;
    size_t first = 0;
    size_t end = 0;
    txs_timeline_samples(work->timeline, subject, &first, &end);
    double previous = -INFINITY;
    double latest = -INFINITY;
    txs_course run = {.subject = subject};
    for (size_t i = first; i < end; i++) {
        if (isnan(work->readings[i])) {
            continue;
        }
        previous = times[i] > latest ? latest : previous;
        if (run.dose != 0 && work->readings[i] != run.dose) {
            run.end = latest;
            g_array_append_val(courses, run);
        }
        if (work->readings[i] != run.dose) {
            run = (txs_course){subject, start_before(work, previous, times[i]), INFINITY,
                               work->readings[i]};
        }
        latest = times[i];
    }
    if (run.dose != 0) {
        g_array_append_val(courses, run);
    }
}

static GBytes *pattern_of(const reading *work, size_t subject)
{
    GArray *runs = txs_course_list_new();
    append_runs(work, subject, runs);
    for (size_t c = 0; c < runs->len; c++) {
        txs_course *run = &g_array_index(runs, txs_course, c);
        *run = (txs_course){0, visit_of(work, run->start), visit_of(work, run->end), run->dose};
    }
    size_t size = runs->len * sizeof(txs_course);
    return g_bytes_new_take(g_array_free(runs, FALSE), size);
}

static txs_courses courses_of(const pattern *own)
{
    return (txs_courses){g_bytes_get_data(own->courses, NULL),
                         g_bytes_get_size(own->courses) / sizeof(txs_course)};
}

static int commonest_first(const void *left, const void *right)
{
    const pattern *first = left;
    const pattern *second = right;
    return first->subjects != second->subjects ? (first->subjects < second->subjects ? 1 : -1)
                                               : g_bytes_compare(first->courses, second->courses);
}

static void pattern_clear(void *data)
{
    g_bytes_unref(((pattern *)data)->courses);
}

static void tally_patterns(reading *work, const bool *members)
{
    g_autoptr(GHashTable) places = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    for (size_t s = 0; work->kept.count > 0 && s < work->study->num_subjects; s++) {
        g_autoptr(GBytes) own = members[s] ? pattern_of(work, s) : NULL;
        if (own == NULL || g_bytes_get_size(own) == 0) {
            continue;
        }
        if (!g_hash_table_contains(places, own)) {
            pattern added = {g_bytes_ref(own), 0};
            g_hash_table_insert(places, own, GUINT_TO_POINTER(work->patterns->len));
            g_array_append_val(work->patterns, added);
        }
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, own));
        g_array_index(work->patterns, pattern, place).subjects++;
        work->num_exposed++;
    }
    g_array_sort(work->patterns, commonest_first);
}

/* The commonest pattern that others have too and that agrees with all the subject's samples. */
static const pattern *find_agreeing(const reading *work, size_t first, size_t end)
{
    for (size_t k = 0; k < MIN(work->patterns->len, MOST_PATTERNS_TRIED); k++) {
        const pattern *tried = &g_array_index(work->patterns, pattern, k);
        bool agrees = tried->subjects >= 2 &&
                      (double)tried->subjects >= common_pattern_share * (double)work->num_exposed;
        for (size_t i = first; i < end && agrees; i++) {
            double time = visit_of(work, work->study->sample_times[i]);
            agrees = isnan(work->readings[i]) ||
                     work->readings[i] == txs_courses_dose(courses_of(tried), time);
        }
        if (agrees) {
            return tried;
        }
    }
    return NULL;
}

/* The day on which the subject came for a visit, or the visit's middle if it did not. */
static double own_day(const reading *work, size_t first, size_t end, double visit)
{
    for (size_t i = end; i-- > first;) {
        if (visit_of(work, work->study->sample_times[i]) == visit) {
            return work->study->sample_times[i];
        }
    }
    return visit;
}

/* Returns whether the subject's exposure is known. */
static bool append_courses(const reading *work, size_t subject, GArray *courses)
{
    size_t first = 0;
    size_t end = 0;
    txs_timeline_samples(work->timeline, subject, &first, &end);
    guint before = courses->len;
    append_runs(work, subject, courses);
    const pattern *agreeing = find_agreeing(work, first, end);
    if (agreeing == NULL) {
        return true;
    }
    txs_courses usual = courses_of(agreeing);
    if (courses->len == before) {
        return txs_courses_begun(usual, visit_of(work, work->study->sample_times[end - 1])) == 0;
    }
    g_array_set_size(courses, before);
    for (size_t c = 0; c < usual.count; c++) {
        txs_course course = {subject, own_day(work, first, end, usual.items[c].start),
                             own_day(work, first, end, usual.items[c].end), usual.items[c].dose};
        g_array_append_val(courses, course);
    }
    return true;
}

/* The visit before the first exposed sample. If there is none, the first visit is taken to lie as
 * far from the start as from the second. */
static double find_unseen_start(const reading *work, const bool *used)
{
    const txs_knots *visits = &work->windows;
    double first = INFINITY;
    for (size_t i = 0; i < work->study->num_samples; i++) {
        first = used[i] && fabs(work->readings[i]) > 0 ? MIN(first, work->study->sample_times[i])
                                                       : first;
    }
    if (visits->count < 2 || isinf(first)) {
        return -INFINITY;
    }
    size_t visit = txs_knots_nearest(visits, first);
    double start =
        visit > 0 ? visits->at[visit - 1] : txs_elapsed(visits->at[1], 2 * visits->at[0]);
    return start < first ? start : -INFINITY;
}

GArray *txs_courses_from_readings(const txs_study *study, const txs_timeline *timeline,
                                  size_t intervention, const bool *members, bool *unknown)
{
    double rest = txs_timeline_rest(timeline, intervention);
    g_autofree double *readings = g_new(double, study->num_samples);
    g_autofree bool *used = g_new(bool, study->num_samples);
    double num_members = 0;
    for (size_t i = 0; i < study->num_samples; i++) {
        readings[i] = study->interventions[intervention].readings[i] - rest;
        used[i] = members[study->sample_subjects[i]];
        num_members +=
            used[i] && (i == 0 || study->sample_subjects[i - 1] != study->sample_subjects[i]);
    }
    g_auto(txs_calendar) calendar = txs_study_calendar(study, used);
    GArray *kept = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t v = 0; v < calendar.middles.count; v++) {
        g_array_append_vals(kept, &calendar.middles.at[v],
                            (double)calendar.sizes[v] >= MAX(kept_share * num_members, 2));
    }
    g_autoptr(GArray) patterns = g_array_new(FALSE, FALSE, sizeof(pattern));
    g_array_set_clear_func(patterns, pattern_clear);
    reading work = {
        study, timeline, readings, calendar.middles, txs_knots_take(kept), .patterns = patterns};
    work.unseen_start = find_unseen_start(&work, used);
    tally_patterns(&work, members);
    GArray *courses = txs_course_list_new();
    for (size_t s = 0; s < study->num_subjects; s++) {
        if (members[s] && !append_courses(&work, s, courses)) {
            unknown[s] = true;
        }
    }
    for (size_t c = 0; rest != 0 && c < courses->len; c++) {
        txs_course *course = &g_array_index(courses, txs_course, c);
        course->dose = txs_elapsed(-rest, course->dose);
    }
    txs_knots_clear(&work.kept);
    return courses;
}
