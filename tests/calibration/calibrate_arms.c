/* Usage: calibrate_arms [REPEATS]
 * Measures the false discovery rate and the power of a comparison's lists, at a rate of 0.1. Prints
 * a Markdown table; the exit status says whether all of them hold. */
#include "core/base/numeric.h"
#include "core/base/random.h"
#include "tests/calibration/repeat.h"
#include "tests/support/host.h"
#include "tests/support/trials.h"

#include <gsl/gsl_randist.h>
#include <stdio.h>
#include <stdlib.h>

#define VISITS "0 14 28 42"
#define FIRST(dose)                                                                                \
    {                                                                                              \
        0, INFINITY, dose, 0                                                                       \
    }
#define SECOND                                                                                     \
    {                                                                                              \
        0, INFINITY, 1, 1                                                                          \
    }
#define DOSES(controls, each)                                                                      \
    {                                                                                              \
        {controls, VISITS, TXS_UNTREATED}, {each, VISITS, {FIRST(0.5)}},                           \
            {each, VISITS, {FIRST(1)}}, {each, VISITS, {FIRST(2)}},                                \
    }
#define FACTORIAL(each)                                                                            \
    {                                                                                              \
        {each, VISITS, TXS_UNTREATED}, {each, VISITS, {FIRST(1)}}, {each, VISITS, {SECOND}},       \
            {each, VISITS, {FIRST(1), SECOND}},                                                    \
    }
#define CROSSOVER(each)                                                                            \
    {                                                                                              \
        {each, "0 14 28 42 56 70", {{0, 14, 1, 0}, {28, 42, 1, 1}}},                               \
            {each, "0 14 28 42 56 70", {{0, 14, 1, 1}, {56, 70, 1, 0}}},                           \
            {each, "0 14 28 42 56 70", {{28, 42, 1, 0}, {56, 70, 1, 1}}},                          \
    }

static const double rate = 0.1;

enum {
    ACROSS,
    CELLS,
    IDLE_ARM,
    PATTERNS,
    NUM_KINDS,
    RESPONDERS = 15,
    BLOCKS = 4,
};

typedef struct {
    const char *name;
    txs_arm arms[5];
    double effect; /* of the first intervention, from the dose 1 on; the second has none */
    size_t cage_size;
    bool blocks;
    bool shallow_controls;
    bool synergy; /* whether the first acts only beside the second */
    double least_power;
} arms_world;

static const arms_world worlds[] = {
    {"doses, no effect", DOSES(12, 12)},
    {"doses, the lowest idle", DOSES(12, 12), 2, .least_power = 0.6},
    {"doses, unequal arms, no effect", DOSES(30, 6)},
    {"doses, unequal arms", DOSES(30, 6), 2.5, .least_power = 0.6},
    {"doses in cages, no effect", DOSES(15, 15), .cage_size = 3},
    {"doses in cages", DOSES(15, 15), 2.5, .cage_size = 3, .least_power = 0.6},
    {"doses in blocks, no effect", DOSES(12, 12), .blocks = true},
    {"doses in blocks", DOSES(12, 12), 2, .blocks = true, .least_power = 0.6},
    {"doses, shallow controls, no effect", DOSES(12, 12), .shallow_controls = true},
    {"factorial, no effect", FACTORIAL(12)},
    {"factorial, effects that add", FACTORIAL(12), 2, .least_power = 0.6},
    {"factorial, synergy", FACTORIAL(12), 2.5, .synergy = true, .least_power = 0.6},
    {"crossover of three, no effect", CROSSOVER(8)},
    {"crossover of three", CROSSOVER(8), 2, .least_power = 0.6},
};

typedef struct {
    score lists[NUM_KINDS];
} arms_scores;

typedef struct {
    const arms_world *world;
    arms_scores *scores;
} measuring;

