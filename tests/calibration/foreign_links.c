#include "tests/calibration/foreign_links.h"

#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/simulate/trial.h"

#include <math.h>

enum {
    STEPS_PER_DAY = 10
};
static const double helpful_share = 0.4; /* of the links */
static const double inoculum = 0.01;
/* A community is drawn again if a taxon passes this multiple of its capacity. */
static const double explosion = 200;
static const double least_level = 1e-6;
static const txs_response gradual = {.rise = 1.5, .fall = 3};

typedef struct {
    const foreign_settings *settings;
    gsl_rng *stream;
    double *links;      /* [target][source], per day and capacity of the source */
    double *growths;    /* [taxon] */
    double *capacities; /* [taxon] */
    double *effects;    /* [course][taxon], as shares of the growth */
} community;

static txs_planned_course course_of(const foreign_settings *settings, size_t course)
{
    double fifth = (double)settings->days / 5;
    return (txs_planned_course){floor(fifth * (double)(1 + 2 * course)),
                                floor(fifth * (double)(2 + 2 * course)), 1, course};
}

static void draw_parameters(const community *world)
{
    const foreign_settings *settings = world->settings;
    const gsl_rng *stream = world->stream;
    size_t taxa = settings->taxa;
    for (size_t i = 0; i < taxa; i++) {
        double growth = world->growths[i] = settings->growth * gsl_ran_flat(stream, 0.5, 1.5);
        world->capacities[i] = gsl_ran_lognormal(stream, 0, settings->capacity_sd);
        for (size_t j = 0; j < taxa; j++) {
            double link = gsl_ran_bernoulli(stream, settings->density) * settings->strength *
                          gsl_ran_flat(stream, 0.5, 1.5) *
                          (gsl_ran_bernoulli(stream, helpful_share) ? 1 : -1);
            world->links[i * taxa + j] = growth * (i == j ? -1 : link);
        }
    }
    for (size_t k = 0; settings->courses && k < TXS_TRIAL_INTERVENTIONS * taxa; k++) {
        world->effects[k] = gsl_ran_bernoulli(stream, 1.0 / 3) * gsl_ran_flat(stream, -2, 1.5);
    }
}

static void pass_day(const community *world, size_t day, double *levels)
{
    const foreign_settings *settings = world->settings;
    size_t taxa = settings->taxa;
    size_t steps = settings->in_daily_steps ? 1 : STEPS_PER_DAY;
    double length = 1 / (double)steps;
    g_autofree double *felt = txs_zeros(taxa);
    for (size_t step = 0; step < steps; step++) {
        double exposures[TXS_TRIAL_INTERVENTIONS];
        for (size_t c = 0; c < TXS_TRIAL_INTERVENTIONS; c++) {
            exposures[c] = txs_response_at(gradual, course_of(settings, c),
                                           (double)day + (double)step * length);
        }
        for (size_t j = 0; j < taxa; j++) {
            felt[j] = settings->form == SATURATING     ? 2 * levels[j] / (1 + levels[j])
                      : settings->form == BY_LOGARITHM ? 1 + log(levels[j])
                                                       : levels[j];
        }
        for (size_t i = 0; i < taxa; i++) {
            double share =
                1 + exposures[0] * world->effects[i] + exposures[1] * world->effects[taxa + i];
            double rate = share * world->growths[i] + txs_dot(world->links + i * taxa, felt, taxa);
            double noise = gsl_ran_gaussian_ziggurat(world->stream, settings->noise_sd);
            double next = levels[i] * exp(rate * length + noise * sqrt(length));
            levels[i] = levels[i] > 0 ? CLAMP(next, least_level, explosion) : 0;
        }
    }
}

static void measure(const community *world, const double *levels, txs_study *study, size_t sample)
{
    const foreign_settings *settings = world->settings;
    size_t taxa = settings->taxa;
    double total = txs_dot(levels, world->capacities, taxa);
    g_autofree double *shares = txs_zeros(taxa);
    for (size_t j = 0; j < taxa; j++) {
        double shape = settings->precision * levels[j] * world->capacities[j] / total;
        shares[j] = shape > 0 ? gsl_ran_gamma(world->stream, shape, 1) : 0;
    }
    g_autofree unsigned *counts = g_new(unsigned, taxa + 1);
    gsl_ran_multinomial(world->stream, taxa, (unsigned)settings->reads, shares, counts);
    size_t entry = study->abundance.starts[sample];
    for (uint32_t j = 0; j < taxa; j++) {
        study->abundance.taxa[entry] = j;
        study->abundance.values[entry] = counts[j];
        entry += counts[j] > 0;
    }
    study->abundance.starts[sample + 1] = entry;
    study->loads[sample] = 1e9 * total * gsl_ran_lognormal(world->stream, 0, settings->load_sd);
}

/* False if a taxon explodes. */
static bool follow_subjects(const community *world, txs_study *study)
{
    const foreign_settings *settings = world->settings;
    g_autofree double *levels = txs_zeros(settings->taxa);
    for (size_t sample = 0; sample < study->num_samples;) {
        for (size_t j = 0; j < settings->taxa; j++) {
            levels[j] = gsl_ran_lognormal(world->stream, -1, settings->start_sd);
        }
        for (size_t day = 0; day <= settings->days; day++) {
            if (day <= settings->invasion_day && settings->invasion_day > 0) {
                levels[0] = day < settings->invasion_day ? 0 : inoculum;
            }
            if (day % settings->gap == 0) {
                measure(world, levels, study, sample++);
            }
            pass_day(world, day, levels);
            for (size_t j = 0; j < settings->taxa; j++) {
                if (levels[j] >= explosion) {
                    return false;
                }
            }
        }
    }
    return true;
}

static txs_study *lay_out(const foreign_settings *settings)
{
    g_autoptr(txs_trial) trial =
        txs_trial_new(&(txs_trial_settings){.taxa = settings->taxa, .end_rank = settings->taxa}, 1);
    for (size_t s = 0; s < settings->subjects; s++) {
        txs_participant *participant = txs_trial_enrol(trial);
        for (size_t day = 0; day <= settings->days; day += settings->gap) {
            g_array_append_vals(participant->visits, &(double){(double)day}, 1);
        }
        for (size_t c = 0; settings->courses && c < TXS_TRIAL_INTERVENTIONS; c++) {
            txs_planned_course course = course_of(settings, c);
            g_array_append_val(participant->courses, course);
        }
    }
    txs_study *study = txs_trial_lay_out(trial);
    study->loads = txs_zeros(study->num_samples);
    return study;
}

txs_ecosystem draw_foreign_community(const foreign_settings *settings, uint64_t seed)
{
    size_t taxa = settings->taxa;
    g_autoptr(gsl_rng) stream = txs_random_new(seed, "foreign", 0);
    g_autofree double *values = txs_zeros((2 + TXS_TRIAL_INTERVENTIONS) * taxa);
    txs_ecosystem drawn = {lay_out(settings), txs_zeros(taxa * taxa)};
    community world = {settings, stream, drawn.links, values, values + taxa, values + 2 * taxa};
    do {
        draw_parameters(&world);
    } while (!follow_subjects(&world, drawn.study));
    return drawn;
}
