#include "core/select/table.h"

#include "core/base/numeric.h"
#include "core/select/multiplicity.h"

#include <math.h>

void txs_table_q_values(const double *p_values, size_t num_taxa, size_t num_contrasts,
                        double *taxon_p, double *taxon_q, double *cell_q)
{
    g_autofree double *row = txs_zeros(num_contrasts);
    for (size_t j = 0; j < num_taxa; j++) {
        size_t count = 0;
        for (size_t c = 0; c < num_contrasts; c++) {
            row[count] = p_values[j * num_contrasts + c];
            count += isnan(row[count]) ? 0U : 1U;
        }
        taxon_p[j] = count > 0 ? txs_simes(row, count) : NAN;
    }
    txs_q_values(taxon_p, num_taxa, taxon_q);
    txs_q_values(p_values, num_taxa * num_contrasts, cell_q);
    g_autofree double *column = txs_zeros(num_taxa);
    g_autofree double *own_q = txs_zeros(num_taxa);
    for (size_t c = 0; c < num_contrasts; c++) {
        for (size_t j = 0; j < num_taxa; j++) {
            column[j] = p_values[j * num_contrasts + c];
        }
        txs_q_values(column, num_taxa, own_q);
        for (size_t j = 0; j < num_taxa; j++) {
            double *q = &cell_q[j * num_contrasts + c];
            *q = isnan(*q) ? NAN : MAX(*q, MAX(own_q[j], taxon_q[j]));
        }
    }
}
