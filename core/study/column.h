/* A column of metadata or of measurements: numbers, or labels. */
#pragma once

#include "core/base/record.h"

typedef struct {
    char *name;
    double *values; /* the number, or the index of the level; NaN where missing */
    char **levels;  /* NULL if numeric */
    size_t num_levels;
} txs_covariate;

void txs_covariate_clear(txs_covariate *column);

/* For lists of `count` columns with `length` values each. */
void txs_columns_free(txs_covariate *columns, size_t count);
gssize txs_columns_find(const txs_covariate *columns, size_t count, const char *name);

/* As the fields of a record that start with `list`. */
void txs_columns_put(GVariantDict *record, const char *list, const txs_covariate *items,
                     size_t count, size_t length);
txs_covariate *txs_columns_read(txs_reader *reader, const char *list, size_t length, size_t *count);
