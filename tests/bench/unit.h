/* The benchmarks' unit of time, which makes figures from different machines comparable. */
#pragma once

#include "core/base/numeric.h"

#include <glib.h>
#include <time.h>

/* The processor time of this process so far, in seconds. */
static inline double txs_processor_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The processor time of one GFLOP of dgemm: the best of five, so that noise flatters no result. */
static inline double txs_benchmark_unit(void)
{
    const size_t size = 1000;
    g_autofree double *factor = g_new(double, (size * size));
    g_autofree double *product = g_new0(double, (size * size));
    for (size_t i = 0; i < size * size; i++) {
        factor[i] = (double)(i % 7);
    }
    double best = G_MAXDOUBLE;
    for (int repeat = 0; repeat < 5; repeat++) {
        double start = txs_processor_time();
        txs_multiply(size, size, size, TXS_PLAIN(factor, size), TXS_PLAIN(factor, size), 0, product,
                     size);
        double elapsed = txs_processor_time() - start;
        best = MIN(best, elapsed);
    }
    return best / 2;
}
