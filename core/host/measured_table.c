#include "core/host/measured_table.h"

#include "core/base/numeric.h"
#include "core/study/exclusion.h"

#include <math.h>

size_t txs_nearest_sample(const txs_study *study, size_t subject, double time)
{
    size_t next = 0;
    for (size_t end = study->num_samples; next < end;) {
        size_t middle = (next + end) / 2;
        bool reached =
            study->sample_subjects[middle] < subject ||
            (study->sample_subjects[middle] == subject && study->sample_times[middle] <= time);
        next = reached ? middle + 1 : next;
        end = reached ? end : middle;
    }
    bool has_later = next < study->num_samples && study->sample_subjects[next] == subject;
    bool has_earlier = next > 0 && study->sample_subjects[next - 1] == subject;
    return next - (has_earlier && (!has_later || time - study->sample_times[next - 1] <
                                                     study->sample_times[next] - time));
}

static double last_time(const txs_study *study, size_t subject)
{
    return study->sample_times[txs_nearest_sample(study, subject, INFINITY)];
}

static double first_start(const txs_measured_table *measured, size_t subject)
{
    double start = INFINITY;
    for (size_t d = 0; d < measured->taxa->study->num_interventions; d++) {
        start = MIN(start, txs_courses_first_start(measured->dosings[d].of_subject[subject]));
    }
    return start;
}

/* Sets the delays, and returns the usual end of the subjects in question who got a course. */
static double align_starts(txs_measured_table *measured)
{
    const txs_design *taxa = measured->taxa;
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) lengths = g_array_new(FALSE, FALSE, sizeof(double));
    double latest = -INFINITY;
    for (size_t m = 0; m < taxa->num_members; m++) {
        size_t subject = taxa->members[m]->subject;
        double start = first_start(measured, subject);
        double length = txs_elapsed(start, last_time(taxa->study, subject));
        g_array_append_vals(starts, &start, isfinite(start) && length > 0);
        g_array_append_vals(lengths, &length, isfinite(start) && length > 0);
        latest = MAX(latest, last_time(taxa->study, subject));
    }
    if (starts->len == 0) {
        return latest;
    }
    double usual = txs_middle_value(starts);
    for (size_t s = 0; s < taxa->study->num_subjects; s++) {
        double start = first_start(measured, s);
        measured->delays[s] = isfinite(start) ? txs_elapsed(usual, start) : 0;
    }
    return txs_elapsed(-usual, txs_middle_value(lengths));
}

static bool has_series(const txs_study *study)
{
    size_t alone = 0;
    for (size_t i = 0; i < study->num_samples; i++) {
        alone += txs_sample_is_alone(study, i);
    }
    return 2 * alone <= study->num_subjects;
}

/* A sample that is left out by name takes its measurements with it. One whose reads failed does
 * not. */
static void keep_rows(txs_measured_table *measured)
{
    const txs_study *study = measured->taxa->study;
    const txs_prepare_options *options = &measured->taxa->options;
    const txs_measurements *table = measured->table;
    g_autoptr(GError) refused_before = NULL;
    g_autofree bool *samples = txs_excluded_samples(study, options->exclusion, "", &refused_before);
    g_autofree bool *subjects = txs_excluded_samples(
        study, (txs_exclusion){.subjects = options->exclusion.subjects}, "", &refused_before);
    for (size_t row = 0; row < table->num_rows; row++) {
        size_t subject = table->subjects[row];
        double time = measured->times[row];
        size_t sample = txs_nearest_sample(study, subject, time);
        bool of_sample = table->by == TXS_MEASURED_BY_SAMPLE && study->sample_times[sample] == time;
        bool kept = !(of_sample ? samples : subjects)[sample] &&
                    (measured->once || time <= options->until) &&
                    (measured->taxa->offered == NULL || measured->taxa->offered[subject]);
        for (size_t d = 0; d < study->num_interventions; d++) {
            kept &= !measured->dosings[d].unknown[subject];
        }
        measured->kept[row] = kept;
    }
}

txs_measured_table txs_measured_table_of(const txs_design *taxa)
{
    const txs_study *study = taxa->study;
    const txs_measurements *table = study->measurements;
    bool timeless = table->by == TXS_MEASURED_BY_SUBJECT;
    txs_measured_table measured = {.taxa = taxa,
                                   .table = table,
                                   .dosings = txs_dosings_recorded(study),
                                   .once = timeless && has_series(study),
                                   .gap = txs_usual_gap(taxa->panel),
                                   .delays = txs_zeros(study->num_subjects),
                                   .times = txs_zeros(table->num_rows),
                                   .kept = g_new(bool, table->num_rows)};
    double end = measured.once ? align_starts(&measured) : NAN;
    for (size_t row = 0; row < table->num_rows; row++) {
        measured.times[row] = measured.once ? end
                              : timeless    ? last_time(study, table->subjects[row])
                                            : table->times[row];
    }
    keep_rows(&measured);
    return measured;
}

void txs_measured_table_clear(txs_measured_table *measured)
{
    if (measured->dosings != NULL) {
        txs_dosings_free(measured->dosings, measured->taxa->study->num_interventions);
    }
    g_free(measured->delays);
    g_free(measured->times);
    g_free(measured->kept);
}
