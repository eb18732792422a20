/* Measures the host job in each of its worlds: how often an unmoved measurement has p <= 0.05, the
 * false discovery rate of the associations, and the power of both. Prints a Markdown table; the
 * exit status says whether all hold. Arguments: the studies per world, and a pattern for its name.
 */
#include "core/base/numeric.h"
#include "tests/calibration/host_worlds.h"
#include "tests/support/host.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const double level = 0.05;
static const double rate = 0.1;
static const double far_level = 0.001;

/* Each is a share within one study, or NaN. */
enum {
    SIZE,
    POWER,
    FALSE_SHARE,
    FAR_SIZE, /* of the unlinked pairs, at the far level */
    LINK_POWER,
    SIZE_OF_KIND,
    NUM_SCORES = SIZE_OF_KIND + NUM_KINDS,
};

typedef struct {
    const host_world *world;
    GBytes *real;
    json_t *spec;
    size_t repeats;
    double *scores; /* [score][repeat] */
} measuring;

static void score_outcomes(const host_world *world, const json_t *outcomes, double *scores)
{
    double found[2] = {0};
    double counts[2] = {0};
    for (size_t k = 0; k < json_array_size(outcomes); k++) {
        const json_t *p = json_object_get(json_array_get(outcomes, k), "p");
        bool moved = world->real == NULL && k >= NUM_KINDS;
        bool small = json_is_number(p) && json_number_value(p) <= level;
        found[moved] += small;
        counts[moved] += moved || json_is_number(p);
        if (!moved && json_is_number(p)) {
            scores[SIZE_OF_KIND + k % NUM_KINDS] = small;
        }
    }
    scores[SIZE] = found[false] / counts[false];
    scores[POWER] = found[true] / counts[true];
}

static bool is_linked(const host_world *world, const txs_study *study, const size_t *links,
                      const json_t *pair)
{
    size_t column =
        world->link > 0 ? strtoul(txs_json_get_text(pair, "measurement") + 1, NULL, 10) : 0;
    return column >= NUM_KINDS &&
           g_str_equal(study->taxa[links[column - NUM_KINDS]], txs_json_get_text(pair, "taxon"));
}

static void score_pairs(const host_world *world, const txs_study *study, const size_t *links,
                        const json_t *pairs, double *scores)
{
    double listed[2] = {0};
    double unlinked = 0;
    double far = 0;
    for (size_t k = 0; k < json_array_size(pairs); k++) {
        const json_t *pair = json_array_get(pairs, k);
        bool linked = is_linked(world, study, links, pair);
        listed[linked] += txs_json_get_number(pair, "q") <= rate;
        unlinked += !linked;
        far += !linked && txs_json_get_number(pair, "p") <= far_level;
    }
    scores[FALSE_SHARE] = listed[false] / MAX(listed[false] + listed[true], 1);
    scores[FAR_SIZE] = far / unlinked;
    scores[LINK_POWER] = world->link > 0 ? listed[true] / NUM_KINDS : NAN;
}

static bool run_repeat(void *data, size_t repeat, GError **error)
{
    const measuring *work = data;
    uint64_t seed = txs_random_derive(1, work->world->name, repeat);
    size_t links[NUM_KINDS] = {0};
    g_autoptr(txs_study) study = work->real != NULL ? txs_study_decode(work->real, error)
                                                    : draw_host_study(work->world, seed, links);
    if (work->real != NULL) {
        shuffle_measurements(study, seed);
    }
    txs_host host = txs_test_host(study);
    g_autoptr(json_t) spec = json_deep_copy(work->spec);
    g_auto(txs_output) output = {0};
    if (!txs_job_run(spec, &host, (txs_control){0}, &output, error)) {
        return false;
    }
    double scores[NUM_SCORES];
    for (size_t k = 0; k < NUM_SCORES; k++) {
        scores[k] = NAN;
    }
    score_outcomes(work->world, json_object_get(output.result, "outcomes"), scores);
    score_pairs(work->world, study, links, json_object_get(output.result, "associations"), scores);
    for (size_t k = 0; k < NUM_SCORES; k++) {
        work->scores[k * work->repeats + repeat] = scores[k];
    }
    return true;
}

