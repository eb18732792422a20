/* The evaluate job: forecasts of held-out values, beside the baselines'. A task is a fold. */
#include "api/analysis/training.h"
#include "api/assess/evaluate_words.h"
#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

enum {
    FITS_PER_MODEL = 5, /* in a fold: the model itself, and four for its bounds */
    VALUES_PER_ROW = 8,
};
#define ALL SIZE_MAX

typedef struct {
    txs_setup setup;
    txs_model_options *models;
    txs_folds *folds;
    txs_evaluation evaluation;
} evaluate_plan;

static void plan_free(void *data)
{
    evaluate_plan *plan = data;
    txs_setup_clear(&plan->setup);
    g_free(plan->models);
    g_clear_pointer(&plan->folds, txs_folds_free);
    g_free(plan);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(evaluate_plan, plan_free)

static void *make_plan(const json_t *spec, const txs_host *host, txs_control control G_GNUC_UNUSED,
                       size_t *num_tasks, GError **error)
{
    g_autoptr(evaluate_plan) plan = g_new0(evaluate_plan, 1);
    if (!txs_setup_read(&plan->setup, spec, host, error)) {
        return NULL;
    }
    const json_t *others = json_object_get(spec, "compare");
    size_t num_models = 1 + json_array_size(others);
    plan->models = g_new(txs_model_options, num_models);
    plan->models[0] = plan->setup.model;
    for (size_t m = 1; m < num_models; m++) {
        plan->models[m] = txs_model_options_read(json_array_get(others, m - 1));
    }
    gssize holdout = txs_find_name(txs_holdout_names, txs_json_get_text(spec, "holdout"));
    plan->folds = txs_folds_new(plan->setup.study, &plan->setup.prepare, (txs_holdout)holdout,
                                txs_json_get_size(spec, "folds"), error);
    if (plan->folds == NULL) {
        return NULL;
    }
    plan->evaluation = (txs_evaluation){
        .study = plan->setup.study,
        .prepare = &plan->setup.prepare,
        .folds = plan->folds,
        .models = plan->models,
        .num_models = num_models,
        .horizon = txs_json_get_size(spec, "horizon"),
        .points_per_fold = txs_json_get_size(spec, "points") / plan->folds->count,
        .seed = plan->setup.seed,
    };
    *num_tasks = plan->folds->count;
    return g_steal_pointer(&plan);
}

static bool check(json_t *spec, const txs_host *host, txs_cost *cost, GError **error)
{
    g_auto(txs_setup) setup;
    txs_setup_check(&setup, spec, host, error);
    const json_t *others = json_object_get(spec, "compare");
    for (size_t m = 0; setup.study != NULL && m < json_array_size(others); m++) {
        g_autofree char *path = g_strdup_printf("compare[%zu]", m);
        txs_model_options_check(json_array_get(others, m), path, error);
    }
    if (*error != NULL) {
        return false;
    }
    txs_setup_fill_in(&setup, spec);
    size_t folds = 0;
    g_autoptr(evaluate_plan) plan = make_plan(spec, host, (txs_control){0}, &folds, error);
    if (plan == NULL) {
        return false;
    }
    txs_shape shape = txs_setup_shape(&setup);
    for (size_t m = 0; m < plan->evaluation.num_models; m++) {
        setup.model = plan->models[m];
        txs_cost one = txs_setup_cost(&setup, shape, 1);
        cost->bytes = fmax(cost->bytes, one.bytes);
        cost->operations += one.operations * (double)(FITS_PER_MODEL * folds);
    }
    size_t horizon = plan->evaluation.horizon;
    cost->bytes +=
        sizeof(double) * (double)shape.taxa * (double)(3 * shape.rows + shape.subjects * horizon);
    size_t rows = (horizon + 1) * (TXS_QUARTILES + 1) + txs_json_get_size(spec, "points");
    size_t methods = plan->evaluation.num_models + TXS_NUM_BASELINES;
    return txs_result_size_check((double)(VALUES_PER_ROW * rows * methods), "Ask for fewer points.",
                                 cost, error);
}

static GBytes *run_task(const void *data, size_t fold, txs_control control, GError **error)
{
    const evaluate_plan *plan = data;
    g_autoptr(txs_scores) scores = txs_evaluate_fold(&plan->evaluation, fold, control, error);
    return scores != NULL ? txs_scores_encode(scores) : NULL;
}

static char *model_name(const txs_evaluation *evaluation, size_t index)
{
    const txs_model_options *own = &evaluation->models[index];
    size_t same_learner = 0;
    size_t same_lags = 0;
    for (size_t m = 0; m < evaluation->num_models; m++) {
        const txs_model_options *other = &evaluation->models[m];
        same_learner += other->learner == own->learner;
        same_lags += other->learner == own->learner &&
                     memcmp(&other->lags, &own->lags, sizeof(txs_lags)) == 0;
    }
    GString *name = g_string_new(own->learner->name);
    if (same_lags > 1) {
        g_string_append_printf(name, " (model %zu)", index + 1);
    } else if (same_learner > 1) {
        g_string_append_printf(name, " (P=%zu, Q=%zu)", own->lags.abundance,
                               own->lags.intervention);
    }
    return g_string_free(name, false);
}

static char **method_names(const txs_evaluation *evaluation)
{
    size_t models = evaluation->num_models;
    char **names = g_new0(char *, models + TXS_NUM_BASELINES + 1);
    for (size_t m = 0; m < models + TXS_NUM_BASELINES; m++) {
        names[m] =
            m < models ? model_name(evaluation, m) : g_strdup(txs_baseline_names[m - models]);
    }
    return names;
}

/* The lag and the quartile may be ALL. */
static txs_tally total(const GPtrArray *folds, size_t method, size_t lag, size_t quartile)
{
    txs_tally sum = {0};
    for (size_t fold = 0; fold < folds->len; fold++) {
        const txs_scores *scores = folds->pdata[fold];
        const txs_tally *own = scores->tallies + method * scores->horizon * TXS_QUARTILES;
        size_t end = lag == ALL ? scores->horizon : lag + 1;
        for (size_t k = lag == ALL ? 0 : lag * TXS_QUARTILES; k < end * TXS_QUARTILES; k++) {
            if (quartile == ALL || k % TXS_QUARTILES == quartile) {
                txs_tally_add(&sum, &own[k]);
            }
        }
    }
    return sum;
}

static double overall_error(const GPtrArray *folds, size_t method)
{
    txs_tally tally = total(folds, method, ALL, ALL);
    return txs_tally_accuracy(&tally).mae;
}

static json_t *with_accuracy(json_t *row, txs_tally tally)
{
    txs_accuracy accuracy = txs_tally_accuracy(&tally);
    json_object_set_new(row, "count", txs_json_size((size_t)tally.count));
    txs_json_set_number(row, "mae", accuracy.mae);
    txs_json_set_number(row, "rmse", accuracy.rmse);
    txs_json_set_number(row, "correlation", accuracy.correlation);
    txs_json_set_number(row, "coverage", accuracy.coverage);
    return row;
}

static json_t *from_one(size_t index)
{
    return index == ALL ? json_null() : txs_json_size(index + 1);
}

static json_t *errors_json(const GPtrArray *folds, char *const *names, size_t horizon)
{
    json_t *rows = json_array();
    for (size_t method = 0; names[method] != NULL; method++) {
        for (size_t k = 0; k < (horizon + 1) * (TXS_QUARTILES + 1); k++) {
            /* Each starts one before 0, which is ALL. */
            size_t lag = k / (TXS_QUARTILES + 1) - 1;
            size_t quartile = k % (TXS_QUARTILES + 1) - 1;
            txs_tally tally = total(folds, method, lag, quartile);
            if (tally.count > 0) {
                json_t *row = json_pack("{s:s, s:o, s:o}", "method", names[method], "horizon",
                                        from_one(lag), "quartile", from_one(quartile));
                json_array_append_new(rows, with_accuracy(row, tally));
                txs_json_set_number(row, "time_ahead", tally.time_ahead / tally.count);
            }
        }
    }
    return rows;
}

static json_t *points_json(const GPtrArray *folds, char *const *names, const txs_study *study)
{
    json_t *rows = json_array();
    for (size_t method = 0; names[method] != NULL; method++) {
        for (size_t fold = 0; fold < folds->len; fold++) {
            const txs_scores *scores = folds->pdata[fold];
            for (size_t k = 0; k < scores->num_points; k++) {
                txs_point point = scores->points[k];
                json_t *row = json_pack("{s:s, s:s, s:s, s:s, s:o, s:o}", "method", names[method],
                                        "subject", study->subjects[point.subject], "taxon",
                                        scores->taxa[k], "label", scores->labels[k], "horizon",
                                        from_one(point.lag), "quartile", from_one(point.quartile));
                txs_json_set_number(row, "observed", scores->observed[k]);
                txs_json_set_number(row, "predicted",
                                    scores->predicted[method * scores->num_points + k]);
                json_array_append_new(rows, row);
            }
        }
    }
    return rows;
}

/* The methods' absolute errors in the units that were scored, as a new [method][unit] with a place
 * for each subject of the study. Sets their number and their noun. */
static double *errors_by_unit(const GPtrArray *folds, const txs_evaluation *evaluation,
                              txs_comparison *comparison)
{
    const txs_study *study = evaluation->study;
    size_t stride = study->num_subjects;
    size_t methods = evaluation->num_models + TXS_NUM_BASELINES;
    g_autofree bool *used = txs_training_samples(study, evaluation->prepare);
    g_auto(txs_units) units = txs_units_of(study, txs_study_group(study), used);
    g_autofree size_t *places = g_new0(size_t, units.count + 1); /* from 1 */
    double *errors = txs_zeros(methods * stride);
    comparison->units = txs_units_noun(&units);
    for (size_t k = 0; k < folds->len * stride; k++) {
        const double *own = ((txs_scores *)folds->pdata[k / stride])->subject_errors + k % stride;
        if (!isnan(own[(methods - 1) * stride])) {
            size_t *place = &places[units.of_subject[k % stride]];
            *place = *place > 0 ? *place : ++comparison->num_units;
            for (size_t m = 0; m < methods; m++) {
                errors[m * stride + *place - 1] += own[m * stride];
            }
        }
    }
    return errors;
}

static void compare_methods(json_t *result, const GPtrArray *folds, char *const *names,
                            const txs_evaluation *evaluation, const txs_recipe *recipe)
{
    size_t num_models = evaluation->num_models;
    size_t stride = evaluation->study->num_subjects;
    txs_comparison best = {.naive =
                               overall_error(folds, num_models + TXS_BASELINE_LAST_VALUE) <=
                                       overall_error(folds, num_models + TXS_BASELINE_SUBJECT_MEAN)
                                   ? TXS_BASELINE_LAST_VALUE
                                   : TXS_BASELINE_SUBJECT_MEAN};
    size_t naive = num_models + best.naive;
    g_autofree double *errors = errors_by_unit(folds, evaluation, &best);
    json_t *rows = json_array();
    for (size_t method = 0; names[method] != NULL; method++) {
        txs_error_ratio ratio =
            txs_error_ratio_of(errors + method * stride, errors + naive * stride, best.num_units);
        json_t *row = with_accuracy(
            json_pack("{s:s, s:b}", "method", names[method], "baseline", method >= num_models),
            total(folds, method, ALL, ALL));
        txs_json_set_number(row, "ratio", ratio.value);
        txs_json_set_number(row, "ratio_lower", method != naive ? ratio.lower : NAN);
        txs_json_set_number(row, "ratio_upper", method != naive ? ratio.upper : NAN);
        json_array_append_new(rows, row);
        if (method == 0 || (method < num_models && overall_error(folds, method) < best.error)) {
            best.model = evaluation->models[method].learner->title;
            best.error = overall_error(folds, method);
            best.ratio = ratio;
        }
    }
    g_autofree char *summary = txs_evaluation_summary(evaluation, &best);
    g_autofree char *paragraph = txs_evaluation_methods(evaluation, &best, recipe);
    json_object_update_new(result,
                           json_pack("{s:s, s:s, s:o, s:s, s:o}", "summary", summary, "verdict",
                                     txs_verdict_names[txs_verdict_of(best.ratio)], "num_units",
                                     txs_json_size(best.num_units), "methods_text", paragraph,
                                     "methods", rows));
}

static bool merge(void *data, GBytes *const *task_outputs, txs_control control, txs_output *output,
                  GError **error)
{
    const evaluate_plan *plan = data;
    const txs_evaluation *evaluation = &plan->evaluation;
    g_autoptr(GPtrArray) folds = g_ptr_array_new_with_free_func((GDestroyNotify)txs_scores_free);
    for (size_t fold = 0; fold < plan->folds->count; fold++) {
        txs_scores *scores = txs_scores_decode(task_outputs[fold], error);
        if (scores == NULL) {
            return false;
        }
        g_ptr_array_add(folds, scores);
    }
    if (total(folds, 0, ALL, ALL).count == 0) {
        return txs_add_fault(error, TXS_FIELD("horizon"), "nothing_to_score",
                             "No held-out sample lies within %zu steps of %g after its forecast "
                             "starts. Look further ahead, or take a larger time step.",
                             evaluation->horizon, evaluation->prepare->step);
    }
    /* Only for its notices, which then speak of the whole study and not of one fold. */
    g_autoptr(GPtrArray) notices = txs_diagnostics_new();
    g_autoptr(txs_design) whole =
        txs_design_for_forecasts(evaluation->study, evaluation->prepare,
                                 txs_evaluation_needs_grid(evaluation), control, notices, error);
    if (whole == NULL) {
        return false;
    }
    g_auto(GStrv) names = method_names(evaluation);
    json_t *result = output->result = txs_result_new(evaluation->study, whole->recipe, notices);
    json_object_set_new(result, "holdout", json_string(txs_holdout_names[plan->folds->holdout]));
    json_object_set_new(result, "folds", txs_json_size(plan->folds->count));
    compare_methods(result, folds, names, evaluation, whole->recipe);
    json_object_set_new(result, "errors", errors_json(folds, names, evaluation->horizon));
    json_object_set_new(result, "points", points_json(folds, names, evaluation->study));
    return true;
}

static void table(const txs_output *output, const json_t *query G_GNUC_UNUSED, txs_writer *writer)
{
    txs_write_rows(writer, json_object_get(output->result, "errors"));
}

static txs_support support(const txs_design_facts *facts, GError **error G_GNUC_UNUSED)
{
    const size_t fewest_visits = 3;
    return facts->rows == 0        ? txs_unsupported(TXS_TAKES_REPEATED_SAMPLES)
           : facts->num_units >= 2 ? txs_supported("Forecasts can be tested on held-out subjects.")
           : facts->most_visits >= fewest_visits
               ? txs_supported("No subject can be held out; hold out later times.")
               : txs_unsupported("This takes two subjects, or three visits.");
}

const txs_job_type txs_job_evaluate = {
    .name = "evaluate",
    .schema = "EvaluateSpec",
    .check = check,
    .plan = make_plan,
    .run_task = run_task,
    .merge = merge,
    .free_plan = plan_free,
    .table = table,
    .support = support,
};
