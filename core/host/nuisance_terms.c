#include "core/host/nuisance_terms.h"

#include "core/base/numeric.h"
#include "core/study/transform.h"

#include <math.h>
#include <string.h>

enum {
    ROWS_PER_KNOT = 10,
    MOST_TIME_KNOTS = 60,
    MOST_DOSE_KNOTS = 5,
    MOST_DEPTH_KNOTS = 3,
    MOST_CELLS = 1000,
};

/* A feature is a [row] of numbers, with NaN where it does not apply. */
typedef struct {
    const txs_measured_table *measured;
    const txs_design *design;
    const size_t *rows;
    size_t count;
    GArray *terms;
} listing;

static double *new_feature(const listing *work)
{
    double *values = txs_zeros(work->count);
    for (size_t i = 0; i < work->count; i++) {
        values[i] = NAN;
    }
    return values;
}

static size_t sample_at(const listing *work, size_t i)
{
    return work->design->rows[work->rows[i]].sample;
}

/* Returns the first of so many new terms, all zeros. */
static double *add_terms(listing *work, size_t width)
{
    size_t first = work->terms->len;
    g_array_set_size(work->terms, (guint)(first + width * work->count));
    return &g_array_index(work->terms, double, first);
}

/* One for each `rows_each` rows that have the feature, from two to `most`. */
static txs_knots knots_of(const listing *work, const double *feature, size_t rows_each, size_t most)
{
    g_autofree double *known = txs_zeros(work->count);
    size_t count = 0;
    for (size_t i = 0; i < work->count; i++) {
        known[count] = feature[i];
        count += isfinite(feature[i]) != 0;
    }
    return txs_knots_at_quantiles(known, count, CLAMP(count / rows_each, 2, most));
}

/* Any piecewise linear function of a feature, which may differ with a second one. */
static void add_surface(listing *work, const double *first, const txs_knots *first_knots,
                        const double *second, const txs_knots *second_knots)
{
    size_t across = second != NULL ? second_knots->count : 1;
    size_t width = first_knots->count * across;
    if (width == 0) {
        return;
    }
    double *terms = add_terms(work, width);
    g_autofree double *row = txs_zeros(width + across);
    for (size_t i = 0; i < work->count; i++) {
        if (!isfinite(first[i]) || (second != NULL && !isfinite(second[i]))) {
            continue;
        }
        double *weights = (double *)memset(row, 0, (width + across) * sizeof(double)) + width;
        if (second != NULL) {
            txs_knots_add(second_knots, second[i], 1, weights);
        }
        for (size_t k = 0; k < across; k++) {
            txs_knots_add(first_knots, first[i], second != NULL ? weights[k] : 1,
                          row + k * first_knots->count);
        }
        for (size_t k = 0; k < width; k++) {
            terms[k * work->count + i] = row[k];
        }
    }
}

static void add_curve(listing *work, const double *feature, size_t rows_each, size_t most)
{
    g_auto(txs_knots) knots = knots_of(work, feature, rows_each, most);
    add_surface(work, feature, &knots, NULL, NULL);
}

static void add_labels(listing *work, const double *labels)
{
    g_auto(txs_knots) levels = knots_of(work, labels, 1, SIZE_MAX);
    if (levels.count <= MOST_CELLS) {
        add_surface(work, labels, &levels, NULL, NULL);
    }
}

/* The response's course over time may depend on an amount, such as the dose. */
static void add_dependence(listing *work, const double *times, const double *amounts)
{
    g_auto(txs_knots) levels = knots_of(work, amounts, 2 * ROWS_PER_KNOT, MOST_DOSE_KNOTS);
    if (levels.count > 1) {
        g_auto(txs_knots) knots =
            knots_of(work, times, ROWS_PER_KNOT * levels.count, MOST_TIME_KNOTS / levels.count);
        add_surface(work, times, &knots, amounts, &levels);
    }
}

/* By the true day and dose of each sample's latest course, while that runs or after it. */
static void add_phase(listing *work, const txs_dosing *dosing, bool after)
{
    const txs_study *study = work->design->study;
    g_autofree double *times = new_feature(work);
    g_autofree double *doses = new_feature(work);
    g_autofree double *lengths = new_feature(work);
    for (size_t i = 0; i < work->count; i++) {
        txs_courses own = dosing->of_subject[study->sample_subjects[sample_at(work, i)]];
        double time = study->sample_times[sample_at(work, i)];
        size_t begun = txs_courses_begun(own, time);
        const txs_course *course = begun > 0 ? &own.items[begun - 1] : NULL;
        if (course != NULL && (time > course->end) == after) {
            times[i] = txs_elapsed(after ? course->end : course->start, time);
            doses[i] = course->dose;
            lengths[i] = after ? txs_elapsed(course->start, course->end) : NAN;
        }
    }
    add_curve(work, doses, ROWS_PER_KNOT, TXS_MOST_DOSE_LEVELS);
    if (!dosing->continuous) {
        add_curve(work, times, ROWS_PER_KNOT, MOST_TIME_KNOTS);
        add_dependence(work, times, doses);
        add_dependence(work, times, lengths);
    }
}

/* The planned days of a subject's courses, and their true doses. */
static GBytes *regimen_of(const listing *work, size_t subject)
{
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t d = 0; d < work->design->study->num_interventions; d++) {
        txs_courses planned = work->design->dosings[d].of_subject[subject];
        txs_courses given = work->measured->dosings[d].of_subject[subject];
        for (size_t c = 0; !work->design->dosings[d].continuous && c < planned.count; c++) {
            double course[] = {(double)d, planned.items[c].start, planned.items[c].end,
                               c < given.count ? given.items[c].dose : 0};
            g_array_append_vals(numbers, course, G_N_ELEMENTS(course));
        }
    }
    size_t size = numbers->len * sizeof(double);
    return g_bytes_new_take(g_array_free(numbers, FALSE), size);
}

