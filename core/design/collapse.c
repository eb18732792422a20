#include "core/design/collapse.h"

#include "core/base/numeric.h"
#include "core/study/diversity.h"
#include "core/study/transform.h"

#include <math.h>

static const double collapsed_share = 0.6;
static const double even_depth_quantile = 0.1;

static double richness(const txs_study *study, const uint32_t *columns, size_t sample, double depth)
{
    const txs_abundance *table = &study->abundance;
    g_autofree double *values = txs_zeros(table->starts[sample + 1] - table->starts[sample]);
    size_t count = 0;
    for (size_t i = table->starts[sample]; i < table->starts[sample + 1]; i++) {
        values[count] = table->values[i];
        count += txs_is_included(columns, table->taxa[i]);
    }
    double kept = study->scale == TXS_SCALE_COUNTS ? depth / txs_sum(values, count) : 1;
    return txs_expected_richness(values, NULL, count, kept);
}

static double mean_richness(const txs_study *study, const uint32_t *columns, const GArray *samples,
                            double depth)
{
    const size_t enough = 30;
    size_t every = samples->len / enough + 1;
    double sum = 0;
    double count = 0;
    for (size_t k = 0; k < samples->len; k += every) {
        count++;
        sum += richness(study, columns, g_array_index(samples, size_t, k), depth);
    }
    return count >= TXS_FEWEST_EXPOSED_UNITS ? sum / count : NAN;
}

static double even_depth(const txs_study *study, const uint32_t *columns, const bool *used)
{
    g_autofree double *depths = txs_zeros(study->num_samples);
    size_t count = 0;
    for (size_t i = 0; i < study->num_samples; i++) {
        if (used[i]) {
            depths[count++] = txs_included_depth(study, columns, i);
        }
    }
    return txs_quantile(depths, count, even_depth_quantile);
}

/* The samples from the days of `samples` whose subjects have not had the intervention. */
static GArray *concurrent_controls(const txs_study *study, const txs_dosing *dosing,
                                   const bool *used, const GArray *samples)
{
    txs_range days = {INFINITY, -INFINITY};
    for (size_t k = 0; k < samples->len; k++) {
        double time = study->sample_times[g_array_index(samples, size_t, k)];
        days = (txs_range){MIN(days.least, time), MAX(days.most, time)};
    }
    GArray *controls = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t i = 0; i < study->num_samples; i++) {
        if (used[i] && study->sample_times[i] >= days.least &&
            study->sample_times[i] <= days.most &&
            dosing->of_subject[study->sample_subjects[i]].count == 0) {
            g_array_append_val(controls, i);
        }
    }
    return controls;
}

txs_collapse txs_collapse_find(const txs_design *design, const bool *used)
{
    const txs_study *study = design->study;
    txs_scale scale = txs_study_effective_scale(study);
    txs_collapse worst = {.share = 1};
    if (scale != TXS_SCALE_COUNTS && scale != TXS_SCALE_RELATIVE) {
        return worst;
    }
    g_autofree uint32_t *columns = txs_exclusion_columns(study, &design->options);
    double depth = even_depth(study, columns, used);
    for (size_t d = 0; d < study->num_interventions; d++) {
        const txs_dosing *dosing = &design->dosings[d];
        if ((design->scope.prescribed & TXS_INTERVENTION(d)) == 0) {
            continue;
        }
        double before = mean_richness(study, columns, dosing->baselines, depth);
        for (size_t v = 0; v < dosing->samples->len; v++) {
            g_autoptr(GArray) others =
                concurrent_controls(study, dosing, used, dosing->samples->pdata[v]);
            double own = mean_richness(study, columns, dosing->samples->pdata[v], depth);
            double controls = mean_richness(study, columns, others, depth);
            double share = fmin(own / fmax(before, controls), controls / own);
            if (share < worst.share) {
                worst = (txs_collapse){share < collapsed_share, share, d, share == controls / own};
            }
        }
    }
    return worst;
}
