/* Measures the selection in every world, as a Markdown table per set. Each broken promise is a line
 * on standard error, and makes the exit status a failure. */
#include "core/assess/power.h"
#include "core/base/numeric.h"
#include "tests/calibration/repeat.h"
#include "tests/support/host.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    size_t rate;   /* the index of the rate at which power is judged */
    bool by_lag;   /* whether a world's own list is that at its judged lag, or the overall one */
    double margin; /* the standard errors granted to overall power, bias and recovery */
    double least_mean_power;
    const char *noisy_twin_of; /* the set whose worlds it runs under realistic noise, or NULL */
} world_set;

static const world_set sets[] = {
    {"designs", 1, false, 0, 0.87, NULL}, {"noisy", 1, false, 2, 0.3, "designs"},
    {"strains", 1, false, 2, 0, NULL},    {"untried", 1, false, 2, 0, NULL},
    {"permuted", 1, false, 2, 0, NULL},   {"planted", 1, false, 2, 0.36, NULL},
    {"method", 2, true, 2, 0, NULL},      {"stress", 2, true, 2, 0, NULL},
    {"grid", 2, true, 2, 0, NULL},
};

static const double nearly_all = 0.95;
static const double most_miscalled = 0.05;

typedef struct {
    txs_control control;
    const char *only;
    uint64_t seed;
    size_t repeats;
    bool with_mirrors;
    const world_set *set;
    const calibration_world *world;
    GBytes *real;
    repeat_scores *scores; /* [repeat] */
    size_t measured;
    size_t skipped;
    size_t failures;
} calibration;

static void fail(calibration *run, const char *format, ...) G_GNUC_PRINTF(2, 3);

static void fail(calibration *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "FAILED %s/%s: %s\n", run->set->name,
            run->world != NULL ? run->world->name : "", message);
    run->failures++;
}

static char *name_list(const calibration_world *world, size_t list)
{
    if (list == OVERALL) {
        return g_strdup("overall");
    }
    return world->times.count > 0 ? g_strdup_printf("day %g", number_at(world->times, list))
                                  : g_strdup_printf("lag %zu", list);
}

static size_t own_list(const calibration *run)
{
    return run->set->by_lag ? run->world->judged_lag : OVERALL;
}

/* A world's own cell gets two standard errors. Its others get three, or chance alone would fail
 * some of the thousands in all. */
static void check_rates(calibration *run)
{
    for (size_t rate = 0; rate < NUM_RATES; rate++) {
        for (size_t list = 0; list < NUM_LISTS; list++) {
            average cell = average_of(&run->scores->selected[rate][list].false_share, run->repeats);
            bool own = rate == run->set->rate && list == own_list(run);
            if (cell.mean > calibration_rates[rate] + (own ? 2 : 3) * cell.error) {
                g_autofree char *name = name_list(run->world, list);
                fail(run, "%s, the rate is %.3f ±%.3f at q = %g", name, cell.mean, cell.error,
                     calibration_rates[rate]);
            }
        }
    }
}

static average power_of(const calibration *run, size_t list)
{
    return average_of(&run->scores->selected[run->set->rate][list].power, run->repeats);
}

static void check_least(calibration *run, const char *what, average value, double least,
                        double margin)
{
    if (least > 0 && !(value.mean + margin * value.error >= least)) {
        fail(run, "%s is %.3f ±%.3f, under %g", what, value.mean, value.error, least);
    }
}

static void check_nearly_all(calibration *run, const char *what, const double *first)
{
    average share = {average_of(first, run->repeats).mean,
                     sqrt(nearly_all * (1 - nearly_all) / (double)run->repeats)};
    check_least(run, what, share, nearly_all, 3);
}

static void check_estimates(calibration *run)
{
    const calibration_world *world = run->world;
    size_t times = world->times.count > 0 ? world->times.count : NUM_LAGS;
    for (size_t t = 0; t < times; t++) {
        g_autofree char *name = name_list(world, t);
        average bias = average_of(&run->scores->bias[t], run->repeats);
        if (fabs(bias.mean) > world->most_bias + run->set->margin * bias.error) {
            fail(run, "%s, the bias is %+.3f ±%.3f of the full effect, over %g", name, bias.mean,
                 bias.error, world->most_bias);
        }
        /* A real study has times of its own, of which only the first is sure to exist. */
        bool due = t + world->blind_times < times && (world->real == NULL || t == 0);
        if (due && world->claim != MAY_DECLINE) {
            g_autofree char *what = g_strconcat(name, ", the share with p-values", NULL);
            check_nearly_all(run, what, &run->scores->tested[t]);
        }
    }
}

