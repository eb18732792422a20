/* Draws a study from a world. Subjects go through the links in batches, as one matrix product per
 * step, but each has streams of its own: adding subjects changes none that were there. */
#include "core/simulate/internal.h"

#include <math.h>
#include <string.h>

enum {
    BATCH = 32,
    MAX_TREE_LEVELS = 64,
};
static const double load_error = 0.1;

/* Far past any real abundance; keeps exp finite under the most extreme settings. */
static const double max_log_abundance = 30;

typedef struct {
    const txs_world *world;
    const txs_simulation *settings;
    const txs_override *override;
    size_t num_levels;
    double level_sd[MAX_TREE_LEVELS]; /* of the noise at each level of the tree, leaves first */
    double *doses;                    /* [subject][step] */
    double *scratch;                  /* [taxon] */
    txs_study *study;
} drawing;

/* On a balanced binary tree, leaves that meet l levels up are 2 l apart. A normal value per node,
 * summed on the way to the root, gives them the wanted covariance in linear time. */
static void plan_noise(drawing *draw)
{
    const txs_simulation *settings = draw->settings;
    draw->num_levels = settings->alpha > 0 ? g_bit_storage(settings->taxa - 1) + 1 : 1;
    for (size_t level = 0; level < draw->num_levels; level++) {
        double here = pow(1 + 2 * (double)level, -settings->alpha);
        double above =
            level + 1 < draw->num_levels ? pow(3 + 2 * (double)level, -settings->alpha) : 0;
        draw->level_sd[level] = here - above > 1e-6 ? sqrt(here - above) : 0;
    }
}

static void add_noise(const drawing *draw, const gsl_rng *stream, double sd, double *theta)
{
    size_t taxa = draw->settings->taxa;
    double *noise = draw->scratch;
    memset(noise, 0, taxa * sizeof(double));
    for (size_t level = 0; level < draw->num_levels; level++) {
        size_t span = (size_t)1 << level;
        for (size_t first = 0; first < taxa && draw->level_sd[level] > 0; first += span) {
            double value = txs_draw_normal(stream, draw->level_sd[level]);
            for (size_t j = first; j < MIN(first + span, taxa); j++) {
                noise[j] += value;
            }
        }
    }
    double df = draw->settings->noise_df;
    for (size_t j = 0; j < taxa; j++) {
        theta[j] += sd * noise[j] * (df > 0 ? sqrt((df - 2) / gsl_ran_chisq(stream, df)) : 1);
    }
}

static double cage_share(const txs_simulation *settings)
{
    return settings->cage_size > 1 ? settings->cage_share : 0;
}

static size_t draw_between(const gsl_rng *stream, size_t low, size_t high)
{
    return low + gsl_rng_uniform_int(stream, high - low + 1);
}

static void draw_course(drawing *draw, size_t subject)
{
    const txs_simulation *settings = draw->settings;
    g_autoptr(gsl_rng) stream =
        txs_random_new(draw->world->seed, "course", subject / settings->cage_size);
    size_t start = draw_between(stream, settings->first_start, settings->last_start);
    size_t length = draw_between(stream, settings->min_length, settings->max_length);
    size_t end = length > 0 ? MIN(start + length, settings->steps) : settings->steps;
    double dose = settings->dose == TXS_DOSE_ON_OFF ? 1 : gsl_ran_flat(stream, 0, 2);
    for (size_t t = start; t < end; t++) {
        draw->doses[subject * settings->steps + t] =
            settings->dose == TXS_DOSE_PER_STEP ? gsl_ran_flat(stream, 0, 2) : dose;
    }
    txs_intervention *treatment = draw->study->interventions;
    if (treatment->courses != NULL) {
        double last = length > 0 ? (double)(start + length - 1) : INFINITY;
        treatment->courses[treatment->num_courses++] =
            (txs_course){subject, (double)start - 1, last, dose};
    }
}

static double draw_covariate(const drawing *draw, size_t subject)
{
    if (draw->settings->host == TXS_HOST_NONE) {
        return 0;
    }
    g_autoptr(gsl_rng) stream = txs_random_new(draw->world->seed, "host", subject);
    bool numeric = draw->settings->host == TXS_HOST_NUMERIC;
    double z = numeric ? txs_draw_normal(stream, 1) : 2 * (double)(subject % 2) - 1;
    if (draw->override != NULL && !isnan(draw->override->z)) {
        z = draw->override->z;
    }
    draw->study->covariates[draw->study->num_covariates - 1].values[subject] =
        numeric ? z : (double)(z > 0);
    return z;
}

