#include "core/design/observed.h"

#include "core/base/numeric.h"
#include "core/design/arms.h"

#include <math.h>
#include <string.h>

enum {
    TIMES_PER_BATCH = 32
};
static const double length_slip = 0.25;

/* A sum of changes from baseline, as a weight for each row. */
typedef struct {
    const txs_design *design;
    size_t scenario;
    size_t intervention;
    size_t visit; /* of the intervention's dosing */
    double since;
    double *weights;
    double doses;
} tally;

/* The first asked intervention that the scenario gives, or -1. */
static gssize lead_of(const txs_design *design, size_t scenario)
{
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        if (design->asked[d] && txs_design_courses(design, scenario)[d].count > 0) {
            return (gssize)d;
        }
    }
    return -1;
}

/* The series' visit that is the tally's, counted from `start`; or -1. */
static gssize find_visit(const tally *sum, const txs_series *series, double start)
{
    txs_knots times = {series->num_visits, series->times};
    size_t nearest = txs_knots_nearest(&times, start + sum->since);
    double since = txs_elapsed(start, series->times[nearest]);
    return txs_dosing_visit(&sum->design->dosings[sum->intervention], since) == (gssize)sum->visit
               ? (gssize)nearest
               : -1;
}

/* Adds the change from the mean of the visits up to `start`. False if there are none. */
static bool add_change(const tally *sum, size_t member, double start, size_t visit, double weight,
                       double *weights)
{
    const txs_series *series = sum->design->members[member];
    size_t baselines = 0;
    while (txs_elapsed(start, series->times[baselines]) <= 0) {
        baselines++;
    }
    double *own = weights + sum->design->first_rows[member];
    for (size_t v = 0; v < baselines; v++) {
        own[v] -= weight / (double)baselines;
    }
    own[visit] += baselines > 0 ? weight : 0;
    return baselines > 0;
}

/* Whether courses that the scenario lacks began between two times. For the controls it has none. */
static bool is_disturbed(const tally *sum, size_t member, bool control, double from, double to)
{
    const txs_design *design = sum->design;
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        txs_courses own = design->dosings[d].of_subject[design->members[member]->subject];
        bool foreign = control || txs_design_courses(design, sum->scenario)[d].count == 0;
        size_t before = isfinite(from) ? txs_courses_begun(own, from) : 0;
        if (foreign && !design->dosings[d].continuous && txs_courses_begun(own, to) > before) {
            return true;
        }
    }
    return false;
}

/* Whether the subject had all that the scenario gives, and with `only`, nothing else. */
static bool had_the_same(const txs_design *design, size_t scenario, size_t subject, bool only)
{
    bool same = true;
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        bool given = txs_design_courses(design, scenario)[d].count > 0;
        bool had = design->dosings[d].of_subject[subject].count > 0;
        same &= design->dosings[d].continuous || had == given || (had && !only);
    }
    return same;
}

/* Whether both scenarios give an intervention. The plain change has no controls for that. */
static bool has_background(const txs_design *design)
{
    bool found = false;
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        found |= !design->asked[d] && !design->dosings[d].continuous &&
                 txs_design_courses(design, TXS_TREATED)[d].count > 0;
    }
    return found;
}

static bool follows_scenario(const tally *sum, txs_courses own, double time)
{
    txs_courses asked = txs_design_courses(sum->design, sum->scenario)[sum->intervention];
    double asked_time = asked.items[0].start + sum->since;
    size_t begun = txs_courses_begun(own, time);
    if (begun == 0 || begun != txs_courses_begun(asked, asked_time)) {
        return false;
    }
    const txs_course *last = &own.items[begun - 1];
    const txs_course *wanted = &asked.items[begun - 1];
    bool ended = txs_elapsed(last->end, time) > 0;
    return txs_curve_pools(&sum->design->terms.curves[sum->intervention], last->dose,
                           wanted->dose) &&
           ended == (txs_elapsed(wanted->end, asked_time) > 0) &&
           (!ended ||
            txs_spans_agree(last->end - last->start, wanted->end - wanted->start, length_slip));
}

static bool is_host(const txs_design *design, size_t member, double level)
{
    return isnan(level) ||
           design->question->moderator->values[design->members[member]->subject] == level;
}

/* Writes the mean change of the controls over the days of a course that began at `start`. Returns
 * their number. */
