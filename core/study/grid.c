#include "core/study/grid.h"

#include "core/base/numeric.h"
#include "core/study/dose_column.h"

#include <math.h>

/* Absorbs the rounding of time / step, as in 0.3 / 0.1. */
static const double slack = 1e-9;
static const double max_merged_share = 0.05;
static const double max_moved_baselines = 0.34;
enum {
    MAX_STEPS_AHEAD = 1000 /* of a schedule, past the last visit */
};

typedef struct {
    bool switched;
    double rest;
    double *values;   /* [sample] */
    GArray **courses; /* [subject] of txs_course, NULL where it has none; NULL for a column */
} track;

struct txs_timeline {
    const txs_study *study;
    size_t *first_samples; /* [subject + 1] */
    track *tracks;         /* [intervention] */
};

static double between(double time, double start, double from, double end, double to)
{
    return end > start ? from + (to - from) * (time - start) / (end - start) : from;
}

static void fill_readings(const txs_timeline *timeline, const double *readings, track *filled)
{
    const txs_study *study = timeline->study;
    const double *times = study->sample_times;
    double rest =
        filled->switched ? filled->rest : txs_known_quantile(readings, study->num_samples, 0.5);
    for (size_t s = 0; s < study->num_subjects; s++) {
        size_t end = timeline->first_samples[s + 1];
        size_t before = end;
        size_t after = timeline->first_samples[s];
        for (size_t i = after; i < end; i++) {
            while (after < end && (after < i || isnan(readings[after]))) {
                after++;
            }
            before = after == i ? i : before;
            if (before == end) {
                filled->values[i] = after < end && !filled->switched ? readings[after] : rest;
            } else if (after == end || filled->switched) {
                filled->values[i] = readings[before];
            } else {
                filled->values[i] = between(times[i], times[before], readings[before], times[after],
                                            readings[after]);
            }
        }
    }
}

double txs_dose_between(const GArray *courses, double from, double to, double rest)
{
    double dose = rest;
    for (size_t c = 0; courses != NULL && c < courses->len; c++) {
        const txs_course *course = &g_array_index(courses, txs_course, c);
        bool reaches = course->end > from || course->start >= from;
        if (course->start < to && reaches && fabs(course->dose - rest) > fabs(dose - rest)) {
            dose = course->dose;
        }
    }
    return dose;
}

static int by_falling_dose(const void *left, const void *right)
{
    double first = fabs(((const txs_course *)left)->dose);
    double second = fabs(((const txs_course *)right)->dose);
    return (first < second) - (first > second);
}

/* How many of the ascending times are at most `time`. */
static size_t count_until(const double *times, size_t count, double time)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (times[middle] <= time) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

void txs_doses_between(const GArray *courses, const double *from, const double *to, size_t count,
                       double *doses, size_t stride)
{
    /* Each span is set once, by the strongest course that reaches it. skip[k] leads to the next
     * that is unset. */
    g_autofree size_t *skip = g_new(size_t, count + 1);
    for (size_t k = 0; k <= count; k++) {
        skip[k] = k;
    }
    for (size_t k = 0; k < count; k++) {
        doses[k * stride] = 0;
    }
    if (courses == NULL) {
        return;
    }
    g_autoptr(GArray) sorted = g_array_copy((GArray *)courses);
    txs_put_in_order(sorted, by_falling_dose);
    for (size_t c = 0; c < sorted->len; c++) {
        const txs_course *course = &g_array_index(sorted, txs_course, c);
        size_t end =
            count_until(from, count, MAX(course->start, nextafter(course->end, -INFINITY)));
        for (size_t k = count_until(to, count, course->start); k < end;) {
            if (skip[k] == k) {
                doses[k * stride] = course->dose;
                skip[k] = k + 1;
            }
            k = skip[k] = skip[skip[k]];
        }
    }
}

static void index_schedule(const txs_study *study, const txs_intervention *schedule, track *filled)
{
    filled->courses = g_new0(GArray *, study->num_subjects);
    for (size_t c = 0; c < schedule->num_courses; c++) {
        GArray **list = &filled->courses[schedule->courses[c].subject];
        *list = *list != NULL ? *list : g_array_new(FALSE, FALSE, sizeof(txs_course));
        g_array_append_val(*list, schedule->courses[c]);
    }
    const double *times = study->sample_times;
    g_autofree double *previous = g_new(double, study->num_samples);
    for (size_t i = 0, first = 0; i < study->num_samples; i++) {
        size_t subject = study->sample_subjects[i];
        previous[i] = i == first                ? nextafter(times[i], -INFINITY)
                      : times[i] > times[i - 1] ? times[i - 1]
                                                : previous[i - 1];
        if (i + 1 == study->num_samples || study->sample_subjects[i + 1] != subject) {
            txs_doses_between(filled->courses[subject], previous + first, times + first,
                              i + 1 - first, filled->values + first, 1);
            first = i + 1;
        }
    }
    for (size_t i = 0; i < study->num_samples; i++) {
        filled->values[i] = filled->values[i] != 0 ? filled->values[i] : schedule->rest;
    }
}

