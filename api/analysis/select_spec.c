#include "api/analysis/select_spec.h"

enum {
    DEFAULT_HORIZON = 4
};

static void read_moderator(txs_select_spec *select, const json_t *moderator, GError **error)
{
    txs_question *question = &select->question;
    const txs_study *study = select->setup.study;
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
                      "The hosts to compare must have two different values.");
    }
}

static void read_outcome(txs_select_spec *select, const json_t *spec, GError **error)
{
    const char *name = txs_json_get_text(spec, "outcome");
    select->outcome = name != NULL ? txs_outcome_kind_find(name) : &txs_outcome_abundance;
    if (select->outcome == &txs_outcome_abundance) {
        return;
    }
    select->question.shift = false;
    if (select->setup.study->scale == TXS_SCALE_TRANSFORMED) {
        txs_add_fault(error, TXS_FIELD("outcome"), "already_transformed",
                      "The dataset's values are already transformed, so they do not say whether a "
                      "taxon was detected. Import the counts or shares.");
    }
}

static bool read_question(txs_select_spec *select, const json_t *spec, GError **error)
{
    const txs_study *study = select->setup.study;
    double step = select->setup.prepare.step;
    select->fdr = txs_json_get_number(spec, "fdr");
    select->splits = txs_json_get_size(spec, "splits");
    select->setup.prepare.planned = txs_json_get_texts(spec, "taxa");
    txs_question *question = &select->question;
    *question = txs_question_new();
    question->group = txs_group_read(spec, study, error);
    question->randomised = txs_randomised_read(spec, study);
    question->shift = !json_is_false(json_object_get(spec, "shift"));
    read_outcome(select, spec, error);
    txs_times_read(spec, step, question->times);
    g_autofree char **names = txs_intervention_names(study);
    const char *fields[] = {[TXS_CONTROL] = "control", [TXS_TREATED] = "treated"};
    for (size_t s = 0; s < G_N_ELEMENTS(fields); s++) {
        txs_prescriptions_read(spec, json_object_get(spec, fields[s]), names, step, fields[s],
                               txs_question_add_scenario(question)->prescriptions, error);
    }
    const json_t *moderator = json_object_get(spec, "moderator");
    if (json_is_object(moderator)) {
        read_moderator(select, moderator, error);
    }
    return *error == NULL;
}

bool txs_select_spec_read(txs_select_spec *select, const json_t *spec, const txs_host *host,
                          GError **error)
{
    *select = (txs_select_spec){0};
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

/* The study's one intervention, or the one that the control scenario leaves, as it was given. */
static void fill_in_treated(json_t *spec, const txs_study *study, GError **error)
{
    g_autoptr(GPtrArray) left = g_ptr_array_new_null_terminated(0, NULL, true);
    for (size_t d = 0; d < study->num_interventions; d++) {
        char *name = study->interventions[d].name;
        if (study->num_interventions == 1 ||
            json_object_get(json_object_get(spec, "control"), name) == NULL) {
            g_ptr_array_add(left, name);
        }
    }
    if (left->len == 1) {
        json_object_set_new(spec, "treated", json_pack("{s:{}}", (const char *)left->pdata[0]));
        return;
    }
    g_autofree char **names = txs_intervention_names(study);
    g_autofree char *list = txs_list_examples((const char *const *)names, study->num_interventions);
    if (study->num_interventions == 0) {
        txs_add_fault(error, TXS_FIELD("treated"), "no_interventions",
                      "The dataset has no intervention. Import it with one to ask about effects.");
        return;
    }
    txs_add_fault(error, TXS_FIELD("treated"), "required",
                  "The study has several interventions: %s. Say which is the treated one and, to "
                  "compare two arms, which is the control.",
                  list);
    txs_error_offer(*error, (const char *const *)names);
}

bool txs_select_spec_check(txs_select_spec *select, json_t *spec, const txs_host *host,
                           GError **error)
{
    *select = (txs_select_spec){0};
    g_autoptr(json_t) scenarios =
        json_pack("[O*, O]", json_object_get(spec, "treated"), json_object_get(spec, "control"));
    txs_horizon_fill_in(spec, scenarios, DEFAULT_HORIZON, false);
    add_moderator_to_covariates(spec);
    txs_setup_check(&select->setup, spec, host, error);
    const txs_study *study = select->setup.study;
    if (study == NULL) {
        return false;
    }
    if (json_object_get(spec, "treated") == NULL) {
        fill_in_treated(spec, study, error);
    }
    txs_group_check(spec, study, error);
    json_object_set_new(spec, "randomised", json_boolean(txs_randomised_read(spec, study)));
    if (!read_question(select, spec, error)) {
        return false;
    }
    txs_setup_fill_in(&select->setup, spec);
    return true;
}

void txs_select_spec_clear(txs_select_spec *select)
{
    txs_setup_clear(&select->setup);
    txs_question_clear(&select->question);
}

txs_analysis_options txs_select_options(const txs_select_spec *select)
{
    const txs_setup *setup = &select->setup;
    return (txs_analysis_options){setup->study,  &setup->prepare, &select->question,
                                  &setup->model, select->splits,  true,
                                  setup->seed,   select->outcome};
}

txs_cost txs_select_cost(const txs_select_spec *select, double *cells)
{
    txs_shape shape = txs_setup_shape(&select->setup);
    double times = (double)txs_times_estimate(&select->question, &select->setup);
    *cells = times * (double)shape.taxa;
    txs_cost cost = txs_analysis_cost(&select->setup, shape, *cells, select->splits);
    /* Any other outcome is a table beside the panel, and its fit without adjustment has another. */
    if (select->outcome != &txs_outcome_abundance) {
        cost.bytes += 2 * sizeof(double) * (double)shape.rows * (double)shape.taxa;
    }
    cost.bytes += txs_names_bytes(select->setup.study, (double)shape.taxa, times + 1);
    return cost;
}
