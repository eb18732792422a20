/* Measures the false discovery rate and power of the selection in every world, as Markdown tables.
 * Exits with a failure if a world breaks its promise. */
#include "core/base/numeric.h"
#include "tests/calibration/repeat.h"
#include "tests/support/host.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    HEADLINE_RATE = NUM_RATES - 1
};

typedef struct {
    const calibration_world *world;
    GBytes *placebo;
    uint64_t seed;
    size_t repeats;
    repeat_scores *scores;
} world_run;

typedef struct {
    double rate;
    double error;
    double power;
} tally;

static bool run_one(void *data, size_t repeat, GError **error)
{
    world_run *run = data;
    uint64_t seed = txs_random_derive(run->seed, run->world->name, repeat);
    return run_repeat(run->world, run->placebo, seed, &run->scores[repeat], error);
}

static tally count(const world_run *run, size_t rate, rule method, size_t list)
{
    double repeats = (double)run->repeats;
    double squares = 0;
    tally total = {0};
    for (size_t i = 0; i < run->repeats; i++) {
        score one = run->scores[i].of[rate][method][list];
        total.rate += one.false_share / repeats;
        total.power += one.power / repeats;
        squares += one.false_share * one.false_share / repeats;
    }
    total.error = sqrt(MAX(squares - total.rate * total.rate, 0) / (repeats - 1));
    return total;
}

static void append_cell(GString *table, tally cell, bool with_error)
{
    g_string_append_printf(table, " %.2f", cell.rate);
    if (with_error) {
        g_string_append_printf(table, " ±%.2f", cell.error);
    }
    if (!isnan(cell.power)) {
        g_string_append_printf(table, " / %.2f", cell.power);
    }
    g_string_append(table, " |");
}

static void append_row(GString *table, const world_run *run, size_t rate)
{
    g_string_append_printf(table, "| %s |", run->world->name);
    for (size_t list = 0; list < NUM_LISTS; list++) {
        append_cell(table, count(run, rate, OUR_RULE, list), true);
    }
    append_cell(table, count(run, rate, MIRROR_RULE, run->world->judged_lag), false);
    append_cell(table, count(run, rate, MIRROR_RULE, OVERALL), false);
    append_cell(table, count(run, rate, T_TEST, OVERALL), false);
    g_string_append_c(table, '\n');
}

/* A world's own row gets two standard errors. Its other fourteen cells get three, or chance alone
 * would fail some of the thousand in all. */
static bool holds(const world_run *run)
{
    bool sound = true;
    for (size_t rate = 0; rate < NUM_RATES; rate++) {
        for (size_t list = 0; list < NUM_LISTS; list++) {
            tally cell = count(run, rate, OUR_RULE, list);
            bool own = rate == HEADLINE_RATE && list == run->world->judged_lag;
            if (cell.rate > calibration_rates[rate] + (own ? 2 : 3) * cell.error ||
                (own && cell.power < run->world->least_power)) {
                fprintf(stderr, "FAILED %s, list %zu, q = %g: rate %.3f ±%.3f, power %.3f\n",
                        run->world->name, list, calibration_rates[rate], cell.rate, cell.error,
                        cell.power);
                sound = false;
            }
        }
    }
    return sound;
}

static bool measure(world_run *run, txs_control control, GString **tables)
{
    if (run->world->placebo_of != NULL) {
        g_autoptr(txs_study) study = txs_reference_study(run->world->placebo_of);
        if (study == NULL) {
            fprintf(stderr, "skipped without TAXASHIFT_REFERENCE: %s\n", run->world->name);
            return true;
        }
        run->placebo = txs_study_encode(study);
    }
    g_autoptr(GError) error = NULL;
    bool ran = txs_parallel_for(control, run->repeats, run_one, run, &error);
    g_clear_pointer(&run->placebo, g_bytes_unref);
    if (!ran) {
        fprintf(stderr, "FAILED %s: %s\n", run->world->name, error->message);
        return false;
    }
    for (size_t rate = 0; rate < NUM_RATES; rate++) {
        append_row(tables[rate], run, rate);
    }
    return holds(run);
}

int main(int count_of_arguments, char **arguments)
{
    int repeats = 200;
    int seed = 1;
    int workers = (int)g_get_num_processors();
    g_autofree char *only = NULL;
    const GOptionEntry options[] = {
        {"repeats", 0, 0, G_OPTION_ARG_INT, &repeats, "Studies per world (200)", "N"},
        {"seed", 0, 0, G_OPTION_ARG_INT, &seed, "Seed (1)", "N"},
        {"workers", 0, 0, G_OPTION_ARG_INT, &workers, "Threads (all cores)", "N"},
        {"only", 0, 0, G_OPTION_ARG_STRING, &only, "Worlds whose SET/NAME matches", "REGEX"},
        {0}};
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autoptr(GError) error = NULL;
    g_option_context_add_main_entries(context, options, NULL);
    if (!g_option_context_parse(context, &count_of_arguments, &arguments, &error) || repeats < 2) {
        fprintf(stderr, "%s\n", error != NULL ? error->message : "--repeats must be at least 2");
        return EXIT_FAILURE;
    }
    txs_numeric_init();
    int idle = workers - 1;
    txs_control control = {.context = &idle, .share = txs_share_with_threads};
    g_autofree repeat_scores *scores = g_new0(repeat_scores, (size_t)repeats);
    GString *tables[NUM_RATES];
    for (size_t rate = 0; rate < NUM_RATES; rate++) {
        tables[rate] = g_string_new(NULL);
    }
    bool sound = true;
    for (const calibration_world *world = calibration_worlds; world->name != NULL; world++) {
        g_autofree char *path = g_strconcat(world->set, "/", world->name, NULL);
        if (only == NULL || g_regex_match_simple(only, path, 0, 0)) {
            world_run run = {world, NULL, (uint64_t)seed, (size_t)repeats, scores};
            sound &= measure(&run, control, tables);
        }
    }
    sound &= tables[0]->len > 0;
    for (size_t rate = NUM_RATES; rate-- > 0;) {
        printf("## q = %g\n\n| World | Lag 0 | Lag 1 | Lag 2 | Lag 3 | Overall | Mirror rule | "
               "Mirror rule, overall | t-test |\n|---|---|---|---|---|---|---|---|---|\n%s%s",
               calibration_rates[rate], tables[rate]->str, rate > 0 ? "\n" : "");
        g_string_free(tables[rate], TRUE);
    }
    return sound ? EXIT_SUCCESS : EXIT_FAILURE;
}
