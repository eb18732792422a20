/* On any design, however odd, each job gives a result that fits its schema or a clear refusal, and
 * the design check says beforehand which it will be. TAXASHIFT_ODD_DESIGNS tries more of them. */
#include "api/base/schema.h"
#include "core/base/random.h"
#include "tests/api/datasets/fixture.h"
#include "tests/support/host.h"
#include "tests/support/measured.h"
#include "tests/support/studies.h"
#include "tests/support/trials.h"

#include <string.h>

enum {
    DESIGNS_PER_TEST = 5,
    DEFAULT_DESIGNS = 120,
    MOST_SAMPLES = 9 * 6,
    MOST_TAXA = 21,
};

#define ONE_OF(stream, type, ...)                                                                  \
    ((type[]){                                                                                     \
        __VA_ARGS__})[gsl_rng_uniform_int(stream, sizeof((type[]){__VA_ARGS__}) / sizeof(type))]

static bool chance(const gsl_rng *stream, double probability)
{
    return gsl_rng_uniform(stream) < probability;
}

static txs_study *draw_samples(const gsl_rng *stream, double origin, double gap)
{
    size_t subjects = ONE_OF(stream, size_t, 1, 2, 4, 6, 9, 9);
    size_t visits = ONE_OF(stream, size_t, 1, 2, 3, 6, 6);
    size_t taxa = ONE_OF(stream, size_t, 1, 2, 4, MOST_TAXA);
    double slip = ONE_OF(stream, double, 0, 0, 0.1, 0.99);
    double irregular = ONE_OF(stream, double, 0, 0.2);
    g_autoptr(GString) samples = g_string_new(NULL);
    for (size_t s = 0; s < subjects; s++) {
        double time = origin;
        for (size_t v = 0; v < visits; v++) {
            bool again = chance(stream, irregular);
            time = again ? time : origin + gap * ((double)v + slip * gsl_rng_uniform(stream));
            if (v + 1 == visits || !chance(stream, irregular)) {
                g_string_append_printf(samples, "s%zu:%.17g:%zu ", s, time, v);
            }
        }
    }
    txs_scale scale = ONE_OF(stream, txs_scale, TXS_SCALE_COUNTS, TXS_SCALE_COUNTS,
                             TXS_SCALE_ABSOLUTE, TXS_SCALE_TRANSFORMED);
    double zeros = ONE_OF(stream, double, 0, 0, 0.6);
    size_t constant = ONE_OF(stream, size_t, 0, 1, 1, MOST_TAXA);
    double values[MOST_SAMPLES * MOST_TAXA];
    for (size_t k = 0; k < G_N_ELEMENTS(values); k++) {
        values[k] = k % taxa < constant     ? 7
                    : chance(stream, zeros) ? 0
                                            : ceil(gsl_ran_lognormal(stream, 4, 1));
    }
    return txs_test_study(g_strchomp(samples->str), scale, taxa, values);
}

static void draw_column(const gsl_rng *stream, txs_study *study, const char *name, double start)
{
    double missing = ONE_OF(stream, double, 0, 0.3);
    size_t kind = gsl_rng_uniform_int(stream, 5);
    double readings[MOST_SAMPLES];
    for (size_t i = 0; i < study->num_samples; i++) {
        double on = study->sample_subjects[i] % 3 != 2 && study->sample_times[i] > start;
        const double kinds[] = {on, on * (double)(1 + study->sample_subjects[i]),
                                chance(stream, 0.5), gsl_ran_gaussian(stream, 3), 1};
        readings[i] = i > 0 && chance(stream, missing) ? NAN : kinds[kind];
    }
    txs_test_add_column(study, name, readings);
}

