/* The arms of a whole study, whatever the question. */
#pragma once

#include "core/design/regimens.h"

/* Interventions that were given together. The untreated are an arm with none. */
typedef struct {
    txs_interventions given;
    txs_interventions levelled;          /* those of them that other arms got at other doses */
    double doses[TXS_MAX_INTERVENTIONS]; /* of those given; NaN for one that varies freely */
} txs_study_arm;

typedef struct {
    GArray *list;       /* txs_study_arm: the simplest first, and doses ascending */
    size_t num_split;   /* subjects whose combination too few share, so that its parts count */
    size_t num_outside; /* subjects in no arm */
} txs_study_arms;

/* The arms that enough units share. Each period of a crossover is an arm, and so is a continuous
 * input. What all arms got is left out of them, unless it is `kept`. `group` may be NULL. */
txs_study_arms txs_study_arms_of(const txs_study *study, const txs_covariate *group,
                                 const bool *used, txs_interventions kept);
void txs_study_arms_clear(txs_study_arms *arms);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_study_arms, txs_study_arms_clear)

/* "Inulin 10 + Exercise", or "untreated". The caller frees it. */
char *txs_study_arm_name(const txs_study *study, const txs_study_arm *arm);
