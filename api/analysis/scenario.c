#include "api/analysis/scenario.h"

#include "core/base/numeric.h"

#include <math.h>

enum {
    MOST_REPEATS = 10000 /* of a pulse */
};

static bool counts_in_steps(const json_t *course)
{
    return txs_json_get_size(course, "start") + txs_json_get_size(course, "length") +
               txs_json_get_size(course, "every") >
           0;
}

static bool lists_steps(const json_t *value)
{
    return json_is_number(json_array_get(value, 0));
}

void txs_horizon_fill_in(json_t *spec, const json_t *scenarios, size_t fallback, bool needed)
{
    size_t listed = 0;
    for (size_t s = 0; s < json_array_size(scenarios); s++) {
        json_t *object = json_array_get(scenarios, s);
        for (void *i = json_object_iter(object); i != NULL; i = json_object_iter_next(object, i)) {
            const json_t *value = json_object_iter_value(i);
            listed = MAX(listed, lists_steps(value) ? json_array_size(value) : 0);
            needed |= counts_in_steps(value);
        }
    }
    needed &= !json_is_array(json_object_get(spec, "times"));
    if (json_object_get(spec, "horizon") == NULL && (listed > 0 || needed)) {
        json_object_set_new(spec, "horizon", txs_json_size(listed > 0 ? listed : fallback));
    }
}

void txs_times_read(const json_t *spec, double step, GArray *times)
{
    const json_t *given = json_object_get(spec, "times");
    size_t count =
        json_is_array(given) ? json_array_size(given) : txs_json_get_size(spec, "horizon");
    for (size_t k = 0; k < count; k++) {
        double time = json_is_array(given) ? json_number_value(json_array_get(given, k))
                                           : txs_step_time((long)k + 1, step);
        g_array_append_val(times, time);
    }
}

/* One intervention of a scenario. */
typedef struct {
    size_t intervention;
    const char *field;
    size_t horizon; /* 0 if the spec has none */
    double last_time;
    double step;
    GArray *prescriptions;
    GError **error;
} course_reader;

static void add_steps(const course_reader *reader, size_t first, size_t length, double dose)
{
    txs_prescription course = {
        reader->intervention, txs_step_time((long)first, reader->step),
        length > 0 ? txs_step_time((long)(first + length), reader->step) : INFINITY, dose, true};
    g_array_append_val(reader->prescriptions, course);
}

static void read_dose(const course_reader *reader, double dose)
{
    txs_prescription given = txs_prescription_as_given(reader->intervention);
    given.dose = dose;
    if (reader->horizon > 0) {
        add_steps(reader, 0, 0, isnan(dose) ? 1 : dose);
    } else {
        g_array_append_val(reader->prescriptions, given);
    }
}

static void read_steps(const course_reader *reader, const json_t *list)
{
    size_t count = json_array_size(list);
    if (count != reader->horizon) {
        txs_add_fault(reader->error, TXS_FIELD(reader->field), "wrong_length",
                      "%s has %zu values, but the horizon is %zu steps. Give one value per step.",
                      reader->field, count, reader->horizon);
    }
    for (size_t first = 0, end = 1; end <= count; end++) {
        double dose = json_number_value(json_array_get(list, first));
        if (end == count || json_number_value(json_array_get(list, end)) != dose) {
            add_steps(reader, first, end - first, dose);
            first = end;
        }
    }
}

static void read_pulses(const course_reader *reader, const json_t *course, double dose)
{
    size_t start = txs_json_get_size(course, "start");
    size_t length = txs_json_get_size(course, "length");
    size_t every = txs_json_get_size(course, "every");
    if (reader->horizon > 0 && start >= reader->horizon) {
        txs_add_fault(reader->error, TXS_FIELD(reader->field), "out_of_range",
                      "%s starts after the horizon of %zu steps ends.", reader->field,
                      reader->horizon);
    } else if (every > 0 && (length == 0 || length >= every)) {
        txs_add_fault(reader->error, TXS_FIELD(reader->field), "out_of_range",
                      "%s repeats every %zu steps, so it needs a length below that.", reader->field,
                      every);
    }
    size_t repeats = 0;
    do {
        add_steps(reader, start, length, isnan(dose) ? 1 : dose);
        start += every;
    } while (every > 0 && (double)start * reader->step < reader->last_time &&
             ++repeats < MOST_REPEATS);
}

static void read_course(const course_reader *reader, const json_t *course)
{
    const json_t *to = json_object_get(course, "to");
    const json_t *given = json_object_get(course, "dose");
    double dose = given != NULL ? json_number_value(given) : NAN;
    txs_prescription timed = {reader->intervention, txs_json_get_number(course, "from"),
                              json_is_number(to) ? json_number_value(to) : INFINITY, dose, false};
    if (json_object_get(course, "from") == NULL && to == NULL) {
        (counts_in_steps(course) ? read_pulses(reader, course, dose) : read_dose(reader, dose));
    } else if (counts_in_steps(course)) {
        txs_add_fault(reader->error, TXS_FIELD(reader->field), "invalid_value",
                      "%s takes either from and to, in the study's time, or start, length and "
                      "every, in steps.",
                      reader->field);
    } else if (timed.to < timed.from) {
        txs_add_fault(reader->error, TXS_FIELD(reader->field), "out_of_range",
                      "%s ends before it starts.", reader->field);
    } else {
        g_array_append_val(reader->prescriptions, timed);
    }
}

