#include "core/design/dosing.h"

#include "core/base/numeric.h"
#include "core/design/readings.h"

#include <math.h>
#include <string.h>

static const double ended_share = 0.4;   /* of the courses, for the usual one to have an end */
static const double regimen_slip = 0.15; /* of the time since the first start */
static const double visit_slip = 0.35;

static GArray *chain_readings(const txs_study *study, const txs_timeline *timeline,
                              size_t intervention, const bool *members)
{
    GArray *list = txs_course_list_new();
    for (size_t i = 0; i < study->num_samples; i++) {
        size_t subject = study->sample_subjects[i];
        bool opens = i == 0 || study->sample_subjects[i - 1] != subject;
        txs_course link = {subject, opens ? -INFINITY : study->sample_times[i - 1],
                           study->sample_times[i], txs_timeline_value(timeline, intervention, i)};
        if (members[subject] && link.end > link.start) {
            g_array_append_val(list, link);
        }
    }
    return list;
}

static bool has_a_baseline(const GArray *list, const txs_study *study, const txs_timeline *timeline)
{
    bool found = false;
    for (size_t c = 0; c < list->len && !found; c++) {
        size_t first = 0;
        size_t end = 0;
        txs_timeline_samples(timeline, g_array_index(list, txs_course, c).subject, &first, &end);
        found = study->sample_times[first] <= g_array_index(list, txs_course, c).start;
    }
    return found;
}

static void list_courses(txs_dosing *dosing, const txs_study *study, const txs_timeline *timeline,
                         size_t intervention, const bool *members)
{
    const txs_intervention *item = &study->interventions[intervention];
    bool switched = txs_timeline_is_switched(timeline, intervention);
    dosing->list =
        switched && item->readings != NULL
            ? txs_courses_from_readings(study, timeline, item->readings, members, dosing->unknown)
            : txs_course_list_new();
    for (size_t c = 0; c < item->num_courses; c++) {
        const txs_course *course = &item->courses[c];
        g_array_append_vals(dosing->list, course, members[course->subject] && course->dose != 0);
    }
    /* If all were exposed from their first sample on, only on against off can be learned. */
    dosing->continuous =
        !switched || (dosing->list->len > 0 && !has_a_baseline(dosing->list, study, timeline));
    if (dosing->continuous) {
        g_array_unref(dosing->list);
        dosing->list = chain_readings(study, timeline, intervention, members);
    }
}

/* The median of the given course of each list, or of all courses if `which` is SIZE_MAX. */
static txs_course median_course(const GArray *lists, size_t which)
{
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) lengths = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) doses = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t k = 0; k < lists->len; k++) {
        txs_courses own = g_array_index(lists, txs_courses, k);
        size_t end = which != SIZE_MAX ? MIN(which + 1, own.count) : own.count;
        for (size_t c = which != SIZE_MAX ? which : 0; c < end; c++) {
            double start =
                which != SIZE_MAX ? txs_elapsed(own.items[0].start, own.items[c].start) : 0;
            double length = txs_elapsed(own.items[c].start, own.items[c].end);
            if (which != SIZE_MAX || isfinite(own.items[c].start)) {
                g_array_append_val(starts, start);
                g_array_append_val(doses, own.items[c].dose);
                g_array_append_vals(lengths, &length, isfinite(length) ? 1 : 0);
            }
        }
    }
    bool ends = lengths->len > 0 && lengths->len >= ended_share * doses->len;
    double start = txs_middle_value(starts);
    return doses->len > 0
               ? (txs_course){0, start, ends ? start + txs_middle_value(lengths) : INFINITY,
                              txs_middle_value(doses)}
               : (txs_course){0, 0, INFINITY, 1};
}

static size_t count_keeping_to(const GArray *lists, txs_courses regimen)
{
    size_t keeping = 0;
    for (size_t k = 0; k < lists->len; k++) {
        txs_courses own = g_array_index(lists, txs_courses, k);
        bool keeps = true;
        for (size_t c = 0; c < regimen.count; c++) {
            keeps &= txs_spans_agree(own.items[c].start - own.items[0].start,
                                     regimen.items[c].start, regimen_slip);
        }
        keeping += keeps;
    }
    return keeping;
}

static void find_usual(txs_dosing *dosing, size_t num_subjects)
{
    g_autoptr(GArray) exposed = g_array_new(FALSE, FALSE, sizeof(txs_courses));
    g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t s = 0; s < num_subjects; s++) {
        double count = (double)dosing->of_subject[s].count;
        if (count > 0) {
            g_array_append_val(exposed, dosing->of_subject[s]);
            g_array_append_val(counts, count);
        }
    }
    size_t repeats = counts->len > 0 ? (size_t)txs_middle_value(counts) : 0;
    g_autoptr(GArray) alike = g_array_new(FALSE, FALSE, sizeof(txs_courses));
    for (size_t k = 0; repeats > 1 && k < exposed->len; k++) {
        txs_courses own = g_array_index(exposed, txs_courses, k);
        g_array_append_vals(alike, &own, own.count == repeats && isfinite(own.items[0].start));
    }
    for (size_t c = 0; alike->len > 0 && c < repeats; c++) {
        txs_course course = median_course(alike, c);
        g_array_append_val(dosing->usual, course);
    }
    if (2 * count_keeping_to(alike, txs_courses_in(dosing->usual)) <= exposed->len) {
        txs_course course = median_course(exposed, SIZE_MAX);
        g_array_append_val(g_array_set_size(dosing->usual, 0), course);
    }
}

