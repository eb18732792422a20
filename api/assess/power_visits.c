#include "api/assess/power_visits.h"

#include "core/assess/power.h"
#include "core/base/numeric.h"

#include <math.h>

/* One subject's distinct times, and how many of them came before any intervention did. */
typedef struct {
    GArray *times;
    size_t baselines;
} follow_up;

static void follow_up_clear(void *data)
{
    g_array_unref(((follow_up *)data)->times);
}

/* Per subject, the start of its first course; infinite if it has none. */
static double *find_starts(const txs_study *study)
{
    double *starts = g_new(double, study->num_subjects);
    for (size_t s = 0; s < study->num_subjects; s++) {
        starts[s] = INFINITY;
    }
    for (size_t d = 0; d < study->num_interventions; d++) {
        const txs_intervention *given = &study->interventions[d];
        for (size_t c = 0; c < given->num_courses; c++) {
            double *start = &starts[given->courses[c].subject];
            *start = fmin(*start, given->courses[c].start);
        }
        for (size_t i = 1; given->readings != NULL && i < study->num_samples; i++) {
            size_t subject = study->sample_subjects[i];
            if (subject == study->sample_subjects[i - 1] &&
                fabs(given->readings[i] - given->readings[i - 1]) > 0) {
                starts[subject] = fmin(starts[subject], study->sample_times[i - 1]);
            }
        }
    }
    return starts;
}

static GArray *follow_subjects(const txs_study *study)
{
    g_autofree double *starts = find_starts(study);
    GArray *subjects = g_array_new(FALSE, FALSE, sizeof(follow_up));
    g_array_set_clear_func(subjects, follow_up_clear);
    for (size_t i = 0; i < study->num_samples; i++) {
        bool is_first = i == 0 || study->sample_subjects[i] != study->sample_subjects[i - 1];
        if (is_first) {
            follow_up next = {g_array_new(FALSE, FALSE, sizeof(double)), 0};
            g_array_append_val(subjects, next);
        }
        follow_up *own = &g_array_index(subjects, follow_up, subjects->len - 1);
        if (is_first || study->sample_times[i] > study->sample_times[i - 1]) {
            g_array_append_vals(own->times, &study->sample_times[i], 1);
            own->baselines += study->sample_times[i] <= starts[study->sample_subjects[i]];
        }
    }
    return subjects;
}

/* One of the values themselves, or NaN if there is none. Empties the list. */
static double take_middle(GArray *values)
{
    double *numbers = (double *)values->data;
    size_t count = values->len;
    if (count > 0) {
        txs_sort(numbers, count);
    }
    double middle = count > 0 ? numbers[count / 2] : NAN;
    g_array_set_size(values, 0);
    return middle;
}

/* Of the subjects with the median number of visits, the median time of each visit. */
static follow_up typical_of(const GArray *subjects)
{
    const follow_up *all = (const follow_up *)subjects->data;
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t s = 0; s < subjects->len; s++) {
        g_array_append_vals(values, &(double){all[s].times->len}, all[s].times->len > 1);
    }
    size_t visits = values->len > 0 ? (size_t)take_middle(values) : 0;
    follow_up typical = {g_array_new(FALSE, FALSE, sizeof(double)), 0};
    double first = 0;
    for (size_t v = 0; v < visits; v++) {
        for (size_t s = 0; s < subjects->len; s++) {
            const double *times = (const double *)all[s].times->data;
            if (all[s].times->len == visits) {
                g_array_append_vals(values, &(double){times[v] - (v > 0 ? times[0] : 0)}, 1);
            }
        }
        double time = first + take_middle(values);
        first = v == 0 ? time : first;
        g_array_append_val(typical.times, time);
    }
    for (size_t s = 0; s < subjects->len; s++) {
        size_t baselines = all[s].baselines;
        g_array_append_vals(values, &(double){(double)baselines},
                            baselines > 0 && baselines < MIN(visits, all[s].times->len));
    }
    typical.baselines = values->len > 0 ? (size_t)take_middle(values) : visits / 2;
    return typical;
}

static double usual_gap(const GArray *times)
{
    g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t v = 1; v < times->len; v++) {
        double gap = g_array_index(times, double, v) - g_array_index(times, double, v - 1);
        g_array_append_val(gaps, gap);
    }
    return take_middle(gaps);
}

void txs_power_spec_take_visits(json_t *spec, const txs_study *pilot)
{
    g_autoptr(GArray) subjects = follow_subjects(pilot);
    follow_up typical = typical_of(subjects);
    g_autoptr(GArray) own = typical.times;
    /* A pilot without repeated samples is refused once it is measured. */
    if (own->len == 0) {
        return;
    }
    size_t asked = txs_json_get_size(spec, "visits");
    size_t visits = asked > 0 ? asked : MIN(own->len, TXS_MOST_PLANNED_VISITS);
    double gap = usual_gap(own);
    json_t *times = json_array();
    for (size_t v = 0; v < visits; v++) {
        json_array_append_new(
            times,
            json_real(asked > 0 ? (double)v * gap
                                : g_array_index(own, double, v *(own->len - 1) / (visits - 1))));
    }
    json_object_set_new(spec, "times", times);
    json_object_del(spec, "visits");
    if (json_object_get(spec, "course") == NULL) {
        size_t baselines = asked > 0 ? asked / 2 : MAX(typical.baselines * visits / own->len, 1);
        json_object_update_missing_new(
            spec, json_pack("{s:o}", "baseline_visits", txs_json_size(baselines)));
    }
}
