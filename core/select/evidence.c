#include "core/select/evidence.h"

#include "core/base/numeric.h"
#include "core/design/observed.h"
#include "core/select/mirror.h"
#include "core/select/shapes.h"
#include "core/select/shares.h"
#include "core/select/shift.h"
#include "core/select/thresholds.h"

#include <math.h>
#include <string.h>

/* The rows of the estimates are the reported times, and then the shapes. */
typedef struct {
    const txs_analysis *analysis;
    const txs_design *design;
    GBytes *const *outputs;
    txs_estimates estimates;
    size_t num_bumps; /* the last of the shapes */
    double *slopes;   /* [taxon]; all 0 if there is no shift */
    double *p_values; /* [row][taxon] */
    double *observed; /* [reported time][taxon] */
    GArray *tested;   /* the places in the recipe of the evidence's taxa */
    txs_evidence *evidence;
} testing;

static void testing_clear(testing *work)
{
    txs_estimates_clear(&work->estimates);
    g_free(work->slopes);
    g_free(work->p_values);
    g_free(work->observed);
    g_clear_pointer(&work->tested, g_array_unref);
    g_clear_pointer(&work->evidence, txs_evidence_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(testing, testing_clear)

txs_analysis *txs_selection_plan(txs_analysis_options options, txs_control control,
                                 GPtrArray *notices, GError **error)
{
    g_autoptr(txs_analysis) analysis =
        txs_analysis_new(options, TXS_BLOCKS_SELECTION, control, notices, error);
    if (analysis == NULL) {
        return NULL;
    }
    if (memchr(analysis->design->asked, true, options.study->num_interventions) == NULL) {
        txs_add_fault(
            error, TXS_FIELD("treated"), "scenarios_agree",
            "The treated and control scenarios are the same, so there is nothing to compare.");
    }
    g_autoptr(GArray) tested =
        txs_recipe_find_taxa(analysis->design->recipe, options.prepare->planned, error);
    return *error == NULL ? g_steal_pointer(&analysis) : NULL;
}

static txs_standing standing_of(const txs_design *design, size_t row)
{
    return design->standings[TXS_TREATED * design->times.count + design->reported[row]];
}

static void rescale_courses(testing *work, size_t row, const double *coefficients)
{
    const txs_design *design = work->design;
    g_autofree double *host = txs_zeros(design->recipe->num_columns);
    for (size_t k = design->hosts != NULL ? 0 : 2; k < 4; k++) {
        txs_design_moderated(design, k / 2, design->usual_host, host);
        txs_curves_add_rescaling(&design->terms, coefficients, work->estimates.num_taxa,
                                 txs_design_courses(design, k % 2), host,
                                 design->times.at[design->reported[row]], k % 2 == k / 2 ? 1 : -1,
                                 work->estimates.effects + row * work->estimates.num_taxa);
    }
}

static bool estimate(testing *work, txs_control control, GError **error)
{
    const txs_design *design = work->design;
    const txs_curves *curves = work->analysis->curves;
    size_t rank = curves->span.rank;
    size_t times = design->times.count;
    g_autofree double *by_time = txs_analysis_contrasts(work->analysis);
    g_autoptr(GArray) contrasts = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) of_times = g_array_new(FALSE, TRUE, sizeof(double)); /* [row][time] */
    g_array_set_size(of_times, (guint)(design->num_reported * times));
    for (size_t row = 0; row < design->num_reported; row++) {
        g_array_append_vals(contrasts, by_time + design->reported[row] * rank, (guint)rank);
        g_array_index(of_times, double, row *times + design->reported[row]) = 1;
    }
    work->num_bumps = txs_shapes_append(design, &curves->span, by_time, contrasts, of_times);
    const double *weights = (const double *)of_times->data;
    size_t rows = of_times->len / times;
    if (!txs_estimates_init(&work->estimates, curves, (const double *)contrasts->data, rows,
                            control, error)) {
        return false;
    }
    g_autofree double *coefficients = NULL;
    for (size_t row = 0; row < rows; row++) {
        g_autofree double *signed_weights = txs_zeros(2 * times);
        txs_add_scaled(signed_weights + TXS_TREATED * times, 1, weights + row * times, times);
        txs_add_scaled(signed_weights + TXS_CONTROL * times, -1, weights + row * times, times);
        txs_estimates_add_remainder(&work->estimates, row, work->analysis, work->outputs,
                                    signed_weights);
        if (row < design->num_reported && standing_of(design, row) == TXS_EXTRAPOLATED) {
            coefficients = coefficients != NULL ? coefficients : txs_curves_coefficients(curves);
            rescale_courses(work, row, coefficients);
        }
    }
    return true;
}

/* Each half has a shift of its own, from the taxa that make up that of all units. */
static void write_mirrors(const testing *work, size_t row, const double *shift_weights)
{
    size_t taxa = work->estimates.num_taxa;
    size_t time = work->design->reported[row];
    txs_evidence *evidence = work->evidence;
    g_autofree double *halves = txs_zeros(2 * taxa);
    for (size_t half = 0; half < 2 * evidence->num_splits; half++) {
        double *own = halves + half % 2 * taxa;
        memcpy(own, txs_half_effects(work->analysis, work->outputs, half) + row * taxa,
               taxa * sizeof(double));
        txs_half_add_remainder(work->analysis, work->outputs, half, TXS_TREATED, time, 1, own);
        txs_half_add_remainder(work->analysis, work->outputs, half, TXS_CONTROL, time, -1, own);
        txs_add_scaled(own, -txs_dot(shift_weights, own, taxa), work->slopes, taxa);
        double *mirrors =
            evidence->mirrors + (row * evidence->num_splits + half / 2) * evidence->num_taxa;
        for (size_t k = 0; half % 2 == 1 && k < evidence->num_taxa; k++) {
            size_t j = g_array_index(work->tested, size_t, k);
            mirrors[k] = txs_mirror_statistic(halves[j], halves[taxa + j]);
        }
    }
}

static void write_time(const testing *work, size_t row, txs_shift shift)
{
    const txs_design *design = work->design;
    size_t taxa = work->estimates.num_taxa;
    txs_standing standing = standing_of(design, row);
    txs_evidence *evidence = work->evidence;
    evidence->times[row] = (txs_time_facts){
        design->times.at[design->reported[row]], work->estimates.freedoms[row], shift.value,
        standing == TXS_EXTRAPOLATED || standing == TXS_UNKNOWN || design->beyond_doses};
    const double *observed = work->observed + row * taxa;
    for (size_t k = 0; k < evidence->num_taxa; k++) {
        size_t j = g_array_index(work->tested, size_t, k);
        size_t cell = row * taxa + j;
        evidence->effects[row * evidence->num_taxa + k] =
            standing == TXS_UNKNOWN
                ? (txs_effect){NAN, NAN, NAN, NAN, observed[j]}
                : (txs_effect){work->estimates.effects[cell], shift.value * work->slopes[j],
                               sqrt(work->estimates.variances[cell]), work->p_values[cell],
                               observed[j]};
    }
}

static bool shift_has_rival(const testing *work)
{
    size_t taxa = work->estimates.num_taxa;
    bool found = false;
    for (size_t row = 0; row < work->design->num_reported && !found; row++) {
        const double *effects = work->estimates.effects + row * taxa;
        const double *variances = work->estimates.variances + row * taxa;
        found =
            standing_of(work->design, row) == TXS_SEEN &&
            txs_shift_has_rival(effects, variances, work->slopes, taxa,
                                txs_shift_mode(effects, variances, work->slopes, taxa, NULL).value,
                                work->estimates.freedoms[row]);
    }
    return found;
}

static bool test_row(void *data, size_t row, GError **error G_GNUC_UNUSED)
{
    testing *work = data;
    size_t taxa = work->estimates.num_taxa;
    const double *effects = work->estimates.effects + row * taxa;
    double *variances = work->estimates.variances + row * taxa;
    g_autofree double *weights = txs_zeros(taxa);
    txs_shift shift = txs_shift_mode(effects, variances, work->slopes, taxa, weights);
    txs_add_products(variances, shift.variance, work->slopes, work->slopes, taxa);
    bool reported = row < work->design->num_reported;
    bool seen = !reported || standing_of(work->design, row) == TXS_SEEN;
    for (size_t j = 0; j < taxa; j++) {
        work->p_values[row * taxa + j] =
            seen ? txs_shift_test(effects[j], shift.value * work->slopes[j], variances[j],
                                  work->estimates.freedoms[row])
                 : NAN;
    }
    if (reported) {
        write_time(work, row, shift);
    }
    if (reported && seen) {
        write_mirrors(work, row, weights);
    }
    return true;
}

/* The time of the largest effect that is well measured, goes the way of the surest, and has its own
 * sign against the reference too. SIZE_MAX if none was tested. */
static size_t find_peak(const txs_evidence *evidence, size_t taxon)
{
    double strongest = 0;
    size_t peak = SIZE_MAX;
    double largest = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t t = 0; t < evidence->num_times; t++) {
            const txs_effect *own = &evidence->effects[t * evidence->num_taxa + taxon];
            double size = fabs(own->effect - own->reference);
            if (isnan(own->p) || !txs_moved_by_itself(own->effect, own->reference)) {
                continue;
            }
            double strength = (own->effect - own->reference) / own->se;
            strongest = fabs(strength) > fabs(strongest) ? strength : strongest;
            if (pass == 1 && strength / strongest >= TXS_PEAK_STRENGTH && size > largest) {
                peak = t;
                largest = size;
            }
        }
    }
    return peak;
}

