#include "core/select/counterfactual.h"

#include "core/base/diagnostic.h"
#include "core/base/numeric.h"
#include "core/design/observed.h"
#include "core/model/outset.h"
#include "core/select/shares.h"
#include "core/select/shift.h"
#include "core/select/thresholds.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

static const double quartile_in_deviations = 0.6745;

typedef struct {
    const txs_counterfactual *request;
    const txs_design *design;
    const txs_curves *curves;
    GPtrArray *outsets; /* [series] */
    double *coefficients;
    double *spreads;
    double *slopes;
    bool bounded;
    bool *crowded; /* [reported time] */
    bool *rivalled;
    txs_control control;
    txs_trajectories *out;
} tracing;

static void tracing_clear(tracing *work)
{
    g_ptr_array_unref(work->outsets);
    g_free(work->coefficients);
    g_free(work->spreads);
    g_free(work->slopes);
    g_free(work->crowded);
    g_free(work->rivalled);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tracing, tracing_clear)

/* All scenarios at one time. The contrasts are their levels, and then their differences. */
typedef struct {
    size_t time;       /* among the design's */
    double *values;    /* [scenario][taxon asked for][subject] */
    double *terms;     /* [scenario][term], the mean over the subjects */
    double *contrasts; /* [2][scenario][axis] */
    bool *seen;        /* [scenario] */
    bool *driftless;   /* [scenario] */
    bool *known;       /* [2][scenario] */
    txs_estimates estimates;
} moment;

