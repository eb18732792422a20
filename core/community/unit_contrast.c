#include "core/community/unit_contrast.h"

#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/base/span.h"

#include <math.h>

static const double rounding = 1e-9;

static int compare_sizes(const void *left, const void *right)
{
    return (*(const size_t *)left > *(const size_t *)right) -
           (*(const size_t *)left < *(const size_t *)right);
}

static int by_row(const void *left, const void *right)
{
    return compare_sizes(&((const txs_weight *)left)->row, &((const txs_weight *)right)->row);
}

/* Sorts them, and leaves one for each row in which they do not cancel. */
static void merge_weights(GArray *weights)
{
    g_array_sort(weights, by_row);
    txs_weight *all = (txs_weight *)(void *)weights->data;
    guint count = 0;
    for (guint k = 0; k < weights->len;) {
        txs_weight merged = {all[k].row, 0};
        double size = 0;
        for (; k < weights->len && all[k].row == merged.row; k++) {
            merged.weight += all[k].weight;
            size += fabs(all[k].weight);
        }
        all[count] = merged;
        count += fabs(merged.weight) > rounding * size;
    }
    g_array_set_size(weights, count);
}

/* 0 without blocks, and for a subject that is in none. */
static size_t block_of(const txs_design *design, size_t row)
{
    for (size_t k = 0; k < design->terms.factors->len; k++) {
        const txs_factor *factor = &g_array_index(design->terms.factors, txs_factor, k);
        if (factor->kind == TXS_FACTOR_BLOCK) {
            double own = factor->column->values[design->members[design->rows[row].member]->subject];
            return isnan(own) ? 0 : 1 + txs_knots_nearest(&factor->knots, own);
        }
    }
    return 0;
}

/* The replicates of a visit share its weight. */
static void add_row(txs_unit_contrast *contrast, const txs_design *design, const txs_evened *evened,
                    size_t row, double weight)
{
    size_t last = design->rows[row].sample;
    size_t first = txs_first_of_visit(design->study, last);
    double replicates = 0;
    for (size_t i = first; i <= last; i++) {
        replicates += evened->deep[i];
    }
    for (size_t i = first; i <= last; i++) {
        txs_sample_weight own = {i, row, contrast->parts->len, weight / replicates};
        g_array_append_vals(contrast->weights, &own, evened->deep[i]);
    }
}

static void add_part(txs_unit_contrast *contrast, const txs_design *design,
                     const txs_evened *evened, const txs_weight *weights, size_t count)
{
    const double *times = design->study->sample_times;
    double sums[2] = {0};
    const txs_weight *latest = weights;
    for (const txs_weight *own = weights; own < weights + count; own++) {
        sums[own->weight > 0] += fabs(own->weight);
        bool later =
            times[design->rows[own->row].sample] >= times[design->rows[latest->row].sample];
        latest = later ? own : latest;
    }
    for (size_t k = 0; k < count; k++) {
        add_row(contrast, design, evened, weights[k].row,
                weights[k].weight / MAX(sums[0], sums[1]));
    }
    txs_part part = {txs_row_unit(design, latest->row), block_of(design, latest->row),
                     (int8_t)(latest->weight > 0 ? 1 : -1)};
    g_array_append_val(contrast->parts, part);
}

static bool is_tested(const txs_design *design, size_t term, txs_nuisance_level allowance)
{
    const txs_terms *terms = &design->terms;
    if (!design->in_question[term] || allowance != TXS_ALLOW_SHARED) {
        return design->in_question[term];
    }
    size_t d = terms->num_interventions - 1;
    while (term < terms->first_responses[d]) {
        d--;
    }
    size_t multiple = (term - terms->first_responses[d]) / terms->transfers[d].width;
    return multiple > 0 && !isnan(design->hosts[multiple - 1]);
}

/* The single days within a visit are too many to allow for, and its slope stands for them. */
static bool is_nuisance(const txs_design *design, size_t term, txs_nuisance_level allowance)
{
    const txs_terms *terms = &design->terms;
    for (size_t k = 0, first = terms->first_factor; k < terms->factors->len; k++) {
        const txs_factor *factor = &g_array_index(terms->factors, txs_factor, k);
        if (term >= first && term < first + factor->width) {
            return factor->kind == TXS_FACTOR_BLOCK ||
                   (factor->kind != TXS_FACTOR_DAY && allowance != TXS_ALLOW_LAYOUT);
        }
        first += factor->width;
    }
    bool is_visit = term >= terms->first_drift && term < terms->first_drift + terms->drift.count;
    return is_visit || (allowance != TXS_ALLOW_LAYOUT && !is_tested(design, term, allowance));
}

/* The model's random terms count as fixed ones. One of them is what lingers of another treatment.
 */
static GArray *nuisance_terms(const txs_design *design, txs_nuisance_level allowance)
{
    g_autoptr(GArray) all = g_array_copy(design->form.fixed);
    for (size_t k = 0; k < design->form.random->len; k++) {
        const txs_random_effect *effect = &g_array_index(design->form.random, txs_random_effect, k);
        g_array_append_vals(all, effect->terms->data, effect->terms->len);
    }
    GArray *terms = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t k = 0; k < all->len; k++) {
        size_t term = g_array_index(all, size_t, k);
        g_array_append_vals(terms, &term, is_nuisance(design, term, allowance));
    }
    return terms;
}