/* The screen looked at the outcome, so the few taxa that it kept stand for all that it could have.
 */
static void judge_taxa(testing *work)
{
    const txs_recipe *recipe = work->design->recipe;
    txs_evidence *evidence = work->evidence;
    size_t reported = work->design->num_reported;
    g_autofree double *combined = txs_zeros(recipe->num_taxa);
    txs_shapes_combine(work->p_values + reported * recipe->num_taxa,
                       work->estimates.count - reported, work->num_bumps, recipe->num_taxa,
                       combined);
    double screened = 0;
    for (size_t j = 0; j < recipe->num_taxa; j++) {
        screened += recipe->screened[j];
    }
    size_t fallback = 0;
    while (fallback + 1 < reported && isnan(evidence->effects[fallback * evidence->num_taxa].p)) {
        fallback++;
    }
    bool tested = !isnan(evidence->effects[fallback * evidence->num_taxa].p);
    for (size_t k = 0; k < evidence->num_taxa; k++) {
        size_t j = g_array_index(work->tested, size_t, k);
        size_t peak = find_peak(evidence, k);
        double p =
            combined[j] * (recipe->screened[j] ? (double)recipe->num_candidates / screened : 1);
        evidence->overall[k] =
            (txs_taxon_facts){.p = !tested            ? NAN
                                   : peak == SIZE_MAX ? 1
                                                      : MIN(p, 1),
                              .peak = (double)(peak != SIZE_MAX ? peak : fallback),
                              .causal = work->analysis->causal[j]};
    }
}

