/* The sentences of an evaluation's result. The caller frees them. */
#pragma once

#include "core/assess/evaluate.h"
#include "core/assess/verdict.h"

/* The best model against the better naive forecast. */
typedef struct {
    const char *model;
    double error;
    txs_baseline naive;
    txs_error_ratio ratio;
    size_t num_units;
    const char *units; /* their noun */
} txs_comparison;

char *txs_evaluation_summary(const txs_evaluation *evaluation, const txs_comparison *comparison);

/* A paragraph for a paper. */
char *txs_evaluation_methods(const txs_evaluation *evaluation, const txs_comparison *comparison,
                             const txs_recipe *recipe);
