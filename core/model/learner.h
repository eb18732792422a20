/* The one interface through which every job trains and uses a model. */
#pragma once

#include "core/base/control.h"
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

typedef enum {
    /* The smallest forecast error. */
    TXS_PURPOSE_FORECAST,
    /* Unbiased differences between scenarios: no difference between the arms' baselines, and no
     * shared drift, may pass for an effect. */
    TXS_PURPOSE_EFFECT,
} txs_purpose;

/* A request for one model per subset of the subjects. All pointers are borrowed. A learner may
 * share work between the subsets, but reads no series that is in none of them. */
typedef struct {
    const txs_panel *panel;
    const txs_model_options *options;
    const txs_time_basis *time; /* never NULL; may have no knots */
    txs_purpose purpose;
    uint64_t seed;
    size_t num_subsets;
    const bool *subsets; /* [subset][series]; each has a series with two visits or more */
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

/* The subsets to pass in one call to a learner that shares work. */
#define TXS_MOST_SHARED_FITS 50

struct txs_learner {
    const char *name;
    /* True if many subsets cost little more than one, and so belong in one call. */
    bool shares_work;
    txs_cost (*estimate)(const txs_model_options *options, txs_shape shape, size_t num_subsets);
    /* Fills models[subset]. The caller frees those that are set, also after a failure. */
    bool (*fit)(const txs_training *training, txs_control control, txs_model **models,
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

/* Fits with the options' learner. Returns a list of txs_model *, one per subset. */
GPtrArray *txs_train(const txs_training *training, txs_control control, GError **error);

/* Fits one model on all series; the training's subsets are ignored. */
txs_model *txs_train_on_all(txs_training training, txs_control control, GError **error);
