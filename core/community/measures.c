#include "core/community/measures.h"

#include "core/base/diagnostic.h"
#include "core/base/numeric.h"
#include "core/study/diversity.h"

#include <math.h>

typedef struct {
    txs_measures *measures;
    const txs_design *design;
    txs_taxon_groups groups;
    txs_recipe thinning;
    const bool *used; /* [sample] */
    const bool *deep; /* [sample]: whether it reaches the even depth */
    size_t *firsts;   /* [subject + 1]: its first sample */
} measuring;

bool txs_included_groups_init(txs_taxon_groups *groups, const txs_study *study,
                              const txs_prepare_options *options, const char *rank, GError **error)
{
    if (!txs_taxon_groups_init(groups, study, rank, error)) {
        return false;
    }
    g_autofree bool *excluded =
        txs_excluded_taxa(study, options->exclusion, "prepare.exclude", error);
    for (size_t j = 0; j < study->num_taxa; j++) {
        groups->columns[j] = excluded[j] ? TXS_EXCLUDED : groups->columns[j];
    }
    return *error == NULL;
}

static void measure_diversity(const measuring *work, txs_sample_reader *reader, size_t sample)
{
    txs_detection even = work->measures->detection;
    txs_sample_reader_load(reader, sample);
    double depth = txs_included_depth(reader->study, reader->columns, sample);
    double *counts = reader->scratch;
    double detected = 0;
    for (size_t i = 0; i < reader->count; i++) {
        double share = reader->amounts[reader->present[i]] / reader->total;
        counts[i] = even.depth > 0 ? round(share * depth) : share;
        detected += share > even.least_share;
    }
    double kept = even.depth > 0 ? even.depth / depth : 1;
    work->measures->values[TXS_RICHNESS][sample] =
        even.depth > 0 ? txs_expected_richness(counts, reader->count, kept) : detected;
    work->measures->values[TXS_SHANNON][sample] = txs_expected_shannon(counts, reader->count, kept);
}

static double bray_curtis(const txs_sample_reader *left, const txs_sample_reader *right)
{
    double overlap = 0;
    for (size_t i = 0; i < left->count; i++) {
        uint32_t column = left->present[i];
        overlap += MIN(left->amounts[column] / left->total, right->amounts[column] / right->total);
    }
    return MAX(1 - overlap, 0);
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

static bool measure_subject(void *data, size_t subject, GError **error G_GNUC_UNUSED)
{
    const measuring *work = data;
    const txs_study *study = work->design->study;
    txs_measures *measures = work->measures;
    const txs_recipe as_given = {.unit = 1};
    g_auto(txs_sample_reader) whole;
    g_auto(txs_sample_reader) thinned;
    g_auto(txs_sample_reader) baseline;
    txs_sample_reader_init(&whole, study, &as_given, work->groups.columns, work->groups.count);
    txs_sample_reader_init(&thinned, study, &work->thinning, work->groups.columns,
                           work->groups.count);
    txs_sample_reader_init(&baseline, study, &work->thinning, work->groups.columns,
                           work->groups.count);
    size_t first = SIZE_MAX;
    for (size_t i = work->firsts[subject]; i < work->firsts[subject + 1]; i++) {
        if (!work->used[i]) {
            continue;
        }
        first = work->deep[i] ? MIN(first, i) : first;
        txs_sample_reader *own = i == first ? &baseline : &thinned;
        txs_sample_reader_load(own, i);
        txs_ordination_place(&measures->ordination, own, measures->axes + i * TXS_NUM_AXES);
        measures->values[TXS_LOAD][i] = study->loads != NULL ? log2(study->loads[i]) : NAN;
        if (work->deep[i]) {
            measure_diversity(work, &whole, i);
            measures->values[TXS_FROM_BASELINE][i] = !is_baseline(work->design, first) ? NAN
                                                     : i == first                      ? 0
                                                                  : bray_curtis(own, &baseline);
        }
    }
    return true;
}

static void list_samples(const measuring *work)
{
    const txs_study *study = work->design->study;
    for (size_t i = 0; i < study->num_samples; i++) {
        g_array_append_vals(work->measures->samples, &i, work->used[i]);
        work->firsts[study->sample_subjects[i] + 1]++;
    }
    for (size_t s = 0; s < study->num_subjects; s++) {
        work->firsts[s + 1] += work->firsts[s];
    }
}

bool txs_measures_init(txs_measures *measures, const txs_design *design, txs_control control,
                       GPtrArray *notices, GError **error)
{
    const txs_prepare_options *options = &design->options;
    const txs_study *study = design->study;
    *measures = (txs_measures){.samples = g_array_new(FALSE, FALSE, sizeof(size_t)),
                               .axes = txs_zeros(study->num_samples * TXS_NUM_AXES)};
    for (size_t m = 0; m < TXS_NUM_MEASURES; m++) {
        measures->values[m] = txs_zeros(study->num_samples);
        for (size_t i = 0; i < study->num_samples; i++) {
            measures->values[m][i] = NAN;
        }
    }
    g_auto(txs_taxon_groups) groups;
    if (!txs_included_groups_init(&groups, study, options, options->rank, error)) {
        return false;
    }
    measures->detection = txs_even_detection(study, options, notices);
    g_autofree bool *used = txs_training_samples(study, options);
    g_autofree bool *deep = txs_deep_samples(study, options, measures->detection, notices);
    g_autofree size_t *firsts = g_new0(size_t, study->num_subjects + 1);
    measuring work = {measures, design, groups, {.unit = 1}, used, deep, firsts};
    list_samples(&work);
    work.thinning.thinned_depth = measures->detection.depth;
    g_auto(txs_sample_reader) reader;
    txs_sample_reader_init(&reader, study, &work.thinning, groups.columns, groups.count);
    measures->ordination =
        txs_ordination_of(&reader, groups.count, measures->samples, control, error);
    return *error == NULL &&
           txs_parallel_for(control, study->num_subjects, measure_subject, &work, error);
}

void txs_measures_clear(txs_measures *measures)
{
    g_clear_pointer(&measures->samples, g_array_unref);
    for (size_t m = 0; m < TXS_NUM_MEASURES; m++) {
        g_free(measures->values[m]);
    }
    g_free(measures->axes);
    txs_ordination_clear(&measures->ordination);
}
