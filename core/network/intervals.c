#include "core/network/intervals.h"

#include "core/base/numeric.h"
#include "core/network/projection.h"
#include "core/study/transform.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

static const double added_reads = 0.5;

double txs_visit_amount(const txs_design *design, const txs_series *series, size_t visit,
                        size_t taxon)
{
    return design->recipe->unit * sinh(series->abundance[visit * design->recipe->num_taxa + taxon]);
}

/* The amount that one read stands for. Without counts, the least amount that was seen tells it. */
static double amount_per_read(const txs_study *study, size_t sample)
{
    const double fewest_reads = 1e4;
    double depth = txs_sample_depth(study, sample);
    double total = study->loads != NULL ? study->loads[sample] : depth;
    if (study->scale == TXS_SCALE_COUNTS) {
        return total / depth;
    }
    size_t first = study->abundance.starts[sample];
    double least = gsl_stats_min(study->abundance.values + first, 1,
                                 study->abundance.starts[sample + 1] - first);
    return total / MAX(depth / least, fewest_reads);
}

static void lay_out(txs_intervals *intervals, const txs_design *design)
{
    intervals->firsts = g_new0(size_t, design->num_members + 1);
    intervals->units = g_new(size_t, intervals->count);
    intervals->spans = txs_zeros(intervals->count);
    size_t last_unit = TXS_NO_UNIT;
    for (size_t m = 0, row = 0; m < design->num_members; m++) {
        const txs_series *series = design->members[m];
        intervals->num_units += design->units.of_subject[series->subject] != last_unit;
        last_unit = design->units.of_subject[series->subject];
        for (size_t v = 1; v < series->num_visits; v++, row++) {
            intervals->units[row] = intervals->num_units - 1;
            intervals->spans[row] = series->times[v] - series->times[v - 1];
        }
        intervals->firsts[m + 1] = row;
    }
}

/* Fills in the starts and ends, and returns the same logs by visit, in a new [taxon][visit]. */
static double *read_taxa(txs_intervals *intervals, const txs_design *design, const GArray *taxa)
{
    size_t visits = txs_design_num_rows(design);
    double *logs = txs_zeros(taxa->len * visits);
    g_autofree double *per_read = txs_zeros(visits);
    for (size_t m = 0, row = 0; m < design->num_members; m++) {
        const txs_series *series = design->members[m];
        for (size_t v = 0; v < series->num_visits; v++, row++) {
            per_read[row] = amount_per_read(design->study, series->samples[v]);
            for (size_t j = 0; j < taxa->len; j++) {
                logs[j * visits + row] =
                    txs_visit_amount(design, series, v, g_array_index(taxa, size_t, j)) +
                    added_reads * per_read[row];
            }
        }
    }
    for (size_t j = 0; j < taxa->len; j++) {
        double *own = logs + j * visits;
        double mean = txs_mean(own, visits);
        for (size_t row = 0; row < visits; row++) {
            own[row] = log(own[row] / mean);
        }
        for (size_t m = 0; m < design->num_members; m++) {
            for (size_t k = intervals->firsts[m]; k < intervals->firsts[m + 1]; k++) {
                size_t cell = j * intervals->count + k;
                intervals->starts[cell] = own[k + m];
                intervals->ends[cell] = own[k + m + 1];
                intervals->counting[cell] = per_read[k + m] / (mean * exp(own[k + m]));
            }
        }
    }
    return logs;
}

static void remove_median(double *values, size_t count, size_t stride)
{
    g_autofree double *copy = txs_zeros(count);
    for (size_t k = 0; k < count; k++) {
        copy[k] = values[k * stride];
    }
    double median = txs_quantile(copy, count, 0.5);
    for (size_t k = 0; k < count; k++) {
        values[k * stride] -= median;
    }
}

/* Removes the effects of days, subjects and samples from the logs. The last two are removed by
 * medians: one outlier would shift a subject's mean, and make its other visits look correlated. */
