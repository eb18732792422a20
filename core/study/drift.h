/* The test for a drift that all subjects share. */
#pragma once

#include "core/study/prepare.h"

/* The F statistic of the preparation's time terms, averaged over the taxa. If the basis has
 * covariate columns, it is that of their terms alone. */
double txs_measure_drift(const txs_prepared *prepared);
