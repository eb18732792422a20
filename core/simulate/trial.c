#include "core/simulate/trial.h"

#include "core/base/numeric.h"
#include "core/simulate/internal.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>

const char *const txs_trial_intervention_names[TXS_TRIAL_INTERVENTIONS] = {
    TXS_SIMULATED_INTERVENTION, TXS_SIMULATED_INTERVENTION "2"};

static const double probiotic_share = 0.01;
static const double max_log_abundance = 300; /* so that no total overflows */

size_t txs_profile_quantile(double score)
{
    size_t quantile = (size_t)(TXS_PROFILE_QUANTILES * 0.5 * erfc(-score / G_SQRT2));
    return MIN(quantile, TXS_PROFILE_QUANTILES - 1);
}

double txs_response_at(txs_response response, txs_planned_course course, double time)
{
    double since = time - response.delay - course.start;
    if (since <= 0) {
        return 0;
    }
    if (response.least_dose > 0) {
        course.dose = course.dose >= response.least_dose;
    }
    double given = MIN(since, course.end - course.start);
    switch (response.kind) {
    case TXS_RESPONSE_RELAXING:
        return course.dose * -expm1(-given / response.rise) * exp((given - since) / response.fall);
    case TXS_RESPONSE_ADAPTING:
        return course.dose * since / response.rise * exp(1 - since / response.rise);
    default:
        return course.dose;
    }
}

txs_trial_settings txs_trial_defaults(void)
{
    return (txs_trial_settings){.taxa = 150,
                                .response = {.rise = 3, .fall = 3},
                                .first_rank = 5,
                                .end_rank = 100,
                                .effect = 1.5,
                                .effect_spread = 0.4,
                                .personal_sd = 0.7,
                                .wander_sd = 0.35,
                                .noise_sd = 0.25,
                                .level_sd = 1.8,
                                .memory = 4,
                                .factors = 3,
                                .loading_sd = 0.35,
                                .min_depth = 1e4,
                                .max_depth = 4e4};
}

static double *draw_normals(const gsl_rng *stream, size_t count, double sd)
{
    double *values = g_new0(double, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = txs_draw_normal(stream, sd);
    }
    return values;
}

static double *draw_effects(const txs_trial *trial, size_t intervention)
{
    const txs_trial_settings *settings = &trial->settings;
    g_autoptr(gsl_rng) stream = txs_random_new(trial->seed, "effects", intervention);
    const double *keys = settings->profile != NULL ? settings->profile->prevalences : trial->levels;
    g_autofree size_t *ranked = txs_rank_from_largest(keys, settings->taxa);
    size_t *pool = ranked + settings->first_rank;
    gsl_ran_shuffle(stream, pool, settings->end_rank - settings->first_rank, sizeof *pool);
    double *effects = g_new0(double, settings->taxa);
    for (size_t k = 0; k < settings->responders[intervention]; k++) {
        double either = gsl_rng_uniform(stream) < 0.5 ? -1 : 1;
        effects[pool[k]] = (settings->direction != 0 ? settings->direction : either) *
                           settings->effect *
                           (1 + settings->effect_spread * gsl_ran_flat(stream, -1, 1));
    }
    return effects;
}

static void free_participant(void *data)
{
    txs_participant *participant = data;
    g_array_unref(participant->visits);
    g_array_unref(participant->courses);
    g_free(participant->offsets);
    g_free(participant);
}

txs_trial *txs_trial_new(const txs_trial_settings *settings, uint64_t seed)
{
    g_autoptr(gsl_rng) stream = txs_random_new(seed, "levels", 0);
    txs_trial *trial = g_new(txs_trial, 1);
    *trial = (txs_trial){.settings = *settings,
                         .seed = seed,
                         .levels = draw_normals(stream, settings->taxa, settings->level_sd),
                         .participants = g_ptr_array_new_with_free_func(free_participant)};
    for (size_t j = 0; settings->commoner_half && j < settings->taxa; j++) {
        trial->levels[j] = fabs(trial->levels[j]);
    }
    for (size_t k = 0; k < TXS_TRIAL_INTERVENTIONS; k++) {
        trial->effects[k] = draw_effects(trial, k);
    }
    return trial;
}

void txs_trial_free(txs_trial *trial)
{
    if (trial == NULL) {
        return;
    }
    for (size_t k = 0; k < TXS_TRIAL_INTERVENTIONS; k++) {
        g_free(trial->effects[k]);
    }
    g_ptr_array_unref(trial->participants);
    g_free(trial->levels);
    g_free(trial);
}