/* A chance moves by at most 1, and so may differ by 2 between hosts. */
static double largest_effect(const txs_design *design)
{
    return design->recipe->transform != TXS_TRANSFORM_PRESENCE ? INFINITY
           : design->hosts != NULL                             ? 2
                                                               : 1;
}

static txs_evidence *evidence_for(const testing *work)
{
    const txs_recipe *recipe = work->design->recipe;
    size_t times = work->design->num_reported;
    size_t taxa = work->tested->len;
    size_t splits = work->analysis->options.mirrors ? work->analysis->splits.count : 0;
    txs_evidence *evidence = g_new(txs_evidence, 1);
    *evidence = (txs_evidence){times,
                               taxa,
                               splits,
                               g_new0(char *, taxa + 1),
                               g_new0(char *, taxa + 1),
                               g_new0(txs_time_facts, times),
                               g_new0(txs_taxon_facts, taxa),
                               g_new0(txs_effect, (times * taxa)),
                               txs_zeros(times * splits * taxa),
                               txs_zeros(2 * taxa),
                               txs_transform_is_logarithmic(recipe->transform),
                               largest_effect(work->design),
                               {0}};
    for (size_t k = 0; k < taxa; k++) {
        evidence->taxa[k] = g_strdup(recipe->taxa[g_array_index(work->tested, size_t, k)]);
        evidence->labels[k] = g_strdup(recipe->labels[g_array_index(work->tested, size_t, k)]);
    }
    return evidence;
}

txs_evidence *txs_evidence_new(const txs_analysis *analysis, GBytes *const *outputs,
                               txs_control control, GPtrArray *notices, GError **error)
{
    const txs_design *design = analysis->design;
    size_t taxa = design->recipe->num_taxa;
    g_auto(testing) work = {
        .analysis = analysis,
        .design = design,
        .outputs = outputs,
        .slopes = design->reference == TXS_REFERENCE_TYPICAL_TAXON ? txs_shift_slopes(design)
                                                                   : txs_zeros(taxa),
        .tested = txs_recipe_find_taxa(design->recipe, analysis->options.prepare->planned, error)};
    txs_control half = txs_control_part(control, 0.5);
    if (work.tested == NULL || !txs_analysis_check_outputs(analysis, outputs, error) ||
        !estimate(&work, half, error)) {
        return NULL;
    }
    bool rivalled = design->reference == TXS_REFERENCE_TYPICAL_TAXON && shift_has_rival(&work);
    memset(work.slopes, 0, rivalled ? taxa * sizeof(double) : 0);
    work.evidence = evidence_for(&work);
    work.p_values = txs_zeros(work.estimates.count * taxa);
    work.observed = txs_zeros(design->num_reported * taxa);
    if (!txs_observed_changes(design, work.observed, txs_control_part(control, 0), error) ||
        !txs_parallel_for(half, work.estimates.count, test_row, &work, error)) {
        return NULL;
    }
    judge_taxa(&work);
    bool crowded = false;
    for (size_t row = 0; row < design->num_reported; row++) {
        crowded |= txs_is_crowded(work.p_values + row * taxa, taxa);
    }
    work.evidence->claim = txs_claim_of(design, crowded, rivalled, notices);
    return txs_shares_write(work.evidence, analysis, work.tested, error)
               ? g_steal_pointer(&work.evidence)
               : NULL;
}

txs_evidence *txs_select(txs_analysis_options options, txs_control control, GPtrArray *notices,
                         txs_analysis **analysis, GError **error)
{
    txs_control third = txs_control_part(control, 1.0 / 3);
    *analysis = txs_selection_plan(options, third, notices, error);
    g_autoptr(GPtrArray) outputs =
        *analysis != NULL ? txs_analysis_run_tasks(*analysis, third, error) : NULL;
    return outputs != NULL
               ? txs_evidence_new(*analysis, (GBytes **)outputs->pdata, third, notices, error)
               : NULL;
}

const txs_effect *txs_evidence_peak(const txs_evidence *evidence, size_t taxon)
{
    return &evidence->effects[(size_t)evidence->overall[taxon].peak * evidence->num_taxa + taxon];
}