static double weigh_controls(const tally *sum, double start, double level, double *weights)
{
    const txs_design *design = sum->design;
    double count = 0;
    memset(weights, 0, txs_design_num_rows(design) * sizeof(double));
    for (size_t m = 0; m < design->num_members; m++) {
        gssize visit = is_host(design, m, level) ? find_visit(sum, design->members[m], start) : -1;
        if (visit >= 0 &&
            !is_disturbed(sum, m, true, -INFINITY, design->members[m]->times[visit])) {
            count += add_change(sum, m, start, (size_t)visit, 1, weights);
        }
    }
    return count;
}

/* With `undisturbed`, only subjects who had nothing else before count, as in a first period. */
static void weigh_exposed(tally *sum, bool controlled, bool undisturbed, double level)
{
    const txs_design *design = sum->design;
    size_t rows = txs_design_num_rows(design);
    g_autofree double *controls = txs_zeros(rows);
    double controls_start = NAN;
    double num_controls = 0;
    for (size_t m = 0; m < design->num_members; m++) {
        const txs_series *series = design->members[m];
        txs_courses own = design->dosings[sum->intervention].of_subject[series->subject];
        double start = txs_courses_first_start(own);
        gssize visit =
            isfinite(start) && is_host(design, m, level) ? find_visit(sum, series, start) : -1;
        if (visit < 0 || !had_the_same(design, sum->scenario, series->subject, false) ||
            !follows_scenario(sum, own, series->times[visit]) ||
            is_disturbed(sum, m, false, undisturbed ? -INFINITY : start, series->times[visit])) {
            continue;
        }
        if (controlled && start != controls_start) {
            num_controls = weigh_controls(sum, controls_start = start, level, controls);
        }
        if ((!controlled || num_controls >= TXS_FEWEST_EXPOSED_UNITS) &&
            add_change(sum, m, start, (size_t)visit, 1, sum->weights)) {
            txs_add_scaled(sum->weights, controlled ? -1 / num_controls : 0, controls,
                           controlled ? rows : 0);
            sum->doses += own.items[0].dose;
        }
    }
}

/* Adds `sign` times the plain change under a scenario. False if no samples show it. */
static bool add_scenario(const txs_design *design, size_t scenario, double time, double level,
                         double sign, double *weights)
{
    gssize lead = lead_of(design, scenario);
    if (lead < 0) {
        return true;
    }
    const txs_dosing *dosing = &design->dosings[lead];
    const txs_course *asked = txs_design_courses(design, scenario)[lead].items;
    double since = txs_elapsed(asked->start, time);
    gssize visit = txs_dosing_visit(dosing, since);
    if (visit < 0 || !txs_spans_agree(since, dosing->visits.at[visit], 0.1)) {
        return since <= 0;
    }
    size_t rows = txs_design_num_rows(design);
    g_autofree double *own = txs_zeros(rows);
    tally sum = {design, scenario, (size_t)lead, (size_t)visit, since, own, 0};
    gssize other = lead_of(design, scenario == TXS_TREATED ? TXS_CONTROL : TXS_TREATED);
    bool controlled = design->terms.drift.count > 0 && (other < 0 || other == lead);
    weigh_exposed(&sum, controlled, true, level);
    if (sum.doses == 0) {
        weigh_exposed(&sum, controlled, false, level);
    }
    txs_add_scaled(weights, sum.doses != 0 ? sign * asked->dose / sum.doses : 0, own, rows);
    return sum.doses != 0;
}

/* False if no samples show the change at that time. */
static bool weigh_rows(const txs_design *design, size_t time, double *weights)
{
    const txs_question *question = design->question;
    bool shown = design->standings[TXS_TREATED * design->times.count + time] != TXS_EXTRAPOLATED &&
                 !has_background(design) &&
                 (question->moderator == NULL || question->moderator->levels != NULL);
    for (size_t side = question->moderator == NULL; side < 2 && shown; side++) {
        double level = question->moderator != NULL ? question->moderator_values[side] : NAN;
        double sign = side == 1 ? 1 : -1;
        shown = add_scenario(design, TXS_TREATED, design->times.at[time], level, sign, weights) &&
                add_scenario(design, TXS_CONTROL, design->times.at[time], level, -sign, weights);
    }
    return shown;
}

typedef struct {
    const txs_design *design;
    txs_control control;
    double *changes;
} observing;

