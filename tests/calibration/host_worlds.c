#include "tests/calibration/host_worlds.h"

#include "core/base/numeric.h"
#include "core/simulate/simulate.h"
#include "tests/support/host.h"

#include <math.h>

enum {
    NUM_COLUMNS = 2 * NUM_KINDS,
    CAGE_SIZE = 4,
    BLOCK_SIZE = 8,
};
/* In standard deviations of a subject's own noise. */
static const double effect = 2;
static const double memory = 20;

#define HOST_ARMS(count, given)                                                                    \
    .subjects = (count), .treated = (given), .visits = LIST(0, 7, 14, 28, 56), .starts = LIST(0),  \
    .lengths = LIST(56)
#define PERIODS                                                                                    \
    .kind = CROSSOVER, .subjects = 20, .visits = LIST(0, 14, 28, 56, 70, 84),                      \
    .starts = LIST(0, 56), .lengths = LIST(28)
#define OWN_DOSES LIST(0.2, 1.9, 0.5, 1.3, 0.3, 1.1, 1.6, 0.7, 0.9, 0.4, 1.7, 1, 0.6, 1.4, 0.25)

// clang-format off
const host_world host_worlds[] = {
    {"15 against 15", {HOST_ARMS(30, 15)}, .least_power = 0.8},
    {"4 against 4", {HOST_ARMS(8, 4)}},
    {"6 against 30", {HOST_ARMS(36, 6)}, .least_power = 0.6},
    {"before and after", {.subjects = 30, .treated = 15, .visits = LIST(0, 28), .starts = LIST(0), .lengths = LIST(28)}, .least_power = 0.6},
    {"cages", {HOST_ARMS(48, 24)}, {.cages = 0.5}, .least_power = 0.6},
    {"six cages that share much", {HOST_ARMS(24, 12)}, {.cages = 2}},
    {"six subjects, daily, slow wander", {.subjects = 6, .treated = 3, .visits = EVERY(1, -10, 50), .starts = LIST(0), .lengths = LIST(30)}, .slow = true},
    {"blocks", {HOST_ARMS(32, 16)}, .blocks = true, .least_power = 0.8},
    {"crossover", {PERIODS}, .least_power = 0.8},
    {"unequal depth", {HOST_ARMS(30, 15)}, .depth_share = 0.3},
    {"a batch", {HOST_ARMS(30, 15)}, {.batch = 1}},
    {"slipping and missed visits", {HOST_ARMS(30, 15), .slip = 3, .missed = 0.2}, .vast = true, .least_power = 0.7},
    {"responses of all sizes", {HOST_ARMS(40, 20)}, .gain_spread = 0.7},
    {"the same, large and in half of the taxa", {HOST_ARMS(24, 12)}, .gain_spread = 0.7, .vast = true},
    {"the same, 6 against 30", {HOST_ARMS(36, 6)}, .gain_spread = 0.7, .vast = true},
    {"the same, once", {HOST_ARMS(36, 12)}, .measuring = ONCE, .gain_spread = 0.7, .vast = true},
    {"three doses, pooled", {HOST_ARMS(48, 36), .doses = LIST(0.3, 1, 2)}, .vast = true},
    {"own doses, with a threshold", {HOST_ARMS(45, 30), .doses = OWN_DOSES}, .least_dose = 0.8, .vast = true},
    {"courses of three lengths", {.subjects = 40, .treated = 30, .visits = LIST(0, 7, 14, 28, 56), .starts = LIST(0), .lengths = LIST(14, 7, 28)}, .vast = true},
    {"cohort on own days", {COHORT, 40, .lengths = LIST(30)}, .vast = true},
    {"a continuous input", {CONTINUOUS, 12, .visits = EVERY(3, 0, 45)}, .vast = true},
    {"measured on own days", {HOST_ARMS(30, 15)}, .measuring = ON_OWN_DAYS, .least_power = 0.8},
    {"once, 8 against 16", {HOST_ARMS(24, 8)}, .measuring = ONCE, .least_power = 0.4},
    {"once, in cages", {HOST_ARMS(48, 24)}, {.cages = 0.5}, .measuring = ONCE},
    {"once, three doses", {HOST_ARMS(48, 36), .doses = LIST(0.3, 1, 2)}, .measuring = ONCE, .vast = true},

    {"links, 15 against 15", {HOST_ARMS(30, 15)}, .link = 1, .least_link_power = 0.5},
    {"links, crossover", {PERIODS}, .link = 1, .least_link_power = 0.25},
    {"links, cages", {HOST_ARMS(48, 24)}, {.cages = 0.5}, .link = 1, .least_link_power = 0.5},
    {"links, one to a dominant taxon", {HOST_ARMS(80, 40)}, .link = 1.5, .dominant = true, .least_link_power = 0.85},
    {"links, once", {HOST_ARMS(60, 30)}, .measuring = ONCE, .link = 1.5, .least_link_power = 0.15},

    {"shuffled airway", .real = "airway"},
    {"shuffled crohns", .real = "crohns"},
    {"shuffled eggs", .real = "eggs"},
    {"shuffled fish-worms", .real = "fish-worms"},
    {"shuffled laxative", .real = "laxative", .question = "'control': {'clindamycin': 1}"},
    {"shuffled mouse-tumours", .real = "mouse-tumours"},
    {"shuffled pig-starch", .real = "pig-starch"},
    {0},
};
// clang-format on

