/* The list at all ranks, on random forests of clades, against slow and obvious twins. */
#include "core/base/random.h"
#include "core/select/lists.h"
#include "core/select/thresholds.h"
#include "core/study/clades.h"
#include "tests/support/support.h"

#include <math.h>

enum {
    COUNT = 11,
    FORESTS = 200,
};

typedef struct {
    uint32_t parents[COUNT];
    double p_values[COUNT];
} forest;

/* Half of the p-values are small, and a few are missing. */
static forest draw_forest(uint64_t seed)
{
    g_autoptr(gsl_rng) stream = txs_random_new(seed, "forest", 0);
    forest drawn;
    for (uint32_t j = 0; j < COUNT; j++) {
        uint32_t parent = j + 1 + (uint32_t)gsl_rng_uniform_int(stream, COUNT / 2);
        drawn.parents[j] = parent < COUNT ? parent : TXS_NO_PARENT;
        double p = pow(gsl_rng_uniform_pos(stream), gsl_ran_bernoulli(stream, 0.5) ? 8 : 1);
        drawn.p_values[j] = gsl_ran_bernoulli(stream, 0.05) ? NAN : p;
    }
    return drawn;
}

static bool overlaps(const forest *drawn, unsigned set)
{
    for (uint32_t j = 0; j < COUNT; j++) {
        for (uint32_t above = drawn->parents[j]; above != TXS_NO_PARENT;
             above = drawn->parents[above]) {
            if ((set >> j & set >> above & 1) != 0) {
                return true;
            }
        }
    }
    return false;
}

/* Of all sets without overlap, the one with the most evidence, as bits. */
static unsigned slow_choice(const forest *drawn)
{
    unsigned best = 0;
    double most = 0;
    for (unsigned set = 1; set < 1U << COUNT; set++) {
        double evidence = 0;
        for (size_t j = 0; j < COUNT; j++) {
            evidence += (set >> j & 1) != 0 ? log(TXS_TELLING_P / drawn->p_values[j]) : 0;
        }
        if (evidence > most && !overlaps(drawn, set)) {
            most = evidence;
            best = set;
        }
    }
    return best;
}

/* Focused BH: the largest threshold at which the false findings expected of all tests are at most
 * `fdr` of the chosen ones that pass. */
static unsigned slow_list(const forest *drawn, double fdr)
{
    unsigned chosen = slow_choice(drawn);
    unsigned listed = 0;
    for (size_t t = 0; t < COUNT; t++) {
        double tests = 0;
        unsigned passing = 0;
        for (size_t j = 0; j < COUNT; j++) {
            tests += !isnan(drawn->p_values[j]);
            passing |= drawn->p_values[j] <= drawn->p_values[t] ? chosen & 1U << j : 0;
        }
        listed |= tests * drawn->p_values[t] <= fdr * __builtin_popcount(passing) ? passing : 0;
    }
    return listed;
}

static unsigned fast_list(forest *drawn, double fdr)
{
    txs_clades clades = {.count = COUNT, .parents = drawn->parents};
    txs_taxon_facts overall[COUNT];
    for (size_t j = 0; j < COUNT; j++) {
        overall[j] = (txs_taxon_facts){.p = drawn->p_values[j]};
    }
    g_autofree double *q_values = txs_evidence_q_values(
        &(txs_evidence){.num_taxa = COUNT, .overall = overall, .clades = &clades});
    unsigned listed = 0;
    for (size_t j = 0; j < COUNT; j++) {
        listed |= q_values[j] <= fdr ? 1U << j : 0;
    }
    return listed;
}

START_TEST(the_list_is_that_of_the_focused_step_up_rule)
{
    const double rates[] = {0.01, 0.1, 0.5};
    size_t with_findings = 0;
    for (uint64_t seed = 0; seed < FORESTS; seed++) {
        forest drawn = draw_forest(seed);
        unsigned listed = fast_list(&drawn, rates[_i]);
        ck_assert(!overlaps(&drawn, listed));
        ck_assert_uint_eq(listed, slow_list(&drawn, rates[_i]));
        with_findings += listed != 0;
    }
    ck_assert_uint_gt(with_findings, FORESTS / 2);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, the_list_is_that_of_the_focused_step_up_rule, 0, 3);
}
