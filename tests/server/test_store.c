#include "server/service/study_cache.h"
#include "server/store/blobs.h"
#include "server/store/tokens.h"
#include "server/store/users.h"
#include "tests/support/support.h"

#include <glib/gstdio.h>
#include <string.h>

static txs_settings settings;
static txs_store *store;

static void open_store(void)
{
    g_autoptr(GError) error = NULL;
    settings = (txs_settings){.data = g_dir_make_tmp("taxashift-test-XXXXXX", NULL)};
    store = txs_store_open(&settings, TXS_STORE_DAEMON, &error);
    txs_assert_ok(store != NULL, error);
}

static void remove_store(void)
{
    txs_store_close(store);
    g_autoptr(GDir) folder = g_dir_open(settings.data, 0, NULL);
    for (const char *name = g_dir_read_name(folder); name != NULL; name = g_dir_read_name(folder)) {
        g_autofree char *path = g_build_filename(settings.data, name, NULL);
        g_unlink(path);
    }
    g_rmdir(settings.data);
    txs_settings_clear(&settings);
}

static GBytes *random_bytes(GRand *random, size_t size)
{
    guint8 *data = g_malloc(size);
    for (size_t i = 0; i < size; i++) {
        data[i] = (guint8)g_rand_int(random);
    }
    return g_bytes_new_take(data, size);
}

static int64_t count_chunks(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(txs_db) db = txs_store_reader(store, &error);
    return txs_db_integer(db, TXS_SQL("SELECT count(*) FROM chunks"), &error);
}

static const size_t sizes[] = {
    1, TXS_CHUNK_BYTES - 1, TXS_CHUNK_BYTES, TXS_CHUNK_BYTES + 1, 8 * TXS_CHUNK_BYTES + 1,
};

START_TEST(any_part_of_a_blob_reads_as_it_was_written)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    size_t size = sizes[_i];
    g_autoptr(GBytes) original = random_bytes(random, size);
    g_auto(txs_staged_blob) blob = txs_blob_stage(store, original, (txs_control){0}, &error);
    g_autoptr(GBytes) whole = txs_blob_read(blob, (txs_control){0}, &error);
    txs_assert_ok(whole != NULL, error);
    ck_assert(g_bytes_equal(whole, original));
    g_autofree char *part = g_malloc(size);
    for (int i = 0; i < 20; i++) {
        size_t start = (size_t)g_rand_int_range(random, 0, (gint32)size);
        size_t length = (size_t)g_rand_int_range(random, 1, (gint32)(size - start + 1));
        txs_assert_ok(txs_blob_read_part(blob, start, part, length, &error), error);
        ck_assert(memcmp(part, (const char *)g_bytes_get_data(original, NULL) + start, length) ==
                  0);
    }
}
END_TEST

START_TEST(a_blob_stays_only_if_keeping_it_is_committed)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) content = g_bytes_new_static("content", 7);
    bool commits = _i == 1;
    txs_staged_blob blob = txs_blob_stage(store, content, (txs_control){0}, &error);
    txs_db *db = txs_store_writer(store, TXS_DURABLE, &error);
    txs_blob_keep(db, &blob, &error);
    txs_assert_ok(!commits || txs_store_commit(db, &error), error);
    txs_store_release(db);
    txs_blob_unstage(&blob);
    ck_assert(txs_blobs_await_sweep(store) != commits);
    txs_blobs_sweep(store, (txs_control){0}, &error);
    ck_assert_int_eq(count_chunks(), commits);
    g_autoptr(GBytes) read = txs_blob_read(blob, (txs_control){0}, &error);
    ck_assert(commits ? read != NULL : g_error_matches(error, TXS_ERROR, TXS_ERROR_NOT_FOUND));
}
END_TEST

START_TEST(a_blob_with_a_hole_is_never_read_as_whole)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) content =
        g_bytes_new_take(g_malloc0(3 * TXS_CHUNK_BYTES), 3 * TXS_CHUNK_BYTES);
    g_auto(txs_staged_blob) blob = txs_blob_stage(store, content, (txs_control){0}, &error);
    txs_value hole = txs_sql_size((size_t)_i * TXS_CHUNK_BYTES);
    ck_assert_uint_eq(txs_store_change(store, TXS_LAZY,
                                       TXS_SQL("DELETE FROM chunks WHERE start = ?", hole), &error),
                      1);
    ck_assert_ptr_null(txs_blob_read(blob, (txs_control){0}, &error));
    ck_assert_ptr_nonnull(error);
}
END_TEST

/* Cancels once the checkpoints that `left` counts have passed. */
static bool count_down(void *left)
{
    return (*(int *)left)-- > 0;
}

START_TEST(writing_reading_and_sweeping_a_blob_stop_halfway_when_cancelled)
{
    g_autoptr(GError) error = NULL;
    const size_t chunks = 80;
    g_autoptr(GBytes) content =
        g_bytes_new_take(g_malloc0(chunks * TXS_CHUNK_BYTES), chunks * TXS_CHUNK_BYTES);
    txs_control halfway = {.context = &(int){1}, .checkpoint = count_down};
    txs_staged_blob blob =
        txs_blob_stage(store, content, _i == 0 ? halfway : (txs_control){0}, &error);
    if (_i == 1) {
        ck_assert_ptr_null(txs_blob_read(blob, halfway, &error));
    }
    txs_blob_unstage(&blob);
    if (_i == 2) {
        txs_blobs_sweep(store, halfway, &error);
    }
    ck_assert(g_error_matches(error, TXS_ERROR, TXS_ERROR_CANCELLED));
    ck_assert(_i == 1 || (count_chunks() > 0 && count_chunks() < (int64_t)chunks));
    g_clear_error(&error);
    txs_blobs_sweep(store, (txs_control){0}, &error);
    ck_assert_int_eq(count_chunks(), 0);
}
END_TEST

