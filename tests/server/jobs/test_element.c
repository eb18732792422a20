/* An element whose tasks go wrong. */
#include "server/jobs/array_files.h"
#include "tests/server/jobs/toy_job.h"

#include <glib/gstdio.h>

static char *folder;

/* Returns the input's checksum. */
static char *send(toy *job, size_t num_tasks)
{
    folder = g_dir_make_tmp("taxashift-element-XXXXXX", NULL);
    g_autoptr(json_t) spec = toy_spec(job);
    g_autoptr(txs_snapshot) snapshot = txs_snapshot_record(&(txs_host){0});
    g_autoptr(GBytes) input = txs_array_encode_input(spec, snapshot, num_tasks, 1);
    ck_assert(txs_array_file_write(folder, "input", input, NULL));
    return txs_array_checksum(input);
}

static void remove_folder(void)
{
    const char *const names[] = {"input", "0.progress", "0.output", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(folder, names[i], NULL);
        g_remove(path);
    }
}

static void tear_down(void)
{
    remove_folder();
    g_free(folder);
}

static bool find_fault(toy *job, size_t index, txs_control control, GError **error)
{
    (void)job;
    (void)control;
    return index == 0 || txs_add_fault(error, TXS_FIELD("model"), "too_few_rows", "Too few rows.");
}

START_TEST(a_fault_in_the_job_reaches_the_server)
{
    toy job = {.num_tasks = 2, .task = find_fault};
    g_autofree char *checksum = send(&job, 2);
    g_autoptr(GError) error = NULL;
    txs_assert_ok(txs_array_run_element(folder, 0, 1, &error), error);
    GBytes *outputs[2] = {0};
    ck_assert(!txs_array_read_output(folder, 0, checksum, outputs, 2, &error));
    ck_assert(g_error_matches(error, TXS_ERROR, TXS_ERROR_INVALID));
    ck_assert_str_eq(error->message, "Too few rows.");
    ck_assert_str_eq(txs_assert_fault(error, "too_few_rows")->field, "model");
    ck_assert_ptr_null(outputs[0]);
}
END_TEST

START_TEST(a_node_that_plans_otherwise_writes_no_output)
{
    toy job = {.num_tasks = 3};
    g_autofree char *checksum = send(&job, 2);
    g_autoptr(GError) error = NULL;
    ck_assert(!txs_array_run_element(folder, 0, 1, &error));
    ck_assert(g_error_matches(error, TXS_ERROR, TXS_ERROR_CONFLICT));
    ck_assert_ptr_null(txs_array_file_read(folder, "0.output", NULL));
}
END_TEST

static bool lose_folder(toy *job, size_t index, txs_control control, GError **error)
{
    txs_control_advance(control, 0.25);
    while (txs_array_read_progress(folder, 0) != 0.25) {
        ck_assert(txs_control_check(control, error));
        g_usleep(10000);
    }
    remove_folder();
    return toy_spin(job, index, control, error);
}

START_TEST(reports_progress_and_stops_when_its_folder_is_gone)
{
    toy job = {.num_tasks = 1, .task = lose_folder};
    g_autofree char *checksum = send(&job, 1);
    g_autoptr(GError) error = NULL;
    ck_assert(!txs_array_run_element(folder, 0, 1, &error));
    ck_assert(g_error_matches(error, TXS_ERROR, TXS_ERROR_CANCELLED));
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_checked_fixture(cases, NULL, tear_down);
    tcase_add_test(cases, a_fault_in_the_job_reaches_the_server);
    tcase_add_test(cases, a_node_that_plans_otherwise_writes_no_output);
    tcase_add_test(cases, reports_progress_and_stops_when_its_folder_is_gone);
}
