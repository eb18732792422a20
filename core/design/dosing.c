#include "core/design/dosing.h"

#include "core/base/numeric.h"
#include "core/design/curve.h"
#include "core/design/readings.h"

#include <math.h>
#include <string.h>

static const double ended_share = 0.4;   /* of the courses, for the usual one to have an end */
static const double regimen_slip = 0.15; /* of the time since the first start */
static const double visit_slip = 0.35;
static const double nearly_all = 0.8; /* of the courses, to count as nearly all */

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

static bool has_a_start(const GArray *list)
{
    bool found = false;
    for (size_t c = 0; c < list->len && !found; c++) {
        found = isfinite(g_array_index(list, txs_course, c).start);
    }
    return found;
}

static void list_courses(txs_dosing *dosing, const txs_study *study, const txs_timeline *timeline,
                         size_t intervention, const bool *members)
{
    const txs_intervention *item = &study->interventions[intervention];
    dosing->rest = txs_timeline_rest(timeline, intervention);
    dosing->list =
        !isnan(dosing->rest) && item->readings != NULL
            ? txs_courses_from_readings(study, timeline, intervention, members, dosing->unknown)
            : txs_course_list_new();
    for (size_t c = 0; c < item->num_courses; c++) {
        const txs_course *course = &item->courses[c];
        g_array_append_vals(dosing->list, course,
                            members[course->subject] && course->dose != item->rest);
    }
    /* If no course has a known start, only on against off can be learned. */
    dosing->continuous =
        isnan(dosing->rest) || (dosing->list->len > 0 && !has_a_start(dosing->list));
    if (dosing->continuous) {
        g_array_unref(dosing->list);
        dosing->list = chain_readings(study, timeline, intervention, members);
    }
}

static void index_courses(txs_dosing *dosing, size_t num_subjects)
{
    txs_course_list_tidy(dosing->list);
    memset(dosing->of_subject, 0, num_subjects * sizeof(txs_courses));
    for (size_t c = dosing->list->len; c-- > 0;) {
        const txs_course *course = &g_array_index(dosing->list, txs_course, c);
        dosing->of_subject[course->subject].items = course;
        dosing->of_subject[course->subject].count++;
    }
}

txs_dosing *txs_dosings_read(const txs_study *study, const bool *used)
{
    g_autoptr(txs_timeline) timeline = txs_timeline_new(study);
    g_autofree bool *members = g_new0(bool, study->num_subjects);
    for (size_t i = 0; i < study->num_samples; i++) {
        members[study->sample_subjects[i]] |= used[i];
    }
    txs_dosing *dosings = g_new(txs_dosing, study->num_interventions);
    for (size_t d = 0; d < study->num_interventions; d++) {
        dosings[d] =
            (txs_dosing){.of_subject = g_new(txs_courses, study->num_subjects),
                         .unknown = g_new0(bool, study->num_subjects),
                         .usual = txs_course_list_new(),
                         .samples = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                         .baselines = g_array_new(FALSE, FALSE, sizeof(size_t))};
        list_courses(&dosings[d], study, timeline, d, members);
        index_courses(&dosings[d], study->num_subjects);
    }
    return dosings;
}

void txs_dosing_keep(txs_dosing *dosing, size_t num_subjects, const bool *kept)
{
    txs_course *courses = (txs_course *)dosing->list->data;
    guint count = 0;
    for (guint c = 0; c < dosing->list->len; c++) {
        courses[count] = courses[c];
        count += kept[courses[c].subject];
    }
    g_array_set_size(dosing->list, count);
    index_courses(dosing, num_subjects);
}

txs_knots txs_dosing_levels(const txs_dosing *dosing, const txs_units *units)
{
    txs_courses all = txs_courses_in(dosing->list);
    GArray *doses = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t c = 0; !dosing->continuous && c < all.count; c++) {
        g_array_append_vals(doses, &all.items[c].dose,
                            c == 0 || all.items[c].dose != all.items[c - 1].dose);
    }
    txs_knots levels = txs_knots_take(doses);
    g_autofree txs_quorum *sharing = g_new0(txs_quorum, levels.count + 1);
    g_autofree size_t *courses = g_new0(size_t, levels.count + 1);
    for (size_t c = 0; levels.count > 0 && c < all.count; c++) {
        size_t level = txs_knots_below(&levels, all.items[c].dose);
        txs_quorum_add(&sharing[level], units->of_subject[all.items[c].subject]);
        courses[level]++;
    }
    size_t count = 0;
    size_t covered = 0;
    for (size_t k = 0; k < levels.count; k++) {
        if (txs_quorum_is_met(&sharing[k])) {
            levels.at[count++] = levels.at[k];
            covered += courses[k];
        }
    }
    bool levelled =
        count <= TXS_MOST_DOSE_LEVELS && (double)covered >= nearly_all * (double)all.count;
    levels.count = levelled ? count : 0;
    return levels;
}

