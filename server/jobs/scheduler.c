/* How jobs arrive and end. state.h has the design. */
#include "server/jobs/cluster.h"
#include "server/jobs/policy.h"
#include "server/jobs/stages.h"
#include "server/jobs/threads.h"

#include <sched.h>

#define IMPORT_WORKERS 2

static void release(txs_scheduled_job *entry)
{
    if (entry->submission.hooks.release != NULL) {
        entry->submission.hooks.release(entry->submission.context);
    }
}

/* The cluster's files go last: until the end is stored, a restart needs them. */
static void end(txs_scheduled_job *entry, txs_output *output, const GError *error)
{
    g_autoptr(GError) cancellation = NULL;
    if (entry->cancelled) {
        txs_fail(&cancellation, TXS_ERROR_CANCELLED, "The job was cancelled.");
        error = cancellation;
    }
    entry->submission.hooks.ended(entry->submission.context, error == NULL ? output : NULL, error);
    txs_cluster_discard(entry->scheduler->cluster, entry->submission.id);
}

static void run(txs_scheduled_job *entry)
{
    txs_scheduler *scheduler = entry->scheduler;
    txs_output output = {0};
    g_autoptr(GError) error = NULL;
    entry->spec = entry->submission.hooks.started(entry->submission.context, &error);
    txs_execution *execution = entry->spec != NULL ? txs_entry_execution(entry, &error) : NULL;
    bool done = execution != NULL && txs_entry_compute(entry, execution, &output, &error);

    g_mutex_lock(&scheduler->mutex);
    g_hash_table_remove(scheduler->entries, entry->submission.id);
    bool interrupted = !done && !scheduler->running && !entry->cancelled;
    g_mutex_unlock(&scheduler->mutex);
    if (!interrupted) {
        end(entry, &output, error);
    }
    txs_output_clear(&output);
    if (execution != NULL) {
        execution->free(execution);
    }
    release(entry);
}

static void end_unstarted(void *data, void *context)
{
    txs_scheduler *scheduler = context;
    /* The canceller may still be at the queue. */
    g_mutex_lock(&scheduler->mutex);
    g_mutex_unlock(&scheduler->mutex);
    end(data, NULL, NULL);
    release(data);
    txs_entry_free(data);
}

/* A container or a batch system may allow only some of the machine's. */
static size_t usable_processors(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed)
                                                               : g_get_num_processors();
}

static txs_lane new_lane(size_t workers)
{
    return (txs_lane){.workers = workers,
                      .accounts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
}

txs_scheduler *txs_scheduler_new(const txs_scheduler_settings *settings, GError **error)
{
    txs_cluster *cluster = NULL;
    if (settings->cluster.folder != NULL) {
        cluster = txs_cluster_new(&settings->cluster, error);
        if (cluster == NULL) {
            return NULL;
        }
    }
    txs_scheduler *scheduler = g_new0(txs_scheduler, 1);
    g_mutex_init(&scheduler->mutex);
    g_cond_init(&scheduler->emptied);
    scheduler->budget = settings->budget;
    size_t limit = txs_memory_get(settings->budget).limit;
    scheduler->memory_limit = (double)txs_memory_for_large(limit);
    scheduler->long_limit = (double)txs_memory_for_analyses(limit);
    scheduler->processes = settings->processes;
    scheduler->run = run;
    scheduler->analyses = new_lane(settings->workers > 0 ? settings->workers : usable_processors());
    scheduler->imports = new_lane(IMPORT_WORKERS);
    scheduler->entries = g_hash_table_new(g_str_hash, g_str_equal);
    scheduler->threads = g_thread_pool_new(txs_answer_calls, scheduler, -1, false, NULL);
    scheduler->sweeper = g_thread_pool_new(end_unstarted, scheduler, 1, false, NULL);
    scheduler->cluster = cluster;
    return scheduler;
}

void txs_scheduler_start(txs_scheduler *scheduler)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&scheduler->mutex);
    g_autofree void **ids = g_hash_table_get_keys_as_array(scheduler->entries, NULL);
    txs_cluster_discard_others(scheduler->cluster, (const char *const *)ids);
    scheduler->running = true;
    txs_dispatch(scheduler);
}