/* Each block has a level too, which the model may have differenced out. */
static void find_nuisance(txs_unit_contrast *contrast, const txs_design *design,
                          txs_nuisance_level allowance, txs_control control, GError **error)
{
    const txs_part *parts = (const txs_part *)(void *)contrast->parts->data;
    size_t count = contrast->parts->len;
    size_t blocks = 1;
    for (size_t u = 0; u < count; u++) {
        blocks = MAX(blocks, parts[u].block + 1);
    }
    g_autoptr(GArray) terms = nuisance_terms(design, allowance);
    g_autoptr(GArray) columns = g_array_new(FALSE, TRUE, sizeof(double));
    g_autofree double *squares = txs_zeros(terms->len + blocks);
    size_t width = 0;
    for (size_t k = 0; k < terms->len + blocks; k++) {
        g_array_set_size(columns, (guint)((width + 1) * count));
        for (size_t w = 0; w < contrast->weights->len; w++) {
            txs_sample_weight own = g_array_index(contrast->weights, txs_sample_weight, w);
            double value =
                own.weight * (k < blocks ? parts[own.part].block == k
                                         : txs_sparse_at(&design->matrix, own.row,
                                                         g_array_index(terms, size_t, k - blocks)));
            g_array_index(columns, double, width *count + own.part) += value;
            squares[width] += value * value;
        }
        width += squares[width] > 0;
    }
    contrast->nuisance = txs_axes_of((const double *)(void *)columns->data, squares, width, count,
                                     &contrast->rank, control, error);
}

/* A unit that could mimic the whole difference by itself leaves nothing to hold that against. */
static bool is_testable(const txs_unit_contrast *contrast)
{
    const double nearly = 1e-6;
    size_t count = contrast->parts->len;
    g_autofree double *signal = txs_unit_contrast_signal(contrast);
    g_autofree double *left = txs_unit_contrast_shares_left(contrast);
    double size = txs_dot(signal, signal, count);
    bool testable = size > nearly;
    for (size_t u = 0; u < count; u++) {
        testable &= left[u] < nearly || signal[u] * signal[u] < (1 - nearly) * left[u] * size;
    }
    return testable;
}

txs_unit_contrast txs_unit_contrast_of(const txs_design *design, const txs_evened *evened,
                                       GArray *weights, txs_nuisance_level allowance,
                                       txs_control control, GError **error)
{
    txs_unit_contrast contrast = {.parts = g_array_new(FALSE, FALSE, sizeof(txs_part)),
                                  .weights = g_array_new(FALSE, FALSE, sizeof(txs_sample_weight))};
    merge_weights(weights);
    const txs_weight *all = (const txs_weight *)(void *)weights->data;
    for (size_t first = 0, end = 0; first < weights->len; first = end) {
        while (end < weights->len &&
               txs_row_unit(design, all[end].row) == txs_row_unit(design, all[first].row)) {
            end++;
        }
        add_part(&contrast, design, evened, all + first, end - first);
    }
    if (weights->len > 0) {
        find_nuisance(&contrast, design, allowance, control, error);
        contrast.testable = is_testable(&contrast);
    }
    return contrast;
}

void txs_unit_contrast_clear(txs_unit_contrast *contrast)
{
    g_clear_pointer(&contrast->parts, g_array_unref);
    g_clear_pointer(&contrast->weights, g_array_unref);
    g_clear_pointer(&contrast->nuisance, g_free);
}

void txs_unit_contrast_adjust(const txs_unit_contrast *contrast, double *series, size_t count)
{
    if (contrast->rank > 0) {
        txs_remove_axes(contrast->nuisance, contrast->rank, series, count, contrast->parts->len);
    }
}

static double *ones(size_t count)
{
    double *values = txs_zeros(count);
    for (size_t k = 0; k < count; k++) {
        values[k] = 1;
    }
    return values;
}

double *txs_unit_contrast_signal(const txs_unit_contrast *contrast)
{
    double *signal = ones(contrast->parts->len);
    txs_unit_contrast_adjust(contrast, signal, 1);
    return signal;
}

double *txs_unit_contrast_shares_left(const txs_unit_contrast *contrast)
{
    size_t count = contrast->parts->len;
    double *left = ones(count);
    for (size_t a = 0; a < contrast->rank; a++) {
        const double *axis = contrast->nuisance + a * count;
        txs_add_products(left, -1, axis, axis, count);
    }
    return left;
}

static int by_lot(const void *left, const void *right, void *data)
{
    const txs_design *design = data;
    uint64_t one = txs_random_derive(1, "lot", design->rows[*(const size_t *)left].member);
    uint64_t other = txs_random_derive(1, "lot", design->rows[*(const size_t *)right].member);
    return (one > other) - (one < other);
}

GArray *txs_rows_within_limit(const txs_design *design, const GArray *rows, bool *cut)
{
    GArray *kept = g_array_copy((GArray *)rows);
    g_array_sort(kept, compare_sizes);
    size_t *all = (size_t *)(void *)kept->data;
    guint count = 0;
    for (guint k = 0; k < kept->len; k++) {
        if (count == 0 || all[count - 1] != all[k]) {
            all[count++] = all[k];
        }
    }
    g_array_set_size(kept, count);
    if (count > TXS_MOST_PER_SIDE) {
        *cut = true;
        g_array_sort_with_data(kept, by_lot, (void *)design);
        g_array_sort(g_array_set_size(kept, TXS_MOST_PER_SIDE), compare_sizes);
    }
    return kept;
}
