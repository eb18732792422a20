/* The other ways in which the units could have fallen to the sides of some comparisons. */
#pragma once

#include "core/community/comparison.h"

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

/* Shuffled if the difference lies between the units, as with arms or a crossover's sequences, and
 * flipped if it lies within each, as with pairs or changes from baseline alone. */
txs_arranging txs_arranging_for(const txs_comparison *comparisons, size_t count);

/* The study's own and `permutations` more, or all if there are no more than that. The comparisons
 * are testable. No seed enters. Clearing a zeroed one is safe. */
txs_arrangements txs_arrangements_of(const txs_comparison *comparisons, size_t count,
                                     txs_arranging how, size_t permutations);
void txs_arrangements_clear(txs_arrangements *arrangements);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_arrangements, txs_arrangements_clear)
