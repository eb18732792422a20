#include "tests/server/jobs/toy_job.h"

#define HOUR (3600 * TXS_OPERATIONS_PER_SECOND)
#define LONG_JOB(tasks) .num_tasks = (tasks), .task = toy_spin, .cost.operations = HOUR

static void assert_cancelled(toy *job)
{
    toy_await(&job->released, 1);
    ck_assert_int_eq(job->ended, 1);
    ck_assert(g_error_matches(job->error, TXS_ERROR, TXS_ERROR_CANCELLED));
}

/* Gives the scheduler many quanta in which to start the job by mistake. */
static void assert_stays_queued(const toy *job)
{
    g_usleep(150000);
    ck_assert_int_eq(g_atomic_int_get(&job->started), 0);
}

static bool dawdle(toy *job, size_t index, txs_control control, GError **error)
{
    (void)job;
    g_usleep(index % 2 == 0 ? 3000 : 0);
    txs_control_advance(control, index == 1 ? 5 : 0.5);
    return txs_control_check(control, error);
}

START_TEST(merges_by_index_and_reports_rising_progress)
{
    g_auto(toy) job = {.id = "a", .num_tasks = 6, .task = dawdle};
    g_autoptr(txs_scheduler) scheduler = toy_scheduler(3, 0);
    toy_submit(scheduler, &job);
    toy_finish(&job);
    ck_assert_str_eq(job.merged, "0 1 2 3 4 5 ");
    ck_assert_int_eq(job.started, 1);
    ck_assert(!job.progress_fell);
    ck_assert_double_eq_tol(job.progress, 0.95, 1e-9);
}
END_TEST

static bool spin_body(void *data, size_t index, GError **error)
{
    return toy_spin(data, index, (txs_control){0}, error);
}

static bool inner_loop(toy *job, size_t index, txs_control control, GError **error)
{
    (void)index;
    return txs_parallel_for(control, 10, spin_body, job, error);
}

START_TEST(lends_every_worker_to_a_loop_of_any_stage)
{
    g_auto(toy) job = {.id = "a", .num_tasks = 1};
    *(toy_work *[]){&job.plan, &job.task, &job.merge}[_i] = inner_loop;
    g_autoptr(txs_scheduler) scheduler = toy_scheduler(4, 0);
    toy_submit(scheduler, &job);
    toy_await(&job.spinning, 4);
    g_usleep(20000);
    ck_assert_int_eq(g_atomic_int_get(&job.spinning), 4);
    toy_finish(&job);
}
END_TEST

START_TEST(a_worker_that_comes_free_joins_a_running_loop)
{
    g_auto(toy) first = {.id = "a", .num_tasks = 1, .task = toy_spin};
    g_auto(toy) second = {.id = "b", .num_tasks = 1, .task = inner_loop};
    g_autoptr(txs_scheduler) scheduler = toy_scheduler(2, 0);
    toy_submit(scheduler, &first);
    toy_await(&first.spinning, 1);
    toy_submit(scheduler, &second);
    toy_await(&second.spinning, 1);
    toy_finish(&first);
    toy_await(&second.spinning, 2);
    toy_finish(&second);
}
END_TEST

START_TEST(a_quick_job_passes_long_tasks_on_every_worker)
{
    g_auto(toy) hog = {.id = "a", LONG_JOB(100)};
    g_auto(toy) quick = {.id = "b", .owner = _i == 0 ? "bob" : "ann", .num_tasks = 20};
    g_autoptr(txs_scheduler) scheduler = toy_scheduler(2, 0);
    toy_submit(scheduler, &hog);
    toy_await(&hog.spinning, 2);
    toy_submit(scheduler, &quick);
    toy_finish(&quick);
    ck_assert_int_eq(g_atomic_int_get(&hog.entered), 2);
    toy_finish(&hog);
}
END_TEST

