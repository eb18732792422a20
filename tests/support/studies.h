/* Small studies, written out in a test. */
#pragma once

#include "core/design/design.h"

/* `samples` lists subject:time in canonical order, such as "a:0 a:1 b:0". `values` is
 * [sample][taxon]; if it is NULL, every value is 10. Taxa are t0, t1, ... */
txs_study *txs_test_study(const char *samples, txs_scale scale, size_t taxa, const double *values);

/* These copy their arrays. */
void txs_test_add_column(txs_study *study, const char *name, const double *readings);
void txs_test_add_schedule(txs_study *study, const char *name, const txs_course *courses,
                           size_t count);

/* The study of the "trial" world, with its settings changed by members of a simulate spec. */
txs_study *txs_test_trial(const char *members);

/* The design of a forecast on the grid, which must succeed. It borrows the study. `notices` may be
 * NULL. */
txs_design *txs_test_prepare(const txs_study *study, txs_prepare_options options,
                             GPtrArray *notices);

/* The design of a question under the default options, likewise. It borrows the question too. */
txs_design *txs_test_design(const txs_study *study, const txs_question *question,
                            GPtrArray *notices);
