/* The ridge fit, with two refinements: outliers count for less, and weak effects are shrunk away.
 */
#include "core/base/numeric.h"
#include "core/model/linear/ridge.h"

#include <math.h>
#include <string.h>

enum {
    ROBUST_ROUNDS = 3
};
/* Moving further than the clipped residual speeds convergence; anything below 2 converges. */
static const double overshoot = 1.5;

typedef struct {
    txs_ridge ridge;
    double *fitted; /* [row][taxon] */
    double *limits; /* [taxon]: the mean absolute residual */
} robust_fit;

static bool fit_series(void *data, size_t k, GError **error)
{
    robust_fit *work = data;
    const txs_ridge *ridge = &work->ridge;
    const txs_series *series = ridge->series[k];
    txs_history *history = txs_history_new(ridge->training->panel, ridge->terms->lags);
    bool predicted = true;
    for (size_t v = 1; v < series->num_visits && predicted; v++) {
        txs_history_seek(history, series, series->steps[v]);
        double *row = work->fitted + (ridge->first_rows[k] + v - 1) * ridge->terms->num_taxa;
        predicted = txs_learner_linear.predict(&ridge->model->base, &history, 1, row, error);
    }
    txs_history_free(history);
    return predicted;
}

/* Huber's iteration: the next targets are the fitted values plus their clipped residuals, so all
 * taxa still share one matrix. Turns `fitted` into them, and writes the residuals' variances. */
static void clip_residuals(robust_fit *work, double *variances)
{
    const txs_ridge *ridge = &work->ridge;
    size_t taxa = ridge->terms->num_taxa;
    double rows = (double)ridge->first_rows[ridge->num_series];
    for (size_t j = 0; j < taxa; j++) {
        work->limits[j] = variances[j] = 0;
    }
    for (int clipping = 0; clipping < 2; clipping++) {
        double *fitted = work->fitted;
        for (size_t k = 0; k < ridge->num_series; k++) {
            for (size_t v = 1; v < ridge->series[k]->num_visits; v++, fitted += taxa) {
                const double *observed = ridge->series[k]->abundance + v * taxa;
                for (size_t j = 0; j < taxa && !clipping; j++) {
                    work->limits[j] += fabs(observed[j] - fitted[j]) / rows;
                }
                for (size_t j = 0; j < taxa && clipping; j++) {
                    double kept = overshoot *
                                  CLAMP(observed[j] - fitted[j], -work->limits[j], work->limits[j]);
                    fitted[j] += kept;
                    variances[j] += kept * kept / rows;
                }
            }
        }
    }
}

/* James and Stein's rule on all terms of one intervention, taxon by taxon: an effect no larger than
 * chance goes, and a clear one stays. The other shared terms take over what is removed. */
static void shrink_intervention(const txs_ridge *ridge, size_t intervention,
                                const double *variances)
{
    const txs_linear_terms *terms = ridge->terms;
    size_t taxa = terms->num_taxa;
    size_t width = ridge->num_shared;
    size_t count = (terms->lags.intervention + 1) * (1 + terms->num_covariates);
    double *shared = ridge->model->shared;
    g_autofree double *covariances = g_new(double, (count * width)); /* [term][shared term] */
    g_autofree double *precision = g_new(double, (count * count));
    g_autofree double *effects = g_new(double, (count * taxa));
    g_autofree size_t *places = g_new(size_t, count);
    for (size_t a = 0; a < count; a++) {
        places[a] = a * terms->num_interventions + intervention;
    }
    double freedom = 0;
    for (size_t a = 0; a < count; a++) {
        memcpy(covariances + a * width, ridge->inverse + places[a] * width, width * sizeof(double));
        memcpy(effects + a * taxa, shared + places[a] * taxa, taxa * sizeof(double));
        for (size_t b = 0; b < count; b++) {
            precision[a * count + b] = covariances[a * width + places[b]];
        }
        freedom += 1 - TXS_EXPOSURE_PENALTY * precision[a * count + a];
    }
    if (!txs_invert_positive(precision, count)) {
        return;
    }
    g_autofree double *scores = g_new(double, (count * taxa));
    txs_multiply(count, taxa, count, TXS_PLAIN(precision, count), TXS_PLAIN(effects, taxa), 0,
                 scores, taxa);
    for (size_t j = 0; j < taxa; j++) {
        double explained = 0;
        for (size_t a = 0; a < count; a++) {
            explained += scores[a * taxa + j] * effects[a * taxa + j];
        }
        double chance = freedom * variances[j];
        for (size_t a = 0; a < count; a++) {
            scores[a * taxa + j] *= explained > chance ? -chance / explained : -1;
        }
    }
    txs_multiply(width, taxa, count, TXS_TRANSPOSED(covariances, width), TXS_PLAIN(scores, taxa), 1,
                 shared, taxa);
}

bool txs_linear_fit(const txs_training *training, txs_control control, txs_model **model,
                    GError **error)
{
    size_t taxa = training->panel->num_taxa;
    txs_control stage = txs_control_part(control, 1.0 / (ROBUST_ROUNDS + 2));
    robust_fit work;
    bool solved = txs_ridge_init(&work.ridge, training, model, stage, error) &&
                  txs_ridge_solve(&work.ridge, stage, error);
    g_autofree double *fitted =
        g_new0(double, (work.ridge.first_rows[work.ridge.num_series] * taxa));
    g_autofree double *limits = g_new(double, taxa);
    g_autofree double *variances = g_new0(double, taxa);
    work.ridge.targets = work.fitted = fitted;
    work.limits = limits;
    for (int round = 0; round < ROBUST_ROUNDS && solved; round++) {
        solved = txs_parallel_for(txs_control_part(control, 0), work.ridge.num_series, fit_series,
                                  &work, error);
        clip_residuals(&work, variances);
        solved = solved && txs_ridge_solve(&work.ridge, stage, error);
    }
    for (size_t d = 0; d < training->panel->num_interventions && solved; d++) {
        shrink_intervention(&work.ridge, d, variances);
    }
    txs_ridge_clear(&work.ridge);
    return solved;
}

txs_cost txs_linear_estimate(const txs_model_options *options, txs_shape shape)
{
    const size_t most_knots = 30;
    txs_linear_terms terms = {.num_interventions = shape.interventions,
                              .num_covariates = shape.covariates,
                              .lags = options->lags,
                              .num_components = (size_t)txs_model_setting(options, "components"),
                              .drift.count = MIN(most_knots, shape.rows)};
    double width = (double)txs_linear_num_shared(&terms);
    double cells = width * (double)((options->lags.abundance + 2) * shape.taxa);
    double rows = (double)shape.rows;
    return (txs_cost){.bytes = sizeof(double) *
                               (cells + rows * (width + (double)shape.taxa) + width * width),
                      .operations = 4 * cells * (rows + width) + width * width * (width + rows)};
}
