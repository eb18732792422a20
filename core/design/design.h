/* The design: what a study can say to a question. It knows the units, the courses, the visits, the
 * terms of the model and what they can estimate. Every job and the design check read this one
 * object, so they cannot disagree. */
#pragma once

#include "core/base/diagnostic.h"
#include "core/base/span.h"
#include "core/design/question.h"
#include "core/design/terms.h"

/* What the study knows of a comparison at one time. */
typedef enum {
    TXS_SEEN,
    TXS_EXTRAPOLATED, /* the estimate rests on the model's form, and gets no test */
    TXS_UNKNOWN,      /* it cannot be told from time, a batch or another intervention */
    TXS_AGREED,       /* the scenarios do not differ yet */
} txs_standing;

/* What an effect is judged against. */
typedef enum {
    TXS_REFERENCE_NONE,
    TXS_REFERENCE_TYPICAL_TAXON,
    TXS_REFERENCE_TOTAL,
} txs_reference;

/* Indexed by txs_reference; ends with NULL. */
extern const char *const txs_reference_names[];

typedef struct {
    const txs_study *study;       /* borrowed */
    const txs_question *question; /* borrowed */
    txs_units units;
    txs_dosing *dosings; /* [intervention] */
    txs_recipe *recipe;
    txs_panel *panel;
    txs_reference reference;
    bool collapsed; /* whether most taxa were lost at some visit */

    /* The series with two visits or more, unit by unit. Their visits are the regression's rows. */
    size_t num_members;
    const txs_series **members;
    size_t *first_rows;    /* [member + 1] */
    size_t *first_members; /* [unit + 1] */
    txs_terms terms;

    size_t num_scenarios;
    GPtrArray *course_lists;
    txs_courses *courses; /* [scenario][intervention] */
    double *covariates;   /* [scenario][column]; NaN keeps the subject's own */
    double *hosts;        /* [value of the moderator][column], likewise; or NULL */
    bool *asked;          /* [intervention]: those that the compared scenarios differ in */
    bool *exposed;        /* [member]: to one of those, between its first and last visit */
    double *usual_host;   /* [column]: the mean covariates of the exposed */
    bool compares_hosts;  /* whether compared scenarios differ in a covariate */
    bool beyond_doses;    /* whether a dose or a covariate lies outside those seen */

    /* The times asked, and the study's visits before the last of them. */
    txs_knots times;
    size_t num_reported;
    size_t *reported;        /* indices of the times asked */
    txs_standing *standings; /* [scenario][time], against the scenario's own reference */

    /* The share of the comparisons' precision that is left once time is allowed for. */
    double time_share;
    bool causal;
    GPtrArray *findings;
    txs_knots drift_steps; /* for a design on the grid: the drift's knots for learners from lags */
} txs_design;

/* Prepares the study and reviews it. A question that the study cannot answer gives findings, not a
 * failure; one without scenarios stands for each intervention as it was given. `notices` may be
 * NULL. */
txs_design *txs_design_new(const txs_study *study, const txs_prepare_options *options,
                           const txs_question *question, txs_control control, GPtrArray *notices,
                           GError **error);

/* The design of a forecast. It fails if there is nothing to learn. */
txs_design *txs_design_for_forecasts(const txs_study *study, const txs_prepare_options *options,
                                     bool on_grid, txs_control control, GPtrArray *notices,
                                     GError **error);

/* The recipe of a selection alone, for showing the data. */
txs_recipe *txs_design_recipe(const txs_study *study, const txs_prepare_options *options,
                              txs_control control, GPtrArray *notices, GError **error);

void txs_design_free(txs_design *design);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_design, txs_design_free)

size_t txs_design_num_rows(const txs_design *design);

/* The terms of all rows, in a new [row][width] with `extra` zeroed columns at the end of each. */
double *txs_design_matrix(const txs_design *design, size_t extra);

/* One list per intervention. */
const txs_courses *txs_design_courses(const txs_design *design, size_t scenario);

/* The scenario that this one is compared with; itself if none. */
size_t txs_design_against(const txs_design *design, size_t scenario);

/* Writes `own` with the scenario's covariates in place of the subject's. */
void txs_design_host(const txs_design *design, size_t scenario, const double *own, double *host);

/* Writes `own` with the moderator at its first or second value, if there is one. */
void txs_design_moderated(const txs_design *design, size_t side, const double *own, double *host);

/* Adds the contrast of the terms that compares a scenario with its reference at a time, in a host
 * with these covariates. Returns whether the samples show both. */
bool txs_design_add_contrast(const txs_design *design, size_t scenario, const double *host,
                             double time, double *row);

/* Whether the intervention changes anything between the series' first and last visit. */
bool txs_design_exposes(const txs_design *design, size_t intervention, const txs_series *series);

/* Whether a subject of the analysis is known to have had no course of any intervention. */
bool txs_design_is_untreated(const txs_design *design, size_t subject);

/* The earliest start of a member's courses of the asked interventions, or INFINITY. */
double txs_design_start(const txs_design *design, size_t member);

/* The number of units that hold a marked member. */
size_t txs_design_count_units(const txs_design *design, const bool *marked);

/* The asked interventions as words: those that the scenario gives, with a dose that was one of
 * several, or all for SIZE_MAX. NULL if there are none. The caller frees it. */
char *txs_design_words(const txs_design *design, size_t scenario);
