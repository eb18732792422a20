#include "tests/calibration/link_worlds.h"

#include "core/base/numeric.h"
#include "core/study/transform.h"

#include <math.h>

#define FACTORS .factors = 3, .loading_sd = 0.1
#define LASTING FACTORS, .factor_memory = 3
#define SHALLOW .noise_sd = 0.3, .reads = 1000, .load_sd = 0.4

#define INVASION                                                                                   \
    .taxa = 10, .subjects = 10, .days = 30, .density = 0.2, .strength = 0.8, .start_sd = 1.2,      \
    .invasion_day = 10, .reads = 25000, .precision = 286, .load_sd = 0.1
#define MICE                                                                                       \
    .days = 60, .gap = 1, .strength = 0.4, .growth = 0.8, .capacity_sd = 1.5, .start_sd = 0.5,     \
    .noise_sd = 0.15, .courses = true, .reads = 50000, .precision = 3000, .load_sd = 0.25
#define NOISY                                                                                      \
    .taxa = 15, .subjects = 8, .days = 30, .gap = 1, .density = 0.15, .strength = 0.3,             \
    .capacity_sd = 1, .start_sd = 0.7, .noise_sd = 0.25, .reads = 20000, .precision = 2000,        \
    .load_sd = 0.15

// clang-format off
const link_world link_worlds[] = {
    {"links", .least_power = 0.45, .least_precision = 0.78},
    {"no links", .unlinked = true},
    {"few links", {.density = 0.02}},
    {"dense links", {.density = 0.2}},
    {"shared noise", {FACTORS}},
    {"shared noise, no links", {FACTORS}, true},
    {"lasting shared noise", {LASTING}},
    {"lasting shared noise, no links", {LASTING}, true},
    {"strong lasting noise", {.factors = 2, .loading_sd = 0.3, .factor_memory = 5}},
    {"strong lasting noise, no links", {.factors = 2, .loading_sd = 0.3, .factor_memory = 5}, true},
    {"shared days", {.day_sd = 0.2}},
    {"shared days, no links", {.day_sd = 0.2}, true},
    {"subjects differ", {.subject_sd = 0.4}},
    {"subjects differ, no links", {.subject_sd = 0.4}, true},
    {"cages", {.subjects = 16, .cage_size = 4}},
    {"cages, no links", {.subjects = 16, .cage_size = 4}, true},
    {"5 taxa unmeasured", {.taxa = 15, .hidden_taxa = 5}},
    {"10 taxa unmeasured", {.taxa = 15, .hidden_taxa = 10}},
    {"noisy and shallow", {SHALLOW}},
    {"noisy and shallow, no links", {SHALLOW}, true},
    {"noisy samples", {.sample_sd = 0.2}},
    {"noisy samples, shared noise, no links", {FACTORS, .sample_sd = 0.2}, true},
    {"5 taxa counted twice, no links", {.twins = 5, .sample_sd = 0.1}, true},
    {"5 taxa counted twice, noisy, no links", {.twins = 5, .sample_sd = 0.2}, true},
    {"next to no noise", {.noise_sd = 0.02, .reads = 1e6}},
    {"4 subjects", {.subjects = 4}},
    {"4 subjects, no links", {.subjects = 4}, true},
    {"30 subjects", {.subjects = 30}},
    {"30 subjects, no links", {.subjects = 30}, true},
    {"100 subjects", {.subjects = 100}},
    {"daily", {.visits = 46}},
    {"15 visits", {.visits = 15}},
    {"15 visits, no links", {.visits = 15}, true},
    {"8 visits, 40 subjects", {.subjects = 40, .visits = 8}},
    {"8 visits, 40 subjects, no links", {.subjects = 40, .visits = 8}, true},
    {"slow taxa", {.pace = 0.25}},
    {"slow taxa, no links", {.pace = 0.25}, true},
    {"fast taxa", {.pace = 2}},
    {"5 taxa", {.taxa = 5, .density = 0.2}},
    {"5 taxa, no links", {.taxa = 5}, true},
    {"50 taxa", {.taxa = 50, .density = 0.04}},
    {"foreign: invasion", .foreign = {INVASION, .gap = 1, .growth = 0.4, .capacity_sd = 0.5}},
    {"foreign: invasion, slow", .foreign = {INVASION, .gap = 1, .growth = 0.15, .capacity_sd = 0.3}},
    {"foreign: invasion, fast", .foreign = {INVASION, .gap = 1, .growth = 1, .capacity_sd = 1}},
    {"foreign: 4 mice, 100 taxa", .foreign = {MICE, .subjects = 4, .taxa = 100, .density = 0.04}},
    {"foreign: 5 mice, 30 taxa", .foreign = {MICE, .subjects = 5, .taxa = 30, .density = 0.1}},
    {"foreign: 5 mice, no links", .foreign = {MICE, .subjects = 5, .taxa = 30}},
    {"foreign: daily steps", .foreign = {NOISY, .growth = 0.8, .in_daily_steps = true}},
    /* No constant of the method may be set by these. */
    {"held out: invasion, slow, every other day", .foreign = {INVASION, .gap = 2, .growth = 0.2, .capacity_sd = 0.7}},
    {"held out: daily steps, fast, with courses", .foreign = {NOISY, .growth = 1.1, .in_daily_steps = true, .courses = true}},
    {"held out: daily steps, slow", .foreign = {NOISY, .growth = 0.35, .in_daily_steps = true}},
    {"held out: links that saturate", .foreign = {NOISY, .growth = 0.8, .form = SATURATING, .courses = true}},
    {"held out: links by the logarithm", .foreign = {NOISY, .growth = 0.5, .form = BY_LOGARITHM}},
    {"held out: 8 mice, 60 taxa", .foreign = {MICE, .subjects = 8, .taxa = 60, .density = 0.08}},
    {"inulin, amounts shuffled", .real = "as_published/inulin with loads"},
    {"inulin, reads shuffled", .real = "as_published/inulin with loads", .keeps_loads = true},
    {"aquaculture, shuffled", .real = "aquaculture as amounts"},
    {0},
};
// clang-format on

