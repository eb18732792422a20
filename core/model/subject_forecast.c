#include "core/model/subject_forecast.h"

#include "core/base/diagnostic.h"
#include "core/base/numeric.h"

#include <math.h>

typedef struct {
    const txs_study_forecast *asked;
    txs_control control;
    txs_dosing *dosings; /* by the study's interventions */
    double *exposure;    /* the scenario on the grid, or NULL */
    GArray *found;
} forecasting;

static void subject_forecast_clear(void *data)
{
    txs_subject_forecast *forecast = data;
    g_free(forecast->times);
    g_free(forecast->lags);
    g_free(forecast->values);
    g_free(forecast->extrapolated);
}

static double last_time(const txs_series *series)
{
    return series->times[series->num_visits - 1];
}

/* The steps from the last sample to the origin. */
static double steps_unseen(const txs_study_forecast *asked, const txs_series *series)
{
    double origin = asked->origins[series->subject];
    double step = asked->recipe->step;
    return isinf(origin)           ? 0
           : series->steps != NULL ? fmax(txs_nearest_step(origin, step) -
                                              (double)series->steps[series->num_visits - 1],
                                          0)
                                   : txs_elapsed(last_time(series), origin) / step;
}

static double *scenario_on_grid(const txs_study_forecast *asked)
{
    const txs_recipe *recipe = asked->recipe;
    size_t inputs = recipe->num_interventions;
    size_t steps = (size_t)txs_nearest_step(asked->times[asked->num_times - 1], recipe->step) + 1;
    double *exposure = txs_zeros(steps * inputs);
    for (size_t k = 0; k < steps * inputs; k++) {
        long lag = (long)(k / inputs);
        exposure[k] =
            txs_dose_between(asked->scenario->pdata[k % inputs], txs_step_time(lag, recipe->step),
                             txs_step_time(lag + 1, recipe->step), recipe->inputs[k % inputs].rest);
    }
    return exposure;
}

/* A new list per intervention of the recipe. A continuous input stays at its last reading. */
static GPtrArray *course_lists(const forecasting *work, size_t subject, double start)
{
    const txs_study_forecast *asked = work->asked;
    GPtrArray *lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (size_t d = 0; d < asked->recipe->num_interventions; d++) {
        const txs_dosing *dosing = &work->dosings[txs_study_find_intervention(
            asked->study, asked->recipe->interventions[d])];
        txs_courses own = dosing->of_subject[subject];
        g_autoptr(GArray) recorded =
            g_array_append_vals(txs_course_list_new(), own.items, (guint)own.count);
        if (dosing->continuous && own.count > 0) {
            g_array_index(recorded, txs_course, own.count - 1).end = INFINITY;
        }
        g_ptr_array_add(lists,
                        asked->scenario == NULL
                            ? g_array_ref(recorded)
                            : txs_course_list_splice(txs_courses_in(recorded), start,
                                                     txs_courses_in(asked->scenario->pdata[d])));
    }
    return lists;
}

/* Whether the scenario has, by this time, given a dose outside those of the training samples. */
static bool overdoses(const txs_study_forecast *asked, double time)
{
    bool outside = false;
    for (size_t d = 0; asked->scenario != NULL && d < asked->scenario->len; d++) {
        const txs_input *input = &asked->recipe->inputs[d];
        txs_courses courses = txs_courses_in(asked->scenario->pdata[d]);
        for (size_t c = txs_courses_begun(courses, time); c-- > 0;) {
            outside |= courses.items[c].dose < input->min || courses.items[c].dose > input->max;
        }
    }
    return outside;
}

static bool forecast_series(void *data, size_t index, GError **error)
{
    const forecasting *work = data;
    const txs_study_forecast *asked = work->asked;
    const txs_learner *learner = asked->model->learner;
    const txs_series *series = &asked->panel->series[index];
    size_t count = asked->num_times;
    double step = asked->recipe->step;
    double unseen = steps_unseen(asked, series);
    txs_path path = {
        .series = series, .origin = series->num_visits - 1, .exposure = work->exposure};
    double start = asked->origins[series->subject];
    start = isinf(start) ? last_time(series) : start;
    if (series->steps != NULL) {
        path.gap = (size_t)unseen;
        start = txs_step_time(txs_path_first_step(&path) - 1, step);
    }
    txs_subject_forecast *forecast = &g_array_index(work->found, txs_subject_forecast, index);
    *forecast = (txs_subject_forecast){series, txs_zeros(count), g_new(size_t, count),
                                       txs_zeros(count * asked->panel->num_taxa),
                                       learner->shows != NULL ? g_new(bool, count) : NULL};
    g_autoptr(GPtrArray) lists = course_lists(work, series->subject, start);
    g_autofree txs_courses *courses = txs_courses_in_each(lists);
    txs_forecast_request request = {path, courses, forecast->times, count};
    for (size_t t = 0; t < count; t++) {
        forecast->times[t] = txs_elapsed(-start, asked->times[t]);
        forecast->lags[t] = txs_lag_of(unseen * step + asked->times[t], step);
        if (learner->shows != NULL) {
            forecast->extrapolated[t] = overdoses(asked, asked->times[t]) ||
                                        !learner->shows(asked->model, &request, forecast->times[t]);
        }
    }
    return txs_forecast_at_times(&request, asked->model, asked->panel, asked->lags, work->control,
                                 forecast->values, error);
}

static bool review_origins(const txs_study_forecast *asked, GPtrArray *notices, GError **error)
{
    g_autoptr(GPtrArray) early = g_ptr_array_new();
    for (size_t i = 0; i < asked->panel->num_series; i++) {
        char *name = asked->study->subjects[asked->panel->series[i].subject];
        double unseen = steps_unseen(asked, &asked->panel->series[i]);
        if (unseen > TXS_MAX_STEPS_PER_SUBJECT) {
            return txs_add_fault(error, TXS_FIELD("origin"), "out_of_range",
                                 "The origin lies more than %d steps after the last sample of %s.",
                                 TXS_MAX_STEPS_PER_SUBJECT, name);
        }
        if (unseen > 0) {
            g_ptr_array_add(early, name);
        }
    }
    txs_diagnose_names(
        notices, TXS_WARNING, "origin_not_sampled", early,
        "Subjects without a sample at the origin start from their last one before it");
    return true;
}

GArray *txs_forecast_subjects(const txs_study_forecast *asked, txs_control control,
                              GPtrArray *notices, GError **error)
{
    if (!review_origins(asked, notices, error)) {
        return NULL;
    }
    size_t count = asked->panel->num_series;
    g_autoptr(GArray) found = g_array_new(FALSE, TRUE, sizeof(txs_subject_forecast));
    g_array_set_clear_func(g_array_set_size(found, (guint)count), subject_forecast_clear);
    g_autofree double *exposure =
        asked->scenario != NULL && asked->panel->step > 0 ? scenario_on_grid(asked) : NULL;
    forecasting work = {asked, control, txs_dosings_recorded(asked->study), exposure, found};
    bool done = txs_parallel_for(control, count, forecast_series, &work, error);
    txs_dosings_free(work.dosings, asked->study->num_interventions);
    return done ? g_steal_pointer(&found) : NULL;
}
