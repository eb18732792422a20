/* The other ways in which the units could have fallen to the sides of some contrasts. */
#pragma once

#include "core/community/unit_contrast.h"

typedef enum {
    TXS_SHUFFLED, /* units trade sides within their blocks, so that each side keeps its size */
    TXS_FLIPPED,  /* each unit is turned round or not, as by a coin */
} txs_arranging;

typedef struct {
    txs_arranging how;
    size_t count;  /* the first is the study's own */
    bool complete; /* whether they are all that there are, and not drawn at random */
    double least_p;
    size_t width;
    size_t *places; /* [unit of the design], up to the last that takes part */
    int8_t *turns;  /* [arrangement][place]: -1 for a unit that is turned round, and else 1 */
} txs_arrangements;

/* What a statistic is held against. Its p-value is the larger of those that they give. */
typedef struct {
    size_t count;
    txs_arrangements each[2];
    double least_p; /* NaN if there are none */
} txs_references;

/* Units are shuffled if the difference lies between them, as with arms or a crossover's sequences,
 * and flipped if it lies within each, as with pairs. A caller who is `wary` of shuffling gets
 * flips beside it.
 *
 * Each has the study's own arrangement and `permutations` more, or all if there are no more than
 * that. No seed enters. The contrasts, if any, are testable. Clearing a zeroed one is safe. */
txs_references txs_references_of(const txs_unit_contrast *contrasts, size_t count, bool wary,
                                 size_t permutations);
void txs_references_clear(txs_references *references);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_references, txs_references_clear)
