#include "tests/support/measured.h"

#include "core/base/numeric.h"
#include "core/base/random.h"

#include <math.h>

txs_measurements *txs_test_measure(txs_study *study, txs_measured_by by, const char *times,
                                   const char *names)
{
    g_auto(GStrv) days = g_strsplit(times != NULL ? times : "nan", " ", -1);
    g_auto(GStrv) columns = g_strsplit(names, " ", -1);
    size_t each = g_strv_length(days);
    size_t most = by == TXS_MEASURED_BY_SAMPLE ? study->num_samples : study->num_subjects * each;
    txs_measurements *table = study->measurements = g_new(txs_measurements, 1);
    *table = (txs_measurements){by,
                                0,
                                g_new(size_t, most),
                                txs_zeros(most),
                                g_strv_length(columns),
                                g_new(txs_covariate, g_strv_length(columns))};
    for (size_t i = 0; i < most; i++) {
        size_t row = table->num_rows;
        bool sampled = by == TXS_MEASURED_BY_SAMPLE;
        table->subjects[row] = sampled ? study->sample_subjects[i] : i / each;
        table->times[row] = sampled ? study->sample_times[i] : g_ascii_strtod(days[i % each], NULL);
        table->num_rows += row == 0 || table->subjects[row] != table->subjects[row - 1] ||
                           table->times[row] != table->times[row - 1];
    }
    for (size_t c = 0; c < table->num_columns; c++) {
        table->columns[c] =
            (txs_covariate){g_strdup(columns[c]), txs_zeros(table->num_rows), NULL, 0};
    }
    return table;
}

void txs_test_add_noise(txs_measurements *table, double sd, uint64_t seed)
{
    g_autoptr(gsl_rng) stream = txs_random_new(seed, "measurements", 0);
    for (size_t c = 0; c < table->num_columns; c++) {
        for (size_t row = 0; row < table->num_rows; row++) {
            table->columns[c].values[row] += gsl_ran_gaussian(stream, sd);
        }
    }
}