txs_timeline *txs_timeline_new(const txs_study *study)
{
    txs_timeline *timeline = g_new(txs_timeline, 1);
    *timeline = (txs_timeline){study, g_new0(size_t, study->num_subjects + 1),
                               g_new0(track, study->num_interventions)};
    for (size_t i = 0; i < study->num_samples; i++) {
        timeline->first_samples[study->sample_subjects[i] + 1]++;
    }
    for (size_t s = 0; s < study->num_subjects; s++) {
        timeline->first_samples[s + 1] += timeline->first_samples[s];
    }
    for (size_t d = 0; d < study->num_interventions; d++) {
        const double *readings = study->interventions[d].readings;
        track *filled = &timeline->tracks[d];
        filled->values = g_new0(double, study->num_samples);
        filled->rest =
            readings != NULL ? txs_column_rest(study, readings) : study->interventions[d].rest;
        filled->switched = !isnan(filled->rest);
        if (readings != NULL) {
            fill_readings(timeline, readings, filled);
        } else {
            index_schedule(study, &study->interventions[d], filled);
        }
    }
    return timeline;
}

void txs_timeline_free(txs_timeline *timeline)
{
    for (size_t d = 0; d < timeline->study->num_interventions; d++) {
        GArray **courses = timeline->tracks[d].courses;
        for (size_t s = 0; courses != NULL && s < timeline->study->num_subjects; s++) {
            g_clear_pointer(&courses[s], g_array_unref);
        }
        g_free(courses);
        g_free(timeline->tracks[d].values);
    }
    g_free(timeline->tracks);
    g_free(timeline->first_samples);
    g_free(timeline);
}

void txs_timeline_samples(const txs_timeline *timeline, size_t subject, size_t *first, size_t *end)
{
    *first = timeline->first_samples[subject];
    *end = timeline->first_samples[subject + 1];
}

double txs_timeline_rest(const txs_timeline *timeline, size_t intervention)
{
    return timeline->tracks[intervention].rest;
}

double txs_timeline_value(const txs_timeline *timeline, size_t intervention, size_t sample)
{
    return timeline->tracks[intervention].values[sample];
}

/* Whether any intervention starts or stops between two samples of one subject. */
static bool switches_between(const txs_timeline *timeline, size_t earlier, size_t later)
{
    const txs_study *study = timeline->study;
    double from = study->sample_times[earlier];
    double to = study->sample_times[later];
    for (size_t d = 0; from < to && d < study->num_interventions; d++) {
        const track *filled = &timeline->tracks[d];
        if (filled->courses == NULL) {
            if ((filled->values[earlier] == filled->rest) !=
                (filled->values[later] == filled->rest)) {
                return true;
            }
            continue;
        }
        const GArray *courses = filled->courses[study->sample_subjects[earlier]];
        for (size_t c = 0; courses != NULL && c < courses->len; c++) {
            const txs_course *course = &g_array_index(courses, txs_course, c);
            if ((course->start >= from && course->start < to) ||
                (course->end >= from && course->end < to)) {
                return true;
            }
        }
    }
    return false;
}

double txs_nearest_step(double time, double step)
{
    return floor(time / step + 0.5 + slack);
}

/* Two successive samples of a subject, at different times. */
typedef struct {
    double earlier;
    double later;
    bool ends_baseline;
} gap;

static GArray *list_gaps(const txs_timeline *timeline, const bool *used)
{
    const double *times = timeline->study->sample_times;
    GArray *gaps = g_array_new(FALSE, FALSE, sizeof(gap));
    for (size_t s = 0; s < timeline->study->num_subjects; s++) {
        size_t end = timeline->first_samples[s + 1];
        size_t previous = end;
        bool in_baseline = true;
        for (size_t i = timeline->first_samples[s]; i < end; i++) {
            if (used[i] && previous != end && times[i] > times[previous]) {
                gap found = {times[previous], times[i],
                             in_baseline && switches_between(timeline, previous, i)};
                in_baseline &= !found.ends_baseline;
                g_array_append_val(gaps, found);
            }
            previous = used[i] ? i : previous;
        }
    }
    return gaps;
}

