/* Distances, Faith's diversity and the permutation tests, held against slow, obvious twins. */
#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/community/distances.h"
#include "tests/api/assess/jobs.h"
#include "tests/support/studies.h"
#include "tests/support/trees.h"
#include "tests/support/trials.h"

#include <string.h>

enum {
    TAXA = 30,
    TIPS = 26,
    READS = 400,
    MOST_SUBJECTS = 44,
};

/* Subject s has the samples 2s and 2s + 1, on days 0 and 7. */
typedef struct {
    size_t subjects;
    unsigned treated; /* a bit for each of the first 32 */
    double counts[2 * MOST_SUBJECTS][TAXA];
    txs_study *study;
} trial;

static void trial_clear(trial *own)
{
    txs_study_unref(own->study);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(trial, trial_clear)

static bool has(unsigned set, size_t member)
{
    return member < 32 && (set >> member & 1) != 0;
}

/* Every sample has the same reads, times `deeper` for the last. */
static void draw_trial(trial *own, size_t subjects, unsigned treated, unsigned deeper, int seed)
{
    *own = (trial){.subjects = subjects, .treated = treated};
    g_autoptr(gsl_rng) stream = txs_random_new((uint64_t)seed, "twins", 0);
    g_autoptr(GString) names = g_string_new(NULL);
    txs_course courses[MOST_SUBJECTS];
    size_t given = 0;
    for (size_t i = 0; i < 2 * subjects; i++) {
        double chances[TAXA];
        unsigned reads[TAXA];
        for (size_t j = 0; j < TAXA; j++) {
            bool moved = i % 2 == 1 && has(treated, i / 2) && j % 3 == 0;
            chances[j] = gsl_ran_lognormal(stream, 0.5 * moved - 0.1 * (double)j, 1.2);
        }
        gsl_ran_multinomial(stream, TAXA, READS * (i + 1 == 2 * subjects ? deeper : 1), chances,
                            reads);
        for (size_t j = 0; j < TAXA; j++) {
            own->counts[i][j] = reads[j];
        }
        g_string_append_printf(names, "%ss%02zu:%zu", i > 0 ? " " : "", i / 2, 7 * (i % 2));
        courses[given] = (txs_course){i / 2, 0, 7, 1};
        given += i % 2 == 0 && has(treated, i / 2);
    }
    own->study = txs_test_study(names->str, TXS_SCALE_COUNTS, TAXA, &own->counts[0][0]);
    own->study->tree = txs_test_tree(TIPS, true, (uint64_t)seed);
    txs_test_add_schedule(own->study, "drug", courses, given);
}

static double reads_below(const txs_tree *tree, size_t node, const double *counts)
{
    double sum = 0;
    for (size_t tip = 0; tip < tree->num_nodes; tip++) {
        for (size_t above = tip; tree->taxa[tip] != TXS_TREE_NONE && above != TXS_TREE_NONE;
             above = tree->parents[above]) {
            sum += above == node ? counts[tree->taxa[tip]] : 0;
        }
    }
    return sum;
}

static double slow_unifrac(const txs_tree *tree, const double *one, const double *other,
                           bool weighted)
{
    double differing = 0;
    double whole = 0;
    for (size_t node = 0; node < tree->num_nodes; node++) {
        double a = reads_below(tree, node, one) / txs_sum(one, TIPS);
        double b = reads_below(tree, node, other) / txs_sum(other, TIPS);
        differing += tree->lengths[node] * (weighted ? fabs(a - b) : (a > 0) != (b > 0));
        whole += weighted ? 0 : tree->lengths[node] * (a + b > 0);
        /* Lozupone's normaliser: each tip's distance from the root, times its shares. */
        for (size_t above = node;
             weighted && tree->taxa[node] != TXS_TREE_NONE && above != TXS_TREE_NONE;
             above = tree->parents[above]) {
            whole += tree->lengths[above] * (a + b);
        }
    }
    return differing / whole;
}

static double slow_distance(const trial *own, const char *name, size_t first, size_t second)
{
    const double *one = own->counts[first];
    const double *other = own->counts[second];
    if (g_str_has_suffix(name, "unifrac")) {
        return slow_unifrac(own->study->tree, one, other, strcmp(name, "weighted_unifrac") == 0);
    }
    double ratios[TAXA];
    for (size_t j = 0; j < TAXA; j++) {
        ratios[j] = log((one[j] + 0.5) / (other[j] + 0.5));
    }
    double gaps = 0;
    double unshared = 0;
    double either = 0;
    double squares = 0;
    for (size_t j = 0; j < TAXA; j++) {
        gaps += fabs(one[j] - other[j]);
        unshared += (one[j] > 0) != (other[j] > 0);
        either += one[j] + other[j] > 0;
        squares += pow(ratios[j] - txs_mean(ratios, TAXA), 2);
    }
    ck_assert(strstr("bray_curtis jaccard aitchison", name) != NULL);
    return *name == 'b' ? gaps / (2 * READS) : *name == 'j' ? unshared / either : sqrt(squares);
}

typedef struct {
    size_t count;
    double at[MOST_SUBJECTS][MOST_SUBJECTS];
} matrix;

static matrix distances_on_day_7(const trial *own, const char *name)
{
    matrix all = {.count = own->subjects};
    for (size_t s = 0; s < all.count; s++) {
        for (size_t t = 0; t < s; t++) {
            all.at[s][t] = all.at[t][s] = slow_distance(own, name, 2 * s + 1, 2 * t + 1);
        }
    }
    return all;
}

static double size_of(const matrix *all, unsigned treated, bool side)
{
    return side ? __builtin_popcount(treated) : (double)all->count - __builtin_popcount(treated);
}

static double slow_r2(const matrix *all, unsigned treated)
{
    double total = 0;
    double within = 0;
    for (size_t s = 0; s < all->count; s++) {
        for (size_t t = 0; t < s; t++) {
            double square = pow(all->at[s][t], 2);
            total += square / (double)all->count;
            within += has(treated, s) == has(treated, t)
                          ? square / size_of(all, treated, has(treated, s))
                          : 0;
        }
    }
    return 1 - within / total;
}

static txs_output run(const trial *own, const char *distance)
{
    return txs_test_job(own->study,
                        "'type': 'community', 'dataset': 'study', 'distance': '%s', "
                        "'permutations': 4999, 'prepare': {'min_prevalence': 0}",
                        distance);
}

static double on_day_7(const txs_output *output, const char *member)
{
    const json_t *row = txs_test_row(output->result, "separation", 1);
    ck_assert(json_is_number(json_object_get(row, member)));
    return txs_json_get_number(row, member);
}

/* More subjects than one tile of the fast loop holds. */
START_TEST(each_distance_and_its_r2_are_the_plain_ones)
{
    const char *name = txs_distances[_i].name;
    g_auto(trial) own;
    draw_trial(&own, MOST_SUBJECTS, 0x2d2d2d2d, 1, _i);
    g_auto(txs_output) output = run(&own, name);
    for (size_t s = 0; s < own.subjects; s++) {
        const json_t *row = txs_test_row(output.result, "samples", 2 * s + 1);
        ck_assert_double_eq_tol(txs_json_get_number(row, "from_baseline"),
                                slow_distance(&own, name, 2 * s, 2 * s + 1), 1e-10);
    }
    matrix all = distances_on_day_7(&own, name);
    ck_assert_double_eq_tol(on_day_7(&output, "r2"), slow_r2(&all, own.treated), 1e-10);
    double without = 0;
    for (size_t i = 0; i < 2 * own.subjects; i++) {
        without += txs_sum(own.counts[i] + TIPS, TAXA - TIPS) / (2.0 * MOST_SUBJECTS * READS);
    }
    ck_assert_double_eq_tol(txs_json_get_number(output.result, "share_without_tip"), without,
                            1e-12);
    ck_assert(txs_test_has_notice(output.result, "reads_without_tip"));
}
END_TEST

/* The last sample is four times as deep, so each of its reads is kept with a chance of a quarter.
 */
START_TEST(faiths_diversity_is_the_length_expected_at_the_even_depth)
{
    g_auto(trial) own;
    draw_trial(&own, 8, 0x0f, 4, _i);
    g_auto(txs_output) output = run(&own, "bray_curtis");
    const txs_tree *tree = own.study->tree;
    for (size_t i = 0; i < 16; i++) {
        double length = 0;
        for (size_t node = 0; node < tree->num_nodes; node++) {
            double missed = pow(i == 15 ? 0.75 : 0, reads_below(tree, node, own.counts[i]));
            length += tree->lengths[node] * (1 - missed);
        }
        ck_assert_double_eq_tol(
            txs_json_get_number(txs_test_row(output.result, "samples", i), "faith_pd"), length,
            1e-7);
    }
}
END_TEST

typedef double statistic(const matrix *all, unsigned treated);

/* Over all sets of as many subjects that take whole cages, and as many from each block. */
static double slow_p(const matrix *all, unsigned treated, statistic *of, size_t cage, size_t block)
{
    double reaching = 0;
    double ways = 0;
    for (unsigned other = 0; other < 1U << all->count; other++) {
        bool allowed = true;
        for (size_t s = 0; s < all->count; s++) {
            unsigned mates = ((1U << block) - 1) << s / block * block;
            allowed &= has(other, s) == has(other, s / cage * cage) &&
                       __builtin_popcount(other & mates) == __builtin_popcount(treated & mates);
        }
        ways += allowed;
        reaching += allowed && of(all, other) >= of(all, treated) - 1e-12;
    }
    return reaching / ways;
}

static const struct {
    size_t subjects;
    unsigned treated;
    size_t cage;
    size_t block;
    double least_p;
} layouts[] = {
    {10, 0x01f, 1, 10, 2.0 / 252},
    {12, 0x03f, 2, 12, 2.0 / 20},
    {12, 0x333, 1, 4, 2.0 / 216},
    {14, 0x1596, 1, 2, 2.0 / 128},
};

START_TEST(permanova_tries_all_that_the_design_allows)
{
    size_t cage = layouts[_i / 3].cage;
    size_t block = layouts[_i / 3].block;
    g_auto(trial) own;
    draw_trial(&own, layouts[_i / 3].subjects, layouts[_i / 3].treated, 1, _i);
    if (cage > 1 || block < own.subjects) {
        double *groups = txs_test_add_covariate(own.study, "group", "a b c d e f g");
        for (size_t s = 0; s < own.subjects; s++) {
            groups[s] = floor((double)s / (double)(cage > 1 ? cage : block));
        }
        own.study->group = g_strdup("group");
    }
    g_auto(txs_output) output = run(&own, "bray_curtis");
    matrix all = distances_on_day_7(&own, "bray_curtis");
    ck_assert_double_eq_tol(on_day_7(&output, "p"), slow_p(&all, own.treated, slow_r2, cage, block),
                            1e-12);
    ck_assert_double_eq_tol(on_day_7(&output, "least_p"), layouts[_i / 3].least_p, 1e-12);
}
END_TEST

static double mean_power(const matrix *all, unsigned treated, bool side, bool other, double power)
{
    double sum = 0;
    double pairs = 0;
    for (size_t k = 0; k < all->count * all->count; k++) {
        size_t s = k / all->count;
        size_t t = k % all->count;
        bool counts = s != t && has(treated, s) == side && has(treated, t) == other;
        sum += counts * pow(all->at[s][t], power);
        pairs += counts;
    }
    return sum / pairs;
}

/* The squared distance between the sides' centres, without bias, over its noise. */
static double slow_studentised(const matrix *all, unsigned treated)
{
    double count = (double)all->count;
    double noise = 0;
    for (size_t s = 0; s < all->count; s++) {
        double to_centre = txs_dot(all->at[s], all->at[s], all->count) / count -
                           mean_power(all, 0, false, false, 2) * (count - 1) / count / 2;
        noise += to_centre / pow(size_of(all, treated, has(treated, s)), 2);
    }
    return (2 * mean_power(all, treated, true, false, 2) - mean_power(all, treated, true, true, 2) -
            mean_power(all, treated, false, false, 2)) /
           noise;
}

START_TEST(unequal_arms_are_studentised)
{
    g_auto(trial) own;
    draw_trial(&own, 11, 0x007, 1, _i);
    g_auto(txs_output) output = run(&own, "aitchison");
    matrix all = distances_on_day_7(&own, "aitchison");
    ck_assert_double_eq_tol(on_day_7(&output, "p"),
                            slow_p(&all, own.treated, slow_studentised, 1, 11), 1e-12);
    ck_assert_double_eq_tol(on_day_7(&output, "least_p"), 1.0 / 165, 1e-12);
}
END_TEST

START_TEST(dispersion_compares_the_jackknifes_pseudo_values)
{
    g_auto(trial) own;
    draw_trial(&own, 10, 0x01f, 1, _i);
    g_auto(txs_output) output = run(&own, "jaccard");
    matrix all = distances_on_day_7(&own, "jaccard");
    double pseudo[10];
    for (size_t s = 0; s < 10; s++) {
        unsigned side = has(own.treated, s) ? 0x01f : 0x3e0;
        pseudo[s] = 5 * mean_power(&all, side, true, true, 1) -
                    4 * mean_power(&all, side & ~(1U << s), true, true, 1);
    }
    matrix gaps = {.count = 10};
    for (size_t k = 0; k < 100; k++) {
        gaps.at[k / 10][k % 10] = fabs(pseudo[k / 10] - pseudo[k % 10]);
    }
    ck_assert_double_eq_tol(on_day_7(&output, "dispersion_p"),
                            slow_p(&gaps, own.treated, slow_r2, 1, 10), 1e-12);
    ck_assert_double_eq_tol(on_day_7(&output, "treated_spread"), txs_mean(pseudo, 5), 1e-12);
    ck_assert_double_eq_tol(on_day_7(&output, "control_spread"), txs_mean(pseudo + 5, 5), 1e-12);
}
END_TEST

static double slow_log(const trial *own, size_t sample, size_t taxon)
{
    double log_factor = 0;
    double present = 0;
    double prevalence = 0;
    for (size_t j = 0; j < TAXA; j++) {
        double logs = 0;
        double seen = 0;
        for (size_t i = 0; i < 2 * own->subjects; i++) {
            logs += own->counts[i][j] > 0 ? log(own->counts[i][j]) : 0;
            seen += own->counts[i][j] > 0;
        }
        log_factor += own->counts[sample][j] > 0 ? log(own->counts[sample][j]) - logs / seen : 0;
        present += own->counts[sample][j] > 0;
        prevalence = j == taxon ? seen / (double)(2 * own->subjects) : prevalence;
    }
    return prevalence * asinh(own->counts[sample][taxon] / exp(log_factor / present) / 2);
}

START_TEST(without_controls_the_signs_of_the_changes_are_flipped)
{
    g_auto(trial) own;
    draw_trial(&own, 8, 0xff, 1, _i);
    g_auto(txs_output) output = run(&own, "bray_curtis");
    double changes[TAXA][8];
    for (size_t j = 0; j < TAXA; j++) {
        for (size_t s = 0; s < 8; s++) {
            changes[j][s] = slow_log(&own, 2 * s + 1, j) - slow_log(&own, 2 * s, j);
        }
    }
    double sizes[256] = {0};
    double reaching = 0;
    for (unsigned flipped = 0; flipped < 256; flipped++) {
        for (size_t j = 0; j < TAXA; j++) {
            double sum = 0;
            for (size_t s = 0; s < 8; s++) {
                sum += has(flipped, s) ? -changes[j][s] : changes[j][s];
            }
            sizes[flipped] += sum * sum;
        }
        reaching += sizes[flipped] >= sizes[0] - 1e-9;
    }
    ck_assert_double_eq_tol(txs_json_get_number(output.result, "change_p"), reaching / 256, 1e-12);
    txs_assert_member(txs_test_row(output.result, "separation", 0), "against", "'baseline'");
}
END_TEST

void txs_test_cases(TCase *cases)
{
    int distances = 0;
    while (txs_distances[distances].name != NULL) {
        distances++;
    }
    tcase_add_loop_test(cases, each_distance_and_its_r2_are_the_plain_ones, 0, distances);
    tcase_add_loop_test(cases, faiths_diversity_is_the_length_expected_at_the_even_depth, 0, 2);
    tcase_add_loop_test(cases, permanova_tries_all_that_the_design_allows, 0,
                        3 * G_N_ELEMENTS(layouts));
    tcase_add_loop_test(cases, unequal_arms_are_studentised, 0, 4);
    tcase_add_loop_test(cases, dispersion_compares_the_jackknifes_pseudo_values, 0, 4);
    tcase_add_loop_test(cases, without_controls_the_signs_of_the_changes_are_flipped, 0, 4);
}