START_TEST(an_owners_long_jobs_wait_for_each_other_but_not_for_anothers)
{
    g_auto(toy) first = {.id = "a", LONG_JOB(1)};
    g_auto(toy) second = {.id = "b", LONG_JOB(1)};
    g_auto(toy) other = {.id = "c", .owner = "bob", LONG_JOB(1)};
    g_autoptr(txs_scheduler) scheduler = toy_scheduler(1, 0);
    toy_submit(scheduler, &first);
    toy_submit(scheduler, &second);
    toy_submit(scheduler, &other);
    toy_await(&first.spinning, 1);
    toy_await(&other.spinning, 1);
    assert_stays_queued(&second);
    toy_finish(&first);
    toy_finish(&second);
    toy_finish(&other);
}
END_TEST

START_TEST(imports_do_not_wait_for_the_workers_of_analyses)
{
    /* This analysis passes no checkpoint. */
    g_auto(toy) hog = {
        .id = "a", .alone = _i, .num_tasks = 1, .task = inner_loop, .cost.bytes = 50};
    g_auto(toy) import = {.id = "b", .is_import = true, .num_tasks = 1, .cost.bytes = 30};
    g_autoptr(txs_scheduler) scheduler = toy_scheduler(2, 100);
    toy_submit(scheduler, &hog);
    toy_await(&hog.spinning, 2);
    toy_submit(scheduler, &import);
    toy_finish(&import);
    toy_finish(&hog);
}
END_TEST

START_TEST(imports_and_analyses_share_one_budget_with_requests)
{
    g_auto(toy) analysis = {.id = "a", LONG_JOB(1), .cost.bytes = 60};
    g_auto(toy) import = {.id = "b", .is_import = true, .num_tasks = 1, .cost.bytes = 80};
    g_autoptr(txs_scheduler) scheduler = toy_scheduler(2, 100);
    toy_submit(scheduler, &analysis);
    toy_submit(scheduler, &import);
    assert_stays_queued(&import);
    ck_assert(!txs_memory_try(toy_budget, 41, TXS_SMALL_REQUEST));
    ck_assert(txs_memory_try(toy_budget, 30, TXS_SMALL_REQUEST));
    toy_finish(&analysis);
    while (txs_scheduler_get_load(scheduler).reserved_bytes > 0) {
        g_usleep(200);
    }
    assert_stays_queued(&import);
    /* Further requests would keep it waiting for ever. */
    ck_assert(!txs_memory_try(toy_budget, 1, TXS_SMALL_REQUEST));
    txs_memory_give(toy_budget, 30);
    txs_scheduler_tick(scheduler);
    toy_finish(&import);
}
END_TEST

START_TEST(memory_bounds_the_tasks_and_jobs_at_work)
{
    g_auto(toy) wide = {.id = "a", LONG_JOB(50), .cost.bytes = 30};
    g_auto(toy) large = {.id = "b", .owner = "bob", LONG_JOB(1), .cost.bytes = 80};
    g_auto(toy) small = {.id = "c", .owner = "cy", .num_tasks = 1, .cost.bytes = 10};
    g_autoptr(txs_scheduler) scheduler = toy_scheduler(8, 100);
    toy_submit(scheduler, &wide);
    toy_await(&wide.spinning, 2);
    toy_submit(scheduler, &large);
    assert_stays_queued(&large);
    ck_assert_int_eq(g_atomic_int_get(&wide.spinning), 2);
    ck_assert_double_eq(txs_scheduler_get_load(scheduler).reserved_bytes, 60);
    toy_submit(scheduler, &small);
    toy_finish(&small);
    toy_finish(&wide);
    toy_finish(&large);
}
END_TEST

static bool nap(void *data G_GNUC_UNUSED, size_t index G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    g_usleep(200);
    return true;
}

static bool endless_loop(toy *job, size_t index G_GNUC_UNUSED, txs_control control, GError **error)
{
    return txs_parallel_for(control, SIZE_MAX, nap, job, error);
}

