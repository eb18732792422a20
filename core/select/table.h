/* One false discovery rate over a table of taxa by contrasts. */
#pragma once

#include <stddef.h>

/* `p_values` is [taxon][contrast], with NaN where there was no test. A taxon's p-value is Simes'
 * over its cells. A cell's q-value is the largest of three: over the table, over its contrast, and
 * its taxon's. So a strong arm lends no findings to an idle one, and no cell contradicts its taxon.
 */
void txs_table_q_values(const double *p_values, size_t num_taxa, size_t num_contrasts,
                        double *taxon_p, double *taxon_q, double *cell_q);
