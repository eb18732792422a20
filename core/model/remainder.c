#include "core/model/remainder.h"

#include "core/base/numeric.h"
#include "core/design/sampling.h"
#include "core/model/forecast.h"

#include <math.h>
#include <string.h>

enum {
    MOST_STEPS = 500
};

/* The number of steps that reach a time. */
static size_t steps_to(const txs_design *design, double time)
{
    return (size_t)CLAMP(ceil(time / design->recipe->step - 1e-9), 0, 2 * MOST_STEPS);
}

static size_t horizon_of(const txs_design *design)
{
    return MAX(steps_to(design, design->times.at[design->times.count - 1]), 1);
}

static void take_out_curves(const txs_design *design, const double *coefficients,
                            const txs_panel *panel, txs_series *series)
{
    size_t taxa = design->panel->num_taxa;
    size_t width = design->terms.width;
    g_autofree double *rows = txs_zeros(series->num_visits * width);
    g_autofree double *fitted = txs_zeros(series->num_visits * taxa);
    g_autofree double *mean = txs_zeros(taxa);
    txs_terms_write(&design->terms, design->dosings, series, rows, width);
    txs_multiply(series->num_visits, taxa, width, TXS_PLAIN(rows, width),
                 TXS_PLAIN(coefficients, taxa), 0, fitted, taxa);
    txs_add_scaled(series->abundance, -1, fitted, series->num_visits * taxa);
    size_t baselines = txs_series_default_origin(panel, series) + 1;
    for (size_t v = 0; v < baselines; v++) {
        txs_add_scaled(mean, 1 / (double)baselines, series->abundance + v * taxa, taxa);
    }
    for (size_t v = 0; v < series->num_visits; v++) {
        txs_add_scaled(series->abundance + v * taxa, -1, mean, taxa);
    }
}

txs_panel *txs_remainder_panel(const txs_curves *curves, txs_control control, GError **error)
{
    const txs_design *design = curves->design;
    double step = design->recipe->step;
    double interpolated = txs_interpolated_share(design->panel, step);
    if (interpolated > TXS_MOSTLY_INTERPOLATED) {
        txs_add_fault(
            error, TXS_FIELD("model.learner"), "mostly_interpolated",
            "A boosted learner learns from the steps before each sample, and with a step of "
            "%g, %.0f%% of those have no sample. Take the response curves, which use the real "
            "times.",
            step, 100 * interpolated);
        txs_error_offer(*error, (const char *[]){"linear", NULL});
        return NULL;
    }
    if (horizon_of(design) > MOST_STEPS) {
        txs_add_fault(error, TXS_FIELD("times"), "out_of_range",
                      "A boosted learner reaches %d steps of %g. Ask for earlier times.",
                      MOST_STEPS, step);
        return NULL;
    }
    g_autofree bool *members = g_new0(bool, design->study->num_subjects);
    for (size_t m = 0; m < design->num_members; m++) {
        members[design->members[m]->subject] = true;
    }
    txs_prepare_options own = design->options;
    own.subjects = members;
    g_autoptr(txs_panel) panel =
        txs_training_panel(design->recipe, design->study, &own, true, control, NULL, error);
    if (panel == NULL || !txs_review_grid(design->study, panel, NULL, error)) {
        return NULL;
    }
    g_autofree double *coefficients = txs_curves_coefficients(curves);
    for (size_t i = 0; i < panel->num_series; i++) {
        take_out_curves(design, coefficients, panel, &panel->series[i]);
    }
    return g_steal_pointer(&panel);
}

/* [scenario, and then none][lag][intervention] */
static double *exposures_on_grid(const txs_design *design, size_t horizon)
{
    size_t inputs = design->study->num_interventions;
    double step = design->recipe->step;
    double *exposures = txs_zeros((design->num_scenarios + 1) * horizon * inputs);
    for (size_t k = 0; k < (design->num_scenarios + 1) * horizon * inputs; k++) {
        size_t s = k / (horizon * inputs);
        long lag = (long)(k / inputs % horizon);
        const GArray *courses =
            s < design->num_scenarios ? design->course_lists->pdata[s * inputs + k % inputs] : NULL;
        exposures[k] =
            txs_dose_between(courses, txs_step_time(lag, step), txs_step_time(lag + 1, step),
                             design->recipe->inputs[k % inputs].rest);
    }
    return exposures;
}

/* Adds `weight` times the forecast under each scenario, less that under none, in one subject. */
static bool add_subject(const txs_design *design, const txs_forecaster *forecaster,
                        const txs_series *series, const double *exposures, const double *host,
                        double weight, txs_control control, double *additions, GError **error)
{
    size_t taxa = design->panel->num_taxa;
    size_t size = forecaster->horizon * taxa;
    size_t stride = forecaster->horizon * design->study->num_interventions;
    size_t origin = txs_series_default_origin(forecaster->panel, series);
    g_autofree double *values = txs_zeros(2 * size);
    for (size_t s = 0; s < design->num_scenarios; s++) {
        const double *given = exposures + s * stride;
        const double *none = exposures + design->num_scenarios * stride;
        const double *covariates =
            host != NULL ? host : design->covariates + s * design->recipe->num_columns;
        const txs_path paths[] = {{series, origin, given, covariates, 0},
                                  {series, origin, none, covariates, 0}};
        if (memcmp(given, none, stride * sizeof(double)) == 0) {
            continue;
        }
        if (!txs_forecast(forecaster, paths, 2, control, values, error)) {
            return false;
        }
        txs_add_scaled(values, -1, values + size, size);
        for (size_t t = 0; t < design->times.count; t++) {
            size_t steps = steps_to(design, design->times.at[t]);
            txs_add_scaled(additions + (s * design->times.count + t) * taxa, weight,
                           values + (MAX(steps, 1) - 1) * taxa, steps > 0 ? taxa : 0);
        }
    }
    return true;
}

bool txs_remainder_learn(const txs_design *design, const txs_panel *residuals,
                         const txs_model_options *options, const bool *half, bool side,
                         txs_control control, double *additions, GError **error)
{
    g_autofree bool *members = g_new0(bool, residuals->num_series);
    double count = 0;
    for (size_t i = 0; i < residuals->num_series; i++) {
        const txs_series *series = &residuals->series[i];
        members[i] =
            series->num_visits > 1 && half[design->units.of_subject[series->subject]] == side;
        count += members[i];
    }
    if (count == 0) {
        return true;
    }
    txs_training training = {residuals, options, &(txs_knots){0}, 1, members, design};
    g_autoptr(txs_model) model = txs_train(&training, control, error);
    txs_forecaster forecaster = {model, residuals, options->lags, horizon_of(design), false};
    g_autofree double *exposures = exposures_on_grid(design, forecaster.horizon);
    size_t hosts = design->hosts != NULL ? 2 : 1;
    for (size_t k = 0; k < hosts * residuals->num_series && *error == NULL; k++) {
        const double *host =
            design->hosts != NULL ? design->hosts + k % 2 * design->recipe->num_columns : NULL;
        if (members[k / hosts]) {
            add_subject(design, &forecaster, &residuals->series[k / hosts], exposures, host,
                        (host != NULL && k % 2 == 0 ? -1 : 1) / count, txs_control_part(control, 0),
                        additions, error);
        }
    }
    size_t size = design->num_scenarios * design->times.count * residuals->num_taxa;
    return *error == NULL &&
           (isfinite(txs_mean(additions, size)) ||
            txs_add_fault(
                error, TXS_FIELD("model.learner"), "diverged",
                "The learner's forecasts grow without bound. Try earlier times, a transform "
                "with a logarithm, or the response curves."));
}
