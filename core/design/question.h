/* What is asked of a study: scenarios to compare, and when. Times count from the scenarios' start,
 * in the study's unit. */
#pragma once

#include "core/design/dosing.h"

/* One course of a scenario. */
typedef struct {
    size_t intervention;
    double from;
    double to;     /* NaN for as long, and as often, as the study gave it */
    double dose;   /* NaN for the study's usual one */
    bool in_steps; /* its length was rounded up to whole steps */
} txs_prescription;

typedef struct {
    GArray *prescriptions;
    /* [covariate of the study]: a number or the index of a level. NaN, or NULL for all, keeps each
     * subject's own. */
    double *covariates;
    size_t against; /* the scenario to subtract; itself for none */
} txs_scenario;

/* The scenarios of a selection. */
enum {
    TXS_CONTROL,
    TXS_TREATED
};

/* It owns its scenarios and times. One without scenarios, as for a forecast, takes the whole study
 * and gives each intervention one curve, which doses scale and to which courses add. */
typedef struct {
    GArray *scenarios;
    GArray *times;                  /* empty for the study's own visits */
    const txs_covariate *group;     /* or NULL */
    const txs_covariate *moderator; /* or NULL */
    double moderator_values[2];
    bool randomised;
    bool shift; /* whether compositional abundances are judged against a reference */
} txs_question;

/* Has no scenarios. Clearing a zeroed one is safe. */
txs_question txs_question_new(void);
void txs_question_clear(txs_question *question);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_question, txs_question_clear)

/* Adds a scenario without courses, against the first. It stays in place until the next is added. */
txs_scenario *txs_question_add_scenario(txs_question *question);
txs_scenario *txs_question_scenario(const txs_question *question, size_t index);

/* The study's own question about one intervention: as it was given, against none. */
txs_question txs_question_as_given(const txs_study *study, size_t intervention);
txs_prescription txs_prescription_as_given(size_t intervention);

/* The first dose that a question gives of an intervention; NaN if it names none. */
double txs_question_dose(const txs_question *question, size_t intervention, double rest);

/* Interventions that are given as the study gave them keep its calendar, if one scenario has
 * several or one arm is set against another. Writes their delays, [intervention], after the first
 * that the scenarios differ in. */
void txs_question_delays(const txs_question *question, const txs_study *study,
                         const txs_dosing *dosings, double *delays);

/* A scenario's courses of one intervention, in a new list. One that is as the study gave it begins
 * `delay` later. */
GArray *txs_scenario_courses(const txs_scenario *scenario, size_t intervention,
                             const txs_dosing *dosing, double rest, double step, double delay);
