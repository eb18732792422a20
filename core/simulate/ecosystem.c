#include "core/simulate/ecosystem.h"

#include "core/base/numeric.h"
#include "core/simulate/internal.h"
#include "core/simulate/trial.h"

#include <math.h>
#include <string.h>

enum {
    LAST_DAY = 45,
    STEPS_PER_DAY = 20,
    STEPS = LAST_DAY * STEPS_PER_DAY,
    MOST_ATTEMPTS = 200,
};

static const txs_planned_course courses[TXS_TRIAL_INTERVENTIONS] = {{10, 16, 1, 0}, {27, 33, 1, 1}};
static const double least_growth = 0.1;

txs_ecosystem_settings txs_ecosystem_defaults(void)
{
    return (txs_ecosystem_settings){.taxa = 20,
                                    .subjects = 10,
                                    .visits = 30,
                                    .cage_size = 1,
                                    .density = 0.1,
                                    .pace = 1,
                                    .noise_sd = 0.15,
                                    .reads = 30000,
                                    .load_sd = 0.145};
}

typedef struct {
    const txs_ecosystem_settings *settings;
    uint64_t seed;
    size_t size;      /* the taxa, hidden ones last */
    double *links;    /* [target][source] */
    double *growths;  /* [taxon] */
    double *rests;    /* [taxon] */
    double *effects;  /* [course][taxon] */
    double *loadings; /* [taxon][factor] */
} community;

