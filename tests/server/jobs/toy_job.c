#include "tests/server/jobs/toy_job.h"

struct txs_job {
    toy *toy;
};

static bool perform(toy_work work, toy *job, size_t index, txs_control control, GError **error)
{
    return work == NULL || work(job, index, control, error);
}

txs_job *txs_job_plan(const json_t *checked_spec, const txs_host *host, txs_control control,
                      GError **error)
{
    (void)host;
    toy *job = (toy *)(intptr_t)json_integer_value(json_object_get(checked_spec, "address"));
    return perform(job->plan, job, 0, control, error) ? g_memdup2(&(txs_job){job}, sizeof(txs_job))
                                                      : NULL;
}

size_t txs_job_num_tasks(const txs_job *job)
{
    return job->toy->num_tasks;
}

GBytes *txs_job_run_task(const txs_job *job, size_t index, txs_control control, GError **error)
{
    return perform(job->toy->task, job->toy, index, control, error)
               ? g_bytes_new(&index, sizeof index)
               : NULL;
}

bool txs_job_merge(txs_job *job, GBytes *const *task_outputs, txs_control control,
                   txs_output *output, GError **error)
{
    if (!perform(job->toy->merge, job->toy, 0, control, error)) {
        return false;
    }
    g_autoptr(GString) indices = g_string_new(NULL);
    for (size_t i = 0; i < job->toy->num_tasks; i++) {
        g_string_append_printf(indices, "%zu ",
                               *(const size_t *)g_bytes_get_data(task_outputs[i], NULL));
    }
    output->result = json_string(indices->str);
    return true;
}

void txs_job_free(txs_job *job)
{
    g_free(job);
}

static const json_t *note_start(void *context, GError **error G_GNUC_UNUSED)
{
    toy *job = context;
    job->spec = toy_spec(job);
    g_atomic_int_inc(&job->started);
    return job->spec;
}

static void note_progress(void *context, double fraction)
{
    toy *job = context;
    job->progress_fell |= fraction <= job->progress;
    job->progress = fraction;
}

static void note_end(void *context, txs_output *output, const GError *error)
{
    toy *job = context;
    job->merged = output != NULL ? g_strdup(json_string_value(output->result)) : NULL;
    job->error = error != NULL ? g_error_copy(error) : NULL;
    g_atomic_int_inc(&job->ended);
}

static void note_release(void *context)
{
    g_atomic_int_inc(&((toy *)context)->released);
}

json_t *toy_spec(toy *job)
{
    return json_pack("{s:s, s:I}", "type", "toy", "address", (json_int_t)(intptr_t)job);
}

void toy_submit(txs_scheduler *scheduler, toy *job)
{
    txs_scheduler_submit(scheduler, &(txs_submission){
                                        .id = job->id,
                                        .owner = job->owner != NULL ? job->owner : "ann",
                                        .reads_uploads = job->is_import,
                                        .cost = job->cost,
                                        .alone = job->alone,
                                        .hooks = {.started = note_start,
                                                  .progressed = note_progress,
                                                  .ended = note_end,
                                                  .release = note_release},
                                        .context = job,
                                    });
}

void toy_clear(toy *job)
{
    json_decref(job->spec);
    g_free(job->merged);
    g_clear_error(&job->error);
}

bool toy_spin(toy *job, size_t index, txs_control control, GError **error)
{
    (void)index;
    g_atomic_int_inc(&job->spinning);
    g_atomic_int_inc(&job->entered);
    bool alive = true;
    while (alive && !g_atomic_int_get(&job->go)) {
        g_usleep(200);
        alive = txs_control_check(control, error);
    }
    g_atomic_int_add(&job->spinning, -1);
    return alive;
}

void toy_await(const int *counter, int least)
{
    gint64 deadline = g_get_monotonic_time() + G_TIME_SPAN_MINUTE;
    while (g_atomic_int_get(counter) < least && g_get_monotonic_time() < deadline) {
        g_usleep(200);
    }
    ck_assert_int_ge(g_atomic_int_get(counter), least);
}

void toy_finish(toy *job)
{
    g_atomic_int_set(&job->go, true);
    toy_await(&job->released, 1);
    ck_assert_int_eq(job->ended, 1);
    txs_assert_ok(job->merged != NULL, job->error);
}

txs_memory_budget *toy_budget;

txs_scheduler *toy_scheduler(size_t workers, size_t memory_limit)
{
    g_clear_pointer(&toy_budget, txs_memory_free);
    toy_budget = txs_memory_new(memory_limit > 0 ? memory_limit : SIZE_MAX);
    txs_scheduler *scheduler = txs_scheduler_new(
        &(txs_scheduler_settings){.workers = workers, .budget = toy_budget}, NULL);
    txs_scheduler_start(scheduler);
    return scheduler;
}
