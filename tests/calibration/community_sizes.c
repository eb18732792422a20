/* Usage: community_sizes [REPEATS [PART_OF_A_NAME]]
 * Measures how often each p-value of a community is at most 0.05, and how often presence lists a
 * taxon. Prints a Markdown table; the exit status says whether all sizes and powers hold. */
#include "core/base/numeric.h"
#include "tests/calibration/community_worlds.h"
#include "tests/support/host.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double level = 0.05;
static const double rate = 0.1;

typedef struct {
    const community_world *world;
    double *found; /* [repeat][column]: 1, 0, or NaN without a test */
} measuring;

static double finds(const json_t *holder, const char *member, double limit)
{
    const json_t *p = json_object_get(holder, member);
    return json_is_number(p) ? (double)(json_number_value(p) <= limit) : NAN;
}

static double any_finds(const json_t *list, const char *member, double limit)
{
    double found = NAN;
    for (size_t k = 0; k < json_array_size(list); k++) {
        found = fmax(found, finds(json_array_get(list, k), member, limit));
    }
    return found;
}

static void read_community(const json_t *result, double *found)
{
    static const char *const names[] = {"richness", "shannon",  "from_baseline",
                                        "load",     "faith_pd", NULL};
    const json_t *outcomes = json_object_get(result, "outcomes");
    for (size_t m = 0; m < json_array_size(outcomes); m++) {
        const json_t *outcome = json_array_get(outcomes, m);
        found[txs_find_name(names, txs_json_get_text(outcome, "name"))] =
            finds(outcome, "p", level);
    }
    found[OVERALL] = finds(result, "p", level);
    found[CHANGE] = finds(result, "change_p", level);
    const json_t *visits = json_object_get(result, "separation");
    size_t first = 0;
    while (json_is_true(json_object_get(json_array_get(visits, first), "baseline"))) {
        first++;
    }
    found[SEPARATION] = finds(json_array_get(visits, first), "p", level);
    found[DISPERSION] = finds(json_array_get(visits, first), "dispersion_p", level);
    found[ANY_VISIT] = any_finds(visits, "q", level);
}

static bool run(const community_world *world, const txs_study *study, json_t *members,
                txs_output *output, GError **error)
{
    txs_host host = txs_test_host(study);
    g_autoptr(json_t) spec = txs_test_members(world->world.select);
    json_object_update_new(spec, members);
    json_object_set_new(spec, "dataset", json_string("study"));
    json_object_set_new(spec, "treated", json_pack("{s:{}}", study->interventions->name));
    return txs_job_run(spec, &host, (txs_control){0}, output, error);
}

static bool run_repeat(void *data, size_t repeat, GError **error)
{
    const measuring *work = data;
    const community_world *world = work->world;
    g_autoptr(txs_study) study =
        draw_community(world, txs_random_derive(1, world->world.name, repeat));
    double *found = work->found + repeat * NUM_COLUMNS;
    for (size_t column = 0; column < NUM_COLUMNS; column++) {
        found[column] = NAN;
    }
    g_auto(txs_output) community = {0};
    g_auto(txs_output) presence = {0};
    if (!run(world, study,
             json_pack("{s:s, s:s*}", "type", "community", "distance", world->distance), &community,
             error) ||
        !run(world, study, txs_test_members("'type': 'select', 'outcome': 'presence', 'splits': 2"),
             &presence, error)) {
        return false;
    }
    read_community(community.result, found);
    found[PRESENCE] = any_finds(json_object_get(presence.result, "taxa"), "q", rate);
    return true;
}

/* A cell gets three standard errors, as there are hundreds. It is in italics if its hypothesis is
 * false, and so shows a power. */
static bool print_cell(const measuring *work, size_t column, size_t repeats)
{
    const community_world *world = work->world;
    double tested = 0;
    double found = 0;
    for (size_t r = 0; r < repeats; r++) {
        double own = work->found[r * NUM_COLUMNS + column];
        tested += isnan(own) ? 0 : 1;
        found += isnan(own) ? 0 : own;
    }
    bool differs = (world->differing & COLUMN(column)) != 0;
    double bar = differs ? world->least_power[column] : column == PRESENCE ? rate : level;
    double excess = (differs ? -1 : 1) * (found - tested * bar);
    bool holds = excess <= 3 * sqrt(tested * bar * (1 - bar)) &&
                 (tested == (double)repeats || ((world->may_lack | COLUMN(LOAD)) & COLUMN(column)));
    if (tested > 0) {
        printf(differs ? " *%.3f*" : " %.3f", found / tested);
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
    printf("| World | Richness | Shannon | From baseline | Load | Faith | `p` | `change_p` | "
           "Separation | At any visit | Dispersion | Presence, q = %g |\n"
           "|---|---|---|---|---|---|---|---|---|---|---|---|\n",
           rate);
    for (const community_world *world = community_worlds; world->world.name != NULL; world++) {
        if (count > 2 && strstr(world->world.name, arguments[2]) == NULL) {
            continue;
        }
        measuring work = {world, found};
        g_autoptr(GError) error = NULL;
        if (!txs_parallel_for(control, repeats, run_repeat, &work, &error)) {
            fprintf(stderr, "%s: %s\n", world->world.name, error->message);
            return EXIT_FAILURE;
        }
        printf("| %s |", world->world.name);
        for (size_t column = 0; column < NUM_COLUMNS; column++) {
            holds &= print_cell(&work, column, repeats);
        }
        printf("\n");
        fflush(stdout);
    }
    return holds ? EXIT_SUCCESS : EXIT_FAILURE;
}