static txs_trial *enrol(const arms_world *world, uint64_t seed)
{
    txs_trial_settings settings = txs_trial_defaults();
    settings.effect = world->effect;
    settings.responders[0] = world->effect > 0 ? RESPONDERS : 0;
    settings.response = (txs_response){.rise = 3, .fall = 2, .least_dose = 1};
    settings.cage_size = world->cage_size;
    settings.cage_share = 0.5;
    txs_trial *trial = txs_test_enrol_seeded(settings, world->arms, seed);
    for (size_t s = 0; world->synergy && s < trial->participants->len; s++) {
        txs_participant *own = trial->participants->pdata[s];
        own->gain = own->courses->len > 1;
    }
    return trial;
}

/* Each block has a course of its own in every taxon. */
static void add_blocks(txs_study *study, gsl_rng *stream)
{
    double *blocks = txs_test_add_covariate(study, "site", "A B C D");
    study->group = g_strdup("site");
    for (size_t k = 0; k < BLOCKS * study->num_taxa; k++) {
        double slope = gsl_rng_uniform(stream) / 40;
        for (size_t i = 0; i < study->num_samples; i++) {
            size_t subject = study->sample_subjects[i];
            blocks[subject] = (double)(subject % BLOCKS);
            if (subject % BLOCKS == k % BLOCKS) {
                txs_test_scale_reads(study, i, k / BLOCKS, k / BLOCKS + 1,
                                     exp(slope * study->sample_times[i]));
            }
        }
    }
}

static void thin_controls(txs_study *study, size_t controls, gsl_rng *stream)
{
    txs_abundance *reads = &study->abundance;
    size_t kept = 0;
    for (size_t i = 0, k = 0; i < study->num_samples; i++) {
        bool shallow = study->sample_subjects[i] < controls && study->sample_times[i] > 0;
        for (; k < reads->starts[i + 1]; k++) {
            reads->taxa[kept] = reads->taxa[k];
            reads->values[kept] =
                gsl_ran_binomial(stream, shallow ? 0.25 : 1, (unsigned)reads->values[k]);
            kept += reads->values[kept] > 0 ? 1U : 0U;
        }
        reads->starts[i + 1] = kept;
    }
}

typedef struct {
    double listed;
    double right;
    double due;
} tally;

static void count_list(tally *sum, const json_t *holder, const txs_trial *trial,
                       const txs_study *study, bool moves)
{
    const json_t *rows = json_object_get(holder, "taxa");
    for (size_t k = 0; k < json_array_size(rows); k++) {
        const json_t *row = json_array_get(rows, k);
        gssize j = txs_find_name((const char *const *)study->taxa, txs_json_get_text(row, "taxon"));
        bool listed = json_is_true(json_object_get(row, "selected"));
        sum->listed += listed;
        sum->right += listed && moves && trial->effects[0][j] != 0;
    }
    sum->due += moves ? (double)trial->settings.responders[0] : 0;
}

static void judge(const arms_world *world, const json_t *result, const txs_trial *trial,
                  const txs_study *study, arms_scores *scores)
{
    tally sums[NUM_KINDS] = {0};
    count_list(&sums[ACROSS], result, trial, study, true);
    const json_t *contrasts = json_object_get(result, "contrasts");
    for (size_t k = 0; k < json_array_size(contrasts); k++) {
        const json_t *treated = json_object_get(json_array_get(contrasts, k), "treated");
        bool moves = txs_json_get_number(treated, "treatment") >= 1 &&
                     (!world->synergy || json_object_size(treated) > 1);
        count_list(&sums[CELLS], json_array_get(contrasts, k), trial, study, moves);
        if (k == 0 && !moves) {
            count_list(&sums[IDLE_ARM], json_array_get(contrasts, k), trial, study, false);
        }
    }
    count_list(&sums[PATTERNS], json_array_get(json_object_get(result, "trends"), 0), trial, study,
               true);
    count_list(&sums[PATTERNS], json_array_get(json_object_get(result, "interactions"), 0), trial,
               study, world->synergy);
    bool patterned = json_array_size(json_object_get(result, "trends")) > 0 || world->synergy;
    sums[PATTERNS].due = patterned ? (double)trial->settings.responders[0] : 0;
    for (size_t kind = 0; kind < NUM_KINDS; kind++) {
        const tally *own = &sums[kind];
        scores->lists[kind] = (score){(own->listed - own->right) / MAX(own->listed, 1),
                                      own->due > 0 ? own->right / own->due : NAN};
    }
}

