#include "core/community/composition.h"

#include "core/base/numeric.h"
#include "core/design/arms.h"
#include "core/study/transform.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>

txs_arms txs_arms_of(const txs_design *design)
{
    return (txs_arms){txs_arm_names(design->study, design->dosings),
                      txs_arm_starts(design->study, design->dosings, design->asked)};
}

void txs_arms_clear(txs_arms *arms)
{
    g_strfreev(arms->names);
    g_free(arms->starts);
}

/* As in the first period of a crossover, which is no baseline for the second. */
static bool in_earlier_course(const txs_design *design, const txs_arms *arms, size_t sample)
{
    size_t subject = design->study->sample_subjects[sample];
    bool found = false;
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        txs_courses own = design->dosings[d].of_subject[subject];
        double time = txs_dosing_time(&design->dosings[d], design->study, sample);
        size_t begun = design->dosings[d].continuous ? 0 : txs_courses_begun(own, time);
        found |= begun > 0 && txs_courses_dose(own, time) != 0 &&
                 own.items[begun - 1].end < arms->starts[subject];
    }
    return found;
}

/* The time of the visit that a sample belongs to; NaN if none, or one after those asked about. */
static double visit_time(const txs_design *design, const txs_arms *arms, size_t sample)
{
    const txs_study *study = design->study;
    const txs_dosing *dosing = &design->dosings[txs_design_first_asked(design)];
    double since = txs_elapsed(arms->starts[study->sample_subjects[sample]],
                               txs_dosing_time(dosing, study, sample));
    if (dosing->continuous) {
        return 0;
    }
    if (since <= 0) {
        return in_earlier_course(design, arms, sample) ? NAN : 0;
    }
    gssize visit = isfinite(since) ? txs_dosing_visit(dosing, since) : -1;
    double last = txs_design_time(design, design->num_reported - 1);
    bool asked =
        visit >= 0 && (dosing->visits.at[visit] <= last || txs_dosing_visit(dosing, last) == visit);
    return asked ? dosing->visits.at[visit] : NAN;
}

static int compare_rows(const void *left, const void *right)
{
    const txs_composition_row *one = left;
    const txs_composition_row *other = right;
    int by_arm = txs_compare_names(one->arm, other->arm);
    return by_arm != 0 ? by_arm : (one->time > other->time) - (one->time < other->time);
}

/* Turns a row per sample into their means. */
static void merge_rows(GArray *rows)
{
    g_array_sort(rows, compare_rows);
    txs_composition_row *all = (txs_composition_row *)rows->data;
    guint count = 0;
    for (guint k = 0; k < rows->len; k++) {
        if (count == 0 || compare_rows(&all[count - 1], &all[k]) != 0) {
            all[count++] = all[k];
            continue;
        }
        txs_composition_row *mean = &all[count - 1];
        mean->num_samples++;
        for (size_t j = 0; j < TXS_SHOWN_TAXA; j++) {
            mean->shares[j] += (all[k].shares[j] - mean->shares[j]) / (double)mean->num_samples;
        }
    }
    g_array_set_size(rows, count);
}

static void choose_shown(txs_composition *composition, txs_sample_reader *reader,
                         const GArray *samples)
{
    size_t count = composition->groups.count;
    g_autofree double *sums = txs_zeros(count);
    size_t seen = 0;
    for (size_t k = 0; k < samples->len; k++) {
        txs_sample_reader_load(reader, g_array_index(samples, size_t, k));
        for (size_t i = 0; i < reader->count; i++) {
            uint32_t column = reader->present[i];
            seen += sums[column] == 0;
            sums[column] += reader->amounts[column] / reader->total;
        }
    }
    composition->num_shown = MIN(seen, TXS_SHOWN_TAXA);
    gsl_sort_largest_index(composition->shown, composition->num_shown, sums, 1, count);
}

bool txs_composition_init(txs_composition *composition, const txs_design *design,
                          const txs_arms *arms, const GArray *samples, const char *rank,
                          GError **error)
{
    const txs_study *study = design->study;
    *composition = (txs_composition){
        .rank = rank, .rows = g_array_new(FALSE, FALSE, sizeof(txs_composition_row))};
    txs_taxon_groups *groups = &composition->groups;
    if (!txs_included_groups_init(groups, study, &design->options, rank, error)) {
        return false;
    }
    const txs_recipe as_given = {.unit = 1};
    g_auto(txs_sample_reader) reader;
    txs_sample_reader_init(&reader, study, &as_given, groups->columns, groups->count);
    choose_shown(composition, &reader, samples);
    for (size_t k = 0; k < samples->len; k++) {
        size_t sample = g_array_index(samples, size_t, k);
        txs_composition_row row = {
            arms->names[study->sample_subjects[sample]], visit_time(design, arms, sample), 1, {0}};
        txs_sample_reader_load(&reader, sample);
        for (size_t j = 0; j < composition->num_shown; j++) {
            row.shares[j] = reader.amounts[composition->shown[j]] / reader.total;
        }
        g_array_append_vals(composition->rows, &row, isnan(row.time) ? 0U : 1U);
    }
    merge_rows(composition->rows);
    return true;
}

void txs_composition_clear(txs_composition *composition)
{
    txs_taxon_groups_clear(&composition->groups);
    g_array_unref(composition->rows);
}