txs_participant *txs_trial_enrol(txs_trial *trial)
{
    txs_participant *participant = g_new(txs_participant, 1);
    *participant =
        (txs_participant){g_array_new(FALSE, FALSE, sizeof(double)),
                          g_array_new(FALSE, FALSE, sizeof(txs_planned_course)), 1, NULL};
    g_ptr_array_add(trial->participants, participant);
    return participant;
}

/* The subjects and samples, with room for their reads. */
static txs_study *lay_out(const txs_trial *trial)
{
    txs_study *study = txs_study_new();
    study->scale = TXS_SCALE_COUNTS;
    study->time_unit = g_strdup("day");
    study->num_taxa = trial->settings.taxa;
    study->taxa = txs_numbered("tax", study->num_taxa);
    study->num_subjects = trial->participants->len;
    study->subjects = txs_numbered("S", study->num_subjects);
    GArray *times = g_array_new(FALSE, FALSE, sizeof(double));
    GArray *subjects = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t i = 0; i < study->num_subjects; i++) {
        const txs_participant *participant = trial->participants->pdata[i];
        g_array_append_vals(times, participant->visits->data, participant->visits->len);
        while (subjects->len < times->len) {
            g_array_append_val(subjects, i);
        }
    }
    study->num_samples = times->len;
    study->samples = txs_numbered("sample", study->num_samples);
    study->sample_times = (void *)g_array_free(times, FALSE);
    study->sample_subjects = (void *)g_array_free(subjects, FALSE);
    study->abundance.starts = g_new0(size_t, study->num_samples + 1);
    study->abundance.taxa = g_new(uint32_t, (study->num_samples * study->num_taxa));
    study->abundance.values = g_new(double, (study->num_samples * study->num_taxa));
    return study;
}

static void replace_schedule_by_readings(const txs_study *study, txs_intervention *intervention)
{
    intervention->readings = g_new0(double, study->num_samples);
    const txs_course *first = intervention->courses;
    const txs_course *end = first + intervention->num_courses;
    for (size_t i = 0; i < study->num_samples; i++) {
        while (first < end && first->subject < study->sample_subjects[i]) {
            first++;
        }
        double time = study->sample_times[i];
        for (const txs_course *own = first; own < end && own->subject == study->sample_subjects[i];
             own++) {
            intervention->readings[i] += own->start < time && time <= own->end ? own->dose : 0;
        }
    }
    g_clear_pointer(&intervention->courses, g_free);
    intervention->num_courses = 0;
}

static void add_interventions(const txs_trial *trial, txs_study *study)
{
    study->interventions = g_new0(txs_intervention, TXS_TRIAL_INTERVENTIONS);
    for (size_t k = 0; k < TXS_TRIAL_INTERVENTIONS; k++) {
        g_autoptr(GArray) courses = g_array_new(FALSE, FALSE, sizeof(txs_course));
        for (size_t i = 0; i < study->num_subjects; i++) {
            const txs_participant *participant = trial->participants->pdata[i];
            for (size_t c = 0; c < participant->courses->len; c++) {
                txs_planned_course plan =
                    g_array_index(participant->courses, txs_planned_course, c);
                txs_course course = {i, plan.start, plan.end, plan.dose};
                g_array_append_vals(courses, &course, plan.intervention == k);
            }
        }
        if (k == 0 || courses->len > 0) {
            txs_intervention *intervention = &study->interventions[study->num_interventions++];
            intervention->name = g_strdup(txs_trial_intervention_names[k]);
            intervention->courses = g_array_steal(courses, &intervention->num_courses);
            if (trial->settings.as_columns && intervention->num_courses > 0) {
                replace_schedule_by_readings(study, intervention);
            }
        }
    }
}

/* [sample][taxon]: what the samples of each time share. */
static double *draw_drift(const txs_trial *trial, const txs_study *study)
{
    const txs_trial_settings *settings = &trial->settings;
    size_t taxa = settings->taxa;
    g_autoptr(gsl_rng) stream = txs_random_new(trial->seed, "drift", 0);
    g_autofree size_t *order = g_new(size_t, study->num_samples);
    gsl_sort_index(order, study->sample_times, 1, study->num_samples);
    double previous = study->sample_times[order[0]];
    double span = study->sample_times[order[study->num_samples - 1]] - previous;
    g_autofree double *walk = g_new0(double, taxa);
    g_autofree double *today = g_new0(double, taxa);
    double *drift = g_new(double, (study->num_samples * taxa));
    for (size_t i = 0; i < study->num_samples; i++) {
        double gap = study->sample_times[order[i]] - previous;
        for (size_t j = 0; j < taxa; j++) {
            if (gap > 0) {
                walk[j] += txs_draw_normal(stream, settings->drift_sd * sqrt(gap / span));
            }
            if (gap > 0 || i == 0) {
                today[j] = walk[j] + txs_draw_normal(stream, settings->day_sd);
            }
            drift[order[i] * taxa + j] = today[j];
        }
        previous = study->sample_times[order[i]];
    }
    return drift;
}

