#include "api/datasets/groups.h"

#include "api/analysis/outcome_result.h"
#include "api/analysis/scenario.h"
#include "core/base/numeric.h"
#include "core/design/arms.h"

#include <math.h>

enum {
    MOST_LEVELS = 5, /* a numeric covariate with more values is split at its median */
};

static json_t *range_json(const double *values, size_t count, double tail)
{
    return json_pack("[o, o]", txs_json_number(txs_known_quantile(values, count, tail)),
                     txs_json_number(txs_known_quantile(values, count, 1 - tail)));
}

static void add_ranges(json_t *reply, const txs_study *study)
{
    json_t *quartiles = json_object();
    for (size_t k = 0; k < study->num_covariates; k++) {
        const txs_covariate *item = &study->covariates[k];
        if (item->levels == NULL) {
            json_object_set_new(quartiles, item->name,
                                range_json(item->values, study->num_subjects, 0.25));
        }
    }
    json_t *deciles = json_object();
    for (size_t d = 0; d < study->num_interventions; d++) {
        const txs_intervention *item = &study->interventions[d];
        if (item->readings != NULL) {
            json_object_set_new(deciles, item->name,
                                range_json(item->readings, study->num_samples, 0.1));
        }
    }
    json_object_set_new(reply, "covariate_quartiles", quartiles);
    json_object_set_new(reply, "reading_deciles", deciles);
}

static char **covariate_groups(const txs_covariate *item, size_t subjects)
{
    GArray *known = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t s = 0; s < subjects; s++) {
        g_array_append_vals(known, &item->values[s], isnan(item->values[s]) ? 0U : 1U);
    }
    g_auto(txs_knots) distinct = txs_knots_take(known);
    double median = txs_known_quantile(item->values, subjects, 0.5);
    char **names = g_new0(char *, subjects + 1);
    for (size_t s = 0; s < subjects; s++) {
        double value = item->values[s];
        if (isnan(value)) {
            names[s] = g_strdup_printf("%s missing", item->name);
        } else if (item->levels != NULL) {
            names[s] = g_strdup_printf("%s: %s", item->name, item->levels[(size_t)value]);
        } else if (distinct.count <= MOST_LEVELS) {
            names[s] = g_strdup_printf("%s: %.15g", item->name, value);
        } else {
            names[s] =
                g_strdup_printf("%s %s its median (%g)", item->name,
                                value > median ? "above" : "up to", txs_three_digits(median));
        }
    }
    return names;
}

/* The courses as the analyses take them, which may differ from the subject's own readings. */
static json_t *exposure_json(const txs_study *study, const txs_dosing *dosings, size_t subject)
{
    json_t *exposure = json_object();
    for (size_t d = 0; d < study->num_interventions; d++) {
        if (!dosings[d].continuous) {
            json_object_set_new(exposure, study->interventions[d].name,
                                dosings[d].unknown[subject]
                                    ? json_null()
                                    : txs_courses_json(dosings[d].of_subject[subject]));
        }
    }
    return exposure;
}

/* As an analysis with this `prepare` finds them; all 0 if no intervention is named. */
static double *find_starts(const txs_view *view, const json_t *names, const bool *used,
                           GError **error)
{
    const txs_study *study = view->study;
    if (json_array_size(names) == 0) {
        return txs_zeros(study->num_subjects);
    }
    g_autofree char **known = txs_intervention_names(study);
    g_autofree bool *asked = g_new0(bool, study->num_interventions + 1);
    for (size_t k = 0; k < json_array_size(names); k++) {
        const char *name = json_string_value(json_array_get(names, k));
        gssize d = txs_study_find_intervention(study, name);
        if (d >= 0) {
            asked[d] = true;
        } else {
            txs_refuse_name("start_of", "intervention", name, known, error);
        }
    }
    g_auto(txs_units) units = txs_units_of(study, NULL, used);
    txs_dosing *dosings = txs_dosings_new(study, &units, used);
    double *starts = txs_arm_starts(study, dosings, asked);
    txs_dosings_free(dosings, study->num_interventions);
    return starts;
}

/* Sets `since_start` beside the `times` of a subject's samples, or of its prepared visits. */
static void align(json_t *part, double start)
{
    const json_t *times = json_object_get(part, "times");
    json_t *since = json_array();
    for (size_t i = 0; i < json_array_size(times); i++) {
        double time = json_number_value(json_array_get(times, i));
        json_array_append_new(since, txs_json_number(start == 0 ? time : txs_elapsed(start, time)));
    }
    json_object_set_new(part, "since_start", since);
}

