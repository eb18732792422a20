#include "core/model/components.h"

#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

enum {
    MOST_COLUMNS = 64,
    AMPLE_ROWS = 1500,
    WEIGHING_ROUNDS = 2,
};
static const double wanders[] = {0.3, 0.55, 0.8};
static const double memories[] = {0.3, 1, 3, 10}; /* times the usual gap between visits */
static const double variances[] = {0, 0.1, 0.25, 0.5, 1, 2, 4, 8, 16};
/* Beforehand, the logs of the cells' variances spread by this. None differs by more than a factor.
 */
static const double cell_spread = 0.3;
static const double largest_cell_factor = 4;

typedef struct {
    const txs_design *design;
    txs_covariance *best;
    double least_loss;
    size_t count;      /* of the columns */
    size_t every;      /* so many units, one has a say */
    double *residuals; /* [row][column] */
    double *white;     /* likewise, under the covariance last tried */
    double squares[MOST_COLUMNS];
    double df;
} search;

static bool find_residuals(search *work, const txs_outcome *outcome, const txs_sparse *terms,
                           txs_control control, GError **error)
{
    const txs_design *design = work->design;
    size_t rows = txs_design_num_rows(design);
    size_t count = work->count;
    for (size_t i = 0; i < rows; i++) {
        const double *values = outcome->values[design->rows[i].sample];
        work->best->weights[i] = values != NULL;
        for (size_t j = 0; values != NULL && j < count; j++) {
            work->residuals[i * count + j] = values[j * outcome->num_columns / count];
        }
    }
    g_auto(txs_span) span = {0};
    if (!txs_whitened_span(&span, work->best, design, terms, control, error)) {
        return false;
    }
    size_t width = terms->width;
    g_autofree double *products = txs_zeros(width * count);
    g_autofree double *scores = txs_zeros(span.rank * count);
    for (size_t u = 0; u < design->units.count; u++) {
        memcpy(work->white, work->residuals + txs_unit_first_row(design, u) * count,
               txs_unit_num_rows(design, u) * count * sizeof(double));
        txs_whiten_unit(work->best, design, u, work->white, count);
        txs_add_term_products(work->best, design, u, terms, work->white, count, products);
    }
    txs_multiply(span.rank, count, width, TXS_TRANSPOSED(span.basis, span.rank),
                 TXS_PLAIN(products, count), 0, scores, count);
    txs_multiply(width, count, span.rank, TXS_PLAIN(span.basis, span.rank),
                 TXS_PLAIN(scores, count), 0, products, count);
    txs_sparse_add_product(terms, 0, rows, -1, products, count, count, work->residuals);
    return true;
}

/* Twice the negative log likelihood of the average column. */
static double measure_loss(search *work, const txs_covariance *tried)
{
    const txs_design *design = work->design;
    size_t count = work->count;
    double loss = 0;
    work->df = 0;
    memset(work->squares, 0, sizeof work->squares);
    for (size_t u = 0; u < design->units.count; u += work->every) {
        size_t first = txs_unit_first_row(design, u) * count;
        size_t rows = txs_unit_num_rows(design, u);
        double *white =
            memcpy(work->white + first, work->residuals + first, rows * count * sizeof(double));
        loss += txs_whiten_unit(tried, design, u, white, count);
        work->df += txs_free_rows(tried, design, u);
        for (size_t i = 0; i < rows; i++) {
            txs_add_products(work->squares, 1, white + i * count, white + i * count, count);
        }
    }
    double logs[MOST_COLUMNS];
    size_t varying = 0;
    for (size_t j = 0; j < count; j++) {
        logs[varying] = work->squares[j];
        varying += work->squares[j] > TXS_ROUNDED_ZERO_VARIANCE;
    }
    txs_log_each(logs, varying);
    return varying > 0 ? loss + work->df * txs_mean(logs, varying) : 0;
}

/* Ties go to the one tried first. */
static bool try_covariance(search *work, txs_covariance tried)
{
    double loss = measure_loss(work, &tried);
    bool better = loss < work->least_loss - 1e-6;
    if (better) {
        *work->best = tried;
        work->least_loss = loss;
    }
    return better;
}

/* `variance` is a member of the best covariance. */
static void choose_variance(search *work, double *variance)
{
    for (size_t k = 0; k < G_N_ELEMENTS(variances) && !isinf(*variance); k++) {
        double kept = *variance;
        *variance = variances[k];
        *variance = try_covariance(work, *work->best) ? variances[k] : kept;
    }
}

static void choose_wander(search *work)
{
    txs_covariance tried = *work->best;
    double gap = tried.noise.memory;
    for (size_t k = 0; k < G_N_ELEMENTS(wanders) * G_N_ELEMENTS(memories); k++) {
        tried.noise.wander = wanders[k / G_N_ELEMENTS(memories)];
        tried.noise.memory = gap * memories[k % G_N_ELEMENTS(memories)];
        try_covariance(work, tried);
    }
}