void txs_scheduler_submit(txs_scheduler *scheduler, const txs_submission *submission)
{
    txs_lane *lane = submission->reads_uploads ? &scheduler->imports : &scheduler->analyses;
    txs_scheduled_job *entry = g_new(txs_scheduled_job, 1);
    *entry = (txs_scheduled_job){
        .scheduler = scheduler, .lane = lane, .submission = *submission, .link.data = entry};
    entry->submission.id = g_strdup(submission->id);
    entry->submission.owner = NULL;

    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&scheduler->mutex);
    entry->account = g_hash_table_lookup(lane->accounts, submission->owner);
    if (entry->account == NULL) {
        entry->account = g_new0(double, 1);
        g_hash_table_insert(lane->accounts, g_strdup(submission->owner), entry->account);
    }
    g_hash_table_insert(scheduler->entries, (char *)entry->submission.id, entry);
    g_queue_push_tail_link(&lane->queued, &entry->link);
    txs_dispatch(scheduler);
}

bool txs_scheduler_cancel(txs_scheduler *scheduler, const char *id)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&scheduler->mutex);
    txs_scheduled_job *entry = g_hash_table_lookup(scheduler->entries, id);
    if (entry == NULL || (!entry->started && scheduler->sweeper == NULL)) {
        return false;
    }
    entry->cancelled = true;
    txs_entry_stop(entry);
    if (!entry->started) {
        g_hash_table_remove(scheduler->entries, id);
        g_queue_unlink(&entry->lane->queued, &entry->link);
        g_thread_pool_push(scheduler->sweeper, entry, NULL);
        txs_dispatch(scheduler);
    }
    return true;
}

void txs_scheduler_tick(txs_scheduler *scheduler)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&scheduler->mutex);
    txs_dispatch(scheduler);
}

double txs_scheduler_job_bytes(txs_scheduler *scheduler, const char *id)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&scheduler->mutex);
    const txs_scheduled_job *entry = g_hash_table_lookup(scheduler->entries, id);
    return entry != NULL ? MAX(entry->held, entry->submission.cost.bytes) : 0;
}

txs_scheduler_load txs_scheduler_get_load(txs_scheduler *scheduler)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&scheduler->mutex);
    const txs_lane *analyses = &scheduler->analyses;
    const txs_lane *imports = &scheduler->imports;
    txs_scheduler_load load = {
        .workers = analyses->workers,
        .busy_workers = MIN(analyses->busy, analyses->workers),
        .queued_jobs = analyses->queued.length + imports->queued.length,
        .running_jobs = analyses->started.length + imports->started.length,
        .reserved_bytes = txs_policy_reserved(scheduler),
    };
    for (const GList *link = analyses->started.head; link != NULL; link = link->next) {
        load.cluster_jobs += ((const txs_scheduled_job *)link->data)->remote;
    }
    return load;
}

static void stop_entry(void *entry, void *unused)
{
    (void)unused;
    txs_entry_stop(entry);
}

static void clear_lane(txs_lane *lane)
{
    while (lane->queued.length > 0) {
        txs_scheduled_job *entry = g_queue_pop_head_link(&lane->queued)->data;
        release(entry);
        txs_entry_free(entry);
    }
    g_hash_table_unref(lane->accounts);
}

void txs_scheduler_free(txs_scheduler *scheduler)
{
    g_mutex_lock(&scheduler->mutex);
    scheduler->running = false;
    g_queue_foreach(&scheduler->analyses.started, stop_entry, NULL);
    g_queue_foreach(&scheduler->imports.started, stop_entry, NULL);
    while (scheduler->analyses.started.length + scheduler->imports.started.length > 0) {
        g_cond_wait(&scheduler->emptied, &scheduler->mutex);
    }
    GThreadPool *sweeper = g_steal_pointer(&scheduler->sweeper);
    g_mutex_unlock(&scheduler->mutex);

    g_thread_pool_free(sweeper, false, true);
    g_thread_pool_free(scheduler->threads, false, true);
    g_hash_table_unref(scheduler->entries);
    clear_lane(&scheduler->analyses);
    clear_lane(&scheduler->imports);
    txs_cluster_free(scheduler->cluster);
    g_cond_clear(&scheduler->emptied);
    g_mutex_clear(&scheduler->mutex);
    g_free(scheduler);
}
