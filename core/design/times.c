#include "core/design/times.h"

#include "core/base/numeric.h"
#include "core/design/form.h"

#include <math.h>
#include <string.h>

enum {
    CONTINUOUS_TIMES = 8
};

/* The study's visits for each scenario's courses. Those that only longer or shorter courses reached
 * are left out of the study's own question. */
static txs_knots own_times(const txs_design *design)
{
    size_t inputs = design->study->num_interventions;
    GArray *times = g_array_new(FALSE, FALSE, sizeof(double));
    g_autofree double *scratch = txs_zeros(design->terms.width);
    g_autofree txs_courses *usual = g_new0(txs_courses, inputs + 1);
    for (size_t k = 0; k < design->num_scenarios * inputs; k++) {
        size_t d = k % inputs;
        txs_courses courses = design->courses[k];
        const txs_dosing *dosing = &design->dosings[d];
        const txs_transfer *transfer = &design->terms.transfers[d];
        size_t count = dosing->continuous ? CONTINUOUS_TIMES : dosing->visits.count;
        usual[d] = txs_courses_in(dosing->usual);
        for (size_t v = 0; design->asked[d] && courses.count > 0 && v < count; v++) {
            double since =
                dosing->continuous ? (double)(v + 1) * design->recipe->step : dosing->visits.at[v];
            double time = txs_elapsed(-courses.items[0].start, since);
            if (txs_transfer_add(transfer, usual, since, 0, scratch) ||
                txs_transfer_add(transfer, design->courses + k - d, time, 0, scratch)) {
                g_array_append_val(times, time);
            }
        }
        usual[d] = (txs_courses){0};
    }
    return txs_knots_take(times);
}

bool txs_is_crossover(const txs_design *design, double period)
{
    return isfinite(period) && (design->scope.crossed != 0 ||
                                memchr(design->exposed, false, design->num_members) == NULL);
}

txs_knots txs_times_tested(const txs_design *design, double period)
{
    const GArray *given = design->question->times;
    g_auto(txs_knots) own = own_times(design);
    GArray *times = g_array_copy((GArray *)given);
    double last = given->len > 0 ? txs_quantile((double *)times->data, times->len, 1) : INFINITY;
    for (size_t d = 0; txs_is_crossover(design, period) && d < design->study->num_interventions;
         d++) {
        bool covered =
            design->asked[d] && last >= txs_courses_in(design->dosings[d].usual).items->end;
        last = covered ? INFINITY : last;
    }
    g_array_append_vals(times, own.at, (guint)txs_knots_below(&own, last));
    for (size_t k = 1; given->len + own.count == 0 && k <= CONTINUOUS_TIMES; k++) {
        double time = (double)k * design->recipe->step;
        g_array_append_val(times, time);
    }
    return txs_knots_take(times);
}

/* Whether everyone had gone on to another treatment at that visit. */
static bool is_overlaid(const txs_design *design, size_t d, size_t visit)
{
    const txs_study *study = design->study;
    const GArray *samples = design->dosings[d].samples->pdata[visit];
    bool overlaid = true;
    for (size_t k = 0; k < samples->len && overlaid; k++) {
        size_t sample = g_array_index(samples, size_t, k);
        overlaid = false;
        for (size_t e = 0; e < study->num_interventions; e++) {
            const txs_dosing *other = &design->dosings[e];
            overlaid |= e != d && (design->scope.crossed & TXS_INTERVENTION(e)) != 0 &&
                        txs_courses_dose(other->of_subject[study->sample_subjects[sample]],
                                         txs_dosing_time(other, study, sample)) != 0;
        }
    }
    return overlaid;
}

/* A later period is no follow-up if it belongs to another treatment, or has no carry-over. */
static bool is_follow_up(const txs_design *design, size_t scenario, size_t time)
{
    gssize lead = txs_design_lead(design, scenario);
    if (lead < 0 || design->dosings[lead].continuous) {
        return lead >= 0;
    }
    txs_courses courses = txs_design_courses(design, scenario)[lead];
    double now = design->times.at[time];
    size_t begun = txs_courses_begun(courses, now);
    if (begun == 0 || txs_elapsed(courses.items[begun - 1].end, now) <= 0) {
        return true;
    }
    const txs_course *last = &courses.items[begun - 1];
    size_t period = txs_period_of(design->form.period,
                                  txs_transfer_curve(&design->terms.transfers[lead], last->dose),
                                  now - last->start);
    gssize visit = txs_dosing_visit(&design->dosings[lead], now - courses.items->start);
    return !(visit >= 0 && is_overlaid(design, (size_t)lead, (size_t)visit)) &&
           period <= (design->form.carry_over == TXS_CARRY_OVER_ANY
                          ? SIZE_MAX
                          : design->form.carry_over == TXS_CARRY_OVER_ONE_PERIOD);
}

GArray *txs_times_reported(const txs_design *design)
{
    const GArray *given = design->question->times;
    g_auto(txs_knots) asked = txs_knots_take(g_array_copy((GArray *)given));
    GArray *reported = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t t = 0; t < design->times.count; t++) {
        double time = design->times.at[t];
        bool wanted = asked.count > 0 && asked.at[txs_knots_nearest(&asked, time)] == time;
        for (size_t s = 0; asked.count == 0 && s < design->num_scenarios && !wanted; s++) {
            wanted = is_follow_up(design, s, t);
        }
        g_array_append_vals(reported, &t, wanted);
    }
    for (size_t t = 0, found = reported->len; found == 0 && t < design->times.count; t++) {
        g_array_append_val(reported, t);
    }
    return reported;
}
