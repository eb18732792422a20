#include "core/select/safeguards.h"

#include "core/base/numeric.h"
#include "core/model/estimates.h"
#include "core/model/residuals.h"
#include "core/select/multiplicity.h"
#include "core/select/shift.h"
#include "core/select/thresholds.h"

#include <math.h>

typedef struct {
    const txs_curves *curves;
    double *baseline_p; /* [taxon] */
    txs_taxon_review *taxa;
} abundances;

/* Marks each exposed subject's last baseline, if it has an earlier one, in marks[row]. Returns the
 * number of units so marked. */
static size_t mark_last_baselines(const txs_design *design, double *marks)
{
    g_autofree bool *marked = g_new0(bool, design->num_members);
    for (size_t m = 0; m < design->num_members; m++) {
        size_t baselines = 0;
        while (baselines < design->members[m]->num_visits &&
               txs_row_is_baseline(design, design->first_rows[m] + baselines)) {
            baselines++;
        }
        marked[m] = design->exposed[m] && baselines >= 2;
        if (marked[m]) {
            marks[design->first_rows[m] + baselines - 1] = 1;
        }
    }
    return txs_design_count_units(design, marked);
}

/* Turns a term into what the fitted ones leave of it, of length 1. False if that is nothing. */
static bool make_axis(const txs_curves *curves, double *term)
{
    size_t rows = txs_design_num_rows(curves->design);
    size_t rank = curves->span.rank;
    double whole = txs_dot(term, term, rows);
    txs_whiten_all(&curves->covariance, curves->design, term, 1);
    g_autofree double *parts = txs_zeros(rank);
    txs_multiply(1, rank, rows, TXS_PLAIN(term, rows), TXS_PLAIN(curves->axes, rank), 0, parts,
                 rank);
    txs_multiply(rows, 1, rank, TXS_PLAIN(curves->axes, rank), TXS_PLAIN(parts, 1), -1, term, 1);
    bool left = txs_dot(term, term, rows) > TXS_REPEATED_BELOW * whole;
    txs_normalise_rows(term, 1, rows);
    return left;
}

/* Simes' p-value for the residuals along such an axis. Each taxon's variance is the larger of the
 * units' and the model's. */
static double test_along(const txs_curves *curves, const double *axis)
{
    const txs_design *design = curves->design;
    size_t taxa = curves->num_taxa;
    g_autofree double *scores = txs_zeros(taxa);
    g_autofree double *variances = txs_zeros(taxa);
    g_autofree double *parts = txs_zeros(design->units.count * taxa);
    g_autofree double *residuals = txs_unit_rows_new(design, taxa);
    g_autofree double *shares = txs_zeros(design->units.count);
    for (size_t u = 0; u < design->units.count; u++) {
        const double *along = axis + txs_unit_first_row(design, u);
        size_t rows = txs_unit_num_rows(design, u);
        shares[u] = txs_dot(along, along, rows);
        txs_unit_residuals(curves, u, (txs_taxon_block){0, taxa}, residuals);
        for (size_t i = 0; i < rows; i++) {
            txs_add_scaled(parts + u * taxa, along[i], residuals + i * taxa, taxa);
        }
        txs_add_scaled(scores, 1, parts + u * taxa, taxa);
    }
    for (size_t u = 0; u < design->units.count; u++) {
        txs_add_scaled(parts + u * taxa, -shares[u], scores, taxa);
        txs_add_products(variances, 1 / (1 - shares[u]), parts + u * taxa, parts + u * taxa, taxa);
    }
    double concentration = txs_dot(shares, shares, design->units.count);
    g_autofree double *own = txs_zeros(taxa);
    for (size_t j = 0; j < taxa; j++) {
        double model =
            (curves->variances[j] * curves->df - scores[j] * scores[j]) / (curves->df - 1);
        own[j] = txs_t_test(scores[j], fmax(variances[j], model),
                            MIN(2 / concentration, curves->df - 1));
    }
    return txs_simes(own, taxa);
}

/* A drug given for a dysbiosis seems to cure it. Such a study shows a response to a made-up course
 * over the last baseline. */
static void check_indication(txs_review *review, const void *evidence)
{
    const txs_curves *curves = ((const abundances *)evidence)->curves;
    g_autofree double *marks = txs_zeros(txs_design_num_rows(review->design));
    bool testable = review->inference == TXS_SHOWS_CAUSE && curves->df >= 2 &&
                    mark_last_baselines(review->design, marks) >= TXS_FEWEST_EXPOSED_UNITS &&
                    make_axis(curves, marks);
    double p = testable ? test_along(curves, marks) : NAN;
    if (p < TXS_INDICATED_P) {
        g_autofree char *names = txs_design_words(review->design, SIZE_MAX);
        txs_review_report(
            review,
            "The exposed had already changed at their last sample before %s (p = %.1g), as "
            "when it is given for a disturbance. A return to normal would look like an "
            "effect, so the result says what changed, not what %s caused.",
            names, p, names);
    }
}