static void check_world(calibration *run)
{
    const calibration_world *world = run->world;
    if (world->claim == MUST_REFUSE) {
        check_nearly_all(run, "the share refused", &run->scores->refused);
        return;
    }
    if (world->claim == CLAIMS_CAUSE) {
        check_nearly_all(run, "the share that claim a cause", &run->scores->causal);
    }
    check_rates(run);
    check_estimates(run);
    average power = power_of(run, OVERALL);
    if (!isnan(power.mean) && (world->least_power == 0 || world->most_bias == 0)) {
        fail(run, "a world with an effect needs a least power and a bound on bias");
    }
    check_least(run, "the overall power", power, world->least_power, run->set->margin);
    check_least(run, "the power at the judged lag", power_of(run, world->judged_lag),
                world->least_lag_power, 0);
    check_least(run, "the share shown to recover",
                average_of(&run->scores->recovered, run->repeats), world->least_recovered,
                run->set->margin);
    average miscalled = average_of(&run->scores->miscalled, run->repeats);
    if (miscalled.mean > most_miscalled + run->set->margin * miscalled.error) {
        fail(run, "recovery is miscalled in %.3f ±%.3f of the responders found, over %g",
             miscalled.mean, miscalled.error, most_miscalled);
    }
}

static void print_score(const score *first, size_t repeats, bool with_error)
{
    average rate = average_of(&first->false_share, repeats);
    average power = average_of(&first->power, repeats);
    printf(" %.2f", rate.mean);
    if (with_error) {
        printf(" ±%.2f", rate.error);
    }
    if (!isnan(power.mean)) {
        printf(" / %.2f", power.mean);
    }
}

static void print_cell(double value)
{
    if (!isnan(value)) {
        printf(" %.2f", value);
    }
    printf(" |");
}

static void print_heading(const calibration *run)
{
    printf("## %s\n\n| World | q = 0.05 | q = 0.1 | q = 0.2 | By time, q = %g | Bias | Cause | "
           "Refused | Recovered | Miscalled |%s\n|---|---|---|---|---|---|---|---|---|---|%s\n",
           run->set->name, calibration_rates[run->set->rate],
           run->with_mirrors ? " Mirror rule | Mirror rule, overall |" : "",
           run->with_mirrors ? "---|---|" : "");
}

static void print_row(const calibration *run)
{
    const repeat_scores *first = run->scores;
    printf("| %s |", run->world->name);
    for (size_t rate = 0; rate < NUM_RATES; rate++) {
        print_score(&first->selected[rate][OVERALL], run->repeats, true);
        printf(" |");
    }
    double worst_bias = NAN;
    const char *separator = "";
    for (size_t t = 0; t < MOST_TIMES; t++) {
        if (average_of(&first->tested[t], run->repeats).mean > 0) {
            printf("%s", separator);
            print_score(&first->selected[run->set->rate][t], run->repeats, false);
            separator = ";";
        }
        double bias = average_of(&first->bias[t], run->repeats).mean;
        worst_bias = isnan(worst_bias) || fabs(bias) > fabs(worst_bias) ? bias : worst_bias;
    }
    printf(" |");
    print_cell(worst_bias);
    print_cell(average_of(&first->causal, run->repeats).mean);
    print_cell(average_of(&first->refused, run->repeats).mean);
    print_cell(average_of(&first->recovered, run->repeats).mean);
    print_cell(average_of(&first->miscalled, run->repeats).mean);
    const size_t lists[] = {run->world->judged_lag, OVERALL};
    for (size_t k = 0; run->with_mirrors && k < G_N_ELEMENTS(lists); k++) {
        print_score(&first->mirror_selected[run->set->rate][lists[k]], run->repeats, false);
        printf(" |");
    }
    printf("\n");
    fflush(stdout);
}

static bool run_one(void *data, size_t repeat, GError **error)
{
    calibration *run = data;
    uint64_t seed = txs_random_derive(run->seed, run->world->name, repeat);
    return run_repeat(run->world, run->real, seed, run->with_mirrors, &run->scores[repeat], error);
}

