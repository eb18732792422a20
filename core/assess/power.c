#include "core/assess/power.h"

#include "core/select/lists.h"

#include <math.h>

bool txs_power_repeat(const txs_world *world, txs_planned_analysis planned, txs_control control,
                      txs_yield *found, GError **error)
{
    txs_control silent = txs_control_part(control, 0);
    g_autoptr(txs_study) study = txs_world_study(world, silent, error);
    if (study == NULL) {
        return false;
    }
    txs_prepare_options prepare = txs_prepare_defaults();
    g_auto(txs_question) question = txs_question_as_given(study, 0);
    for (size_t lag = 0; lag < planned.horizon; lag++) {
        double time = (double)lag + 1;
        g_array_append_val(question.times, time);
    }
    txs_analysis_options options = {study,          &prepare, &question, planned.model,
                                    planned.splits, false,    1};
    g_autoptr(txs_analysis) analysis = NULL;
    g_autoptr(txs_evidence) evidence = txs_select(options, control, NULL, &analysis, error);
    g_auto(txs_lists) lists = {0};
    if (evidence == NULL || !txs_lists_init(&lists, evidence, planned.fdr, silent, error)) {
        return false;
    }
    *found = (txs_yield){.selected = (double)lists.num_selected};
    for (size_t j = 0; j < evidence->num_taxa; j++) {
        double input = world->inputs[txs_simulated_taxon(evidence->taxa[j])];
        found->power += (lists.taxa[j].direction * input > 0) / (double)world->settings.responders;
        found->false_share +=
            (lists.taxa[j].direction != 0 && input == 0) / fmax(found->selected, 1);
    }
    return true;
}
