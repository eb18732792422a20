/* A slip in a column of arms: a cell that differs from all others of its subject. */
#pragma once

#include "core/import/sheet.h"

/* Whether the column would hold one label per subject, but for a lone cell in a very few of them.
 * `rows`, which may hold TXS_NO_MATCH or be NULL for the first `count`, go with `subjects`. */
bool txs_column_has_strays(const txs_column *column, const size_t *rows,
                           const char *const *subjects, size_t count);
