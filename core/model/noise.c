#include "core/model/noise.h"

#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

enum {
    MOST_TAXA = 64, /* that the constants are learned from */
    ROWS_AT_A_TIME = 512,
};
static const double wanders[] = {0.3, 0.55, 0.8};
static const double memories[] = {0.3, 1, 3, 10}; /* times the usual gap between visits */
static const double levels[] = {0.25, 0.5, 1, 2, 4, 8, 16};

/* One step of Kalman's filter for every column: the row becomes its innovation. */
TXS_VECTORISED static void filter(double *restrict row, double *restrict expected, double kept,
                                  double gain, double scale, size_t width)
{
    for (size_t j = 0; j < width; j++) {
        double surprise = row[j] - kept * expected[j];
        expected[j] = kept * expected[j] + gain * surprise;
        row[j] = scale * surprise;
    }
}

double txs_noise_whiten(txs_noise noise, const double *times, size_t count, double *rows,
                        size_t width)
{
    g_autofree double *scratch = txs_zeros(2 * width + count);
    double *expected = scratch;
    double *along_level = scratch + width;
    double *constant = scratch + 2 * width; /* what the filter makes of a level of 1 */
    double expected_constant = 0;
    double doubt = noise.wander;
    double log_determinant = 0;
    for (size_t i = 0; i < count; i++) {
        double kept = i > 0 ? exp((times[i - 1] - times[i]) / noise.memory) : 0;
        doubt = kept * kept * doubt + noise.wander * (1 - kept * kept);
        double variance = doubt + 1 - noise.wander;
        constant[i] = 1;
        filter(&constant[i], &expected_constant, kept, doubt / variance, 1 / sqrt(variance), 1);
        filter(rows + i * width, expected, kept, doubt / variance, 1 / sqrt(variance), width);
        txs_add_scaled(along_level, constant[i], rows + i * width, width);
        doubt *= 1 - doubt / variance;
        log_determinant += log(variance);
    }
    double precision = txs_dot(constant, constant, count);
    double removed = 1 - 1 / sqrt(1 + noise.level * precision);
    for (size_t i = 0; i < count; i++) {
        txs_add_scaled(rows + i * width, -removed * constant[i] / precision, along_level, width);
    }
    return log_determinant + (isinf(noise.level) ? log(precision) : log1p(noise.level * precision));
}

double txs_noise_whiten_all(txs_noise noise, const txs_design *design, double *rows, size_t width)
{
    double log_determinant = 0;
    for (size_t m = 0; m < design->num_members; m++) {
        log_determinant +=
            txs_noise_whiten(noise, design->members[m]->times, design->members[m]->num_visits,
                             rows + design->first_rows[m] * width, width);
    }
    return log_determinant;
}

size_t txs_noise_free_rows(txs_noise noise, const txs_design *design)
{
    return txs_design_num_rows(design) - (isinf(noise.level) ? design->num_members : 0);
}

/* Writes the inverse covariance times `values`. */
static void apply_precision(txs_noise noise, const double *times, size_t count, double *values,
                            double *out)
{
    g_autofree double *whitener = txs_zeros(count * count);
    for (size_t i = 0; i < count; i++) {
        whitener[i * count + i] = 1;
    }
    txs_noise_whiten(noise, times, count, whitener, count);
    txs_noise_whiten(noise, times, count, values, 1);
    txs_multiply(1, count, count, TXS_PLAIN(values, count), TXS_PLAIN(whitener, count), 0, out,
                 count);
}

void txs_noise_weigh(txs_noise noise, const double *times, size_t count, double *level,
                     double *wander)
{
    g_autofree double *values = txs_zeros(count);
    for (size_t i = 0; i < count; i++) {
        values[i] = noise.wander * exp((times[i] - times[count - 1]) / noise.memory);
    }
    noise.level = INFINITY;
    apply_precision(noise, times, count, values, wander);
    for (size_t i = 0; i < count; i++) {
        values[i] = 1;
    }
    noise.level = 0;
    apply_precision(noise, times, count, values, level);
    double total = txs_sum(level, count);
    for (size_t i = 0; i < count; i++) {
        level[i] /= total;
    }
}

bool txs_noise_span(txs_span *span, txs_noise noise, const txs_design *design, double *matrix,
                    size_t width, txs_control control, GError **error)
{
    size_t rows = txs_design_num_rows(design);
    g_autofree double *squares = txs_zeros(width);
    for (size_t i = 0; i < rows; i++) {
        txs_add_products(squares, 1, matrix + i * width, matrix + i * width, width);
    }
    if (!txs_control_check(control, error)) {
        return false;
    }
    txs_noise_whiten_all(noise, design, matrix, width);
    g_autofree double *gram = txs_gram_long(matrix, rows, width, control, error);
    if (gram == NULL) {
        return false;
    }
    *span = txs_span_of(gram, squares, width);
    return true;
}

typedef struct {
    const txs_design *design;
    txs_control control;
    size_t rank;
    size_t taxa;
    double *columns; /* [row]: terms of full rank, then some taxa */
    txs_noise tried[1 + G_N_ELEMENTS(wanders) * G_N_ELEMENTS(memories)];
    double losses[1 + G_N_ELEMENTS(wanders) * G_N_ELEMENTS(memories)];
} search;

