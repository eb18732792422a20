/* xgboost used the plain way, as the reference for the boosted learners. */
#pragma once

#include "core/model/boosted/descent.h"
#include "core/model/boosted/forest.h"

/* Rows of correlated features far from zero, whose targets depend on a few and on one product. */
txs_rows txs_random_rows(size_t count, size_t width, size_t taxa, uint64_t seed);

/* Writes gblinear's intercept for one taxon, then its coefficients. */
void txs_gblinear(const txs_rows *rows, size_t taxon, txs_descent settings, double *coefficients);

/* Writes gbtree's predictions for one taxon, [row of `test`]. */
void txs_gbtree(const txs_rows *rows, size_t taxon, txs_growth growth, const txs_rows *test,
                double *predictions);