START_TEST(helpers_in_a_loop_take_memory_and_give_it_up_to_a_job)
{
    g_auto(toy) wide = {
        .id = "a", .num_tasks = 1, .task = endless_loop, .cost = {.bytes = 64, .operations = HOUR}};
    g_auto(toy) small = {.id = "b", .owner = "bob", .num_tasks = 1, .cost.bytes = 20};
    g_autoptr(txs_scheduler) scheduler = toy_scheduler(16, 100);
    toy_submit(scheduler, &wide);
    while (txs_scheduler_get_load(scheduler).busy_workers < 7) {
        g_usleep(200);
    }
    ck_assert_uint_eq(txs_scheduler_get_load(scheduler).busy_workers, 7);
    ck_assert_uint_eq(txs_memory_get(toy_budget).taken, 88);
    toy_submit(scheduler, &small);
    toy_finish(&small);
    txs_scheduler_cancel(scheduler, "a");
    assert_cancelled(&wide);
}
END_TEST

START_TEST(later_long_jobs_do_not_starve_one_that_waits_for_memory)
{
    g_auto(toy) running = {.id = "a", LONG_JOB(1), .cost.bytes = 30};
    g_auto(toy) large = {.id = "b", LONG_JOB(1), .cost.bytes = 90};
    g_auto(toy) later = {.id = "c", LONG_JOB(1), .cost.bytes = 30};
    g_autoptr(txs_scheduler) scheduler = toy_scheduler(4, 100);
    toy_submit(scheduler, &running);
    toy_submit(scheduler, &large);
    toy_submit(scheduler, &later);
    assert_stays_queued(&later);
    toy_finish(&running);
    toy_finish(&large);
    toy_finish(&later);
}
END_TEST

START_TEST(long_jobs_leave_memory_for_a_quick_one)
{
    g_auto(toy) first = {.id = "a", LONG_JOB(1), .cost.bytes = 50};
    g_auto(toy) second = {.id = "b", LONG_JOB(1), .cost.bytes = 50};
    g_auto(toy) quick = {.id = "c", .owner = "bob", .num_tasks = 1, .cost.bytes = 25};
    g_autoptr(txs_scheduler) scheduler = toy_scheduler(4, 100);
    toy_submit(scheduler, &first);
    toy_submit(scheduler, &second);
    toy_submit(scheduler, &quick);
    toy_finish(&quick);
    toy_finish(&first);
    toy_finish(&second);
}
END_TEST

START_TEST(jobs_and_large_requests_leave_room_for_small_ones)
{
    g_auto(toy) hog = {.id = "a", LONG_JOB(1), .cost.bytes = 75};
    g_auto(toy) quick = {.id = "b", .owner = "bob", .num_tasks = 1, .cost.bytes = 20};
    g_autoptr(txs_scheduler) scheduler = toy_scheduler(4, 100);
    toy_submit(scheduler, &hog);
    toy_submit(scheduler, &quick);
    assert_stays_queued(&quick);
    ck_assert(!txs_memory_try(toy_budget, 20, TXS_LARGE_REQUEST));
    ck_assert(txs_memory_try(toy_budget, 25, txs_memory_claim_of(toy_budget, 25)));
    txs_memory_give(toy_budget, 25);
    toy_finish(&hog);
    toy_finish(&quick);
}
END_TEST

START_TEST(a_job_accepted_under_a_higher_limit_still_runs)
{
    g_auto(toy) job = {.id = "a", .num_tasks = 3, .cost.bytes = 500};
    g_autoptr(txs_scheduler) scheduler = toy_scheduler(2, 100);
    toy_submit(scheduler, &job);
    toy_finish(&job);
}
END_TEST

