/* The design: what a study can say to a question. It knows the subjects that the question is about,
 * their units, courses and visits, the terms of the model, and what those can estimate. It is
 * constant once made, and every job and the design check read it, so they cannot disagree. */
#pragma once

#include "core/base/sparse.h"
#include "core/design/terms.h"
#include "core/study/outcome.h"

/* What the study knows of a comparison at one time. Only what is seen gets a test. */
typedef enum {
    TXS_SEEN,
    TXS_LONE,         /* the estimate rests on one unit, although those of other times do not */
    TXS_EXTRAPOLATED, /* it rests on the model's form */
    TXS_UNKNOWN,      /* it cannot be told from time, a batch or another intervention */
    TXS_AGREED,       /* the scenarios do not differ yet */
} txs_estimability;

typedef enum {
    TXS_LEVELS_OF_SUBJECTS, /* are differenced out */
    TXS_LEVELS_OF_UNITS,    /* likewise, where other subjects are sampled each time */
    TXS_LEVELS_RANDOM,
} txs_levels;

/* How far a response may linger into later periods. */
typedef enum {
    TXS_CARRY_OVER_ANY,
    TXS_CARRY_OVER_ONE_PERIOD,
    TXS_CARRY_OVER_NONE,
} txs_carry_over;

/* Terms whose coefficients are random, with a variance for each taxon. */
typedef struct {
    GArray *terms; /* size_t */
    bool is_batch;
    /* For what lingers of another treatment: the contrast of the terms that gives that treatment's
     * own effect, which sets the variance. Else NULL, and the variance is learned. */
    double *source;
} txs_random_effect;

/* The most general model in which the comparisons can be estimated. */
typedef struct {
    bool estimable;
    txs_levels levels;
    bool timed; /* whether it has terms for time */
    /* The share of the comparisons' precision that is left once time is allowed for. */
    double time_share;
    bool *comparable; /* [time]: whether it could afford them */
    double period;    /* of a crossover; INFINITY without periods */
    txs_carry_over carry_over;
    bool lone; /* whether all of a comparison rests on one unit */
    /* Whether these go with the exposure so closely that they cannot be told from it. */
    bool batch_repeats;
    bool age_repeats;
    bool hosts_repeat;
    GArray *fixed;                    /* size_t: the terms with free coefficients */
    GArray *lingering;                /* size_t: those of them that are carry-over */
    GArray *random;                   /* txs_random_effect */
    bool *dropped;                    /* [term] */
    txs_estimability *estimabilities; /* [scenario][time], against the scenario's own reference */
} txs_form;

/* One visit of one subject. */
typedef struct {
    size_t sample;
    size_t member;
    size_t occasion; /* the planned visit or, without any, the rank of its day */
} txs_design_row;

/* The least richness under an intervention, as a share of that before it or of the controls'. */
typedef struct {
    bool happened; /* whether that is so little that the typical taxon is no reference */
    double share;
    size_t intervention;
    bool in_controls; /* whether it is they who have fewer taxa */
} txs_collapse;

typedef struct txs_design txs_design;

struct txs_design {
    txs_design *lender;           /* of the recipe and the panel, or NULL */
    const txs_study *study;       /* borrowed */
    const txs_question *question; /* borrowed; NULL for a forecast */
    txs_scope scope;
    txs_units units;
    txs_dosing *dosings;         /* [intervention] */
    const bool *offered;         /* the subjects that the options named, borrowed */
    txs_prepare_options options; /* those given, for the subjects in the scope */
    txs_collapse collapse;
    txs_recipe *recipe;
    txs_panel *panel;

    /* The series, unit by unit. Without scenarios, only those with two visits or more. */
    size_t num_members;
    const txs_series **members;
    size_t *first_rows;    /* [member + 1] */
    size_t *first_members; /* [unit + 1] */
    txs_design_row *rows;
    size_t num_occasions;
    txs_terms terms;
    txs_sparse matrix; /* [row][term]; zeroed for a forecast, or if there are too many terms */

    size_t num_scenarios;
    GPtrArray *course_lists;
    txs_courses *courses; /* [scenario][intervention] */
    double *covariates;   /* [scenario][column]; NaN keeps the subject's own */
    double *hosts;        /* [value of the moderator][column], likewise; or NULL */
    bool *asked;          /* [intervention]: those that the compared scenarios differ in */
    bool *in_question;    /* [term]: of the curves that the scenarios take */
    bool *exposed;        /* [member]: to an asked intervention, by its last visit */
    double *usual_host;   /* [column]: the mean covariates of the exposed */
    bool compares_hosts;  /* whether compared scenarios differ in a covariate */
    bool beyond_doses;    /* whether a dose or a covariate lies outside those seen */
    /* The study's time at the scenarios' time 0, if all the exposed share a start; else NaN. */
    double start;

    /* The times asked, and further visits of the study that the tests take in. */
    txs_knots times;
    size_t num_reported;
    size_t *reported; /* indices of the times asked */
    txs_form form;
    txs_knots drift_steps; /* for a design on the grid: the drift's knots for learners from lags */
};

