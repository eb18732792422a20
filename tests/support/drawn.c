#include "tests/support/drawn.h"

#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/study/transform.h"
#include "tests/support/plain.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

enum {
    GAP = 28,
    TAXA = 50,
};

static size_t draw_up_to(const gsl_rng *stream, size_t most)
{
    return gsl_rng_uniform_int(stream, most + 1);
}

txs_drawn_design txs_draw_design(txs_drawn_kind kind, uint64_t seed)
{
    static const size_t fewest_visits[] = {2, 2, 3, 4, 5, 2};
    static const size_t fewest_units[] = {9, 9, 7, 5, 4, 12};
    g_autoptr(gsl_rng) stream = txs_random_new(seed, "design", kind);
    bool parallel =
        kind == TXS_DRAWN_ARMS || kind == TXS_DRAWN_DOSES || kind == TXS_DRAWN_NO_BASELINE;
    txs_drawn_design design = {.kind = kind};
    design.num_visits = fewest_visits[kind] + draw_up_to(stream, parallel ? 3 : 0);
    design.units = fewest_units[kind] + draw_up_to(stream, 3);
    design.cage_size = draw_up_to(stream, 2) == 0 ? 2 : 1;
    design.slip = 3 * (int)draw_up_to(stream, 2);
    design.missed = 0.08 * (double)draw_up_to(stream, 1);
    design.as_columns = draw_up_to(stream, 1) == 0 && kind != TXS_DRAWN_NO_BASELINE;
    design.other_arm = parallel && draw_up_to(stream, 2) == 0;
    return design;
}

static size_t count_sequences(txs_drawn_design design)
{
    static const size_t counts[] = {2, 3, 2, 3, 4, 2};
    return counts[design.kind] + design.other_arm;
}

static void give(txs_participant *subject, size_t intervention, size_t from, size_t to, double dose)
{
    const double *days = (const double *)subject->visits->data;
    txs_planned_course course = {from == SIZE_MAX ? -GAP : days[from], days[to], dose,
                                 intervention};
    g_array_append_val(subject->courses, course);
}

static void prescribe(txs_drawn_design design, size_t sequence, txs_participant *subject)
{
    size_t last = design.num_visits - 1;
    size_t first = design.kind == TXS_DRAWN_NO_BASELINE ? SIZE_MAX : 0;
    if (design.other_arm && sequence + 1 == count_sequences(design)) {
        give(subject, 1, first, last, 1);
    } else if (design.kind == TXS_DRAWN_CROSSOVER) {
        give(subject, 0, sequence, sequence + 1, 1);
    } else if (design.kind == TXS_DRAWN_LATIN_SQUARE) {
        for (size_t period = 0; period < 3; period++) {
            if ((period + sequence) % 3 < 2) {
                give(subject, (period + sequence) % 3, period, period + 1, 1);
            }
        }
    } else if (design.kind == TXS_DRAWN_STEPPED_WEDGE) {
        give(subject, 0, sequence, last, 1);
    } else if (sequence > 0) {
        give(subject, 0, first, last, sequence == 1 ? 1 : 5);
    }
}

static double draw_slip(const gsl_rng *stream, int slip)
{
    return (double)draw_up_to(stream, 2 * (size_t)slip) - slip;
}

txs_trial *txs_drawn_trial(txs_drawn_design design, double effect, uint64_t seed)
{
    txs_trial_settings settings = txs_trial_defaults();
    settings.taxa = TAXA;
    settings.first_rank = 0;
    settings.end_rank = TAXA / 2;
    settings.responders[0] = effect > 0 ? 8 : 0;
    settings.responders[1] = 6;
    settings.effect = effect > 0 ? effect : 1;
    settings.response =
        (txs_response){TXS_RESPONSE_RELAXING, .rise = 0.01, .fall = 0.01, .least_dose = 1};
    settings.drift_sd = 0.5;
    settings.cage_size = design.cage_size;
    settings.cage_share = 0.4;
    settings.missed = design.missed;
    settings.not_carried = settings.dropout = 0;
    settings.as_columns = design.as_columns;
    txs_trial *trial = txs_trial_new(&settings, seed);
    for (size_t unit = 0; unit < count_sequences(design) * design.units; unit++) {
        for (size_t mate = 0; mate < design.cage_size; mate++) {
            g_autoptr(gsl_rng) stream = txs_random_new(seed, "days", unit);
            txs_participant *subject = txs_trial_enrol(trial);
            for (size_t v = 0; v < design.num_visits; v++) {
                double day = (double)(GAP * v) + (v > 0 ? draw_slip(stream, design.slip) : 0);
                g_array_append_val(subject->visits, day);
            }
            prescribe(design, unit / design.units, subject);
        }
    }
    return trial;
}

