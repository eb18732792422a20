/* Usage: calibrate_ranks REPEATS [PATTERN [SEED]]
 *
 * Plants each mix of effects whose name matches in real studies, and sets a selection at all ranks
 * against those at one, as a Markdown table. Each broken promise is a line on standard error, and
 * makes the exit status a failure. */
#include "core/base/numeric.h"
#include "core/study/clades.h"
#include "core/study/taxon_groups.h"
#include "tests/calibration/planted.h"
#include "tests/support/host.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    STRAINS,
    GENERA,
    FAMILIES,
    ALL_RANKS,
    ANALYSES,
    NOT_PLANTED = -1,
};
static const char *const ranks[ANALYSES] = {NULL, "genus", "family", TXS_ALL_RANKS};

static const double rate = 0.1;
static const double fold_change = 4;
static const double granted_errors = 2;
static const double common_from = 0.3; /* a group's prevalence, for an effect to be planted in it */

typedef struct {
    const char *name;
    const char *real;
    trial_plan plan;
} rank_world;

// clang-format off
static const rank_world worlds[] = {
    {"fermented, 5 visits", "fermented with taxonomy", {ARMS_OF(36, 18, LIST(-2, 0, 2, 6, 10), 0, 10)}},
    {"fermented, 2 visits", "fermented with taxonomy", {ARMS_OF(36, 18, LIST(0, 4), 0, 4)}},
    {"pig-starch", "pig-starch", {ARMS_OF(28, 14, LIST(0, 12, 15, 19, 21), 12, 21)}},
    {"eggs", "eggs", {ARMS_OF(19, 10, LIST(0, 4, 8, 12), 4, 12)}},
    {"gut-purge", "gut-purge", {ARMS_OF(30, 15, LIST(1, 2, 3, 4, 5), 3, 5)}},
};
// clang-format on

typedef struct {
    const char *name;
    size_t planted[ALL_RANKS]; /* the groups at each rank */
    double least_gain;         /* over the best single rank, in all worlds together */
} effect_mix;

/* There is less to gain where one rank suits most of the effects. */
static const effect_mix mixes[] = {
    {"4 strains, 4 genera, 4 families", {4, 4, 4}, 1.15},
    {"6 strains, 4 genera, 2 families", {6, 4, 2}, 1},
    {"2 strains, 6 genera, 2 families", {2, 6, 2}, 1},
    {"no effect", {0}, 0},
};

typedef struct {
    txs_study *study;
    double *effects; /* [strain] */
    int *origins;    /* [strain]: the number of its planted group */
    int count;
} planting;

static txs_taxon_groups groups_at(const txs_study *study, size_t analysis)
{
    g_autoptr(GError) error = NULL;
    txs_taxon_groups groups;
    txs_taxon_groups_init(&groups, study, ranks[analysis], &error);
    g_assert_no_error(error);
    return groups;
}

/* The share of the samples that hold each group, in a new array. */
static double *group_prevalences(const txs_study *study, const txs_taxon_groups *groups)
{
    const txs_abundance *table = &study->abundance;
    double *prevalences = txs_zeros(groups->count);
    g_autofree size_t *seen_until = g_new0(size_t, groups->count);
    for (size_t i = 0; i < study->num_samples; i++) {
        for (size_t k = table->starts[i]; k < table->starts[i + 1]; k++) {
            uint32_t g = groups->columns[table->taxa[k]];
            prevalences[g] += (seen_until[g] <= i) / (double)study->num_samples;
            seen_until[g] = i + 1;
        }
    }
    return prevalences;
}

/* Draws common, named groups that share no strain with those planted before. */
static void choose_groups(planting *work, size_t rank, size_t wanted, const gsl_rng *stream)
{
    const txs_study *study = work->study;
    g_auto(txs_taxon_groups) groups = groups_at(study, rank);
    g_autofree double *lots = group_prevalences(study, &groups);
    for (size_t g = 0; g < groups.count; g++) {
        bool named = !g_str_has_prefix(groups.ids[g], "unclassified");
        lots[g] = named && lots[g] >= common_from ? gsl_rng_uniform_pos(stream) : 0;
    }
    for (size_t j = 0; j < study->num_taxa; j++) {
        lots[groups.columns[j]] *= work->origins[j] == NOT_PLANTED;
    }
    g_autofree size_t *order = txs_rank_from_largest(lots, groups.count);
    for (size_t k = 0; k < wanted && lots[order[k]] > 0; k++, work->count++) {
        double effect = draw_planted_effect(log(fold_change), stream);
        for (size_t j = 0; j < study->num_taxa; j++) {
            if (groups.columns[j] == order[k]) {
                work->effects[j] = effect;
                work->origins[j] = work->count;
            }
        }
    }
}