/* Writes a subject's noise and response, before any is passed on. Its steps are `stride` apart. */
static void draw_innovations(drawing *draw, size_t subject, double *theta, size_t stride)
{
    const txs_world *world = draw->world;
    const txs_simulation *settings = draw->settings;
    double *doses = draw->doses + subject * settings->steps;
    if (draw->override != NULL) {
        memcpy(doses, draw->override->doses, settings->steps * sizeof(double));
    } else if (subject >= settings->controls) {
        draw_course(draw, subject);
    }

    g_autoptr(gsl_rng) own = txs_random_new(world->seed, "noise", subject);
    g_autoptr(gsl_rng) cage =
        txs_random_new(world->seed, "cage noise", subject / settings->cage_size);
    double shared = cage_share(settings);
    for (size_t t = 0; t < settings->burn_in + settings->steps; t++) {
        add_noise(draw, own, settings->noise_sd * sqrt(1 - shared), theta + t * stride);
        if (shared > 0) {
            add_noise(draw, cage, settings->noise_sd * sqrt(shared), theta + t * stride);
        }
    }

    double z = draw_covariate(draw, subject);
    g_autoptr(gsl_rng) variation = txs_random_new(world->seed, "response", subject);
    for (size_t j = 0; j < settings->responders; j++) {
        double strength = 1 + txs_draw_normal(variation, settings->response_sd);
        for (size_t q = 0; q < world->num_input_lags; q++) {
            size_t entry = q * settings->taxa + j;
            double input = strength * (world->inputs[entry] + z * world->host_inputs[entry]);
            for (size_t t = q; t < settings->steps && input != 0; t++) {
                theta[(settings->burn_in + t) * stride + j] +=
                    input * txs_world_stimulus(world, doses[t - q]);
            }
        }
    }
}

static void add_sample(drawing *draw, const gsl_rng *stream, size_t subject, size_t step,
                       const double *abundance)
{
    const txs_simulation *settings = draw->settings;
    txs_study *study = draw->study;
    double dose = draw->doses[subject * settings->steps + step];
    double total = 0;
    for (size_t j = 0; j < settings->taxa; j++) {
        total += abundance[j];
    }
    double depth = dose > 0 ? settings->treated_depth : 1;
    if (settings->max_depth > 0 && total > 0) {
        depth *= gsl_ran_flat(stream, settings->min_depth, settings->max_depth) / total;
    }
    double load = total * exp(txs_draw_normal(stream, load_error));

    size_t sample = study->num_samples++;
    size_t entry = study->abundance.starts[sample];
    for (size_t j = 0; j < settings->taxa; j++) {
        double count = txs_draw_count(stream, depth * abundance[j], draw->world->sizes[j]);
        count = txs_denoise(stream, count, settings->detection_limit);
        study->abundance.taxa[entry] = (uint32_t)j;
        study->abundance.values[entry] = count;
        entry += count > 0;
    }
    study->abundance.starts[sample + 1] = entry;
    study->samples[sample] = g_strdup_printf("%s_%zu", study->subjects[subject], step);
    study->sample_subjects[sample] = subject;
    study->sample_times[sample] = (double)step;
    if (study->loads != NULL) {
        study->loads[sample] = load;
    }
    if (study->interventions->readings != NULL) {
        study->interventions->readings[sample] = dose;
    }
}

static bool is_planned(const txs_simulation *settings, size_t step)
{
    size_t since = step + 1 - settings->first_start;
    return !settings->doubling_gaps || step == 0 ||
           (step + 1 >= settings->first_start && (since & (since - 1)) == 0);
}

static bool sequence(drawing *draw, size_t subject, const double *theta, size_t stride,
                     txs_control control, GError **error)
{
    const txs_world *world = draw->world;
    const txs_simulation *settings = draw->settings;
    size_t taxa = settings->taxa;
    g_autoptr(gsl_rng) own = txs_random_new(world->seed, "baseline", subject);
    g_autoptr(gsl_rng) cage =
        txs_random_new(world->seed, "cage baseline", subject / settings->cage_size);
    double shared = cage_share(settings);
    g_autofree double *baseline = g_new(double, taxa);
    for (size_t j = 0; j < taxa; j++) {
        baseline[j] = world->means[j] +
                      (subject >= settings->controls ? world->arm_offsets[j] : 0) +
                      txs_draw_normal(own, settings->subject_sd * sqrt(1 - shared)) +
                      txs_draw_normal(cage, settings->subject_sd * sqrt(shared));
    }
    g_autoptr(gsl_rng) carriage = txs_random_new(world->seed, "carriage", subject);
    g_autofree bool *carried = g_new(bool, taxa);
    for (size_t j = 0; j < taxa; j++) {
        carried[j] = gsl_rng_uniform(carriage) >= settings->not_carried;
    }
    g_autoptr(gsl_rng) visits = txs_random_new(world->seed, "visits", subject);
    g_autoptr(gsl_rng) counts = txs_random_new(world->seed, "counts", subject);
    for (size_t t = 0; t < settings->steps; t++) {
        if (!is_planned(settings, t) || (t > 0 && gsl_rng_uniform(visits) < settings->missed)) {
            continue;
        }
        if (!txs_control_check(control, error)) {
            return false;
        }
        const double *state = theta + (settings->burn_in + t) * stride;
        for (size_t j = 0; j < taxa; j++) {
            double level = baseline[j] + world->drift[t * taxa + j] + state[j];
            draw->scratch[j] =
                carried[j] ? exp(CLAMP(level, -max_log_abundance, max_log_abundance)) : 0;
        }
        add_sample(draw, counts, subject, t, draw->scratch);
    }
    return true;
}