/* A few baselines may fall on the step of the next sample, since they then move a step back. */
static bool step_keeps_samples_apart(const GArray *gaps, size_t num_samples, double step)
{
    double merged = 0;
    double baselines = 0;
    double merged_baselines = 0;
    for (size_t i = 0; i < gaps->len; i++) {
        const gap *pair = &g_array_index(gaps, gap, i);
        bool meet = txs_nearest_step(pair->earlier, step) == txs_nearest_step(pair->later, step);
        merged += meet && !pair->ends_baseline;
        baselines += pair->ends_baseline;
        merged_baselines += meet && pair->ends_baseline;
    }
    return merged < max_merged_share * (double)num_samples &&
           merged_baselines <= max_moved_baselines * baselines;
}

/* The largest round number below `limit`: 1, 2 or 5 times a power of ten, or a calendar unit. */
static double round_below(double limit)
{
    static const double calendar[] = {0.25, 3, 4, 6, 7, 12, 14, 24, 28, 30};
    static const double mantissas[] = {0.5, 1, 2, 5};
    double below = limit * (1 - slack);
    double best = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(mantissas); i++) {
        double candidate = mantissas[i] * pow(10, floor(log10(limit)));
        best = candidate < below ? MAX(best, candidate) : best;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(calendar); i++) {
        best = calendar[i] < below ? MAX(best, calendar[i]) : best;
    }
    return best;
}

double txs_timeline_choose_step(const txs_timeline *timeline, const bool *used)
{
    g_autoptr(GArray) gaps = list_gaps(timeline, used);
    if (gaps->len == 0) {
        return 1;
    }
    size_t num_samples = 0;
    for (size_t i = 0; i < timeline->study->num_samples; i++) {
        num_samples += used[i];
    }
    g_autofree double *widths = g_new(double, gaps->len);
    for (size_t i = 0; i < gaps->len; i++) {
        widths[i] = g_array_index(gaps, gap, i).later - g_array_index(gaps, gap, i).earlier;
    }
    txs_sort(widths, gaps->len);

    /* No step exceeds the usual gap, which would stretch a short series without merging it. A gap
     * that most samples keep counts as round. */
    double usual = widths[gaps->len / 2];
    size_t regular = 0;
    for (size_t i = 0; i < gaps->len; i++) {
        regular += fabs(widths[i] - usual) <= 1e-6 * usual;
    }
    double step = round_below(usual * (1 + 1e-6));
    if (2 * regular > gaps->len && usual > step * (1 + 1e-6)) {
        step = usual;
    }
    while (step > widths[0] && !step_keeps_samples_apart(gaps, num_samples, step)) {
        step = round_below(step);
    }
    return step;
}

bool txs_timeline_place(const txs_timeline *timeline, size_t subject, const bool *used, double step,
                        long *steps, GError **error)
{
    const txs_study *study = timeline->study;
    size_t end = timeline->first_samples[subject + 1];
    size_t next = end;
    double last = NAN;
    for (size_t i = end; i-- > timeline->first_samples[subject];) {
        steps[i] = TXS_DROPPED_STEP;
        if (!used[i]) {
            continue;
        }
        double nearest = txs_nearest_step(study->sample_times[i], step);
        last = isnan(last) ? nearest : last;
        if (!(fabs(nearest) < 1e15) || last - nearest >= TXS_MAX_STEPS_PER_SUBJECT) {
            return txs_add_fault(error, TXS_FIELD("prepare.step"), "too_many_steps",
                                 "With a step of %g, the subject %s spans more than %d steps. "
                                 "Give a larger time step.",
                                 step, study->subjects[subject], TXS_MAX_STEPS_PER_SUBJECT);
        }
        long placed = (long)nearest;
        if (next != end) {
            placed = MIN(placed, steps[next] - switches_between(timeline, i, next));
        }
        if (placed >= (long)nearest - 1) {
            steps[i] = placed;
            next = i;
        }
    }
    return true;
}

double txs_step_time(long index, double step)
{
    double per_unit = round(1 / step);
    return fabs(per_unit * step - 1) < slack ? (double)index / per_unit : (double)index * step;
}

/* The time that each step stands for: that of its sample, if it has one. So a sample from before a
 * course is a baseline, on whichever side of the start its step lies. */
static double *step_times(const txs_series *series, double step)
{
    double *times = g_new(double, series->num_exposure_steps);
    size_t visit = 0;
    for (size_t k = 0; k < series->num_exposure_steps; k++) {
        long index = series->steps[0] + (long)k;
        bool visited = visit < series->num_visits && series->steps[visit] == index;
        times[k] = visited ? series->times[visit++] : txs_step_time(index, step);
        times[k] = k > 0 ? MAX(times[k], times[k - 1]) : times[k];
    }
    return times;
}

