/* Errors of forecasts, kept as sums so that folds, horizons and quartiles add up. */
#pragma once

#include "core/base/error.h"

#define TXS_QUARTILES 4

typedef struct {
    double count;
    double absolute_errors;
    double squared_errors;
    double observed;
    double predicted;
    double observed_squares;
    double predicted_squares;
    double products;
    double bounded; /* the forecasts that had bounds */
    double covered;
    double time_ahead;
} txs_tally;

/* The bounds are NaN if there are none. */
void txs_tally_count(txs_tally *tally, double time_ahead, double observed, double predicted,
                     double lower, double upper);
void txs_tally_add(txs_tally *tally, const txs_tally *other);

/* Each is NaN if the tally cannot give it. */
typedef struct {
    double mae;
    double rmse;
    double correlation;
    double coverage;
} txs_accuracy;

txs_accuracy txs_tally_accuracy(const txs_tally *tally);

/* One held-out value. */
typedef struct {
    size_t subject; /* in the study */
    size_t lag;
    size_t quartile; /* from 0 */
} txs_point;

/* What one fold measured. */
typedef struct {
    size_t num_methods;
    size_t horizon;
    txs_tally *tallies;     /* [method][lag][quartile] */
    size_t num_subjects;    /* of the study */
    double *subject_errors; /* [method][subject]: sums of absolute errors; NaN if not scored */
    size_t num_points;
    txs_point *points;
    char **taxa;       /* [point] */
    char **labels;     /* [point] */
    double *observed;  /* [point] */
    double *predicted; /* [method][point] */
} txs_scores;

txs_scores *txs_scores_new(size_t num_methods, size_t horizon, size_t num_subjects,
                           size_t num_points);
void txs_scores_free(txs_scores *scores);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_scores, txs_scores_free)

GBytes *txs_scores_encode(const txs_scores *scores);
txs_scores *txs_scores_decode(GBytes *bytes, GError **error);