typedef struct {
    double personal_sd;
    double wander_sd;
    double noise_sd;
    double not_carried;
} taxon_noise;

static taxon_noise noise_of(const txs_trial_settings *settings, size_t taxon, const gsl_rng *stream)
{
    const txs_profile *profile = settings->profile;
    if (profile != NULL) {
        double within = profile->within[taxon];
        return (taxon_noise){sqrt(1 - within), sqrt(within * profile->wander),
                             sqrt(within * (1 - profile->wander)), 0};
    }
    taxon_noise noise;
    noise.personal_sd = settings->personal_sd * gsl_ran_flat(stream, 1, 2);
    noise.wander_sd = settings->wander_sd * gsl_ran_flat(stream, 1, 2);
    noise.noise_sd = settings->noise_sd * gsl_ran_flat(stream, 1, 2);
    double spread = settings->carriage_spread;
    noise.not_carried =
        settings->not_carried + (spread > 0 ? gsl_ran_flat(stream, -spread, spread) : 0);
    return noise;
}

/* Adds `weight` times a draw of personal levels, wander and noise to `scores`, [visit][taxon]. */
static void add_variation(const txs_trial *trial, const GArray *visits, const taxon_noise *noise,
                          const double *loadings, const gsl_rng *stream, double weight,
                          double *scores)
{
    const txs_trial_settings *settings = &trial->settings;
    size_t taxa = settings->taxa;
    g_autofree double *personal = draw_normals(stream, taxa, 1);
    g_autofree double *wander = g_new0(double, taxa);
    g_autofree double *volatilities = draw_normals(stream, taxa, settings->volatility_sd);
    for (size_t j = 0; j < taxa; j++) {
        volatilities[j] = exp(volatilities[j] - settings->volatility_sd * settings->volatility_sd);
    }
    double previous = -INFINITY;
    for (size_t v = 0; v < visits->len; v++) {
        double kept = exp((previous - g_array_index(visits, double, v)) / settings->memory);
        double fresh = sqrt(1 - kept * kept);
        g_autofree double *factors = draw_normals(stream, settings->factors, 1);
        for (size_t j = 0; j < taxa; j++) {
            double push = txs_draw_normal(stream, volatilities[j] * noise[j].wander_sd);
            for (size_t f = 0; f < settings->factors; f++) {
                push += factors[f] * loadings[f * taxa + j];
            }
            wander[j] = kept * wander[j] + fresh * push;
            scores[v * taxa + j] +=
                weight * (personal[j] * noise[j].personal_sd + wander[j] +
                          txs_draw_normal(stream, volatilities[j] * noise[j].noise_sd));
        }
        previous = g_array_index(visits, double, v);
    }
}

/* Which of a profile's taxa a participant carries, in a new array. Its cage decides a `shared`
 * part of them. */
static bool *draw_carriage(const txs_trial *trial, size_t index, double shared)
{
    const txs_trial_settings *settings = &trial->settings;
    g_autoptr(gsl_rng) own = txs_random_new(trial->seed, "carriage", index);
    g_autoptr(gsl_rng) cage =
        txs_random_new(trial->seed, "cage carriage", index / MAX(settings->cage_size, 1));
    bool *carried = g_new(bool, settings->taxa);
    for (size_t j = 0; j < settings->taxa; j++) {
        const gsl_rng *decider = gsl_rng_uniform(cage) < shared ? cage : own;
        carried[j] = gsl_rng_uniform(decider) >= settings->profile->not_carried[j];
    }
    return carried;
}

/* Adds the log abundances that a participant would have without drift or courses to `logs`. */
static void add_background(const txs_trial *trial, size_t index, const taxon_noise *noise,
                           const double *loadings, const gsl_rng *stream, double *logs)
{
    const txs_trial_settings *settings = &trial->settings;
    const GArray *visits = ((const txs_participant *)trial->participants->pdata[index])->visits;
    size_t taxa = settings->taxa;
    double shared = settings->cage_size > 1 ? settings->cage_share : 0;
    g_autofree double *scores = txs_zeros(visits->len * taxa);
    add_variation(trial, visits, noise, loadings, stream, sqrt(1 - shared), scores);
    if (shared > 0) {
        g_autoptr(gsl_rng) cage = txs_random_new(trial->seed, "cage", index / settings->cage_size);
        add_variation(trial, visits, noise, loadings, cage, sqrt(shared), scores);
    }
    const txs_profile *profile = settings->profile;
    g_autofree bool *carried = profile != NULL ? draw_carriage(trial, index, shared) : NULL;
    for (size_t k = 0; k < visits->len * taxa; k++) {
        size_t j = k % taxa;
        logs[k] +=
            profile == NULL ? trial->levels[j] + scores[k]
            : carried[j]
                ? profile->log_amounts[j * TXS_PROFILE_QUANTILES + txs_profile_quantile(scores[k])]
                : -INFINITY;
    }
}