static void keep_deviations(const txs_design *design, const txs_sparse *terms, double *logs,
                            size_t taxa)
{
    size_t visits = txs_design_num_rows(design);
    g_autofree double *ones = txs_zeros(visits);
    g_autofree double *levels = txs_zeros(visits);
    for (size_t m = 0; m < design->num_members; m++) {
        for (size_t row = design->first_rows[m]; row < design->first_rows[m + 1]; row++) {
            ones[row] = 1;
            levels[row] = 1 / sqrt((double)design->members[m]->num_visits);
        }
    }
    g_auto(txs_projection) shared = txs_projection_of(
        terms, ones, (txs_regressors){design->num_members, design->first_rows, levels, 0, NULL});
    txs_projection_remove(&shared, logs, taxa);
    for (size_t j = 0; j < taxa; j++) {
        for (size_t m = 0; m < design->num_members; m++) {
            remove_median(logs + j * visits + design->first_rows[m], design->members[m]->num_visits,
                          1);
        }
    }
    for (size_t row = 0; row < visits; row++) {
        remove_median(logs + row, taxa, visits);
    }
}

/* The pace that best predicts each deviation from the one before, with the gaps in `spans`. */
static double learn_pace(const txs_intervals *intervals, const double *deviations)
{
    size_t count = intervals->count;
    size_t visits = count + intervals->num_members;
    g_autofree double *squares = txs_zeros(count);
    g_autofree double *products = txs_zeros(count);
    for (const double *own = deviations; own < deviations + intervals->num_taxa * visits;
         own += visits) {
        for (size_t m = 0; m < intervals->num_members; m++) {
            for (size_t k = intervals->firsts[m]; k < intervals->firsts[m + 1]; k++) {
                squares[k] += own[k + m] * own[k + m];
                products[k] += own[k + m] * own[k + m + 1];
            }
        }
    }
    g_autofree double *gaps = g_memdup2(intervals->spans, count * sizeof(double));
    double usual_gap = txs_quantile(gaps, count, 0.5);
    double best = 0;
    double least = INFINITY;
    for (int tried = 30; tried >= -40; tried--) {
        double pace = exp(0.1 * tried) / usual_gap;
        double misfit = 0;
        for (size_t k = 0; k < count; k++) {
            double kept = exp(-pace * intervals->spans[k]);
            misfit += kept * (kept * squares[k] - 2 * products[k]);
        }
        best = misfit < least ? pace : best;
        least = MIN(least, misfit);
    }
    return best;
}

/* The mean correlation of deviations so many visits apart. Each taxon's have a length of 1. */
static double autocorrelation(const txs_intervals *intervals, const double *deviations, size_t lag)
{
    size_t visits = intervals->count + intervals->num_members;
    double products = 0;
    double pairs = 0;
    for (size_t j = 0; j < intervals->num_taxa; j++) {
        for (size_t m = 0; m < intervals->num_members; m++) {
            const double *own = deviations + j * visits + intervals->firsts[m] + m;
            size_t length = intervals->firsts[m + 1] - intervals->firsts[m] + 1;
            size_t count = length - MIN(lag, length);
            products += txs_dot(own, own + length - count, count);
            pairs += (double)count;
        }
    }
    return products / pairs * (double)visits;
}

static double ramp(double value, double from, double to)
{
    return fmin(fmax((value - from) / (to - from), 0), 1);
}

/* Errors of measurement lower both correlations alike, so their ratio is what truly lasts from one
 * visit to the next. The nugget is the variogram, extended to a lag of 0, over its value at 1. */
static double learn_slowness(const txs_intervals *intervals, const double *deviations)
{
    const double least_correlation = 0.15;
    double near = autocorrelation(intervals, deviations, 1);
    double far = autocorrelation(intervals, deviations, 2);
    double lasting = far / fmax(near, least_correlation);
    double nugget = 2 - (1 - far) / (1 - near);
    return ramp(lasting, 0.5, 0.85) * ramp(nugget, 0.3, 0.85);
}

