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

bool txs_learner_needs_grid(const txs_learner *learner)
{
    return learner->forecast == NULL;
}

double txs_shape_terms(txs_shape shape)
{
    const size_t usual_terms = 60;
    return (double)MIN(usual_terms * (1 + shape.covariates) * (1 + shape.interventions) +
                           shape.further_terms,
                       MIN(shape.rows, TXS_MOST_TERMS));
}

void txs_model_free(txs_model *model)
{
    if (model != NULL) {
        model->learner->free(model);
    }
}

txs_training txs_training_of(const txs_design *design, const txs_model_options *options,
                             uint64_t seed)
{
    return (txs_training){design->panel, options, &design->drift_steps, seed, NULL, design};
}

txs_model *txs_train(const txs_training *training, txs_control control, GError **error)
{
    g_autoptr(txs_model) model = NULL;
    bool fitted = training->options->learner->fit(training, control, &model, error);
    return fitted ? g_steal_pointer(&model) : NULL;
}

bool txs_trains_on(const txs_training *training, size_t series)
{
    return training->panel->series[series].num_visits > 1 &&
           (training->members == NULL || training->members[series]);
}
