#include "api/analysis/selection.h"

enum {
    DEFAULT_HORIZON = 4
};

static void read_moderator(txs_select_setup *select, const json_t *moderator, GError **error)
{
    txs_question *question = &select->question;
    const txs_study *study = question->study;
    gssize index = txs_covariate_read(txs_json_get_text(moderator, "covariate"), study,
                                      "moderator.covariate", error);
    if (index < 0) {
        return;
    }
    question->moderator = &study->covariates[index];
    for (size_t side = 0; side < 2; side++) {
        const json_t *value = json_array_get(json_object_get(moderator, "values"), side);
        question->moderator_values[side] =
            txs_covariate_value_read(value, question->moderator, "moderator.values", error);
    }
    if (question->moderator_values[0] == question->moderator_values[1]) {
        txs_add_fault(error, TXS_FIELD("moderator.values"), "repeated",
                      "moderator.values must be two different values.");
    }
    question->num_scenarios = 4;
    size_t size = (question->horizon * study->num_interventions + 1) * sizeof(double);
    for (size_t s = 0; s < 4; s++) {
        if (s >= 2) {
            select->scenarios[s].exposure = g_memdup2(select->scenarios[s - 2].exposure, size);
        }
        select->scenarios[s].covariates = txs_own_covariates(study);
        select->scenarios[s].covariates[index] = question->moderator_values[s < 2];
    }
}

static bool read_question(txs_select_setup *select, const json_t *spec, GError **error)
{
    const txs_study *study = select->setup.study;
    select->fdr = txs_json_get_number(spec, "fdr");
    select->shift = json_is_true(json_object_get(spec, "shift"));
    select->question = (txs_question){.study = study,
                                      .prepare = &select->setup.prepare,
                                      .model = &select->setup.model,
                                      .scenarios = select->scenarios,
                                      .num_scenarios = 2,
                                      .horizon = txs_json_get_size(spec, "horizon"),
                                      .group = txs_group_read(spec, study, error),
                                      .splits = txs_json_get_size(spec, "splits"),
                                      .seed = select->setup.seed};
    g_autofree char **names = txs_intervention_names(study);
    const char *fields[] = {"treated", "control"};
    for (size_t s = 0; s < 2; s++) {
        select->scenarios[s].exposure = txs_exposure_read(
            json_object_get(spec, fields[s]), names, select->question.horizon, fields[s], error);
    }
    const json_t *moderator = json_object_get(spec, "moderator");
    if (json_is_object(moderator)) {
        read_moderator(select, moderator, error);
    }
    return *error == NULL;
}

bool txs_select_setup_read(txs_select_setup *select, const json_t *spec, const txs_host *host,
                           GError **error)
{
    *select = (txs_select_setup){0};
    return txs_setup_read(&select->setup, spec, host, error) && read_question(select, spec, error);
}

static void add_moderator_to_covariates(json_t *spec)
{
    json_t *name = json_object_get(json_object_get(spec, "moderator"), "covariate");
    json_t *covariates = json_object_get(json_object_get(spec, "prepare"), "covariates");
    for (size_t i = 0; i < json_array_size(covariates); i++) {
        if (json_equal(json_array_get(covariates, i), name)) {
            return;
        }
    }
    if (name != NULL) {
        json_array_append(covariates, name);
    }
}

bool txs_select_setup_check(txs_select_setup *select, json_t *spec, const txs_host *host,
                            GError **error)
{
    *select = (txs_select_setup){0};
    size_t listed = MAX(txs_scenario_length(json_object_get(spec, "treated")),
                        txs_scenario_length(json_object_get(spec, "control")));
    txs_horizon_fill_in(spec, listed, DEFAULT_HORIZON);
    add_moderator_to_covariates(spec);
    txs_setup_check(&select->setup, spec, host, error);
    const txs_study *study = select->setup.study;
    if (study == NULL) {
        return false;
    }
    if (txs_group_is_undecided(spec, study)) {
        txs_add_fault(error, TXS_FIELD("group"), "group_undecided",
                      "The metadata has the column %s. Subjects that live together are not "
                      "independent, and would give false findings. Set group to \"%s\", or to null "
                      "if the subjects are independent.",
                      study->suspected_group, study->suspected_group);
        txs_error_offer(*error, (const char *[]){study->suspected_group, NULL});
    }
    if (!read_question(select, spec, error)) {
        return false;
    }
    const txs_covariate *group = select->question.group;
    json_object_set_new(spec, "group", group != NULL ? json_string(group->name) : json_null());
    return true;
}

void txs_select_setup_clear(txs_select_setup *select)
{
    txs_setup_clear(&select->setup);
    for (size_t s = 0; s < G_N_ELEMENTS(select->scenarios); s++) {
        txs_scenario_clear(&select->scenarios[s]);
    }
}

txs_cost txs_select_cost(const txs_select_setup *select, txs_shape shape)
{
    const double copies_of_effects = 4;
    const double paths_at_once = 64;
    const double operations_per_forecast = 500;
    const txs_question *question = &select->question;
    txs_cost cost = txs_setup_cost(&select->setup, shape, 2 * question->splits);
    double cells = (double)question->horizon * (double)shape.taxa;
    double splits = (double)question->splits;
    cost.bytes += sizeof(double) * cells * (copies_of_effects * 2 * splits + paths_at_once);
    cost.bytes += sizeof(double) *
                  (double)((question->model->lags.abundance + 2) * shape.subjects * shape.taxa);
    cost.operations += operations_per_forecast * cells * splits *
                       (double)(shape.subjects * question->num_scenarios);
    return cost;
}
