/* R's data frames and matrices as rows of text, with each vector shown as its attributes say. */
#pragma once

#include "core/import/r/data.h"

typedef struct {
    const txs_r_value *values;    /* a list of columns, or a matrix; NULL if there is no table */
    const txs_r_value *names;     /* of the columns; may be empty */
    const txs_r_value *row_names; /* empty if the rows are only numbered */
    size_t num_rows;
    size_t num_columns;
} txs_r_table;

/* A data.frame, a DataFrame, or a matrix, which may be sparse. Anything else has no values. */
txs_r_table txs_r_table_of(const txs_r_value *value);

bool txs_r_is_frame(const txs_r_table *table);

/* How many columns hold plain numbers. */
size_t txs_r_count_numeric(const txs_r_table *table);

/* An element of a plain vector, such as names; "" for NA. It may be the text of `scratch`. */
const char *txs_r_text(const txs_r_value *values, size_t index, GString *scratch);

/* Hands over a header and the rows. Any row names come first, in a column without a name. */
bool txs_r_table_scan(const txs_r_table *table, const char *time_zone, txs_budget budget,
                      txs_row_handler handler, void *context, GError **error);

/* Of a column of those rows. */
txs_column_traits txs_r_table_traits(const txs_r_table *table, size_t column,
                                     const char *time_zone);
