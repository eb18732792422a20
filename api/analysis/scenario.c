#include "api/analysis/scenario.h"

#include <math.h>

size_t txs_scenario_length(const json_t *scenario)
{
    json_t *object = (json_t *)scenario;
    size_t length = 0;
    for (void *i = json_object_iter(object); i != NULL; i = json_object_iter_next(object, i)) {
        length = MAX(length, json_array_size(json_object_iter_value(i)));
    }
    return length;
}

size_t txs_horizon_fill_in(json_t *spec, size_t listed, size_t fallback)
{
    if (json_object_get(spec, "horizon") == NULL) {
        json_object_set_new(spec, "horizon", txs_json_size(listed > 0 ? listed : fallback));
    }
    return txs_json_get_size(spec, "horizon");
}

static double value_at(const json_t *course, size_t lag)
{
    if (!json_is_object(course)) {
        return json_number_value(json_is_array(course) ? json_array_get(course, lag) : course);
    }
    size_t start = txs_json_get_size(course, "start");
    size_t length = txs_json_get_size(course, "length");
    size_t every = txs_json_get_size(course, "every");
    bool on =
        lag >= start && (length == 0 || (every > 0 ? (lag - start) % every : lag - start) < length);
    return on ? txs_json_get_number(course, "dose") : NAN;
}

static void check_course(const json_t *course, size_t horizon, const char *field, GError **error)
{
    size_t every = txs_json_get_size(course, "every");
    size_t length = txs_json_get_size(course, "length");
    if (json_is_array(course) && json_array_size(course) != horizon) {
        txs_add_fault(error, TXS_FIELD(field), "wrong_length",
                      "%s has %zu values, but the horizon is %zu steps. Give one value per step.",
                      field, json_array_size(course), horizon);
    } else if (txs_json_get_size(course, "start") >= horizon) {
        txs_add_fault(error, TXS_FIELD(field), "out_of_range",
                      "%s starts after the horizon of %zu steps ends.", field, horizon);
    } else if (every > 0 && (length == 0 || length >= every)) {
        txs_add_fault(error, TXS_FIELD(field), "out_of_range",
                      "%s repeats every %zu steps, so it needs a length below that.", field, every);
    }
}

double *txs_exposure_read(const json_t *scenario, char *const *names, size_t horizon,
                          const char *field, GError **error)
{
    size_t inputs = g_strv_length((char **)names);
    double *exposure = g_new(double, horizon *inputs + 1);
    for (size_t k = 0; k < horizon * inputs; k++) {
        exposure[k] = NAN;
    }
    json_t *object = (json_t *)scenario;
    for (void *i = json_object_iter(object); i != NULL; i = json_object_iter_next(object, i)) {
        const char *name = json_object_iter_key(i);
        g_autofree char *path = g_strconcat(field, ".", name, NULL);
        gssize d = txs_find_name((const char *const *)names, name);
        if (d < 0) {
            txs_refuse_name(path, "intervention", name, names, error);
            continue;
        }
        check_course(json_object_iter_value(i), horizon, path, error);
        for (size_t lag = 0; lag < horizon; lag++) {
            exposure[lag * inputs + (size_t)d] = value_at(json_object_iter_value(i), lag);
        }
    }
    return exposure;
}

char **txs_intervention_names(const txs_study *study)
{
    char **names = g_new0(char *, study->num_interventions + 1);
    for (size_t d = 0; d < study->num_interventions; d++) {
        names[d] = study->interventions[d].name;
    }
    return names;
}

double *txs_own_covariates(const txs_study *study)
{
    double *values = g_new(double, study->num_covariates + 1);
    for (size_t c = 0; c < study->num_covariates; c++) {
        values[c] = NAN;
    }
    return values;
}

double txs_covariate_value_read(const json_t *value, const txs_covariate *covariate,
                                const char *field, GError **error)
{
    if (covariate->levels == NULL) {
        if (json_is_number(value)) {
            return json_number_value(value);
        }
        txs_add_fault(error, TXS_FIELD(field), "wrong_type",
                      "%s is numeric, so %s must be a number.", covariate->name, field);
        return NAN;
    }
    g_autofree char *level = json_is_string(value)
                                 ? g_strdup(json_string_value(value))
                                 : g_strdup_printf("%.15g", json_number_value(value));
    gssize index = txs_find_name((const char *const *)covariate->levels, level);
    if (index < 0) {
        txs_refuse_name(field, "level", level, covariate->levels, error);
    }
    return index >= 0 ? (double)index : NAN;
}

const txs_covariate *txs_group_read(const json_t *spec, const txs_study *study, GError **error)
{
    const json_t *given = json_object_get(spec, "group");
    const char *name = given != NULL ? json_string_value(given) : study->group;
    gssize index = name != NULL ? txs_covariate_read(name, study, "group", error) : -1;
    return index >= 0 ? &study->covariates[index] : NULL;
}

bool txs_group_is_undecided(const json_t *spec, const txs_study *study)
{
    return json_object_get(spec, "group") == NULL && study->group == NULL &&
           study->suspected_group != NULL;
}

json_t *txs_claim_json(bool causal, bool relative, const char *contrast, const char *moderator)
{
    g_autofree char *phrase = g_strconcat(
        causal ? "responded" : "changed", moderator != NULL ? " differently" : "",
        causal ? " to " : " during ", contrast, moderator != NULL ? " depending on " : "",
        moderator != NULL ? moderator : "", relative ? ", relative to the community" : "", NULL);
    return json_pack("{s:b, s:b, s:s}", "causal", causal, "relative", relative, "phrase", phrase);
}
