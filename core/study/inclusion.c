/* Which samples an analysis takes. */
#include "core/base/numeric.h"
#include "core/study/transform.h"

#include <math.h>

/* A library plainly failed if it has under a fiftieth of the usual reads, and few by any standard.
 */
static const double failed_share = 0.02;
static const double ample_reads = 1000;

bool txs_sample_has_reads(const txs_study *study, size_t sample, double least)
{
    bool empty = study->abundance.starts[sample] == study->abundance.starts[sample + 1];
    return study->scale == TXS_SCALE_TRANSFORMED ||
           (!empty && (least == 0 || txs_sample_depth(study, sample) >= least));
}

static bool *asked_samples(const txs_study *study, const txs_prepare_options *options)
{
    /* Whoever learns a recipe reports the names that match nothing. */
    g_autoptr(GError) ignored = NULL;
    bool *asked = txs_excluded_samples(study, options->exclusion, "", &ignored);
    for (size_t i = 0; i < study->num_samples; i++) {
        asked[i] = !asked[i] && study->sample_times[i] <= options->until &&
                   (options->subjects == NULL || options->subjects[study->sample_subjects[i]]);
    }
    return asked;
}

double txs_least_reads(const txs_study *study, const txs_prepare_options *options)
{
    if (study->scale != TXS_SCALE_COUNTS || !isnan(options->min_reads)) {
        return study->scale == TXS_SCALE_COUNTS ? options->min_reads : 0;
    }
    g_autofree bool *asked = asked_samples(study, options);
    g_autofree double *depths = g_new(double, study->num_samples);
    size_t count = 0;
    for (size_t i = 0; i < study->num_samples; i++) {
        if (asked[i]) {
            depths[count++] = txs_sample_depth(study, i);
        }
    }
    return count > 0 ? MIN(floor(failed_share * txs_quantile(depths, count, 0.5)), ample_reads) : 0;
}

bool *txs_training_samples(const txs_study *study, const txs_prepare_options *options)
{
    double least = txs_least_reads(study, options);
    bool *used = asked_samples(study, options);
    for (size_t i = 0; i < study->num_samples; i++) {
        used[i] = used[i] && txs_sample_has_reads(study, i, least);
    }
    return used;
}