typedef struct {
    double false_share;
    double power;
    double seconds;
} outcome;

/* A listed group is false if none of its strains moved its way. It finds the planted groups of
 * those that did. */
static outcome score(const planting *work, size_t analysis, const json_t *rows)
{
    g_auto(txs_taxon_groups) groups = groups_at(work->study, analysis);
    g_autoptr(GHashTable) directions = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t k = 0; k < json_array_size(rows); k++) {
        const json_t *row = json_array_get(rows, k);
        if (json_is_true(json_object_get(row, "selected"))) {
            g_hash_table_insert(directions, (void *)txs_json_get_text(row, "taxon"),
                                (void *)txs_json_get_text(row, "direction"));
        }
    }
    g_autofree double *found = txs_zeros((size_t)work->count);
    g_autofree double *right = txs_zeros(groups.count);
    for (size_t j = 0; j < work->study->num_taxa; j++) {
        for (uint32_t g = groups.columns[j]; work->effects[j] != 0 && g != TXS_NO_PARENT;
             g = txs_clade_above(groups.parents, g)) {
            if (g_strcmp0(g_hash_table_lookup(directions, groups.ids[g]),
                          work->effects[j] > 0 ? "up" : "down") == 0) {
                right[g] = found[work->origins[j]] = 1;
            }
        }
    }
    double listed = g_hash_table_size(directions);
    return (outcome){(listed - txs_sum(right, groups.count)) / fmax(listed, 1),
                     txs_sum(found, (size_t)work->count) / MAX(work->count, 1), 0};
}

static outcome analyse(const planting *work, size_t analysis)
{
    g_autoptr(json_t) spec = json_pack("{s:s, s:s, s:f, s:{s:s*}}", "type", "select", "dataset",
                                       "study", "fdr", rate, "prepare", "rank", ranks[analysis]);
    g_autoptr(GError) error = NULL;
    g_auto(txs_output) output = {0};
    txs_host host = txs_test_host(work->study);
    clock_t start = clock();
    txs_job_run(spec, &host, (txs_control){0}, &output, &error);
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    g_assert_no_error(error);
    outcome own = score(work, analysis, json_object_get(output.result, "taxa"));
    own.seconds = seconds;
    return own;
}

/* Writes outcomes[analysis]. */
static void run_repeat(const rank_world *world, const effect_mix *mix, const txs_study *real,
                       uint64_t seed, outcome *outcomes)
{
    g_autoptr(gsl_rng) stream = txs_random_new(seed, "ranks", 0);
    g_autoptr(txs_study) study = deal_real_study(real, &world->plan, stream);
    g_autofree double *effects = txs_zeros(study->num_taxa);
    g_autofree int *origins = g_new(int, study->num_taxa);
    for (size_t j = 0; j < study->num_taxa; j++) {
        origins[j] = NOT_PLANTED;
    }
    planting work = {study, effects, origins, 0};
    for (size_t rank = ALL_RANKS; rank-- > 0;) {
        choose_groups(&work, rank, mix->planted[rank], stream);
    }
    plant_effects(study, effects, stream);
    for (size_t analysis = 0; analysis < ANALYSES; analysis++) {
        outcomes[analysis] = analyse(&work, analysis);
    }
}

enum {
    STRIDE = ANALYSES * sizeof(outcome) / sizeof(double)
};

static double error_of_mean(const double *values, size_t stride, size_t count)
{
    return gsl_stats_sd(values, stride, count) / sqrt((double)count);
}

static bool check_rate(const char *name, const outcome *outcomes, size_t repeats)
{
    const double *shares = &outcomes[ALL_RANKS].false_share;
    double mean = gsl_stats_mean(shares, STRIDE, repeats);
    bool kept = mean <= rate + granted_errors * error_of_mean(shares, STRIDE, repeats);
    if (!kept) {
        fprintf(stderr, "FAILED %s: the rate is %.3f at all ranks\n", name, mean);
    }
    return kept;
}

