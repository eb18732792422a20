/* Usage: calibrate_links REPEATS [PATTERN [SEED]]
 *
 * Measures networks in every world whose name matches, as a Markdown table. Each broken promise is
 * a line on standard error, and makes the exit status a failure. */
#include "core/base/numeric.h"
#include "core/network/network.h"
#include "core/simulate/simulate.h"
#include "tests/calibration/link_worlds.h"
#include "tests/calibration/ridge.h"
#include "tests/support/host.h"

#include <gsl/gsl_rstat.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Of the studies that were not refused. */
enum {
    FALSE_SHARE_STRICT,
    FALSE_SHARE,
    POWER,
    PRECISION,
    EFFECT_RATIO,
    SMALL_P,
    ROC_AREA,
    RIDGE_ROC_AREA,
    MIDPOINT_RIDGE_ROC_AREA,
    /* For each band of chances: the number of pairs, the sum of their chances, and the right ones.
     */
    SURE_PAIRS,
    SURE_CHANCES,
    SURE_RIGHT,
    LIKELY_PAIRS,
    LIKELY_CHANCES,
    LIKELY_RIGHT,
    /* These are checked, and not printed. */
    LEAD_OVER_RIDGE,
    LEAD_OVER_MIDPOINT_RIDGE,
    SURE_EXCESS,
    LIKELY_EXCESS,
    SCORES
};

/* A band's chances may exceed its share of right pairs by `slack`. Where no pair is linked, any
 * chance is too high, so a few `stray` ones in each 100 pairs are granted too. */
static const struct {
    double from;
    double slack;
    double stray;
} bands[] = {{0.9, 0.1, 0.02}, {0.5, 0.2, 0.2}};
enum {
    SCORES_PER_BAND = LIKELY_PAIRS - SURE_PAIRS
};

static const double rates[] = {[FALSE_SHARE_STRICT] = 0.05, [FALSE_SHARE] = 0.2};
static const double granted_errors = 2;

static GArray *find_links(txs_network *network)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (size_t task = 0; task < txs_network_num_tasks(network); task++) {
        g_ptr_array_add(outputs, txs_network_run_task(network, task, (txs_control){0}, &error));
    }
    GArray *links = txs_network_merge(network, (GBytes **)outputs->pdata, &error);
    g_assert_no_error(error);
    return links;
}

static double truth_of(const txs_ecosystem *drawn, const txs_recipe *recipe, const txs_link *link)
{
    return drawn->links == NULL ? 0
                                : drawn->links[txs_simulated_taxon(recipe->taxa[link->target]) *
                                                   drawn->study->num_taxa +
                                               txs_simulated_taxon(recipe->taxa[link->source])];
}

/* A link that is named with the wrong sign is false. A score is NaN where it means nothing. */
static void score(const txs_ecosystem *drawn, const txs_recipe *recipe, const GArray *links,
                  double *scores)
{
    double selected[G_N_ELEMENTS(rates)] = {0};
    double found = 0;
    double squares = 0;
    for (size_t k = 0; k < links->len; k++) {
        const txs_link *link = &g_array_index(links, txs_link, k);
        double truth = truth_of(drawn, recipe, link);
        bool right = truth * link->effect > 0;
        for (size_t r = 0; r < G_N_ELEMENTS(rates); r++) {
            selected[r] += link->q <= rates[r];
            scores[r] += link->q <= rates[r] && !right;
        }
        found += truth != 0;
        scores[POWER] += link->q <= rates[FALSE_SHARE] && right;
        scores[PRECISION] += truth != 0 ? found / (double)(k + 1) : 0;
        scores[EFFECT_RATIO] += isnan(link->effect) ? 0 : link->effect * truth;
        scores[SMALL_P] += truth == 0 && link->p < 0.01;
        squares += truth * truth;
    }
    for (size_t r = 0; r < G_N_ELEMENTS(rates); r++) {
        scores[r] /= MAX(selected[r], 1);
    }
    scores[POWER] /= found;
    scores[PRECISION] /= found;
    scores[EFFECT_RATIO] /= squares;
    scores[SMALL_P] /= links->len - found;
}

