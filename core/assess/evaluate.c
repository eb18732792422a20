#include "core/assess/evaluate.h"

#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/model/bounds.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>

/* A held-out visit within the horizon of its subject's origin. */
typedef struct {
    size_t subject;
    size_t lag;
    double time_ahead;
    const double *observed;
} target;

typedef struct {
    const txs_evaluation *evaluation;
    txs_design *training;
    txs_panel *held_out;
    txs_dosing *dosings; /* of the whole study, since a forecast is told the courses to come */
    GArray *requests;    /* txs_forecast_request, which own their courses */
    GArray *targets;     /* target */
    size_t *quartiles;   /* [taxon] */
    size_t *picks;       /* [point]: its place in [target][taxon] */
    txs_scores *scores;
} fold_work;

static void fold_work_clear(fold_work *work)
{
    g_clear_pointer(&work->training, txs_design_free);
    g_clear_pointer(&work->held_out, txs_panel_free);
    for (size_t i = 0; i < work->requests->len; i++) {
        g_free((void *)g_array_index(work->requests, txs_forecast_request, i).courses);
    }
    g_array_unref(work->requests);
    txs_dosings_free(work->dosings, work->evaluation->study->num_interventions);
    g_array_unref(work->targets);
    g_free(work->quartiles);
    g_free(work->picks);
    g_clear_pointer(&work->scores, txs_scores_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fold_work, fold_work_clear)

bool txs_evaluation_needs_grid(const txs_evaluation *evaluation)
{
    bool needed = false;
    for (size_t m = 0; m < evaluation->num_models; m++) {
        needed |= txs_learner_needs_grid(evaluation->models[m].learner);
    }
    return needed;
}

static bool prepare_fold(fold_work *work, size_t fold, txs_control control, GError **error)
{
    const txs_evaluation *evaluation = work->evaluation;
    const txs_study *study = evaluation->study;
    txs_prepare_options options = *evaluation->prepare;
    options.subjects = evaluation->folds->trained + fold * study->num_subjects;
    options.until = evaluation->folds->cuts[fold];
    bool on_grid = txs_evaluation_needs_grid(evaluation);
    work->training = txs_design_for_forecasts(study, &options, on_grid, control, NULL, error);
    if (work->training == NULL) {
        return false;
    }
    g_autofree double *until = g_new(double, study->num_subjects);
    for (size_t s = 0; s < study->num_subjects; s++) {
        until[s] = evaluation->prepare->until;
    }
    txs_window window = {evaluation->folds->scored + fold * study->num_subjects, until, on_grid};
    work->held_out = txs_recipe_apply(work->training->recipe, study, window, control, NULL, error);
    return work->held_out != NULL;
}

static int compare_subjects(const void *left, const void *right)
{
    size_t one = ((const txs_series *)left)->subject;
    size_t other = ((const txs_series *)right)->subject;
    return (one > other) - (one < other);
}

/* The last visit at a time that was trained on, or num_visits if there is none. */
static size_t last_trained_visit(const txs_panel *trained, const txs_series *series)
{
    size_t origin = series->num_visits;
    const txs_series *own =
        bsearch(series, trained->series, trained->num_series, sizeof *series, compare_subjects);
    for (size_t v = 0; own != NULL && v < series->num_visits; v++) {
        origin = series->times[v] <= own->times[own->num_visits - 1] ? v : origin;
    }
    return origin;
}

static void find_targets(fold_work *work)
{
    const txs_panel *panel = work->held_out;
    for (const txs_series *series = panel->series; series < panel->series + panel->num_series;
         series++) {
        g_autofree txs_courses *courses =
            txs_subject_courses(work->dosings, panel->num_interventions, series->subject);
        size_t origin = work->evaluation->folds->holdout == TXS_HOLD_OUT_TIMES
                            ? last_trained_visit(work->training->panel, series)
                            : txs_baseline_visit(panel, series, courses);
        size_t count = 0;
        for (size_t v = origin + 1; v < series->num_visits; v++, count++) {
            target visit = {series->subject,
                            txs_lag_between(series, origin, v, work->training->recipe->step),
                            txs_elapsed(series->times[origin], series->times[v]),
                            series->abundance + v * panel->num_taxa};
            if (visit.lag >= work->evaluation->horizon) {
                break;
            }
            g_array_append_val(work->targets, visit);
        }
        if (count > 0) {
            txs_forecast_request request = {{.series = series, .origin = origin},
                                            g_steal_pointer(&courses),
                                            series->times + origin + 1,
                                            count};
            g_array_append_val(work->requests, request);
        }
    }
}

static void rank_taxa(fold_work *work)
{
    const txs_panel *panel = work->training->panel;
    size_t taxa = panel->num_taxa;
    g_autofree double *sums = g_new0(double, taxa);
    for (size_t i = 0; i < panel->num_series; i++) {
        for (size_t v = 0; v < panel->series[i].num_visits; v++) {
            txs_add_scaled(sums, 1, panel->series[i].abundance + v * taxa, taxa);
        }
    }
    g_autofree size_t *order = g_new(size_t, taxa);
    gsl_sort_index(order, sums, 1, taxa);
    work->quartiles = g_new(size_t, taxa);
    for (size_t rank = 0; rank < taxa; rank++) {
        work->quartiles[order[rank]] = rank * TXS_QUARTILES / taxa;
    }
}

static void pick_points(fold_work *work, size_t fold)
{
    const txs_evaluation *evaluation = work->evaluation;
    const txs_recipe *recipe = work->training->recipe;
    size_t total = work->targets->len * recipe->num_taxa;
    size_t wanted = MIN(evaluation->points_per_fold, total);
    txs_scores *scores = work->scores =
        txs_scores_new(evaluation->num_models + TXS_NUM_BASELINES, evaluation->horizon,
                       evaluation->study->num_subjects, wanted);
    work->picks = g_new0(size_t, wanted);
    g_autoptr(gsl_rng) stream = txs_random_new(evaluation->seed, "points", fold);
    for (size_t k = 0, point = 0; point < wanted; k++) {
        if (gsl_rng_uniform(stream) * (double)(total - k) >= (double)(wanted - point)) {
            continue;
        }
        const target *visit = &g_array_index(work->targets, target, k / recipe->num_taxa);
        size_t j = k % recipe->num_taxa;
        scores->points[point] = (txs_point){visit->subject, visit->lag, work->quartiles[j]};
        scores->taxa[point] = g_strdup(recipe->taxa[j]);
        scores->labels[point] = g_strdup(recipe->labels[j]);
        scores->observed[point] = visit->observed[j];
        work->picks[point++] = k;
    }
}

/* `bounds` may be NULL. */
static bool score(fold_work *work, size_t method, const txs_model *model, txs_lags lags,
                  const txs_bounds *bounds, txs_control control, GError **error)
{
    txs_scores *scores = work->scores;
    size_t taxa = work->held_out->num_taxa;
    g_autofree double *values = g_new(double, (work->targets->len * taxa));
    for (size_t i = 0, first = 0; i < work->requests->len; i++) {
        const txs_forecast_request *request =
            &g_array_index(work->requests, txs_forecast_request, i);
        if (!txs_forecast_at_times(request, model, work->held_out, lags, control,
                                   values + first * taxa, error)) {
            return false;
        }
        first += request->num_times;
        scores->subject_errors[method * scores->num_subjects + request->path.series->subject] = 0;
    }
    g_autofree double *lower = g_new(double, taxa);
    g_autofree double *upper = g_new(double, taxa);
    size_t point = 0;
    for (size_t t = 0; t < work->targets->len; t++) {
        const target *visit = &g_array_index(work->targets, target, t);
        const double *predicted = values + t * taxa;
        double *own_errors =
            &scores->subject_errors[method * scores->num_subjects + visit->subject];
        txs_tally *tallies =
            scores->tallies + (method * scores->horizon + visit->lag) * TXS_QUARTILES;
        if (bounds != NULL) {
            txs_bounds_apply(bounds, visit->lag, predicted, lower, upper);
        }
        for (size_t j = 0; j < taxa; j++) {
            txs_tally_count(&tallies[work->quartiles[j]], visit->time_ahead, visit->observed[j],
                            predicted[j], bounds != NULL ? lower[j] : NAN,
                            bounds != NULL ? upper[j] : NAN);
            *own_errors += fabs(visit->observed[j] - predicted[j]);
            if (point < scores->num_points && work->picks[point] == t * taxa + j) {
                scores->predicted[method * scores->num_points + point++] = predicted[j];
            }
        }
    }
    return true;
}

static bool score_model(fold_work *work, size_t index, txs_control control, GError **error)
{
    const txs_model_options *options = &work->evaluation->models[index];
    txs_training training = txs_training_of(work->training, options, work->evaluation->seed);
    g_autoptr(txs_model) model = txs_train(&training, txs_control_part(control, 0.25), error);
    if (model == NULL) {
        return false;
    }
    txs_held_out_errors inner;
    g_autoptr(txs_bounds) bounds =
        txs_bounds_learn(&training, txs_control_part(control, 0.75), &inner, error);
    return bounds != NULL &&
           score(work, index, model, options->lags, bounds, txs_control_part(control, 0), error);
}

txs_scores *txs_evaluate_fold(const txs_evaluation *evaluation, size_t fold, txs_control control,
                              GError **error)
{
    g_auto(fold_work) work = {.evaluation = evaluation,
                              .dosings = txs_dosings_recorded(evaluation->study),
                              .requests = g_array_new(false, false, sizeof(txs_forecast_request)),
                              .targets = g_array_new(false, false, sizeof(target))};
    txs_control silent = txs_control_part(control, 0);
    if (!prepare_fold(&work, fold, silent, error)) {
        return NULL;
    }
    find_targets(&work);
    rank_taxa(&work);
    pick_points(&work, fold);
    bool scoring = work.targets->len > 0;
    txs_control share = txs_control_part(control, 1 / (double)evaluation->num_models);
    for (size_t m = 0; scoring && m < evaluation->num_models; m++) {
        scoring = score_model(&work, m, share, error);
    }
    for (txs_baseline baseline = 0; scoring && baseline < TXS_NUM_BASELINES; baseline++) {
        g_autoptr(txs_model) model = txs_control_check(control, error)
                                         ? txs_baseline_fit(baseline, work.training, error)
                                         : NULL;
        scoring = model != NULL && score(&work, evaluation->num_models + baseline, model,
                                         (txs_lags){0}, NULL, silent, error);
    }
    return *error == NULL ? g_steal_pointer(&work.scores) : NULL;
}