char **txs_numbered(const char *prefix, size_t count)
{
    char **names = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        names[i] = g_strdup_printf("%s%zu", prefix, i + 1);
    }
    return names;
}

void txs_put_in_cages(txs_study *study, size_t cage_size)
{
    txs_covariate *cage = &study->covariates[study->num_covariates++];
    cage->name = g_strdup(TXS_SIMULATED_GROUP);
    cage->num_levels = (study->num_subjects - 1) / cage_size + 1;
    cage->levels = txs_numbered("cage", cage->num_levels);
    cage->values = g_new(double, study->num_subjects);
    for (size_t i = 0; i < study->num_subjects; i++) {
        size_t level = i / cage_size;
        cage->values[i] = (double)level;
    }
    study->group = g_strdup(TXS_SIMULATED_GROUP);
}

/* In canonical order: the cage, then the host. */
static void add_covariates(txs_study *study, const txs_simulation *settings)
{
    study->covariates = g_new0(txs_covariate, 2);
    if (settings->cage_size > 1) {
        txs_put_in_cages(study, settings->cage_size);
    }
    if (settings->host != TXS_HOST_NONE) {
        txs_covariate *host = &study->covariates[study->num_covariates++];
        host->name = g_strdup(TXS_SIMULATED_COVARIATE);
        host->values = g_new(double, settings->subjects);
        if (settings->host == TXS_HOST_TWO_LEVEL) {
            host->levels = g_strsplit("A B", " ", -1);
            host->num_levels = 2;
        }
    }
}

/* Has room for every sample, and none yet. */
static txs_study *empty_study(const txs_simulation *settings, bool scheduled)
{
    size_t samples = settings->subjects * settings->steps;
    txs_study *study = txs_study_new();
    study->scale = TXS_SCALE_COUNTS;
    study->num_taxa = settings->taxa;
    study->taxa = txs_numbered("tax", settings->taxa);
    study->num_subjects = settings->subjects;
    study->subjects = txs_numbered("S", settings->subjects);
    study->samples = g_new0(char *, samples + 1);
    study->sample_subjects = g_new(size_t, samples);
    study->sample_times = g_new(double, samples);
    study->loads = settings->loads ? g_new(double, samples) : NULL;
    study->abundance.starts = g_new0(size_t, samples + 1);
    study->abundance.taxa = g_new(uint32_t, samples * settings->taxa);
    study->abundance.values = g_new(double, samples * settings->taxa);
    study->time_unit = g_strdup("day");
    study->num_interventions = 1;
    study->interventions = g_new0(txs_intervention, 1);
    study->interventions->name = g_strdup(TXS_SIMULATED_INTERVENTION);
    if (scheduled) {
        study->interventions->courses = g_new(txs_course, settings->subjects);
    } else {
        study->interventions->readings = g_new(double, samples);
    }
    add_covariates(study, settings);
    return study;
}

txs_study *txs_world_draw(const txs_world *world, const txs_override *override, txs_control control,
                          GError **error)
{
    const txs_simulation *settings = &world->settings;
    size_t length = settings->burn_in + settings->steps;
    g_autoptr(txs_study) study =
        empty_study(settings, override == NULL && settings->dose != TXS_DOSE_PER_STEP);
    g_autofree double *doses = g_new0(double, settings->subjects * settings->steps);
    g_autofree double *scratch = g_new(double, settings->taxa);
    drawing draw = {world, settings, override, .doses = doses, .scratch = scratch, .study = study};
    plan_noise(&draw);
    for (size_t first = 0; first < settings->subjects; first += BATCH) {
        size_t count = MIN(BATCH, settings->subjects - first);
        size_t stride = count * settings->taxa;
        g_autofree double *theta = g_new0(double, (length * stride));
        for (size_t i = 0; i < count && txs_control_check(control, error); i++) {
            draw_innovations(&draw, first + i, theta + i * settings->taxa, stride);
        }
        for (size_t t = 1; t < length && txs_control_check(control, error); t++) {
            txs_world_propagate(world, theta + t * stride, count, t);
        }
        for (size_t i = 0; i < count; i++) {
            if (!sequence(&draw, first + i, theta + i * settings->taxa, stride, control, error)) {
                return NULL;
            }
        }
        txs_control_advance(control, (double)count / (double)settings->subjects);
    }
    return g_steal_pointer(&study);
}

txs_study *txs_world_study(const txs_world *world, txs_control control, GError **error)
{
    return txs_world_draw(world, NULL, control, error);
}