void txs_dosing_pool(txs_dosing *dosing, const txs_units *units)
{
    g_auto(txs_knots) levels = txs_dosing_levels(dosing, units);
    txs_course *courses = (txs_course *)dosing->list->data;
    bool steady = levels.count > 1;
    double mean = 0;
    for (size_t c = 0; steady && c < dosing->list->len; c++) {
        steady = courses[c].dose == dosing->of_subject[courses[c].subject].items->dose;
        mean += courses[c].dose;
    }
    mean /= dosing->list->len;
    if (steady && mean != dosing->rest) {
        dosing->pooled = txs_knots_copy(&levels);
        for (size_t c = 0; c < dosing->list->len; c++) {
            courses[c].dose = mean;
        }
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

/* Whether a course's dose is above, at or below the first one's. */
static int step_of(txs_courses courses, size_t c)
{
    return (courses.items[c].dose > courses.items->dose) -
           (courses.items[c].dose < courses.items->dose);
}

static size_t count_keeping_to(const GArray *lists, txs_courses regimen)
{
    size_t keeping = 0;
    for (size_t k = 0; k < lists->len; k++) {
        txs_courses own = g_array_index(lists, txs_courses, k);
        bool keeps = true;
        for (size_t c = 0; c < regimen.count; c++) {
            keeps &= txs_spans_agree(own.items[c].start - own.items[0].start,
                                     regimen.items[c].start, regimen_slip) &&
                     step_of(own, c) == step_of(regimen, c);
        }
        keeping += keeps;
    }
    return keeping;
}

/* Keeps of each list its first course of this dose, if some list has one. */
static bool narrow_to_dose(GArray *lists, double dose)
{
    guint count = 0;
    for (guint k = 0; k < lists->len; k++) {
        txs_courses own = g_array_index(lists, txs_courses, k);
        size_t c = 0;
        while (c < own.count && own.items[c].dose != dose) {
            c++;
        }
        if (c < own.count) {
            g_array_index(lists, txs_courses, count++) = (txs_courses){own.items + c, 1};
        }
    }
    g_array_set_size(lists, count > 0 ? count : lists->len);
    return count > 0;
}

static bool has_mixed_doses(const txs_dosing *dosing)
{
    bool mixed = false;
    for (size_t c = 0; c < dosing->list->len && !mixed; c++) {
        const txs_course *course = &g_array_index(dosing->list, txs_course, c);
        mixed = course->dose != dosing->of_subject[course->subject].items->dose;
    }
    return mixed;
}

/* Returns whether only the courses of that dose count. */
static bool find_usual(txs_dosing *dosing, size_t num_subjects, double dose)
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
    if (2 * count_keeping_to(alike, txs_courses_in(dosing->usual)) > exposed->len) {
        return false;
    }
    bool narrowed = has_mixed_doses(dosing) && narrow_to_dose(exposed, dose);
    txs_course course = median_course(exposed, SIZE_MAX);
    g_array_append_val(g_array_set_size(dosing->usual, 0), course);
    return narrowed;
}

static double reading_at(const txs_dosing *dosing, const txs_study *study, size_t sample)
{
    txs_courses own = dosing->of_subject[study->sample_subjects[sample]];
    return own.items[txs_courses_begun(own, study->sample_times[sample]) - 1].dose;
}

static void describe_readings(txs_dosing *dosing, const txs_study *study, const bool *used)
{
    size_t count = 0;
    g_autofree double *doses = txs_zeros(study->num_samples);
    for (size_t i = 0; i < study->num_samples; i++) {
        if (used[i]) {
            doses[count++] = reading_at(dosing, study, i);
        }
    }
    double upper = txs_quantile(doses, count, 0.75);
    double median = txs_quantile(doses, count, 0.5);
    double most = txs_quantile(doses, count, 1);
    double least = txs_quantile(doses, count, 0);
    double rest = isnan(dosing->rest) ? median : dosing->rest;
    /* An input may only ever fall from where it rests. */
    double extreme = most == rest ? least : most;
    txs_course held = {0, 0, INFINITY, upper == median || upper == rest ? extreme : upper};
    g_array_append_val(dosing->usual, held);
    GArray *raised = g_array_new(FALSE, FALSE, sizeof(size_t));
    double way = held.dose - rest;
    for (size_t i = 0; i < study->num_samples; i++) {
        double along = used[i] ? (reading_at(dosing, study, i) - rest) / way : NAN;
        g_array_append_vals(raised, &i, along >= 1 || (along > 0 && held.dose == extreme));
        g_array_append_vals(dosing->baselines, &i, along <= 0);
    }
    g_ptr_array_add(dosing->samples, raised);
}

/* The course that a sample's time is counted from, or NULL. `dose` is NaN for any. */
static const txs_course *course_before(const txs_dosing *dosing, size_t subject, double time,
                                       double dose)
{
    txs_courses own = dosing->of_subject[subject];
    size_t begun = txs_courses_begun(own, time);
    while (begun > 0 && !isnan(dose) && own.items[begun - 1].dose != dose) {
        begun--;
    }
    return begun == 0 ? NULL : &own.items[dosing->usual->len > 1 ? 0 : begun - 1];
}

/* From its end on, a course of about the usual length counts as one of just that length. */
static double time_since(const txs_dosing *dosing, const txs_course *course, double time)
{
    double usual = txs_courses_in(dosing->usual).items->end;
    bool alike = dosing->usual->len == 1 &&
                 txs_spans_agree(txs_elapsed(course->start, course->end), usual, TXS_LENGTH_SLIP);
    return alike && time >= course->end ? txs_elapsed(-usual, txs_elapsed(course->end, time))
                                        : txs_elapsed(course->start, time);
}

static void find_visits(txs_dosing *dosing, const txs_study *study, const txs_units *units,
                        const bool *used, double dose)
{
    g_autoptr(GArray) sightings = txs_sightings_new();
    for (size_t i = 0, previous = SIZE_MAX; i < study->num_samples; i++) {
        size_t subject = study->sample_subjects[i];
        if (!used[i] || units->of_subject[subject] == TXS_NO_UNIT) {
            continue;
        }
        double time = txs_dosing_time(dosing, study, i);
        bool follows = previous != SIZE_MAX && study->sample_subjects[previous] == subject;
        double before = follows ? txs_dosing_time(dosing, study, previous) : NAN;
        const txs_course *from = course_before(dosing, subject, time, dose);
        if (from != NULL && isfinite(from->start) && before != time) {
            txs_sighting seen = {time_since(dosing, from, time),
                                 (size_t)(from - (const txs_course *)dosing->list->data),
                                 units->of_subject[subject], i, txs_sample_is_alone(study, i)};
            g_array_append_val(sightings, seen);
        }
        if (from != NULL && follows && course_before(dosing, subject, before, dose) == NULL) {
            g_array_append_val(dosing->baselines, previous);
        } else if (from == NULL && dosing->of_subject[subject].count > 0 &&
                   txs_sample_is_alone(study, i)) {
            g_array_append_val(dosing->baselines, i);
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
}

/* The usual course lasts through each visit at which nearly all the exposed were still under
 * theirs, as when the study ends before the later ones have run as long. */
static void lengthen_usual(txs_dosing *dosing, const txs_study *study)
{
    txs_course *usual = (txs_course *)dosing->usual->data;
    for (size_t v = 0; dosing->usual->len == 1 && v < dosing->visits.count; v++) {
        const GArray *samples = dosing->samples->pdata[v];
        size_t under = 0;
        for (size_t k = 0; k < samples->len; k++) {
            size_t i = g_array_index(samples, size_t, k);
            under += txs_courses_dose(dosing->of_subject[study->sample_subjects[i]],
                                      txs_dosing_time(dosing, study, i)) != 0;
        }
        usual->end = (double)under > nearly_all * samples->len
                         ? MAX(usual->end, dosing->visits.at[v])
                         : usual->end;
    }
}

void txs_dosing_describe(txs_dosing *dosing, const txs_study *study, const txs_units *units,
                         const bool *used, double dose)
{
    if (dosing->continuous) {
        describe_readings(dosing, study, used);
    } else {
        bool narrowed = find_usual(dosing, study->num_subjects, dose);
        find_visits(dosing, study, units, used, narrowed ? dose : NAN);
        lengthen_usual(dosing, study);
    }
}

txs_dosing *txs_dosings_new(const txs_study *study, const txs_units *units, const bool *used)
{
    txs_dosing *dosings = txs_dosings_read(study, used);
    for (size_t d = 0; d < study->num_interventions; d++) {
        txs_dosing_describe(&dosings[d], study, units, used, NAN);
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
        g_free(dosings[d].times);
        g_array_unref(dosings[d].baselines);
        txs_knots_clear(&dosings[d].pooled);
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

txs_courses *txs_subject_courses(const txs_dosing *dosings, size_t count, size_t subject)
{
    txs_courses *courses = g_new0(txs_courses, count + 1);
    for (size_t d = 0; d < count; d++) {
        courses[d] = dosings[d].of_subject[subject];
    }
    return courses;
}
