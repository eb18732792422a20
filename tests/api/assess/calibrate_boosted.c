/* Usage: calibrate_boosted LEARNER REPEATS [WORLD]
 * The false discovery rate and power of a boosted learner at q = 0.2, on worlds of 24 taxa, as a
 * Markdown table. Fails if a rate is too high, or if a world with effects yields too few. */
#include "core/base/numeric.h"
#include "tests/calibration/repeat.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define SMALL "'taxa': 24, "
#define DRIFT "'drift_sd': 0.25"

static const struct {
    const char *name;
    txs_preset preset;
    const char *settings;
    double least_power; /* of the overall list */
} worlds[] = {
    {"no effect, correlated", TXS_PRESET_PAPER, SMALL "'responders': 0, 'alpha': 0.1", 0},
    {"paper", TXS_PRESET_PAPER, SMALL "'responders': 5, 'links': 'contained'", 0.5},
    {"drift, no effect", TXS_PRESET_TRIAL, SMALL DRIFT, 0},
    {"drift", TXS_PRESET_TRIAL, SMALL DRIFT ", 'responders': 5", 0.5},
    {"arms differ at baseline", TXS_PRESET_TRIAL,
     SMALL "'arm_sd': 1, 'first_start': 1, 'last_start': 1", 0},
    {"delayed", TXS_PRESET_TRIAL, SMALL "'responders': 5, 'min_delay': 2, 'max_delay': 2", 0.5},
    {"six subjects, no effect", TXS_PRESET_TRIAL, SMALL "'subjects': 6, 'controls': 0", 0},
};

/* Prints the rate of one list with its standard error, and the power. */
static bool print_list(const repeat_scores *scores, size_t repeats, size_t list, double least_power)
{
    const size_t stride = sizeof(repeat_scores) / sizeof(double);
    const score *first = &scores->of[NUM_RATES - 1][OUR_RULE][list];
    double rate = gsl_stats_mean(&first->false_share, stride, repeats);
    double error = gsl_stats_sd(&first->false_share, stride, repeats) / sqrt((double)repeats);
    double power = gsl_stats_mean(&first->power, stride, repeats);
    printf(" %.2f ±%.2f", rate, error);
    if (!isnan(power)) {
        printf(" / %.2f", power);
    }
    printf(" |");
    return rate <= calibration_rates[NUM_RATES - 1] + 2 * error && !(power < least_power);
}

static bool calibrate(size_t index, const char *learner, size_t repeats)
{
    g_autofree char *select = g_strdup_printf("'model': {'learner': '%s'}, 'splits': 10", learner);
    calibration_world world = {.name = worlds[index].name,
                               .preset = worlds[index].preset,
                               .settings = worlds[index].settings,
                               .select = select};
    g_autofree repeat_scores *scores = g_new0(repeat_scores, repeats);
    for (size_t r = 0; r < repeats; r++) {
        g_autoptr(GError) error = NULL;
        run_repeat(&world, NULL, txs_random_derive(1, world.name, r), &scores[r], &error);
        g_assert_no_error(error);
    }
    printf("| %s | %s |", world.name, learner);
    bool holds = print_list(scores, repeats, 0, 0);
    holds &= print_list(scores, repeats, 1, 0);
    holds &= print_list(scores, repeats, OVERALL, worlds[index].least_power);
    puts(holds ? "" : " FAILED");
    fflush(stdout);
    return holds;
}

int main(int count, char **arguments)
{
    size_t repeats = count > 2 ? g_ascii_strtoull(arguments[2], NULL, 10) : 0;
    if (repeats < 2) {
        fputs("Usage: calibrate_boosted LEARNER REPEATS [WORLD]\n", stderr);
        return EXIT_FAILURE;
    }
    txs_numeric_init();
    puts("| World | Learner | Lag 0 | Lag 1 | Overall |\n|---|---|---|---|---|");
    size_t held = 0;
    size_t tried = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(worlds); i++) {
        if (count < 4 || g_regex_match_simple(arguments[3], worlds[i].name, 0, 0)) {
            tried++;
            held += calibrate(i, arguments[1], repeats);
        }
    }
    return tried > 0 && held == tried ? EXIT_SUCCESS : EXIT_FAILURE;
}