/* Draws the reads of a participant, whose samples begin at `first`, from `logs` and its response.
 */
static void add_samples(const txs_trial *trial, const txs_participant *participant,
                        const taxon_noise *noise, const double *logs, const gsl_rng *stream,
                        txs_study *study, size_t first)
{
    const txs_trial_settings *settings = &trial->settings;
    size_t taxa = settings->taxa;
    g_autofree double *abundances = g_new0(double, taxa);
    g_autofree bool *carried = g_new(bool, taxa);
    for (size_t j = 0; j < taxa; j++) {
        carried[j] = gsl_rng_uniform(stream) >= noise[j].not_carried;
    }
    for (size_t v = 0; v < participant->visits->len; v++) {
        double responses[TXS_TRIAL_INTERVENTIONS] = {0};
        for (size_t c = 0; c < participant->courses->len; c++) {
            txs_planned_course course = g_array_index(participant->courses, txs_planned_course, c);
            responses[course.intervention] +=
                txs_response_at(settings->response, course, study->sample_times[first + v]);
        }
        double total = 0;
        for (size_t j = 0; j < taxa; j++) {
            double level = logs[v * taxa + j];
            level += participant->offsets != NULL ? participant->offsets[v * taxa + j] : 0;
            for (size_t k = 0; k < TXS_TRIAL_INTERVENTIONS; k++) {
                level += participant->gain * responses[k] * trial->effects[k][j];
            }
            abundances[j] = carried[j] && gsl_rng_uniform(stream) >= settings->dropout
                                ? exp(MIN(level, max_log_abundance))
                                : 0;
            if (settings->profile != NULL && level < logs[v * taxa + j] &&
                txs_draw_loss(stream, exp(logs[v * taxa + j]), abundances[j],
                              settings->profile->smallest)) {
                abundances[j] = 0;
            }
            total += abundances[j];
        }
        if (settings->probiotic) {
            double dose = probiotic_share * total * gsl_ran_lognormal(stream, 0, 1);
            abundances[0] = responses[0] > 0.5 ? dose : 0;
        }
        double depth = gsl_ran_flat(stream, settings->min_depth, settings->max_depth);
        txs_draw_reads(
            stream, abundances, taxa,
            (txs_sequencing){settings->profile != NULL ? NAN : depth, settings->detection_limit},
            &study->abundance, first + v);
        if (v > 0 && settings->missed > 0 && gsl_ran_bernoulli(stream, settings->missed)) {
            study->abundance.starts[first + v + 1] = study->abundance.starts[first + v];
        }
    }
}

txs_study *txs_trial_lay_out(const txs_trial *trial)
{
    txs_study *study = lay_out(trial);
    add_interventions(trial, study);
    if (trial->settings.cage_size > 1) {
        study->covariates = g_new0(txs_covariate, 1);
        txs_put_in_cages(study, trial->settings.cage_size);
    }
    return study;
}

txs_study *txs_trial_draw(const txs_trial *trial, txs_control control, GError **error)
{
    const txs_trial_settings *settings = &trial->settings;
    size_t taxa = settings->taxa;
    g_autoptr(txs_study) study = txs_trial_lay_out(trial);

    g_autoptr(gsl_rng) stream = txs_random_new(trial->seed, "noise", 0);
    g_autofree double *loadings =
        draw_normals(stream, settings->factors * taxa, settings->loading_sd);
    g_autofree taxon_noise *noise = g_new(taxon_noise, taxa);
    for (size_t j = 0; j < taxa; j++) {
        noise[j] = noise_of(settings, j, stream);
    }
    g_autofree double *logs = draw_drift(trial, study);
    for (size_t i = 0, first = 0; i < study->num_subjects; i++) {
        if (!txs_control_check(control, error)) {
            return NULL;
        }
        const txs_participant *participant = trial->participants->pdata[i];
        g_autoptr(gsl_rng) own = txs_random_new(trial->seed, "participant", i);
        add_background(trial, i, noise, loadings, own, logs + first * taxa);
        add_samples(trial, participant, noise, logs + first * taxa, own, study, first);
        first += participant->visits->len;
    }
    return g_steal_pointer(&study);
}

txs_study *txs_trial_study(const txs_trial *trial)
{
    g_autoptr(GError) never = NULL;
    return txs_trial_draw(trial, (txs_control){0}, &never);
}
