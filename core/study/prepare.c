#include "core/study/prepare.h"

#include "core/base/notices.h"
#include "core/study/time_terms.h"

void txs_prepared_free(txs_prepared *prepared)
{
    g_clear_pointer(&prepared->recipe, txs_recipe_free);
    g_clear_pointer(&prepared->panel, txs_panel_free);
    g_free(prepared->time.knots);
    g_free(prepared->time_shares);
    g_free(prepared->own_shares);
    g_free(prepared);
}

static void report_visits(const txs_study *study, const txs_panel *panel, GPtrArray *notices)
{
    g_autoptr(GPtrArray) lone = g_ptr_array_new();
    size_t steps = 0;
    size_t visits = 0;
    for (size_t i = 0; i < panel->num_series; i++) {
        const txs_series *series = &panel->series[i];
        if (series->num_visits == 1) {
            g_ptr_array_add(lone, study->subjects[series->subject]);
        }
        steps += (size_t)(series->steps[series->num_visits - 1] - series->steps[0]) + 1;
        visits += series->num_visits;
    }
    txs_notices_add_list(notices, "single_sample_subjects", lone,
                         "Subjects sampled at one step only cannot train the model");
    if (2 * visits < steps) {
        txs_notices_add(notices, "mostly_interpolated",
                        "With a step of %g, %.0f%% of the steps have no sample. They fill in lags "
                        "only, so the timing of an effect is less certain than its size.",
                        panel->step, 100 * (1 - (double)visits / (double)steps));
    }
}

txs_prepared *txs_prepare_panel(const txs_study *study, const txs_prepare_options *options,
                                txs_control control, GPtrArray *notices, GError **error)
{
    g_autoptr(txs_prepared) prepared = g_new0(txs_prepared, 1);
    txs_control half = txs_control_part(control, 0.5);
    prepared->recipe = txs_recipe_learn(study, options, half, notices, error);
    if (prepared->recipe == NULL) {
        return NULL;
    }
    g_autofree double *until = g_new(double, study->num_subjects);
    for (size_t s = 0; s < study->num_subjects; s++) {
        until[s] = options->until;
    }
    txs_window window = {options->subjects, until};
    prepared->panel = txs_recipe_apply(prepared->recipe, study, window, half, notices, error);
    if (prepared->panel == NULL) {
        return NULL;
    }
    if (txs_panel_num_rows(prepared->panel) == 0) {
        txs_add_fault(error, TXS_FIELD("prepare"), "no_training_rows",
                      "No subject has samples at two steps of %g, so there is nothing to learn "
                      "from. The method needs repeated samples of the same subjects.",
                      prepared->panel->step);
        return NULL;
    }
    report_visits(study, prepared->panel, notices);
    return g_steal_pointer(&prepared);
}

txs_prepared *txs_prepare(const txs_study *study, const txs_prepare_options *options,
                          const bool *contrast, txs_control control, GPtrArray *notices,
                          GError **error)
{
    txs_prepared *prepared = txs_prepare_panel(study, options, control, notices, error);
    if (prepared != NULL) {
        txs_time_terms_choose(prepared, contrast);
    }
    return prepared;
}

long txs_series_first_change(const txs_panel *panel, const txs_series *series, const bool *contrast)
{
    for (long step = series->steps[0] + 1; step <= series->steps[series->num_visits - 1]; step++) {
        const double *exposure = txs_series_exposure(panel, series, step);
        for (size_t d = 0; d < panel->num_interventions; d++) {
            if ((contrast == NULL || contrast[d]) && exposure[d] != series->exposure[d]) {
                return step;
            }
        }
    }
    return G_MAXLONG;
}

bool txs_series_is_exposed(const txs_panel *panel, const txs_series *series, const bool *contrast)
{
    return txs_series_first_change(panel, series, contrast) != G_MAXLONG;
}

size_t txs_series_default_origin(const txs_panel *panel, const txs_series *series)
{
    g_autofree bool *has_off = g_new(bool, panel->num_interventions);
    for (size_t d = 0; d < panel->num_interventions; d++) {
        has_off[d] = panel->inputs[d].min == 0 || !panel->inputs[d].continuous;
    }
    long first_change = txs_series_first_change(panel, series, has_off);
    if (first_change == G_MAXLONG) {
        return (series->num_visits - 1) / 2;
    }
    size_t visit = 0;
    while (series->steps[visit + 1] < first_change) {
        visit++;
    }
    return visit;
}
