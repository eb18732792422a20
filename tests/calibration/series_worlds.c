/* Even series from the simulator in steps, judged on a treatment held for four of them. */
#include "tests/calibration/worlds.h"

#include <math.h>

static bool is_treated(const txs_world *world, const txs_study *study, size_t sample)
{
    return study->sample_subjects[sample] >= world->settings.controls;
}

/* Removes the counts marked in `lost`, [sample] or [subject][taxon]. Preparation drops an empty
 * sample as if it had never been taken. */
static void lose(txs_study *study, const bool *lost, bool by_subject_and_taxon)
{
    txs_abundance *table = &study->abundance;
    size_t kept = 0;
    for (size_t i = 0, k = 0; i < study->num_samples; i++) {
        for (; k < table->starts[i + 1]; k++) {
            size_t cell = study->sample_subjects[i] * study->num_taxa + table->taxa[k];
            table->taxa[kept] = table->taxa[k];
            table->values[kept] = table->values[k];
            kept += !lost[by_subject_and_taxon ? cell : i];
        }
        table->starts[i + 1] = kept;
    }
}

static void enrol_treated_late(txs_study *study, const txs_world *world,
                               gsl_rng *stream G_GNUC_UNUSED)
{
    g_autofree bool *lost = g_new(bool, study->num_samples);
    for (size_t i = 0; i < study->num_samples; i++) {
        lost[i] = is_treated(world, study, i) && study->sample_times[i] < 4;
    }
    lose(study, lost, false);
}

static void sample_controls_sparsely(txs_study *study, const txs_world *world, gsl_rng *stream)
{
    g_autofree bool *lost = g_new(bool, study->num_samples);
    for (size_t i = 0; i < study->num_samples; i++) {
        lost[i] = !is_treated(world, study, i) && gsl_rng_uniform(stream) < 0.5;
    }
    lose(study, lost, false);
}

static void space_visits_out(txs_study *study, const txs_world *world G_GNUC_UNUSED,
                             gsl_rng *stream G_GNUC_UNUSED)
{
    const uint32_t days =
        1U << 0 | 1U << 1 | 1U << 2 | 1U << 3 | 1U << 5 | 1U << 8 | 1U << 13 | 1U << 19;
    g_autofree bool *lost = g_new(bool, study->num_samples);
    for (size_t i = 0; i < study->num_samples; i++) {
        lost[i] = (days >> (int)study->sample_times[i] & 1) == 0;
    }
    lose(study, lost, false);
}

static void add_spikes(txs_study *study, const txs_world *world G_GNUC_UNUSED, gsl_rng *stream)
{
    for (size_t k = 0; k < study->abundance.starts[study->num_samples]; k++) {
        study->abundance.values[k] *= gsl_rng_uniform(stream) < 0.02 ? 50 : 1;
    }
}

/* Half of the taxa are carried by three subjects in ten, as in real guts. */
static void make_taxa_personal(txs_study *study, const txs_world *world, gsl_rng *stream)
{
    g_autofree bool *absent = g_new(bool, (study->num_subjects * study->num_taxa));
    for (size_t k = 0; k < study->num_subjects * study->num_taxa; k++) {
        size_t taxon = k % study->num_taxa;
        absent[k] =
            taxon >= world->settings.responders && taxon % 2 == 0 && gsl_rng_uniform(stream) > 0.3;
    }
    lose(study, absent, true);
}

/* Each taxon has a random walk of its own in the hosts at level B, treated or not. */
static void drift_hosts_apart(txs_study *study, const txs_world *world, gsl_rng *stream)
{
    g_autofree double *walks = g_new0(double, (world->settings.steps * study->num_taxa));
    for (size_t k = study->num_taxa; k < world->settings.steps * study->num_taxa; k++) {
        walks[k] = walks[k - study->num_taxa] + gsl_ran_gaussian(stream, 0.25);
    }
    txs_abundance *table = &study->abundance;
    for (size_t i = 0; i < study->num_samples; i++) {
        const double *walk = walks + (size_t)study->sample_times[i] * study->num_taxa;
        double level = study->covariates[0].values[study->sample_subjects[i]];
        for (size_t k = table->starts[i]; k < table->starts[i + 1]; k++) {
            table->values[k] = ceil(table->values[k] * exp(level * walk[table->taxa[k]]));
        }
    }
}

#define PAPER TXS_PRESET_PAPER
#define TRIAL TXS_PRESET_TRIAL
#define DRIFT "'drift_sd': 0.25"
#define HOST "'prepare': {'covariates': ['host']}"
#define MODERATOR(values) "'moderator': {'covariate': 'host', 'values': " values "}"
/* These effects add up to blooms that crowd other taxa out, which makes the claim one of shares. */
#define STRONG BARS(0.9, 0.3), .compositional = true
#define GRID(taxa, responders, effect, ...)                                                        \
    {                                                                                              \
        "grid", #taxa " taxa, " #responders " respond, b = " #effect, PAPER,                       \
            "'links': 'contained', 'taxa': " #taxa ", 'responders': " #responders                  \
            ", 'effect': " #effect,                                                                \
            .select = HOST, __VA_ARGS__                                                            \
    }
