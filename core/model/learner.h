/* The one interface through which every job trains and uses a model. */
#pragma once

#include "core/base/control.h"
#include "core/design/knots.h"
#include "core/model/history.h"

typedef struct txs_learner txs_learner;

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

/* A request for a model that predicts the next step. All pointers are borrowed. */
typedef struct {
    const txs_panel *panel; /* on the grid */
    const txs_model_options *options;
    const txs_knots *drift; /* in steps; never NULL, but may have no knots */
    uint64_t seed;
    /* [series] to learn from, or NULL for all. One of them has two visits or more. */
    const bool *members;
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
} txs_shape;

typedef struct {
    double bytes;      /* at the peak */
    double operations; /* the time on one core, as floating-point operations of dgemm */
} txs_cost;

struct txs_learner {
    const char *name;
    /* Whether its effects add to the response curves what it learns from their residuals. */
    bool adds_to_curves;
    txs_cost (*estimate)(const txs_model_options *options, txs_shape shape);
    /* The caller frees a model that is set, also after a failure. */
    bool (*fit)(const txs_training *training, txs_control control, txs_model **model,
                GError **error);
    /* Writes the next step, [history][taxon], unclipped. Thread-safe. */
    bool (*predict)(const txs_model *model, txs_history *const *histories, size_t count,
                    double *predictions, GError **error);
    GBytes *(*encode)(const txs_model *model, GError **error);
    txs_model *(*decode)(GBytes *bytes, GError **error);
    void (*free)(txs_model *model);
};

/* NULL if there is none of that name. */
const txs_learner *txs_learner_find(const char *name);

/* Accepts NULL. */
void txs_model_free(txs_model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_model, txs_model_free)

/* Fits with the options' learner. */
txs_model *txs_train(const txs_training *training, txs_control control, GError **error);

/* Whether the training learns from this series. */
bool txs_trains_on(const txs_training *training, size_t series);