/* A single dose counts as if it lasted the whole interval. */
static double mean_dose(txs_courses courses, double from, double to)
{
    double mean = 0;
    for (size_t c = 0, begun = txs_courses_begun(courses, to); c < begun; c++) {
        txs_course own = courses.items[c];
        double covered = MAX(MIN(own.end, to) - MAX(own.start, from), 0) / (to - from);
        mean += own.dose * (own.end == own.start ? own.start >= from : covered);
    }
    return mean;
}

static void write_terms(txs_intervals *intervals, const txs_design *design, const txs_sparse *terms)
{
    size_t count = intervals->count;
    g_autofree double *change = txs_zeros(terms->width);
    for (size_t m = 0; m < design->num_members; m++) {
        const txs_series *series = design->members[m];
        for (size_t v = 0; v + 1 < series->num_visits; v++) {
            size_t row = intervals->firsts[m] + v;
            size_t start = design->first_rows[m] + v;
            memset(change, 0, terms->width * sizeof(double));
            txs_sparse_add_transposed(terms, start, (double[]){-exp(-intervals->spans[row]), 1}, 2,
                                      1, change);
            txs_sparse_append(&intervals->shared, change, 1);
            for (size_t d = 0; d < intervals->num_doses; d++) {
                const txs_input *input = &design->recipe->inputs[d];
                double dose = mean_dose(design->dosings[d].of_subject[series->subject],
                                        series->times[v], series->times[v + 1]);
                intervals->doses[d * count + row] = (dose - input->rest) / input->scale;
            }
        }
    }
}

txs_intervals txs_intervals_of(const txs_design *design, const txs_terms *all_terms,
                               const GArray *taxa, txs_control control, GError **error)
{
    size_t count = txs_design_num_rows(design) - design->num_members;
    txs_intervals intervals = {.count = count,
                               .num_members = design->num_members,
                               .num_taxa = taxa->len,
                               .starts = txs_zeros(taxa->len * count),
                               .ends = txs_zeros(taxa->len * count),
                               .counting = txs_zeros(taxa->len * count),
                               .num_doses = design->study->num_interventions,
                               .doses = txs_zeros(design->study->num_interventions * count),
                               .shared = txs_sparse_new(all_terms->width)};
    lay_out(&intervals, design);
    size_t width = all_terms->width;
    g_auto(txs_sparse) terms = txs_sparse_new(width);
    for (size_t m = 0; m < design->num_members; m++) {
        if (!txs_control_check(control, error)) {
            return intervals;
        }
        g_autofree double *rows = txs_zeros(design->members[m]->num_visits * width);
        txs_terms_write(all_terms, design->dosings, design->members[m], rows, width);
        txs_sparse_append(&terms, rows, design->members[m]->num_visits);
    }
    g_autofree double *logs = read_taxa(&intervals, design, taxa);
    keep_deviations(design, &terms, logs, taxa->len);
    if (!txs_control_check(control, error)) {
        return intervals;
    }
    txs_normalise_rows(logs, taxa->len, txs_design_num_rows(design));
    intervals.likeness = txs_products(logs, taxa->len, txs_design_num_rows(design));
    intervals.slowness = learn_slowness(&intervals, logs);
    intervals.pace = learn_pace(&intervals, logs);
    for (size_t k = 0; k < count; k++) {
        intervals.spans[k] *= intervals.pace;
        intervals.memory = hypot(intervals.memory, exp(-intervals.spans[k]));
    }
    write_terms(&intervals, design, &terms);
    return intervals;
}

void txs_intervals_clear(txs_intervals *intervals)
{
    void *arrays[] = {intervals->firsts, intervals->units,   intervals->spans,
                      intervals->starts, intervals->ends,    intervals->counting,
                      intervals->doses,  intervals->likeness};
    for (size_t k = 0; k < G_N_ELEMENTS(arrays); k++) {
        g_free(arrays[k]);
    }
    txs_sparse_clear(&intervals->shared);
    *intervals = (txs_intervals){0};
}
