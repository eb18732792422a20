#include "core/community/permutation.h"

#include "core/base/numeric.h"

#include <math.h>

enum {
    BATCH = 128,
    FEW_PARTS = 64,
};
static const double rounding = 1e-9;

/* From both sides of a symmetric matrix: with A the axes and B = KA' - A'(AKA')/2, that leaves
 * K - BA - A'B'. */
static void remove_nuisance(const txs_unit_contrast *contrast, double *products)
{
    size_t count = contrast->parts->len;
    size_t rank = contrast->rank;
    txs_operand axes = TXS_PLAIN(contrast->nuisance, count);
    txs_operand turned = TXS_TRANSPOSED(contrast->nuisance, count);
    g_autofree double *along = txs_zeros(rank * count);
    g_autofree double *inner = txs_zeros(rank * rank);
    txs_multiply(rank, count, count, axes, TXS_PLAIN(products, count), 0, along, count);
    txs_multiply(rank, rank, count, TXS_PLAIN(along, count), turned, 0, inner, rank);
    for (size_t k = 0; k < rank * rank; k++) {
        inner[k] /= 2;
    }
    txs_multiply(rank, count, rank, TXS_PLAIN(inner, rank), axes, -1, along, count);
    txs_multiply(count, count, rank, TXS_TRANSPOSED(along, count), axes, 1, products, count);
    txs_multiply(count, count, rank, turned, TXS_PLAIN(along, count), 1, products, count);
}

/* Taking out the nuisance mixes the units' noise. This unmixes it, so that the statistic has a mean
 * of zero whatever each unit's variance (Hartley, Rao and Kiefer's estimator). Over many taxa, a
 * bias of a few percent would be enough to pass for a difference. */
static void unmix(txs_statistic *statistic)
{
    const txs_unit_contrast *contrast = statistic->contrast;
    size_t count = contrast->parts->len;
    g_autofree double *mixing = txs_gram(contrast->nuisance, contrast->rank, count);
    for (size_t u = 0; u < count; u++) {
        double *row = mixing + u * count;
        row[u] -= 1;
        for (size_t v = 0; v <= u; v++) {
            row[v] *= row[v];
        }
        row[u] += rounding;
    }
    if (txs_cholesky(mixing, count)) {
        txs_cholesky_solve(mixing, count, statistic->biases, 1);
        statistic->unmixing = count <= FEW_PARTS ? g_steal_pointer(&mixing) : NULL;
    }
}

/* Weights that rest on a few parts leave little once those parts' own noise is out, so their
 * statistic varies less, and the study's own would stand out. This evens that out. Among many parts
 * it makes no difference. */
static void even_out(const txs_statistic *statistic, const double *squares, size_t batch,
                     double *values)
{
    const double nothing = 1e-6;
    size_t count = statistic->contrast->parts->len;
    g_autofree double *unmixed = g_memdup2(squares, batch * count * sizeof(double));
    txs_cholesky_solve(statistic->unmixing, count, unmixed, batch);
    for (size_t k = 0; k < batch; k++) {
        double size = txs_sum(squares + k * count, count);
        double left = 1 - txs_dot(squares + k * count, unmixed + k * count, count) / (size * size);
        values[k] = left > nothing ? values[k] / sqrt(left) : 0;
    }
}

txs_statistic txs_statistic_of(const txs_unit_contrast *contrast, double *products)
{
    size_t count = contrast->parts->len;
    txs_statistic statistic = {contrast, products, txs_zeros(count), txs_zeros(count), NULL, 0};
    double size = 0;
    for (size_t u = 0; u < count; u++) {
        size += fabs(products[u * count + u]) / (double)count;
    }
    statistic.least_noise = rounding * size;
    if (contrast->rank > 0) {
        remove_nuisance(contrast, products);
    }
    g_autofree double *left = txs_unit_contrast_shares_left(contrast);
    for (size_t u = 0; u < count; u++) {
        statistic.biases[u] = products[u * count + u];
        statistic.variances[u] = left[u] > rounding ? MAX(statistic.biases[u], 0) / left[u] : 0;
    }
    if (contrast->rank > 0) {
        unmix(&statistic);
    }
    return statistic;
}

void txs_statistic_clear(txs_statistic *statistic)
{
    g_free(statistic->products);
    g_free(statistic->biases);
    g_free(statistic->variances);
    g_free(statistic->unmixing);
}

/* A new [part][axis] that takes the nuisance out mostly at the cost of the quieter side, as
 * weighted least squares would. Taken evenly, a small noisy side's flips would all fall just short
 * of the study's own. NULL if there is none. */
