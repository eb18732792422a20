/* One job from plan to merge, and its progress. */
#include "server/jobs/cluster.h"
#include "server/jobs/state.h"

#define PLAN_WEIGHT 0.05
#define TASKS_WEIGHT 0.9
#define PROGRESS_STEP 0.001

typedef struct {
    txs_scheduled_job *entry;
    txs_job *job;
    GBytes **outputs;
    GMutex mutex; /* guards the rest, and the parts */
    double done;
    double reported;
    GError *failure;
    size_t failed_task;
} job_run;

/* A stage or a task, with its share of the progress. */
typedef struct {
    job_run *run;
    double left;
} job_part;

static bool checkpoint(void *context)
{
    const job_part *part = context;
    return txs_thread_checkpoint(part->run->entry);
}

static void advance(void *context, double fraction)
{
    job_part *part = context;
    job_run *run = part->run;
    const txs_submission *submission = &run->entry->submission;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&run->mutex);
    fraction = MIN(fraction, part->left);
    part->left -= fraction;
    run->done = MIN(run->done + fraction, 1);
    if (run->done >= run->reported + PROGRESS_STEP && submission->hooks.progressed != NULL) {
        run->reported = run->done;
        submission->hooks.progressed(submission->context, run->done);
    }
}

static void share(void *context, txs_loop *loop)
{
    (void)context;
    txs_thread_share(loop, false);
}

static void share_tasks(void *context, txs_loop *loop)
{
    (void)context;
    txs_thread_share(loop, true);
}

static txs_control control_of(job_part *part)
{
    return (txs_control){part, checkpoint, advance, share, part->left, NULL};
}

/* One failure settles the job, so the tasks beside it stop. Their cancellation is not the cause. */
static void note_failure(job_run *run, size_t index, const GError *error)
{
    if (g_error_matches(error, TXS_ERROR, TXS_ERROR_CANCELLED)) {
        return;
    }
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&run->entry->scheduler->mutex);
    if (run->failure == NULL || index < run->failed_task) {
        g_clear_error(&run->failure);
        run->failure = g_error_copy(error);
        run->failed_task = index;
    }
    txs_entry_stop(run->entry);
}

static bool run_task(void *data, size_t index, GError **error)
{
    job_run *run = data;
    job_part part = {run, TASKS_WEIGHT / (double)txs_job_num_tasks(run->job)};
    run->outputs[index] = txs_job_run_task(run->job, index, control_of(&part), error);
    if (run->outputs[index] == NULL) {
        note_failure(run, index, *error);
        return false;
    }
    advance(&part, 1);
    return true;
}

static bool run_tasks_here(job_run *run, GError **error)
{
    job_part part = {run, 0};
    txs_control control = control_of(&part);
    control.share = share_tasks;
    bool done = txs_parallel_for(control, txs_job_num_tasks(run->job), run_task, run, error);
    if (run->failure != NULL) {
        g_clear_error(error);
        *error = g_steal_pointer(&run->failure);
    }
    return done;
}

static bool run_tasks_on_cluster(job_run *run, const txs_snapshot *snapshot, GError **error)
{
    const txs_submission *submission = &run->entry->submission;
    job_part part = {run, TASKS_WEIGHT};
    txs_cluster_job job = {submission->id,
                           run->entry->spec,
                           snapshot,
                           submission->cost,
                           txs_job_num_tasks(run->job),
                           submission->hooks.waits,
                           submission->context};
    txs_thread_set_remote(true);
    bool done = txs_cluster_run(run->entry->scheduler->cluster, &job, control_of(&part),
                                run->outputs, error);
    txs_thread_set_remote(false);
    return done;
}

static bool run_stages(job_run *run, txs_output *output, GError **error)
{
    txs_scheduled_job *entry = run->entry;
    const txs_submission *submission = &entry->submission;
    bool for_cluster = entry->lane == &entry->scheduler->analyses &&
                       txs_cluster_takes(entry->scheduler->cluster, submission->cost);
    g_autoptr(txs_snapshot) snapshot = for_cluster ? txs_snapshot_record(&submission->host) : NULL;
    txs_host host = for_cluster ? txs_snapshot_host(snapshot) : submission->host;

    job_part plan = {run, PLAN_WEIGHT};
    if (!txs_control_check(control_of(&plan), error)) {
        return false;
    }
    g_autoptr(txs_job) job = txs_job_plan(entry->spec, &host, control_of(&plan), error);
    if (job == NULL) {
        return false;
    }
    advance(&plan, 1);

    size_t num_tasks = txs_job_num_tasks(job);
    g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_set_size(outputs, (int)num_tasks);
    run->job = job;
    run->outputs = (GBytes **)outputs->pdata;
    if (for_cluster && num_tasks > 0 ? !run_tasks_on_cluster(run, snapshot, error)
                                     : !run_tasks_here(run, error)) {
        return false;
    }
    job_part merge = {run, 1 - run->done};
    return txs_control_check(control_of(&merge), error) &&
           txs_job_merge(job, run->outputs, control_of(&merge), output, error);
}

bool txs_entry_compute(txs_scheduled_job *entry, txs_output *output, GError **error)
{
    job_run run = {.entry = entry};
    g_mutex_init(&run.mutex);
    bool done = run_stages(&run, output, error);
    g_mutex_clear(&run.mutex);
    return done;
}