START_TEST(a_suspect_runs_alone)
{
    g_auto(toy) before = {.id = "a", LONG_JOB(1)};
    g_auto(toy) suspect = {.id = "b", .alone = true, .is_import = _i, LONG_JOB(1)};
    g_auto(toy) twin = {.id = "c", .alone = true, LONG_JOB(1)};
    g_auto(toy) after = {.id = "d", .owner = "bob", .num_tasks = 1};
    g_autoptr(txs_scheduler) scheduler = toy_scheduler(4, 0);
    toy_submit(scheduler, &before);
    toy_submit(scheduler, &suspect);
    toy_submit(scheduler, &twin);
    toy_submit(scheduler, &after);
    assert_stays_queued(&suspect);
    toy_finish(&before);
    toy_await(&suspect.spinning, 1);
    assert_stays_queued(&twin);
    toy_finish(&suspect);
    toy_await(&twin.spinning, 1);
    assert_stays_queued(&after);
    toy_finish(&twin);
    toy_finish(&after);
}
END_TEST

START_TEST(cancels_running_paused_and_queued_jobs)
{
    g_auto(toy) paused = {.id = "a", LONG_JOB(5)};
    g_auto(toy) queued = {.id = "b", LONG_JOB(5)};
    g_auto(toy) deaf = {.id = "c", .owner = "bob", .num_tasks = 1, .task = inner_loop};
    g_autoptr(txs_scheduler) scheduler = toy_scheduler(1, 0);
    toy_submit(scheduler, &paused);
    toy_submit(scheduler, &queued);
    toy_await(&paused.spinning, 1);
    toy_submit(scheduler, &deaf);
    toy_await(&deaf.spinning, 1);

    ck_assert(txs_scheduler_cancel(scheduler, "b"));
    assert_cancelled(&queued);
    ck_assert_int_eq(queued.started, 0);
    ck_assert(txs_scheduler_cancel(scheduler, "a"));
    assert_cancelled(&paused);
    ck_assert_int_eq(paused.entered, 1);
    ck_assert(txs_scheduler_cancel(scheduler, "c"));
    g_atomic_int_set(&deaf.go, true);
    assert_cancelled(&deaf);
    ck_assert(!txs_scheduler_cancel(scheduler, "a"));
}
END_TEST

static bool fail_second(toy *job, size_t index, txs_control control, GError **error)
{
    return index == 1 ? txs_fail(error, TXS_ERROR_INVALID, "Too few rows.")
                      : toy_spin(job, index, control, error);
}

START_TEST(a_failed_task_stops_the_others_and_gives_its_own_error)
{
    g_auto(toy) job = {.id = "a", .num_tasks = 50, .task = fail_second};
    g_autoptr(txs_scheduler) scheduler = toy_scheduler(2, 0);
    toy_submit(scheduler, &job);
    toy_await(&job.released, 1);
    ck_assert_str_eq(job.error->message, "Too few rows.");
    ck_assert_int_le(job.entered, 1);
}
END_TEST

START_TEST(shutting_down_leaves_jobs_to_run_again)
{
    g_auto(toy) running = {.id = "a", LONG_JOB(5)};
    g_auto(toy) rival = {.id = "b", .owner = "bob", LONG_JOB(5)};
    g_auto(toy) queued = {.id = "c", LONG_JOB(5)};
    txs_scheduler *scheduler = toy_scheduler(1, 0);
    toy *jobs[] = {&running, &rival, &queued};
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        toy_submit(scheduler, jobs[i]);
    }
    toy_await(&running.spinning, 1);
    toy_await(&rival.spinning, 1);
    txs_scheduler_load load = txs_scheduler_get_load(scheduler);
    ck_assert(load.running_jobs == 2 && load.queued_jobs == 1 && load.busy_workers == 1);
    txs_scheduler_free(scheduler);
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        ck_assert_int_eq(jobs[i]->ended, 0);
        ck_assert_int_eq(jobs[i]->released, 1);
    }
}
END_TEST

static int at_work;
static int most_at_work;

static bool count_work(void *data, size_t index, GError **error)
{
    (void)data;
    (void)error;
    int now = g_atomic_int_add(&at_work, 1) + 1;
    for (int most = 0; most < now; most = g_atomic_int_get(&most_at_work)) {
        g_atomic_int_compare_and_exchange(&most_at_work, most, now);
    }
    g_usleep(index * 100);
    g_atomic_int_add(&at_work, -1);
    return true;
}

