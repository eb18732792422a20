/* The parts that keep one client from holding up the others. */
#include "server/base/pool.h"
#include "server/service/throttle.h"
#include "tests/support/support.h"

#include <semaphore.h>
#include <stdatomic.h>

START_TEST(waits_double_up_to_five_minutes)
{
    txs_throttle *throttle = txs_throttle_new();
    gint64 now = 0;
    for (int i = 0; i < 5; i++) {
        ck_assert_uint_eq(txs_throttle_attempt(throttle, "ada", "here", now), 0);
    }
    const unsigned waits[] = {1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300};
    for (size_t i = 0; i < G_N_ELEMENTS(waits); i++) {
        ck_assert_uint_eq(txs_throttle_attempt(throttle, "ada", "here", now), waits[i]);
        now += (gint64)waits[i] * G_USEC_PER_SEC;
        ck_assert_uint_eq(txs_throttle_attempt(throttle, "ada", "here", now - 1), 1);
        ck_assert_uint_eq(txs_throttle_attempt(throttle, "ada", "here", now), 0);
    }
    ck_assert_uint_eq(txs_throttle_attempt(throttle, "grace", "here", now), 0);
    txs_throttle_prune(throttle, now);
    ck_assert_uint_eq(txs_throttle_attempt(throttle, "ada", "here", now), 300);
    if (_i == 0) {
        txs_throttle_succeed(throttle, "ada", "here", now);
    } else {
        txs_throttle_prune(throttle, now += 2 * G_TIME_SPAN_HOUR);
    }
    ck_assert_uint_eq(txs_throttle_attempt(throttle, "ada", "here", now), 0);
    ck_assert_uint_eq(txs_throttle_attempt(throttle, "ada", "here", now), 0);
    txs_throttle_free(throttle);
}
END_TEST

START_TEST(strangers_share_a_limit_that_spares_the_user)
{
    txs_throttle *throttle = txs_throttle_new();
    txs_throttle_succeed(throttle, "ada", "home", 0);
    gint64 now = 0;
    for (; now < G_TIME_SPAN_DAY; now += G_TIME_SPAN_SECOND) {
        txs_throttle_attempt(throttle, "ada", "one stranger", now);
    }
    ck_assert_uint_eq(txs_throttle_attempt(throttle, "ada", "a new laptop", now), 0);
    now += G_TIME_SPAN_HOUR;
    txs_throttle_prune(throttle, now);
    for (int i = 0; i < 100; i++) {
        g_autofree char *source = g_strdup_printf("stranger %d", i);
        ck_assert_uint_eq(txs_throttle_attempt(throttle, "ada", source, now), i < 60 ? 0 : 60);
    }
    ck_assert_uint_eq(txs_throttle_attempt(throttle, "ada", "home", now), 0);
    ck_assert_uint_eq(txs_throttle_attempt(throttle, "ada", NULL, now), 0);
    txs_throttle_free(throttle);
}
END_TEST

START_TEST(hidden_sources_queue_for_one_attempt_a_second)
{
    txs_throttle *throttle = txs_throttle_new();
    gint64 now = 0;
    gint64 next = 0;
    for (int i = 0; i < 5; i++) {
        ck_assert(txs_throttle_take_turn(throttle, "ada", false, now, &next));
    }
    for (int i = 0; i < 1000; i++, now = next) {
        ck_assert(!txs_throttle_take_turn(throttle, "ada", true, now, &next));
        ck_assert_int_eq(next - now, G_TIME_SPAN_SECOND);
        ck_assert(!txs_throttle_take_turn(throttle, "ada", false, next, &next));
        ck_assert(txs_throttle_take_turn(throttle, "ada", true, next, &next));
    }
    ck_assert(txs_throttle_take_turn(throttle, "grace", false, now, &next));
    txs_throttle_succeed(throttle, "ada", TXS_HIDDEN_SOURCE, now);
    ck_assert(txs_throttle_take_turn(throttle, "ada", false, now, &next));
    txs_throttle_free(throttle);
}
END_TEST

typedef struct {
    sem_t started;
    sem_t may_end;
    atomic_int ended;
} errand;

static void run_errand(void *item)
{
    errand *work = item;
    sem_post(&work->started);
    sem_wait(&work->may_end);
    work->ended++;
}

START_TEST(a_backlog_of_one_owner_leaves_a_thread_for_another)
{
    errand slow = {0};
    errand quick = {0};
    sem_init(&slow.started, 0, 0);
    sem_init(&slow.may_end, 0, 0);
    sem_init(&quick.started, 0, 0);
    sem_init(&quick.may_end, 0, 1);
    txs_pool *pool = txs_pool_new(run_errand, 3, 2);
    for (int i = 0; i < 50; i++) {
        txs_pool_push(pool, "busy", &slow);
    }
    sem_wait(&slow.started);
    sem_wait(&slow.started);
    txs_pool_push(pool, "other", &quick);
    sem_wait(&quick.started);
    ck_assert_int_eq(sem_trywait(&slow.started), -1);
    for (int i = 0; i < 50; i++) {
        sem_post(&slow.may_end);
    }
    txs_pool_free(pool);
    ck_assert_int_eq(slow.ended, 50);
    ck_assert_int_eq(quick.ended, 1);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, waits_double_up_to_five_minutes, 0, 2);
    tcase_add_test(cases, strangers_share_a_limit_that_spares_the_user);
    tcase_add_test(cases, hidden_sources_queue_for_one_attempt_a_second);
    tcase_add_test(cases, a_backlog_of_one_owner_leaves_a_thread_for_another);
}