#define GRID_ROW(taxa, responders, weak_power)                                                     \
    GRID(taxa, responders, 0.25, BARS(weak_power, 0.15)),                                          \
        GRID(taxa, responders, 0.5, BARS(0.87, 0.2)), GRID(taxa, responders, 1, STRONG)

// clang-format off
const calibration_world series_worlds[] = {
    {"method", "paper", PAPER, "", .least_lag_power = 0.85, .select = HOST, BARS(0.2, 0.2)},
    {"method", "weak, correlated", PAPER, "'responders': 10, 'effect': 0.25, 'alpha': 0.1", .least_lag_power = 0.4,
     .select = HOST, BARS(0.06, 0.15)},
    {"method", "three signals", PAPER, "'responders': 3, 'alpha': 0.5", .least_lag_power = 0.75, .select = HOST,
     BARS(0.025, 0.15)},
    {"method", "no effect, correlated", PAPER, "'responders': 0, 'alpha': 0.1", .select = HOST},
    {"method", "six subjects, no effect", TRIAL, "'subjects': 6, 'controls': 0",
     .claim = CLAIMS_ANY},
    {"method", "drift, no effect", TRIAL, DRIFT},
    {"method", "drift", TRIAL, DRIFT ", 'responders': 15", .least_lag_power = 0.75,
     BARS(0.9, 0.15)},
    {"method", "bloom", TRIAL, "'responders': 30, 'upward': true", .least_lag_power = 0.8,
     BARS(0.9, 0.15)},
    {"method", "bloom, 40 taxa", TRIAL, "'taxa': 40, 'responders': 12, 'upward': true",
     .least_lag_power = 0.75, BARS(0.9, 0.15)},
    {"method", "arms differ at baseline", TRIAL, "'arm_sd': 1, 'first_start': 1, 'last_start': 1",
     .claim = CLAIMS_ANY},
    {"method", "four controls", TRIAL, DRIFT ", 'subjects': 24, 'controls': 4"},
    {"method", "starts a step apart", TRIAL, DRIFT ", 'controls': 0, 'last_start': 7"},
    {"method", "delayed", TRIAL, "'responders': 15, 'min_delay': 2, 'max_delay': 2",
     .judged_lag = 1, BARS(0.9, 0.15)},
    {"method", "shallow under treatment", TRIAL,
     "'taxon_sd': 2, 'min_depth': 1000, 'max_depth': 6000, 'treated_depth': 0.25"},
    {"method", "cages", TRIAL, "'subjects': 24, 'controls': 12, 'cage_size': 4"},
    {"method", "host factor", PAPER, "", .least_lag_power = 0.8, .select = MODERATOR("[-1, 1]"),
     BARS(0.06, 0.2)},

    {"stress", "paper, links contained", PAPER, "'links': 'contained'", .select = HOST,
     BARS(0.89, 0.2)},
    {"stress", "missed samples", TRIAL, DRIFT ", 'responders': 15, 'missed': 0.3",
     BARS(0.88, 0.15)},
    {"stress", "missed samples, no effect", TRIAL, DRIFT ", 'missed': 0.3"},
    {"stress", "three subjects, no effect", TRIAL, "'subjects': 3, 'controls': 0",
     .claim = CLAIMS_ANY},
    {"stress", "four subjects, no effect", TRIAL, "'subjects': 4, 'controls': 0",
     .claim = CLAIMS_ANY},
    {"stress", "three subjects", TRIAL,
     "'subjects': 3, 'controls': 0, 'responders': 15, 'effect': 1.5",
     .claim = CLAIMS_ANY, BARS(0.89, 0.25)},
    {"stress", "four subjects", TRIAL,
     "'subjects': 4, 'controls': 0, 'responders': 15, 'effect': 1.5",
     .claim = CLAIMS_ANY, BARS(0.89, 0.25)},
    {"stress", "three against three, no effect", TRIAL, DRIFT ", 'subjects': 6, 'controls': 3"},
    {"stress", "five against five", TRIAL, DRIFT ", 'subjects': 10, 'controls': 5, 'responders': 15",
     BARS(0.83, 0.15)},
    {"stress", "five against five, delayed", TRIAL,
     "'subjects': 10, 'controls': 5, 'responders': 15, 'effect': 1.5, 'min_delay': 2, 'max_delay': 2",
     .judged_lag = 1, BARS(0.9, 0.2)},
    {"stress", "one control, no effect", TRIAL, DRIFT ", 'subjects': 12, 'controls': 1", .claim = MAY_DECLINE},
    {"stress", "four treated, no effect", TRIAL, DRIFT ", 'controls': 26"},
    {"stress", "faint drift, starts a step apart", TRIAL,
     "'drift_sd': 0.07, 'controls': 0, 'last_start': 7"},
    {"stress", "strong drift, no effect", TRIAL, "'drift_sd': 0.8"},
    {"stress", "long study with drift, no effect", TRIAL,
     DRIFT ", 'steps': 80, 'first_start': 40, 'last_start': 40, 'min_length': 5, 'max_length': 5, "
     "'subjects': 16, 'controls': 8"},
    {"stress", "treated enrolled late, no effect", TRIAL, DRIFT, .alter = enrol_treated_late},
    {"stress", "controls sampled less, no effect", TRIAL, DRIFT, .alter = sample_controls_sparsely},
    {"stress", "visits ever further apart", TRIAL,
     DRIFT ", 'steps': 20, 'first_start': 1, 'last_start': 1, 'responders': 15",
     .alter = space_visits_out, BARS(0.89, 0.25)},
    {"stress", "arms differ, six baselines", TRIAL, "'arm_sd': 1", .claim = CLAIMS_ANY},
    {"stress", "heavy tails", TRIAL, "'noise_df': 3, 'responders': 15", BARS(0.9, 0.15)},
    {"stress", "spikes, no effect", TRIAL, "", .alter = add_spikes},
    {"stress", "personal taxa, bloom", TRIAL, "'responders': 20, 'upward': true",
     .alter = make_taxa_personal, BARS(0.9, 0.15)},
    {"stress", "rare taxa, no effect", TRIAL, "'taxon_sd': 3, 'min_depth': 1000, 'max_depth': 3000"},
    {"stress", "rare taxa, bloom", TRIAL,
     "'taxon_sd': 2.5, 'min_depth': 2000, 'max_depth': 6000, 'responders': 30, 'upward': true",
     BARS(0.69, 0.35)},
    {"stress", "slightly shallow under treatment", TRIAL,
     "'taxon_sd': 2, 'min_depth': 1000, 'max_depth': 6000, 'treated_depth': 0.6"},
    {"stress", "large study, slightly shallow", TRIAL,
     "'subjects': 120, 'controls': 60, 'taxon_sd': 2, 'min_depth': 1000, 'max_depth': 6000, "
     "'treated_depth': 0.6"},
    {"stress", "slow series, no effect", TRIAL, "'persistence': 0.9"},
    {"stress", "responses vary between hosts", TRIAL, "'responders': 15, 'response_sd': 1",
     BARS(0.75, 0.2)},
    {"stress", "continuous dose", TRIAL, DRIFT ", 'responders': 15, 'dose': 'per_subject'",
     .select = "'control': {'treatment': 0}", BARS(0.9, 0.15)},
    {"stress", "total loads, most taxa bloom", TRIAL,
     "'responders': 60, 'upward': true, 'loads': true", BARS(0.9, 0.15)},
    {"stress", "twelve taxa, no effect", TRIAL, "'taxa': 12"},
    {"stress", "twelve taxa, total loads", TRIAL, "'taxa': 12, 'responders': 3, 'loads': true",
     BARS(0.9, 0.15)},
    {"stress", "large study, bloom", TRIAL,
     "'subjects': 120, 'controls': 60, 'responders': 30, 'upward': true", BARS(0.9, 0.15)},
    {"stress", "large study, delayed", TRIAL,
     "'subjects': 120, 'controls': 60, 'responders': 15, 'min_delay': 2, 'max_delay': 2",
     .judged_lag = 1, BARS(0.9, 0.15)},
    {"stress", "host factor, two levels", TRIAL,
     DRIFT ", 'subjects': 40, 'controls': 16, 'responders': 20, 'host': 'two_level'",
     .select = MODERATOR("['A', 'B']"), BARS(0.89, 0.2)},
    {"stress", "host factor, no interaction", TRIAL,
     DRIFT ", 'responders': 20, 'host': 'numeric', 'host_share': 0", .select = MODERATOR("[-1, 1]")},
    {"stress", "hosts drift apart, no interaction", TRIAL,
     "'subjects': 40, 'controls': 16, 'responders': 20, 'host': 'two_level', 'host_share': 0",
     .select = MODERATOR("['A', 'B']"), .alter = drift_hosts_apart},

    GRID_ROW(100, 10, 0.53), GRID_ROW(100, 20, 0.62), GRID_ROW(100, 40, 0.69),
    GRID_ROW(200, 20, 0.53), GRID_ROW(200, 40, 0.62), GRID_ROW(200, 80, 0.69),
    GRID_ROW(400, 40, 0.53), GRID_ROW(400, 80, 0.62), GRID_ROW(400, 160, 0.69),
    {0},
};
// clang-format on
