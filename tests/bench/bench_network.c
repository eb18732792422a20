/* The network job on 10 subjects with 30 visits each. Fails if it misses a target. */
#include "core/simulate/ecosystem.h"
#include "tests/bench/unit.h"
#include "tests/support/host.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const struct {
    size_t taxa;
    int repeats;
    double most_units;
} cases[] = {{20, 5, 25}, {200, 1, 2500}};

static double seconds_for(size_t taxa, int repeats)
{
    g_autoptr(GError) error = NULL;
    txs_ecosystem_settings settings = txs_ecosystem_defaults();
    settings.density *= (double)settings.taxa / (double)taxa;
    settings.taxa = taxa;
    g_auto(txs_ecosystem) ecosystem;
    txs_ecosystem_init(&ecosystem, &settings, 1, (txs_control){0}, &error);
    g_assert_no_error(error);
    txs_host host = txs_test_host(ecosystem.study);
    double best = INFINITY;
    for (int repeat = 0; repeat < repeats; repeat++) {
        g_autoptr(json_t) spec = txs_test_members("'type': 'network', 'dataset': 'study'");
        json_object_set_new(spec, "taxa", txs_json_size(taxa));
        g_auto(txs_output) output = {0};
        double start = txs_processor_time();
        txs_job_run(spec, &host, (txs_control){0}, &output, &error);
        g_assert_no_error(error);
        best = fmin(best, txs_processor_time() - start);
    }
    return best;
}

int main(void)
{
    txs_numeric_init();
    double unit = txs_benchmark_unit();
    bool met = true;
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        double seconds = seconds_for(cases[k].taxa, cases[k].repeats);
        printf("%zu taxa take %.1f units (%.2f s), against a target of %g.\n", cases[k].taxa,
               seconds / unit, seconds, cases[k].most_units);
        met &= seconds / unit <= cases[k].most_units;
    }
    return met ? EXIT_SUCCESS : EXIT_FAILURE;
}