static void expose_to_column(const txs_timeline *timeline, const track *filled,
                             const txs_series *series, const double *times, double step,
                             double *out, size_t stride)
{
    const double *taken = timeline->study->sample_times;
    size_t end = timeline->first_samples[series->subject + 1];
    size_t sample = timeline->first_samples[series->subject];
    for (size_t k = 0; k < series->num_exposure_steps; k++) {
        /* Past the last visit, samples that the model does not see still carry readings. */
        bool ahead = series->steps[0] + (long)k > series->steps[series->num_visits - 1];
        double reach = times[k] + (ahead ? (0.5 - slack) * step : 0);
        while (sample + 1 < end && taken[sample + 1] <= reach) {
            sample++;
        }
        out[k * stride] = filled->values[sample];
        if (!filled->switched && sample + 1 < end && taken[sample] < times[k]) {
            out[k * stride] = between(times[k], taken[sample], filled->values[sample],
                                      taken[sample + 1], filled->values[sample + 1]);
        }
    }
}

static double last_change(const txs_timeline *timeline, size_t subject)
{
    double last = timeline->study->sample_times[timeline->first_samples[subject + 1] - 1];
    for (size_t d = 0; d < timeline->study->num_interventions; d++) {
        GArray **courses = timeline->tracks[d].courses;
        for (size_t c = 0; courses && courses[subject] && c < courses[subject]->len; c++) {
            const txs_course *course = &g_array_index(courses[subject], txs_course, c);
            last = MAX(last, isfinite(course->end) ? course->end : course->start);
        }
    }
    return last;
}

void txs_timeline_expose(const txs_timeline *timeline, const size_t *interventions, size_t count,
                         double step, txs_series *series)
{
    long last_visit = series->steps[series->num_visits - 1];
    double ahead = ceil(last_change(timeline, series->subject) / step) + 2 - (double)last_visit;
    series->num_exposure_steps =
        (size_t)(last_visit - series->steps[0]) + 1 + (size_t)CLAMP(ahead, 0, MAX_STEPS_AHEAD);
    series->exposure = g_new0(double, MAX(series->num_exposure_steps * count, 1));
    series->earlier_exposure = g_new0(double, MAX(TXS_EARLIER_STEPS * count, 1));
    g_autofree double *times = step_times(series, step);
    g_autofree double *from = g_new(double, series->num_exposure_steps);
    for (size_t k = 0; k < series->num_exposure_steps; k++) {
        from[k] = k > 0 ? times[k - 1] : times[0] - step;
    }
    for (size_t d = 0; d < count; d++) {
        const track *filled = &timeline->tracks[interventions[d]];
        if (filled->courses == NULL) {
            expose_to_column(timeline, filled, series, times, step, series->exposure + d, count);
            for (size_t back = 0; back < TXS_EARLIER_STEPS; back++) {
                series->earlier_exposure[back * count + d] = series->exposure[d];
            }
            continue;
        }
        for (size_t back = 0; back < TXS_EARLIER_STEPS; back++) {
            double to = times[0] - (double)(back + 1) * step;
            series->earlier_exposure[back * count + d] =
                txs_dose_between(filled->courses[series->subject], to - step, to, 0);
        }
        txs_doses_between(filled->courses[series->subject], from, times, series->num_exposure_steps,
                          series->exposure + d, count);
    }
}

double txs_grid_bytes(const txs_study *study, double step)
{
    if (!(step > 0)) {
        return 0;
    }
    double latest = -INFINITY;
    for (size_t d = 0; d < study->num_interventions; d++) {
        for (size_t c = 0; c < study->interventions[d].num_courses; c++) {
            const txs_course *course = &study->interventions[d].courses[c];
            latest = MAX(latest, isfinite(course->end) ? course->end : course->start);
        }
    }
    double steps = 0;
    for (size_t first = 0, end = 0; first < study->num_samples; first = end) {
        while (end < study->num_samples &&
               study->sample_subjects[end] == study->sample_subjects[first]) {
            end++;
        }
        double last = study->sample_times[end - 1];
        steps += MIN((last - study->sample_times[first]) / step, TXS_MAX_STEPS_PER_SUBJECT) +
                 CLAMP((latest - last) / step, 0, MAX_STEPS_AHEAD) + TXS_EARLIER_STEPS;
    }
    return sizeof(double) * steps * (double)study->num_interventions;
}