static bool check_gain(const effect_mix *mix, const outcome *outcomes, size_t repeats)
{
    bool kept = true;
    g_autofree double *leads = txs_zeros(repeats);
    for (size_t rank = 0; rank < ALL_RANKS; rank++) {
        for (size_t r = 0; r < repeats; r++) {
            leads[r] = outcomes[r * ANALYSES + ALL_RANKS].power -
                       mix->least_gain * outcomes[r * ANALYSES + rank].power;
        }
        kept &= txs_mean(leads, repeats) + granted_errors * error_of_mean(leads, 1, repeats) >= 0;
    }
    if (!kept) {
        fprintf(stderr, "FAILED %s: all ranks find under %g times as many as one\n", mix->name,
                mix->least_gain);
    }
    return kept;
}

static void print_row(const char *name, const outcome *outcomes, size_t repeats)
{
    printf("| %s |", name);
    double powers[ANALYSES];
    for (size_t a = 0; a < ANALYSES; a++) {
        powers[a] = gsl_stats_mean(&outcomes[a].power, STRIDE, repeats);
        printf(" %.2f", gsl_stats_mean(&outcomes[a].false_share, STRIDE, repeats));
        printf(powers[a] > 0 ? " / %.2f |" : " |", powers[a]);
    }
    printf(powers[ALL_RANKS] > 0 ? " %.2f |" : " |",
           powers[ALL_RANKS] / gsl_stats_max(powers, 1, ALL_RANKS));
    printf(" %.1f |\n", gsl_stats_mean(&outcomes[ALL_RANKS].seconds, STRIDE, repeats) /
                            gsl_stats_mean(&outcomes[STRAINS].seconds, STRIDE, repeats));
    fflush(stdout);
}

/* `studies` are those of the worlds. */
static bool measure_mix(const effect_mix *mix, const GPtrArray *studies, size_t repeats,
                        uint64_t seed)
{
    bool kept = true;
    size_t total = G_N_ELEMENTS(worlds) * repeats;
    g_autofree outcome *outcomes = g_new0(outcome, (total * ANALYSES));
    for (size_t w = 0; w < G_N_ELEMENTS(worlds); w++) {
        outcome *own = outcomes + w * repeats * ANALYSES;
        for (size_t r = 0; r < repeats; r++) {
            run_repeat(&worlds[w], mix, studies->pdata[w],
                       txs_random_derive(seed, worlds[w].name, r), own + r * ANALYSES);
        }
        g_autofree char *name = g_strconcat(mix->name, ": ", worlds[w].name, NULL);
        print_row(name, own, repeats);
        kept &= check_rate(name, own, repeats);
    }
    g_autofree char *name = g_strconcat("**", mix->name, "**", NULL);
    print_row(name, outcomes, total);
    kept &= check_rate(mix->name, outcomes, total);
    return check_gain(mix, outcomes, total) && kept;
}

int main(int count, char **arguments)
{
    enum {
        SKIPPED = 77 /* as meson reads it */
    };
    size_t repeats = count > 1 ? g_ascii_strtoull(arguments[1], NULL, 10) : 0;
    if (repeats < 2) {
        fputs("Usage: calibrate_ranks REPEATS [PATTERN [SEED]]\n", stderr);
        return EXIT_FAILURE;
    }
    txs_numeric_init();
    uint64_t seed = count > 3 ? g_ascii_strtoull(arguments[3], NULL, 10) : 1;
    g_autoptr(GPtrArray) studies = g_ptr_array_new_with_free_func((GDestroyNotify)txs_study_unref);
    for (size_t w = 0; w < G_N_ELEMENTS(worlds); w++) {
        txs_study *real = txs_reference_study(worlds[w].real);
        if (real == NULL) {
            fputs("Skipped without TAXASHIFT_REFERENCE.\n", stderr);
            return SKIPPED;
        }
        g_ptr_array_add(studies, real);
    }
    puts("| World | Strains | Genera | Families | All ranks | Over the best rank | Time over that "
         "of strains |\n| --- | --- | --- | --- | --- | --- | --- |");
    bool kept = true;
    for (const effect_mix *mix = mixes; mix < mixes + G_N_ELEMENTS(mixes); mix++) {
        if (count < 3 || g_regex_match_simple(arguments[2], mix->name, 0, 0)) {
            kept &= measure_mix(mix, studies, repeats, seed);
        }
    }
    return kept ? EXIT_SUCCESS : EXIT_FAILURE;
}