/* Returns the overall power, or NaN. */
static double measure_world(calibration *run)
{
    g_autoptr(txs_study) study =
        run->world->real != NULL ? txs_reference_study(run->world->real) : NULL;
    if (run->world->real != NULL && study == NULL) {
        fprintf(stderr, "skipped without TAXASHIFT_REFERENCE: %s\n", run->world->name);
        run->skipped++;
        return NAN;
    }
    g_autoptr(GBytes) real = study != NULL ? txs_study_encode(study) : NULL;
    g_autoptr(GError) error = NULL;
    run->real = real;
    run->measured++;
    if (!txs_parallel_for(run->control, run->repeats, run_one, run, &error)) {
        fail(run, "%s", error->message);
        return NAN;
    }
    print_row(run);
    check_world(run);
    return power_of(run, OVERALL).mean;
}

/* The same design and effects, among taxa that vary as a plan without a pilot takes them to. On the
 * analysis' scale, zeros then flatten the effects, and recovery can seldom be shown. */
static calibration_world noisy_twin(calibration_world world)
{
    const double sparse_bias = 0.4;
    txs_trial_settings usual = txs_trial_defaults();
    world.community.taxa = world.community.end_rank = usual.taxa;
    txs_variation_apply(&world.community, txs_human_variation);
    world.community.memory = usual.memory;
    world.least_power = world.least_noisy_power;
    world.most_bias = sparse_bias;
    world.least_recovered = 0;
    return world;
}

static void measure_set(calibration *run)
{
    const calibration_world *const tables[] = {trial_worlds, series_worlds, real_worlds};
    size_t worlds = 0;
    size_t chosen = 0;
    double power = 0;
    for (size_t k = 0; k < G_N_ELEMENTS(tables); k++) {
        for (const calibration_world *row = tables[k]; row->name != NULL; row++) {
            const char *twins = run->set->noisy_twin_of;
            calibration_world world = twins != NULL ? noisy_twin(*row) : *row;
            run->world = &world;
            g_autofree char *path = g_strconcat(run->set->name, "/", row->name, NULL);
            bool member = strcmp(row->set, twins != NULL ? twins : run->set->name) == 0;
            worlds += member;
            if (member && g_regex_match_simple(run->only, path, 0, 0)) {
                if (chosen++ == 0) {
                    print_heading(run);
                }
                power += measure_world(run);
            }
            run->world = NULL;
        }
    }
    if (chosen == worlds && run->set->least_mean_power > 0) {
        average mean = {power / (double)worlds, 0};
        printf("\nThe mean power is %.3f.\n", mean.mean);
        check_least(run, "the mean power", mean, run->set->least_mean_power, 0);
    }
    if (chosen > 0) {
        printf("\n");
    }
}

int main(int count, char **arguments)
{
    enum {
        SKIPPED = 77 /* as meson reads it */
    };
    int repeats = 200;
    int seed = 1;
    int workers = (int)g_get_num_processors();
    gboolean mirrors = FALSE;
    g_autofree char *only = NULL;
    const GOptionEntry options[] = {
        {"repeats", 0, 0, G_OPTION_ARG_INT, &repeats, "Studies per world (200)", "N"},
        {"seed", 0, 0, G_OPTION_ARG_INT, &seed, "Seed (1)", "N"},
        {"workers", 0, 0, G_OPTION_ARG_INT, &workers, "Threads (all cores)", "N"},
        {"only", 0, 0, G_OPTION_ARG_STRING, &only, "Worlds whose SET/NAME matches", "REGEX"},
        {"mirrors", 0, 0, G_OPTION_ARG_NONE, &mirrors, "Measure the mirror rule too", NULL},
        {0}};
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autoptr(GError) error = NULL;
    g_option_context_add_main_entries(context, options, NULL);
    if (!g_option_context_parse(context, &count, &arguments, &error) || repeats < 2) {
        fprintf(stderr, "%s\n", error != NULL ? error->message : "--repeats must be at least 2");
        return EXIT_FAILURE;
    }
    txs_numeric_init();
    int idle = workers - 1;
    g_autofree repeat_scores *scores = g_new0(repeat_scores, (size_t)repeats);
    calibration run = {.control = {.context = &idle, .share = txs_share_with_threads},
                       .only = only != NULL ? only : "",
                       .seed = (uint64_t)seed,
                       .repeats = (size_t)repeats,
                       .with_mirrors = mirrors,
                       .scores = scores};
    for (size_t k = 0; k < G_N_ELEMENTS(sets); k++) {
        run.set = &sets[k];
        measure_set(&run);
    }
    if (run.measured == 0) {
        fputs("No world was measured.\n", stderr);
        return run.skipped > 0 ? SKIPPED : EXIT_FAILURE;
    }
    return run.failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