typedef struct {
    const host_world *world;
    txs_trial *trial;
    txs_study *study;
    gsl_rng *stream;
    const size_t *links;
    size_t *samples; /* [row of the table]: the sample that it is from, or that came before it */
} drawing;

/* The same for all who give the same name and numbers. */
static double shared_draw(const drawing *work, const char *name, size_t first, double second)
{
    g_autofree char *key = g_strdup_printf("%s %zu %g", name, first, second);
    uint64_t bits = txs_random_derive(work->trial->seed, key, 0);
    return sqrt(-2 * log(((double)(bits >> 32) + 0.5) / 0x1p32)) *
           cos(2 * G_PI * (double)(bits & UINT32_MAX) / 0x1p32);
}

static size_t block_of(const drawing *work, size_t subject)
{
    return subject % (work->world->plan.subjects / BLOCK_SIZE);
}

/* What the measurement of one kind shares with its taxon. */
static double linked_part(const drawing *work, size_t kind, size_t sample)
{
    bool once = work->world->measuring == ONCE;
    return shared_draw(work, "link", once ? work->study->sample_subjects[sample] : sample,
                       (double)kind);
}

/* Draws the reads again, with the subjects' gains, the blocks and the links. */
static void redraw_taxa(const drawing *work)
{
    const host_world *world = work->world;
    size_t taxa = work->trial->settings.taxa;
    for (size_t s = 0, sample = 0; s < work->study->num_subjects; s++) {
        txs_participant *subject = work->trial->participants->pdata[s];
        subject->gain *= gsl_ran_lognormal(work->stream, 0, world->gain_spread);
        for (size_t v = 0; v < subject->visits->len; v++, sample++) {
            double *offsets = subject->offsets + v * taxa;
            for (size_t j = 0; world->blocks && j < taxa; j++) {
                offsets[j] += shared_draw(work, "block", block_of(work, s) * taxa + j, (double)v);
            }
            for (size_t kind = 0; world->link > 0 && kind < NUM_KINDS; kind++) {
                offsets[work->links[kind]] += world->link * linked_part(work, kind, sample);
            }
            offsets[work->links[0]] += world->dominant ? 3 : 0;
        }
    }
    g_autoptr(txs_study) again = txs_trial_study(work->trial);
    txs_abundance first = work->study->abundance;
    work->study->abundance = again->abundance;
    again->abundance = first;
}

static double response_of(const drawing *work, size_t subject, double time)
{
    const txs_participant *own = work->trial->participants->pdata[subject];
    txs_response slower = {TXS_RESPONSE_RELAXING, 5, 4, .least_dose = work->world->least_dose};
    double response = 0;
    for (size_t c = 0; c < own->courses->len; c++) {
        response +=
            txs_response_at(slower, g_array_index(own->courses, txs_planned_course, c), time);
    }
    return response;
}

static void thin_samples(const drawing *work)
{
    const txs_study *study = work->study;
    txs_abundance *table = &work->study->abundance;
    size_t kept = 0;
    for (size_t i = 0, first = 0; i < study->num_samples; i++) {
        bool treated = response_of(work, study->sample_subjects[i], study->sample_times[i]) > 0;
        double share = (treated ? work->world->depth_share : 1) *
                       fmin(exp(shared_draw(work, "depth", i, 0) * 0.7 - 1), 1);
        for (size_t end = table->starts[i + 1]; first < end; first++) {
            table->taxa[kept] = table->taxa[first];
            table->values[kept] =
                gsl_ran_binomial(work->stream, share, (unsigned)table->values[first]);
            kept += table->values[kept] > 0;
        }
        table->starts[i + 1] = kept;
    }
}

