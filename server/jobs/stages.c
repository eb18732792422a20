#include "server/jobs/stages.h"

#include "server/jobs/cluster.h"
#include "server/jobs/threads.h"

#define PLAN_WEIGHT 0.05
#define TASKS_WEIGHT 0.9
#define PROGRESS_STEP 0.001

typedef struct {
    txs_scheduled_job *entry;
    txs_execution *execution;
    size_t num_tasks;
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
    job_part part = {run, TASKS_WEIGHT / (double)run->num_tasks};
    if (!run->execution->run_task(run->execution, index, control_of(&part), error)) {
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
    bool done = txs_parallel_for(control, run->num_tasks, run_task, run, error);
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
    txs_cluster_job job = {submission->id,     run->entry->spec, snapshot,
                           submission->cost,   run->num_tasks,   submission->hooks.waits,
                           submission->context};
    g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_set_size(outputs, (int)run->num_tasks);
    txs_thread_set_remote(true);
    bool done = txs_cluster_run(run->entry->scheduler->cluster, &job, control_of(&part),
                                (GBytes **)outputs->pdata, error);
    txs_thread_set_remote(false);
    for (size_t i = 0; done && i < run->num_tasks; i++) {
        g_autoptr(GBytes) output = g_steal_pointer(&outputs->pdata[i]);
        done = run->execution->add_output(run->execution, i, output, error);
    }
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
    if (!txs_control_check(control_of(&plan), error) ||
        !run->execution->plan(run->execution, entry->spec, &host, control_of(&plan),
                              &run->num_tasks, error)) {
        return false;
    }
    advance(&plan, 1);
    if (for_cluster && run->num_tasks > 0 ? !run_tasks_on_cluster(run, snapshot, error)
                                          : !run_tasks_here(run, error)) {
        return false;
    }
    job_part merge = {run, 1 - run->done};
    return txs_control_check(control_of(&merge), error) &&
           run->execution->merge(run->execution, control_of(&merge), output, error);
}

static bool grow(txs_scheduled_job *entry, double bytes)
{
    if (entry->held + bytes > entry->scheduler->long_limit ||
        !txs_memory_try(entry->scheduler->budget, (size_t)bytes, TXS_JOB_MEMORY)) {
        return false;
    }
    entry->held += bytes;
    entry->grown += bytes;
    return true;
}

static bool hold(void *context, double bytes, GError **error)
{
    txs_scheduled_job *entry = context;
    const txs_submission *submission = &entry->submission;
    double limit = entry->scheduler->long_limit;
    g_mutex_lock(&entry->scheduler->mutex);
    bool granted = bytes <= entry->held || grow(entry, bytes - entry->held);
    /* Tasks that are too large side by side may fit one at a time. */
    bool may_fit = submission->cost.bytes < limit && (bytes <= limit || entry->extra_tasks > 0);
    g_mutex_unlock(&entry->scheduler->mutex);
    if (granted) {
        return true;
    }
    if (may_fit) {
        submission->hooks.outgrew(submission->context, bytes);
        return txs_refuse_busy_memory(error);
    }
    g_autofree char *allowed = g_format_size_full((guint64)limit, G_FORMAT_SIZE_IEC_UNITS);
    return txs_fail(
        error, TXS_ERROR_LIMIT,
        "This job was stopped when it needed more than %s of memory, which is the most that "
        "this server gives one job. Ask for fewer taxa, subjects or times, shorten any very "
        "long names, or have the administrator raise --max-memory.",
        allowed);
}

static bool is_wanted(void *entry)
{
    return !g_atomic_int_get(&((txs_scheduled_job *)entry)->stopping);
}

static const txs_shared_study *find_shared(void *entry, const txs_study *study)
{
    const txs_submission *submission = &((const txs_scheduled_job *)entry)->submission;
    return submission->hooks.find_shared(submission->context, study);
}

/* The readers of uploads have no estimate to outgrow: they count their memory as they go. */
txs_execution *txs_entry_execution(txs_scheduled_job *entry, GError **error)
{
    txs_processes *processes = entry->scheduler->processes;
    txs_overseer overseer = {entry, hold, is_wanted, find_shared, entry->lane->workers};
    return processes == NULL || entry->submission.reads_uploads
               ? txs_execution_here()
               : txs_execution_isolated(processes, overseer, error);
}

bool txs_entry_compute(txs_scheduled_job *entry, txs_execution *execution, txs_output *output,
                       GError **error)
{
    job_run run = {.entry = entry, .execution = execution};
    g_mutex_init(&run.mutex);
    bool done = run_stages(&run, output, error);
    g_mutex_clear(&run.mutex);
    return done;
}