static void score_chances(const txs_ecosystem *drawn, const txs_recipe *recipe, const GArray *links,
                          double *scores)
{
    for (size_t b = 0, k = 0; b < G_N_ELEMENTS(bands); b++) {
        double pairs = 0;
        double chances = 0;
        double right = 0;
        for (; k < links->len && g_array_index(links, txs_link, k).chance > bands[b].from; k++) {
            const txs_link *link = &g_array_index(links, txs_link, k);
            pairs++;
            chances += link->chance;
            right += truth_of(drawn, recipe, link) * link->direction > 0;
        }
        scores[SURE_PAIRS + b * SCORES_PER_BAND] = pairs;
        scores[SURE_CHANCES + b * SCORES_PER_BAND] = chances;
        scores[SURE_RIGHT + b * SCORES_PER_BAND] = right;
        scores[SURE_EXCESS + b] = 100 * (chances - right - bands[b].slack * pairs) / links->len;
    }
}

/* The chance that a linked pair ranks above an unlinked one. */
static double roc_area(const double *keys, const bool *linked, size_t count)
{
    g_autofree size_t *order = txs_rank_from_largest(keys, count);
    double above = 0;
    double ordered = 0;
    for (size_t k = 0; k < count; k++) {
        above += linked[order[k]];
        ordered += linked[order[k]] ? 0 : above;
    }
    return ordered / (above * ((double)count - above));
}

static void score_ranking(const txs_ecosystem *drawn, const txs_link_support *support,
                          const GArray *links, double *scores)
{
    size_t taxa = support->taxa->len;
    g_autofree size_t *places = g_new0(size_t, support->design->recipe->num_taxa);
    for (size_t j = 0; j < taxa; j++) {
        places[g_array_index(support->taxa, size_t, j)] = j;
    }
    g_autofree double *keys = txs_zeros(links->len);
    g_autofree bool *linked = g_new0(bool, links->len);
    for (size_t k = 0; k < links->len; k++) {
        keys[k] = -(double)k;
        linked[k] =
            truth_of(drawn, support->design->recipe, &g_array_index(links, txs_link, k)) != 0;
    }
    scores[ROC_AREA] = roc_area(keys, linked, links->len);
    for (size_t form = 0; form < 2; form++) {
        g_autofree double *slopes = ridge_coefficients(&support->intervals, form == 1);
        for (size_t k = 0; k < links->len; k++) {
            const txs_link *link = &g_array_index(links, txs_link, k);
            keys[k] = fabs(slopes[places[link->target] * taxa + places[link->source]]);
        }
        scores[RIDGE_ROC_AREA + form] = roc_area(keys, linked, links->len);
        scores[LEAD_OVER_RIDGE + form] = scores[ROC_AREA] - scores[RIDGE_ROC_AREA + form];
    }
}

/* False if the study was refused. */
static bool measure_study(const txs_ecosystem *drawn, double *scores)
{
    g_autoptr(GError) error = NULL;
    txs_prepare_options prepare = txs_prepare_defaults();
    txs_network_options options = {drawn->study, &prepare, txs_study_group(drawn->study),
                                   TXS_USUAL_LINKED_TAXA};
    g_autoptr(txs_network) network = txs_network_plan(options, (txs_control){0}, NULL, &error);
    if (network == NULL) {
        g_assert_error(error, TXS_ERROR, TXS_ERROR_INVALID);
        return false;
    }
    g_autoptr(GArray) links = find_links(network);
    score(drawn, network->support->design->recipe, links, scores);
    score_chances(drawn, network->support->design->recipe, links, scores);
    score_ranking(drawn, network->support, links, scores);
    return true;
}

/* `sign` is 1 for a most, and -1 for a least. */
static bool keeps(const link_world *world, const char *what, gsl_rstat_workspace *values,
                  double sign, double bound)
{
    double mean = gsl_rstat_mean(values);
    bool kept = sign * (mean - bound) <= granted_errors * gsl_rstat_sd_mean(values);
    if (!kept) {
        fprintf(stderr, "FAILED %s: %s is %.3f, against %g\n", world->name, what, mean, bound);
    }
    return kept;
}