static void add_row(const drawing *work, size_t sample, double time)
{
    txs_measurements *table = work->study->measurements;
    work->samples[table->num_rows] = sample;
    table->subjects[table->num_rows] = work->study->sample_subjects[sample];
    table->times[table->num_rows++] = time;
}

static void list_rows(const drawing *work)
{
    static const txs_measured_by keys[] = {[WITH_SAMPLES] = TXS_MEASURED_BY_SAMPLE,
                                           [ON_OWN_DAYS] = TXS_MEASURED_BY_TIME,
                                           [ONCE] = TXS_MEASURED_BY_SUBJECT};
    txs_study *study = work->study;
    measuring_plan plan = work->world->measuring;
    study->measurements = g_new(txs_measurements, 1);
    *study->measurements = (txs_measurements){keys[plan],
                                              0,
                                              g_new(size_t, 2 * study->num_samples),
                                              txs_zeros(2 * study->num_samples),
                                              NUM_COLUMNS,
                                              g_new0(txs_covariate, NUM_COLUMNS)};
    for (size_t i = 0; i < study->num_samples; i++) {
        bool last = i + 1 == study->num_samples ||
                    study->sample_subjects[i + 1] != study->sample_subjects[i];
        double time = study->sample_times[i];
        if (plan != ONCE || last) {
            add_row(work, i, plan == ONCE ? NAN : time + (plan == ON_OWN_DAYS && time > 0));
        }
        if (plan == ON_OWN_DAYS && !last) {
            add_row(work, i, floor((time + study->sample_times[i + 1]) / 2));
        }
    }
}

/* All of a latent value but the subject's own level and noise. */
static double shared_parts(const drawing *work, size_t column, size_t sample, double time)
{
    const host_world *world = work->world;
    const txs_study *study = work->study;
    size_t subject = study->sample_subjects[sample];
    double value = 0.5 * shared_draw(work, "drift", column, 0) * sin(time / 30);
    size_t cage = subject / CAGE_SIZE * NUM_COLUMNS + column;
    value += world->strains.cages *
             (shared_draw(work, "cage", cage, time) + shared_draw(work, "cage level", cage, 0));
    value += world->blocks
                 ? shared_draw(work, "blocks", block_of(work, subject) * NUM_COLUMNS + column, time)
                 : 0;
    value += world->depth_share > 0 ? 0.7 * shared_draw(work, "depth", sample, 0) : 0;
    value += world->strains.batch > 0 ? study->sample_columns->values[sample] : 0;
    if (column >= NUM_KINDS) {
        double gain = exp(world->gain_spread * shared_draw(work, "gain", subject, (double)column));
        value += (world->vast ? 3 : 1) * effect * gain * response_of(work, subject, time);
        value += world->link * linked_part(work, column - NUM_KINDS, sample);
    }
    return value;
}

static double observe(const drawing *work, measurement_kind kind, double latent, bool last)
{
    const gsl_rng *stream = work->stream;
    switch (kind) {
    case SKEWED_VALUES:
        return exp(0.6 * latent);
    case COUNTS:
        return gsl_ran_poisson(stream, exp(MIN(0.7 * latent, 12)));
    case SCORES:
        return CLAMP(round(3 + 0.7 * latent), 1, 7);
    case RARE_EVENTS:
        return latent > 1.6;
    case WITH_GAPS:
        return gsl_ran_bernoulli(stream, 0.4) ? NAN : latent;
    case WITH_OUTLIERS:
        return latent + (gsl_ran_bernoulli(stream, 0.02) ? gsl_ran_gaussian(stream, 15) : 0);
    case LAST_VISIT_ONLY:
        return last ? latent : NAN;
    default:
        return 70 + 3 * latent;
    }
}

static void draw_column(const drawing *work, size_t column)
{
    const txs_measurements *table = work->study->measurements;
    table->columns[column] =
        (txs_covariate){g_strdup_printf("m%zu", column), txs_zeros(table->num_rows), NULL, 0};
    double level = 0;
    double wander = 0;
    double previous = 0;
    for (size_t row = 0; row < table->num_rows; row++) {
        size_t subject = table->subjects[row];
        size_t sample = work->samples[row];
        double time =
            isnan(table->times[row]) ? work->study->sample_times[sample] : table->times[row];
        bool first = row == 0 || table->subjects[row - 1] != subject;
        double kept = first ? 0 : exp((previous - time) / memory);
        level = first ? gsl_ran_gaussian(work->stream, 1) : level;
        wander = kept * wander + gsl_ran_gaussian(work->stream, sqrt((1 - kept * kept) / 2));
        previous = time;
        double noise = wander + gsl_ran_gaussian(work->stream, sqrt(0.5));
        noise *= column == NORMAL_VALUES && response_of(work, subject, time) > 0.5 ? 2 : 1;
        table->columns[column].values[row] =
            observe(work, (measurement_kind)(column % NUM_KINDS),
                    level + noise + shared_parts(work, column, sample, time),
                    row + 1 == table->num_rows || table->subjects[row + 1] != subject);
    }
}