static bool middle_loop(void *control, size_t index, GError **error)
{
    return txs_parallel_for(*(txs_control *)control, index + 2, count_work, NULL, error);
}

static bool nested_loops(toy *job, size_t index, txs_control control, GError **error)
{
    (void)job;
    return txs_parallel_for(control, index + 2, middle_loop, &control, error);
}

START_TEST(a_random_crowd_stays_within_the_workers_and_the_memory)
{
    enum {
        WORKERS = 3,
        JOBS = 120
    };
    static const char *const owners[] = {"ann", "bob", "cy"};
    bool cancelling = _i;
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_autofree toy *jobs = g_new(toy, JOBS);
    g_autoptr(GStringChunk) ids = g_string_chunk_new(JOBS);
    txs_scheduler *scheduler = toy_scheduler(WORKERS, 100);
    for (int i = 0; i < JOBS; i++) {
        g_autofree char *id = g_strdup_printf("%d", i);
        jobs[i] = (toy){.id = g_string_chunk_insert(ids, id),
                        .owner = owners[g_rand_int_range(random, 0, 3)],
                        .cost = {g_rand_int_range(random, 1, 70), g_rand_boolean(random) * HOUR},
                        .num_tasks = (size_t)g_rand_int_range(random, 0, 6),
                        .plan = nested_loops,
                        .task = nested_loops,
                        .merge = nested_loops};
        toy_submit(scheduler, &jobs[i]);
        g_usleep(1000);
        if (cancelling) {
            txs_scheduler_cancel(scheduler, jobs[g_rand_int_range(random, i / 2, i + 1)].id);
        }
        ck_assert_double_le(txs_scheduler_get_load(scheduler).reserved_bytes, 100);
    }
    for (int i = 0; i < JOBS; i++) {
        toy_await(&jobs[i].released, 1);
        ck_assert_double_le(txs_scheduler_get_load(scheduler).reserved_bytes, 100);
        ck_assert_int_eq(jobs[i].ended, 1);
        ck_assert(jobs[i].merged != NULL || cancelling);
        toy_clear(&jobs[i]);
    }
    txs_scheduler_free(scheduler);
    /* A cancelled job unwinds without waiting for a worker. */
    ck_assert(cancelling || most_at_work == WORKERS);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, merges_by_index_and_reports_rising_progress);
    tcase_add_loop_test(cases, lends_every_worker_to_a_loop_of_any_stage, 0, 3);
    tcase_add_test(cases, a_worker_that_comes_free_joins_a_running_loop);
    tcase_add_loop_test(cases, a_quick_job_passes_long_tasks_on_every_worker, 0, 2);
    tcase_add_test(cases, an_owners_long_jobs_wait_for_each_other_but_not_for_anothers);
    tcase_add_loop_test(cases, imports_do_not_wait_for_the_workers_of_analyses, 0, 2);
    tcase_add_test(cases, imports_and_analyses_share_one_budget_with_requests);
    tcase_add_test(cases, memory_bounds_the_tasks_and_jobs_at_work);
    tcase_add_test(cases, helpers_in_a_loop_take_memory_and_give_it_up_to_a_job);
    tcase_add_test(cases, later_long_jobs_do_not_starve_one_that_waits_for_memory);
    tcase_add_test(cases, long_jobs_leave_memory_for_a_quick_one);
    tcase_add_test(cases, jobs_and_large_requests_leave_room_for_small_ones);
    tcase_add_test(cases, a_job_accepted_under_a_higher_limit_still_runs);
    tcase_add_loop_test(cases, a_suspect_runs_alone, 0, 2);
    tcase_add_test(cases, cancels_running_paused_and_queued_jobs);
    tcase_add_test(cases, a_failed_task_stops_the_others_and_gives_its_own_error);
    tcase_add_test(cases, shutting_down_leaves_jobs_to_run_again);
    tcase_add_loop_test(cases, a_random_crowd_stays_within_the_workers_and_the_memory, 0, 2);
}
