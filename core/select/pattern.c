#include "core/select/pattern.h"

#include "core/base/numeric.h"
#include "core/select/evidence.h"

#include <math.h>
#include <string.h>

/* A new [time][axis]; zero at the times that are not `seen`. */
static double *contrasts_by_time(const txs_analysis *analysis, const double *weights, bool *seen)
{
    const txs_design *design = analysis->design;
    size_t rank = analysis->curves->span.rank;
    size_t width = design->terms.width;
    double *contrasts = txs_zeros(design->times.count * rank);
    for (size_t t = 0; t < design->times.count; t++) {
        g_autofree double *sum = txs_zeros(width);
        bool shown = false;
        seen[t] = true;
        for (size_t s = TXS_TREATED; s < design->num_scenarios; s++) {
            txs_estimability estimability =
                design->form.estimabilities[s * design->times.count + t];
            g_autofree double *row = txs_zeros(width);
            txs_design_add_contrast(design, s, design->times.at[t], row);
            txs_add_scaled(sum, weights[s], row, width);
            shown |= estimability == TXS_SEEN;
            seen[t] &= estimability == TXS_SEEN || estimability == TXS_AGREED;
        }
        double *own = contrasts + t * rank;
        seen[t] = seen[t] && shown && txs_curves_express(analysis->curves, sum, own) &&
                  txs_dot(own, own, rank) > 1e-12;
        memset(own, 0, seen[t] ? 0 : rank * sizeof(double));
    }
    return contrasts;
}

/* The contrasts are the design's times, and then the shapes. */
static bool estimate(txs_effects *effects, const txs_curves *curves, const double *by_time,
                     const bool *seen, const txs_shapes *shapes, txs_control control,
                     GError **error)
{
    size_t times = curves->design->times.count;
    size_t rank = curves->span.rank;
    size_t rows = times + shapes->count;
    g_autofree double *contrasts = txs_zeros(rows * rank);
    g_autofree txs_contrast_kind *kinds = g_new(txs_contrast_kind, rows);
    memcpy(contrasts, by_time, times * rank * sizeof(double));
    memcpy(contrasts + times * rank, shapes->contrasts, shapes->count * rank * sizeof(double));
    for (size_t row = 0; row < rows; row++) {
        kinds[row] = row >= times ? TXS_OVER_TIME : seen[row] ? TXS_AT_A_TIME : TXS_UNTESTED;
    }
    txs_control half = txs_control_part(control, 0.5);
    return txs_estimates_init(&effects->estimates, curves, contrasts, rows, half, error) &&
           txs_effects_test(effects, kinds, half, error);
}

static txs_pattern_test test_of(const txs_analysis *analysis, const txs_effects *effects,
                                size_t taxon, double combined)
{
    const txs_design *design = analysis->design;
    size_t taxa = effects->estimates.num_taxa;
    double p = MIN(combined * txs_screening_factor(analysis, taxon), 1);
    txs_pattern_test test = {
        analysis->outcome->ids[taxon], analysis->outcome->labels[taxon], p, p, NAN, NAN, NAN};
    double least = INFINITY;
    for (size_t k = 0; k < design->num_reported; k++) {
        size_t t = design->reported[k];
        if (effects->p_values[t * taxa + taxon] < least) {
            least = effects->p_values[t * taxa + taxon];
            test.time = design->times.at[t];
            test.effect = txs_effects_net(effects, t, taxon);
            test.se = sqrt(effects->estimates.variances[t * taxa + taxon]);
        }
    }
    return test;
}

static bool focus(GArray *tests, const txs_design *design, const GArray *tested, GError **error)
{
    txs_clades *clades = txs_clades_new(design->recipe, design->study, tested, error);
    g_autofree double *p_values = txs_zeros(tests->len);
    for (size_t k = 0; k < tests->len; k++) {
        p_values[k] = g_array_index(tests, txs_pattern_test, k).p;
    }
    txs_clades_focus(clades, p_values);
    for (size_t k = 0; k < tests->len; k++) {
        g_array_index(tests, txs_pattern_test, k).listing_p = p_values[k];
    }
    g_clear_pointer(&clades, txs_clades_free);
    return *error == NULL;
}

GArray *txs_pattern_tests(const txs_analysis *analysis, const double *weights, txs_control control,
                          GError **error)
{
    const txs_curves *curves = analysis->curves;
    size_t times = analysis->design->times.count;
    size_t taxa = curves->num_taxa;
    g_autoptr(GArray) tests = g_array_new(FALSE, FALSE, sizeof(txs_pattern_test));
    g_autofree bool *seen = g_new0(bool, times + 1);
    g_autofree double *by_time = contrasts_by_time(analysis, weights, seen);
    g_auto(txs_shapes) shapes = txs_shapes_of(curves, by_time, seen);
    if (shapes.count == 0) {
        return g_steal_pointer(&tests);
    }
    g_autoptr(GArray) tested = txs_tested_columns(analysis, error);
    g_auto(txs_effects) effects = txs_effects_for(curves);
    if (tested == NULL || !estimate(&effects, curves, by_time, seen, &shapes, control, error)) {
        return NULL;
    }
    g_autofree double *combined = txs_zeros(taxa);
    g_autofree double *shape_weights = txs_zeros(taxa * shapes.count);
    txs_shapes_combine(&shapes, effects.p_values + times * taxa, false, taxa, combined,
                       shape_weights);
    for (size_t k = 0; k < tested->len; k++) {
        size_t j = g_array_index(tested, size_t, k);
        txs_pattern_test test = test_of(analysis, &effects, j, combined[j]);
        g_array_append_val(tests, test);
    }
    return focus(tests, analysis->design, tested, error) ? g_steal_pointer(&tests) : NULL;
}

double txs_trend_weight(size_t rank, size_t count)
{
    double n = (double)count;
    return 12 * ((double)rank - (n - 1) / 2) / (n * (n + 1));
}