static void draw_schedule(const gsl_rng *stream, txs_study *study, const char *name, double start,
                          double gap)
{
    double exposed = ONE_OF(stream, double, 0.6, 0.6, 1);
    double stagger = ONE_OF(stream, double, 0, 0, 3);
    double length = ONE_OF(stream, double, 0, 0.3, 1, 2, INFINITY);
    size_t repeats = isfinite(length) ? ONE_OF(stream, size_t, 1, 1, 2) : 1;
    txs_course courses[MOST_SAMPLES];
    size_t count = 0;
    for (size_t s = 0; s < study->num_subjects; s++) {
        double from = start + gap * stagger * gsl_rng_uniform(stream);
        double lasts = gap * length * (1 + stagger * gsl_rng_uniform(stream));
        for (size_t c = s == 0 || chance(stream, exposed) ? 0 : repeats; c < repeats; c++) {
            courses[count++] = (txs_course){s, from, from + lasts, 1};
            from += lasts + gap;
        }
    }
    txs_test_add_schedule(study, name, courses, count);
}

static void draw_metadata(const gsl_rng *stream, txs_study *study)
{
    double missing = ONE_OF(stream, double, 0, 0, 0.3);
    double *ages = txs_test_add_covariate(study, "age", NULL);
    double *cages = txs_test_add_covariate(study, "cage", "a b c d e");
    double *hosts = txs_test_add_covariate(study, "host", "A B");
    for (size_t s = 0; s < study->num_subjects; s++) {
        ages[s] = s > 0 && chance(stream, missing) ? NAN : (double)gsl_rng_uniform_int(stream, 3);
        cages[s] = floor((double)s / 2);
        hosts[s] = s > 0 && chance(stream, missing) ? NAN : (double)(s % 2);
    }
    study->group = chance(stream, 0.2) ? g_strdup("cage") : NULL;
    double *plates = chance(stream, 0.3) ? txs_test_add_sample_column(study, "plate", "p q") : NULL;
    for (size_t i = 0; plates != NULL && i < study->num_samples; i++) {
        plates[i] = chance(stream, missing) ? NAN : (double)chance(stream, 0.5);
    }
}

static txs_study *draw_study(const gsl_rng *stream)
{
    double origin = ONE_OF(stream, double, 0, 0, -3.3, 1.7e9);
    double gap = ONE_OF(stream, double, 1, 7, 0.1, 1.0 / 3, 1e-4, 1e9);
    txs_study *study = draw_samples(stream, origin, gap);
    for (size_t d = 0, count = ONE_OF(stream, size_t, 0, 1, 1, 1, 1, 2, 2); d < count; d++) {
        double start = origin + gap * ONE_OF(stream, double, -1, 0, 1, 1, 1.5, 2, 9);
        if (chance(stream, 0.5)) {
            draw_column(stream, study, d == 0 ? "a" : "b", start);
        } else {
            draw_schedule(stream, study, d == 0 ? "a" : "b", start, gap);
        }
    }
    draw_metadata(stream, study);
    return study;
}

/* Noise, zeros and ones, and mostly gaps. */
static void draw_measurements(txs_study *study, size_t design)
{
    txs_measured_by by = (txs_measured_by)(design % 3);
    txs_measurements *table = txs_test_measure(
        study, by, by == TXS_MEASURED_BY_TIME ? "-1 0 1 2.5 7 1e6" : NULL, "a b c");
    txs_test_add_noise(table, 1, design);
    for (size_t row = 0; row < table->num_rows; row++) {
        double *third = &table->columns[2].values[row];
        table->columns[1].values[row] = table->columns[1].values[row] > 1;
        *third = *third > 0.5 ? floor(exp(8 * (*third - 1))) : NAN;
    }
}

static void assert_clear(const GError *error, size_t design, const char *spec)
{
    ck_assert_msg(error != NULL && error->domain == TXS_ERROR &&
                      (error->code == TXS_ERROR_INVALID || error->code == TXS_ERROR_LIMIT) &&
                      !g_regex_match_simple("\\(null\\)|\\bnan\\b", error->message, 0, 0),
                  "design %zu, %s: %s", design, spec, error != NULL ? error->message : "no error");
}

