#include "core/model/cross_validation.h"

#include <math.h>

enum {
    NUM_FOLDS = 4,
    MOST_ORIGINS = 8,
    NEAR_TARGETS = 8, /* the next visits; the other targets lie ever further apart */
};

typedef struct {
    const txs_training *training;
    size_t num_origins; /* beside the baseline */
    size_t reach;
    txs_validation_fold fold;
    void *data;
} validation;

static void trial_clear(void *data)
{
    txs_trial_forecast *trial = data;
    g_free((void *)trial->request.courses);
    g_free((void *)trial->request.times);
}

static GArray *trials_new(void)
{
    GArray *trials = g_array_new(FALSE, FALSE, sizeof(txs_trial_forecast));
    g_array_set_clear_func(trials, trial_clear);
    return trials;
}

static txs_courses *courses_of(const validation *work, const txs_series *series)
{
    return txs_subject_courses(work->training->design->dosings,
                               work->training->panel->num_interventions, series->subject);
}

static void add_trial(const validation *work, txs_path path, bool from_baseline, GArray *trials)
{
    double *times = g_new(double, TXS_MOST_TARGETS);
    txs_trial_forecast trial = {.request = {path, courses_of(work, path.series), times, 0},
                                .from_baseline = from_baseline};
    size_t *count = &trial.request.num_times;
    for (size_t ahead = 1;
         path.origin + ahead < path.series->num_visits && *count < TXS_MOST_TARGETS;
         ahead += ahead < NEAR_TARGETS ? 1 : ahead / 2) {
        size_t visit = trial.visits[*count] = path.origin + ahead;
        trial.lags[*count] =
            txs_lag_between(path.series, path.origin, visit, work->training->design->recipe->step);
        times[*count] = path.series->times[visit];
        if (trial.lags[*count] >= work->reach) {
            break;
        }
        ++*count;
    }
    if (*count > 0) {
        g_array_append_val(trials, trial);
    } else {
        trial_clear(&trial);
    }
}

static void add_trials(const validation *work, const txs_series *series, size_t earliest,
                       GArray *trials)
{
    g_autofree txs_courses *courses = courses_of(work, series);
    size_t baseline = MAX(txs_baseline_visit(work->training->panel, series, courses), earliest);
    add_trial(work, (txs_path){.series = series, .origin = baseline}, true, trials);
    size_t span = series->num_visits - 1 - earliest;
    size_t count = MIN(work->num_origins, span);
    for (size_t i = 0; i < count; i++) {
        size_t origin = earliest + (2 * i + 1) * span / (2 * count);
        if (origin != baseline) {
            add_trial(work, (txs_path){.series = series, .origin = origin}, false, trials);
        }
    }
}

/* Numbers the units of the trained series from 0, or the series if all share a cage. Returns how
 * many numbers there are. */
static size_t number_series(const txs_training *training, size_t *numbers)
{
    const txs_panel *panel = training->panel;
    const txs_units *units = &training->design->units;
    g_autofree size_t *of_unit = g_new0(size_t, units->count + 1);
    size_t count = 0;
    for (size_t i = 0; i < panel->num_series; i++) {
        if (txs_trains_on(training, i)) {
            size_t *number = &of_unit[units->of_subject[panel->series[i].subject]];
            *number = *number > 0 ? *number : ++count;
            numbers[i] = *number - 1;
        }
    }
    if (count == 1) {
        count = 0;
        for (size_t i = 0; i < panel->num_series; i++) {
            numbers[i] = count;
            count += txs_trains_on(training, i);
        }
    }
    return count;
}

static bool leave_out_units(const validation *work, const size_t *numbers, size_t folds,
                            txs_control control, GError **error)
{
    const txs_panel *panel = work->training->panel;
    g_autofree bool *members = g_new0(bool, panel->num_series);
    txs_training rest = *work->training;
    rest.members = members;
    for (size_t fold = 0; fold < folds; fold++) {
        g_autoptr(GArray) trials = trials_new();
        for (size_t i = 0; i < panel->num_series; i++) {
            bool trained = txs_trains_on(work->training, i);
            members[i] = trained && numbers[i] % folds != fold;
            if (trained && !members[i]) {
                add_trials(work, &panel->series[i], 0, trials);
            }
        }
        if (!work->fold(work->data, &rest, trials, txs_control_part(control, 1 / (double)folds),
                        error)) {
            return false;
        }
    }
    return true;
}

static bool leave_out_times(const validation *work, const txs_series *series, txs_control control,
                            GError **error)
{
    txs_series early = *series;
    early.num_visits = 2 * series->num_visits / 3;
    if (early.num_visits < 2) {
        return true;
    }
    txs_panel shortened = *work->training->panel;
    shortened.num_series = 1;
    shortened.series = &early;
    txs_training rest = *work->training;
    rest.panel = &shortened;
    rest.members = NULL;
    g_autoptr(GArray) trials = trials_new();
    add_trials(work, series, early.num_visits - 1, trials);
    return work->fold(work->data, &rest, trials, control, error);
}

bool txs_cross_validate(const txs_training *training, size_t wanted, size_t reach,
                        txs_validation_fold fold, void *data, txs_control control, GError **error)
{
    const txs_panel *panel = training->panel;
    const txs_series *last = NULL;
    size_t per_origin = 0;
    for (size_t i = 0; i < panel->num_series; i++) {
        if (txs_trains_on(training, i)) {
            last = &panel->series[i];
            per_origin += MIN(last->num_visits / 2, TXS_MOST_TARGETS);
        }
    }
    if (per_origin == 0) {
        return true;
    }
    validation work = {training, CLAMP(wanted / per_origin, 1, MOST_ORIGINS + 1) - 1, reach, fold,
                       data};
    g_autofree size_t *numbers = g_new0(size_t, panel->num_series);
    size_t count = number_series(training, numbers);
    return count > 1 ? leave_out_units(&work, numbers, MIN(count, NUM_FOLDS), control, error)
                     : leave_out_times(&work, last, control, error);
}