/* The first arm is those who start with the treated scenario's interventions: at all if some never
 * do, and else early. */
static bool *find_first_arm(const txs_design *design)
{
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(double));
    bool all_start = true;
    size_t lead = txs_design_first_asked(design);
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
static double *compare_baselines(const txs_curves *curves)
{
    const txs_design *design = curves->design;
    size_t taxa = curves->num_taxa;
    g_autofree bool *first_arm = find_first_arm(design);
    g_autofree double *sums = txs_zeros(2 * taxa);
    g_autofree double *squares = txs_zeros(2 * taxa);
    double counts[2] = {0};
    double latest = -INFINITY;
    for (size_t m = 0; m < design->num_members; m++) {
        latest = design->exposed[m] && txs_row_is_baseline(design, design->first_rows[m])
                     ? MAX(latest, design->members[m]->times[0])
                     : latest;
    }
    for (size_t k = 0; k < 2 * design->units.count; k++) {
        size_t arm = k % 2;
        g_autofree double *own = txs_zeros(taxa);
        double mates = 0;
        for (size_t m = design->first_members[k / 2]; m < design->first_members[k / 2 + 1]; m++) {
            const double *values = curves->outcome->values[design->members[m]->samples[0]];
            bool counts_here = first_arm[m] == arm && values != NULL &&
                               txs_row_is_baseline(design, design->first_rows[m]) &&
                               design->members[m]->times[0] <= latest;
            txs_add_scaled(own, 1, values, counts_here ? taxa : 0);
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
        double df = MIN(counts[0], counts[1]) - 1;
        p_values[j] =
            df > 0 ? txs_t_test(means[1] - means[0], variances[0] + variances[1], df) : NAN;
    }
    return p_values;
}

static void check_randomisation(txs_review *review, const void *evidence)
{
    const abundances *seen = evidence;
    double p = txs_simes(seen->baseline_p, seen->curves->num_taxa);
    if (review->design->question->randomised && p < TXS_BASELINE_P) {
        txs_diagnostic *finding = txs_review_report(
            review,
            "The arms already differ at their first samples (p = %.1g), which randomisation does "
            "not "
            "explain. Taken as randomised, that difference would pass for an effect.",
            p);
        txs_recommend(finding, "randomised", g_variant_new_boolean(false));
    }
}

/* Near zero a taxon cannot follow a drift downwards, so arms that start apart do not drift in
 * parallel. */
static void check_floor(txs_review *review, const void *evidence)
{
    const abundances *seen = evidence;
    size_t taxa = seen->curves->num_taxa;
    double differing = 0;
    for (size_t j = 0; j < taxa; j++) {
        differing += seen->baseline_p[j] < TXS_BASELINE_P;
    }
    if (review->inference != TXS_SHOWS_CAUSE || seen->curves->outcome->ids == NULL ||
        !isfinite(review->design->panel->floor) || differing < TXS_WIDELY_SHARE * (double)taxa) {
        return;
    }
    g_autofree double *slopes = txs_shift_slopes(review->design);
    double near_zero = 0;
    for (size_t j = 0; j < taxa; j++) {
        near_zero += slopes[j] < TXS_NEAR_ZERO_SLOPE;
    }
    if (near_zero < TXS_MANY_NEAR_ZERO * (double)taxa) {
        return;
    }
    for (size_t j = 0; j < taxa; j++) {
        seen->taxa[j].causal = slopes[j] >= TXS_NEAR_ZERO_SLOPE;
    }
    txs_review_report(
        review,
        "The arms differed in %.0f of %zu taxa from the start, and %.0f taxa are often near "
        "zero, where a drift that all share moves the arms unequally. For those the result "
        "does not claim a cause; the table of taxa marks them.",
        differing, taxa, near_zero);
}

static const txs_guard safeguards[] = {
    {"baselines_differ", TXS_BLOCKER, "randomised", TXS_SHOWS_CAUSE, check_randomisation},
    {"differed_before", TXS_WARNING, NULL, TXS_SHOWS_CHANGE, check_indication},
    {"arms_differ", TXS_WARNING, NULL, TXS_SHOWS_CHANGE, check_floor},
    {0},
};

txs_taxon_review *txs_safeguards_run(txs_review *review, const txs_curves *curves)
{
    txs_taxon_review *taxa = g_new0(txs_taxon_review, curves->num_taxa);
    bool compares = txs_design_count_units(curves->design, curves->design->exposed) > 0;
    g_autofree double *p_values = compares ? compare_baselines(curves) : NULL;
    if (compares) {
        txs_review_run(review, safeguards, &(abundances){curves, p_values, taxa});
    }
    for (size_t j = 0; j < curves->num_taxa; j++) {
        taxa[j].causal |= review->inference == TXS_SHOWS_CAUSE;
        taxa[j].differs_before = compares && p_values[j] < TXS_BASELINE_P;
    }
    return taxa;
}