static void moment_clear(moment *now)
{
    g_free(now->values);
    g_free(now->terms);
    g_free(now->contrasts);
    g_free(now->seen);
    g_free(now->driftless);
    g_free(now->known);
    txs_estimates_clear(&now->estimates);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(moment, moment_clear)

static void trace_scenario(const tracing *work, moment *now, size_t s)
{
    const txs_design *design = work->design;
    const GArray *asked = work->request->taxa;
    size_t subjects = work->outsets->len;
    size_t width = design->terms.width;
    size_t taxa = work->curves->num_taxa;
    double time = design->times.at[now->time];
    g_autofree double *rows = txs_zeros(subjects * width);
    g_autofree double *values = txs_zeros(subjects * taxa);
    g_autofree double *host = txs_zeros(design->recipe->num_columns);
    size_t seen = 0;
    for (size_t i = 0; i < subjects; i++) {
        const txs_outset *outset = work->outsets->pdata[i];
        g_autoptr(GPtrArray) lists = txs_outset_courses(outset, txs_design_courses(design, s),
                                                        design->terms.num_interventions);
        g_autofree txs_courses *courses = txs_courses_in_each(lists);
        txs_design_host(design, s, outset->series->covariates, host);
        seen += txs_outset_write(outset, &design->terms, courses, host, time, rows + i * width,
                                 values + i * taxa);
        txs_curves_add_rescaling(&design->terms, work->coefficients, taxa, courses, host,
                                 outset->origin + time, 1, values + i * taxa);
        txs_add_scaled(now->terms + s * width, 1 / (double)subjects, rows + i * width, width);
    }
    now->seen[s] = 2 * seen > subjects;

    /* Where the drift of these days is not known, the trajectory goes without. */
    const txs_span *span = &work->curves->span;
    double *on_axes = now->contrasts + s * span->rank;
    size_t used = width;
    now->known[s] = txs_span_express(span, now->terms + s * width, on_axes);
    now->driftless[s] = !now->known[s];
    if (now->driftless[s]) {
        used = design->terms.first_level;
        memset(now->terms + s * width + used, 0, (width - used) * sizeof(double));
        now->known[s] = txs_span_express(span, now->terms + s * width, on_axes);
    }
    txs_multiply(subjects, taxa, used, TXS_PLAIN(rows, width), TXS_PLAIN(work->coefficients, taxa),
                 1, values, taxa);
    for (size_t k = 0; k < asked->len * subjects; k++) {
        now->values[s * asked->len * subjects + k] =
            values[k % subjects * taxa + g_array_index(asked, size_t, k / subjects)];
    }
}

static void compare_scenario(const tracing *work, moment *now, size_t s)
{
    const txs_design *design = work->design;
    const txs_span *span = &work->curves->span;
    g_autofree double *row = txs_zeros(span->width);
    txs_add_scaled(row, 1, now->terms + s * span->width, design->terms.first_level);
    txs_add_scaled(row, -1, now->terms + txs_design_against(design, s) * span->width,
                   design->terms.first_level);
    now->known[design->num_scenarios + s] =
        txs_span_express(span, row, now->contrasts + (design->num_scenarios + s) * span->rank) &&
        design->standings[s * design->times.count + now->time] != TXS_UNKNOWN;
}

/* `values` has one per subject, and is reordered. `model_margin` is that of the curves alone, and
 * `factor` turns the error of averaging over subjects into a margin. `strength` is how much real
 * subjects differ. */
static txs_summary summarise(double *values, size_t count, double addition, double model_margin,
                             double factor, double strength)
{
    double sampling = count > 1 ? gsl_stats_variance(values, 1, count) / (double)count : 0;
    double margin = hypot(model_margin, factor * sqrt(sampling));
    double mean = txs_mean(values, count) + addition;
    double median = txs_quantile(values, count, 0.5);
    double own = quartile_in_deviations * strength * mean;
    double below = hypot(median - txs_quantile(values, count, 0.25), own);
    double above = hypot(txs_quantile(values, count, 0.75) - median, own);
    median += addition;
    return (txs_summary){mean, median, median - below, median + above, mean - margin, mean + margin,
                         NAN,  NAN,    false};
}

static void clip(txs_summary *summary, double floor)
{
    double *values[] = {&summary->mean, &summary->median, &summary->q25,
                        &summary->q75,  &summary->lower,  &summary->upper};
    for (size_t k = 0; k < G_N_ELEMENTS(values); k++) {
        *values[k] = *values[k] < floor ? floor : *values[k];
    }
}

/* Returns the shift of a difference, and notes whether many taxa moved. */
static double find_shift(const tracing *work, const moment *now, size_t row, size_t reported)
{
    size_t taxa = now->estimates.num_taxa;
    const double *effects = now->estimates.effects + row * taxa;
    const double *variances = now->estimates.variances + row * taxa;
    txs_shift shift = txs_shift_mode(effects, variances, work->slopes, taxa, NULL);
    g_autofree double *p_values = txs_zeros(taxa);
    for (size_t j = 0; j < taxa; j++) {
        p_values[j] =
            txs_shift_test(effects[j], shift.value * work->slopes[j],
                           variances[j] + shift.variance * work->slopes[j] * work->slopes[j],
                           now->estimates.freedoms[row]);
    }
    work->crowded[reported] |= txs_is_crowded(p_values, taxa);
    work->rivalled[reported] |= txs_shift_has_rival(effects, variances, work->slopes, taxa,
                                                    shift.value, now->estimates.freedoms[row]);
    return shift.value;
}

/* Writes a scenario's levels, or its differences for a row of the second kind. */
static void write_row(const tracing *work, moment *now, size_t reported, size_t row)
{
    const txs_design *design = work->design;
    const GArray *asked = work->request->taxa;
    size_t subjects = work->outsets->len;
    size_t taxa = now->estimates.num_taxa;
    size_t s = row % design->num_scenarios;
    size_t against = txs_design_against(design, s);
    bool difference = row >= design->num_scenarios;
    g_autofree double *weights = txs_zeros(design->num_scenarios * design->times.count);
    weights[s * design->times.count + now->time] += 1;
    weights[against * design->times.count + now->time] -= difference;
    g_autofree double *plain =
        g_memdup2(now->estimates.effects + row * taxa, taxa * sizeof(double));
    txs_estimates_add_remainder(&now->estimates, row, work->request->analysis,
                                work->request->outputs, weights);
    double shift = difference && now->known[row] ? find_shift(work, now, row, reported) : 0;
    work->out->shifts[s * design->num_reported + reported] = shift;
    double upper = (1 + work->request->confidence) / 2;
    double factor = work->bounded ? gsl_cdf_tdist_Pinv(upper, now->estimates.freedoms[row]) : NAN;
    double subjects_factor = gsl_cdf_tdist_Pinv(upper, (double)MAX(subjects, 2) - 1);
    txs_summary *out = (difference ? work->out->differences : work->out->levels) +
                       (reported * design->num_scenarios + s) * asked->len;
    g_autofree double *values = txs_zeros(subjects);
    for (size_t k = 0; k < asked->len; k++) {
        size_t j = g_array_index(asked, size_t, k);
        memcpy(values, now->values + (s * asked->len + k) * subjects, subjects * sizeof(double));
        txs_add_scaled(values, -1, now->values + (against * asked->len + k) * subjects,
                       difference ? subjects : 0);
        out[k] =
            summarise(values, subjects,
                      now->known[row] ? now->estimates.effects[row * taxa + j] - plain[j] : NAN,
                      factor * sqrt(now->estimates.variances[row * taxa + j]), subjects_factor,
                      difference ? work->spreads[j] : 0);
        clip(&out[k], difference ? -INFINITY : design->panel->floor);
        out[k].reference = difference && now->known[row] ? shift * work->slopes[j] : NAN;
        out[k].extrapolated = !now->known[row] || !now->seen[s] ||
                              (difference ? !now->seen[against] : now->driftless[s]) ||
                              design->beyond_doses;
    }
}

static bool trace_time(void *data, size_t reported, GError **error)
{
    const tracing *work = data;
    size_t scenarios = work->design->num_scenarios;
    g_auto(moment) now = {.time = work->design->reported[reported],
                          .values =
                              txs_zeros(scenarios * work->request->taxa->len * work->outsets->len),
                          .terms = txs_zeros(scenarios * work->design->terms.width),
                          .contrasts = txs_zeros(2 * scenarios * work->curves->span.rank),
                          .seen = g_new0(bool, scenarios),
                          .driftless = g_new0(bool, scenarios),
                          .known = g_new0(bool, 2 * scenarios)};
    for (size_t s = 0; s < scenarios && txs_control_check(work->control, error); s++) {
        trace_scenario(work, &now, s);
    }
    for (size_t s = 0; s < scenarios; s++) {
        compare_scenario(work, &now, s);
    }
    if (*error != NULL || !txs_estimates_init(&now.estimates, work->curves, now.contrasts,
                                              2 * scenarios, work->control, error)) {
        return false;
    }
    for (size_t row = 0; row < 2 * scenarios; row++) {
        write_row(work, &now, reported, row);
    }
    return true;
}

/* Among those who got a scenario, or else the one that it is against. */
static double *prevalences_at(const tracing *work, size_t s, size_t time, GError **error)
{
    g_autoptr(GArray) own = txs_scenario_samples(work->design, s, time);
    g_autoptr(GArray) other =
        txs_scenario_samples(work->design, txs_design_against(work->design, s), time);
    return txs_prevalences(work->design, work->request->taxa, own->len > 0 ? own : other, error);
}

/* As in a selection, a taxon has fold changes unless it is mostly absent before or at its peak. */
static bool allow_folds(const tracing *work, size_t s, GError **error)
{
    const txs_design *design = work->design;
    size_t taxa = work->out->num_taxa;
    size_t stride = design->num_scenarios * taxa;
    txs_summary *rows = work->out->differences + s * taxa;
    g_autofree double *before = prevalences_at(work, s, SIZE_MAX, error);
    g_autofree double *at_peak = txs_zeros(taxa);
    g_autofree double *largest = txs_zeros(taxa);
    for (size_t t = 0; before != NULL && t < design->num_reported; t++) {
        g_autofree double *now = txs_control_check(work->control, error)
                                     ? prevalences_at(work, s, design->reported[t], error)
                                     : NULL;
        if (now == NULL) {
            return false;
        }
        for (size_t k = 0; k < taxa; k++) {
            double size = fabs(rows[t * stride + k].mean - rows[t * stride + k].reference);
            if (size >= largest[k]) {
                largest[k] = size;
                at_peak[k] = now[k];
            }
        }
    }
    for (size_t k = 0; before != NULL && k < design->num_reported * taxa; k++) {
        bool comes_or_goes = fmin(before[k % taxa], at_peak[k % taxa]) < TXS_PRESENT_SHARE;
        rows[k / taxa * stride + k % taxa].to_log2 = comes_or_goes ? NAN : 1 / G_LN2;
    }
    return before != NULL;
}

bool txs_trajectories_init(txs_trajectories *trajectories, const txs_counterfactual *request,
                           txs_control control, GPtrArray *notices, GError **error)
{
    const txs_design *design = request->analysis->design;
    const txs_curves *curves = request->analysis->curves;
    size_t rows = design->num_reported * design->num_scenarios;
    size_t taxa = request->taxa->len;
    *trajectories = (txs_trajectories){taxa,
                                       g_new(txs_summary, (rows * taxa)),
                                       g_new(txs_summary, (rows * taxa)),
                                       txs_zeros(rows),
                                       {0}};
    g_auto(tracing) work = {.request = request,
                            .design = design,
                            .curves = curves,
                            .outsets = txs_outsets_new(design->study, &design->terms, curves->noise,
                                                       request->panel, request->origins),
                            .coefficients = txs_curves_coefficients(curves),
                            .slopes = design->reference == TXS_REFERENCE_TYPICAL_TAXON
                                          ? txs_shift_slopes(design)
                                          : txs_zeros(curves->num_taxa),
                            .bounded = txs_design_count_units(design, design->exposed) != 1 &&
                                       txs_design_count_units(design, NULL) > 1,
                            .crowded = g_new0(bool, design->num_reported),
                            .rivalled = g_new0(bool, design->num_reported),
                            .control = txs_control_part(control, 0),
                            .out = trajectories};
    work.spreads = txs_curves_response_spreads(curves, work.coefficients);
    if (!work.bounded) {
        txs_warn(notices, "no_bounds",
                 "Bounds need at least two exposed subjects or groups, so there are none.");
    }
    if (!txs_analysis_check_outputs(request->analysis, request->outputs, error) ||
        !txs_parallel_for(control, design->num_reported, trace_time, &work, error)) {
        return false;
    }
    bool rivalled = memchr(work.rivalled, true, design->num_reported) != NULL;
    for (size_t k = 0; rivalled && k < rows * taxa; k++) {
        trajectories->differences[k].reference *= 0; /* which leaves an unknown one unknown */
        trajectories->shifts[k / taxa] = 0;
    }
    bool logarithmic = txs_transform_is_logarithmic(design->recipe->transform);
    for (size_t s = 0; logarithmic && s < design->num_scenarios; s++) {
        if (txs_design_against(design, s) != s && !allow_folds(&work, s, error)) {
            return false;
        }
    }
    trajectories->claim = txs_claim_of(
        design, memchr(work.crowded, true, design->num_reported) != NULL, rivalled, notices);
    return true;
}

void txs_trajectories_clear(txs_trajectories *trajectories)
{
    g_clear_pointer(&trajectories->levels, g_free);
    g_clear_pointer(&trajectories->differences, g_free);
    g_clear_pointer(&trajectories->shifts, g_free);
    txs_claim_clear(&trajectories->claim);
}
