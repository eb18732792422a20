/* Guards: each is a row with a code, a severity, the most that a result may still claim once it
 * fires, and a check. A result's claim follows from those that fired. */
#pragma once

#include "core/design/design.h"

/* From the strongest down. */
typedef enum {
    TXS_SHOWS_CAUSE,
    TXS_SHOWS_DIFFERENCE, /* between the arms */
    TXS_SHOWS_CHANGE,     /* over time */
} txs_inference;

typedef struct txs_review txs_review;

typedef struct {
    const char *code;
    txs_severity severity;
    const char *field; /* of the request that it is about, or NULL */
    txs_inference leaves;
    void (*check)(txs_review *review, const void *evidence);
} txs_guard;

struct txs_review {
    const txs_design *design;
    GPtrArray *findings;
    txs_inference inference;
    const txs_guard *guard; /* the one that is being checked */
};

/* Runs the guards that need no abundances. */
txs_review txs_review_of(const txs_design *design);
void txs_review_clear(txs_review *review);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_review, txs_review_clear)

/* Runs a table of guards, which ends with a row without a code, up to the first that blocks all. */
void txs_review_run(txs_review *review, const txs_guard *guards, const void *evidence);

/* For a check: fires its guard. Returns the finding, or NULL if it was there already. */
txs_diagnostic *txs_review_report(txs_review *review, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The columns of the factors of these kinds, as words; NULL if there are none. The caller frees it.
 */
char *txs_factor_words(const txs_design *design, txs_factor_kind first, txs_factor_kind last);

void txs_recommend_no_adjustment(txs_diagnostic *finding);

/* Refuses a design with more terms than a model may have. */
bool txs_design_check_width(const txs_design *design, GError **error);

/* A format for a name, its value, and the least and most that were seen. */
#define TXS_OUTSIDE_RANGE                                                                          \
    "%s = %g lies outside the range seen in training, %g to %g. The result "                       \
    "there rests on the model's form, not on data."