static char last_refusal[300];

/* Returns whether the job ran. */
G_GNUC_PRINTF(3, 4)
static bool try_job(const txs_study *study, size_t design, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *members = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(json_t) spec = txs_test_members(members);
    g_autoptr(GError) error = NULL;
    g_auto(txs_output) output = {0};
    txs_host host = txs_test_host(study);
    host.memory_limit = 1 << 30;
    if (!txs_job_run(spec, &host, (txs_control){0}, &output, &error)) {
        assert_clear(error, design, members);
        g_strlcpy(last_refusal, error->message, sizeof last_refusal);
        return false;
    }
    const txs_job_type *type = txs_job_type_find(txs_json_get_text(spec, "type"));
    g_autoptr(GString) schema = g_string_new(type->schema);
    g_string_replace(schema, "Spec", "Result", 1);
    bool fits = txs_schema_apply(schema->str, output.result, "", &error);
    ck_assert_msg(fits, "design %zu, %s: %s", design, members, fits ? "" : error->message);
    g_autoptr(GBytes) text = txs_json_dump(output.result);
    ck_assert_msg(memmem(g_bytes_get_data(text, NULL), g_bytes_get_size(text), "(null)", 6) == NULL,
                  "design %zu, %s: a sentence has a hole", design, members);
    return true;
}

static void try_other_questions(const txs_study *study, size_t design, const char *prepare,
                                const gsl_rng *stream)
{
    const char *model = ONE_OF(stream, const char *, "", "",
                               "'learner': 'boosted_linear', 'settings': {'rounds': 3}",
                               "'learner': 'boosted_trees', 'settings': {'rounds': 1}");
    const char *scenario =
        ONE_OF(stream, const char *, "{'a': {}}", "{'a': 1}", "{'a': -1e300}", "{'a': [1, 0, 2]}",
               "{'a': {'from': -5, 'to': -5}}", "{'a': [{'from': 0, 'to': 1}, {'from': 0.5}]}",
               "{'a': {'from': 1e12}}", "{'a': 1, 'b': 1}", "{}");
    const char *times = ONE_OF(stream, const char *, "", "", ", 'times': [-1, 0]",
                               ", 'times': [1e-9, 2, 1e12]", ", 'horizon': 3");
    const char *extra = ONE_OF(stream, const char *, "", "", ", 'randomised': true",
                               ", 'taxa': ['t0']", ", 'group': 'cage'");
    const char *moderator =
        ONE_OF(stream, const char *, "null", "null", "{'covariate': 'host', 'values': ['A', 'B']}",
               "{'covariate': 'age', 'values': [0, 2]}");
    const char *origin = ONE_OF(stream, const char *, "null", "null", "1", "1e12");
    g_autofree char *training =
        g_strdup_printf("'dataset': 'd', 'prepare': {%s}, 'model': {%s}", prepare, model);
    try_job(study, design, "'type': '%s', %s, 'splits': 2, 'treated': %s, 'moderator': %s%s%s",
            chance(stream, 0.8) ? "select" : "sensitivity", training, scenario, moderator, times,
            extra);
    try_job(study, design,
            "'type': 'counterfactual', 'fit': {%s}, 'splits': 2, 'origin': %s, 'scenarios': "
            "[{'name': 'x'}, "
            "{'name': 'y', 'interventions': %s, 'covariates': {%s}}]%s%s",
            training, origin, scenario, chance(stream, 0.2) ? "'host': 'B'" : "", times, extra);
    try_job(study, design,
            "'type': '%s, 'dataset': 'd', 'prepare': {%s}, 'treated': %s, 'moderator': %s%s",
            design % 3 == 0 ? "select', 'outcome': 'presence'" : "community'", prepare,
            design % 2 == 0 ? "{'a': {}}" : scenario, moderator, times);
    try_job(study, design,
            "'type': 'host', 'dataset': 'd', 'prepare': {%s}, 'treated': %s, 'moderator': %s%s%s",
            prepare, design % 4 > 0 ? "{'a': {}}" : scenario, design % 3 > 0 ? "null" : moderator,
            times, extra);
    try_job(study, design,
            "'type': 'compare', 'dataset': 'd', 'prepare': {%s}, 'splits': 2, 'control': %s, "
            "'moderator': %s%s%s",
            prepare, design % 4 > 0 ? "{}" : scenario, design % 3 > 0 ? "null" : moderator, times,
            extra);
    try_job(study, design, "'type': 'forecast', 'fit': {%s}, 'origin': %s, 'interventions': %s",
            training, origin, chance(stream, 0.5) ? "null" : scenario);
    try_job(study, design, "'type': 'evaluate', %s, 'folds': 2, 'points': 5, 'holdout': '%s'",
            training, chance(stream, 0.5) ? "subjects" : "times");
}