static void put_in_blocks(const drawing *work)
{
    txs_study *study = work->study;
    study->covariates = g_new(txs_covariate, 1);
    study->covariates[study->num_covariates++] =
        (txs_covariate){g_strdup("block"), txs_zeros(study->num_subjects), NULL, 0};
    for (size_t s = 0; s < study->num_subjects; s++) {
        study->covariates->values[s] = (double)block_of(work, s);
    }
    study->group = g_strdup("block");
}

txs_study *draw_host_study(const host_world *world, uint64_t seed, size_t links[NUM_KINDS])
{
    txs_trial_settings settings = txs_trial_defaults();
    settings.taxa = 80;
    settings.end_rank = 60;
    settings.responders[0] = world->vast ? 40 : 12;
    settings.effect = 2.5;
    settings.response.least_dose = world->least_dose;
    settings.min_depth = 1000;
    settings.max_depth = 6000;
    settings.not_carried = 0.2;
    settings.drift_sd = 0.5;
    settings.memory = world->slow ? memory : settings.memory;
    g_autoptr(txs_trial) trial = txs_trial_new(&settings, seed);
    g_autofree size_t *ranked = txs_rank_from_largest(trial->levels, settings.taxa);
    for (size_t kind = 0; kind < NUM_KINDS; kind++) {
        links[kind] = ranked[2 * kind];
    }
    txs_study *study = run_trial(trial, &world->plan, &world->strains);
    g_autoptr(gsl_rng) stream = txs_random_new(seed, "hosts", 0);
    g_autofree size_t *samples = g_new(size_t, 2 * study->num_samples);
    drawing work = {world, trial, study, stream, links, samples};
    if (world->gain_spread > 0 || world->blocks || world->link > 0) {
        redraw_taxa(&work);
    }
    if (world->depth_share > 0) {
        thin_samples(&work);
    }
    if (world->blocks) {
        put_in_blocks(&work);
    }
    list_rows(&work);
    for (size_t column = 0; column < NUM_COLUMNS; column++) {
        draw_column(&work, column);
    }
    return study;
}

txs_study *reference_host_study(const char *name, json_t **spec)
{
    const char *reference = g_getenv("TAXASHIFT_REFERENCE");
    if (reference == NULL) {
        return NULL;
    }
    g_autofree char *path = g_build_filename(reference, "studies", name, "spec.json", NULL);
    *spec = json_load_file(path, 0, NULL);
    g_autoptr(json_t) import = json_incref(json_object_get(*spec, "dataset"));
    json_object_update_new(*spec, txs_test_members("'type': 'host', 'dataset': 'study'"));
    json_object_update_new(
        import, txs_test_members("'type': 'import', 'name': 'study', 'measurements': 'host.csv'"));
    return txs_reference_import(import, name);
}

void shuffle_measurements(txs_study *study, uint64_t seed)
{
    txs_measurements *table = study->measurements;
    g_autofree size_t *firsts = g_new(size_t, table->num_rows);
    size_t count = 0;
    for (size_t row = 0; row < table->num_rows; row++) {
        firsts[count] = row;
        count += row == 0 || table->subjects[row] != table->subjects[row - 1];
    }
    g_autoptr(gsl_rng) stream = txs_random_new(seed, "shuffle", 0);
    gsl_ran_shuffle(stream, firsts, count, sizeof *firsts);
    g_autofree size_t *sources = g_new(size_t, table->num_rows);
    for (size_t row = 0, taker = 0; row < table->num_rows; row++) {
        taker += row > 0 && table->subjects[row] != table->subjects[row - 1];
        size_t *source = &sources[row];
        for (*source = firsts[taker];
             *source + 1 < table->num_rows &&
             table->subjects[*source + 1] == table->subjects[*source] &&
             table->times[*source] + table->times[*source + 1] < 2 * table->times[row];) {
            ++*source;
        }
    }
    for (size_t c = 0; c < table->num_columns; c++) {
        g_autofree double *given = table->columns[c].values;
        table->columns[c].values = txs_zeros(table->num_rows);
        txs_gather(given, sources, table->num_rows, table->columns[c].values);
    }
}
