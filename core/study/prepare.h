/* Preparation: from a study to a panel, in the order that docs/method.md gives. */
#pragma once

#include "core/base/control.h"
#include "core/study/exclusion.h"
#include "core/study/panel.h"

typedef enum {
    TXS_TRANSFORM_SIZE_FACTOR_ASINH,
    TXS_TRANSFORM_SIZE_FACTOR,
    TXS_TRANSFORM_RELATIVE,
    TXS_TRANSFORM_CLR,
    TXS_TRANSFORM_ASINH,
    TXS_TRANSFORM_NONE,
    TXS_TRANSFORM_SHARE_ASINH,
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
    txs_exclusion exclusion;
    double min_reads;           /* NaN drops only the libraries that plainly failed */
    const char *const *adjust;  /* columns by sample, or NULL for those named like a batch */
    const char *const *planned; /* taxa to keep however rare they are, or NULL */
    /* Sets of samples (GArray of size_t), or NULL. A taxon that half of one set carry is kept. */
    const GPtrArray *screened;
    uint32_t unasked; /* a bit for each intervention under which the depth may differ */
} txs_prepare_options;

txs_prepare_options txs_prepare_defaults(void);

/* Marks the samples that the options train on. The caller frees the array. */
bool *txs_training_samples(const txs_study *study, const txs_prepare_options *options);

/* The fewest reads that the options let a sample have; 0 unless the study holds counts. */
double txs_least_reads(const txs_study *study, const txs_prepare_options *options);

/* What makes detection comparable between samples. */
typedef struct {
    double least_reads; /* a shallower sample would lower the even depth too far, and has no say */
    double depth;       /* to which counts are thinned; 0 for other scales */
    double least_share; /* from which a relative abundance counts as detected */
} txs_detection;

/* For the samples that the options train on. `notices` may be NULL. */
txs_detection txs_even_detection(const txs_study *study, const txs_prepare_options *options,
                                 GPtrArray *notices);

/* Marks the training samples that reach the even depth, in a new array, and names the others. */
bool *txs_deep_samples(const txs_study *study, const txs_prepare_options *options,
                       txs_detection even, GPtrArray *notices);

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
    uint32_t *parents;      /* [taxon] at all ranks, as in clades.h; else NULL, like the next */
    char **ranks;           /* [taxon]; empty for one of the study's. Not stored. */
    double *log_references; /* [taxon], for size factors; NaN if it is too rare to count */
    double log_centre;      /* the mean log size factor of the training samples */
    double unit;            /* what abundances are divided by before the transform */
    double thinned_depth;   /* 0 unless counts are thinned */
    double least_reads;
    char **excluded_taxa; /* ids in the study */
    char **excluded_samples;
    bool log_ratios; /* whether the study's values are centred log-ratios already */
    /* Not stored: which taxa only the screen kept, and how many it could have. */
    bool *screened;
    size_t num_candidates;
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

/* The places (size_t) of the named taxa, or of all for NULL, in a new list. NULL if one is missing.
 */
GArray *txs_recipe_find_taxa(const txs_recipe *recipe, const char *const *names, GError **error);

/* Whether the transformed values tell only of shares of the community. */
bool txs_recipe_is_compositional(const txs_recipe *recipe);

/* Whether a difference on the transform's scale is, above a few reads, the log of a ratio. */
bool txs_transform_is_logarithmic(txs_transform transform);

/* Which samples to put in a panel. Pointers are borrowed, and NULL means all. */
typedef struct {
    const bool *subjects; /* [subject] */
    const double *until;  /* [subject]: the last time of a sample; interventions go on past it */
    bool on_grid;
} txs_window;

/* Applies a recipe. A sample's values depend on the recipe and on that sample alone. */
txs_panel *txs_recipe_apply(const txs_recipe *recipe, const txs_study *study, txs_window window,
                            txs_control control, GPtrArray *notices, GError **error);

/* The panel of the samples that the options train on. */
txs_panel *txs_training_panel(const txs_recipe *recipe, const txs_study *study,
                              const txs_prepare_options *options, bool on_grid, txs_control control,
                              GPtrArray *notices, GError **error);
