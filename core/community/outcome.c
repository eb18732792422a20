#include "core/community/outcome.h"

#include "core/base/numeric.h"

#include <math.h>

enum {
    ELAPSED_KNOTS = 8
};

bool txs_measure_is_testable(const txs_design *design, txs_measure measure)
{
    bool controlled = design->form.timed;
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        controlled &= !design->asked[d] ||
                      (!design->dosings[d].continuous && txs_count_controls(design, d) > 0);
    }
    return controlled || measure != TXS_FROM_BASELINE;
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
    txs_outcome *outcome = txs_outcome_of_measure(
        &measures->kinds[measure], txs_design_prepared(design), measures->values[measure]);
    if (measure != TXS_FROM_BASELINE) {
        return outcome;
    }
    g_autofree double *elapsed = times_since_first(design, outcome);
    if (txs_measure_is_testable(design, measure)) {
        add_growth(outcome, design, elapsed);
        if (has_second_baselines(design, elapsed)) {
            drop_first_visits(outcome, design, elapsed);
        }
        return outcome;
    }
    /* Only described, it counts from 0, and not from the mean of that and the later baselines. */
    for (size_t i = 0; i < txs_design_num_rows(design); i++) {
        txs_design_row row = design->rows[i];
        if (elapsed[i] > 0 && txs_row_is_baseline(design, i)) {
            outcome->values[row.sample] = NULL;
        }
    }
    return outcome;
}
