#include "core/design/sampling.h"

#include "core/base/numeric.h"
#include "core/study/grid.h"

enum {
    FEW_VISITS = 3,
    FEW_ROWS = 20,
};

double txs_interpolated_share(const txs_panel *panel, double step)
{
    double steps = 0;
    double visited = 0;
    for (const txs_series *own = panel->series; own < panel->series + panel->num_series; own++) {
        for (size_t v = 0; v < own->num_visits; v++) {
            double gap = v > 0 ? txs_nearest_step(own->times[v], step) -
                                     txs_nearest_step(own->times[v - 1], step)
                               : 1;
            steps += gap;
            visited += gap > 0;
        }
    }
    return steps > 0 ? 1 - visited / steps : 0;
}

bool txs_review_grid(const txs_study *study, const txs_panel *panel, GPtrArray *notices,
                     GError **error)
{
    if (txs_panel_num_rows(panel) == 0) {
        g_autofree char *times =
            panel->step > 0 ? g_strdup_printf("steps of %g", panel->step) : g_strdup("times");
        return txs_add_fault(error, TXS_FIELD("prepare"), "no_training_rows",
                             "No subject has samples at two %s, so there is nothing to learn "
                             "from. The method needs repeated samples of the same subjects.",
                             times);
    }
    g_autoptr(GPtrArray) lone = g_ptr_array_new();
    for (size_t i = 0; i < panel->num_series; i++) {
        if (panel->series[i].num_visits == 1) {
            g_ptr_array_add(lone, study->subjects[panel->series[i].subject]);
        }
    }
    txs_diagnose_names(notices, TXS_NOTE, "single_sample_subjects", lone,
                       "Subjects with one visit only cannot train the model");
    double share = panel->step > 0 ? txs_interpolated_share(panel, panel->step) : 0;
    if (share > TXS_MOSTLY_INTERPOLATED) {
        txs_warn(notices, "mostly_interpolated",
                 "With a step of %g, %.0f%% of the steps have no sample, so a forecast's lags "
                 "are mostly filled in.",
                 panel->step, 100 * share);
    }
    return true;
}

double txs_median_visits(const txs_panel *panel)
{
    g_autofree double *visits = txs_zeros(panel->num_series);
    for (size_t i = 0; i < panel->num_series; i++) {
        visits[i] = (double)panel->series[i].num_visits;
    }
    return panel->num_series > 0 ? txs_quantile(visits, panel->num_series, 0.5) : 0;
}

void txs_review_sampling(const txs_panel *panel, double step, GPtrArray *findings)
{
    size_t rows = txs_panel_num_rows(panel);
    double median = txs_median_visits(panel);
    double interpolated = txs_interpolated_share(panel, step);
    if (panel->num_series == 1) {
        txs_diagnose(findings, TXS_WARNING, TXS_NOWHERE, "one_subject",
                     "Only one subject was sampled repeatedly. A model can describe and forecast "
                     "it, but nothing says whether another would respond alike.");
    }
    if (rows > 0 && median <= FEW_VISITS) {
        txs_diagnose(findings, TXS_WARNING, TXS_NOWHERE, "few_visits",
                     "The typical subject has only %g visits. That can show whether taxa changed, "
                     "but hardly when they began or recovered.",
                     median);
    } else if (rows > 0 && rows < FEW_ROWS) {
        txs_diagnose(findings, TXS_WARNING, TXS_NOWHERE, "few_rows",
                     "Only %zu visits can train the model, so only large effects can be found.",
                     rows);
    }
    if (interpolated > TXS_MOSTLY_INTERPOLATED) {
        txs_diagnose(findings, TXS_NOTE, TXS_NOWHERE, "mostly_interpolated",
                     "With a step of %g, %.0f%% of the steps have no sample. Selections and "
                     "what-ifs use the real times, but not with the boosted learners.",
                     step, 100 * interpolated);
    }
}