static txs_ecosystem_settings settings_of(const link_world *world)
{
    txs_ecosystem_settings usual = txs_ecosystem_defaults();
    txs_ecosystem_settings own = world->changes;
#define FILL_IN(member) own.member = own.member > 0 ? own.member : usual.member
    FILL_IN(taxa);
    FILL_IN(subjects);
    FILL_IN(visits);
    FILL_IN(cage_size);
    FILL_IN(density);
    FILL_IN(pace);
    FILL_IN(noise_sd);
    FILL_IN(reads);
    FILL_IN(load_sd);
    own.density = world->unlinked ? 0 : own.density;
    return own;
}

/* For each sample and subject, that subject's sample nearest in time. */
static size_t *nearest_samples(const txs_study *study)
{
    const double *times = study->sample_times;
    size_t *nearest = g_new0(size_t, (study->num_samples * study->num_subjects));
    for (size_t i = 0; i < study->num_samples; i++) {
        for (size_t k = 0; k < study->num_samples; k++) {
            size_t *best = &nearest[i * study->num_subjects + study->sample_subjects[k]];
            if (study->sample_subjects[*best] != study->sample_subjects[k] ||
                fabs(times[k] - times[i]) < fabs(times[*best] - times[i])) {
                *best = k;
            }
        }
    }
    return nearest;
}

static txs_study *shuffled(const txs_study *real, bool keeps_loads, const gsl_rng *stream)
{
    size_t taxa = real->num_taxa;
    size_t subjects = real->num_subjects;
    g_autofree double *dense = txs_zeros(real->num_samples * taxa);
    for (size_t i = 0; i < real->num_samples; i++) {
        double factor =
            real->loads != NULL && !keeps_loads ? real->loads[i] / txs_sample_depth(real, i) : 1;
        for (size_t k = real->abundance.starts[i]; k < real->abundance.starts[i + 1]; k++) {
            dense[i * taxa + real->abundance.taxa[k]] = factor * real->abundance.values[k];
        }
    }
    g_autofree size_t *donors = g_new0(size_t, (taxa * subjects));
    for (size_t j = 0; j < taxa; j++) {
        for (size_t s = 0; s < subjects; s++) {
            donors[j * subjects + s] = s;
        }
        gsl_ran_shuffle(stream, donors + j * subjects, subjects, sizeof *donors);
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = txs_study_encode(real);
    txs_study *study = txs_study_decode(bytes, &error);
    g_assert_no_error(error);
    txs_abundance *table = &study->abundance;
    table->taxa = g_renew(uint32_t, table->taxa, (study->num_samples * taxa));
    table->values = g_renew(double, table->values, (study->num_samples * taxa));
    g_autofree size_t *nearest = nearest_samples(real);
    for (size_t i = 0, entry = 0; i < study->num_samples; table->starts[++i] = entry) {
        for (size_t j = 0; j < taxa; j++) {
            size_t donor = donors[j * subjects + study->sample_subjects[i]];
            table->taxa[entry] = (uint32_t)j;
            table->values[entry] = dense[nearest[i * subjects + donor] * taxa + j];
            entry += table->values[entry] > 0;
        }
    }
    if (!keeps_loads) {
        study->scale = TXS_SCALE_ABSOLUTE;
        g_clear_pointer(&study->loads, g_free);
    }
    return study;
}

void link_world_draw(const link_world *world, const txs_study *real, uint64_t seed,
                     txs_ecosystem *drawn)
{
    if (real != NULL) {
        g_autoptr(gsl_rng) stream = txs_random_new(seed, "shuffle", 0);
        *drawn = (txs_ecosystem){shuffled(real, world->keeps_loads, stream), NULL};
        return;
    }
    if (world->foreign.taxa > 0) {
        *drawn = draw_foreign_community(&world->foreign, seed);
        return;
    }
    g_autoptr(GError) error = NULL;
    txs_ecosystem_settings settings = settings_of(world);
    txs_ecosystem_init(drawn, &settings, seed, (txs_control){0}, &error);
    g_assert_no_error(error);
}
