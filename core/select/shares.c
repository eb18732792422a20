#include "core/select/shares.h"

#include "core/base/numeric.h"
#include "core/design/observed.h"
#include "core/study/transform.h"

#include <math.h>

/* Describes the taxa whose peak is at `time`, or all at their baselines for SIZE_MAX. */
static void describe(txs_evidence *evidence, const txs_design *design, const GArray *places,
                     size_t time, txs_sample_reader *reader)
{
    size_t when = time != SIZE_MAX;
    const GArray *samples = txs_observed_samples(design, when ? design->reported[time] : SIZE_MAX);
    size_t count =
        samples != NULL && design->study->scale != TXS_SCALE_TRANSFORMED ? samples->len : 0;
    g_autoptr(GArray) taxa = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t k = 0; k < evidence->num_taxa; k++) {
        g_array_append_vals(taxa, &k, !when || evidence->overall[k].peak == (double)time);
    }
    g_autofree double *shares = txs_zeros(taxa->len * count);
    for (size_t i = 0; i < count && taxa->len > 0; i++) {
        txs_sample_reader_load(reader, g_array_index(samples, size_t, i));
        for (size_t k = 0; k < taxa->len; k++) {
            double amount =
                reader->amounts[g_array_index(places, size_t, g_array_index(taxa, size_t, k))];
            shares[k * count + i] = amount > 0 ? amount / reader->total : 0;
        }
    }
    for (size_t k = 0; k < taxa->len; k++) {
        txs_taxon_facts *facts = &evidence->overall[g_array_index(taxa, size_t, k)];
        double present = 0;
        for (size_t i = 0; i < count; i++) {
            present += shares[k * count + i] > design->recipe->least_share;
        }
        facts->prevalences[when] = count > 0 ? present / (double)count : NAN;
        facts->shares[when] = txs_quantile(shares + k * count, count, 0.5);
    }
}

bool txs_shares_write(txs_evidence *evidence, const txs_design *design, const GArray *places,
                      GError **error)
{
    g_autofree uint32_t *columns = txs_recipe_columns(design->recipe, design->study, error);
    if (columns == NULL) {
        return false;
    }
    g_auto(txs_sample_reader) reader;
    txs_sample_reader_init(&reader, design->study, design->recipe, columns,
                           design->recipe->num_taxa);
    describe(evidence, design, places, SIZE_MAX, &reader);
    for (size_t time = 0; time < evidence->num_times; time++) {
        describe(evidence, design, places, time, &reader);
    }
    return true;
}
