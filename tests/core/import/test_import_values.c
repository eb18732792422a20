/* Numbers, dates and the sandbox, each against an independent answer. */
#include "core/import/sandbox.h"
#include "core/import/text/dates.h"
#include "tests/support/support.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

START_TEST(numbers_equal_strtod)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    size_t wrong = 0;
    for (int i = 0; i < 20000; i++) {
        double value = g_rand_double(random) * pow(10, g_rand_int_range(random, -6, 12));
        int digits = g_rand_int_range(random, 0, 18);
        g_autofree char *text = g_strdup_printf(i % 4 == 0 ? "%.*e" : "%.*f", digits, value);
        double expected = g_ascii_strtod(text, NULL);
        wrong += txs_parse_number(text, TXS_MARK_POINT) != expected;
        wrong += txs_parse_number(g_strdelimit(text, ".", ','), TXS_MARK_COMMA) != expected;
    }
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

START_TEST(only_whole_cells_are_numbers)
{
    static const char *const refused[] = {"",      ".",    "-",     "1e",       "e5",   "1e999",
                                          "nan",   "0x10", "1 2",   "1,23,456", "12%",  "1.2.3",
                                          "1,234", "5-",   "1.234", "(12)",     "0 123"};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        ck_assert_msg(isnan(txs_parse_number(refused[i], TXS_MARK_UNKNOWN)), "%s", refused[i]);
    }
    ck_assert_double_eq(txs_parse_number("0,123", TXS_MARK_UNKNOWN), 0.123);
    ck_assert_double_eq(txs_parse_number("1.234.567", TXS_MARK_UNKNOWN), 1234567);
    ck_assert_double_eq(txs_parse_number("-1'234.5", TXS_MARK_UNKNOWN), -1234.5);
}
END_TEST

START_TEST(dates_equal_the_calendar)
{
    static const char *const formats[] = {"%Y-%m-%dT%H:%M:%S", "%d %B %Y %H:%M:%S",
                                          "%b %-d, %Y %I:%M:%S %p", "%d.%m.%Y %H:%M:%S"};
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    double epoch = txs_parse_date("1970-01-01").day_month;
    for (size_t i = 0; i < 400; i++) {
        int seconds = g_rand_int_range(random, 0, G_MAXINT32);
        g_autoptr(GDateTime) moment = g_date_time_new_from_unix_utc(seconds);
        g_autofree char *text = g_date_time_format(moment, formats[i % G_N_ELEMENTS(formats)]);
        ck_assert_msg(txs_parse_date(text).day_month - epoch == seconds, "%s", text);
    }
    static const char *const refused[] = {"19-02-18",         "1.2.3",    "2024-13-01", "week 1 2",
                                          "2024-01-01 25:00", "12345678", "2024-01"};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        ck_assert_msg(!txs_is_date(refused[i]), "%s", refused[i]);
    }
}
END_TEST

/* A parser that misbehaves as its input says, and answers "ok" if the sandbox stopped it. */
static GBytes *misbehave(GBytes *input, txs_sandbox_limits limits)
{
    bool stopped = false;
    switch (*(const char *)g_bytes_get_data(input, NULL)) {
    case 'f':
        stopped = open("/dev/null", O_RDONLY) < 0 && socket(AF_UNIX, SOCK_STREAM, 0) < 0;
        break;
    case 'e':
        stopped = getenv("TXS_TEST_SECRET") == NULL;
        break;
    case 'm':
        stopped = mmap(NULL, 2 * limits.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                       -1, 0) == MAP_FAILED;
        break;
    case 'c':
        abort();
    default:
        for (volatile bool spinning = true; spinning;) {
        }
    }
    return g_bytes_new_static("ok", stopped ? 2 : 1);
}

/* The test's own subcommand. glibc hands a constructor the program's arguments. */
__attribute__((constructor)) static void serve_if_child(int argc, char **argv)
{
    if (argc > 1 && g_str_equal(argv[1], "misbehave")) {
        txs_sandbox_serve(argc - 1, argv + 1, misbehave);
    }
}

static GBytes *confined(const char *order, unsigned seconds, txs_control control, GError **error)
{
    g_autoptr(GBytes) input = g_bytes_new_static(order, strlen(order));
    return txs_sandbox_run("misbehave", input, (txs_sandbox_limits){64 << 20, seconds}, "upload",
                           control, error);
}

static void *expect_stopped(void *order)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) answer = confined(order, 30, (txs_control){0}, &error);
    return answer != NULL && g_bytes_get_size(answer) == 2 ? order : NULL;
}

START_TEST(children_of_several_threads_get_no_files_secrets_or_memory)
{
    g_setenv("TXS_TEST_SECRET", "1", TRUE);
    char *orders[] = {"files", "environment", "memory"};
    GThread *threads[G_N_ELEMENTS(orders)];
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        threads[i] = g_thread_new(NULL, expect_stopped, orders[i]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        ck_assert_pstr_eq(g_thread_join(threads[i]), orders[i]);
    }
}
END_TEST

START_TEST(a_crash_or_a_hang_is_a_fault_of_the_file)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(confined(_i == 0 ? "crash" : "spin", 1, (txs_control){0}, &error));
    txs_assert_fault(error, "damaged_file");
}
END_TEST

static bool cancelled(void *context G_GNUC_UNUSED)
{
    return false;
}

START_TEST(cancelling_ends_the_child)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(confined("spin", 1000, (txs_control){.checkpoint = cancelled}, &error));
    ck_assert(g_error_matches(error, TXS_ERROR, TXS_ERROR_CANCELLED));
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, numbers_equal_strtod);
    tcase_add_test(cases, only_whole_cells_are_numbers);
    tcase_add_test(cases, dates_equal_the_calendar);
    tcase_add_test(cases, children_of_several_threads_get_no_files_secrets_or_memory);
    tcase_add_loop_test(cases, a_crash_or_a_hang_is_a_fault_of_the_file, 0, 2);
    tcase_add_test(cases, cancelling_ends_the_child);
}
