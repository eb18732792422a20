/* The preview, the design check, the series and the prepared table. */
#include "tests/api/datasets/fixture.h"
#include "tests/support/host.h"

#include <math.h>
#include <string.h>

/* Whether `actual` has every member of `expected`. Lists match item by item. */
static bool holds(const json_t *actual, const json_t *expected)
{
    if (json_is_number(expected)) {
        return json_is_number(actual) &&
               fabs(json_number_value(actual) - json_number_value(expected)) < 1e-9;
    }
    bool all = json_is_object(expected) ? json_is_object(actual)
               : json_is_array(expected)
                   ? json_is_array(actual) && json_array_size(actual) == json_array_size(expected)
                   : json_equal(actual, expected);
    for (size_t i = 0; i < json_array_size(expected); i++) {
        all &= holds(json_array_get(actual, i), json_array_get(expected, i));
    }
    json_t *members = (json_t *)expected;
    for (void *i = json_object_iter(members); i != NULL; i = json_object_iter_next(members, i)) {
        all &= holds(json_object_get(actual, json_object_iter_key(i)), json_object_iter_value(i));
    }
    return all;
}

static void assert_holds(const json_t *actual, const char *expected)
{
    g_autoptr(json_t) wanted = txs_test_json("%s", expected);
    g_autofree char *text = json_dumps(actual, JSON_COMPACT | JSON_ENCODE_ANY);
    ck_assert_msg(holds(actual, wanted), "not %s in %.2500s", expected, text);
}

static const char *const previews[][2] = {
    {txs_clean_abundance,
     "{'format': 'text', 'role': 'abundance', 'num_rows': 4, 'num_columns': 3, "
     "'total': 1241, 'head': [['', 't1', 't2', 't3'], ['a1', '10', '5', '0'], "
     "['a2', '3', '0', '1200'], ['b1', '7', '1', '2'], ['b2', '0', '4', '9']]}"},
    {"id,s1,s2\nt1,1,oops\nt2,1,1\n",
     "{'role': 'abundance', 'notices': [{'code': 'not_a_number'}]}"},
    {"#SampleID\tmouse\tmouse_id\tday\tdate\tdiet\tabx\tcage\tsex\tweight\tnote\n"
     "a\t1\tx1\t0\t2024-01-01\tA\tno\t1\tf\t20\t\nb\t1\tx1\t7\t2024-01-08\tA\tyes\t1\tf\tNA\t\n"
     "c\t1\ty1\t0\t2024-01-01\tB\tno\t2\tm\t19\t\nd\t1\ty1\t7\t2024-01-08\tB\tno\t2\tm\t21.5\t\n",
     "{'format': 'qiime2_metadata', 'role': 'samples', 'num_rows': 4, 'columns': [{'role': "
     "'sample'},"
     "{'role': null}, {'role': 'subject'}, {'role': 'time', 'type': 'number', 'max': 7},"
     "{'type': 'date'}, {'role': 'arm', 'levels': ['A', 'B']}, {'role': 'intervention'},"
     "{'role': 'group'}, {'role': 'covariate', 'constant_within_subject': true},"
     "{'role': null, 'missing': 1, 'distinct': 3, 'min': 19}, {'type': 'empty'}]}"},
    {"sample,subject,time,drug\n1,1,0,0\n2,1,1,1\n", "{'role': 'samples'}"},
    {"subject,age,weight\nm1,3,20\nm2,4,21\n", "{'role': 'subjects'}"},
    {"OTU\tSize\tTaxonomy\no1\t5\tA;B\n",
     "{'role': 'taxonomy', 'columns': [{'role': 'taxon'}, {'role': null}, {'role': 'taxonomy'}]}"},
    {"sample,worms,lesions,grade\na,0,1,mild\nb,4,2,severe\n", "{'role': 'measurements'}"},
    {"sample,worms,lesions\na,0,1\nb,4,2\n", "{'role': 'measurements'}"},
    {"sample,subject,date,visit\na,m1,0,1\nb,m1,1-_12,2\nc,m2,1/4/2017,1\n",
     "{'columns': [{}, {}, {'role': null}, {'role': 'time'}]}"},
    {"name,subject,start,end\nabx,m1,0,3\n", "{'role': 'schedule'}"},
    {"SampleID,Value\na,1e9\nb,2e9\n", "{'role': 'loads', 'columns': [{}, {'role': 'load'}]}"},
};

