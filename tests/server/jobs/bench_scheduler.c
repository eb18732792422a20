/* Two workers against one, on a job that is a single task made of short inner loops. It measures
 * wall time, so it needs two idle cores. */
#include "tests/server/jobs/toy_job.h"

#include <math.h>
#include <stdio.h>

#define LOOPS 20
#define ITERATIONS 25
#define STEPS 300000
#define REPEATS 5

static bool compute(void *sums, size_t index, GError **error)
{
    (void)error;
    double value = (double)index;
    for (int i = 0; i < STEPS; i++) {
        value = sqrt(value + i);
    }
    ((double *)sums)[index] = value;
    return true;
}

static bool run_loops(toy *job, size_t index, txs_control control, GError **error)
{
    (void)job;
    (void)index;
    double sums[ITERATIONS];
    bool done = true;
    for (int i = 0; done && i < LOOPS; i++) {
        done = txs_parallel_for(control, ITERATIONS, compute, sums, error);
    }
    return done;
}

static double seconds_with(size_t workers)
{
    g_auto(toy) job = {.id = "a", .num_tasks = 1, .task = run_loops};
    g_autoptr(txs_scheduler) scheduler = toy_scheduler(workers, 0);
    gint64 start = g_get_monotonic_time();
    toy_submit(scheduler, &job);
    toy_finish(&job);
    return (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
}

START_TEST(two_workers_share_inner_loops)
{
    double one = INFINITY;
    double two = INFINITY;
    for (int i = 0; i < REPEATS; i++) {
        one = fmin(one, seconds_with(1));
        two = fmin(two, seconds_with(2));
    }
    printf("%d loops of %d iterations of %.1f ms: two workers are %.2f times faster than one\n",
           LOOPS, ITERATIONS, 1000 * one / (LOOPS * ITERATIONS), one / two);
    fflush(stdout);
    ck_assert_double_ge(one / two, 1.8);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, two_workers_share_inner_loops);
}
