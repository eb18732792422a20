/* The fit job. One task trains the model; the other refits it in folds, for the bounds. */
#include "api/analysis/fit.h"

#include "core/base/record.h"
#include "core/model/cross_validation.h"

#include <math.h>

enum {
    STATE_VERSION = 3,
    NUM_FITS = 5, /* the model, and four folds */
};

enum {
    MODEL_TASK,
    BOUNDS_TASK,
    NUM_TASKS
};

typedef struct {
    txs_setup setup;
    GPtrArray *notices;
    txs_design *design;
} fit_plan;

static bool check(json_t *spec, const txs_host *host, txs_cost *cost, GError **error)
{
    g_auto(txs_setup) setup;
    if (!txs_setup_check(&setup, spec, host, error)) {
        return false;
    }
    txs_setup_fill_in(&setup, spec);
    txs_shape shape = txs_setup_shape(&setup);
    *cost = txs_setup_cost(&setup, shape, NUM_FITS);
    double held_out = MIN((double)shape.subjects * TXS_MOST_TARGETS, (double)shape.rows);
    cost->bytes += 3 * sizeof(double) * held_out * (double)shape.taxa;
    return true;
}

static void free_plan(void *data)
{
    fit_plan *plan = data;
    g_clear_pointer(&plan->design, txs_design_free);
    txs_setup_clear(&plan->setup);
    g_ptr_array_unref(plan->notices);
    g_free(plan);
}

static void *make_plan(const json_t *spec, const txs_host *host, txs_control control,
                       size_t *num_tasks, GError **error)
{
    fit_plan *plan = g_new0(fit_plan, 1);
    plan->notices = txs_diagnostics_new();
    if (txs_setup_read(&plan->setup, spec, host, error)) {
        plan->design = txs_design_for_forecasts(plan->setup.study, &plan->setup.prepare,
                                                txs_learner_needs_grid(plan->setup.model.learner),
                                                control, plan->notices, error);
    }
    if (plan->design == NULL) {
        free_plan(plan);
        return NULL;
    }
    *num_tasks = NUM_TASKS;
    return plan;
}

static GBytes *run_task(const void *data, size_t index, txs_control control, GError **error)
{
    const fit_plan *plan = data;
    const txs_setup *setup = &plan->setup;
    txs_training training = txs_training_of(plan->design, &setup->model, setup->seed);
    if (index == MODEL_TASK) {
        g_autoptr(txs_model) model = txs_train(&training, control, error);
        return model != NULL ? model->learner->encode(model, error) : NULL;
    }
    txs_held_out_errors errors;
    g_autoptr(txs_bounds) bounds = txs_bounds_learn(&training, control, &errors, error);
    if (bounds == NULL) {
        return NULL;
    }
    g_autoptr(GBytes) encoded = txs_bounds_encode(bounds);
    GVariantDict *record = txs_record_new("held-out errors", STATE_VERSION);
    txs_record_put_bytes(record, "bounds", encoded);
    txs_record_put_number(record, "model", errors.model);
    txs_record_put_number(record, "last_value", errors.last_value);
    txs_record_put_number(record, "subject_mean", errors.subject_mean);
    return txs_record_finish(record);
}

static bool read_held_out(txs_fitted *fitted, GBytes *bytes, GError **error)
{
    g_auto(txs_reader) reader = {0};
    if (!txs_reader_open(&reader, bytes, "held-out errors", STATE_VERSION, error)) {
        return false;
    }
    fitted->errors = (txs_held_out_errors){txs_reader_number(&reader, "model"),
                                           txs_reader_number(&reader, "last_value"),
                                           txs_reader_number(&reader, "subject_mean")};
    g_autoptr(GBytes) bounds = txs_reader_bytes(&reader, "bounds");
    fitted->bounds = txs_reader_check(&reader, error) ? txs_bounds_decode(bounds, error) : NULL;
    return fitted->bounds != NULL;
}

void txs_report_naive_loss(txs_held_out_errors errors, GPtrArray *notices)
{
    bool last_wins = errors.last_value < errors.subject_mean;
    double naive = last_wins ? errors.last_value : errors.subject_mean;
    if (naive < errors.model) {
        txs_warn(notices, "loses_to_naive",
                 "On held-out data the model's forecasts (mean absolute error %.3g) are no "
                 "better than repeating %s (%.3g). Selections do not rest on this.",
                 errors.model, last_wins ? "the last value" : "the subject's mean", naive);
    } else if (isnan(errors.model)) {
        txs_warn(notices, "not_validated",
                 "No held-out sample lies within five steps of its origin, so the "
                 "forecasts could not be compared with naive ones.");
    }
}

static json_t *summary_json(const fit_plan *plan, txs_held_out_errors errors)
{
    const txs_recipe *recipe = plan->design->recipe;
    const txs_panel *panel = plan->design->panel;
    return json_pack("{s:s, s:o, s:o, s:o, s:o, s:{s:o, s:o, s:o}, s:o, s:o}", "learner",
                     plan->setup.model.learner->name, "num_taxa", txs_json_size(recipe->num_taxa),
                     "num_subjects", txs_json_size(panel->num_series), "num_rows",
                     txs_json_size(txs_panel_num_rows(panel)), "time_terms",
                     txs_json_size(panel->step > 0 ? plan->design->drift_steps.count
                                                   : plan->design->terms.drift.count),
                     "errors", "model", txs_json_number(errors.model), "last_value",
                     txs_json_number(errors.last_value), "subject_mean",
                     txs_json_number(errors.subject_mean), "taxa",
                     txs_json_texts(recipe->taxa, recipe->num_taxa), "labels",
                     txs_json_texts(recipe->labels, recipe->num_taxa));
}

