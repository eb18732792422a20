#include "core/model/learner.h"

#include "core/learner_table.h"

#include <string.h>

#define DECLARE(name) extern const txs_learner txs_learner_##name;
#define ADDRESS(name) &txs_learner_##name,
TXS_LEARNERS(DECLARE)
static const txs_learner *const learners[] = {TXS_LEARNERS(ADDRESS) NULL};

const txs_learner *txs_learner_find(const char *name)
{
    const txs_learner *const *row = learners;
    while (*row != NULL && strcmp((*row)->name, name) != 0) {
        row++;
    }
    return *row;
}

double txs_model_setting(const txs_model_options *options, const char *name)
{
    for (size_t i = 0; i < TXS_MAX_SETTINGS && options->settings[i].name != NULL; i++) {
        if (strcmp(options->settings[i].name, name) == 0) {
            return options->settings[i].value;
        }
    }
    g_error("the learner %s has no setting %s", options->learner->name, name);
}

void txs_model_free(txs_model *model)
{
    if (model != NULL) {
        model->learner->free(model);
    }
}

GPtrArray *txs_train(const txs_training *training, txs_control control, GError **error)
{
    g_autoptr(GPtrArray) models = g_ptr_array_new_with_free_func((GDestroyNotify)txs_model_free);
    g_ptr_array_set_size(models, (int)training->num_subsets);
    bool fitted =
        training->options->learner->fit(training, control, (txs_model **)models->pdata, error);
    return fitted ? g_steal_pointer(&models) : NULL;
}

txs_model *txs_train_on_all(txs_training training, txs_control control, GError **error)
{
    g_autofree bool *all = g_new(bool, training.panel->num_series);
    memset(all, true, training.panel->num_series);
    training.num_subsets = 1;
    training.subsets = all;
    g_autoptr(GPtrArray) models = txs_train(&training, control, error);
    return models != NULL ? g_ptr_array_steal_index(models, 0) : NULL;
}
