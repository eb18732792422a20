/* The fast ways to and from text, against the C library and jansson. */
#include "api/base/decimal.h"
#include "api/base/stored_json.h"
#include "api/base/writer.h"
#include "tests/support/support.h"

#include <math.h>
#include <string.h>

/* Of any size, round, or a hair from where the last digit rounds the other way. */
static double draw_number(GRand *random)
{
    double size = pow(10, g_rand_int_range(random, -30, 18));
    double digits = floor(g_rand_double_range(random, 1e14, 1e15));
    const double kinds[] = {g_rand_double(random), 1, g_rand_int_range(random, 0, 1000),
                            (digits + 0.5) / 1e14, 9.999999999999995};
    double value = size * kinds[g_rand_int_range(random, 0, G_N_ELEMENTS(kinds))];
    value = nextafter(value, value * g_rand_int_range(random, 0, 3));
    return g_rand_boolean(random) ? value : -value;
}

START_TEST(numbers_are_written_and_read_as_the_library_does)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 200000; i++) {
        double value = draw_number(random);
        char ours[TXS_DECIMAL_BYTES];
        char theirs[TXS_DECIMAL_BYTES];
        size_t length = txs_decimal_write(value, ours);
        snprintf(theirs, sizeof theirs, "%.15g", value);
        if (strcmp(ours, theirs) != 0 || length != strlen(theirs)) {
            ck_abort_msg("%.17g is written as %s", value, ours);
        }
        snprintf(theirs, sizeof theirs, "%.*g", g_rand_int_range(random, 1, 19), value);
        const char *end = NULL;
        if (txs_decimal_read(theirs, &end) != strtod(theirs, NULL) || *end != '\0') {
            ck_abort_msg("%s is misread", theirs);
        }
    }
}
END_TEST

static json_t *draw_tree(GRand *random, int depth)
{
    static const char *const texts[] = {"", "plain", "a\"b\\", "\t\n\x01", "\xc3\xa9]},"};
    const char *text = texts[g_rand_int_range(random, 0, G_N_ELEMENTS(texts))];
    int kind = depth == 0 ? 0 : g_rand_int_range(random, depth < 4 ? 0 : 2, 7);
    if (kind >= 2) {
        return kind == 2   ? json_string(text)
               : kind == 3 ? json_real(draw_number(random))
               : kind == 4 ? json_integer((gint32)g_rand_int(random))
               : kind == 5 ? json_boolean(*text)
                           : json_null();
    }
    json_t *holder = kind == 0 ? json_object() : json_array();
    for (int i = g_rand_int_range(random, 0, G_N_ELEMENTS(texts) + 1); i-- > 0;) {
        json_t *item = draw_tree(random, depth + 1);
        ck_assert_int_eq(kind == 0 ? json_object_set_new(holder, texts[i], item)
                                   : json_array_append_new(holder, item),
                         0);
    }
    return holder;
}

static const char *const lists[] = {"first", "second", NULL};

START_TEST(json_is_written_and_read_as_jansson_does)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (size_t i = 0; i < 300; i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(json_t) tree = draw_tree(random, 0);
        for (size_t k = 0; k < 2; k++) {
            json_t *list = json_array();
            for (int left = g_rand_int_range(random, 0, 4); left > 0; left--) {
                json_array_append_new(list, draw_tree(random, 1));
            }
            json_object_set_new(tree, lists[k], list);
        }
        char *dumped = json_dumps(tree, JSON_COMPACT | JSON_REAL_PRECISION(15));
        g_autoptr(GBytes) theirs = g_bytes_new_take(dumped, strlen(dumped));
        g_autoptr(GBytes) ours = txs_json_dump(tree);
        g_autoptr(json_t) expected = txs_json_parse(theirs, &error);
        g_autoptr(json_t) written = txs_json_parse(ours, &error);
        g_auto(txs_output) read = {0};
        ck_assert(txs_stored_json_read(&read, i % 2 == 0 ? ours : theirs, lists + i % 3,
                                       (txs_control){0}, &error));
        ck_assert_uint_eq(json_object_size(read.result), json_object_size(tree) - 2 + i % 3);
        g_autoptr(GString) text = g_string_new(NULL);
        g_auto(txs_writer) writer = txs_writer_to_string(text);
        txs_output_write(&read, &writer);
        ck_assert(txs_writer_finish(&writer, &error));
        g_autoptr(json_t) rewritten = json_loadb(text->str, text->len, 0, NULL);
        ck_assert(json_equal(written, expected) && json_equal(rewritten, expected));

        size_t size = (size_t)g_rand_int_range(random, 0, (gint32)g_bytes_get_size(ours));
        g_autoptr(GBytes) cut = g_bytes_new(g_bytes_get_data(ours, NULL), size);
        g_auto(txs_output) damaged = {0};
        ck_assert(!txs_stored_json_read(&damaged, cut, lists, (txs_control){0}, &error));
    }
}
END_TEST

START_TEST(members_are_written_as_their_object_is)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(json_t) object = json_object();
    g_autoptr(GString) text = g_string_new("{");
    g_auto(txs_writer) writer = txs_writer_to_string(text);
    txs_members both[] = {{.object = object}, {.writer = &writer}};
    /* Enough to fill the writer's buffer several times. */
    for (int i = 0; i < 10000; i++) {
        g_autofree char *key = g_strdup_printf("key%d", i);
        double value = i % 50 == 0 ? NAN : draw_number(random);
        for (txs_members *members = both; members < both + 2; members++) {
            if (i % 7 == 1) {
                txs_put_text(members, key, i % 2 ? "plain" : "a\"b\n");
            } else if (i % 7 == 2) {
                txs_put_json(
                    members, key,
                    json_integer((json_int_t)(i % 2 ? -1 : 1) * ((json_int_t)1 << i % 63)));
            } else {
                txs_put_number(members, key, value);
            }
        }
    }
    txs_write(&writer, "}");
    ck_assert(txs_writer_finish(&writer, NULL));
    char *dumped = json_dumps(object, JSON_REAL_PRECISION(15));
    g_autoptr(json_t) expected = json_loads(dumped, 0, NULL);
    free(dumped);
    g_autoptr(json_t) written = json_loads(text->str, 0, NULL);
    ck_assert(json_equal(written, expected));
}
END_TEST

START_TEST(a_damaged_row_fails_the_reply)
{
    const char stored[] = "{\"first\":[{\"p\":1},{\"p\":?}]}";
    g_autoptr(GBytes) bytes = g_bytes_new_static(stored, strlen(stored));
    g_autoptr(GError) error = NULL;
    g_auto(txs_output) read = {0};
    ck_assert(txs_stored_json_read(&read, bytes, lists, (txs_control){0}, &error));
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(txs_writer) writer = txs_writer_to_string(text);
    txs_output_write(&read, &writer);
    ck_assert(!txs_writer_finish(&writer, &error));
    ck_assert_int_eq(error->code, TXS_ERROR_CORRUPT);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, numbers_are_written_and_read_as_the_library_does);
    tcase_add_test(cases, json_is_written_and_read_as_jansson_does);
    tcase_add_test(cases, members_are_written_as_their_object_is);
    tcase_add_test(cases, a_damaged_row_fails_the_reply);
}