static bool merge(void *data, GBytes *const *task_outputs, txs_control control G_GNUC_UNUSED,
                  txs_output *output, GError **error)
{
    fit_plan *plan = data;
    g_auto(txs_fitted) fitted = {0};
    if (!read_held_out(&fitted, task_outputs[BOUNDS_TASK], error)) {
        return false;
    }
    txs_report_naive_loss(fitted.errors, plan->notices);
    output->result = txs_result_new(plan->setup.study, plan->design->recipe, plan->notices);
    json_object_update_new(output->result, summary_json(plan, fitted.errors));

    g_autoptr(GBytes) recipe = txs_recipe_encode(plan->design->recipe);
    GVariantDict *record = txs_record_new("fit", STATE_VERSION);
    txs_record_put_text(record, "learner", plan->setup.model.learner->name);
    txs_record_put_bytes(record, "recipe", recipe);
    txs_record_put_bytes(record, "model", task_outputs[MODEL_TASK]);
    txs_record_put_bytes(record, "held_out", task_outputs[BOUNDS_TASK]);
    output->state = txs_record_finish(record);
    return true;
}

static void table(const txs_output *output, const json_t *query G_GNUC_UNUSED, txs_writer *writer)
{
    json_t *errors = json_object_get(output->result, "errors");
    for (void *i = json_object_iter(errors); i != NULL; i = json_object_iter_next(errors, i)) {
        txs_write_row(writer, json_pack("{s:s, s:O}", "forecast", json_object_iter_key(i), "error",
                                        json_object_iter_value(i)));
    }
}

static txs_support support(const txs_design_facts *facts, GError **error G_GNUC_UNUSED)
{
    return facts->rows == 0
               ? txs_unsupported(TXS_TAKES_REPEATED_SAMPLES)
               : (txs_support){
                     true, g_strdup_printf("A model can be trained on %zu visits.", facts->rows)};
}

const txs_job_type txs_job_fit = {
    .name = "fit",
    .schema = "FitSpec",
    .check = check,
    .plan = make_plan,
    .run_task = run_task,
    .merge = merge,
    .free_plan = free_plan,
    .table = table,
    .support = support,
};

bool txs_fitted_decode(txs_fitted *fitted, GBytes *state, GError **error)
{
    *fitted = (txs_fitted){0};
    g_auto(txs_reader) reader = {0};
    if (!txs_reader_open(&reader, state, "fit", STATE_VERSION, error)) {
        return false;
    }
    g_autofree char *name = txs_reader_text(&reader, "learner");
    g_autoptr(GBytes) recipe = txs_reader_bytes(&reader, "recipe");
    g_autoptr(GBytes) model = txs_reader_bytes(&reader, "model");
    g_autoptr(GBytes) held_out = txs_reader_bytes(&reader, "held_out");
    const txs_learner *learner = name != NULL ? txs_learner_find(name) : NULL;
    if (learner == NULL) {
        return txs_fail(error, TXS_ERROR_CORRUPT, "The stored fit has an unknown learner.");
    }
    if (txs_reader_check(&reader, error) && read_held_out(fitted, held_out, error)) {
        fitted->recipe = txs_recipe_decode(recipe, error);
    }
    fitted->model = fitted->recipe != NULL ? learner->decode(model, error) : NULL;
    return fitted->model != NULL;
}

void txs_fitted_clear(txs_fitted *fitted)
{
    g_clear_pointer(&fitted->recipe, txs_recipe_free);
    g_clear_pointer(&fitted->model, txs_model_free);
    g_clear_pointer(&fitted->bounds, txs_bounds_free);
}

static bool is_current(GBytes *state)
{
    g_autoptr(GError) ignored = NULL;
    g_auto(txs_reader) reader = {0};
    return !txs_reader_open(&reader, state, "fit", STATE_VERSION, &ignored) ||
           reader.version == STATE_VERSION;
}

json_t *txs_fit_reference_open(const json_t *spec, const txs_host *host, GBytes **state,
                               GError **error)
{
    json_t *reference = json_object_get(spec, "fit");
    if (json_is_object(reference)) {
        return json_deep_copy(reference);
    }
    json_t *fit_spec = NULL;
    *state = host->open_fit(host->context, json_string_value(reference), &fit_spec, error);
    if (*state == NULL) {
        return NULL;
    }
    if (!is_current(*state)) {
        g_clear_pointer(state, g_bytes_unref);
    }
    return fit_spec;
}

json_t *txs_fit_reference_check(json_t *spec, const txs_host *host, txs_cost *cost, GError **error)
{
    json_t *reference = json_object_get(spec, "fit");
    if (json_is_object(reference)) {
        json_object_set_new(reference, "type", json_string(txs_job_fit.name));
        if (!check(reference, host, cost, error)) {
            txs_error_nest_fields(*error, "fit");
            return NULL;
        }
    }
    g_autoptr(GBytes) state = NULL;
    return txs_fit_reference_open(spec, host, &state, error);
}