typedef struct {
    double mean;
    double error;
    double count;
} average;

static average average_of(const measuring *work, size_t score)
{
    g_autofree double *known = txs_zeros(work->repeats);
    size_t count = 0;
    for (size_t r = 0; r < work->repeats; r++) {
        known[count] = work->scores[score * work->repeats + r];
        count += isnan(known[count]) == 0;
    }
    return count > 1 ? (average){txs_mean(known, count),
                                 gsl_stats_sd(known, 1, count) / sqrt((double)count), (double)count}
                     : (average){NAN, NAN, 0};
}

static bool print_cell(const char *format, double value, bool holds)
{
    if (!isnan(value)) {
        printf(format, value);
    }
    printf("%s |", holds ? "" : " FAILED");
    return holds;
}

/* A cell gets three standard errors, as there are over a hundred. */
static bool print_at_most(const char *format, average own, double promised)
{
    return print_cell(format, own.mean, own.mean - 3 * own.error <= promised);
}

static bool print_at_least(average own, double promised)
{
    return print_cell(" %.2f", own.mean, promised == 0 || own.mean + 3 * own.error >= promised);
}

static bool print_row(const measuring *work)
{
    average worst = {0};
    for (size_t kind = 0; kind < NUM_KINDS; kind++) {
        average own = average_of(work, SIZE_OF_KIND + kind);
        worst = own.mean > worst.mean ? own : worst;
    }
    printf("| %s |", work->world->name);
    bool holds = print_at_most(" %.3f", average_of(work, SIZE), level);
    holds &= print_at_most(" %.3f", worst, level);
    holds &= print_at_least(average_of(work, POWER), work->world->least_power);
    holds &= print_at_most(" %.3f", average_of(work, FALSE_SHARE), rate);
    holds &= print_at_most(" %.4f", average_of(work, FAR_SIZE), far_level);
    holds &= print_at_least(average_of(work, LINK_POWER), work->world->least_link_power);
    printf("\n");
    fflush(stdout);
    return holds;
}

static bool measure_world(const host_world *world, size_t repeats, txs_control control)
{
    g_autoptr(json_t) spec = NULL;
    g_autoptr(txs_study) real =
        world->real != NULL ? reference_host_study(world->real, &spec) : NULL;
    if (world->real != NULL && real == NULL) {
        fprintf(stderr, "skipped without TAXASHIFT_REFERENCE: %s\n", world->name);
        return true;
    }
    if (real == NULL) {
        spec = txs_test_members("'type': 'host', 'dataset': 'study'");
    }
    json_object_update_new(spec, txs_test_members(world->question));
    g_autoptr(GBytes) encoded = real != NULL ? txs_study_encode(real) : NULL;
    g_autofree double *scores = txs_zeros(NUM_SCORES * repeats);
    measuring work = {world, encoded, spec, repeats, scores};
    g_autoptr(GError) error = NULL;
    if (!txs_parallel_for(control, repeats, run_repeat, &work, &error)) {
        fprintf(stderr, "%s: %s\n", world->name, error->message);
        return false;
    }
    return print_row(&work);
}

int main(int count, char **arguments)
{
    size_t repeats = count > 1 ? strtoul(arguments[1], NULL, 10) : 200;
    int idle = (int)g_get_num_processors() - 1;
    txs_control control = {.context = &idle, .share = txs_share_with_threads};
    bool holds = true;
    txs_numeric_init();
    printf(
        "| World | Unmoved, p <= %g | The worst kind | Moved, p <= %g | False associations, q = %g "
        "| Unlinked, p <= %g | Links found |\n|---|---|---|---|---|---|---|\n",
        level, level, rate, far_level);
    for (const host_world *world = host_worlds; world->name != NULL; world++) {
        if (count <= 2 || g_regex_match_simple(arguments[2], world->name, 0, 0)) {
            holds &= measure_world(world, repeats, control);
        }
    }
    return holds ? EXIT_SUCCESS : EXIT_FAILURE;
}
