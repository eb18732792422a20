#include "core/assess/verdict.h"
#include "core/base/random.h"
#include "tests/support/support.h"

#include <gsl/gsl_randist.h>
#include <math.h>

/* Units differ much in their errors, and two methods are equally good on average. */
START_TEST(equal_methods_are_told_apart_one_time_in_ten)
{
    enum {
        REPEATS = 4000,
        MOST_UNITS = 30
    };
    size_t units = (size_t[]){4, 10, MOST_UNITS}[_i];
    g_autoptr(gsl_rng) stream = txs_random_new(1, "verdict", units);
    double decided = 0;
    for (size_t repeat = 0; repeat < REPEATS; repeat++) {
        double errors[2][MOST_UNITS];
        for (size_t u = 0; u < units; u++) {
            double size = gsl_ran_lognormal(stream, 0, 0.5);
            errors[0][u] = size * gsl_ran_lognormal(stream, 0, 0.2);
            errors[1][u] = size * gsl_ran_lognormal(stream, 0, 0.2);
        }
        decided +=
            txs_verdict_of(txs_error_ratio_of(errors[0], errors[1], units)) != TXS_VERDICT_UNCLEAR;
    }
    ck_assert_double_eq_tol(decided / REPEATS, 0.1, 0.025);
}
END_TEST

START_TEST(a_steady_gap_decides_and_one_unit_does_not)
{
    const double small[] = {1, 2.1, 3};
    const double large[] = {2, 4, 6.2};
    ck_assert_int_eq(txs_verdict_of(txs_error_ratio_of(small, large, 3)), TXS_VERDICT_BETTER);
    ck_assert_int_eq(txs_verdict_of(txs_error_ratio_of(large, small, 3)), TXS_VERDICT_WORSE);
    ck_assert_int_eq(txs_verdict_of(txs_error_ratio_of(small, large, 1)), TXS_VERDICT_UNCLEAR);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, equal_methods_are_told_apart_one_time_in_ten, 0, 3);
    tcase_add_test(cases, a_steady_gap_decides_and_one_unit_does_not);
}