/* The medians of a subject's `key`, a list of rows by taxon, in its samples or prepared visits. */
static json_t *medians_json(const json_t *reply, bool prepared, const char *key)
{
    const json_t *list = json_object_get(reply, "series");
    size_t taxa = json_array_size(json_object_get(reply, "taxa"));
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(txs_group_sample));
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t s = 0; taxa > 0 && s < json_array_size(list); s++) {
        const json_t *subject = json_array_get(list, s);
        const json_t *part = prepared ? json_object_get(subject, "prepared") : subject;
        const json_t *times = json_object_get(part, "since_start");
        for (size_t i = 0; i < json_array_size(times); i++) {
            if (json_is_null(json_array_get(times, i)) ||
                json_is_false(json_array_get(json_object_get(part, "used"), i))) {
                continue;
            }
            txs_group_sample sample = {txs_json_get_text(subject, "group"), s,
                                       json_number_value(json_array_get(times, i)), samples->len};
            g_array_append_val(samples, sample);
            for (size_t k = 0; k < taxa; k++) {
                const json_t *cell =
                    json_array_get(json_array_get(json_object_get(part, key), i), k);
                double value = json_is_number(cell) ? json_number_value(cell) : NAN;
                g_array_append_val(values, value);
            }
        }
    }
    g_autoptr(GArray) visits = txs_group_visits(samples);
    json_t *rows = json_array();
    for (size_t v = 0; v < visits->len; v++) {
        const txs_group_visit *visit = &g_array_index(visits, txs_group_visit, v);
        json_t *medians = json_array();
        for (size_t k = 0; k < taxa; k++) {
            json_array_append_new(medians, txs_json_number(txs_group_median(
                                               visit, &g_array_index(values, double, k), taxa)));
        }
        json_array_append_new(rows, json_pack("{s:s, s:f, s:o, s:o}", "group", visit->group, "time",
                                              visit->time, "count", txs_json_size(visit->rows->len),
                                              "values", medians));
    }
    return rows;
}

/* A prepared visit is used if one of its samples is; one on a grid always. */
static void mark_used(json_t *const *series, const txs_view *view, const bool *used)
{
    const txs_study *study = view->study;
    for (size_t first = 0, end = 0; first < study->num_samples; first = end) {
        size_t subject = study->sample_subjects[first];
        while (end < study->num_samples && study->sample_subjects[end] == subject) {
            end++;
        }
        if (series[subject] == NULL) {
            continue;
        }
        json_t *prepared = json_object_get(series[subject], "prepared");
        const json_t *times = json_object_get(prepared, "times");
        json_t *samples = json_array();
        json_t *visits = json_array();
        for (size_t i = first; i < end; i++) {
            json_array_append_new(samples, json_boolean(used[i]));
        }
        for (size_t v = 0, i = first; v < json_array_size(times); v++) {
            bool any = view->options.step > 0;
            for (; i < end && study->sample_times[i] <= json_number_value(json_array_get(times, v));
                 i++) {
                any |= used[i];
            }
            json_array_append_new(visits, json_boolean(any));
        }
        json_object_set_new(series[subject], "used", samples);
        json_object_set_new(prepared, "used", visits);
    }
}

bool txs_series_add_groups(json_t *reply, json_t *const *series, const txs_view *view,
                           const json_t *request, GError **error)
{
    const txs_study *study = view->study;
    const char *by = txs_json_get_text(request, "by");
    gssize covariate = by != NULL ? txs_covariate_read(by, study, "by", error) : -1;
    g_autofree bool *used = txs_training_samples(study, &view->options);
    g_autofree double *starts =
        find_starts(view, json_object_get(request, "start_of"), used, error);
    if (*error != NULL) {
        return false;
    }
    txs_dosing *dosings = txs_dosings_recorded(study);
    g_auto(GStrv) arms = txs_arm_names(study, dosings);
    g_auto(GStrv) levels =
        covariate >= 0 ? covariate_groups(&study->covariates[covariate], study->num_subjects)
                       : NULL;
    bool crossed = json_is_true(json_object_get(request, "within_arms"));
    for (size_t s = 0; s < study->num_subjects; s++) {
        if (series[s] != NULL) {
            json_object_set_new(series[s], "exposure", exposure_json(study, dosings, s));
            json_object_set_new(series[s], "group",
                                levels == NULL ? json_string(arms[s])
                                : crossed      ? json_sprintf("%s; %s", levels[s], arms[s])
                                               : json_string(levels[s]));
            txs_json_set_number(series[s], "start", starts[s]);
            align(series[s], starts[s]);
            align(json_object_get(series[s], "prepared"), starts[s]);
        }
    }
    txs_dosings_free(dosings, study->num_interventions);
    mark_used(series, view, used);
    add_ranges(reply, study);
    json_object_set_new(reply, "medians",
                        json_pack("{s:o, s:o, s:o}", "raw", medians_json(reply, false, "raw"),
                                  "shares", medians_json(reply, false, "shares"), "prepared",
                                  medians_json(reply, true, "values")));
    return true;
}