START_TEST(a_preview_guesses_roles)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) file = txs_test_text(previews[_i][0]);
    g_autoptr(json_t) request = json_object();
    g_autoptr(json_t) preview =
        txs_file_preview(file, "file", request, 0, (txs_control){0}, &error);
    txs_assert_ok(preview != NULL, error);
    txs_assert_fits("FilePreview", preview);
    assert_holds(preview, previews[_i][1]);
}
END_TEST

/* Subject s is sampled at the multiples of `gap`, and if s < treated gets the schedule's courses.
 */
typedef struct {
    int subjects;
    int visits;
    int gap;
    int treated;
    int stagger;
    int second_after; /* the delay of a second intervention, or -1 for none */
    const char *spec;
    const char *prepare;
    const char *findings; /* all their codes, in order */
    const char *expected;
} trial;

static txs_study *import_trial(const trial *design)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(GString) counts = g_string_new("sample,t1,t2,t3,t4\n");
    g_autoptr(GString) samples = g_string_new("sample,subject,day,arm,room\n");
    g_autoptr(GString) schedule = g_string_new("name,subject,start,end\n");
    for (int s = 0; s < design->subjects; s++) {
        for (int v = 0; v < design->visits; v++) {
            g_string_append_printf(samples, "s%d_%d,m%d,%d,%s,%d\n", s, v, s, v * design->gap,
                                   s < design->treated ? "treated" : "control", s / 3);
            g_string_append_printf(counts, "s%d_%d", s, v);
            for (int j = 0; j < 4; j++) {
                g_string_append_printf(counts, ",%d%s", g_rand_int_range(random, 50, 150),
                                       j == 3 ? "\n" : "");
            }
        }
        int start = (design->visits - 1) / 2 * design->gap - s % 3 * design->stagger;
        if (s < design->treated) {
            g_string_append_printf(schedule, "abx,m%d,%d,%d\n", s, start, start + design->gap);
        }
        if (s < design->treated && design->second_after >= 0) {
            g_string_append_printf(schedule, "spores,m%d,%d,%d\n", s, start + design->second_after,
                                   start + design->second_after + design->gap);
        }
    }
    const char *rooms = *design->spec != '\0' ? design->spec : ", 'columns': {'group': null}";
    g_autofree char *spec = g_strconcat("'interventions': []", rooms, NULL);
    return txs_must_import(&(txs_case){.abundance = counts->str,
                                       .samples = samples->str,
                                       .schedule = schedule->str,
                                       .spec = spec});
}

static const trial trials[] = {
    {12, 8, 1, 6, 0, -1, "", "", "",
     "{'num_subjects': 12, 'num_visits': 96, 'training_rows': 84, 'median_visits': 8, 'step': 1, "
     "'interpolated_share': 0, 'time_unit': 'day', 'interventions': [{'name': 'abx', 'exposed': 6, "
     "'unexposed': 6, 'confounded': false, 'kind': 'on_off'}]}"},
    {6, 8, 1, 6, 0, -1, "", "", "confounded_with_time no_control_arm",
     "{'interventions': [{'unexposed': 0, 'confounded': true}]}"},
    {6, 8, 1, 6, 1, -1, "", "", "no_control_arm", "{'interventions': [{'confounded': false}]}"},
    {12, 8, 1, 6, 0, 0, "", "", "interventions_confounded interventions_confounded",
     "{'interventions': [{'selectable': false}, {'selectable': false}]}"},
    {12, 12, 1, 6, 1, 2, "", "", "interventions_confounded arms_compared", "{}"},
    {1, 30, 1, 1, 0, -1, "", "", "one_subject few_exposed confounded_with_time no_control_arm",
     "{}"},
    {12, 2, 1, 6, 0, -1, "", "", "few_visits", "{'training_rows': 12}"},
    {12, 1, 1, 6, 0, -1, "", "", "no_training_rows", "{'training_rows': 0, 'num_subjects': 12}"},
    {12, 5, 7, 6, 0, -1, "", "'step': 1", "mostly_interpolated",
     "{'interpolated_share': 0.82758620689655}"},
    {12, 8, 1, 2, 0, -1, "", "", "few_exposed", "{'findings': [{'severity': 'blocker'}]}"},
    {12, 8, 1, 6, 0, -1, ", 'columns': {'group': 'room'}", "", "few_exposed",
     "{'findings': [{'severity': 'blocker'}]}"},
    {12, 8, 1, 6, 0, -1, "", "'until': 3", "never_changes", "{'interventions': [{'exposed': 0}]}"},
};

