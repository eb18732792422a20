/* The independent units of a study: its subjects or, where they live together, their cages. */
#pragma once

#include "core/study/study.h"

#define TXS_NO_UNIT SIZE_MAX

typedef struct {
    size_t count;
    size_t *of_subject; /* TXS_NO_UNIT if neither it nor a cage mate was sampled at two times */
    bool grouped;       /* whether some subjects share a unit */
} txs_units;

/* Numbers the units in the order of their subjects, from the samples marked in `used`. `group` may
 * be NULL. */
txs_units txs_units_of(const txs_study *study, const txs_covariate *group, const bool *used);
void txs_units_clear(txs_units *units);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_units, txs_units_clear)

/* The covariate that the study itself names as its group, or NULL. */
const txs_covariate *txs_study_group(const txs_study *study);

/* "groups" or "subjects". */
const char *txs_units_noun(const txs_units *units);