static void print_row(const link_world *world, size_t repeats, gsl_rstat_workspace *const *tallies)
{
    printf("| %s | %zu |", world->name, repeats - gsl_rstat_n(tallies[FALSE_SHARE]));
    for (size_t s = 0; s < SURE_PAIRS; s++) {
        if (gsl_rstat_n(tallies[s]) > 0) {
            printf(" %.*f", s == SMALL_P ? 3 : 2, gsl_rstat_mean(tallies[s]));
        }
        printf(" |");
    }
    for (size_t s = 0; s < G_N_ELEMENTS(bands) * SCORES_PER_BAND; s += SCORES_PER_BAND) {
        double pairs = gsl_rstat_mean(tallies[SURE_PAIRS + s]);
        if (pairs > 0) {
            printf(" %.1f, %.2f, %.2f", pairs, gsl_rstat_mean(tallies[SURE_CHANCES + s]) / pairs,
                   gsl_rstat_mean(tallies[SURE_RIGHT + s]) / pairs);
        }
        printf(" |");
    }
    printf("\n");
    fflush(stdout);
}

static bool measure_world(const link_world *world, size_t repeats, uint64_t seed)
{
    g_autoptr(txs_study) real = world->real != NULL ? txs_reference_study(world->real) : NULL;
    if (world->real != NULL && real == NULL) {
        fprintf(stderr, "SKIPPED %s: TAXASHIFT_REFERENCE is not set\n", world->name);
        return true;
    }
    gsl_rstat_workspace *tallies[SCORES];
    for (size_t s = 0; s < SCORES; s++) {
        tallies[s] = gsl_rstat_alloc();
    }
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        g_auto(txs_ecosystem) drawn;
        link_world_draw(world, real, txs_random_derive(seed, world->name, repeat), &drawn);
        double scores[SCORES] = {0};
        for (size_t s = measure_study(&drawn, scores) ? 0 : SCORES; s < SCORES; s++) {
            if (!isnan(scores[s])) {
                gsl_rstat_add(scores[s], tallies[s]);
            }
        }
    }
    print_row(world, repeats, tallies);
    bool kept = keeps(world, "power", tallies[POWER], -1, world->least_power);
    kept &= keeps(world, "average precision", tallies[PRECISION], -1, world->least_precision);
    for (size_t r = 0; r < G_N_ELEMENTS(rates); r++) {
        kept &= keeps(world, "the false share", tallies[r], 1, rates[r]);
    }
    for (size_t s = LEAD_OVER_RIDGE; s <= LEAD_OVER_MIDPOINT_RIDGE; s++) {
        kept &= keeps(world, "the lead over a ridge regression", tallies[s], -1, 0);
    }
    for (size_t b = 0; b < G_N_ELEMENTS(bands); b++) {
        kept &= keeps(world, "the excess of chances", tallies[SURE_EXCESS + b], 1, bands[b].stray);
    }
    for (size_t s = 0; s < SCORES; s++) {
        gsl_rstat_free(tallies[s]);
    }
    return kept;
}

int main(int count, char **arguments)
{
    size_t repeats = count > 1 ? g_ascii_strtoull(arguments[1], NULL, 10) : 0;
    if (repeats < 2) {
        fputs("Usage: calibrate_links REPEATS [PATTERN [SEED]]\n", stderr);
        return EXIT_FAILURE;
    }
    txs_numeric_init();
    uint64_t seed = count > 3 ? g_ascii_strtoull(arguments[3], NULL, 10) : 1;
    puts("| World | Refused | False at 0.05 | False at 0.2 | Power | Average precision | Effect "
         "over truth | Null p < 0.01 | ROC area | Of a ridge | Of a ridge on midpoints | "
         "Chance over 0.9: pairs, their mean, the share right | 0.5 to 0.9 |\n| --- | --- | --- | "
         "--- | --- | --- | --- | --- | --- | --- | --- | --- | --- |");
    bool kept = true;
    for (const link_world *world = link_worlds; world->name != NULL; world++) {
        if (count < 3 || g_regex_match_simple(arguments[2], world->name, 0, 0)) {
            kept &= measure_world(world, repeats, seed);
        }
    }
    return kept ? EXIT_SUCCESS : EXIT_FAILURE;
}
