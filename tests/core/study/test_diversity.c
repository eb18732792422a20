#include "core/base/random.h"
#include "core/study/diversity.h"
#include "tests/support/support.h"

#include <math.h>

/* The slow twin draws the reads, without replacement. */
START_TEST(expected_diversity_is_the_mean_over_rarefactions)
{
    enum {
        TAXA = 40,
        DRAWS = 600
    };
    const double shares[] = {0.02, 0.3, 0.9, 1};
    g_autoptr(gsl_rng) stream = txs_random_new(1, "diversity", (uint64_t)_i);
    double counts[TAXA];
    unsigned total = 0;
    for (size_t j = 0; j < TAXA; j++) {
        counts[j] = ceil(exp(7 * gsl_rng_uniform(stream)));
        total += (unsigned)counts[j];
    }
    unsigned depth = (unsigned)(shares[_i] * total);
    double richness = 0;
    double shannon = 0;
    for (int draw = 0; draw < DRAWS; draw++) {
        unsigned left = total;
        unsigned wanted = depth;
        for (size_t j = 0; j < TAXA; j++) {
            left -= (unsigned)counts[j];
            unsigned kept =
                wanted > 0 ? gsl_ran_hypergeometric(stream, (unsigned)counts[j], left, wanted) : 0;
            wanted -= kept;
            richness += kept > 0;
            shannon -= kept > 0 ? kept / (double)depth * log(kept / (double)depth) : 0;
        }
    }
    ck_assert_double_eq_tol(txs_expected_richness(counts, NULL, TAXA, depth / (double)total),
                            richness / DRAWS, 0.25);
    ck_assert_double_eq_tol(txs_expected_shannon(counts, TAXA, depth / (double)total),
                            shannon / DRAWS, 0.008);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, expected_diversity_is_the_mean_over_rarefactions, 0, 4);
}
