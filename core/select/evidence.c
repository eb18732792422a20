#include "core/select/evidence.h"

#include "core/base/numeric.h"
#include "core/model/rescaling.h"
#include "core/select/mirror.h"
#include "core/select/own_scale.h"
#include "core/select/thresholds.h"

#include <math.h>
#include <string.h>

/* The contrasts of the effects are the reported times, and then the shapes. */
typedef struct {
    const txs_analysis *analysis;
    const txs_design *design;
    GBytes *const *outputs;
    txs_estimability *estimabilities; /* [time of the design] */
    double *coefficients;
    txs_shapes shapes;
    txs_effects effects;
    txs_census census;
    double *observed;      /* [reported time][taxon] */
    double *best_p;        /* [shape][taxon] */
    double *combined;      /* [taxon]: the shapes' p-value */
    double *shape_weights; /* [taxon][shape] */
    GArray *tested;        /* the outcome's columns that the evidence holds */
    txs_evidence *evidence;
} testing;

static void testing_clear(testing *work)
{
    g_free(work->estimabilities);
    g_free(work->coefficients);
    txs_shapes_clear(&work->shapes);
    txs_effects_clear(&work->effects);
    txs_census_clear(&work->census);
    g_free(work->observed);
    g_free(work->best_p);
    g_free(work->combined);
    g_free(work->shape_weights);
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

static txs_estimability estimability_of(const testing *work, size_t row)
{
    return work->estimabilities[work->design->reported[row]];
}

static void rescale_courses(testing *work, size_t row)
{
    const txs_design *design = work->design;
    txs_estimates *estimates = &work->effects.estimates;
    g_autofree double *host = txs_zeros(design->recipe->num_columns);
    for (size_t k = design->hosts != NULL ? 0 : 2; k < 4; k++) {
        txs_design_moderated(design, k / 2, design->usual_host, host);
        txs_curves_add_rescaling(&design->terms, work->coefficients, estimates->num_taxa,
                                 txs_design_courses(design, k % 2), host,
                                 txs_design_time(design, row), k % 2 == k / 2 ? 1 : -1,
                                 estimates->effects + row * estimates->num_taxa);
    }
}

static void add_remainder(testing *work, size_t row)
{
    const txs_design *design = work->design;
    size_t times = design->times.count;
    g_autofree double *weights = txs_zeros(2 * times);
    if (row < design->num_reported) {
        weights[TXS_TREATED * times + design->reported[row]] = 1;
    } else {
        memcpy(weights + TXS_TREATED * times,
               work->shapes.weights + (row - design->num_reported) * times, times * sizeof(double));
    }
    txs_add_scaled(weights + TXS_CONTROL * times, -1, weights + TXS_TREATED * times, times);
    txs_estimates_add_remainder(&work->effects.estimates, row, work->analysis, work->outputs,
                                weights);
}

static bool estimate(testing *work, txs_control control, GError **error)
{
    const txs_design *design = work->design;
    const txs_curves *curves = work->analysis->curves;
    size_t rank = curves->span.rank;
    size_t reported = design->num_reported;
    g_autofree double *by_time = txs_analysis_contrasts(work->analysis, work->estimabilities);
    g_autofree bool *seen = g_new(bool, design->times.count);
    for (size_t t = 0; t < design->times.count; t++) {
        seen[t] = work->estimabilities[t] == TXS_SEEN;
    }
    work->shapes = txs_shapes_of(curves, by_time, seen);
    size_t rows = reported + work->shapes.count;
    g_autofree double *contrasts = txs_zeros(rows * rank);
    g_autofree txs_contrast_kind *kinds = g_new(txs_contrast_kind, rows);
    for (size_t row = 0; row < rows; row++) {
        memcpy(contrasts + row * rank,
               row < reported ? by_time + design->reported[row] * rank
                              : work->shapes.contrasts + (row - reported) * rank,
               rank * sizeof(double));
        kinds[row] = row >= reported               ? TXS_OVER_TIME
                     : seen[design->reported[row]] ? TXS_AT_A_TIME
                                                   : TXS_UNTESTED;
    }
    txs_control half = txs_control_part(control, 0.5);
    if (!txs_estimates_init(&work->effects.estimates, curves, contrasts, rows, half, error)) {
        return false;
    }
    for (size_t row = 0; row < rows; row++) {
        add_remainder(work, row);
        if (row < reported && estimability_of(work, row) == TXS_EXTRAPOLATED) {
            rescale_courses(work, row);
        }
    }
    return txs_effects_test(&work->effects, kinds, half, error);
}

/* Each half has a shift of its own, from the taxa that make up that of all units. */
static void write_mirrors(const testing *work, size_t row)
{
    size_t taxa = work->effects.estimates.num_taxa;
    size_t time = work->design->reported[row];
    txs_evidence *evidence = work->evidence;
    g_autofree double *halves = txs_zeros(2 * taxa);
    for (size_t half = 0; half < 2 * evidence->num_splits; half++) {
        double *own = halves + half % 2 * taxa;
        memcpy(own, txs_half_effects(work->analysis, work->outputs, half) + row * taxa,
               taxa * sizeof(double));
        txs_half_add_remainder(work->analysis, work->outputs, half, TXS_TREATED, time, 1, own);
        txs_half_add_remainder(work->analysis, work->outputs, half, TXS_CONTROL, time, -1, own);
        txs_add_scaled(own, -txs_dot(work->effects.shift_weights + row * taxa, own, taxa),
                       work->effects.slopes, taxa);
        double *mirrors =
            evidence->mirrors + (row * evidence->num_splits + half / 2) * evidence->num_taxa;
        for (size_t k = 0; half % 2 == 1 && k < evidence->num_taxa; k++) {
            size_t j = g_array_index(work->tested, size_t, k);
            mirrors[k] = txs_mirror_statistic(halves[j], halves[taxa + j]);
        }
    }
}

static bool write_time(void *data, size_t row, GError **error G_GNUC_UNUSED)
{
    const testing *work = data;
    const txs_estimates *estimates = &work->effects.estimates;
    txs_estimability estimability = estimability_of(work, row);
    txs_evidence *evidence = work->evidence;
    evidence->times[row] = (txs_time_facts){
        txs_design_time(work->design, row), estimates->dfs[row], work->effects.shifts[row],
        estimability == TXS_EXTRAPOLATED || estimability == TXS_UNKNOWN ||
            work->design->beyond_doses};
    for (size_t k = 0; k < evidence->num_taxa; k++) {
        size_t j = g_array_index(work->tested, size_t, k);
        size_t cell = row * estimates->num_taxa + j;
        evidence->effects[row * evidence->num_taxa + k] =
            estimability == TXS_UNKNOWN
                ? (txs_effect){NAN, NAN, NAN, NAN, work->observed[cell]}
                : (txs_effect){estimates->effects[cell],
                               txs_effects_reference(&work->effects, row, j),
                               sqrt(estimates->variances[cell]), work->effects.p_values[cell],
                               work->observed[cell]};
    }
    if (estimability == TXS_SEEN) {
        write_mirrors(work, row);
    }
    return true;
}

static txs_peak_source source_of(testing *work)
{
    return (txs_peak_source){work->analysis->curves, &work->effects, &work->shapes, &work->census,
                             work->best_p};
}

/* A taxon in which the arms differ beforehand has scales that differ too, so it keeps its p-values
 * from the common one. */
static bool test_shapes(testing *work, txs_control control, GError **error)
{
    const txs_curves *curves = work->analysis->curves;
    size_t taxa = curves->num_taxa;
    size_t cells = work->shapes.count * taxa;
    const double *common = work->effects.p_values + work->design->num_reported * taxa;
    bool doubled = cells > 0 && txs_own_scale_suits(curves, &work->census.sides);
    g_auto(txs_effects) own = {0};
    if (doubled &&
        !txs_own_scale_test(&own, curves, &work->shapes, &work->effects, control, error)) {
        return false;
    }
    g_autofree double *p_values = txs_zeros(2 * cells);
    work->best_p = txs_zeros(cells);
    for (size_t k = 0; k < cells; k++) {
        size_t shape = k / taxa;
        size_t j = k % taxa;
        double p = doubled && !work->analysis->taxa[j].differs_before ? own.p_values[k] : common[k];
        if (p < MIN(common[k], TXS_NO_EVIDENCE) &&
            !txs_shape_bears_out(source_of(work), shape, j, txs_effects_net(&own, shape, j))) {
            p = TXS_NO_EVIDENCE;
        }
        p_values[k] = common[k];
        p_values[cells + k] = p;
        work->best_p[k] = MIN(p, common[k]);
    }
    work->shape_weights = txs_zeros(cells);
    txs_shapes_combine(&work->shapes, p_values, doubled, taxa, work->combined, work->shape_weights);
    work->evidence->own_scale = doubled;
    return true;
}

double txs_screening_factor(const txs_analysis *analysis, size_t column)
{
    const txs_recipe *recipe = analysis->design->recipe;
    if (analysis->outcome->ids == NULL || !recipe->screened[column]) {
        return 1;
    }
    double screened = 0;
    for (size_t j = 0; j < recipe->num_taxa; j++) {
        screened += recipe->screened[j];
    }
    return (double)recipe->num_candidates / screened;
}

static void write_taxa(testing *work)
{
    txs_evidence *evidence = work->evidence;
    bool tested = false;
    for (size_t t = 0; t < evidence->num_times; t++) {
        tested |= estimability_of(work, t) == TXS_SEEN;
    }
    for (size_t k = 0; k < evidence->num_taxa; k++) {
        size_t j = g_array_index(work->tested, size_t, k);
        bool borne_out =
            txs_peak_candidates(source_of(work), j, work->shape_weights + j * work->shapes.count,
                                evidence->candidates + k, evidence->num_taxa);
        double p = work->combined[j] * txs_screening_factor(work->analysis, j);
        evidence->overall[k] = (txs_taxon_facts){
            !tested     ? NAN
            : borne_out ? MIN(p, 1)
                        : 1,
            work->analysis->taxa[j].causal, work->census.carriers[j], work->census.before[j], NAN};
    }
}

static txs_evidence *evidence_for(const testing *work)
{
    const txs_outcome *outcome = work->analysis->outcome;
    size_t times = work->design->num_reported;
    size_t taxa = work->tested->len;
    size_t splits = work->analysis->options.mirrors ? work->analysis->splits.count : 0;
    txs_evidence *evidence = g_new(txs_evidence, 1);
    /* A chance moves by at most 1, and so may differ by 2 between hosts. */
    double largest = !outcome->kind->binary ? INFINITY : work->design->hosts != NULL ? 2 : 1;
    *evidence = (txs_evidence){times,
                               taxa,
                               splits,
                               g_new0(char *, taxa + 1),
                               g_new0(char *, taxa + 1),
                               g_new(txs_time_facts, times),
                               g_new(txs_taxon_facts, taxa),
                               g_new(txs_effect, (times * taxa)),
                               g_new(txs_peak_candidate, (times * taxa)),
                               txs_zeros(times * splits * taxa),
                               largest,
                               work->design->start,
                               {0},
                               NULL,
                               false,
                               NULL};
    for (size_t k = 0; k < taxa; k++) {
        size_t j = g_array_index(work->tested, size_t, k);
        evidence->taxa[k] = g_strdup(outcome->ids != NULL ? outcome->ids[j] : outcome->kind->name);
        evidence->labels[k] =
            g_strdup(outcome->ids != NULL ? outcome->labels[j] : outcome->kind->label);
    }
    return evidence;
}

static int by_place(const void *left, const void *right)
{
    return (*(const size_t *)left > *(const size_t *)right) -
           (*(const size_t *)left < *(const size_t *)right);
}

GArray *txs_tested_columns(const txs_analysis *analysis, GError **error)
{
    if (analysis->outcome->ids != NULL) {
        GArray *places = txs_recipe_find_taxa(analysis->design->recipe,
                                              analysis->design->options.planned, error);
        if (places != NULL && analysis->design->recipe->parents != NULL) {
            g_array_sort(places, by_place);
        }
        return places;
    }
    return g_array_set_size(g_array_new(FALSE, TRUE, sizeof(size_t)), 1);
}

txs_evidence *txs_evidence_new(const txs_analysis *analysis, GBytes *const *outputs,
                               txs_control control, GPtrArray *notices, GError **error)
{
    const txs_design *design = analysis->design;
    const txs_curves *curves = analysis->curves;
    g_auto(testing) work = {.analysis = analysis,
                            .design = design,
                            .outputs = outputs,
                            .estimabilities = g_new(txs_estimability, design->times.count),
                            .coefficients = txs_curves_coefficients(curves),
                            .effects = txs_effects_for(curves),
                            .combined = txs_zeros(curves->num_taxa),
                            .tested = txs_tested_columns(analysis, error)};
    txs_control quarter = txs_control_part(control, 0.25);
    if (work.tested == NULL || !txs_analysis_check_outputs(analysis, outputs, error) ||
        !estimate(&work, txs_control_part(control, 0.5), error) ||
        !txs_census_init(&work.census, curves, TXS_TREATED, quarter, error)) {
        return NULL;
    }
    txs_withdraw_implausible(source_of(&work));
    work.observed = txs_observed_changes(curves, &work.census.sides, work.coefficients);
    work.evidence = evidence_for(&work);
    if (!test_shapes(&work, quarter, error) ||
        !txs_parallel_for(txs_control_part(control, 0), design->num_reported, write_time, &work,
                          error)) {
        return NULL;
    }
    write_taxa(&work);
    if (analysis->outcome->ids != NULL) {
        work.evidence->clades = txs_clades_new(design->recipe, design->study, work.tested, error);
    }
    work.evidence->claim = txs_claim_of(analysis, &work.effects, notices);
    return *error == NULL ? g_steal_pointer(&work.evidence) : NULL;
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