/* Times go in batches, since they all read the same baselines. */
static bool observe_batch(void *data, size_t batch, GError **error)
{
    const observing *work = data;
    const txs_design *design = work->design;
    size_t taxa = design->panel->num_taxa;
    size_t rows = txs_design_num_rows(design);
    size_t first = batch * TIMES_PER_BATCH;
    size_t count = MIN(TIMES_PER_BATCH, design->num_reported - first);
    g_autofree double *weights = txs_zeros(count * rows);
    double *changes = work->changes + first * taxa;
    for (size_t t = 0; t < count && txs_control_check(work->control, error); t++) {
        double start =
            weigh_rows(design, design->reported[first + t], weights + t * rows) ? 0 : NAN;
        for (size_t j = 0; j < taxa; j++) {
            changes[t * taxa + j] = start;
        }
    }
    for (size_t m = 0; m < design->num_members && txs_control_check(work->control, error); m++) {
        txs_multiply(count, taxa, design->members[m]->num_visits,
                     TXS_PLAIN(weights + design->first_rows[m], rows),
                     TXS_PLAIN(design->members[m]->abundance, taxa), 1, changes, taxa);
    }
    return *error == NULL;
}

bool txs_observed_changes(const txs_design *design, double *changes, txs_control control,
                          GError **error)
{
    observing work = {design, control, changes};
    size_t batches = (design->num_reported + TIMES_PER_BATCH - 1) / TIMES_PER_BATCH;
    return txs_parallel_for(control, batches, observe_batch, &work, error);
}

/* The index into the samples of the scenario's lead, or -1. */
static gssize samples_index(const txs_design *design, size_t scenario, size_t time)
{
    gssize lead = lead_of(design, scenario);
    if (lead < 0 || design->dosings[lead].continuous) {
        return -1;
    }
    const txs_dosing *dosing = &design->dosings[lead];
    double start = txs_courses_first_start(txs_design_courses(design, scenario)[lead]);
    return time == SIZE_MAX ? (gssize)dosing->visits.count
                            : txs_dosing_visit(dosing, design->times.at[time] - start);
}

GArray *txs_scenario_samples(const txs_design *design, size_t scenario, size_t time)
{
    GArray *samples = g_array_new(FALSE, FALSE, sizeof(size_t));
    gssize index = samples_index(design, scenario, time);
    if (index < 0) {
        return samples;
    }
    gssize lead = lead_of(design, scenario);
    const txs_dosing *dosing = &design->dosings[lead];
    const GArray *all = dosing->samples->pdata[index];
    double asked = txs_design_courses(design, scenario)[lead].items->dose;
    for (size_t k = 0; k < all->len; k++) {
        size_t sample = g_array_index(all, size_t, k);
        size_t subject = design->study->sample_subjects[sample];
        g_array_append_vals(
            samples, &sample,
            had_the_same(design, scenario, subject, design->question->own_curves.pairs) &&
                txs_curve_pools(&design->terms.curves[lead],
                                dosing->of_subject[subject].items->dose, asked));
    }
    return samples;
}

GArray *txs_control_samples(const txs_design *design, const bool *used, size_t time)
{
    const txs_study *study = design->study;
    gssize lead = lead_of(design, TXS_TREATED);
    gssize other = lead_of(design, TXS_CONTROL);
    GArray *samples = other != lead ? txs_scenario_samples(design, TXS_CONTROL, time)
                                    : g_array_new(FALSE, FALSE, sizeof(size_t));
    gssize visit = other < 0 ? samples_index(design, TXS_TREATED, time) : -1;
    g_autofree double *starts = txs_arm_starts(study, design->dosings, design->asked);
    for (size_t i = 0, baseline = SIZE_MAX; visit >= 0 && i < study->num_samples; i++) {
        size_t subject = study->sample_subjects[i];
        double since = txs_elapsed(starts[subject], study->sample_times[i]);
        if (!used[i] || !isfinite(since) || !txs_design_is_untreated(design, subject)) {
            continue;
        }
        if (since > 0 && time != SIZE_MAX) {
            g_array_append_vals(samples, &i,
                                txs_dosing_visit(&design->dosings[lead], since) == visit);
        } else if (since > 0 && baseline != SIZE_MAX) {
            g_array_append_vals(samples, &baseline, study->sample_subjects[baseline] == subject);
        }
        baseline = since > 0 ? SIZE_MAX : i;
    }
    return samples;
}
