#include "core/design/alignment.h"

#include "core/base/numeric.h"

#include <math.h>

typedef struct {
    txs_dosing *dosings;
    const txs_study *study;
    const txs_calendar *calendar;
    double *switches; /* [visit]: the median of the starts and ends within it */
} aligning;

static txs_course *courses_of(const txs_dosing *dosing, size_t *count)
{
    *count = dosing->continuous ? 0 : dosing->list->len;
    return (txs_course *)dosing->list->data;
}

static double *find_switches(const aligning *work)
{
    size_t visits = work->calendar->middles.count;
    g_autoptr(GPtrArray) within = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (size_t v = 0; v < visits; v++) {
        g_ptr_array_add(within, g_array_new(FALSE, FALSE, sizeof(double)));
    }
    for (size_t d = 0, count = 0; d < work->study->num_interventions; d++) {
        const txs_course *courses = courses_of(&work->dosings[d], &count);
        for (size_t k = 0; k < 2 * count; k++) {
            double time = k % 2 == 0 ? courses[k / 2].start : courses[k / 2].end;
            gssize visit = txs_calendar_find(work->calendar, time);
            if (visit >= 0) {
                g_array_append_val(within->pdata[visit], time);
            }
        }
    }
    double *switches = txs_zeros(visits);
    for (size_t v = 0; v < visits; v++) {
        switches[v] = txs_middle_value(within->pdata[v]);
    }
    return switches;
}

static double moved(const aligning *work, double time)
{
    gssize visit = txs_calendar_find(work->calendar, time);
    return visit >= 0 ? work->switches[visit] : time;
}

/* Whether the subjects share their starts, and no course would shrink to nothing. */
static bool can_align(const aligning *work)
{
    GArray *starts = g_array_new(FALSE, FALSE, sizeof(double));
    bool kept = true;
    for (size_t d = 0, count = 0; d < work->study->num_interventions; d++) {
        const txs_course *courses = courses_of(&work->dosings[d], &count);
        for (size_t c = 0; c < count; c++) {
            double start = moved(work, courses[c].start);
            g_array_append_val(starts, start);
            kept &= courses[c].end == courses[c].start || moved(work, courses[c].end) > start;
        }
    }
    g_auto(txs_knots) distinct = txs_knots_take(starts);
    return kept && distinct.count <= work->calendar->middles.count;
}

/* A sample from the day of a switch goes with it. One from before it stays before it, and one from
 * after it keeps its distance. */
static double place(const aligning *work, txs_courses courses, double time)
{
    gssize visit = txs_calendar_find(work->calendar, time);
    if (visit < 0) {
        return time;
    }
    double placed = work->calendar->middles.at[visit];
    size_t begun = txs_courses_begun(courses, time);
    for (size_t k = 2 * (begun - (begun > 0)); k < 2 * MIN(begun + 1, courses.count); k++) {
        double own = k % 2 == 0 ? courses.items[k / 2].start : courses.items[k / 2].end;
        if (txs_calendar_find(work->calendar, own) == visit) {
            double after = txs_elapsed(own, time);
            double common = work->switches[visit];
            placed = after == 0        ? common
                     : after < 0       ? MIN(placed, common)
                     : placed > common ? placed
                                       : txs_elapsed(-common, after);
        }
    }
    return placed;
}

void txs_dosings_align(txs_dosing *dosings, const txs_study *study, const txs_calendar *calendar)
{
    bool slipped = false;
    for (size_t v = 0; v < calendar->middles.count; v++) {
        slipped |= calendar->days[v].most > calendar->days[v].least;
    }
    aligning work = {dosings, study, calendar, NULL};
    g_autofree double *switches = work.switches = slipped ? find_switches(&work) : NULL;
    if (!slipped || !can_align(&work)) {
        return;
    }
    for (size_t d = 0, count = 0; d < study->num_interventions; d++) {
        txs_dosing *dosing = &dosings[d];
        dosing->times = dosing->continuous ? NULL : txs_zeros(study->num_samples);
        for (size_t i = 0; dosing->times != NULL && i < study->num_samples; i++) {
            dosing->times[i] =
                place(&work, dosing->of_subject[study->sample_subjects[i]], study->sample_times[i]);
        }
        txs_course *courses = courses_of(dosing, &count);
        for (size_t c = 0; c < count; c++) {
            courses[c].start = moved(&work, courses[c].start);
            courses[c].end = moved(&work, courses[c].end);
        }
    }
}
