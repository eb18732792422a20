#include "tests/support/support.h"

#include "core/base/numeric.h"
#include "core/import/sandbox.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *txs_test_reference(const char *path)
{
    return g_build_filename(g_getenv("TAXASHIFT_REFERENCE"), path, NULL);
}

void txs_test_add_reference(TCase *cases, const TTest *test)
{
    if (g_getenv("TAXASHIFT_REFERENCE") != NULL) {
        tcase_add_test(cases, test);
    } else {
        printf("# skipped without TAXASHIFT_REFERENCE: %s\n", test->name);
    }
}

json_t *txs_test_json(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdelimit(g_strdup_vprintf(format, arguments), "'", '"');
    va_end(arguments);
    json_error_t fault;
    json_t *value = json_loads(text, JSON_DECODE_ANY, &fault);
    ck_assert_msg(value != NULL, "%s in %s", fault.text, text);
    return value;
}

const txs_diagnostic *txs_assert_fault(const GError *error, const char *code)
{
    ck_assert_msg(error != NULL, "expected the fault %s, but there was no error", code);
    const GPtrArray *faults = txs_error_faults(error);
    for (size_t i = 0; faults != NULL && i < faults->len; i++) {
        const txs_diagnostic *fault = faults->pdata[i];
        if (strcmp(fault->code, code) == 0) {
            return fault;
        }
    }
    ck_abort_msg("expected the fault %s, but got: %s", code, error->message);
}

const char *txs_test_choice(const txs_diagnostic *fault, size_t index)
{
    return index < fault->remedies->len
               ? g_variant_get_string(g_array_index(fault->remedies, txs_remedy, index).value, NULL)
               : NULL;
}

int main(int argc, char **argv)
{
    if (argc > 1 && g_str_equal(argv[1], TXS_HDF5_COMMAND)) {
        return txs_command_read_hdf5(argc - 1, argv + 1);
    }
    txs_numeric_init();
    TCase *cases = tcase_create("all");
    tcase_set_timeout(cases, 300);
    txs_test_cases(cases);
    fflush(stdout);
    Suite *suite = suite_create("taxashift");
    suite_add_tcase(suite, cases);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
