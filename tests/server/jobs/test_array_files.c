/* The files of a cluster job, with the elements run in this process. */
#include "server/jobs/array_files.h"
#include "tests/support/host.h"
#include "tests/support/support.h"

#include <glib/gstdio.h>

#define SIMULATION "{'type': 'simulate', 'taxa': 12, 'subjects': 12}"
#define SELECTION                                                                                  \
    "{'type': 'select', 'dataset': 'd', 'treated': {'%s': 1}, 'horizon': 2, 'splits': 5,"          \
    " 'model': {'learner': 'boosted_trees', 'settings': {'rounds': 2}}}"

static char *folder;
static txs_output simulated;
static txs_output fitted;
static json_t *fit_spec;

static txs_study *open_study(void *context, const char *id, GError **error)
{
    (void)context;
    (void)id;
    (void)error;
    return txs_study_ref(simulated.study);
}

static GBytes *open_fit(void *context, const char *id, json_t **spec, GError **error)
{
    (void)context;
    (void)id;
    (void)error;
    *spec = json_deep_copy(fit_spec);
    return g_bytes_ref(fitted.state);
}

static const txs_host host = {.open_study = open_study, .open_fit = open_fit};

static void set_up(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) spec = txs_test_json(SIMULATION);
    txs_assert_ok(txs_job_run(spec, &host, (txs_control){0}, &simulated, &error), error);
    fit_spec =
        txs_test_json("{'type': 'fit', 'dataset': 'd', 'model': {'learner': 'boosted_linear', "
                      "'settings': {'rounds': 2}}}");
    txs_assert_ok(txs_job_run(fit_spec, &host, (txs_control){0}, &fitted, &error), error);
    folder = g_dir_make_tmp("taxashift-exchange-XXXXXX", NULL);
}

static void tear_down(void)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(listing)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_unlink(path);
    }
    g_rmdir(folder);
    g_free(folder);
    txs_output_clear(&simulated);
    txs_output_clear(&fitted);
    json_decref(fit_spec);
}

static json_t *selection(void)
{
    return txs_test_json(SELECTION, txs_json_get_text(simulated.result, "intervention"));
}

/* Writes the input for an element per task. */
static txs_job *send(json_t *spec, char **checksum)
{
    g_autoptr(GError) error = NULL;
    txs_cost cost;
    txs_assert_ok(txs_job_check(spec, &host, &cost, &error), error);
    g_autoptr(txs_snapshot) snapshot = txs_snapshot_record(&host);
    txs_host recorder = txs_snapshot_host(snapshot);
    txs_job *job = txs_job_plan(spec, &recorder, (txs_control){0}, &error);
    txs_assert_ok(job != NULL, error);
    size_t count = txs_job_num_tasks(job);
    ck_assert_uint_ge(count, 1);
    g_autoptr(GBytes) input = txs_array_encode_input(spec, snapshot, count, count);
    txs_assert_ok(txs_array_file_write(folder, "input", input, &error), error);
    *checksum = txs_array_checksum(input);
    return job;
}

START_TEST(elements_give_the_local_result)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) spec =
        _i == 0 ? selection()
                : txs_test_json("{'type': 'counterfactual', 'fit': 'f', 'splits': 3, 'scenarios':"
                                " [{'name': 'a'}, {'name': 'b', 'interventions': {'%s': 1}}]}",
                                txs_json_get_text(simulated.result, "intervention"));
    g_autofree char *checksum = NULL;
    g_autoptr(txs_job) job = send(spec, &checksum);
    g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (size_t i = 0; i < txs_job_num_tasks(job); i++) {
        GBytes *output = NULL;
        txs_assert_ok(txs_array_run_element(folder, i, 2, &error), error);
        txs_assert_ok(txs_array_read_output(folder, i, checksum, &output, 1, &error), error);
        g_ptr_array_add(outputs, output);
    }
    g_auto(txs_output) remote = {0};
    g_auto(txs_output) local = {0};
    txs_control serial = {0};
    txs_assert_ok(txs_job_merge(job, (GBytes **)outputs->pdata, serial, &remote, &error), error);
    txs_assert_ok(txs_job_run(spec, &host, serial, &local, &error), error);
    txs_test_gather(&remote);
    ck_assert(json_equal(remote.result, local.result));
}
END_TEST

static void assert_refused(size_t element, const char *checksum)
{
    g_autoptr(GError) error = NULL;
    GBytes *output = NULL;
    ck_assert(!txs_array_read_output(folder, element, checksum, &output, 1, &error));
    ck_assert(g_error_matches(error, TXS_ERROR, TXS_ERROR_CORRUPT));
    ck_assert_ptr_null(output);
}

START_TEST(an_output_that_is_damaged_or_answers_another_question_is_refused)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) spec = selection();
    g_autofree char *checksum = NULL;
    g_autoptr(txs_job) job = send(spec, &checksum);
    txs_assert_ok(txs_array_run_element(folder, 0, 1, &error), error);
    assert_refused(0, "another input");

    g_autoptr(GBytes) whole = txs_array_file_read(folder, "0.output", NULL);
    size_t size = g_bytes_get_size(whole);
    g_autoptr(GBytes) cut = g_bytes_new_from_bytes(whole, 0, size / 2);
    txs_array_file_write(folder, "0.output", cut, NULL);
    assert_refused(0, checksum);

    guint8 *bytes = g_memdup2(g_bytes_get_data(whole, NULL), size);
    bytes[size / 2] ^= 1;
    g_autoptr(GBytes) changed = g_bytes_new_take(bytes, size);
    txs_array_file_write(folder, "0.output", changed, NULL);
    assert_refused(0, checksum);

    ck_assert(!txs_array_run_element(folder, txs_job_num_tasks(job), 1, &error));
}
END_TEST

START_TEST(elements_share_the_tasks_evenly)
{
    for (size_t tasks = 1; tasks < 40; tasks++) {
        for (size_t elements = 1; elements <= tasks; elements++) {
            ck_assert(txs_array_first_task(tasks, elements, 0) == 0 &&
                      txs_array_first_task(tasks, elements, elements) == tasks);
            for (size_t i = 0; i < elements; i++) {
                size_t count = txs_array_first_task(tasks, elements, i + 1) -
                               txs_array_first_task(tasks, elements, i);
                ck_assert(count - tasks / elements <= 1);
            }
        }
    }
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_checked_fixture(cases, set_up, tear_down);
    tcase_add_loop_test(cases, elements_give_the_local_result, 0, 2);
    tcase_add_test(cases, an_output_that_is_damaged_or_answers_another_question_is_refused);
    tcase_add_test(cases, elements_share_the_tasks_evenly);
}