static bool job_runs(const txs_study *study, const char *type, const char *more,
                     const trial *design)
{
    g_autoptr(GError) error = NULL;
    g_auto(txs_output) output = {0};
    txs_host host = txs_test_host(study);
    g_autoptr(json_t) spec = txs_test_json("{'type': '%s', 'dataset': 'd', 'prepare': {%s}%s}",
                                           type, design->prepare, more);
    return txs_job_run(spec, &host, (txs_control){0}, &output, &error);
}

static json_t *check_design(const txs_study *study, const char *prepare)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) request = txs_test_json("{'prepare': {%s}}", prepare);
    json_t *design = txs_dataset_design(study, request, (txs_control){0}, &error);
    txs_assert_ok(design != NULL, error);
    txs_assert_fits("Design", design);
    return design;
}

START_TEST(the_design_check_agrees_with_the_jobs)
{
    const trial *design = &trials[_i];
    g_autoptr(txs_study) study = import_trial(design);
    g_autoptr(json_t) reply = check_design(study, design->prepare);
    assert_holds(reply, design->expected);
    g_autoptr(GString) codes = g_string_new(NULL);
    const json_t *findings = json_object_get(reply, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        g_string_append_printf(codes, "%s%s", i > 0 ? " " : "",
                               txs_json_get_text(json_array_get(findings, i), "code"));
    }
    ck_assert_str_eq(codes->str, design->findings);

    const char *const jobs[][2] = {{"fit", ""}, {"select", ", 'treated': {'abx': 1}"}};
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        const json_t *job = txs_find_item(json_object_get(reply, "jobs"), "type", jobs[i][0]);
        ck_assert_msg(json_is_true(json_object_get(job, "supported")) ==
                          job_runs(study, jobs[i][0], jobs[i][1], design),
                      "%s: %s", jobs[i][0], txs_json_get_text(job, "message"));
    }
}
END_TEST

START_TEST(a_late_entry_is_no_control_and_hides_no_fixed_gap)
{
    g_autoptr(txs_study) study = txs_must_import(&(txs_case){
        .abundance = "id,t1,t2\na,1,2\nb,3,4\nc,5,6\nd,7,8\ne,9,1\nf,2,3\ng,4,5\nh,6,7\n",
        .samples =
            "id,subject,day\na,m1,0\nb,m1,1\nc,m1,2\nd,m1,3\ne,m2,2\nf,m2,3\ng,m3,3\nh,m3,4\n",
        .schedule = "name,start,end\nabx,0,0\nspores,1,1\n",
        .spec = "'interventions': []"});
    g_autoptr(json_t) reply = check_design(study, "'step': 1");
    assert_holds(reply, "{'interventions': [{'exposed': 3, 'unexposed': 0, 'controls': 0}, {}]}");
    ck_assert_ptr_nonnull(txs_find_item(json_object_get(reply, "findings"), "code", "lone_unit"));
    const json_t *finding =
        txs_find_item(json_object_get(reply, "findings"), "code", "interventions_confounded");
    ck_assert(finding != NULL && strstr(txs_json_get_text(finding, "message"),
                                        "spores always comes at the same time after abx") != NULL);
}
END_TEST

START_TEST(the_design_check_sees_an_arm_among_the_covariates)
{
    g_autoptr(txs_study) study = import_trial(&trials[0]);
    g_autoptr(json_t) reply = check_design(study, "'covariates': ['arm', 'room']");
    assert_holds(reply, "{'findings': [{'code': 'covariate_repeats_intervention'}]}");
}
END_TEST

START_TEST(a_filter_that_leaves_nothing_names_a_value_that_works)
{
    g_autoptr(txs_study) study = txs_must_import(&(txs_case){0});
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) request = txs_test_json("{'prepare': {'min_prevalence': 0.9}}");
    ck_assert_ptr_null(txs_dataset_design(study, request, (txs_control){0}, &error));
    const txs_diagnostic *fault = txs_assert_fault(error, "no_taxa_left");
    ck_assert_str_eq(fault->field, "prepare.min_prevalence");
    ck_assert_ptr_nonnull(strstr(fault->message, "75% or less"));
    ck_assert_double_eq_tol(
        g_variant_get_double(g_array_index(fault->remedies, txs_remedy, 0).value), 0.75, 1e-12);
    json_decref(check_design(study, "'min_prevalence': 0.75"));
}
END_TEST

