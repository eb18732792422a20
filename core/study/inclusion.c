/* Which samples an analysis takes. */
#include "core/base/diagnostic.h"
#include "core/base/numeric.h"
#include "core/study/transform.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* A library plainly failed if it has under a fiftieth of the usual reads, and few by any standard.
 */
static const double failed_share = 0.02;
static const double ample_reads = 1000;
/* An even depth is that of the shallowest sample. One with under half the reads of the shallowest
 * tenth would cost all others too much. */
static const double shallow_quantile = 0.1;
static const double outlying_share = 0.5;

bool txs_sample_has_reads(const txs_study *study, const uint32_t *columns, size_t sample,
                          double least)
{
    if (study->scale == TXS_SCALE_TRANSFORMED) {
        return true;
    }
    /* A few entries usually settle it. */
    const txs_abundance *table = &study->abundance;
    double depth = 0;
    for (size_t i = table->starts[sample];
         i < table->starts[sample + 1] && (depth == 0 || depth < least); i++) {
        depth += txs_is_included(columns, table->taxa[i]) ? table->values[i] : 0;
    }
    return depth > 0 && depth >= least;
}

uint32_t *txs_exclusion_columns(const txs_study *study, const txs_prepare_options *options)
{
    if (options->exclusion.taxa == NULL) {
        return NULL;
    }
    uint32_t *columns = g_new(uint32_t, study->num_taxa);
    g_autoptr(GError) ignored = NULL;
    g_autofree bool *excluded = txs_excluded_taxa(study, options->exclusion, "", &ignored);
    for (size_t j = 0; j < study->num_taxa; j++) {
        columns[j] = excluded[j] ? TXS_EXCLUDED : 0;
    }
    return columns;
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
    g_autofree uint32_t *columns = txs_exclusion_columns(study, options);
    g_autofree double *depths = g_new(double, study->num_samples);
    size_t count = 0;
    for (size_t i = 0; i < study->num_samples; i++) {
        if (asked[i]) {
            depths[count++] = txs_included_depth(study, columns, i);
        }
    }
    return count > 0 ? MIN(floor(failed_share * txs_quantile(depths, count, 0.5)), ample_reads) : 0;
}

/* Shares come without a depth, but a sample's smallest one shows how deep it went. A large one
 * only shows that the sample has no rare taxa. */
static double detection_limit(const txs_study *study, size_t sample, double depth)
{
    const txs_abundance *table = &study->abundance;
    size_t entries = table->starts[sample + 1] - table->starts[sample];
    /* A sample without zeros has no limit to show. */
    return entries < study->num_taxa
               ? gsl_stats_min(table->values + table->starts[sample], 1, entries) / depth
               : 0;
}

txs_detection txs_even_detection(const txs_study *study, const txs_prepare_options *options,
                                 GPtrArray *notices)
{
    const double just_below = 1 - 1e-9;
    g_autofree bool *used = txs_training_samples(study, options);
    g_autofree uint32_t *columns = txs_exclusion_columns(study, options);
    g_autofree double *depths = txs_zeros(study->num_samples);
    g_autofree double *limits = txs_zeros(study->num_samples);
    size_t count = 0;
    for (size_t i = 0; i < study->num_samples; i++) {
        if (used[i]) {
            depths[count] = txs_included_depth(study, columns, i);
            limits[count] = detection_limit(study, i, depths[count]);
            count++;
        }
    }
    txs_detection even = {0};
    if (study->scale == TXS_SCALE_COUNTS && count > 0) {
        even.least_reads =
            isnan(options->min_reads)
                ? floor(outlying_share * txs_quantile(depths, count, shallow_quantile))
                : 0;
        even.depth = INFINITY;
        for (size_t i = 0; i < count; i++) {
            even.depth = depths[i] >= even.least_reads ? MIN(even.depth, depths[i]) : even.depth;
        }
    } else if (!txs_study_has_zeros(study)) {
        txs_warn(notices, "no_zeros",
                 "The table has no zeros, as when they were replaced before the import, so "
                 "presence and richness say nothing.");
    } else if (study->scale == TXS_SCALE_RELATIVE) {
        txs_note(notices, "depth_unknown",
                 "Shares do not say how deep each sample was read, so a taxon counts as "
                 "detected from a share that nine samples in ten could show.");
        even.least_share =
            just_below * fmin(txs_quantile(limits, count, 1 - shallow_quantile), 1 / ample_reads);
    }
    return even;
}

bool *txs_training_samples(const txs_study *study, const txs_prepare_options *options)
{
    double least = txs_least_reads(study, options);
    g_autofree uint32_t *columns = txs_exclusion_columns(study, options);
    bool *used = asked_samples(study, options);
    for (size_t i = 0; i < study->num_samples; i++) {
        used[i] = used[i] && txs_sample_has_reads(study, columns, i, least);
    }
    return used;
}

bool *txs_deep_samples(const txs_study *study, const txs_prepare_options *options,
                       txs_detection even, GPtrArray *notices)
{
    bool *deep = txs_training_samples(study, options);
    g_autofree uint32_t *columns = txs_exclusion_columns(study, options);
    g_autoptr(GPtrArray) shallow = g_ptr_array_new();
    for (size_t i = 0; i < study->num_samples; i++) {
        if (deep[i] && !txs_sample_has_reads(study, columns, i, even.least_reads)) {
            deep[i] = false;
            g_ptr_array_add(shallow, study->samples[i]);
        }
    }
    txs_diagnose_names(notices, TXS_NOTE, "below_even_depth", shallow,
                       "Samples far shallower than the rest have no say in presence, diversity or "
                       "distance, as they would have lowered the even depth for all");
    return deep;
}