/* A question that the study cannot answer is no failure: the guards say so. One without scenarios
 * stands for each intervention as it was given. The options are borrowed. `notices` may be NULL. */
txs_design *txs_design_new(const txs_study *study, const txs_prepare_options *options,
                           const txs_question *question, txs_control control, GPtrArray *notices,
                           GError **error);

/* The same design with other columns to adjust for, as in the options. It shares the panel. */
txs_design *txs_design_adjusted_for(const txs_design *design, const char *const *adjust,
                                    txs_control control, GError **error);

/* The design under the other choice of columns to adjust for: none if it has some, and else those
 * named like a batch. NULL with no error if there is no other. Sets a new list of txs_covariate *.
 */
txs_design *txs_design_alternative(const txs_design *design, GPtrArray **columns,
                                   txs_control control, GError **error);

/* The design of a question without scenarios, with only the drift that it can afford. It fails if
 * there is nothing to learn. */
txs_design *txs_design_for_forecasts(const txs_study *study, const txs_prepare_options *options,
                                     bool on_grid, txs_control control, GPtrArray *notices,
                                     GError **error);

/* The recipe of a selection alone, for showing the data. */
txs_recipe *txs_design_recipe(const txs_study *study, const txs_prepare_options *options,
                              txs_control control, GPtrArray *notices, GError **error);

/* A design is counted by reference. */
txs_design *txs_design_ref(const txs_design *design);
void txs_design_free(txs_design *design);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_design, txs_design_free)

txs_prepared txs_design_prepared(const txs_design *design);
size_t txs_design_num_rows(const txs_design *design);

/* A unit's first row, and the number of its rows. */
size_t txs_unit_first_row(const txs_design *design, size_t unit);
size_t txs_unit_num_rows(const txs_design *design, size_t unit);
size_t txs_most_unit_rows(const txs_design *design);
size_t txs_row_unit(const txs_design *design, size_t row);

/* One list per intervention. */
const txs_courses *txs_design_courses(const txs_design *design, size_t scenario);

/* The scenario that this one is compared with; itself if none. */
size_t txs_design_against(const txs_design *design, size_t scenario);

/* The first asked intervention that the scenario gives, or -1. */
gssize txs_design_lead(const txs_design *design, size_t scenario);

/* An intervention of which the scenario gives a single dose before this time, although the study
 * gave it only in courses that last; or -1. Nothing says how much of a course such a dose does. */
gssize txs_design_untried_dose(const txs_design *design, size_t scenario, double time);

/* At one of the reported times. */
txs_estimability txs_design_estimability(const txs_design *design, size_t scenario,
                                         size_t reported);
double txs_design_time(const txs_design *design, size_t reported);

/* Writes `own` with the scenario's covariates in place of the subject's. */
void txs_design_host(const txs_design *design, size_t scenario, const double *own, double *host);

/* Writes `own` with the moderator at its first or second value, if there is one. */
void txs_design_moderated(const txs_design *design, size_t side, const double *own, double *host);

/* Adds the contrast of the terms that compares a scenario with its reference at a time, in the
 * usual host. Returns whether the samples show both. */
bool txs_design_add_contrast(const txs_design *design, size_t scenario, double time, double *row);

/* Whether a term is part of a curve in question, for courses, in the average host, and not dropped.
 */
bool txs_term_is_course_in_question(const txs_design *design, size_t term);

/* Whether the intervention has begun by the series' last visit. */
bool txs_design_exposes(const txs_design *design, size_t intervention, const txs_series *series);

/* Whether a subject of the analysis had no course, beside the background. */
bool txs_design_is_untreated(const txs_design *design, size_t subject);

/* The earliest start of a member's courses of the asked interventions, or INFINITY. */
double txs_design_start(const txs_design *design, size_t member);

/* Whether a row is from before those courses. */
bool txs_row_is_baseline(const txs_design *design, size_t row);

/* The first of the asked interventions, of which there must be one. */
size_t txs_design_first_asked(const txs_design *design);

/* The number of units that hold a marked member, whose samples count. */
size_t txs_design_count_units(const txs_design *design, const bool *marked);

/* The members that went without an intervention, and were still sampled once others had got it. */
size_t txs_count_controls(const txs_design *design, size_t intervention);

/* The doses that were given, or a numeric covariate's values. */
txs_range txs_design_doses(const txs_design *design, size_t intervention);
txs_range txs_design_values(const txs_design *design, const txs_covariate *covariate);

/* The asked interventions as words: those that the scenario gives, with a dose that was one of
 * several, or all for SIZE_MAX. NULL if there are none. The caller frees it, like the next two. */
char *txs_design_words(const txs_design *design, size_t scenario);
char *txs_intervention_words(const txs_study *study, txs_interventions interventions);

/* "day", or "time" if the unit is not known. */
char *txs_time_noun(const txs_study *study);

/* Times of the scenarios as words: "day 6" in the study's own clock, or else "11 days after the
 * start". */
char *txs_design_time_words(const txs_design *design, const double *times, size_t count);