START_TEST(a_dose_never_given_is_extrapolated)
{
    g_autoptr(txs_study) study = import_trial(&trials[0]);
    g_autoptr(GError) error = NULL;
    g_auto(txs_output) output = {0};
    txs_host host = txs_test_host(study);
    g_autoptr(json_t) spec =
        txs_test_json("{'type': 'select', 'dataset': 'd', 'treated': {'abx': 3}, 'splits': 5}");
    txs_assert_ok(txs_job_run(spec, &host, (txs_control){0}, &output, &error), error);
    ck_assert(txs_find_item(json_object_get(output.result, "notices"), "code", "extrapolated"));
}
END_TEST

static GBytes *ask(txs_test_view *function, const char *request_text, GError **error)
{
    g_autoptr(txs_study) study = txs_must_import(&(txs_case){
        .samples = "id,subject,time,drug,sex\na1,m1,0,0,f\na2,m1,2,1,f\nb1,m2,0,0,m\nb2,m2,0,0,m\n",
        .taxonomy = "id,taxon\nt1,k__B;g__Alpha\nt2,k__B;g__Alpha\nt3,k__B;g__Beta\n",
        .schedule = "name,subject,start,end\nabx,m1,0,\n"});
    g_autoptr(json_t) request = txs_test_json("%s", request_text);
    return txs_test_view_text(function, study, request, error);
}

static void assert_reply(txs_test_view *function, const char *request, const char *schema,
                         const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) text = ask(function, request, &error);
    txs_assert_ok(text != NULL, error);
    if (schema == NULL) {
        g_autofree char *actual = g_strndup(g_bytes_get_data(text, NULL), g_bytes_get_size(text));
        ck_assert_str_eq(actual, expected);
        return;
    }
    g_autoptr(json_t) reply = txs_json_parse(text, &error);
    txs_assert_ok(reply != NULL, error);
    txs_assert_fits(schema, reply);
    assert_holds(reply, expected);
}

START_TEST(series_show_samples_and_visits)
{
    assert_reply(txs_dataset_series, "{}", "Series",
                 "{'taxa': [], 'interventions': ['drug', 'abx'], 'series': [{'subject': 'm1', "
                 "'covariates': {'sex': 'f'}, 'samples': ['a1', 'a2'], 'times': [0, 2], 'totals': "
                 "[15, 1203], 'interventions': [[0, 0], [1, 1]], 'raw': [[], []], 'courses': "
                 "[{'name': 'abx', 'start': 0, 'end': null}], 'exposure': {'drug': [{'from': 0, "
                 "'dose': 1}], 'abx': [{'from': 0, 'to': null}]}}, {'courses': [], 'exposure': "
                 "{'abx': []}}]}");
    assert_reply(txs_dataset_series,
                 "{'taxa': ['Beta', 'Alpha'], 'subjects': ['m2'], "
                 "'prepare': {'rank': 'genus', 'transform': 'none', 'thin': false}}",
                 "Series",
                 "{'series': [{'raw': [[2, 8], [9, 4]], 'prepared': {'times': [0], 'values': "
                 "[[5.5, 6]]}}]}");
    assert_reply(txs_dataset_series,
                 "{'search': 'ALPH', 'limit': 1, 'prepare': {'transform': 'none', 'thin': false}}",
                 "Series",
                 "{'num_matches': 2, 'matches': [{'id': 't1', 'label': 'Alpha (t1)', 'prevalence': "
                 "0.75, 'mean': 5.5}]}");
    assert_reply(txs_dataset_series,
                 "{'taxa': ['t3'], 'subjects': ['m2'], 'format': 'tsv', 'prepare': {'transform': "
                 "'none', 'thin': false}}",
                 NULL,
                 "subject\tsample\ttime\ttotal\tdrug\tabx\ttaxon\tlabel\tkind\tvalue\n"
                 "m2\tb1\t0\t10\t0\t0\tt3\tBeta\traw\t2\nm2\tb2\t0\t13\t0\t0\tt3\tBeta\traw\t9\n"
                 "m2\tNA\t0\tNA\tNA\tNA\tt3\tBeta\tprepared\t5.5\n");
    assert_reply(txs_dataset_series,
                 "{'taxa': ['t1'], 'by': 'sex', 'start_of': ['drug'], 'prepare': {'exclude': "
                 "{'taxa': ['t2'], 'samples': ['b2']}}}",
                 "Series",
                 "{'series': [{'group': 'sex: f', 'start': 0, 'since_start': [0, 2]}, "
                 "{'used': [true, false], 'start': 0}], 'medians': {'raw': []}}");
    assert_reply(txs_dataset_series, "{'by': 'sex', 'within_arms': true, 'subjects': ['m1']}",
                 "Series", "{'series': [{'group': 'sex: f; drug + abx'}]}");
    g_autoptr(GError) unknown = NULL;
    ck_assert_ptr_null(ask(txs_dataset_series, "{'by': 'age', 'start_of': ['tea']}", &unknown));
    txs_assert_fault(unknown, "unknown_covariate");
    txs_assert_fault(unknown, "unknown_intervention");
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(ask(txs_dataset_series, "{'taxa': ['t9'], 'subjects': ['m9']}", &error));
    txs_assert_fault(error, "unknown_taxon");
    txs_assert_fault(error, "unknown_subject");
}
END_TEST