static double *weighted_axes(const txs_statistic *statistic)
{
    const txs_unit_contrast *contrast = statistic->contrast;
    const txs_part *parts = (const txs_part *)(const void *)contrast->parts->data;
    size_t count = contrast->parts->len;
    size_t rank = contrast->rank;
    double sums[2] = {0};
    double sizes[2] = {0};
    for (size_t u = 0; u < count; u++) {
        sums[parts[u].side > 0] += statistic->variances[u];
        sizes[parts[u].side > 0]++;
    }
    if (rank == 0 || sums[0] <= 0 || sums[1] <= 0) {
        return NULL;
    }
    g_autofree double *scaled = txs_zeros(count * rank);
    for (size_t k = 0; k < count * rank; k++) {
        bool side = parts[k / rank].side > 0;
        scaled[k] = contrast->nuisance[k % rank * count + k / rank] * sizes[side] / sums[side];
    }
    g_autofree double *gram = txs_zeros(rank * rank);
    txs_multiply(rank, rank, count, TXS_PLAIN(contrast->nuisance, count), TXS_PLAIN(scaled, rank),
                 0, gram, rank);
    if (!txs_cholesky(gram, rank)) {
        return NULL;
    }
    txs_cholesky_solve(gram, rank, scaled, count);
    return g_steal_pointer(&scaled);
}

static void adjust(const txs_unit_contrast *contrast, const double *weighted, double *weights,
                   size_t batch)
{
    size_t count = contrast->parts->len;
    size_t rank = contrast->rank;
    if (weighted == NULL) {
        txs_unit_contrast_adjust(contrast, weights, batch);
        return;
    }
    g_autofree double *along = txs_zeros(batch * rank);
    txs_multiply(batch, rank, count, TXS_PLAIN(weights, count),
                 TXS_TRANSPOSED(contrast->nuisance, count), 0, along, rank);
    for (size_t k = 0; k < batch * rank; k++) {
        along[k] = -along[k];
    }
    txs_multiply(batch, count, rank, TXS_PLAIN(along, rank), TXS_TRANSPOSED(weighted, rank), 1,
                 weights, count);
}

bool txs_statistic_permute(const txs_statistic *statistic, const txs_arrangements *arrangements,
                           double *values, txs_control control, GError **error)
{
    const txs_unit_contrast *contrast = statistic->contrast;
    size_t count = contrast->parts->len;
    /* A shuffled unit takes another's place. A flipped one keeps the weight that it has. */
    g_autofree double *sizes = txs_unit_contrast_signal(contrast);
    g_autofree size_t *places = g_new(size_t, count);
    for (size_t u = 0; u < count; u++) {
        sizes[u] = arrangements->how == TXS_SHUFFLED ? 1 : sizes[u];
        places[u] = arrangements->places[g_array_index(contrast->parts, txs_part, u).unit];
    }
    double least_noise = statistic->least_noise + rounding * txs_mean(statistic->variances, count);
    g_autofree double *weighted =
        arrangements->how == TXS_FLIPPED ? weighted_axes(statistic) : NULL;
    g_autofree double *weights = txs_zeros(BATCH * count);
    for (size_t first = 0; first < arrangements->count && txs_control_check(control, error);
         first += BATCH) {
        size_t batch = MIN(BATCH, arrangements->count - first);
        for (size_t k = 0; k < batch; k++) {
            const int8_t *turns = arrangements->turns + (first + k) * arrangements->width;
            for (size_t u = 0; u < count; u++) {
                weights[k * count + u] = turns[places[u]] * sizes[u];
            }
        }
        adjust(contrast, weighted, weights, batch);
        txs_quadratic_forms(statistic->products, count, weights, batch, values + first);
        for (size_t k = 0; k < batch * count; k++) {
            weights[k] *= weights[k];
        }
        for (size_t k = 0; k < batch; k++) {
            double noise = txs_dot(weights + k * count, statistic->variances, count);
            double bias = txs_dot(weights + k * count, statistic->biases, count);
            values[first + k] = noise > least_noise ? (values[first + k] - bias) / noise : 0;
        }
        if (statistic->unmixing != NULL) {
            even_out(statistic, weights, batch, values + first);
        }
    }
    return *error == NULL;
}

double txs_permutation_p(const double *values, size_t count)
{
    const double tie = 1e-7;
    double reaching = 0;
    for (size_t k = 0; k < count; k++) {
        reaching += values[k] >= values[0] - tie;
    }
    return reaching / (double)count;
}
