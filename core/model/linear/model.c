#include "core/model/linear/model.h"

#include "core/base/numeric.h"
#include "core/base/record.h"
#include "core/design/terms.h"

enum {
    MODEL_VERSION = 2
};

size_t txs_linear_num_exposures(const txs_linear_terms *terms)
{
    return (terms->lags.intervention + 1) * terms->num_interventions * (1 + terms->num_covariates);
}

size_t txs_linear_num_shared(const txs_linear_terms *terms)
{
    return txs_linear_num_exposures(terms) + terms->num_components + 1 + terms->drift.count;
}

size_t txs_linear_num_own(const txs_linear_terms *terms)
{
    return terms->lags.abundance + 2;
}

TXS_VECTORISED static void subtract(double *out, const double *left, const double *right,
                                    size_t count)
{
    for (size_t j = 0; j < count; j++) {
        out[j] = left[j] - right[j];
    }
}

void txs_linear_write_own(const txs_linear_terms *terms, const txs_history *history, double *out,
                          size_t stride)
{
    size_t taxa = history->taxa.count;
    size_t lags = terms->lags.abundance;
    for (size_t p = 0; p < lags; p++) {
        subtract(out + p * stride, history->abundance + p * taxa, history->baseline, taxa);
    }
    subtract(out + lags * stride, history->recent, history->baseline, taxa);
    subtract(out + (lags + 1) * stride, history->baseline, terms->means + history->taxa.first,
             taxa);
}

void txs_linear_write_shared(const txs_linear_terms *terms, const txs_history *history, double *row)
{
    row = txs_lag_terms_write(history->panel, history->exposure, terms->lags.intervention + 1,
                              history->covariates, row);
    row += terms->num_components;
    *row++ = 1;
    txs_knots_add(&terms->drift, (double)history->step, 1, row);
}

void txs_linear_write_components(const txs_linear_terms *terms, const double *departures,
                                 size_t stride, size_t count, double *rows)
{
    txs_multiply(count, terms->num_components, terms->num_taxa, TXS_PLAIN(departures, stride),
                 TXS_PLAIN(terms->loadings, terms->num_components), 0,
                 rows + txs_linear_num_exposures(terms), txs_linear_num_shared(terms));
}

static void model_free(txs_model *base)
{
    txs_linear_model *model = (txs_linear_model *)base;
    g_free(model->terms.loadings);
    g_free(model->terms.means);
    txs_knots_clear(&model->terms.drift);
    g_free(model->own);
    g_free(model->shared);
    g_free(model);
}

TXS_VECTORISED static void apply_own(const txs_linear_model *model, const double *baseline,
                                     const double *own, double *restrict prediction)
{
    size_t taxa = model->terms.num_taxa;
    for (size_t j = 0; j < taxa; j++) {
        prediction[j] = baseline[j];
    }
    for (size_t r = 0; r < txs_linear_num_own(&model->terms); r++) {
        for (size_t j = 0; j < taxa; j++) {
            prediction[j] += model->own[r * taxa + j] * own[r * taxa + j];
        }
    }
}

static bool predict(const txs_model *base, txs_history *const *histories, size_t count,
                    double *predictions, GError **error G_GNUC_UNUSED)
{
    const txs_linear_model *model = (const txs_linear_model *)base;
    const txs_linear_terms *terms = &model->terms;
    size_t taxa = terms->num_taxa;
    size_t width = txs_linear_num_shared(terms);
    size_t own_size = txs_linear_num_own(terms) * taxa;
    g_autofree double *own = g_new(double, (count * own_size));
    g_autofree double *rows = g_new0(double, (count * width));
    for (size_t i = 0; i < count; i++) {
        txs_linear_write_own(terms, histories[i], own + i * own_size, taxa);
        txs_linear_write_shared(terms, histories[i], rows + i * width);
        apply_own(model, histories[i]->baseline, own + i * own_size, predictions + i * taxa);
    }
    txs_linear_write_components(terms, own, own_size, count, rows);
    txs_multiply(count, taxa, width, TXS_PLAIN(rows, width), TXS_PLAIN(model->shared, taxa), 1,
                 predictions, taxa);
    return true;
}

static GBytes *encode(const txs_model *base, GError **error G_GNUC_UNUSED)
{
    const txs_linear_model *model = (const txs_linear_model *)base;
    const txs_linear_terms *terms = &model->terms;
    size_t taxa = terms->num_taxa;
    GVariantDict *record = txs_record_new("linear model", MODEL_VERSION);
    txs_record_put_size(record, "num_taxa", taxa);
    txs_record_put_size(record, "num_interventions", terms->num_interventions);
    txs_record_put_size(record, "num_covariates", terms->num_covariates);
    txs_record_put_size(record, "abundance_lags", terms->lags.abundance);
    txs_record_put_size(record, "intervention_lags", terms->lags.intervention);
    txs_record_put_size(record, "num_components", terms->num_components);
    txs_record_put_numbers(record, "loadings", terms->loadings, taxa * terms->num_components);
    txs_record_put_numbers(record, "means", terms->means, taxa);
    txs_record_put_size(record, "num_knots", terms->drift.count);
    txs_record_put_numbers(record, "knots", terms->drift.at, terms->drift.count);
    txs_record_put_numbers(record, "own", model->own, txs_linear_num_own(terms) * taxa);
    txs_record_put_numbers(record, "shared", model->shared, txs_linear_num_shared(terms) * taxa);
    return txs_record_finish(record);
}

static txs_model *decode(GBytes *bytes, GError **error)
{
    g_auto(txs_reader) reader = {0};
    if (!txs_reader_open(&reader, bytes, "linear model", MODEL_VERSION, error)) {
        return NULL;
    }
    txs_linear_model *model = g_new0(txs_linear_model, 1);
    model->base.learner = &txs_learner_linear;
    txs_linear_terms *terms = &model->terms;
    size_t taxa = terms->num_taxa = txs_reader_size(&reader, "num_taxa");
    terms->num_interventions = txs_reader_size(&reader, "num_interventions");
    terms->num_covariates = txs_reader_size(&reader, "num_covariates");
    terms->lags.abundance = txs_reader_size(&reader, "abundance_lags");
    terms->lags.intervention = txs_reader_size(&reader, "intervention_lags");
    terms->num_components = txs_reader_size(&reader, "num_components");
    terms->loadings = txs_reader_numbers(&reader, "loadings", taxa * terms->num_components);
    terms->means = txs_reader_numbers(&reader, "means", taxa);
    terms->drift.count = txs_reader_size(&reader, "num_knots");
    terms->drift.at = txs_reader_numbers(&reader, "knots", terms->drift.count);
    model->own = txs_reader_numbers(&reader, "own", txs_linear_num_own(terms) * taxa);
    model->shared = txs_reader_numbers(&reader, "shared", txs_linear_num_shared(terms) * taxa);
    if (!txs_reader_check(&reader, error)) {
        model_free(&model->base);
        return NULL;
    }
    return &model->base;
}

const txs_learner txs_learner_linear = {
    .name = "linear",
    .estimate = txs_linear_estimate,
    .fit = txs_linear_fit,
    .predict = predict,
    .encode = encode,
    .decode = decode,
    .free = model_free,
};