static void read_list(const course_reader *reader, const json_t *list)
{
    for (size_t k = 0; k < json_array_size(list); k++) {
        if (json_is_number(json_array_get(list, k)) != lists_steps(list)) {
            txs_add_fault(reader->error, TXS_FIELD(reader->field), "wrong_type",
                          "%s must hold either a number per step, or courses.", reader->field);
            return;
        }
        if (!lists_steps(list)) {
            read_course(reader, json_array_get(list, k));
        }
    }
    if (lists_steps(list)) {
        read_steps(reader, list);
    }
}

void txs_prescriptions_read(const json_t *spec, const json_t *scenario, char *const *names,
                            double step, const char *field, GArray *prescriptions, GError **error)
{
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(double));
    txs_times_read(spec, step, times);
    double last_time = txs_quantile((double *)times->data, times->len, 1);
    json_t *object = (json_t *)scenario;
    for (void *i = json_object_iter(object); i != NULL; i = json_object_iter_next(object, i)) {
        const char *name = json_object_iter_key(i);
        const json_t *value = json_object_iter_value(i);
        g_autofree char *path = g_strconcat(field, ".", name, NULL);
        gssize d = txs_find_name((const char *const *)names, name);
        course_reader reader = {(size_t)d, path, txs_json_get_size(spec, "horizon"),
                                last_time, step, prescriptions,
                                error};
        if (d < 0) {
            txs_refuse_name(path, "intervention", name, names, error);
        } else if (json_is_number(value)) {
            read_dose(&reader, json_number_value(value));
        } else if (json_is_object(value)) {
            read_course(&reader, value);
        } else {
            read_list(&reader, value);
        }
    }
}

size_t txs_times_estimate(const txs_question *question, const txs_setup *setup)
{
    const size_t fewest = 8;
    if (question->times->len > 0) {
        return question->times->len;
    }
    g_autofree bool *used = txs_training_samples(setup->study, &setup->prepare);
    g_auto(txs_units) units = txs_units_of(setup->study, question->group, used);
    txs_dosing *dosings = txs_dosings_new(setup->study, &units, used);
    txs_interventions prescribed = 0;
    for (size_t s = 0; s < question->scenarios->len; s++) {
        const GArray *list = txs_question_scenario(question, s)->prescriptions;
        for (size_t k = 0; k < list->len; k++) {
            prescribed |= TXS_INTERVENTION(g_array_index(list, txs_prescription, k).intervention);
        }
    }
    size_t sum = 0;
    size_t most = fewest;
    for (size_t d = 0; d < setup->study->num_interventions; d++) {
        sum += (prescribed & TXS_INTERVENTION(d)) != 0 ? dosings[d].visits.count : 0;
        most = MAX(most, dosings[d].visits.count);
    }
    txs_dosings_free(dosings, setup->study->num_interventions);
    return MAX(sum, most);
}

json_t *txs_courses_json(txs_courses courses)
{
    json_t *list = json_array();
    for (const txs_course *own = courses.items; own < courses.items + courses.count; own++) {
        json_array_append_new(
            list, json_pack("{s:o, s:o, s:o}", "from", txs_json_number(own->start), "to",
                            txs_json_number(own->end), "dose", txs_json_number(own->dose)));
    }
    return list;
}

json_t *txs_scenario_json(const txs_design *design, size_t scenario)
{
    json_t *object = json_object();
    for (size_t d = 0; d < design->recipe->num_interventions; d++) {
        txs_courses own = txs_design_courses(design, scenario)[d];
        json_object_set_new(object, design->recipe->interventions[d],
                            own.count > 0 ? txs_courses_json(own)
                                          : txs_json_number(design->recipe->inputs[d].rest));
    }
    return object;
}

json_t *txs_times_json(const txs_design *design)
{
    json_t *times = json_array();
    for (size_t k = 0; k < design->num_reported; k++) {
        json_array_append_new(times, txs_json_number(design->times.at[design->reported[k]]));
    }
    return times;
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
    name = name != NULL ? name : study->site_owner;
    gssize index = name != NULL ? txs_covariate_read(name, study, "group", error) : -1;
    return index >= 0 ? &study->covariates[index] : NULL;
}

bool txs_group_is_undecided(const json_t *spec, const txs_study *study)
{
    return json_object_get(spec, "group") == NULL && study->group == NULL &&
           study->suspected_group != NULL;
}

/* A study stored by format 1 lacks the cages if its mice changed them. */
static void refuse_undecided_group(const txs_study *study, GError **error)
{
    const char *name = study->suspected_group;
    bool stored = txs_study_find_covariate(study, name) >= 0;
    txs_add_fault(
        error, TXS_FIELD("group"), "group_undecided",
        "The column %s seems to put the subjects in groups, as cages, litters or matched pairs do. "
        "Such subjects are not independent, and would give false findings. Say whether they are "
        "grouped by it.%s",
        name, stored ? "" : " If they are, import the study again with it as the group.");
    txs_recommend_groups(txs_last_fault(*error), study, "group");
}

void txs_group_check(json_t *spec, const txs_study *study, GError **error)
{
    if (txs_group_is_undecided(spec, study)) {
        refuse_undecided_group(study, error);
    } else if (json_object_get(spec, "group") == NULL) {
        json_object_set_new(spec, "group", json_pack("s?", study->group));
    }
}

bool txs_randomised_read(const json_t *spec, const txs_study *study)
{
    const json_t *given = json_object_get(spec, "randomised");
    return given != NULL ? json_is_true(given) : study->randomised;
}

json_t *txs_claim_json(const txs_claim *claim)
{
    return json_pack("{s:b, s:b, s:s}", "causal", claim->causal, "relative", claim->relative,
                     "phrase", claim->phrase);
}
