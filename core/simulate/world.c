/* A world's parameters and its exact effects. Each kind of parameter has a stream of its own, so
 * that changing one setting leaves the rest of the world as it was. */
#include "core/base/numeric.h"
#include "core/simulate/internal.h"

#include <gsl/gsl_cblas.h>
#include <math.h>
#include <string.h>

enum {
    LINK_RANK = 4,
    POWER_ITERATIONS = 30,
    DECAY_STEPS = 60,
};
static const double link_density = 0.1;

static double *draw_normals(const txs_world *world, const char *purpose, size_t count, double sd)
{
    g_autoptr(gsl_rng) stream = txs_random_new(world->seed, purpose, 0);
    double *values = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = txs_draw_normal(stream, sd);
    }
    return values;
}

static void draw_taxa(txs_world *world)
{
    const txs_simulation *settings = &world->settings;
    size_t taxa = settings->taxa;
    world->means = draw_normals(world, "means", taxa, settings->taxon_sd);
    world->arm_offsets = draw_normals(world, "arms", taxa, settings->arm_sd);
    world->drift = draw_normals(world, "drift", settings->steps * taxa, settings->drift_sd);
    for (size_t i = taxa; i < settings->steps * taxa; i++) {
        world->drift[i] += world->drift[i - taxa];
    }
    g_autoptr(gsl_rng) stream = txs_random_new(world->seed, "sequencing", 0);
    world->sizes = g_new(double, taxa);
    for (size_t j = 0; j < taxa; j++) {
        world->sizes[j] = gsl_ran_flat(stream, settings->min_size, settings->max_size);
        double baseline = gsl_ran_gamma(stream, 10, 1);
        world->means[j] += settings->max_depth == 0 ? log(baseline) : 0;
    }
}

static double *draw_inputs(const txs_world *world, const char *purpose, size_t rows, double least,
                           bool upward)
{
    const txs_simulation *settings = &world->settings;
    g_autoptr(gsl_rng) stream = txs_random_new(world->seed, purpose, 0);
    double *inputs = g_new0(double, world->num_input_lags * settings->taxa);
    for (size_t j = 0; j < rows; j++) {
        size_t delay = settings->min_delay + j % (settings->max_delay - settings->min_delay + 1);
        for (size_t q = 0; q < settings->effect_lags; q++) {
            double size = least * (1 + gsl_rng_uniform(stream));
            bool rises = gsl_rng_uniform(stream) < 0.5 || upward;
            inputs[(delay + q) * settings->taxa + j] = rises ? size : -size;
        }
    }
    return inputs;
}

static double length_of(const double *values, size_t count)
{
    return cblas_dnrm2((int)count, values, 1);
}

static void rescale(double *values, size_t count, double factor)
{
    cblas_dscal((int)count, factor, values, 1);
}

static double spectral_norm(const txs_world *world, const double *matrix)
{
    size_t taxa = world->settings.taxa;
    g_autofree double *vector = draw_normals(world, "probe", taxa, 1);
    g_autofree double *image = g_new(double, taxa);
    double length = length_of(vector, taxa);
    for (int i = 0; i < POWER_ITERATIONS && length > 0; i++) {
        rescale(vector, taxa, 1 / length);
        txs_multiply(1, taxa, taxa, TXS_PLAIN(vector, taxa), TXS_TRANSPOSED(matrix, taxa), 0, image,
                     taxa);
        txs_multiply(1, taxa, taxa, TXS_PLAIN(image, taxa), TXS_PLAIN(matrix, taxa), 0, vector,
                     taxa);
        length = length_of(vector, taxa);
    }
    return sqrt(length);
}

static void draw_link_matrix(const txs_world *world, size_t lag, double *matrix)
{
    const txs_simulation *settings = &world->settings;
    size_t taxa = settings->taxa;
    g_autoptr(gsl_rng) stream = txs_random_new(world->seed, "links", lag);
    g_autofree double *factors = g_new(double, (taxa * LINK_RANK));
    for (size_t i = 0; i < taxa * LINK_RANK; i++) {
        factors[i] = txs_draw_normal(stream, 1);
    }
    txs_multiply(taxa, taxa, LINK_RANK, TXS_PLAIN(factors, LINK_RANK),
                 TXS_TRANSPOSED(factors, LINK_RANK), 0, matrix, taxa);
    for (size_t to = 0; to < taxa; to++) {
        for (size_t from = 0; from < taxa; from++) {
            bool cut = settings->links == TXS_LINKS_CONTAINED && from < settings->responders &&
                       to >= settings->responders;
            if (gsl_rng_uniform(stream) >= link_density || cut) {
                matrix[to * taxa + from] = 0;
            }
        }
    }
    double norm = spectral_norm(world, matrix);
    rescale(matrix, taxa * taxa, norm > 0 ? settings->link_strength / norm : 0);
}

