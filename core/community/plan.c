#include "core/community/plan.h"

#include "core/base/numeric.h"
#include "core/select/evidence.h"
#include "core/select/multiplicity.h"

#include <math.h>
#include <string.h>

bool txs_community_plan_is_cut(const txs_community_plan *plan)
{
    bool cut = plan->change.cut;
    for (size_t v = 0; v < plan->visits->len; v++) {
        cut |= g_array_index(plan->visits, txs_visit, v).cut;
    }
    return cut;
}

static void review_plan(const txs_community_plan *plan, GPtrArray *notices)
{
    const double worrying_share = 0.05;
    double without = plan->evened.share_without_tip;
    if (without > 0) {
        txs_diagnose(notices, without > worrying_share ? TXS_WARNING : TXS_NOTE, TXS_NOWHERE,
                     "reads_without_tip",
                     "%.2g%% of the reads belong to taxa that the tree lacks. They have no part in "
                     "%sFaith's diversity.",
                     100 * without, plan->space.distance->on_tree ? "the distances or in " : "");
    }
    if (txs_community_plan_is_cut(plan)) {
        txs_note(notices, "subjects_drawn",
                 "Where a side has over %d samples at a visit, R² and the permutation tests take "
                 "that many, from subjects drawn at random.",
                 TXS_MOST_PER_SIDE);
    }
}

txs_community_plan *txs_community_plan_new(txs_analysis_options options,
                                           const txs_distance *distance, size_t permutations,
                                           txs_control control, GPtrArray *notices, GError **error)
{
    g_autoptr(txs_community_plan) plan = g_new0(txs_community_plan, 1);
    plan->space = (txs_space){distance, &plan->evened};
    plan->permutations = permutations;
    txs_control third = txs_control_part(control, 1.0 / 3);
    options.mirrors = false;
    plan->analysis = txs_selection_plan(options, third, notices, error);
    const txs_design *design = plan->analysis != NULL ? plan->analysis->design : NULL;
    if (design == NULL || !txs_evened_init(&plan->evened, design, third, notices, error) ||
        !txs_deep_sides_init(&plan->sides, design, &plan->evened, txs_control_part(control, 0),
                             error)) {
        return NULL;
    }
    plan->visits = txs_visits_of(design, &plan->evened, &plan->sides);
    if (!txs_change_test_init(&plan->change, design, &plan->evened, &plan->sides, plan->visits,
                              permutations, third, error)) {
        return NULL;
    }
    review_plan(plan, notices);
    return g_steal_pointer(&plan);
}

void txs_community_plan_free(txs_community_plan *plan)
{
    txs_change_test_clear(&plan->change);
    g_clear_pointer(&plan->visits, g_array_unref);
    txs_sides_clear(&plan->sides);
    txs_evened_clear(&plan->evened);
    g_clear_pointer(&plan->analysis, txs_analysis_free);
    g_free(plan);
}

/* The visits' separations come first, and then the change test's contrasts. */
size_t txs_community_num_tasks(const txs_community_plan *plan)
{
    return plan->visits->len + plan->change.contrasts->len;
}

static size_t output_size(const txs_community_plan *plan, size_t task)
{
    return task < plan->visits->len ? sizeof(txs_separation)
                                    : txs_change_test_width(&plan->change) * sizeof(double);
}

GBytes *txs_community_run_task(const txs_community_plan *plan, size_t task, txs_control control,
                               GError **error)
{
    size_t visits = plan->visits->len;
    size_t size = output_size(plan, task);
    g_autofree void *output = g_malloc0(size);
    bool done = task < visits
                    ? txs_separation_at(output, &g_array_index(plan->visits, txs_visit, task),
                                        plan->analysis->design, plan->space, plan->permutations,
                                        control, error)
                    : txs_change_test_run(&plan->change, task - visits, output, control, error);
    txs_control_advance(control, 1);
    return done ? g_bytes_new_take(g_steal_pointer(&output), size) : NULL;
}

bool txs_community_read_tasks(const txs_community_plan *plan, GBytes *const *outputs,
                              txs_separation *separations, double *change_p, GError **error)
{
    size_t visits = plan->visits->len;
    g_autofree const double **statistics = g_new(const double *, plan->change.contrasts->len);
    g_autofree double *p_values = txs_zeros(visits);
    for (size_t task = 0; task < txs_community_num_tasks(plan); task++) {
        if (g_bytes_get_size(outputs[task]) != output_size(plan, task)) {
            return txs_fail(error, TXS_ERROR_CORRUPT, "The output of task %zu is damaged.", task);
        }
        const void *data = g_bytes_get_data(outputs[task], NULL);
        if (task < visits) {
            memcpy(&separations[task], data, sizeof(txs_separation));
            p_values[task] = separations[task].p;
        } else {
            statistics[task - visits] = data;
        }
    }
    if (visits > 0) {
        g_autofree double *q_values = txs_zeros(visits);
        txs_q_values(p_values, visits, q_values);
        for (size_t v = 0; v < visits; v++) {
            separations[v].q = q_values[v];
        }
    }
    *change_p = txs_change_test_p(&plan->change, statistics);
    return true;
}
