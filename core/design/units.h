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
/* The same, but a subject that was sampled once has a unit too. */
txs_units txs_units_of_all(const txs_study *study, const txs_covariate *group, const bool *used);
void txs_units_clear(txs_units *units);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_units, txs_units_clear)

/* Counts the distinct units among those added, up to the number that a comparison needs. */
#define TXS_FEWEST_EXPOSED_UNITS 3
typedef struct {
    size_t count;
    size_t seen[TXS_FEWEST_EXPOSED_UNITS];
} txs_quorum;

/* Returns whether there are enough now. */
bool txs_quorum_add(txs_quorum *quorum, size_t unit);

static inline bool txs_quorum_is_met(const txs_quorum *quorum)
{
    return quorum->count == TXS_FEWEST_EXPOSED_UNITS;
}

/* The covariate that the study itself names as its group, or NULL. */
const txs_covariate *txs_study_group(const txs_study *study);

/* "groups" or "subjects". */
const char *txs_units_noun(const txs_units *units);
