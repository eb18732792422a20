/* Studies for tests, calibration and benchmarks, without a server. */
#pragma once

#include "api/base/job.h"

/* A host that lends this study under any id, and reads files by their paths. It borrows the study,
 * which may be NULL. */
txs_host txs_test_host(const txs_study *study);

/* A JSON object from members written in single quotes, which may be NULL. */
json_t *txs_test_members(const char *members);

/* Imports one of the studies under TAXASHIFT_REFERENCE. NULL if that is not set. */
txs_study *txs_reference_study(const char *folder);
