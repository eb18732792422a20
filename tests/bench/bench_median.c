/* Whether our own quantile earns its keep against GSL's: a median per sample of a large study, as
 * in its preparation. Fails if ours is not twice as fast. */
#include "core/base/random.h"
#include "tests/bench/unit.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    TAXA = 2000,
    SAMPLES = 10000,
    DISTINCT_SAMPLES = 50, /* too many for the processor to learn their branches */
    REPEATS = 3,
};

static void our_median(double *values, size_t count)
{
    values[0] = txs_quantile(values, count, 0.5);
}

static void library_median(double *values, size_t count)
{
    values[0] = gsl_stats_median(values, 1, count);
}

static double seconds_of(void (*routine)(double *, size_t), const double *samples)
{
    double best = INFINITY;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        double start = txs_processor_time();
        for (size_t i = 0; i < SAMPLES; i++) {
            double values[TAXA];
            memcpy(values, samples + i % DISTINCT_SAMPLES * TAXA, sizeof values);
            routine(values, TAXA);
        }
        best = fmin(best, txs_processor_time() - start);
    }
    return best;
}

int main(void)
{
    txs_numeric_init();
    g_autoptr(gsl_rng) stream = txs_random_new(1, "amounts", 0);
    g_autofree double *samples = txs_zeros((size_t)DISTINCT_SAMPLES * TAXA);
    for (size_t k = 0; k < (size_t)DISTINCT_SAMPLES * TAXA; k++) {
        samples[k] = gsl_ran_lognormal(stream, 4, 2);
    }
    double unit = txs_benchmark_unit();
    double ours = seconds_of(our_median, samples);
    double library = seconds_of(library_median, samples);
    printf("Medians take %.1f units, and GSL's %.1f: %.1f times as long.\n", ours / unit,
           library / unit, library / ours);
    return library > 2 * ours ? EXIT_SUCCESS : EXIT_FAILURE;
}