static void assert_foretold(const json_t *check, const char *type, bool ran, size_t design)
{
    const json_t *job = txs_find_item(json_object_get(check, "jobs"), "type", type);
    ck_assert_msg(json_is_true(json_object_get(job, "supported")) == ran,
                  "design %zu, %s: %s But the check says: %s", design, type,
                  ran ? "It ran." : last_refusal, txs_json_get_text(job, "message"));
}

static void try_design(size_t design)
{
    g_autoptr(gsl_rng) stream = txs_random_new(1, "odd design", design);
    g_autoptr(txs_study) study = draw_study(stream);
    draw_measurements(study, design);
    const char *prepare =
        ONE_OF(stream, const char *, "", "", "", "'covariates': ['host']",
               "'covariates': ['age', 'host']", "'transform': 'clr'", "'transform': 'none'",
               "'step': 1", "'until': 2", "'exclude': {'subjects': ['s0']}");
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) request = txs_test_json("{'prepare': {%s}}", prepare);
    g_autoptr(json_t) check = txs_dataset_design(study, request, (txs_control){0}, &error);
    if (check != NULL) {
        txs_assert_fits("Design", check);
    } else {
        assert_clear(error, design, "the design check");
    }
    bool selects = false;
    for (size_t d = 0; d < study->num_interventions; d++) {
        selects |=
            try_job(study, design,
                    "'type': 'select', 'dataset': 'd', 'prepare': {%s}, 'treated': {'%s': {}}",
                    prepare, study->interventions[d].name);
    }
    assert_foretold(check, "select", selects, design);
    bool traces = false;
    for (size_t d = 0; d < study->num_interventions; d++) {
        traces |= try_job(
            study, design,
            "'type': 'counterfactual', 'fit': {'dataset': 'd', 'prepare': {%s}}, 'scenarios': "
            "[{'name': 'x'}, {'name': 'y', 'interventions': {'%s': {}}}]",
            prepare, study->interventions[d].name);
    }
    assert_foretold(check, "counterfactual", traces, design);
    bool fits = try_job(study, design, "'type': 'fit', 'dataset': 'd', 'prepare': {%s}", prepare);
    assert_foretold(check, "fit", fits, design);
    try_other_questions(study, design, prepare, stream);
}

START_TEST(every_job_answers_or_refuses_clearly)
{
    for (size_t k = 0; k < DESIGNS_PER_TEST; k++) {
        try_design((size_t)_i * DESIGNS_PER_TEST + k);
    }
}
END_TEST

void txs_test_cases(TCase *cases)
{
    const char *wanted = g_getenv("TAXASHIFT_ODD_DESIGNS");
    int designs = wanted != NULL ? (int)g_ascii_strtoll(wanted, NULL, 10) : DEFAULT_DESIGNS;
    tcase_add_loop_test(cases, every_job_answers_or_refuses_clearly, 0, designs / DESIGNS_PER_TEST);
}