static bool disturbances_fade(const txs_world *world)
{
    size_t taxa = world->settings.taxa;
    g_autofree double *start = draw_normals(world, "probe", taxa, 1);
    g_autofree double *theta = g_new0(double, (DECAY_STEPS * taxa));
    memcpy(theta, start, taxa * sizeof(double));
    for (size_t t = 1; t < DECAY_STEPS; t++) {
        txs_world_propagate(world, theta + t * taxa, 1, t);
    }
    size_t half = DECAY_STEPS / 2 * taxa;
    return length_of(theta + half, half) < length_of(theta, half);
}

/* Matrices of norm below 1 can still explode together, mostly when taxa are few. */
static void draw_links(txs_world *world)
{
    size_t entries = world->settings.taxa * world->settings.taxa;
    world->num_links = world->settings.link_lags;
    world->links = g_new(double, (world->num_links * entries));
    for (size_t p = 0; p < world->num_links; p++) {
        draw_link_matrix(world, p, world->links + p * entries);
    }
    for (int attempt = 0; attempt < 30 && !disturbances_fade(world); attempt++) {
        rescale(world->links, world->num_links * entries, 0.8);
    }
}

txs_world *txs_world_new(const txs_simulation *settings, uint64_t seed)
{
    txs_world *world = g_new(txs_world, 1);
    *world = (txs_world){
        .settings = *settings,
        .seed = seed,
        .num_input_lags = settings->max_delay + settings->effect_lags,
    };
    draw_taxa(world);
    size_t hosted = settings->host == TXS_HOST_NONE
                        ? 0
                        : (size_t)lround(settings->host_share * (double)settings->responders);
    world->inputs =
        draw_inputs(world, "effects", settings->responders, settings->effect, settings->upward);
    world->host_inputs = draw_inputs(world, "host effects", hosted, settings->host_effect, false);
    if (settings->links != TXS_LINKS_NONE) {
        draw_links(world);
    }
    return world;
}

void txs_world_free(txs_world *world)
{
    g_free(world->means);
    g_free(world->sizes);
    g_free(world->arm_offsets);
    g_free(world->drift);
    g_free(world->links);
    g_free(world->inputs);
    g_free(world->host_inputs);
    g_free(world);
}

void txs_world_propagate(const txs_world *world, double *theta, size_t count, size_t past)
{
    size_t taxa = world->settings.taxa;
    size_t width = count * taxa;
    if (past > 0) {
        cblas_daxpy((int)width, world->settings.persistence, theta - width, 1, theta, 1);
    }
    for (size_t p = 0; p < MIN(world->num_links, past); p++) {
        txs_multiply(count, taxa, taxa, TXS_PLAIN(theta - (p + 1) * width, taxa),
                     TXS_TRANSPOSED(world->links + p * taxa * taxa, taxa), 1, theta, taxa);
    }
}

double txs_world_stimulus(const txs_world *world, double dose)
{
    double threshold = world->settings.threshold;
    return threshold > 0 ? (double)(dose > threshold) : dose;
}

static double *respond(const txs_world *world, const double *inputs, txs_lagged_doses treatment)
{
    size_t taxa = world->settings.taxa;
    double *effects = g_new0(double, (treatment.horizon * taxa));
    for (size_t lag = 0; lag < treatment.horizon; lag++) {
        for (size_t q = 0; q <= lag && q < world->num_input_lags; q++) {
            double dose = treatment.doses != NULL ? treatment.doses[lag - q] : 1;
            cblas_daxpy((int)taxa, txs_world_stimulus(world, dose), inputs + q * taxa, 1,
                        effects + lag * taxa, 1);
        }
        txs_world_propagate(world, effects + lag * taxa, 1, lag);
    }
    return effects;
}

double *txs_world_effects(const txs_world *world, txs_lagged_doses treatment)
{
    return respond(world, world->inputs, treatment);
}

double *txs_world_host_effects(const txs_world *world, txs_lagged_doses treatment)
{
    return respond(world, world->host_inputs, treatment);
}

size_t txs_simulated_taxon(const char *id)
{
    return g_ascii_strtoull(id + strlen("tax"), NULL, 10) - 1;
}
