#include "core/community/measures.h"

#include "core/base/numeric.h"
#include "core/study/diversity.h"

#include <math.h>

typedef struct {
    txs_measures *measures;
    const txs_design *design;
    txs_space space;
    txs_control control;
    size_t *firsts; /* [subject + 1]: its first place in the analysed samples */
} measuring;

bool txs_study_has_measure(const txs_study *study, txs_measure measure)
{
    return measure == TXS_LOAD ? study->loads != NULL : measure != TXS_FAITH || study->tree != NULL;
}

/* The number of the entries that count as detected, or the sum of their `weights`, by column. */
static double detected(txs_detection even, txs_entries amounts, double total, const double *weights)
{
    g_autofree double *own = txs_zeros(amounts.count);
    for (size_t e = 0; e < amounts.count; e++) {
        own[e] = (weights != NULL ? weights[amounts.columns[e]] : 1) *
                 (amounts.values[e] / total > even.least_share);
    }
    return txs_expected_richness(amounts.values, own, amounts.count,
                                 even.depth > 0 ? even.depth / total : 1);
}

static void measure_diversity(const measuring *work, size_t sample)
{
    const txs_evened *evened = work->space.evened;
    const txs_study *study = evened->study;
    txs_detection even = evened->detection;
    double *const *values = work->measures->values;
    g_auto(txs_entries) given = txs_given_amounts(evened, sample);
    g_auto(txs_entries) summed =
        txs_sum_to_columns(given, evened->groups.columns, evened->groups.count);
    double total = txs_sum(given.values, given.count);
    values[TXS_RICHNESS][sample] = detected(even, summed, total, NULL);
    values[TXS_SHANNON][sample] =
        txs_expected_shannon(summed.values, summed.count, even.depth > 0 ? even.depth / total : 1);
    if (study->tree != NULL) {
        g_auto(txs_entries) branches = txs_sum_up_tree(given, study);
        values[TXS_FAITH][sample] = detected(even, branches, total, study->tree->lengths);
    }
}

static bool is_baseline(const txs_design *design, size_t sample)
{
    const txs_study *study = design->study;
    bool before = true;
    for (size_t d = 0; d < study->num_interventions; d++) {
        const txs_dosing *dosing = &design->dosings[d];
        before &= dosing->continuous || (design->scope.background & TXS_INTERVENTION(d)) != 0 ||
                  txs_courses_begun(dosing->of_subject[study->sample_subjects[sample]],
                                    txs_dosing_time(dosing, study, sample)) == 0;
    }
    return before;
}

static bool measure_subject(void *data, size_t subject, GError **error)
{
    const measuring *work = data;
    const txs_evened *evened = work->space.evened;
    const txs_study *study = evened->study;
    double *const *values = work->measures->values;
    g_autofree size_t *deep = g_new(size_t, work->firsts[subject + 1] - work->firsts[subject]);
    size_t count = 0;
    for (size_t k = work->firsts[subject]; k < work->firsts[subject + 1]; k++) {
        size_t sample = g_array_index(evened->samples, size_t, k);
        values[TXS_LOAD][sample] = study->loads != NULL ? log2(study->loads[sample]) : NAN;
        if (evened->deep[sample]) {
            measure_diversity(work, sample);
            deep[count++] = sample;
        }
    }
    if (count > 0 && is_baseline(work->design, deep[0])) {
        g_autoptr(GArray) points = txs_points_of(work->space, deep, count, work->control, error);
        g_autofree double *distances = txs_distances_from_first(work->space, points);
        for (size_t k = 0; k < points->len; k++) {
            values[TXS_FROM_BASELINE][deep[k]] = distances[k];
        }
    }
    return *error == NULL;
}

bool txs_measures_init(txs_measures *measures, const txs_design *design, txs_space space,
                       txs_control control, GError **error)
{
    const txs_study *study = design->study;
    *measures = (txs_measures){
        .kinds = {
            [TXS_RICHNESS] = {.name = "richness", .label = "Richness", .unit = "taxa"},
            [TXS_SHANNON] = {.name = "shannon", .label = "Shannon diversity", .unit = "nats"},
            [TXS_FROM_BASELINE] = {.name = "from_baseline",
                                   .label = "Distance from baseline",
                                   .unit = space.distance->label},
            [TXS_LOAD] = {.name = "load", .label = "Total load", .unit = "log2 fold change"},
            [TXS_FAITH] = {.name = "faith_pd",
                           .label = "Faith's diversity",
                           .unit = "branch length"},
        }};
    for (size_t m = 0; m < TXS_NUM_MEASURES; m++) {
        measures->values[m] = txs_zeros(study->num_samples);
        for (size_t i = 0; i < study->num_samples; i++) {
            measures->values[m][i] = NAN;
        }
    }
    const GArray *samples = space.evened->samples;
    g_autofree size_t *firsts = g_new0(size_t, study->num_subjects + 1);
    for (size_t k = 0; k < samples->len; k++) {
        firsts[study->sample_subjects[g_array_index(samples, size_t, k)] + 1]++;
    }
    for (size_t s = 0; s < study->num_subjects; s++) {
        firsts[s + 1] += firsts[s];
    }
    measuring work = {measures, design, space, control, firsts};
    return txs_parallel_for(control, study->num_subjects, measure_subject, &work, error);
}

void txs_measures_clear(txs_measures *measures)
{
    for (size_t m = 0; m < TXS_NUM_MEASURES; m++) {
        g_free(measures->values[m]);
    }
}
