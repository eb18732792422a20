#include "core/community/separation.h"

#include "core/base/numeric.h"
#include "core/community/permutation.h"
#include "core/design/guards.h"

#include <math.h>

static const txs_sample_weight *weights_of(const txs_unit_contrast *contrast)
{
    return (const txs_sample_weight *)(const void *)contrast->weights->data;
}

static size_t side_of(txs_sample_weight own)
{
    return own.weight > 0 ? TXS_TREATED : TXS_CONTROL;
}

/* It takes over the products. */
static double test(const txs_unit_contrast *contrast, const txs_references *references,
                   double *products, txs_control control, GError **error)
{
    g_auto(txs_statistic) statistic = txs_statistic_of(contrast, products);
    double p = 0;
    for (size_t r = 0; r < references->count; r++) {
        const txs_arrangements *own = &references->each[r];
        g_autofree double *values = txs_zeros(own->count);
        txs_statistic_permute(&statistic, own, values, control, error);
        p = MAX(p, txs_permutation_p(values, own->count));
    }
    return p;
}

/* Minus half a squared distance is a product of two samples, but for terms that the nuisance takes
 * out (Gower 1966). */
bool txs_permanova(txs_separation *separation, const txs_unit_contrast *contrast,
                   const txs_references *references, const double *distances, txs_control control,
                   GError **error)
{
    const txs_sample_weight *weights = weights_of(contrast);
    size_t count = contrast->weights->len;
    size_t parts = contrast->parts->len;
    g_autofree double *products = txs_zeros(parts * parts);
    g_autofree double *treated = txs_zeros(count);
    for (size_t i = 0; i < count; i++) {
        treated[i] = side_of(weights[i]) == TXS_TREATED;
    }
    separation->samples[TXS_TREATED] = txs_sum(treated, count);
    separation->samples[TXS_CONTROL] = (double)count - separation->samples[TXS_TREATED];
    g_autofree double *squares = txs_zeros(count);
    double total = 0;
    double within = 0;
    for (size_t i = 0; i < count; i++) {
        double *row = products + weights[i].part * parts;
        for (size_t k = 0; k < count; k++) {
            squares[k] = distances[i * count + k] * distances[i * count + k];
            row[weights[k].part] -= weights[i].weight * weights[k].weight * squares[k] / 2;
        }
        double to_all = txs_sum(squares, count);
        double to_treated = txs_dot(squares, treated, count);
        total += to_all / (double)count;
        within += (treated[i] != 0 ? to_treated : to_all - to_treated) /
                  separation->samples[side_of(weights[i])];
    }
    separation->r2 = 1 - within / total;
    if (references->count > 0 && total > 0) {
        separation->p = test(contrast, references, g_steal_pointer(&products), control, error);
        separation->least_p = references->least_p;
        separation->arranging = references->each->how;
        separation->complete = references->each->complete;
    }
    return *error == NULL;
}

/* Samples of one block and occasion are closer to each other than to the rest. */
typedef struct {
    size_t count;
    size_t *of_sample;
    double *means; /* [cell][cell]: of the distances that count */
} cells;

static void cells_clear(cells *all)
{
    g_free(all->of_sample);
    g_free(all->means);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cells, cells_clear)

/* Distances within a unit would count for more in the side with fewer units. */
static bool shows_spread(txs_sample_weight one, txs_sample_weight other)
{
    return side_of(one) == side_of(other) && one.part != other.part;
}

static cells cells_of(const txs_unit_contrast *contrast, const txs_design *design,
                      const double *distances)
{
    const txs_sample_weight *weights = weights_of(contrast);
    size_t count = contrast->weights->len;
    g_autofree double *keys = txs_zeros(count);
    for (size_t i = 0; i < count; i++) {
        size_t block = g_array_index(contrast->parts, txs_part, weights[i].part).block;
        size_t occasion =
            txs_compares_by_occasion(design) ? design->rows[weights[i].row].occasion : 0;
        keys[i] = (double)(block * design->num_occasions + occasion);
    }
    g_auto(txs_knots) distinct = txs_knots_at_quantiles(keys, count, count);
    size_t size = distinct.count;
    cells all = {size, g_new(size_t, count), txs_zeros(size * size)};
    for (size_t i = 0; i < count; i++) {
        all.of_sample[i] = txs_knots_nearest(&distinct, keys[i]);
    }
    g_autofree double *pairs = txs_zeros(size * size);
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < count; k++) {
            size_t cell = all.of_sample[i] * size + all.of_sample[k];
            bool counts = shows_spread(weights[i], weights[k]);
            pairs[cell] += counts;
            all.means[cell] += counts * distances[i * count + k];
        }
    }
    for (size_t cell = 0; cell < size * size; cell++) {
        all.means[cell] /= MAX(pairs[cell], 1);
    }
    return all;
}

