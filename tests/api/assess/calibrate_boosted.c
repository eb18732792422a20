/* Usage: calibrate_boosted LEARNER REPEATS [WORLD]
 * The false discovery rate and power of a boosted learner at q = 0.2, on worlds of 24 taxa, as a
 * Markdown table. Fails if a rate is too high, or if a world with effects yields too few. */
#include "core/base/numeric.h"
#include "tests/calibration/repeat.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Worlds of the main calibration, by name. */
static const struct {
    const char *name;
    int responders;
} worlds[] = {
    {"no effect, correlated", 0},
    {"paper, links contained", 5},
    {"six subjects, no effect", 0},
    {"drift, no effect", 0},
    {"drift", 5},
    {"arms differ at baseline", 0},
    {"starts a step apart", 0},
    {"delayed", 5},
    {"treated enrolled late, no effect", 0},
    {"host factor, two levels", 10},
};
static const double least_overall_power = 0.5;

/* Prints the rate of one list with its standard error, and the power. */
static bool print_list(const repeat_scores *scores, size_t repeats, size_t list, double least_power)
{
    const score *first = &scores->selected[NUM_RATES - 1][list];
    average rate = average_of(&first->false_share, repeats);
    double power = average_of(&first->power, repeats).mean;
    printf(" %.2f ±%.2f", rate.mean, rate.error);
    if (!isnan(power)) {
        printf(" / %.2f", power);
    }
    printf(" |");
    return rate.mean <= calibration_rates[NUM_RATES - 1] + 2 * rate.error && !(power < least_power);
}

static bool calibrate(size_t index, const char *learner, size_t repeats)
{
    const calibration_world *original = series_worlds;
    while (strcmp(original->name, worlds[index].name) != 0) {
        original++;
    }
    /* Of two members with one name, the later counts. */
    g_autofree char *settings = g_strdup_printf("%s, 'taxa': 24, 'responders': %d",
                                                original->settings, worlds[index].responders);
    g_autofree char *select =
        g_strdup_printf("%s, 'model': {'learner': '%s'}, 'splits': 10",
                        original->select != NULL ? original->select : "'shift': true", learner);
    calibration_world world = *original;
    world.settings = settings;
    world.select = select;
    g_autofree repeat_scores *scores = g_new0(repeat_scores, repeats);
    for (size_t r = 0; r < repeats; r++) {
        g_autoptr(GError) error = NULL;
        run_repeat(&world, NULL, txs_random_derive(1, world.name, r), true, &scores[r], &error);
        g_assert_no_error(error);
    }
    printf("| %s | %s |", world.name, learner);
    bool holds = print_list(scores, repeats, 0, 0);
    holds &= print_list(scores, repeats, 1, 0);
    holds &= print_list(scores, repeats, OVERALL, least_overall_power);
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
