/* The counterfactual job. It trains the fit's spec again as a model of effects, as `select` does,
 * because a model tuned for forecasts would turn a difference between the arms into an effect. */
#include "core/select/counterfactual.h"
#include "api/analysis/fit.h"
#include "api/analysis/origins.h"
#include "api/analysis/scenario.h"

#include <string.h>

enum {
    DEFAULT_HORIZON = 8,
    SHARED_SPLITS = 25,
    COSTLY_SPLITS = 5,
    VALUES_PER_ROW = 12,
};
static const double shift_fdr = 0.2; /* decides only whether many taxa moved one way */

typedef struct {
    const json_t *spec;
    json_t *fit_spec;
    txs_setup setup;
    txs_question question;
    txs_scenario *scenarios;
    size_t *against; /* [scenario] */
    GPtrArray *notices;
    txs_experiment *experiment;
    txs_origins origins;
    txs_counterfactual counterfactual;
    GArray *taxa;
} counterfactual_plan;

static void plan_free(counterfactual_plan *plan)
{
    for (size_t s = 0; s < plan->question.num_scenarios; s++) {
        txs_scenario_clear(&plan->scenarios[s]);
    }
    g_free(plan->scenarios);
    g_free(plan->against);
    g_clear_pointer(&plan->notices, g_ptr_array_unref);
    g_clear_pointer(&plan->experiment, txs_experiment_free);
    g_clear_pointer(&plan->taxa, g_array_unref);
    txs_origins_clear(&plan->origins);
    txs_setup_clear(&plan->setup);
    json_decref(plan->fit_spec);
    g_free(plan);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(counterfactual_plan, plan_free)

static const char *scenario_name(const json_t *spec, size_t index)
{
    return txs_json_get_text(json_array_get(json_object_get(spec, "scenarios"), index), "name");
}

static size_t find_scenario(const counterfactual_plan *plan, const char *name)
{
    for (size_t s = 0; s < plan->question.num_scenarios; s++) {
        if (strcmp(scenario_name(plan->spec, s), name) == 0) {
            return s;
        }
    }
    return TXS_NO_SCENARIO;
}

static double *read_overrides(const txs_setup *setup, json_t *given, const char *path,
                              GError **error)
{
    double *values = txs_own_covariates(setup->study);
    for (void *i = json_object_iter(given); i != NULL; i = json_object_iter_next(given, i)) {
        const char *name = json_object_iter_key(i);
        g_autofree char *field = g_strconcat(path, ".covariates.", name, NULL);
        gssize index = txs_covariate_read(name, setup->study, field, error);
        bool modelled = false;
        for (size_t c = 0; c < setup->prepare.num_covariates; c++) {
            modelled |= (gssize)setup->prepare.covariates[c] == index;
        }
        if (modelled) {
            values[index] = txs_covariate_value_read(
                json_object_iter_value(i), &setup->study->covariates[index], field, error);
        } else if (index >= 0) {
            txs_add_fault(error, TXS_FIELD(field), "covariate_not_modelled",
                          "The fit does not use %s. Add it to the fit's prepare.covariates.", name);
        }
    }
    return values;
}

static void read_scenario(counterfactual_plan *plan, size_t s, GError **error)
{
    const json_t *item = json_array_get(json_object_get(plan->spec, "scenarios"), s);
    g_autofree char **names = txs_intervention_names(plan->setup.study);
    g_autofree char *path = g_strdup_printf("scenarios[%zu]", s);
    g_autofree char *field = g_strconcat(path, ".interventions", NULL);
    plan->scenarios[s] = (txs_scenario){
        txs_exposure_read(json_object_get(item, "interventions"), names, plan->question.horizon,
                          field, error),
        read_overrides(&plan->setup, json_object_get(item, "covariates"), path, error)};
    if (find_scenario(plan, scenario_name(plan->spec, s)) != s) {
        txs_add_fault(error, TXS_FIELD(path), "repeated", "Two scenarios are named \"%s\".",
                      scenario_name(plan->spec, s));
    }
    const char *against = txs_json_get_text(item, "against");
    plan->against[s] = against != NULL ? find_scenario(plan, against) : 0;
    if (plan->against[s] == TXS_NO_SCENARIO) {
        txs_add_fault(error, TXS_FIELD(path), "unknown_scenario",
                      "%s is against \"%s\", but no scenario has that name.", path, against);
    }
}

/* Takes over `fit_spec`, which may be NULL after a failure. */
static counterfactual_plan *read_plan(const json_t *spec, json_t *fit_spec, const txs_host *host,
                                      GError **error)
{
    g_autoptr(counterfactual_plan) plan = g_new0(counterfactual_plan, 1);
    plan->spec = spec;
    plan->fit_spec = fit_spec;
    if (fit_spec == NULL || !txs_setup_read(&plan->setup, fit_spec, host, error)) {
        return NULL;
    }
    size_t count = json_array_size(json_object_get(spec, "scenarios"));
    plan->scenarios = g_new0(txs_scenario, count);
    plan->against = g_new0(size_t, count);
    plan->question = (txs_question){.study = plan->setup.study,
                                    .prepare = &plan->setup.prepare,
                                    .model = &plan->setup.model,
                                    .scenarios = plan->scenarios,
                                    .num_scenarios = count,
                                    .horizon = txs_json_get_size(spec, "horizon"),
                                    .group = txs_group_read(spec, plan->setup.study, error),
                                    .splits = txs_json_get_size(spec, "splits"),
                                    .seed = txs_json_get_size(spec, "seed")};
    for (size_t s = 0; s < count; s++) {
        read_scenario(plan, s, error);
    }
    txs_origins_check(spec, plan->setup.study, error);
    return *error == NULL ? g_steal_pointer(&plan) : NULL;
}

static void fill_in(json_t *spec, const counterfactual_plan *plan)
{
    const txs_study *study = plan->setup.study;
    if (json_is_null(json_object_get(spec, "splits"))) {
        bool cheap = plan->setup.model.learner->shares_work;
        json_object_set_new(spec, "splits", json_integer(cheap ? SHARED_SPLITS : COSTLY_SPLITS));
    }
    if (json_object_get(spec, "group") == NULL) {
        /* A column that may be a cage only widens the bounds, so it is safe to assume. */
        const char *group = study->group != NULL ? study->group : study->suspected_group;
        bool known = group != NULL && txs_study_find_covariate(study, group) >= 0;
        json_object_set_new(spec, "group", known ? json_string(group) : json_null());
    }
    for (size_t s = 0; s < plan->question.num_scenarios; s++) {
        json_object_set_new(json_array_get(json_object_get(spec, "scenarios"), s), "against",
                            json_string(scenario_name(spec, plan->against[s])));
    }
}

static bool check(json_t *spec, const txs_host *host, txs_cost *cost, GError **error)
{
    const double operations_per_forecast = 500;
    const json_t *scenarios = json_object_get(spec, "scenarios");
    size_t listed = 0;
    for (size_t s = 0; s < json_array_size(scenarios); s++) {
        size_t length =
            txs_scenario_length(json_object_get(json_array_get(scenarios, s), "interventions"));
        listed = MAX(listed, length);
    }
    size_t horizon = txs_horizon_fill_in(spec, listed, DEFAULT_HORIZON);
    g_autoptr(counterfactual_plan) plan =
        read_plan(spec, txs_fit_reference_check(spec, host, cost, error), host, error);
    if (plan == NULL) {
        return false;
    }
    fill_in(spec, plan);
    txs_shape shape = txs_setup_shape(&plan->setup);
    size_t halves = 2 * txs_json_get_size(spec, "splits");
    double steps = (double)(json_array_size(scenarios) * horizon);
    double cells = steps * (double)shape.taxa;
    double subjects = (double)txs_origins_check(spec, plan->setup.study, error);
    *cost = txs_setup_cost(&plan->setup, shape, halves + 1);
    cost->bytes += sizeof(double) * (2 * cells * (subjects + (double)halves) +
                                     (double)(plan->setup.study->num_samples * shape.taxa));
    cost->operations += operations_per_forecast * cells * subjects * (double)halves;
    size_t taxa = json_array_size(json_object_get(spec, "taxa"));
    return txs_result_size_check(2 * VALUES_PER_ROW * (taxa > 0 ? steps * (double)taxa : cells),
                                 "List fewer taxa or scenarios, or shorten the horizon.", cost,
                                 error);
}

static void *make_plan(const json_t *spec, const txs_host *host, txs_control control,
                       size_t *num_tasks, GError **error)
{
    g_autoptr(GBytes) state = NULL;
    g_autoptr(counterfactual_plan) plan =
        read_plan(spec, txs_fit_reference_open(spec, host, &state, error), host, error);
    if (plan == NULL) {
        return NULL;
    }
    plan->notices = txs_notices_new();
    plan->experiment =
        txs_experiment_new(&plan->question, txs_control_part(control, 0.6), plan->notices, error);
    if (plan->experiment == NULL) {
        return NULL;
    }
    const txs_recipe *recipe = plan->experiment->prepared->recipe;
    plan->taxa = txs_reported_taxa(spec, recipe, error);
    if (plan->taxa == NULL ||
        !txs_origins_init(&plan->origins, spec, plan->setup.study, recipe,
                          TXS_FROM_BEFORE_INTERVENTION, txs_control_part(control, 0.4),
                          plan->notices, error)) {
        return NULL;
    }
    if (plan->experiment->splits->count == 0) {
        txs_notices_add(plan->notices, "no_bounds",
                        "Bounds need at least two exposed subjects or groups, so there are none.");
    }
    plan->counterfactual =
        (txs_counterfactual){plan->experiment, plan->origins.panel, plan->origins.paths};
    *num_tasks = txs_counterfactual_num_tasks(&plan->counterfactual);
    return g_steal_pointer(&plan);
}

static GBytes *run_task(const void *data, size_t index, txs_control control, GError **error)
{
    const counterfactual_plan *plan = data;
    return txs_counterfactual_run_task(&plan->counterfactual, index, control, error);
}

/* `judged` gives a difference its reference, and may be NULL. */
static void append_rows(json_t *rows, const counterfactual_plan *plan,
                        const txs_trajectories *trajectories, size_t scenario, size_t against,
                        const txs_selection *judged)
{
    const txs_recipe *recipe = plan->experiment->prepared->recipe;
    for (size_t k = 0; k < plan->taxa->len * plan->question.horizon; k++) {
        size_t j = g_array_index(plan->taxa, size_t, k / plan->question.horizon);
        size_t lag = k % plan->question.horizon;
        txs_summary summary = txs_trajectories_summarise(trajectories, scenario, against, lag, j);
        json_t *row =
            json_pack("{s:s, s:s*, s:s, s:s, s:I}", "scenario", scenario_name(plan->spec, scenario),
                      "against", scenario_name(plan->spec, against), "taxon", recipe->taxa[j],
                      "label", recipe->labels[j], "lag", (json_int_t)lag);
        txs_json_set_number(row, "mean", summary.mean);
        txs_json_set_number(row, "median", summary.median);
        txs_json_set_number(row, "q25", summary.q25);
        txs_json_set_number(row, "q75", summary.q75);
        txs_json_set_number(row, "lower", summary.lower);
        txs_json_set_number(row, "upper", summary.upper);
        if (judged != NULL) {
            txs_json_set_number(row, "reference",
                                judged->effects[lag * recipe->num_taxa + j].reference);
        }
        json_array_append_new(rows, row);
    }
}

/* Adds a compared scenario's differences and shift. Sets *unclear if that cannot be trusted. */
static bool add_comparison(json_t *result, const counterfactual_plan *plan,
                           const txs_trajectories *trajectories, size_t s, txs_control control,
                           bool *unclear, GError **error)
{
    g_autoptr(txs_halves) halves = NULL;
    g_autoptr(txs_selection) judged = NULL;
    if (plan->experiment->splits->count > 0) {
        halves = txs_trajectories_halves(trajectories, s, plan->against[s]);
        judged = txs_selection_new(halves, shift_fdr, control, error);
        if (judged == NULL) {
            return false;
        }
        json_object_set_new(json_object_get(result, "shift"), scenario_name(plan->spec, s),
                            txs_json_numbers(judged->shift, judged->horizon));
    }
    *unclear |= judged == NULL || halves->slopes == NULL || judged->majority_unclear;
    append_rows(json_object_get(result, "differences"), plan, trajectories, s, plan->against[s],
                judged);
    return true;
}

static bool merge(void *data, GBytes *const *task_outputs, txs_control control, txs_output *output,
                  GError **error)
{
    const counterfactual_plan *plan = data;
    g_autoptr(txs_trajectories) trajectories =
        txs_trajectories_join(&plan->counterfactual, task_outputs, error);
    if (trajectories == NULL) {
        return false;
    }
    const txs_recipe *recipe = plan->experiment->prepared->recipe;
    json_t *result = output->result = txs_result_new(plan->setup.study, recipe, plan->notices);
    json_object_update_new(result, json_pack("{s:n, s:[], s:{}, s:[], s:[]}", "claim", "subjects",
                                             "shift", "trajectories", "differences"));
    const txs_panel *panel = plan->origins.panel;
    for (size_t i = 0; i < panel->num_series; i++) {
        json_array_append_new(json_object_get(result, "subjects"),
                              json_string(plan->setup.study->subjects[panel->series[i].subject]));
    }
    bool unclear = false;
    size_t count = plan->question.num_scenarios;
    for (size_t s = 0; s < count; s++) {
        append_rows(json_object_get(result, "trajectories"), plan, trajectories, s, TXS_NO_SCENARIO,
                    NULL);
        if (plan->against[s] != s &&
            !add_comparison(result, plan, trajectories, s,
                            txs_control_part(control, 1.0 / (double)count), &unclear, error)) {
            return false;
        }
    }
    g_autofree char *contrast = txs_contrast_words(plan->experiment);
    json_object_set_new(result, "claim",
                        txs_claim_json(plan->experiment->causal,
                                       unclear && txs_recipe_is_compositional(recipe), contrast,
                                       NULL));
    return true;
}

static void free_plan(void *plan)
{
    plan_free(plan);
}

/* The trajectories, then the differences; `against` tells them apart. */
static json_t *table(const json_t *result, const json_t *query G_GNUC_UNUSED)
{
    const char *parts[] = {"trajectories", "differences"};
    json_t *rows = json_array();
    for (size_t p = 0; p < G_N_ELEMENTS(parts); p++) {
        const json_t *part = json_object_get(result, parts[p]);
        for (size_t i = 0; i < json_array_size(part); i++) {
            json_t *row = json_pack("{s:n, s:n}", "scenario", "against");
            json_object_update(row, json_array_get(part, i));
            if (json_object_get(row, "reference") == NULL) {
                json_object_set_new(row, "reference", json_null());
            }
            json_array_append_new(rows, row);
        }
    }
    return rows;
}

const txs_job_type txs_job_counterfactual = {
    .name = "counterfactual",
    .schema = "CounterfactualSpec",
    .check = check,
    .plan = make_plan,
    .run_task = run_task,
    .merge = merge,
    .free_plan = free_plan,
    .table = table,
};
