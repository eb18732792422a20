/* What passes between the daemon and a job's process arrives as it was. */
#include "api/base/json.h"
#include "server/process/error_codec.h"
#include "server/process/shared_study.h"
#include "tests/support/host.h"
#include "tests/support/support.h"

#include <unistd.h>

START_TEST(an_error_keeps_its_code_faults_and_remedies)
{
    g_autoptr(GError) error = NULL;
    txs_fail(&error, TXS_ERROR_LIMIT, "Too \xff large.");
    for (int i = 0; i < _i * 60; i++) {
        txs_add_fault(&error, (txs_place){"scale", NULL, (size_t)i, "day"}, "odd", "Row %d is odd.",
                      i);
        txs_recommend(txs_last_fault(error), "scale", g_variant_new_string("counts"));
        txs_recommend(txs_last_fault(error), NULL, g_variant_new_double(i));
    }
    g_autoptr(GBytes) bytes = txs_error_encode(error);
    g_autoptr(GError) copy = NULL;
    txs_error_decode(bytes, &copy);
    g_autoptr(json_t) expected = txs_json_problem(error);
    g_autoptr(json_t) found = txs_json_problem(copy);
    ck_assert(json_equal(found, expected));
}
END_TEST

START_TEST(a_shared_study_is_the_same_on_both_sides)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) spec = txs_test_json("{'type': 'simulate', 'taxa': %d}", _i == 0 ? 12 : 400);
    txs_host host = txs_test_host(NULL);
    g_auto(txs_output) output = {0};
    txs_assert_ok(txs_job_run(spec, &host, (txs_control){0}, &output, &error), error);
    g_autoptr(GBytes) original = txs_study_encode(output.study);
    g_autoptr(txs_shared_study) here = txs_shared_study_new(g_steal_pointer(&output.study));
    ck_assert_int_eq(here->file > 0, _i);
    g_autoptr(GBytes) rest = txs_shared_study_encode(here);
    g_autoptr(txs_shared_study) there =
        txs_shared_study_decode(rest, here->file > 0 ? dup(here->file) : 0, &error);
    txs_assert_ok(there != NULL, error);
    g_autoptr(GBytes) kept = txs_study_encode(here->study);
    g_autoptr(GBytes) arrived = txs_study_encode(there->study);
    ck_assert(g_bytes_equal(kept, original) && g_bytes_equal(arrived, original));
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, an_error_keeps_its_code_faults_and_remedies, 0, 3);
    tcase_add_loop_test(cases, a_shared_study_is_the_same_on_both_sides, 0, 2);
}
