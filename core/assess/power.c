#include "core/assess/power.h"

#include "core/base/random.h"
#include "core/select/lists.h"
#include "core/simulate/simulate.h"

#include <math.h>

const char *const txs_trial_design_names[] = {"parallel", "crossover", "single", NULL};

const txs_variation txs_human_variation = {
    .noise_sd = 1, .subject_sd = 0.8, .not_carried = 0.35, .detection_limit = 6};

/* Fitted to the same studies as txs_human_variation. */
static const double usual_volatility_sd = 0.6;
static const double usual_level_sd = 2.6;

/* The trial draws each taxon's deviations between its settings and twice those. */
static const double mean_of_draws = 1.5;
static const double most_not_carried = 0.8; /* a rarer taxon would not be tested */
static const double no_time = 1e-100;

txs_arm_sizes txs_planned_arms(const txs_planned_study *planned, size_t subjects)
{
    size_t cages = MAX(2, (subjects - 1) / planned->cage_size + 1);
    size_t second = (size_t)floor(planned->control_share * (double)cages + 1e-9);
    second = planned->layout == TXS_SINGLE_ARM ? 0 : MAX(1, second);
    return (txs_arm_sizes){cages * planned->cage_size, second * planned->cage_size};
}

void txs_variation_apply(txs_trial_settings *settings, txs_variation variation)
{
    double within = variation.noise_sd / mean_of_draws;
    double depth = TXS_USUAL_READS_PER_TAXON * (double)settings->taxa;
    settings->personal_sd = variation.subject_sd / mean_of_draws;
    settings->wander_sd = within * sqrt(TXS_USUAL_WANDER);
    settings->noise_sd = within * sqrt(1 - TXS_USUAL_WANDER);
    settings->memory = TXS_USUAL_MEMORY;
    settings->not_carried = variation.not_carried;
    settings->carriage_spread =
        fmin(settings->not_carried, most_not_carried - settings->not_carried);
    settings->volatility_sd = usual_volatility_sd;
    settings->commoner_half = true;
    settings->level_sd = usual_level_sd;
    settings->detection_limit = variation.detection_limit;
    settings->min_depth = 0.5 * depth;
    settings->max_depth = 1.5 * depth;
}

static txs_trial_settings settings_of(const txs_planned_study *planned)
{
    txs_trial_settings settings = txs_trial_defaults();
    settings.taxa = planned->taxa;
    settings.response = (txs_response){.rise = fmax(planned->half_time / G_LN2, no_time),
                                       .fall = fmax(planned->recovery_half_time / G_LN2, no_time)};
    settings.responders[0] = planned->responders;
    settings.first_rank = 0;
    settings.end_rank = planned->candidates;
    double middle = (planned->log_folds[0] + planned->log_folds[1]) / 2;
    settings.effect =
        middle / txs_response_at(settings.response, planned->courses[0], planned->courses[0].end);
    settings.effect_spread = planned->log_folds[1] / middle - 1;
    settings.direction = planned->direction;
    settings.factors = 0;
    settings.drift_sd =
        planned->drift_sd * sqrt(planned->visits[planned->num_visits - 1] - planned->visits[0]);
    settings.cage_size = planned->cage_size;
    settings.cage_share = planned->cage_share;
    settings.missed = planned->missed;
    if (planned->pilot != NULL) {
        settings.profile = &planned->pilot->profile;
        settings.memory = planned->pilot->memory;
    } else {
        txs_variation_apply(&settings, planned->variation);
    }
    return settings;
}

txs_trial *txs_planned_trial(const txs_planned_study *planned, txs_arm_sizes arms, uint64_t seed)
{
    txs_trial_settings settings = settings_of(planned);
    txs_trial *trial = txs_trial_new(&settings, seed);
    g_autoptr(gsl_rng) stream = txs_random_new(seed, "gains", 0);
    for (size_t i = 0; i < arms.subjects; i++) {
        txs_participant *participant = txs_trial_enrol(trial);
        bool second = i >= arms.subjects - arms.second_arm;
        g_array_append_vals(participant->visits, planned->visits, (guint)planned->num_visits);
        g_array_append_vals(participant->courses, &planned->courses[second],
                            !second || planned->layout == TXS_CROSSOVER);
        participant->gain += planned->response_sd * gsl_ran_ugaussian(stream);
    }
    return trial;
}

static txs_question question_of(const txs_planned_study *planned, const txs_study *study)
{
    txs_question question = txs_question_as_given(study, 0);
    question.randomised = planned->randomised;
    for (size_t v = 0; v < planned->num_visits && question.times->len < planned->horizon; v++) {
        double since = planned->visits[v] - planned->courses[0].start;
        g_array_append_vals(question.times, &since, since > 0);
    }
    return question;
}

bool txs_power_repeat(const txs_planned_study *planned, txs_arm_sizes arms, uint64_t seed,
                      txs_control control, txs_yield *found, GError **error)
{
    g_autoptr(txs_trial) trial = txs_planned_trial(planned, arms, seed);
    g_autoptr(txs_study) study = txs_trial_draw(trial, control, error);
    if (study == NULL) {
        return false;
    }
    txs_prepare_options prepare = txs_prepare_defaults();
    if (planned->pilot != NULL) {
        /* A profile's amounts are normalised already: their total is no depth. */
        prepare.thin = false;
        prepare.min_reads = 0;
    }
    g_auto(txs_question) question = question_of(planned, study);
    txs_analysis_options options = {study,           &prepare, &question, &planned->model,
                                    planned->splits, false,    1,         NULL};
    g_autoptr(txs_analysis) analysis = NULL;
    g_autoptr(txs_evidence) evidence = txs_select(options, control, NULL, &analysis, error);
    g_auto(txs_lists) lists = {0};
    if (evidence == NULL ||
        !txs_lists_init(&lists, evidence, planned->fdr, txs_control_part(control, 0), error)) {
        return false;
    }
    *found = (txs_yield){.selected = (double)lists.num_selected};
    for (size_t j = 0; j < evidence->num_taxa; j++) {
        double effect = trial->effects[0][txs_simulated_taxon(evidence->taxa[j])];
        found->power += (lists.taxa[j].direction * effect > 0) / (double)planned->responders;
        found->false_share +=
            (lists.taxa[j].direction != 0 && effect == 0) / fmax(found->selected, 1);
    }
    return true;
}
