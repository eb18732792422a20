#include "core/select/counterfactual.h"

#include "core/base/diagnostic.h"
#include "core/base/numeric.h"
#include "core/model/origin.h"
#include "core/model/rescaling.h"
#include "core/select/census.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

static const double quartile_in_deviations = 0.6745;

typedef struct {
    const txs_counterfactual *request;
    const txs_design *design;
    const txs_curves *curves;
    GPtrArray *states; /* [series] */
    double *coefficients;
    double *spreads;
    /* These are [reported time][scenario], first of the levels and then of the differences. */
    double *contrasts[2]; /* with a vector on the axes each */
    bool *known[2];
    bool bounded;
    txs_control control;
    txs_trajectories *out;
} tracing;

static void tracing_clear(tracing *work)
{
    g_ptr_array_unref(work->states);
    g_free(work->coefficients);
    g_free(work->spreads);
    for (size_t kind = 0; kind < 2; kind++) {
        g_free(work->contrasts[kind]);
        g_free(work->known[kind]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tracing, tracing_clear)

/* All scenarios at one time. */
typedef struct {
    size_t reported;
    double *values; /* [scenario][taxon asked for][subject] */
    double *terms;  /* [scenario][term], the mean over the subjects */
    bool *seen;     /* [scenario] */
    bool *driftless;
} moment;

static void moment_clear(moment *now)
{
    g_free(now->values);
    g_free(now->terms);
    g_free(now->seen);
    g_free(now->driftless);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(moment, moment_clear)

static bool express(const tracing *work, const moment *now, bool difference, size_t s,
                    const double *terms)
{
    size_t row = now->reported * work->design->num_scenarios + s;
    return work->known[difference][row] = txs_curves_express(
               work->curves, terms, work->contrasts[difference] + row * work->curves->span.rank);
}

static void trace_scenario(const tracing *work, moment *now, size_t s)
{
    const txs_design *design = work->design;
    const GArray *asked = work->request->taxa;
    size_t subjects = work->states->len;
    size_t width = design->terms.width;
    size_t taxa = work->curves->num_taxa;
    double time = txs_design_time(design, now->reported);
    g_autofree double *rows = txs_zeros(subjects * width);
    g_autofree double *values = txs_zeros(subjects * taxa);
    g_autofree double *host = txs_zeros(design->recipe->num_columns);
    size_t seen = 0;
    for (size_t i = 0; i < subjects; i++) {
        const txs_origin_state *state = work->states->pdata[i];
        g_autoptr(GPtrArray) lists = txs_origin_state_courses(state, txs_design_courses(design, s),
                                                              design->terms.num_interventions);
        g_autofree txs_courses *courses = txs_courses_in_each(lists);
        txs_design_host(design, s, state->series->covariates, host);
        seen += txs_origin_state_write(state, &design->terms, courses, host, time, rows + i * width,
                                       values + i * taxa);
        txs_curves_add_rescaling(&design->terms, work->coefficients, taxa, courses, host,
                                 state->origin + time, 1, values + i * taxa);
        txs_add_scaled(now->terms + s * width, 1 / (double)subjects, rows + i * width, width);
    }
    now->seen[s] = 2 * seen > subjects;

    /* Where the drift of these days is not known, the trajectory goes without. */
    size_t used = width;
    now->driftless[s] = !express(work, now, false, s, now->terms + s * width);
    if (now->driftless[s]) {
        used = design->terms.first_level;
        memset(now->terms + s * width + used, 0, (width - used) * sizeof(double));
        express(work, now, false, s, now->terms + s * width);
    }
    work->known[false][now->reported * design->num_scenarios + s] &=
        txs_design_untried_dose(design, s, time) < 0;
    txs_multiply(subjects, taxa, used, TXS_PLAIN(rows, width), TXS_PLAIN(work->coefficients, taxa),
                 1, values, taxa);
    for (size_t k = 0; k < asked->len * subjects; k++) {
        now->values[s * asked->len * subjects + k] =
            values[k % subjects * taxa + g_array_index(asked, size_t, k / subjects)];
    }
}

static void compare_scenario(const tracing *work, const moment *now, size_t s)
{
    const txs_design *design = work->design;
    size_t width = design->terms.width;
    g_autofree double *row = txs_zeros(width);
    txs_add_scaled(row, 1, now->terms + s * width, design->terms.first_level);
    txs_add_scaled(row, -1, now->terms + txs_design_against(design, s) * width,
                   design->terms.first_level);
    express(work, now, true, s, row);
    work->known[true][now->reported * design->num_scenarios + s] &=
        txs_design_estimability(design, s, now->reported) != TXS_UNKNOWN;
}

/* `values` has one per subject, and is reordered. `strength` is how much real subjects differ. The
 * bounds are those of averaging over the subjects alone. */
static txs_summary summarise(double *values, size_t count, double factor, double strength)
{
    double sampling = count > 1 ? gsl_stats_variance(values, 1, count) / (double)count : 0;
    double margin = factor * sqrt(sampling);
    double mean = txs_mean(values, count);
    double median = txs_quantile(values, count, 0.5);
    double own = quartile_in_deviations * strength * mean;
    double below = hypot(median - txs_quantile(values, count, 0.25), own);
    double above = hypot(txs_quantile(values, count, 0.75) - median, own);
    return (txs_summary){mean, median, median - below, median + above, mean - margin, mean + margin,
                         NAN,  NAN,    false};
}

static txs_summary *summaries_of(const tracing *work, bool difference, size_t row)
{
    return (difference ? work->out->differences : work->out->levels) + row * work->out->num_taxa;
}

static double t_factor(const tracing *work, double df)
{
    return gsl_cdf_tdist_Pinv((1 + work->request->confidence) / 2, df);
}

static bool is_outside(txs_range seen, double value)
{
    return value < seen.least || value > seen.most;
}

/* Whether the scenario has a dose or a covariate outside those seen. */
static bool lies_beyond(const txs_design *design, size_t s)
{
    const txs_study *study = design->study;
    const double *hosts = txs_question_scenario(design->question, s)->covariates;
    bool beyond = false;
    for (size_t d = 0; design->beyond_doses && d < study->num_interventions; d++) {
        txs_courses own = txs_design_courses(design, s)[d];
        for (size_t c = 0; c < own.count; c++) {
            beyond |= is_outside(txs_design_doses(design, d), own.items[c].dose);
        }
    }
    for (size_t c = 0; hosts != NULL && c < study->num_covariates; c++) {
        beyond |= study->covariates[c].levels == NULL &&
                  is_outside(txs_design_values(design, &study->covariates[c]), hosts[c]);
    }
    return beyond;
}

static void summarise_subjects(const tracing *work, const moment *now, bool difference, size_t s)
{
    const txs_design *design = work->design;
    const GArray *asked = work->request->taxa;
    size_t subjects = work->states->len;
    size_t against = txs_design_against(design, s);
    size_t row = now->reported * design->num_scenarios + s;
    double factor = t_factor(work, (double)MAX(subjects, 2) - 1);
    txs_summary *out = summaries_of(work, difference, row);
    bool beyond = lies_beyond(design, s) || (difference && lies_beyond(design, against));
    g_autofree double *values = txs_zeros(subjects);
    for (size_t k = 0; k < asked->len; k++) {
        memcpy(values, now->values + (s * asked->len + k) * subjects, subjects * sizeof(double));
        txs_add_scaled(values, -1, now->values + (against * asked->len + k) * subjects,
                       difference ? subjects : 0);
        out[k] = summarise(values, subjects, factor,
                           difference ? work->spreads[g_array_index(asked, size_t, k)] : 0);
        out[k].extrapolated = !work->known[difference][row] || !now->seen[s] ||
                              (difference ? !now->seen[against] : now->driftless[s]) || beyond;
    }
}

static bool trace_time(void *data, size_t reported, GError **error)
{
    const tracing *work = data;
    size_t scenarios = work->design->num_scenarios;
    g_auto(moment) now = {.reported = reported,
                          .values =
                              txs_zeros(scenarios * work->request->taxa->len * work->states->len),
                          .terms = txs_zeros(scenarios * work->design->terms.width),
                          .seen = g_new0(bool, scenarios),
                          .driftless = g_new0(bool, scenarios)};
    for (size_t s = 0; s < scenarios && txs_control_check(work->control, error); s++) {
        trace_scenario(work, &now, s);
    }
    for (size_t s = 0; s < scenarios && *error == NULL; s++) {
        compare_scenario(work, &now, s);
        summarise_subjects(work, &now, false, s);
        summarise_subjects(work, &now, true, s);
    }
    return *error == NULL;
}

/* Moves a summary, widens its bounds by the model's margin, and keeps it above the floor. */
static void finish(txs_summary *summary, double addition, double model_margin, double floor)
{
    double margin = hypot(model_margin, summary->upper - summary->mean);
    summary->lower = summary->mean - margin;
    summary->upper = summary->mean + margin;
    double *values[] = {&summary->mean, &summary->median, &summary->q25,
                        &summary->q75,  &summary->lower,  &summary->upper};
    for (size_t k = 0; k < G_N_ELEMENTS(values); k++) {
        *values[k] = *values[k] + addition < floor ? floor : *values[k] + addition;
    }
}

/* Estimates the levels or the differences, and adds their errors and any boosted learner's part. */
static bool bound(const tracing *work, bool difference, txs_estimates *estimates,
                  txs_control control, GError **error)
{
    const txs_design *design = work->design;
    const GArray *asked = work->request->taxa;
    size_t taxa = work->curves->num_taxa;
    size_t rows = design->num_reported * design->num_scenarios;
    if (!txs_estimates_init(estimates, work->curves, work->contrasts[difference], rows, control,
                            error)) {
        return false;
    }
    for (size_t row = 0; row < rows; row++) {
        size_t s = row % design->num_scenarios;
        size_t time = design->reported[row / design->num_scenarios];
        g_autofree double *weights = txs_zeros(design->num_scenarios * design->times.count);
        weights[s * design->times.count + time] += 1;
        weights[txs_design_against(design, s) * design->times.count + time] -= difference;
        g_autofree double *plain =
            g_memdup2(estimates->effects + row * taxa, taxa * sizeof(double));
        txs_estimates_add_remainder(estimates, row, work->request->analysis, work->request->outputs,
                                    weights);
        double factor = work->bounded ? t_factor(work, estimates->dfs[row]) : NAN;
        for (size_t k = 0; k < asked->len; k++) {
            size_t j = g_array_index(asked, size_t, k);
            finish(summaries_of(work, difference, row) + k,
                   work->known[difference][row] ? estimates->effects[row * taxa + j] - plain[j]
                                                : NAN,
                   factor * sqrt(estimates->variances[row * taxa + j]),
                   difference ? -INFINITY : design->panel->floor);
        }
    }
    return true;
}

/* Gives one scenario's differences their references and fold changes, as a selection does. */
static bool refer(const tracing *work, const txs_effects *effects, size_t s, GError **error)
{
    const txs_design *design = work->design;
    const GArray *asked = work->request->taxa;
    g_auto(txs_census) census = {0};
    if (!txs_census_init(&census, work->curves, s, work->control, error)) {
        return false;
    }
    for (size_t t = 0; t < design->num_reported; t++) {
        size_t row = t * design->num_scenarios + s;
        work->out->shifts[s * design->num_reported + t] =
            work->known[true][row] ? effects->shifts[row] : 0;
        for (size_t k = 0; work->known[true][row] && k < asked->len; k++) {
            size_t j = g_array_index(asked, size_t, k);
            summaries_of(work, true, row)[k].reference = txs_effects_reference(effects, row, j);
            summaries_of(work, true, row)[k].to_log2 = txs_census_to_log2(&census, t, j);
        }
    }
    return true;
}

static bool judge_differences(const tracing *work, txs_control control, GPtrArray *notices,
                              GError **error)
{
    const txs_design *design = work->design;
    size_t rows = design->num_reported * design->num_scenarios;
    g_autofree txs_contrast_kind *kinds = g_new(txs_contrast_kind, rows);
    for (size_t row = 0; row < rows; row++) {
        size_t s = row % design->num_scenarios;
        kinds[row] = work->known[true][row] && txs_design_against(design, s) != s ? TXS_AT_A_TIME
                                                                                  : TXS_UNTESTED;
    }
    g_auto(txs_effects) effects = txs_effects_for(work->curves);
    if (!bound(work, true, &effects.estimates, control, error) ||
        !txs_effects_test(&effects, kinds, work->control, error)) {
        return false;
    }
    for (size_t s = 0; s < design->num_scenarios; s++) {
        if (txs_design_against(design, s) != s && !refer(work, &effects, s, error)) {
            return false;
        }
    }
    work->out->claim = txs_claim_of(work->request->analysis, &effects, notices);
    return true;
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
                                       NAN,
                                       {0}};
    g_auto(tracing) work = {
        .request = request,
        .design = design,
        .curves = curves,
        .states = txs_origin_states_new(design, curves->covariance.noise, request->panel,
                                        request->origins),
        .coefficients = txs_curves_coefficients(curves),
        .contrasts = {txs_zeros(rows * curves->span.rank), txs_zeros(rows * curves->span.rank)},
        .known = {g_new0(bool, rows), g_new0(bool, rows)},
        .bounded = txs_design_count_units(design, design->exposed) != 1 &&
                   txs_design_count_units(design, NULL) > 1,
        .control = txs_control_part(control, 0),
        .out = trajectories};
    for (size_t i = 0; i < work.states->len; i++) {
        double origin = ((const txs_origin_state *)work.states->pdata[i])->origin;
        trajectories->start = i == 0 || origin == trajectories->start ? origin : NAN;
    }
    work.spreads = txs_curves_response_spreads(curves, work.coefficients);
    if (!work.bounded) {
        txs_warn(notices, "no_bounds",
                 "Bounds need at least two exposed subjects or groups, so there are none.");
    }
    g_auto(txs_estimates) levels = {0};
    txs_control quarter = txs_control_part(control, 0.25);
    return txs_analysis_check_outputs(request->analysis, request->outputs, error) &&
           txs_parallel_for(txs_control_part(control, 0.5), design->num_reported, trace_time, &work,
                            error) &&
           bound(&work, false, &levels, quarter, error) &&
           judge_differences(&work, quarter, notices, error);
}

void txs_trajectories_clear(txs_trajectories *trajectories)
{
    g_clear_pointer(&trajectories->levels, g_free);
    g_clear_pointer(&trajectories->differences, g_free);
    g_clear_pointer(&trajectories->shifts, g_free);
    txs_claim_clear(&trajectories->claim);
}