static void community_clear(community *world)
{
    double *arrays[] = {world->links, world->growths, world->rests, world->effects,
                        world->loadings};
    for (size_t k = 0; k < G_N_ELEMENTS(arrays); k++) {
        g_free(arrays[k]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(community, community_clear)

static double draw_signed(const gsl_rng *stream, double chance, double least, double most,
                          double positive)
{
    double size = gsl_ran_bernoulli(stream, chance) * gsl_ran_flat(stream, least, most);
    return gsl_ran_bernoulli(stream, positive) ? size : -size;
}

/* Draws what acts on one taxon, until it could also grow alone. */
static void draw_target(community *world, size_t target, const gsl_rng *stream)
{
    double *row = world->links + target * world->size;
    do {
        double limit = gsl_ran_flat(stream, 0.4, 1);
        for (size_t j = 0; j < world->size; j++) {
            row[j] = limit * draw_signed(stream, world->settings->density, 0.2, 0.6, 0.4);
        }
        row[target] = -limit;
        world->growths[target] = -txs_sum(row, world->size);
    } while (world->growths[target] <= least_growth);
}

/* The rest is globally stable if the links plus their transpose are negative definite. */
static bool draw_stable_links(community *world, const gsl_rng *stream)
{
    size_t size = world->size;
    g_autofree double *opposed = txs_zeros(size * size);
    for (size_t attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        for (size_t i = 0; i < size; i++) {
            draw_target(world, i, stream);
        }
        for (size_t k = 0; k < size * size; k++) {
            opposed[k] = -world->links[k] - world->links[k % size * size + k / size];
        }
        if (txs_cholesky(opposed, size)) {
            return true;
        }
    }
    return false;
}

static bool community_init(community *world, const txs_ecosystem_settings *settings, uint64_t seed)
{
    size_t size = settings->taxa + settings->hidden_taxa;
    *world = (community){settings,
                         seed,
                         size,
                         txs_zeros(size * size),
                         txs_zeros(size),
                         txs_zeros(size),
                         txs_zeros(TXS_TRIAL_INTERVENTIONS * size),
                         txs_zeros(size * settings->factors)};
    g_autoptr(gsl_rng) stream = txs_random_new(seed, "community", 0);
    for (size_t j = 0; j < size; j++) {
        world->rests[j] = gsl_ran_lognormal(stream, 0, 1);
    }
    for (size_t k = 0; k < TXS_TRIAL_INTERVENTIONS * size; k++) {
        world->effects[k] = draw_signed(stream, 0.4, 0.5, 1.5, 0.3);
    }
    for (size_t k = 0; k < size * settings->factors; k++) {
        world->loadings[k] = txs_draw_normal(stream, settings->loading_sd);
    }
    return draw_stable_links(world, stream);
}

static void enrol(txs_trial *trial, size_t visits, const gsl_rng *stream)
{
    txs_participant *participant = txs_trial_enrol(trial);
    g_array_append_vals(participant->courses, courses, G_N_ELEMENTS(courses));
    size_t common = 2 + 2 * G_N_ELEMENTS(courses);
    size_t wanted = visits - common;
    size_t left = LAST_DAY + 1 - common;
    for (size_t d = 0; d <= LAST_DAY; d++) {
        double day = (double)d;
        bool taken = d == 0 || d == LAST_DAY;
        for (size_t c = 0; c < G_N_ELEMENTS(courses); c++) {
            taken |= day == courses[c].start || day == courses[c].end;
        }
        if (!taken) {
            taken = gsl_rng_uniform_int(stream, left--) < wanted;
            wanted -= taken;
        }
        g_array_append_vals(participant->visits, &day, taken);
    }
}

/* Adds noise of this standard deviation per root of a day to `pushes`, [step][taxon]. */
static void add_noise(const community *world, const char *purpose, size_t index, double sd,
                      double *pushes)
{
    g_autoptr(gsl_rng) stream = txs_random_new(world->seed, purpose, index);
    for (size_t k = 0; sd > 0 && k < STEPS * world->size; k++) {
        pushes[k] += txs_draw_normal(stream, sd / sqrt(STEPS_PER_DAY));
    }
}

/* A factor with a memory spreads each push over the following days. */
static void add_factors(const community *world, size_t subject, double *pushes)
{
    const txs_ecosystem_settings *settings = world->settings;
    g_autoptr(gsl_rng) stream = txs_random_new(world->seed, "factors", subject);
    double kept = exp(-1 / (STEPS_PER_DAY * settings->factor_memory));
    g_autofree double *factors = txs_zeros(settings->factors);
    for (size_t step = 0; step < STEPS; step++) {
        for (size_t f = 0; f < settings->factors; f++) {
            factors[f] =
                kept * factors[f] + (1 - kept) * txs_draw_normal(stream, 1 / sqrt(STEPS_PER_DAY));
        }
        for (size_t j = 0; j < world->size; j++) {
            pushes[step * world->size + j] +=
                txs_dot(world->loadings + j * settings->factors, factors, settings->factors);
        }
    }
}

/* All that moves a subject's logs apart from the taxa, in a new [step][taxon]. */
static double *draw_pushes(const community *world, size_t subject, const gsl_rng *stream)
{
    const txs_ecosystem_settings *settings = world->settings;
    double *pushes = txs_zeros(STEPS * world->size);
    double caged = settings->cage_size > 1 ? 0.5 : 0;
    add_noise(world, "own", subject, settings->noise_sd * sqrt(1 - caged), pushes);
    add_noise(world, "cage", subject / settings->cage_size, settings->noise_sd * sqrt(caged),
              pushes);
    add_noise(world, "days", 0, settings->day_sd, pushes);
    add_factors(world, subject, pushes);
    for (size_t j = 0; j < world->size; j++) {
        double usual = exp(txs_draw_normal(stream, settings->subject_sd));
        for (size_t step = 0; step < STEPS; step++) {
            double day = (double)step / STEPS_PER_DAY;
            double share = usual;
            for (size_t c = 0; c < G_N_ELEMENTS(courses); c++) {
                bool on = courses[c].start <= day && day < courses[c].end;
                share += on ? world->effects[c * world->size + j] : 0;
            }
            pushes[step * world->size + j] +=
                settings->pace * share * world->growths[j] / STEPS_PER_DAY;
        }
    }
    return pushes;
}

static void measure(const community *world, const double *levels, const gsl_rng *stream,
                    txs_study *study, size_t sample)
{
    const double cells_per_rest = 3e8;
    const txs_ecosystem_settings *settings = world->settings;
    g_autofree double *amounts = txs_zeros(settings->taxa);
    double total = 0;
    for (size_t j = 0; j < settings->taxa; j++) {
        size_t distinct = settings->taxa - settings->twins;
        amounts[j] = world->rests[j] * levels[j < distinct ? j : j - distinct];
        total += amounts[j];
        amounts[j] *= exp(txs_draw_normal(stream, settings->sample_sd));
    }
    txs_draw_reads(stream, amounts, settings->taxa, (txs_sequencing){settings->reads, 0},
                   &study->abundance, sample);
    study->loads[sample] = cells_per_rest * total * exp(txs_draw_normal(stream, settings->load_sd));
}

/* Euler steps through one subject, whose samples begin at `sample`. Returns the next subject's. */
static size_t follow(const community *world, txs_study *study, size_t sample)
{
    size_t subject = study->sample_subjects[sample];
    size_t end = sample + world->settings->visits;
    g_autoptr(gsl_rng) stream = txs_random_new(world->seed, "subject", subject);
    g_autofree double *pushes = draw_pushes(world, subject, stream);
    g_autofree double *logs = txs_zeros(world->size);
    g_autofree double *levels = txs_zeros(world->size);
    for (size_t j = 0; j < world->size; j++) {
        logs[j] = txs_draw_normal(stream, 1) - 0.5;
    }
    for (size_t step = 0; sample < end; step++) {
        for (size_t j = 0; j < world->size; j++) {
            levels[j] = exp(logs[j]);
        }
        if ((double)step == study->sample_times[sample] * STEPS_PER_DAY) {
            measure(world, levels, stream, study, sample++);
        }
        for (size_t j = 0; step < STEPS && j < world->size; j++) {
            double pull = txs_dot(world->links + j * world->size, levels, world->size);
            logs[j] +=
                pushes[step * world->size + j] + world->settings->pace * pull / STEPS_PER_DAY;
        }
    }
    return end;
}

bool txs_ecosystem_init(txs_ecosystem *ecosystem, const txs_ecosystem_settings *settings,
                        uint64_t seed, txs_control control, GError **error)
{
    *ecosystem = (txs_ecosystem){0};
    g_auto(community) world;
    if (!community_init(&world, settings, seed)) {
        return txs_add_fault(error, TXS_FIELD("density"), "out_of_range",
                             "No community with links this dense is stable. Lower the density.");
    }
    size_t taxa = settings->taxa;
    g_autoptr(txs_trial) trial = txs_trial_new(
        &(txs_trial_settings){.taxa = taxa, .end_rank = taxa, .cage_size = settings->cage_size},
        seed);
    g_autoptr(gsl_rng) stream = txs_random_new(seed, "visits", 0);
    for (size_t s = 0; s < settings->subjects; s++) {
        enrol(trial, settings->visits, stream);
    }
    txs_study *study = ecosystem->study = txs_trial_lay_out(trial);
    study->loads = txs_zeros(study->num_samples);
    for (size_t sample = 0; sample < study->num_samples;) {
        if (!txs_control_check(control, error)) {
            return false;
        }
        sample = follow(&world, study, sample);
    }
    ecosystem->links = txs_zeros(taxa * taxa);
    for (size_t i = 0; i < taxa; i++) {
        txs_add_scaled(ecosystem->links + i * taxa, settings->pace, world.links + i * world.size,
                       taxa);
    }
    return true;
}

void txs_ecosystem_clear(txs_ecosystem *ecosystem)
{
    g_clear_pointer(&ecosystem->study, txs_study_unref);
    g_clear_pointer(&ecosystem->links, g_free);
}
