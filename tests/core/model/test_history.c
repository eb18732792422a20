#include "core/model/history.h"
#include "tests/support/studies.h"
#include "tests/support/support.h"

START_TEST(a_series_that_is_its_own_time_index_lines_up)
{
    const double times[] = {0, 1, 2, 5, 6};
    g_autoptr(txs_study) study =
        txs_test_study("a:0 a:1 a:2 a:5 a:6", TXS_SCALE_TRANSFORMED, 1, times);
    txs_test_add_column(study, "clock", times);
    txs_prepare_options prepare = txs_prepare_defaults();
    prepare.step = 1;
    g_autoptr(txs_design) design = txs_test_prepare(study, prepare, NULL);
    g_autoptr(txs_history) history = txs_history_new(design->panel, (txs_lags){3, 2});
    static const struct {
        long step;
        double lags[3];
        double baseline;
    } expected[] = {
        {1, {0, 0, 0}, 0}, /* the first sample repeats */
        {2, {1, 0, 0}, 0.5},
        {5, {2, 2, 2}, 1}, /* interpolation towards the target would give 4 and 3 */
        {6, {5, 4, 3}, 2},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        txs_history_seek(history, design->panel->series, expected[i].step);
        for (size_t p = 0; p < 3; p++) {
            ck_assert_double_eq_tol(history->abundance[p], expected[i].lags[p], 1e-12);
        }
        ck_assert_double_eq_tol(history->baseline[0], expected[i].baseline, 1e-12);
        ck_assert_double_eq(history->exposure[0], (double)expected[i].step);
        ck_assert_double_eq(history->exposure[1], (double)expected[i].step - 1);
    }
}
END_TEST

START_TEST(a_forecast_step_builds_the_features_of_a_training_step)
{
    g_autoptr(txs_study) study = txs_test_trial("'taxa': 3");
    g_autoptr(txs_design) design = txs_test_prepare(study, txs_prepare_defaults(), NULL);
    const txs_series *series = &design->panel->series[20];
    g_autoptr(txs_history) pushed = txs_history_new(design->panel, (txs_lags){2, 4});
    g_autoptr(txs_history) sought = txs_history_new(design->panel, (txs_lags){2, 4});
    txs_history_seek(pushed, series, 1);
    for (long step = 1; step < 11; step++) {
        txs_history_push(pushed, series->abundance + 3 * step);
        txs_history_expose(pushed, txs_series_exposure(design->panel, series, step + 1));
        txs_history_seek(sought, series, step + 1);
        ck_assert_mem_eq(pushed->abundance, sought->abundance,
                         (size_t)(sought->covariates - sought->abundance) * sizeof(double));
    }
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, a_series_that_is_its_own_time_index_lines_up);
    tcase_add_test(cases, a_forecast_step_builds_the_features_of_a_training_step);
}
