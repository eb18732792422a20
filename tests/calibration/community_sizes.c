/* Measures, in worlds with no effect, how often each p-value of a community is at most 0.05, and
 * how often presence lists a taxon. Prints a Markdown table; the exit status says whether all hold.
 */
#include "core/base/numeric.h"
#include "tests/calibration/truth.h"
#include "tests/support/host.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    NUM_OUTCOMES = 4,
    ANY_TAXON = NUM_OUTCOMES,
    PRESENCE,
    NUM_COLUMNS,
};
static const double level = 0.05;
static const double rate = 0.1;

#define SHALLOW "'taxon_sd': 2.5, 'min_depth': 2000, 'max_depth': 8000, "
#define SPARSE                                                                                     \
    .taxa = 100, .end_rank = 100, .min_depth = 1000, .max_depth = 6000, .not_carried = 0.3
#define VISITS(count, given)                                                                       \
    .subjects = (count), .treated = (given), .visits = LIST(0, 7, 14, 28, 56), .starts = LIST(0),  \
    .lengths = LIST(14)

// clang-format off
static const calibration_world worlds[] = {
    {.name = "15 against 15, drift", .plan = {VISITS(30, 15)}, .community = {SPARSE, .drift_sd = 1}},
    {.name = "4 against 4", .plan = {VISITS(8, 4)}, .community = {SPARSE}},
    {.name = "12, no controls", .plan = {VISITS(12, 12)}, .community = {SPARSE}},
    {.name = "correlated taxa", .plan = {VISITS(30, 15)}, .community = {SPARSE, .factors = 1, .loading_sd = 1.2}},
    {.name = "cages", .plan = {VISITS(48, 24)}, .strains = {.cages = 0.5}, .community = {SPARSE}},
    {.name = "slipping and missed visits, slow wander", .plan = {VISITS(30, 15), .slip = 3, .missed = 0.2},
     .community = {SPARSE, .memory = 30}},
    {.name = "a quarter of the depth under treatment", .preset = TXS_PRESET_TRIAL,
     .settings = SHALLOW "'treated_depth': 0.25"},
    {.name = "the same, no controls", .preset = TXS_PRESET_TRIAL,
     .settings = SHALLOW "'treated_depth': 0.25, 'controls': 0"},
    {.name = "0.6 of the depth, 120 subjects", .preset = TXS_PRESET_TRIAL,
     .settings = SHALLOW "'treated_depth': 0.6, 'subjects': 120, 'controls': 60"},
    {.name = "loads, staggered starts, drift", .preset = TXS_PRESET_TRIAL,
     .settings = SHALLOW "'loads': true, 'last_start': 9, 'drift_sd': 0.25"},
};
// clang-format on

typedef struct {
    const calibration_world *world;
    double *found; /* [repeat][column]: 1, 0, or NaN without a test */
} measuring;

static double finds(const json_t *holder, const char *member, double limit)
{
    const json_t *p = json_object_get(holder, member);
    return json_is_number(p) ? (double)(json_number_value(p) <= limit) : NAN;
}

static bool run_repeat(void *data, size_t repeat, GError **error)
{
    const measuring *work = data;
    g_auto(known_study) known =
        draw_known_study(work->world, NULL, txs_random_derive(1, work->world->name, repeat));
    txs_host host = txs_test_host(known.study);
    g_autoptr(json_t) whole = txs_test_members("'type': 'community', 'dataset': 'study'");
    g_autoptr(json_t) each = txs_test_members(
        "'type': 'select', 'dataset': 'study', 'outcome': 'presence', 'splits': 2");
    g_auto(txs_output) community = {0};
    g_auto(txs_output) presence = {0};
    if (!txs_job_run(whole, &host, (txs_control){0}, &community, error) ||
        !txs_job_run(each, &host, (txs_control){0}, &presence, error)) {
        return false;
    }
    double *found = work->found + repeat * NUM_COLUMNS;
    for (size_t m = 0; m < NUM_OUTCOMES; m++) {
        found[m] =
            finds(json_array_get(json_object_get(community.result, "outcomes"), m), "p", level);
    }
    found[ANY_TAXON] = finds(community.result, "p", level);
    const json_t *taxa = json_object_get(presence.result, "taxa");
    found[PRESENCE] = NAN;
    for (size_t j = 0; j < json_array_size(taxa); j++) {
        found[PRESENCE] = fmax(found[PRESENCE], finds(json_array_get(taxa, j), "q", rate));
    }
    return true;
}

/* A cell gets three standard errors, as there are dozens. All but the distance and the load must be
 * tested in every study. */
static bool print_cell(const measuring *work, size_t column, size_t repeats)
{
    double tested = 0;
    double found = 0;
    for (size_t r = 0; r < repeats; r++) {
        double own = work->found[r * NUM_COLUMNS + column];
        tested += isnan(own) ? 0 : 1;
        found += isnan(own) ? 0 : own;
    }
    double promised = column == PRESENCE ? rate : level;
    bool holds = found <= tested * promised + 3 * sqrt(tested * promised * (1 - promised)) &&
                 (tested == (double)repeats || column == 2 || column == 3);
    if (tested > 0) {
        printf(" %.3f", found / tested);
    }
    printf("%s |", holds ? "" : " FAILED");
    return holds;
}

int main(int count, char **arguments)
{
    size_t repeats = count > 1 ? strtoul(arguments[1], NULL, 10) : 200;
    int idle = (int)g_get_num_processors() - 1;
    txs_control control = {.context = &idle, .share = txs_share_with_threads};
    g_autofree double *found = txs_zeros(repeats * NUM_COLUMNS);
    bool holds = true;
    txs_numeric_init();
    printf("| World | Richness | Shannon | From baseline | Load | Any taxon | Presence, q = %g |\n"
           "|---|---|---|---|---|---|---|\n",
           rate);
    for (size_t w = 0; w < G_N_ELEMENTS(worlds); w++) {
        measuring work = {&worlds[w], found};
        g_autoptr(GError) error = NULL;
        if (!txs_parallel_for(control, repeats, run_repeat, &work, &error)) {
            fprintf(stderr, "%s: %s\n", worlds[w].name, error->message);
            return EXIT_FAILURE;
        }
        printf("| %s |", worlds[w].name);
        for (size_t column = 0; column < NUM_COLUMNS; column++) {
            holds &= print_cell(&work, column, repeats);
        }
        printf("\n");
        fflush(stdout);
    }
    return holds ? EXIT_SUCCESS : EXIT_FAILURE;
}