static bool run(void *data, size_t repeat, GError **error)
{
    const measuring *work = data;
    const arms_world *world = work->world;
    uint64_t seed = txs_random_derive(1, world->name, repeat);
    g_autoptr(txs_trial) trial = enrol(world, seed);
    g_autoptr(txs_study) study = txs_trial_study(trial);
    g_autoptr(gsl_rng) stream = txs_random_new(seed, "nuisance", 0);
    if (world->blocks) {
        add_blocks(study, stream);
    }
    if (world->shallow_controls) {
        thin_controls(study, world->arms->subjects, stream);
    }
    txs_host host = txs_test_host(study);
    g_autoptr(json_t) spec =
        txs_test_members("'type': 'compare', 'dataset': 'study', 'splits': 2, 'fdr': 0.1");
    g_auto(txs_output) output = {0};
    if (!txs_job_run(spec, &host, (txs_control){0}, &output, error)) {
        return false;
    }
    judge(world, output.result, trial, study, &work->scores[repeat]);
    return true;
}

static average mean_of(const arms_scores *scores, size_t repeats, size_t kind, bool power)
{
    double sum = 0;
    double squares = 0;
    for (size_t r = 0; r < repeats; r++) {
        double value = power ? scores[r].lists[kind].power : scores[r].lists[kind].false_share;
        sum += value;
        squares += value * value;
    }
    double n = (double)repeats;
    return (average){sum / n, sqrt(MAX(squares / n - sum * sum / (n * n), 0) / n)};
}

/* A rate gets two and a half standard errors, as there are dozens. */
static bool print_world(const arms_world *world, const arms_scores *scores, size_t repeats)
{
    bool all_hold = true;
    printf("| %s |", world->name);
    for (size_t kind = 0; kind < NUM_KINDS; kind++) {
        average share = mean_of(scores, repeats, kind, false);
        average power = mean_of(scores, repeats, kind, true);
        bool holds = share.mean <= rate + 2.5 * share.error && !(power.mean < world->least_power);
        printf(isnan(power.mean) ? " %.3f" : " %.3f / %.2f", share.mean, power.mean);
        printf("%s |", holds ? "" : " FAILED");
        all_hold &= holds;
    }
    printf("\n");
    fflush(stdout);
    return all_hold;
}

int main(int count, char **arguments)
{
    size_t repeats = count > 1 ? strtoul(arguments[1], NULL, 10) : 200;
    int idle = (int)g_get_num_processors() - 1;
    txs_control control = {.context = &idle, .share = txs_share_with_threads};
    g_autofree arms_scores *scores = g_new(arms_scores, repeats);
    bool holds = true;
    txs_numeric_init();
    printf("The false discovery rate / the power, at a rate of %g.\n\n"
           "| World | Taxa, across arms | Taxa by arms | An idle arm | Trend or interaction |\n"
           "|---|---|---|---|---|\n",
           rate);
    for (size_t k = 0; k < G_N_ELEMENTS(worlds); k++) {
        measuring work = {&worlds[k], scores};
        g_autoptr(GError) error = NULL;
        if (!txs_parallel_for(control, repeats, run, &work, &error)) {
            fprintf(stderr, "%s: %s\n", worlds[k].name, error->message);
            return EXIT_FAILURE;
        }
        holds &= print_world(&worlds[k], scores, repeats);
    }
    return holds ? EXIT_SUCCESS : EXIT_FAILURE;
}
