/* The host job on 40 subjects with five visits each, from a few measurements to a metabolome. Fails
 * if it misses a target. */
#include "tests/bench/unit.h"
#include "tests/calibration/plans.h"
#include "tests/support/host.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const struct {
    size_t measurements;
    size_t taxa;
    double missing;
    double most_units;
} cases[] = {{10, 200, 0, 3}, {300, 2000, 0, 100}, {3000, 2000, 0, 500}, {3000, 2000, 0.3, 800}};

static txs_study *draw_study(size_t measurements, size_t taxa, double missing)
{
    txs_trial_settings settings = txs_trial_defaults();
    settings.taxa = taxa;
    settings.min_depth = 1e5;
    settings.max_depth = 2e5;
    g_autoptr(txs_trial) trial = txs_trial_new(&settings, 1);
    const trial_plan plan = {.subjects = 40,
                             .treated = 20,
                             .visits = LIST(0, 7, 14, 28, 56),
                             .starts = LIST(0),
                             .lengths = LIST(28)};
    txs_study *study = run_trial(trial, &plan, &(trial_strains){0});
    size_t rows = study->num_samples;
    study->measurements = g_new(txs_measurements, 1);
    *study->measurements =
        (txs_measurements){TXS_MEASURED_BY_SAMPLE,
                           rows,
                           g_memdup2(study->sample_subjects, rows * sizeof(size_t)),
                           g_memdup2(study->sample_times, rows * sizeof(double)),
                           measurements,
                           g_new(txs_covariate, measurements)};
    g_autoptr(gsl_rng) stream = txs_random_new(1, "measurements", 0);
    for (size_t c = 0; c < measurements; c++) {
        double *values = txs_zeros(rows);
        for (size_t row = 0; row < rows; row++) {
            values[row] =
                gsl_ran_bernoulli(stream, missing) ? NAN : gsl_ran_lognormal(stream, 0, 1);
        }
        study->measurements->columns[c] =
            (txs_covariate){g_strdup_printf("m%zu", c), values, NULL, 0};
    }
    return study;
}

int main(void)
{
    txs_numeric_init();
    double unit = txs_benchmark_unit();
    bool met = true;
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        g_autoptr(txs_study) study =
            draw_study(cases[k].measurements, cases[k].taxa, cases[k].missing);
        txs_host host = txs_test_host(study);
        g_autoptr(json_t) spec = txs_test_members("'type': 'host', 'dataset': 'study'");
        g_autoptr(GError) error = NULL;
        double start = txs_processor_time();
        txs_job_run_to_text(spec, &host, &error);
        g_assert_no_error(error);
        double seconds = txs_processor_time() - start;
        printf("%zu measurements, %.0f%% missing, by %zu taxa take %.1f units (%.2f s), against a "
               "target of %g.\n",
               cases[k].measurements, 100 * cases[k].missing, cases[k].taxa, seconds / unit,
               seconds, cases[k].most_units);
        met &= seconds / unit <= cases[k].most_units;
    }
    return met ? EXIT_SUCCESS : EXIT_FAILURE;
}
