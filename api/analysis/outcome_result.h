/* An outcome with one column, such as richness or a host's weight, as JSON and in words. */
#pragma once

#include "api/base/writer.h"
#include "core/select/evidence.h"

/* All is borrowed. */
typedef struct {
    const txs_design *design;
    const txs_outcome_kind *kind;
    const txs_evidence *evidence; /* NULL if it could not be tested */
    /* The same under the other choice of columns to adjust for (txs_covariate *), or NULL. */
    const txs_evidence *alternative;
    const GPtrArray *alternative_columns;
    double before; /* among the treated, in its own units; NaN without baselines */
    double control_before;
    double gap_before; /* the first less the second, on the scale of the effects */
    bool causal;
    const bool *folds; /* [time]: whether to tell the effect, a log2, as a factor; NULL for none */
    bool own_units;    /* whether sentences leave out the unit, which is the user's */
    bool undated;      /* whether its one time is not known */
} txs_outcome_report;

/* Has no bounds yet. Appends sentences to the summary if the outcome moved, each after a space. */
json_t *txs_outcome_json(const txs_outcome_report *report, GString *summary);

/* "at day 7", or "7 days after the start". The caller frees it. */
char *txs_when_words(const txs_design *design, const double *times, size_t count);

/* Rounded so that "%g" prints 57200, and not 5.72e+04. */
double txs_three_digits(double value);

/* Sets the bounds of all its effects. */
void txs_outcome_bound(json_t *outcome, double confidence);

/* Writes a row of a table for each of its times. */
void txs_outcome_write_rows(const json_t *outcome, txs_writer *writer);

/* Where a value was seen: "in the treated" and "in the controls" or, if both scenarios give
 * something, "under oats" and "under kefir". */
typedef struct {
    bool named;
    char *treated;
    char *control;
} txs_side_words;

txs_side_words txs_side_words_of(const txs_design *design);
void txs_side_words_clear(txs_side_words *words);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_side_words, txs_side_words_clear)