void txs_slip_days(txs_study *study, int slip, uint64_t seed)
{
    g_autoptr(gsl_rng) stream = txs_random_new(seed, "slip", 0);
    for (size_t i = 0; i < study->num_samples; i++) {
        study->sample_times[i] += study->sample_times[i] > 0 ? draw_slip(stream, slip) : 0;
    }
}

/* 0 untreated, 1 under the dose asked, and 2 under anything else. */
static int treatment_at(const txs_participant *subject, double time)
{
    for (size_t c = 0; c < subject->courses->len; c++) {
        txs_planned_course course = g_array_index(subject->courses, txs_planned_course, c);
        if (time > course.start && time <= course.end) {
            return course.intervention == 0 && course.dose == 1 ? 1 : 2;
        }
    }
    return 0;
}

/* [sample]: what the other terms leave of the exposure. */
static double *weigh_samples(txs_drawn_design design, const txs_trial *trial,
                             const txs_study *study)
{
    size_t rows = study->num_samples;
    size_t width = design.num_visits + study->num_subjects;
    g_autofree double *others = txs_zeros(rows * width);
    double *exposure = txs_zeros(rows);
    for (size_t i = 0; i < rows; i++) {
        size_t subject = study->sample_subjects[i];
        int treatment = treatment_at(trial->participants->pdata[subject], study->sample_times[i]);
        if (treatment < 2 && txs_sample_depth(study, i) > 0) {
            exposure[i] = treatment;
            others[i * width + (size_t)lround(study->sample_times[i] / GAP)] = 1;
            others[i * width + design.num_visits + subject] = design.kind != TXS_DRAWN_NO_BASELINE;
        }
    }
    g_autofree double *solver = txs_plain_solver(others, rows, width);
    g_autofree double *coefficients = txs_plain_product(solver, exposure, width, rows, 1);
    g_autofree double *fitted = txs_plain_product(others, coefficients, rows, width, 1);
    txs_add_scaled(exposure, -1, fitted, rows);
    return exposure;
}

/* [sample][taxon]: centred logs, less the mean of their visit. */
static double *centred_logs(const txs_study *study, size_t visits)
{
    double *logs = txs_zeros(study->num_samples * TAXA);
    g_autofree double *sums = txs_zeros(visits * (TAXA + 1));
    for (size_t i = 0; i < study->num_samples; i++) {
        double *own = logs + i * TAXA;
        for (size_t k = study->abundance.starts[i]; k < study->abundance.starts[i + 1]; k++) {
            own[study->abundance.taxa[k]] = log1p(2 * study->abundance.values[k]);
        }
        double mean = txs_mean(own, TAXA);
        double *visit = sums + (size_t)lround(study->sample_times[i] / GAP) * (TAXA + 1);
        for (size_t j = 0; j < TAXA; j++) {
            visit[j] += own[j] -= mean;
        }
        visit[TAXA] += mean > 0;
    }
    for (size_t i = 0; i < study->num_samples; i++) {
        const double *visit = sums + (size_t)lround(study->sample_times[i] / GAP) * (TAXA + 1);
        txs_add_scaled(logs + i * TAXA, -1 / visit[TAXA], visit, TAXA);
    }
    return logs;
}

double *txs_plain_p_values(txs_drawn_design design, const txs_trial *trial, const txs_study *study)
{
    size_t units = study->num_subjects / design.cage_size;
    g_autofree double *weights = weigh_samples(design, trial, study);
    g_autofree double *logs = centred_logs(study, design.num_visits);
    g_autofree double *scores = txs_zeros(units * TAXA);
    g_autofree double *sizes = txs_zeros(units);
    double slopes[TAXA] = {0};
    double total = txs_dot(weights, weights, study->num_samples);
    for (size_t i = 0; i < study->num_samples; i++) {
        size_t unit = study->sample_subjects[i] / design.cage_size;
        txs_add_scaled(scores + unit * TAXA, weights[i] / total, logs + i * TAXA, TAXA);
        txs_add_scaled(slopes, weights[i] / total, logs + i * TAXA, TAXA);
        sizes[unit] += weights[i] * weights[i] / total;
    }
    double count = 1 / txs_dot(sizes, sizes, units);
    double typical = txs_known_quantile(slopes, TAXA, 0.5);
    double *p_values = txs_zeros(TAXA);
    for (size_t j = 0; j < TAXA; j++) {
        double variance = 0;
        for (size_t u = 0; u < units; u++) {
            variance += pow(scores[u * TAXA + j] - sizes[u] * slopes[j], 2) * count / (count - 2);
        }
        p_values[j] = 2 * gsl_cdf_tdist_Q(fabs(slopes[j] - typical) / sqrt(variance), count - 2);
    }
    return p_values;
}
