/* What limits a whole comparison, from what limits its columns (txs_table_column *). */
#pragma once

#include "api/compare/column.h"

/* Warns of each column that was refused. */
void txs_warn_of_refusals(const GPtrArray *columns, GPtrArray *notices);

/* Appends the arms' warnings to a JSON list, once for each code, with the arms that it is about. */
void txs_gather_warnings(const GPtrArray *columns, json_t *notices);