static txs_study *study_of_one_sample(void)
{
    txs_study *study = txs_study_new();
    study->num_samples = 1;
    study->abundance.starts = g_new0(size_t, 2);
    return study;
}

static bool is_cached(txs_study_cache *cache, const char *id)
{
    /* The store has no datasets, so only the cache can answer. */
    g_autoptr(GError) error = NULL;
    g_autoptr(txs_shared_study) study = txs_study_cache_open(cache, id, (txs_control){0}, &error);
    return study != NULL;
}

START_TEST(the_cache_drops_what_was_used_longest_ago)
{
    g_autoptr(txs_study) study = study_of_one_sample();
    size_t bytes = txs_study_bytes(study);
    g_autoptr(txs_memory_budget) budget = txs_memory_new(10 * bytes);
    txs_study_cache *cache = txs_study_cache_new(store, budget, 2 * bytes);
    txs_study_cache_add(cache, "a", study_of_one_sample());
    txs_study_cache_add(cache, "b", study_of_one_sample());
    ck_assert(is_cached(cache, "a"));
    txs_study_cache_add(cache, "c", study_of_one_sample());
    ck_assert_uint_eq(txs_study_cache_bytes(cache), 2 * bytes);
    ck_assert(is_cached(cache, "a") && !is_cached(cache, "b") && is_cached(cache, "c"));
    txs_study_cache_forget(cache, "a");
    ck_assert(!is_cached(cache, "a"));
    ck_assert_uint_eq(txs_study_cache_bytes(cache), bytes);

    ck_assert(txs_memory_try(budget, 9 * bytes, TXS_SMALL_REQUEST) && is_cached(cache, "c"));
    ck_assert(txs_memory_try(budget, 1, TXS_SMALL_REQUEST) && !is_cached(cache, "c"));
    txs_study_cache_add(cache, "c", study_of_one_sample());
    ck_assert_uint_eq(txs_study_cache_bytes(cache), 0);
    txs_study_cache_free(cache);
}
END_TEST

static char *add_user(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) request = txs_test_json("{'name': 'ada'}");
    char *user = txs_user_add(store, &(txs_creator){0}, request, &error);
    txs_assert_ok(user != NULL, error);
    return user;
}

static bool is_accepted(const json_t *token)
{
    g_autoptr(GError) error = NULL;
    txs_caller caller;
    bool accepted =
        txs_token_authenticate(store, txs_json_get_text(token, "token"), &caller, &error);
    txs_caller_clear(&caller);
    return accepted;
}

START_TEST(a_user_keeps_the_latest_hundred_sign_ins)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *user = add_user();
    g_autoptr(json_t) tokens = json_array();
    settings.session_lifetime = 3600;
    for (int i = 0; i < 101; i++) {
        json_array_append_new(tokens, txs_token_sign_in(store, user, &error));
    }
    ck_assert(!is_accepted(json_array_get(tokens, 0)));
    ck_assert(is_accepted(json_array_get(tokens, 1)));
}
END_TEST

START_TEST(an_idempotency_key_is_forgotten_after_a_day)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *user = add_user();
    const txs_creator creator = {user, "key", "fingerprint"};
    bool is_old = _i == 1;
    txs_db *db = txs_store_writer(store, TXS_LAZY, &error);
    txs_creation_record(db, &creator, "made", &error);
    txs_db_run(db,
               TXS_SQL("UPDATE idempotency_keys SET created = " TXS_SQL_TIME("created, ?"),
                       txs_sql_text(is_old ? "-25 hours" : "-23 hours")),
               &error);
    txs_assert_ok(txs_store_commit(db, &error), error);
    txs_store_release(db);
    txs_creation_keys_expire(store, &error);
    g_autofree char *made = txs_creation_recall(store, &creator, &error);
    ck_assert_ptr_null(error);
    ck_assert_pstr_eq(made, is_old ? NULL : "made");
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_checked_fixture(cases, open_store, remove_store);
    tcase_add_loop_test(cases, any_part_of_a_blob_reads_as_it_was_written, 0, G_N_ELEMENTS(sizes));
    tcase_add_loop_test(cases, a_blob_stays_only_if_keeping_it_is_committed, 0, 2);
    tcase_add_loop_test(cases, a_blob_with_a_hole_is_never_read_as_whole, 0, 3);
    tcase_add_loop_test(cases, writing_reading_and_sweeping_a_blob_stop_halfway_when_cancelled, 0,
                        3);
    tcase_add_test(cases, the_cache_drops_what_was_used_longest_ago);
    tcase_add_test(cases, a_user_keeps_the_latest_hundred_sign_ins);
    tcase_add_loop_test(cases, an_idempotency_key_is_forgotten_after_a_day, 0, 2);
}