START_TEST(the_prepared_table_has_a_row_per_visit)
{
    assert_reply(txs_dataset_table,
                 "{'format': 'tsv', 'prepare': {'transform': 'none', 'thin': false}}", NULL,
                 "subject\ttime\tdrug\tabx\tt1\tt2\tt3\nm1\t0\t0\t0\t10\t5\t0\n"
                 "m1\t2\t1\t1\t3\t0\t1200\nm2\t0\t0\t0\t3.5\t2.5\t5.5\n");
    assert_reply(
        txs_dataset_table,
        "{'prepare': {'transform': 'none', 'thin': false, 'rank': 'genus', 'until': 1}}",
        "PreparedTable",
        "{'scale': 'none', 'taxa': ['Alpha', 'Beta'], 'rows': [{'subject': 'm1', 'time': 0, "
        "'values': [15, 0]}, {'subject': 'm2', 'values': [6, 5.5]}]}");
}
END_TEST

START_TEST(a_description_has_what_forms_need)
{
    g_autoptr(txs_study) study = txs_must_import(&(txs_case){
        .samples = "id,subject,day,drug\na1,m1,-1,7\na2,m1,2,5\nb1,m2,0,NA\nb2,m2,1,6.5\n",
        .subjects = "subject,age,cage\nm1,3,A\nm2,5,A\n",
        .schedule = "name,start,end\nabx,0,1\n"});
    g_autoptr(json_t) facts = txs_dataset_describe(study);
    assert_holds(facts,
                 "{'num_taxa': 3, 'num_samples': 4, 'total': 1241, 'subjects': ['m1', 'm2'], "
                 "'time': {'min': -1, 'max': 2, 'unit': 'day'}, 'interventions': ['drug', "
                 "'abx'], 'intervention_details': [{'kind': 'continuous', 'min': 5, 'max': 7, "
                 "'median': 6.5}, {'kind': 'on_off', 'scheduled': true, 'min': 0, 'max': 1}], "
                 "'covariates': [{'name': 'age', 'max': 5}, {'levels': ['A']}], "
                 "'group': null, 'suspected_group': 'cage'}");
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, a_preview_guesses_roles, 0, G_N_ELEMENTS(previews));
    tcase_add_loop_test(cases, the_design_check_agrees_with_the_jobs, 0, G_N_ELEMENTS(trials));
    tcase_add_test(cases, a_late_entry_is_no_control_and_hides_no_fixed_gap);
    tcase_add_test(cases, the_design_check_sees_an_arm_among_the_covariates);
    tcase_add_test(cases, a_filter_that_leaves_nothing_names_a_value_that_works);
    tcase_add_test(cases, a_dose_never_given_is_extrapolated);
    tcase_add_test(cases, series_show_samples_and_visits);
    tcase_add_test(cases, the_prepared_table_has_a_row_per_visit);
    tcase_add_test(cases, a_description_has_what_forms_need);
}