/* An exposed row's cell is its largest response term in question, and any other's its visit. */
static size_t cell_of(const txs_design *design, size_t row)
{
    const txs_terms *terms = &design->terms;
    size_t cell =
        terms->first_level + (terms->calendar.middles.count > 0 ? design->rows[row].occasion : 0);
    double largest = 0;
    TXS_EACH_CELL (own, &design->matrix, row) {
        double size = txs_term_is_course_in_question(design, own->column) ? fabs(own->value) : 0;
        cell = size > largest ? own->column : cell;
        largest = MAX(largest, size);
    }
    return cell;
}

typedef struct {
    double count;
    double sum; /* of the rows' mean squares, as shares of what is expected */
    double squares;
    double log_variance;
} cell;

static void tally_cells(search *work, const size_t *places, cell *cells)
{
    const txs_design *design = work->design;
    measure_loss(work, work->best);
    double scales[MOST_COLUMNS];
    double varying = 0;
    for (size_t j = 0; j < work->count; j++) {
        scales[j] = work->squares[j] > TXS_ROUNDED_ZERO_VARIANCE ? work->df / work->squares[j] : 0;
        varying += scales[j] > 0;
    }
    for (size_t u = 0; u < design->units.count; u += work->every) {
        double left = txs_free_rows(work->best, design, u) / (double)txs_unit_num_rows(design, u);
        for (size_t i = txs_unit_first_row(design, u); i < txs_unit_first_row(design, u + 1); i++) {
            double squares[MOST_COLUMNS] = {0};
            txs_add_products(squares, 1, work->white + i * work->count,
                             work->white + i * work->count, work->count);
            double value = txs_dot(squares, scales, work->count) / (varying * left);
            cell *own = &cells[places[i]];
            if (left > 0 && value > 0) {
                *own = (cell){own->count + 1, own->sum + value, own->squares + value * value,
                              own->log_variance};
            }
        }
    }
}

/* Moves each cell's variance as far as its rows agree. Its own mean takes up one of them. */
static void update_cells(cell *cells, size_t count)
{
    double sum = 0;
    double df = 0;
    double scatter = 0;
    for (cell *own = cells; own < cells + count; own++) {
        if (own->count > 1) {
            sum += own->sum;
            df += own->count - 1;
            scatter += own->squares * pow(own->count / own->sum, 2) - own->count;
        }
    }
    for (cell *own = cells; own < cells + count; own++) {
        double known = own->log_variance;
        if (own->count > 1) {
            double seen = known + log(own->sum / (own->count - 1) * df / sum);
            double doubt = scatter / df / (own->count - 1);
            known = seen * cell_spread * cell_spread / (cell_spread * cell_spread + doubt);
        }
        *own = (cell){.log_variance =
                          CLAMP(known, -log(largest_cell_factor), log(largest_cell_factor))};
    }
}

static void weigh_cells(search *work)
{
    const txs_design *design = work->design;
    size_t rows = txs_design_num_rows(design);
    size_t count = design->terms.first_level + design->terms.calendar.middles.count + 1;
    g_autofree cell *cells = g_new0(cell, count);
    g_autofree size_t *places = g_new(size_t, rows);
    for (size_t i = 0; i < rows; i++) {
        places[i] = cell_of(design, i);
    }
    for (int round = 0; round < WEIGHING_ROUNDS; round++) {
        tally_cells(work, places, cells);
        update_cells(cells, count);
        for (size_t i = 0; i < rows; i++) {
            double *weight = &work->best->weights[i];
            *weight = *weight > 0 ? exp(-cells[places[i]].log_variance / 2) : 0;
        }
    }
}

bool txs_covariance_learn(txs_covariance *covariance, const txs_design *design,
                          const txs_outcome *outcome, const txs_sparse *terms, txs_control control,
                          GError **error)
{
    size_t rows = txs_design_num_rows(design);
    size_t count = MIN(outcome->num_columns, MOST_COLUMNS);
    txs_levels levels = design->form.levels;
    *covariance = (txs_covariance){
        .noise = {0, txs_usual_gap(design->panel), levels == TXS_LEVELS_OF_SUBJECTS ? INFINITY : 1},
        .group_level = levels == TXS_LEVELS_OF_UNITS ? INFINITY : 0,
        .weights = txs_zeros(rows)};
    g_autofree double *residuals = txs_zeros(rows * count);
    g_autofree double *white = txs_zeros(rows * count);
    /* An odd step, so that arms that alternate both have a say. */
    size_t every = MIN(rows / AMPLE_ROWS, design->units.count / TXS_FEWEST_COLUMNS_TO_POOL) | 1;
    search work = {design, covariance, INFINITY, count, every, residuals, white, {0}, 0};
    if (!find_residuals(&work, outcome, terms, control, error)) {
        return false;
    }
    try_covariance(&work, *covariance);
    if (design->units.grouped) {
        choose_variance(&work, &covariance->shared);
    }
    if (design->units.grouped && levels == TXS_LEVELS_RANDOM) {
        choose_variance(&work, &covariance->group_level);
    }
    if (design->num_members < rows) {
        choose_variance(&work, &covariance->noise.level);
        choose_wander(&work);
        choose_variance(&work, &covariance->noise.level);
    }
    if (count >= TXS_FEWEST_COLUMNS_TO_POOL) {
        weigh_cells(&work);
    }
    return txs_control_check(control, error);
}
