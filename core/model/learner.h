/* The one interface through which every job trains and uses a model. */
#pragma once

#include "core/base/control.h"
#include "core/design/design.h"
#include "core/model/history.h"

typedef struct txs_learner txs_learner;
typedef struct txs_forecast_request txs_forecast_request;

/* A learner's own setting, such as "rounds". Its default and range are in the API's schema. */
typedef struct {
    const char *name;
    double value;
} txs_setting;

#define TXS_MAX_SETTINGS 16

typedef struct {
    const txs_learner *learner;
    txs_lags lags;
    txs_setting settings[TXS_MAX_SETTINGS]; /* ends at the first without a name */
} txs_model_options;

/* The setting with this name, which must be there. */
double txs_model_setting(const txs_model_options *options, const char *name);

/* A request for a model. All pointers are borrowed. */
typedef struct {
    const txs_panel *panel; /* on the grid, for a learner from lags */
    const txs_model_options *options;
    const txs_knots *drift; /* for those too, in steps; never NULL, but may have no knots */
    uint64_t seed;
    /* [series] to learn from, or NULL for all. One of them has two visits or more. */
    const bool *members;
    const txs_design *design; /* for the units, the courses and the terms */
} txs_training;

/* The first member of each learner's model. A model keeps no pointer into its training. */
typedef struct {
    const txs_learner *learner;
} txs_model;

/* The size of one fit, for estimates made before any data is prepared. */
typedef struct {
    size_t rows;
    size_t subjects;
    size_t taxa;
    size_t interventions;
    size_t covariates;
    size_t further_terms; /* for a long follow-up, for doses, and for the levels of batches */
} txs_shape;

/* A guess at the number of terms that the response curves will have. */
double txs_shape_terms(txs_shape shape);

typedef struct {
    double bytes;      /* at the peak */
    double operations; /* the time on one core, as floating-point operations of dgemm */
} txs_cost;

struct txs_learner {
    const char *name;
    const char *title; /* for sentences */
    /* Whether its effects add to the response curves what it learns from their residuals. */
    bool adds_to_curves;
    txs_cost (*estimate)(const txs_model_options *options, txs_shape shape);
    /* The caller frees a model that is set, also after a failure. */
    bool (*fit)(const txs_training *training, txs_control control, txs_model **model,
                GError **error);
    /* A learner from lags has `predict`, and one in real time the two hooks after it. This writes
     * the next step, [history][taxon], unclipped. Thread-safe. */
    bool (*predict)(const txs_model *model, txs_history *const *histories, size_t count,
                    double *predictions, GError **error);
    /* Writes [time][taxon]. Thread-safe. */
    void (*forecast)(const txs_model *model, const txs_panel *panel,
                     const txs_forecast_request *request, double *values);
    /* Whether the training samples show such courses at such a time. */
    bool (*shows)(const txs_model *model, const txs_forecast_request *request, double time);
    GBytes *(*encode)(const txs_model *model, GError **error);
    txs_model *(*decode)(GBytes *bytes, GError **error);
    void (*free)(txs_model *model);
};

/* NULL if there is none of that name. */
const txs_learner *txs_learner_find(const char *name);

bool txs_learner_needs_grid(const txs_learner *learner);

/* Accepts NULL. */
void txs_model_free(txs_model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_model, txs_model_free)

/* A request to train on all of a forecast's design. */
txs_training txs_training_of(const txs_design *design, const txs_model_options *options,
                             uint64_t seed);

/* Fits with the options' learner. */
txs_model *txs_train(const txs_training *training, txs_control control, GError **error);

/* Whether the training learns from this series. */
bool txs_trains_on(const txs_training *training, size_t series);
