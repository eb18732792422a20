/* Prints the benchmarks' unit in seconds, and the BLAS kernel that it was measured with. */
#include "tests/bench/unit.h"

#include <cblas.h>
#include <stdio.h>

int main(void)
{
    txs_numeric_init();
    printf("%.6f %s\n", txs_benchmark_unit(), openblas_get_corename());
    return 0;
}