static bool measure_loss(void *data, size_t k, GError **error)
{
    search *work = data;
    const txs_design *design = work->design;
    size_t rank = work->rank;
    size_t width = rank + work->taxa;
    double loss = 0;
    g_autofree double *factor = txs_zeros(rank * rank);
    g_autofree double *products = txs_zeros(work->taxa * rank);
    g_autofree double *squares = txs_zeros(work->taxa);
    /* A few subjects at a time, since every worker would otherwise hold a copy of all rows. */
    for (size_t m = 0; m < design->num_members;) {
        if (!txs_control_check(work->control, error)) {
            return false;
        }
        size_t first = design->first_rows[m];
        size_t end = m + 1;
        while (end < design->num_members && design->first_rows[end] - first < ROWS_AT_A_TIME) {
            end++;
        }
        size_t rows = design->first_rows[end] - first;
        g_autofree double *white =
            g_memdup2(work->columns + first * width, rows * width * sizeof(double));
        for (; m < end; m++) {
            loss += txs_noise_whiten(work->tried[k], design->members[m]->times,
                                     design->members[m]->num_visits,
                                     white + (design->first_rows[m] - first) * width, width);
        }
        txs_multiply(rank, rank, rows, TXS_TRANSPOSED(white, width), TXS_PLAIN(white, width), 1,
                     factor, rank);
        txs_multiply(work->taxa, rank, rows, TXS_TRANSPOSED(white + rank, width),
                     TXS_PLAIN(white, width), 1, products, rank);
        for (size_t i = 0; i < rows; i++) {
            txs_add_products(squares, 1, white + i * width + rank, white + i * width + rank,
                             work->taxa);
        }
    }
    work->losses[k] = INFINITY;
    if (!txs_cholesky(factor, rank)) {
        return true;
    }
    g_autofree double *solved = g_memdup2(products, MAX(work->taxa * rank, 1) * sizeof(double));
    txs_cholesky_solve(factor, rank, solved, work->taxa);
    double freedom = (double)(txs_noise_free_rows(work->tried[k], work->design) - rank);
    for (size_t j = 0; j < work->taxa; j++) {
        double left = squares[j] - txs_dot(products + j * rank, solved + j * rank, rank);
        loss += freedom * log(MAX(left, 1e-20)) / (double)work->taxa;
    }
    for (size_t a = 0; a < rank; a++) {
        loss += 2 * log(factor[a * rank + a]);
    }
    work->losses[k] = loss;
    return true;
}

/* Ties go to the first, which is the simplest. */
static bool choose(search *work, size_t count, txs_noise *noise, txs_control control,
                   GError **error)
{
    if (!txs_parallel_for(control, count, measure_loss, work, error)) {
        return false;
    }
    size_t best = 0;
    for (size_t k = 1; k < count; k++) {
        best = work->losses[k] < work->losses[best] - 1e-6 ? k : best;
    }
    *noise = work->tried[best];
    return true;
}

static double *gather_columns(search *work, txs_noise plain, const double *matrix, GError **error)
{
    const txs_design *design = work->design;
    size_t rows = txs_design_num_rows(design);
    size_t terms = design->terms.width;
    size_t all_taxa = design->panel->num_taxa;
    g_autofree double *white = g_memdup2(matrix, rows * terms * sizeof(double));
    g_auto(txs_span) span = {0};
    if (!txs_noise_span(&span, plain, design, white, terms, work->control, error)) {
        return NULL;
    }
    work->rank = span.rank;
    work->taxa = MIN(all_taxa, MOST_TAXA);
    size_t width = work->rank + work->taxa;
    g_autofree double *columns = txs_zeros(rows * width);
    if (!txs_multiply_long(rows, span.rank, terms, TXS_PLAIN(matrix, terms),
                           TXS_PLAIN(span.basis, span.rank), columns, width, work->control,
                           error)) {
        return NULL;
    }
    for (size_t m = 0, row = 0; m < design->num_members; m++) {
        for (size_t v = 0; v < design->members[m]->num_visits; v++, row++) {
            for (size_t j = 0; j < work->taxa; j++) {
                columns[row * width + span.rank + j] =
                    design->members[m]->abundance[v * all_taxa + j * all_taxa / work->taxa];
            }
        }
    }
    return g_steal_pointer(&columns);
}

bool txs_noise_learn(txs_noise *noise, const txs_design *design, const double *matrix,
                     txs_control control, GError **error)
{
    bool random = design->question != NULL && design->question->randomised;
    double gap = txs_usual_gap(design->panel);
    *noise = (txs_noise){0, gap, random ? 2 : INFINITY};
    search work = {.design = design, .control = control, .tried = {*noise}};
    g_autofree double *columns = work.columns =
        txs_control_check(control, error) ? gather_columns(&work, *noise, matrix, error) : NULL;
    if (columns == NULL) {
        return false;
    }
    for (size_t k = 1; k < G_N_ELEMENTS(work.tried); k++) {
        work.tried[k] = (txs_noise){wanders[(k - 1) / G_N_ELEMENTS(memories)],
                                    gap * memories[(k - 1) % G_N_ELEMENTS(memories)], noise->level};
    }
    if (!choose(&work, G_N_ELEMENTS(work.tried), noise, control, error)) {
        return false;
    }
    for (size_t k = 0; k < G_N_ELEMENTS(levels); k++) {
        work.tried[k] = (txs_noise){noise->wander, noise->memory, levels[k]};
    }
    return !random ||
           choose(&work, G_N_ELEMENTS(levels), noise, txs_control_part(control, 0), error);
}
