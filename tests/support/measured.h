/* Host measurements for a test's study. */
#pragma once

#include "core/study/study.h"

/* Gives the study a table with a column of zeros for each name, such as "a b". By sample it has a
 * row for each visit, by subject one for each, and by time one at each of the `times`, such as
 * "0 7", for each subject. */
txs_measurements *txs_test_measure(txs_study *study, txs_measured_by by, const char *times,
                                   const char *names);

/* Adds normal noise to all values. */
void txs_test_add_noise(txs_measurements *table, double sd, uint64_t seed);
