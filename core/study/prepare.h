/* Preparation: from a study to a panel, in the order that docs/method.md gives. */
#pragma once

#include "core/base/control.h"
#include "core/study/panel.h"

typedef enum {
    TXS_TRANSFORM_SIZE_FACTOR_ASINH,
    TXS_TRANSFORM_SIZE_FACTOR,
    TXS_TRANSFORM_RELATIVE,
    TXS_TRANSFORM_CLR,
    TXS_TRANSFORM_ASINH,
    TXS_TRANSFORM_NONE,
    TXS_TRANSFORM_DEFAULT, /* the one that suits the study's scale */
} txs_transform;

/* Indexed by their enums; they end with NULL. */
extern const char *const txs_transform_names[];
extern const char *const txs_interpolation_names[];

/* All pointers are borrowed. */
typedef struct {
    double min_prevalence;
    txs_transform transform;
    double step;          /* 0 chooses one */
    const char *rank;     /* or NULL */
    const bool *subjects; /* [subject] to train on, or NULL for all */
    double until;         /* the last time to train on, or INFINITY */
    size_t num_covariates;
    const size_t *covariates; /* indices into the study's */
    txs_interpolation interpolation;
    bool thin; /* whether to even out a depth that differs under an intervention */
    uint64_t seed;
} txs_prepare_options;

txs_prepare_options txs_prepare_defaults(void);

/* Marks the samples that the options train on. The caller frees the array. */
bool *txs_training_samples(const txs_study *study, const txs_prepare_options *options);

/* The study's scale once its loads, if any, are applied. */
txs_scale txs_study_effective_scale(const txs_study *study);

/* Replaces TXS_TRANSFORM_DEFAULT, and refuses a transform that does not suit the study. */
bool txs_transform_resolve(const txs_study *study, txs_transform *transform, GError **error);

/* A covariate as models see it: `width` columns from `column` on. */
typedef struct {
    char *name;
    char **levels; /* those seen in training, or NULL if numeric */
    size_t column;
    size_t width;
    double *centres; /* [width] */
    double scale;
} txs_encoding;

/* What a preparation learned from the training samples, frozen so that it applies unchanged to any
 * other subject or study. Lists of names end with NULL. */
typedef struct {
    txs_scale scale; /* of the abundances, after any loads */
    txs_transform transform;
    txs_interpolation interpolation;
    double step;
    char *rank; /* or NULL */
    size_t num_taxa;
    char **taxa;
    char **labels;          /* [taxon]: a readable name, or the id */
    double *log_references; /* [taxon], for size factors */
    double log_centre;      /* the mean log size factor of the training samples */
    double unit;            /* what abundances are divided by before the transform */
    double thinned_depth;   /* 0 unless counts are thinned */
    uint64_t seed;
    size_t num_interventions;
    char **interventions;
    txs_input *inputs;
    size_t num_encodings;
    txs_encoding *encodings;
    size_t num_columns;
} txs_recipe;

void txs_recipe_free(txs_recipe *recipe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_recipe, txs_recipe_free)

GBytes *txs_recipe_encode(const txs_recipe *recipe);
txs_recipe *txs_recipe_decode(GBytes *bytes, GError **error);

/* Learns a recipe from the training subjects and times. `notices` may be NULL. */
txs_recipe *txs_recipe_learn(const txs_study *study, const txs_prepare_options *options,
                             txs_control control, GPtrArray *notices, GError **error);

/* Writes a covariate's columns for one value: `level` if it is categorical, or else `number`.
 * False if the level was not seen in training; the columns are then the average subject's. */
bool txs_encoding_write(const txs_encoding *encoding, double number, const char *level,
                        double *columns);

/* Whether the transformed values tell only of shares of the community. */
bool txs_recipe_is_compositional(const txs_recipe *recipe);

/* Which samples to put in a panel. Pointers are borrowed, and NULL means all. */
typedef struct {
    const bool *subjects; /* [subject] */
    const double *until;  /* [subject]: the last time of a sample; interventions go on past it */
} txs_window;

/* Applies a recipe. A sample's values depend on the recipe and on that sample alone. */
txs_panel *txs_recipe_apply(const txs_recipe *recipe, const txs_study *study, txs_window window,
                            txs_control control, GPtrArray *notices, GError **error);

/* A recipe with the panel of its training samples, and the time terms that their design affords. */
typedef struct {
    txs_recipe *recipe;
    txs_panel *panel;
    txs_time_basis time;
    /* [intervention]: the share of its variance that time and the other interventions leave. */
    double *time_shares;
    /* [intervention]: the share that the other interventions alone leave. */
    double *own_shares;
    double drift; /* the time terms' mean F statistic, or NaN if the choice did not need it */
} txs_prepared;

/* Below the first share an intervention is confounded with time; from the second on, time terms
 * are always used. */
#define TXS_CONFOUNDED_SHARE 0.02
#define TXS_SEPARABLE_SHARE 0.2

/* `contrast` ([intervention], or NULL for all) marks those that decide on the time terms. */
txs_prepared *txs_prepare(const txs_study *study, const txs_prepare_options *options,
                          const bool *contrast, txs_control control, GPtrArray *notices,
                          GError **error);

/* The same up to the panel, for a caller that then chooses the time terms itself. */
txs_prepared *txs_prepare_panel(const txs_study *study, const txs_prepare_options *options,
                                txs_control control, GPtrArray *notices, GError **error);
void txs_prepared_free(txs_prepared *prepared);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_prepared, txs_prepared_free)

/* Whether an intervention marked in `contrast` (NULL for any) takes more than one value between
 * the series' first and last visits. */
bool txs_series_is_exposed(const txs_panel *panel, const txs_series *series, const bool *contrast);

/* The first step at which one does, or G_MAXLONG. */
long txs_series_first_change(const txs_panel *panel, const txs_series *series,
                             const bool *contrast);

/* The last visit before the first change of an on/off intervention; the middle one if the series
 * has no such change. */
size_t txs_series_default_origin(const txs_panel *panel, const txs_series *series);
