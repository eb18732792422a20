#include "core/select/safeguards.h"

#include "core/base/numeric.h"
#include "core/model/further_term.h"
#include "core/select/multiplicity.h"
#include "core/select/shift.h"
#include "core/select/thresholds.h"

#include <math.h>

/* Marks each exposed subject's last baseline, if it has an earlier one, in marks[row]. Returns the
 * number of units so marked. */
static size_t mark_last_baselines(const txs_design *design, double *marks)
{
    g_autofree bool *marked = g_new0(bool, design->num_members);
    for (size_t m = 0; m < design->num_members; m++) {
        const txs_series *series = design->members[m];
        size_t baselines = 0;
        while (baselines < series->num_visits &&
               txs_elapsed(txs_design_start(design, m), series->times[baselines]) <= 0) {
            baselines++;
        }
        marked[m] = design->exposed[m] && baselines >= 2;
        if (marked[m]) {
            marks[design->first_rows[m] + baselines - 1] = 1;
        }
    }
    return txs_design_count_units(design, marked);
}

/* A drug given for a dysbiosis seems to cure it. Such a study shows a response to a made-up course
 * over the last baseline. */
static bool check_indication(txs_design *design, txs_curves *curves, txs_control control,
                             GError **error)
{
    size_t taxa = design->panel->num_taxa;
    g_autofree double *marks = txs_zeros(txs_design_num_rows(design));
    g_auto(txs_estimates) made_up = {0};
    if (mark_last_baselines(design, marks) < TXS_FEWEST_EXPOSED_UNITS ||
        !txs_estimate_further_term(&made_up, curves, marks, control, error) || made_up.count == 0) {
        return *error == NULL;
    }
    g_autofree double *p_values = txs_zeros(taxa);
    for (size_t j = 0; j < taxa; j++) {
        p_values[j] = txs_t_test(made_up.effects[j], made_up.variances[j], made_up.freedoms[0]);
    }
    double p = txs_simes(p_values, taxa);
    if (p < TXS_INDICATED_P) {
        g_autofree char *names = txs_design_words(design, SIZE_MAX);
        design->causal = false;
        txs_diagnose(
            design->findings, TXS_WARNING, TXS_NOWHERE, "differed_before",
            "The exposed had already changed at their last sample before %s (p = %.1g), as "
            "when it is given for a disturbance. A return to normal would look like an "
            "effect, so the result says what changed, not what %s caused.",
            names, p, names);
    }
    return true;
}

/* The first arm is those who start with the treated scenario's interventions: at all if some never
 * do, and else early. */
static bool *find_first_arm(const txs_design *design)
{
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(double));
    bool all_start = true;
    size_t lead = 0;
    while (!design->asked[lead]) {
        lead++;
    }
    for (size_t m = 0; m < design->num_members; m++) {
        double start =
            txs_courses_first_start(design->dosings[lead].of_subject[design->members[m]->subject]);
        g_array_append_val(starts, start);
        all_start &= start < INFINITY;
    }
    g_autoptr(GArray) sorted = g_array_copy(starts);
    double latest = all_start ? txs_middle_value(sorted) : G_MAXDOUBLE;
    bool *first = g_new0(bool, design->num_members);
    for (size_t m = 0; m < design->num_members; m++) {
        first[m] = g_array_index(starts, double, m) <= latest;
    }
    return first;
}

/* Welch's test of the arms' first samples, with a unit's subjects averaged. NaN without two arms.
 */
static double *compare_baselines(const txs_design *design)
{
    size_t taxa = design->panel->num_taxa;
    g_autofree bool *first_arm = find_first_arm(design);
    g_autofree double *sums = txs_zeros(2 * taxa);
    g_autofree double *squares = txs_zeros(2 * taxa);
    double counts[2] = {0};
    for (size_t k = 0; k < 2 * design->units.count; k++) {
        size_t arm = k % 2;
        g_autofree double *own = txs_zeros(taxa);
        double mates = 0;
        for (size_t m = design->first_members[k / 2]; m < design->first_members[k / 2 + 1]; m++) {
            bool counts_here =
                first_arm[m] == arm && design->members[m]->times[0] <= txs_design_start(design, m);
            txs_add_scaled(own, 1, design->members[m]->abundance, counts_here ? taxa : 0);
            mates += counts_here;
        }
        if (mates > 0) {
            txs_add_scaled(sums + arm * taxa, 1 / mates, own, taxa);
            txs_add_products(squares + arm * taxa, 1 / (mates * mates), own, own, taxa);
            counts[arm]++;
        }
    }
    double *p_values = txs_zeros(taxa);
    for (size_t j = 0; j < taxa; j++) {
        double means[2];
        double variances[2];
        for (size_t arm = 0; arm < 2; arm++) {
            means[arm] = sums[arm * taxa + j] / counts[arm];
            variances[arm] =
                MAX(squares[arm * taxa + j] / counts[arm] - means[arm] * means[arm], 0) /
                (counts[arm] - 1);
        }
        /* The smaller arm's degrees of freedom are safe where one arm lacks the taxon altogether.
         */
        double freedom = MIN(counts[0], counts[1]) - 1;
        p_values[j] = freedom > 0
                          ? txs_t_test(means[1] - means[0], variances[0] + variances[1], freedom)
                          : NAN;
    }
    return p_values;
}

/* Near zero a taxon cannot follow a drift downwards, so arms that start apart do not drift in
 * parallel. */
static void check_floor(txs_design *design, const double *p_values, bool *causal)
{
    size_t taxa = design->panel->num_taxa;
    g_autofree double *slopes = txs_shift_slopes(design);
    double differing = 0;
    double near_zero = 0;
    for (size_t j = 0; j < taxa; j++) {
        differing += p_values[j] < TXS_BASELINE_P;
        near_zero += slopes[j] < TXS_NEAR_ZERO_SLOPE;
    }
    if (differing < TXS_WIDELY_SHARE * (double)taxa ||
        near_zero < TXS_MANY_NEAR_ZERO * (double)taxa) {
        return;
    }
    for (size_t j = 0; j < taxa; j++) {
        causal[j] = slopes[j] >= TXS_NEAR_ZERO_SLOPE;
    }
    design->causal = false;
    txs_diagnose(
        design->findings, TXS_WARNING, TXS_NOWHERE, "arms_differ",
        "The arms differed in %.0f of %zu taxa from the start, and %.0f taxa are often near "
        "zero, where a drift that all share moves the arms unequally. For those the result "
        "does not claim a cause; each taxon's `causal` says which.",
        differing, taxa, near_zero);
}

bool txs_safeguards_apply(txs_design *design, txs_curves *curves, txs_control control, bool *causal,
                          GError **error)
{
    size_t taxa = design->panel->num_taxa;
    bool compares = txs_design_count_units(design, design->exposed) > 0;
    if (compares && design->causal && !check_indication(design, curves, control, error)) {
        return false;
    }
    for (size_t j = 0; j < taxa; j++) {
        causal[j] = design->causal;
    }
    if (!compares) {
        return true;
    }
    g_autofree double *p_values = compare_baselines(design);
    double p = txs_simes(p_values, taxa);
    if (design->question->randomised && p < TXS_BASELINE_P) {
        txs_diagnose(
            design->findings, TXS_BLOCKER, TXS_FIELD("randomised"), "baselines_differ",
            "The arms already differ at their first samples (p = %.1g), which randomisation "
            "does not explain. With randomised, that difference would pass for an effect. "
            "Set it to false.",
            p);
    }
    if (design->causal && isfinite(design->panel->floor)) {
        check_floor(design, p_values, causal);
    }
    return true;
}