static void find_usual_reading(txs_dosing *dosing, const txs_study *study,
                               const txs_timeline *timeline, size_t intervention, const bool *used)
{
    size_t count = 0;
    g_autofree double *doses = txs_zeros(study->num_samples);
    for (size_t i = 0; i < study->num_samples; i++) {
        if (used[i]) {
            doses[count++] = txs_timeline_value(timeline, intervention, i);
        }
    }
    double upper = txs_quantile(doses, count, 0.75);
    double median = txs_quantile(doses, count, 0.5);
    double most = txs_quantile(doses, count, 1);
    double least = txs_quantile(doses, count, 0);
    double rest = txs_timeline_is_switched(timeline, intervention) ? 0 : median;
    /* An input may only ever fall from where it rests. */
    double extreme = most == rest ? least : most;
    txs_course held = {0, 0, INFINITY, upper == median || upper == 0 ? extreme : upper};
    g_array_append_val(dosing->usual, held);
}

static void find_visits(txs_dosing *dosing, const txs_study *study, const txs_units *units,
                        const bool *used)
{
    g_autoptr(GArray) sightings = txs_sightings_new();
    GArray *baselines = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t i = 0, previous = SIZE_MAX; i < study->num_samples; i++) {
        size_t subject = study->sample_subjects[i];
        if (!used[i] || units->of_subject[subject] == TXS_NO_UNIT) {
            continue;
        }
        txs_courses own = dosing->of_subject[subject];
        double time = study->sample_times[i];
        size_t begun = txs_courses_begun(own, time);
        bool follows = previous != SIZE_MAX && study->sample_subjects[previous] == subject;
        const txs_course *from =
            begun == 0 ? NULL : &own.items[dosing->usual->len > 1 ? 0 : begun - 1];
        if (from != NULL && isfinite(from->start) &&
            !(follows && study->sample_times[previous] == time)) {
            txs_sighting seen = {txs_elapsed(from->start, time),
                                 (size_t)(from - (const txs_course *)dosing->list->data),
                                 units->of_subject[subject], i};
            g_array_append_val(sightings, seen);
        }
        if (begun > 0 && follows && txs_courses_begun(own, study->sample_times[previous]) == 0) {
            g_array_append_val(baselines, previous);
        }
        previous = i;
    }
    dosing->visits = txs_visits_times(sightings);
    for (size_t v = 0; v < dosing->visits.count; v++) {
        g_ptr_array_add(dosing->samples, g_array_new(FALSE, FALSE, sizeof(size_t)));
    }
    for (size_t k = 0; k < sightings->len; k++) {
        const txs_sighting *seen = &g_array_index(sightings, txs_sighting, k);
        gssize visit = txs_dosing_visit(dosing, seen->time);
        if (visit >= 0) {
            g_array_append_val(dosing->samples->pdata[visit], seen->sample);
        }
    }
    g_ptr_array_add(dosing->samples, baselines);
}

static txs_dosing dosing_of(const txs_study *study, const txs_timeline *timeline,
                            size_t intervention, const txs_units *units, const bool *used)
{
    txs_dosing dosing = {.of_subject = g_new0(txs_courses, study->num_subjects),
                         .unknown = g_new0(bool, study->num_subjects),
                         .usual = txs_course_list_new(),
                         .samples = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
    g_autofree bool *members = g_new0(bool, study->num_subjects);
    for (size_t i = 0; i < study->num_samples; i++) {
        members[study->sample_subjects[i]] |= used[i];
    }
    list_courses(&dosing, study, timeline, intervention, members);
    txs_course_list_tidy(dosing.list);
    for (size_t c = dosing.list->len; c-- > 0;) {
        const txs_course *course = &g_array_index(dosing.list, txs_course, c);
        dosing.of_subject[course->subject].items = course;
        dosing.of_subject[course->subject].count++;
    }
    if (dosing.continuous) {
        find_usual_reading(&dosing, study, timeline, intervention, used);
    } else {
        find_usual(&dosing, study->num_subjects);
        find_visits(&dosing, study, units, used);
    }
    return dosing;
}

txs_dosing *txs_dosings_new(const txs_study *study, const txs_units *units, const bool *used)
{
    g_autoptr(txs_timeline) timeline = txs_timeline_new(study);
    txs_dosing *dosings = g_new(txs_dosing, study->num_interventions);
    for (size_t d = 0; d < study->num_interventions; d++) {
        dosings[d] = dosing_of(study, timeline, d, units, used);
    }
    return dosings;
}

txs_dosing *txs_dosings_recorded(const txs_study *study)
{
    g_autofree bool *all = memset(g_new(bool, study->num_samples), true, study->num_samples);
    g_auto(txs_units) units = txs_units_of(study, NULL, all);
    return txs_dosings_new(study, &units, all);
}

void txs_dosings_free(txs_dosing *dosings, size_t count)
{
    for (size_t d = 0; d < count; d++) {
        g_array_unref(dosings[d].list);
        g_array_unref(dosings[d].usual);
        g_ptr_array_unref(dosings[d].samples);
        g_free(dosings[d].of_subject);
        g_free(dosings[d].unknown);
        txs_knots_clear(&dosings[d].visits);
    }
    g_free(dosings);
}

gssize txs_dosing_visit(const txs_dosing *dosing, double since)
{
    if (dosing->visits.count == 0) {
        return -1;
    }
    size_t nearest = txs_knots_nearest(&dosing->visits, since);
    return txs_spans_agree(since, dosing->visits.at[nearest], visit_slip) ? (gssize)nearest : -1;
}
