#include "core/community/outcome.h"

#include "core/base/numeric.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum {
    ELAPSED_KNOTS = 8
};

static txs_outcome *plain_outcome(const txs_design *design, const txs_measures *measures,
                                  txs_measure measure)
{
    return txs_outcome_of_measure(&measures->kinds[measure], txs_design_prepared(design),
                                  measures->values[measure]);
}

static bool has_untreated_controls(const txs_design *design)
{
    bool controlled = design->form.timed;
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        controlled &= !design->asked[d] ||
                      (!design->dosings[d].continuous && txs_count_controls(design, d) > 0);
    }
    return controlled;
}

/* A new list of double: the mean of each unit that has a value in these rows. */
static GArray *unit_means(const txs_design *design, const txs_outcome *outcome, const GArray *rows)
{
    g_autofree double *sums = txs_zeros(design->units.count);
    g_autofree double *counts = txs_zeros(design->units.count);
    for (size_t k = 0; k < rows->len; k++) {
        size_t row = g_array_index(rows, size_t, k);
        const double *value = outcome->values[design->rows[row].sample];
        sums[txs_row_unit(design, row)] += value != NULL ? *value : 0;
        counts[txs_row_unit(design, row)] += value != NULL;
    }
    GArray *means = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t u = 0; u < design->units.count; u++) {
        double mean = sums[u] / MAX(counts[u], 1);
        g_array_append_vals(means, &mean, counts[u] > 0);
    }
    return means;
}

txs_distance_use txs_distance_use_of(const txs_design *design, const txs_sides *sides,
                                     const txs_measures *measures)
{
    g_autoptr(txs_outcome) outcome = plain_outcome(design, measures, TXS_FROM_BASELINE);
    bool followed = false;
    for (size_t m = 0; m < design->num_members; m++) {
        size_t known = 0;
        for (size_t i = design->first_rows[m]; i < design->first_rows[m + 1]; i++) {
            known += outcome->values[design->rows[i].sample] != NULL;
        }
        followed |= design->exposed[m] && known > 1;
    }
    bool baselines = sides->before.treated->len > 0 && sides->before.controls->len > 0;
    return !followed                                     ? TXS_DISTANCE_MISSING
           : baselines && has_untreated_controls(design) ? TXS_DISTANCE_TESTED
                                                         : TXS_DISTANCE_DESCRIBED;
}

void txs_describe_distance(txs_evidence *evidence, const txs_design *design, const txs_sides *sides,
                           const txs_measures *measures)
{
    g_autoptr(txs_outcome) outcome = plain_outcome(design, measures, TXS_FROM_BASELINE);
    /* An input that varies continuously makes nobody the treated. */
    bool sided = !design->dosings[txs_design_first_asked(design)].continuous;
    evidence->overall->p = NAN;
    evidence->claim.causal = false;
    for (size_t t = 0; t < evidence->num_times; t++) {
        g_autoptr(GArray) means = unit_means(design, outcome, sides->at[t].treated);
        const double *values = (const double *)(const void *)means->data;
        size_t count = sided ? means->len : 0;
        double mean = count > 0 ? txs_mean(values, count) : NAN;
        double se = count > 1 ? gsl_stats_sd(values, 1, count) / sqrt((double)count) : NAN;
        evidence->effects[t] = (txs_effect){.effect = mean, .se = se, .p = NAN, .observed = mean};
        evidence->times[t].df = count > 1 ? (double)count - 1 : NAN;
        evidence->times[t].extrapolated = 0;
    }
}

/* [row]: the time since the first of its subject's visits that has a value. */
static double *times_since_first(const txs_design *design, const txs_outcome *outcome)
{
    double *elapsed = txs_zeros(txs_design_num_rows(design));
    for (size_t m = 0; m < design->num_members; m++) {
        const txs_series *series = design->members[m];
        double first = NAN;
        for (size_t v = 0; v < series->num_visits; v++) {
            first = isnan(first) && outcome->values[series->samples[v]] != NULL ? series->times[v]
                                                                                : first;
            elapsed[design->first_rows[m] + v] = fmax(txs_elapsed(first, series->times[v]), 0);
        }
    }
    return elapsed;
}

/* The distance leaps from zero and then grows with the time since the baseline, whenever that was.
 */
static void add_growth(txs_outcome *outcome, const txs_design *design, const double *elapsed)
{
    size_t rows = txs_design_num_rows(design);
    g_autofree double *later = txs_zeros(rows);
    size_t count = 0;
    for (size_t i = 0; i < rows; i++) {
        later[count] = elapsed[i];
        count += elapsed[i] > 0;
    }
    g_auto(txs_knots) knots =
        txs_knots_at_quantiles(later, count, CLAMP(count / design->num_members, 2, ELAPSED_KNOTS));
    outcome->num_terms = knots.count;
    outcome->terms = txs_zeros(design->study->num_samples * knots.count);
    for (size_t i = 0; i < rows; i++) {
        txs_knots_add(&knots, elapsed[i], elapsed[i] > 0,
                      outcome->terms + design->rows[i].sample * knots.count);
    }
}

/* Whether most of the exposed show how far they moved before the start. */
static bool has_second_baselines(const txs_design *design, const double *elapsed)
{
    size_t exposed = 0;
    size_t shown = 0;
    for (size_t m = 0; m < design->num_members; m++) {
        bool second = false;
        for (size_t i = design->first_rows[m]; i < design->first_rows[m + 1]; i++) {
            second |= elapsed[i] > 0 && txs_row_is_baseline(design, i);
        }
        exposed += design->exposed[m];
        shown += design->exposed[m] && second;
    }
    return 2 * shown > exposed;
}

/* The first distance is 0 however volatile a subject is. Without it, a subject's level is how far
 * it moves anyway. */
static void drop_first_visits(txs_outcome *outcome, const txs_design *design, const double *elapsed)
{
    for (size_t i = 0; i < txs_design_num_rows(design); i++) {
        if (elapsed[i] == 0) {
            outcome->values[design->rows[i].sample] = NULL;
        }
    }
}

txs_outcome *txs_measure_outcome(const txs_design *design, const txs_measures *measures,
                                 txs_measure measure)
{
    txs_outcome *outcome = plain_outcome(design, measures, measure);
    if (measure == TXS_FROM_BASELINE && has_untreated_controls(design)) {
        g_autofree double *elapsed = times_since_first(design, outcome);
        add_growth(outcome, design, elapsed);
        if (has_second_baselines(design, elapsed)) {
            drop_first_visits(outcome, design, elapsed);
        }
    }
    return outcome;
}