/* Writes each sample's mean distance to its side's other units, beyond what is usual for their
 * cells, and sets the spreads. Distances to a side's centre would be shorter in the smaller side.
 */
static void measure_spread(txs_separation *separation, const txs_unit_contrast *contrast,
                           const txs_design *design, const double *distances, double *excesses)
{
    const txs_sample_weight *weights = weights_of(contrast);
    size_t count = contrast->weights->len;
    g_auto(cells) usual = cells_of(contrast, design, distances);
    double sums[2] = {0};
    double pairs[2] = {0};
    for (size_t i = 0; i < count; i++) {
        const double *means = usual.means + usual.of_sample[i] * usual.count;
        double sum = 0;
        double expected = 0;
        double others = 0;
        for (size_t k = 0; k < count; k++) {
            double counts = shows_spread(weights[i], weights[k]);
            sum += counts * distances[i * count + k];
            expected += counts * means[usual.of_sample[k]];
            others += counts;
        }
        excesses[i] = (sum - expected) / others;
        sums[side_of(weights[i])] += sum;
        pairs[side_of(weights[i])] += others;
    }
    for (size_t side = 0; side < 2; side++) {
        separation->spreads[side] = sums[side] / pairs[side];
    }
}

/* The excesses of a side share their distances. Their jackknife pseudo-values vary as independent
 * ones would, so those are compared. */
static bool test_dispersion(txs_separation *separation, const txs_unit_contrast *contrast,
                            const txs_references *references, const double *excesses,
                            txs_control control, GError **error)
{
    const txs_sample_weight *weights = weights_of(contrast);
    size_t count = contrast->weights->len;
    double units[2] = {0};
    double means[2] = {0};
    for (size_t i = 0; i < count; i++) {
        units[side_of(weights[i])] += fabs(weights[i].weight);
        means[side_of(weights[i])] += fabs(weights[i].weight) * excesses[i];
    }
    if (isnan(separation->p) || round(MIN(units[0], units[1])) < TXS_FEWEST_EXPOSED_UNITS) {
        return true;
    }
    g_autofree double *parts = txs_zeros(contrast->parts->len);
    for (size_t i = 0; i < count; i++) {
        double size = units[side_of(weights[i])];
        double mean = means[side_of(weights[i])] / size;
        parts[weights[i].part] +=
            weights[i].weight * (mean + 2 * (size - 1) / (size - 2) * (excesses[i] - mean));
    }
    separation->dispersion_p =
        test(contrast, references, txs_products(parts, contrast->parts->len, 1), control, error);
    return *error == NULL;
}

double *txs_distances_in(const txs_unit_contrast *contrast, txs_space space, txs_control control,
                         GError **error)
{
    size_t count = contrast->weights->len;
    g_autofree size_t *samples = g_new(size_t, count);
    for (size_t i = 0; i < count; i++) {
        samples[i] = weights_of(contrast)[i].sample;
    }
    g_autoptr(GArray) points = txs_points_of(space, samples, count, control, error);
    return txs_distances_between(space, points, points, control, error);
}

bool txs_separation_at(txs_separation *separation, const txs_visit *visit, const txs_design *design,
                       txs_space space, size_t permutations, txs_control control, GError **error)
{
    *separation = (txs_separation){{0, 0}, {NAN, NAN}, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    txs_separation adjusted = *separation;
    g_autoptr(GArray) weights = txs_visit_weights(visit, design);
    g_auto(txs_unit_contrast) plain =
        txs_unit_contrast_of(design, space.evened, weights, TXS_ALLOW_LAYOUT, control, error);
    if (plain.weights->len == 0 || *error != NULL) {
        return *error == NULL;
    }
    g_autofree double *distances = txs_distances_in(&plain, space, control, error);
    g_auto(txs_references) references =
        txs_references_of(&plain, plain.testable, false, permutations);
    if (distances == NULL ||
        !txs_permanova(separation, &plain, &references, distances, control, error)) {
        return false;
    }
    g_autofree char *columns = txs_factor_words(design, TXS_FACTOR_NUMBER, TXS_FACTOR_AGE);
    if (columns != NULL) {
        g_auto(txs_unit_contrast) full =
            txs_unit_contrast_of(design, space.evened, weights, TXS_ALLOW_MODEL, control, error);
        g_auto(txs_references) own = txs_references_of(&full, full.testable, false, permutations);
        txs_permanova(&adjusted, &full, &own, distances, control, error);
        separation->adjusted_p = adjusted.p;
    }
    g_autofree double *excesses = txs_zeros(plain.weights->len);
    measure_spread(separation, &plain, design, distances, excesses);
    return *error == NULL &&
           test_dispersion(separation, &plain, &references, excesses, control, error);
}
