#include "tests/calibration/truth.h"

#include "api/assess/world.h"
#include "api/base/schema.h"
#include "core/base/numeric.h"
#include "tests/calibration/planted.h"
#include "tests/support/host.h"

#include <math.h>
#include <string.h>

/* A response under this share of the full effect counts as none. */
static const double negligible = 0.02;
/* The asinh of 1% of 20,000 reads, against none. */
static const double probiotic_effect = 6;

txs_world *make_world(txs_preset preset, const char *members, uint64_t seed)
{
    g_autoptr(json_t) changes = txs_test_members(members);
    g_autoptr(GError) error = NULL;
    txs_simulation settings = txs_simulation_preset(preset);
    txs_simulation_read(&settings, changes);
    json_object_set_new(changes, "type", json_string("simulate"));
    txs_schema_apply("SimulateSpec", changes, "", &error);
    txs_simulation_check(&settings, &error);
    g_assert_no_error(error);
    return txs_world_new(&settings, seed);
}

double peak_of(const known_study *known, const double *table, size_t taxon)
{
    double peak = 0;
    for (size_t t = 0; t < known->num_times; t++) {
        double value = table[t * known->study->num_taxa + taxon];
        peak = fabs(value) > fabs(peak) ? value : peak;
    }
    return peak;
}

static known_study draw_series(const calibration_world *world, uint64_t seed, gsl_rng *stream)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(txs_world) simulated = make_world(world->preset, world->settings, seed);
    known_study known = {txs_world_study(simulated, (txs_control){0}, &error), NUM_LAGS};
    if (world->alter != NULL) {
        world->alter(known.study, simulated, stream);
    }
    txs_lagged_doses held = {NUM_LAGS, NULL};
    bool moderated = world->select != NULL && strstr(world->select, "'moderator'") != NULL;
    known.effects =
        moderated ? txs_world_host_effects(simulated, held) : txs_world_effects(simulated, held);
    size_t taxa = known.study->num_taxa;
    /* The hosts compared are those at z = -1 and z = 1. */
    for (size_t k = 0; moderated && k < NUM_LAGS * taxa; k++) {
        known.effects[k] *= 2;
    }
    known.full = g_new(double, taxa);
    for (size_t j = 0; j < taxa; j++) {
        known.full[j] = peak_of(&known, known.effects, j);
    }
    return known;
}

static txs_trial_settings with_defaults(txs_trial_settings settings)
{
    txs_trial_settings usual = txs_trial_defaults();
#define FILL(member) settings.member = settings.member != 0 ? settings.member : usual.member
    if (settings.taxa == 0) {
        settings.taxa = usual.taxa;
        settings.first_rank = usual.first_rank;
        settings.end_rank = usual.end_rank;
    }
    FILL(response.rise);
    FILL(response.fall);
    FILL(effect);
    FILL(effect_spread);
    FILL(personal_sd);
    FILL(wander_sd);
    FILL(noise_sd);
    FILL(level_sd);
    FILL(memory);
    FILL(factors);
    FILL(loading_sd);
    FILL(min_depth);
    FILL(max_depth);
#undef FILL
    return settings;
}

/* The mean change in the log of a subject's total, judged from its first sample. */
static double change_in_total(const txs_study *study, const double *effects)
{
    const txs_abundance *table = &study->abundance;
    double sum = 0;
    for (size_t i = 0; i < study->num_samples; i++) {
        if (i > 0 && study->sample_subjects[i] == study->sample_subjects[i - 1]) {
            continue;
        }
        double before = 0;
        double after = 0;
        for (size_t k = table->starts[i]; k < table->starts[i + 1]; k++) {
            before += table->values[k];
            after += table->values[k] * exp(effects[table->taxa[k]]);
        }
        sum += log(after / before);
    }
    return sum / (double)study->num_subjects;
}

static double *find_share_effects(const known_study *known)
{
    size_t taxa = known->study->num_taxa;
    double *shares = g_new(double, (known->num_times * taxa));
    for (size_t t = 0; t < known->num_times; t++) {
        double total = change_in_total(known->study, known->effects + t * taxa);
        for (size_t j = 0; j < taxa; j++) {
            shares[t * taxa + j] = known->effects[t * taxa + j] - total;
        }
    }
    return shares;
}

static known_study draw_trial(const calibration_world *world, uint64_t seed)
{
    txs_trial_settings settings = with_defaults(world->community);
    size_t taxa = settings.taxa;
    g_autoptr(txs_trial) trial = txs_trial_new(&settings, seed);
    known_study known = {.num_times = world->times.count,
                         .effects = g_new(double, (world->times.count * taxa)),
                         .full = g_new(double, taxa)};
    for (size_t j = 0; j < taxa; j++) {
        known.full[j] =
            trial->effects[0][j] * (world->strains.hosts ? world->strains.interaction : 1);
        if (settings.probiotic && j == 0) {
            known.full[j] = probiotic_effect;
        }
        /* Two active arms share the second one's effects, so the first one's own are the truth. */
        trial->effects[0][j] += trial->effects[1][j];
    }
    for (size_t t = 0; t < known.num_times; t++) {
        double share =
            planned_response(&world->plan, settings.response, number_at(world->times, t));
        share = settings.probiotic ? round(share) : share;
        for (size_t j = 0; j < taxa; j++) {
            known.effects[t * taxa + j] = share > negligible ? share * known.full[j] : 0;
        }
    }
    known.study = run_trial(trial, &world->plan, &world->strains);
    return known;
}

/* Responders are drawn from the taxa in three samples of ten, or more. */
static known_study draw_planted(const calibration_world *world, const txs_study *real,
                                gsl_rng *stream)
{
    const double common_from = 0.3;
    size_t taxa = real->num_taxa;
    known_study known = {deal_real_study(real, &world->plan, stream), world->times.count,
                         txs_zeros(world->times.count * taxa), NULL, txs_zeros(taxa)};
    g_autofree double *lots = prevalences_of(known.study);
    for (size_t j = 0; j < taxa; j++) {
        lots[j] = lots[j] >= common_from ? gsl_rng_uniform_pos(stream) : 0;
    }
    g_autofree size_t *order = txs_rank_from_largest(lots, taxa);
    for (size_t k = 0; k < world->community.responders[0]; k++) {
        known.full[order[k]] = draw_planted_effect(world->community.effect, stream);
    }
    for (size_t t = 0; t < known.num_times; t++) {
        bool during = number_at(world->times, t) <= number_at(world->plan.lengths, 0);
        txs_add_scaled(known.effects + t * taxa, during, known.full, taxa);
    }
    plant_effects(known.study, known.full, stream);
    return known;
}

known_study draw_known_study(const calibration_world *world, GBytes *real, uint64_t seed)
{
    g_autoptr(gsl_rng) stream = txs_random_new(seed, "alter", 0);
    if (real == NULL) {
        known_study known =
            world->settings != NULL ? draw_series(world, seed, stream) : draw_trial(world, seed);
        known.share_effects = world->compositional ? find_share_effects(&known) : NULL;
        return known;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(txs_study) study = txs_study_decode(real, &error);
    g_assert_no_error(error);
    if (world->make_null == NULL) {
        return draw_planted(world, study, stream);
    }
    world->make_null(study, stream);
    return (known_study){.study = g_steal_pointer(&study), .num_times = MOST_TIMES};
}

void known_study_clear(known_study *known)
{
    txs_study_unref(known->study);
    g_free(known->effects);
    g_free(known->share_effects);
    g_free(known->full);
}