/* A term for each regimen that enough subjects share, at each of so many visits. */
static void add_cells(listing *work, size_t visits)
{
    const txs_design *design = work->design;
    g_autoptr(GHashTable) firsts =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autofree size_t *regimens = g_new(size_t, design->num_members);
    g_autofree size_t *sizes = g_new0(size_t, design->num_members);
    for (size_t m = 0; m < design->num_members; m++) {
        g_autoptr(GBytes) own = regimen_of(work, design->members[m]->subject);
        const size_t *first = g_hash_table_lookup(firsts, own);
        regimens[m] = first != NULL ? *first : m;
        sizes[regimens[m]]++;
        if (first == NULL) {
            g_hash_table_insert(firsts, g_steal_pointer(&own), &regimens[m]);
        }
    }
    g_autofree double *cells = new_feature(work);
    for (size_t i = 0; i < work->count; i++) {
        txs_design_row row = design->rows[work->rows[i]];
        if (sizes[regimens[row.member]] >= TXS_FEWEST_EXPOSED_UNITS) {
            cells[i] = (double)(regimens[row.member] * visits + row.occasion % visits);
        }
    }
    add_labels(work, cells);
}

static void add_design_terms(listing *work, size_t first, size_t end, bool exposed_only)
{
    const txs_design *design = work->design;
    for (size_t term = first; term < end; term++) {
        double *own = add_terms(work, 1);
        for (size_t i = 0; i < work->count; i++) {
            bool counts = !exposed_only || design->exposed[design->rows[work->rows[i]].member];
            own[i] = counts ? txs_sparse_at(&design->matrix, work->rows[i], term) : 0;
        }
    }
}

/* All of the design's terms but those for single days, which would take half of a small study. */
static void add_sample_terms(listing *work)
{
    const txs_terms *terms = &work->design->terms;
    add_design_terms(work, 0, terms->first_factor, false);
    for (size_t k = 0, first = terms->first_factor; k < terms->factors->len; k++) {
        const txs_factor *factor = &g_array_index(terms->factors, txs_factor, k);
        add_design_terms(work, first, first + (factor->kind != TXS_FACTOR_DAY) * factor->width,
                         false);
        first += factor->width;
    }
    add_design_terms(work, terms->first_drift, terms->width, false);
    if (terms->calendar.middles.count > 0) {
        add_cells(work, work->design->num_occasions);
    }
}

static void add_subject_terms(listing *work)
{
    const txs_terms *terms = &work->design->terms;
    add_design_terms(work, terms->first_level, terms->first_factor, false);
    add_design_terms(work, terms->first_level + 1, terms->first_factor, true);
    add_cells(work, 1);
    for (size_t k = 0; k < terms->factors->len; k++) {
        const txs_factor *factor = &g_array_index(terms->factors, txs_factor, k);
        g_autofree double *blocks = new_feature(work);
        for (size_t i = 0; factor->kind == TXS_FACTOR_BLOCK && i < work->count; i++) {
            blocks[i] =
                factor->column->values[work->design->study->sample_subjects[sample_at(work, i)]];
        }
        add_labels(work, blocks);
    }
}

/* A shallow sample lacks more taxa, and may come from a watery or a bloody stool. */
static void add_depth(listing *work)
{
    const txs_study *study = work->design->study;
    if (!txs_study_shows_depth(study)) {
        return;
    }
    double thinned = work->design->recipe->thinned_depth;
    g_autofree uint32_t *columns = txs_exclusion_columns(study, &work->design->options);
    g_autofree double *depths = new_feature(work);
    for (size_t i = 0; i < work->count; i++) {
        double reads = txs_sample_reads(study, columns, sample_at(work, i));
        depths[i] = log(thinned > 0 ? MIN(reads, thinned) : reads);
    }
    add_curve(work, depths, 2 * ROWS_PER_KNOT, MOST_DEPTH_KNOTS);
}

double *txs_nuisance_terms(const txs_measured_table *measured, const size_t *rows, size_t count,
                           bool whole_subjects, size_t *width)
{
    const txs_study *study = measured->taxa->study;
    listing work = {measured, measured->taxa, rows, count,
                    g_array_sized_new(FALSE, TRUE, sizeof(double), 1)};
    if (whole_subjects) {
        add_subject_terms(&work);
    } else {
        add_sample_terms(&work);
        add_depth(&work);
    }
    g_autofree double *times = new_feature(&work);
    for (size_t i = 0; i < count; i++) {
        times[i] = study->sample_times[sample_at(&work, i)];
    }
    add_curve(&work, times, ROWS_PER_KNOT, MOST_TIME_KNOTS);
    for (size_t d = 0; d < study->num_interventions; d++) {
        add_phase(&work, &measured->dosings[d], false);
        add_phase(&work, &measured->dosings[d], true);
    }
    *width = work.terms->len / MAX(count, 1);
    return (double *)g_array_free(work.terms, FALSE);
}

size_t txs_most_nuisance_terms(size_t rows, size_t interventions)
{
    size_t curve = CLAMP(rows / ROWS_PER_KNOT, 2 * MOST_DOSE_KNOTS, MOST_TIME_KNOTS);
    return MOST_DEPTH_KNOTS + curve + interventions * (5 * curve + 2 * TXS_MOST_DOSE_LEVELS);
}
