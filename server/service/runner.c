#include "server/service/runner.h"

#include "server/base/lock.h"
#include "server/base/log.h"
#include "server/service/pending_job.h"

#include <stdatomic.h>
#include <string.h>

/* These crashes prove nothing against a job, since any job beside it may have caused them. One is
 * too few: after a power cut, a long job would hold up everybody by running alone. */
#define CRASHES_TO_ISOLATE 2

struct txs_runner {
    txs_store *store;
    txs_study_cache *cache;
    txs_waiters *waiters;
    txs_metrics *metrics;
    txs_processes *processes;
    txs_scheduler *scheduler;
    bool started;
    atomic_bool stopping;

    pthread_mutex_t mutex;
    GHashTable *live; /* live_job by id: what the scheduler holds */
    GQueue unsaved;   /* live_job: failed, but not yet stored as such */
};

typedef struct {
    txs_runner *runner;
    char *id;
    char *submitter; /* whose turn it takes */
    txs_pending_job pending;
    bool needs_more;
    bool alone;
    txs_awaiter awaiter; /* zeroed for a stored job */
    _Atomic gint64 started;
    _Atomic double progress;
    atomic_bool dropped;
    char *waiting;       /* guarded by the runner's mutex */
    GError *stop_reason; /* the same */
    bool succeeded;
    GError *failure;
} live_job;

static live_job *live_job_new(txs_runner *runner, const char *owner)
{
    live_job *job = g_new0(live_job, 1);
    job->runner = runner;
    job->submitter = g_strdup(owner);
    txs_pending_job_init(&job->pending, runner->store, runner->cache, owner);
    return job;
}

static void live_job_free(live_job *job)
{
    txs_pending_job_clear(&job->pending);
    g_clear_error(&job->failure);
    g_clear_error(&job->stop_reason);
    g_free(job->waiting);
    g_free(job->submitter);
    g_free(job->id);
    g_free(job);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(live_job, live_job_free)

static bool is_awaited(const live_job *job)
{
    return job->awaiter.done != NULL;
}

static double seconds_run(const live_job *job)
{
    gint64 started = job->started;
    return started != 0 ? (double)(g_get_monotonic_time() - started) / G_USEC_PER_SEC : 0;
}

static void report_end(const live_job *job)
{
    const char *status = job->succeeded         ? "succeeded"
                         : job->failure != NULL ? "failed"
                                                : "cancelled";
    double seconds = seconds_run(job);
    txs_metrics_count_job(job->runner->metrics, job->pending.type->name, status, seconds);
    json_t *fields =
        json_pack("{s:s, s:s, s:s, s:s, s:f}", "id", job->id, "type", job->pending.type->name,
                  "user_id", job->submitter, "status", status, "seconds", seconds);
    if (job->failure != NULL) {
        /* Only the server's own faults: a message about input may quote a user's data. */
        g_autoptr(json_t) problem = txs_problem_for(job->failure);
        if (txs_json_get_size(problem, "status") >= 500) {
            json_object_set(fields, "error", json_object_get(problem, "detail"));
        }
    }
    txs_log("job", fields);
}

static void on_progressed(void *context, double fraction)
{
    ((live_job *)context)->progress = CLAMP(fraction, 0, 1);
}

static void on_waits(void *context, const char *reason)
{
    live_job *job = context;
    TXS_LOCKED(&job->runner->mutex);
    g_free(job->waiting);
    job->waiting = g_strdup(reason);
}

static const json_t *on_started(void *context, GError **error)
{
    live_job *job = context;
    job->started = g_get_monotonic_time();
    on_waits(job, NULL);
    return txs_pending_job_start(&job->pending, job->id, error) ? job->pending.spec : NULL;
}

static void on_outgrew(void *context, double bytes)
{
    ((live_job *)context)->pending.outgrown = bytes;
}

static const txs_shared_study *find_shared(void *context, const txs_study *study)
{
    return txs_job_host_find_shared(&((const live_job *)context)->pending.inputs, study);
}

/* Writing a large result takes long, and the scheduler can no longer cancel that. */
static bool is_worth_keeping(void *context)
{
    const live_job *job = context;
    return !job->dropped && !job->runner->stopping;
}

static bool keep_output(live_job *job, txs_output *output)
{
    txs_runner *runner = job->runner;
    const json_t *spec = job->pending.spec;
    txs_job_inputs inputs = job->pending.inputs.read;
    txs_control control = {.context = job, .checkpoint = is_worth_keeping};
    bool kept = is_awaited(job)
                    ? job->awaiter.keep(job->awaiter.context, spec, inputs, output, &job->failure)
                    : txs_job_record_succeed(runner->store, job->id, spec, inputs, output, control,
                                             &job->failure);
    if (kept && output->study != NULL) {
        txs_study_cache_add(runner->cache, txs_json_get_text(output->result, "dataset"),
                            g_steal_pointer(&output->study));
    }
    return kept;
}

static void on_ended(void *context, txs_output *output, const GError *error)
{
    live_job *job = context;
    job->failure = error != NULL ? g_error_copy(error) : NULL;
    job->succeeded = error == NULL && keep_output(job, output);
    job->needs_more = txs_pending_job_grow(&job->pending, &job->failure);
    if (job->needs_more) {
        job->started = 0;
        on_waits(job,
                 "It needs more memory than was expected, and starts again once that is free.");
        return;
    }
    if (g_error_matches(job->failure, TXS_ERROR, TXS_ERROR_CANCELLED)) {
        g_clear_error(&job->failure);
    }
    report_end(job);
}

/* Takes the job, and frees it unless its failure has to wait for room on the disk. */
static void settle(live_job *job)
{
    txs_runner *runner = job->runner;
    g_autoptr(GError) error = NULL;
    if (is_awaited(job)) {
        if (!job->succeeded) {
            txs_fail(&job->failure, TXS_ERROR_CANCELLED, "The job was cancelled.");
        }
        job->awaiter.done(job->awaiter.context, !job->succeeded && job->stop_reason != NULL
                                                    ? job->stop_reason
                                                    : job->failure);
    } else if (job->failure != NULL) {
        txs_job_record_fail(runner->store, job->id, job->progress, job->failure, &error);
    }
    if (error != NULL) {
        TXS_LOCKED(&runner->mutex);
        g_queue_push_tail(&runner->unsaved, job);
        return;
    }
    txs_waiters_notify(runner->waiters, job->id);
    live_job_free(job);
}

static void schedule(live_job *job);

static void on_release(void *context)
{
    live_job *job = context;
    if (job->needs_more) {
        job->needs_more = false;
        schedule(job);
        return;
    }
    pthread_mutex_lock(&job->runner->mutex);
    g_hash_table_remove(job->runner->live, job->id);
    pthread_mutex_unlock(&job->runner->mutex);
    settle(job);
}

static void schedule(live_job *job)
{
    txs_runner *runner = job->runner;
    txs_pending_job_queue(&job->pending);
    pthread_mutex_lock(&runner->mutex);
    g_hash_table_insert(runner->live, job->id, job);
    pthread_mutex_unlock(&runner->mutex);
    txs_scheduler_submit(runner->scheduler,
                         &(txs_submission){
                             .id = job->id,
                             .owner = job->submitter,
                             .reads_uploads = job->pending.type->files != NULL,
                             .cost = job->pending.cost,
                             .host = job->pending.host,
                             .alone = job->alone,
                             .hooks = {on_started, on_progressed, on_waits, on_ended, on_release,
                                       on_outgrew, find_shared},
                             .context = job,
                         });
}

txs_runner *txs_runner_new(txs_store *store, txs_memory_budget *budget, txs_study_cache *cache,
                           txs_waiters *waiters, txs_metrics *metrics, GError **error)
{
    const txs_settings *settings = txs_store_settings(store);
    g_autofree char *instance = g_canonicalize_filename(settings->data, NULL);
    txs_processes *processes = txs_processes_new(settings->max_memory);
    txs_scheduler *scheduler = txs_scheduler_new(
        &(txs_scheduler_settings){
            .workers = settings->workers,
            .budget = budget,
            .processes = processes,
            .cluster = {.folder = settings->slurm_folder,
                        .instance = instance,
                        .program = settings->slurm_program,
                        .sbatch_options = settings->slurm_options,
                        .min_seconds = (double)settings->slurm_min_seconds,
                        .max_elements = settings->slurm_max_elements,
                        .attempts = settings->slurm_attempts},
        },
        error);
    if (scheduler == NULL) {
        txs_processes_free(processes);
        return NULL;
    }
    txs_runner *runner = g_new(txs_runner, 1);
    *runner = (txs_runner){.store = store,
                           .cache = cache,
                           .waiters = waiters,
                           .metrics = metrics,
                           .processes = processes,
                           .scheduler = scheduler,
                           .live = g_hash_table_new(g_str_hash, g_str_equal)};
    pthread_mutex_init(&runner->mutex, NULL);
    return runner;
}

static void take_up(txs_runner *runner, const json_t *record)
{
    const txs_settings *settings = txs_store_settings(runner->store);
    live_job *job = live_job_new(runner, txs_json_get_text(record, "owner"));
    job->id = g_strdup(txs_json_get_text(record, "id"));
    size_t crashes = txs_json_get_size(record, "crashes");
    job->alone = crashes >= CRASHES_TO_ISOLATE;
    if (crashes >= CRASHES_TO_ISOLATE + settings->max_crashes) {
        txs_fail(&job->failure, TXS_ERROR_INTERNAL,
                 "The server died %zu times while this job was running, so it is not tried again. "
                 "It may need more memory than the machine has.",
                 crashes);
    }
    txs_pending_job_restore(&job->pending, record, &job->failure);
    if (job->failure != NULL) {
        report_end(job);
        settle(job);
    } else {
        schedule(job);
    }
}

bool txs_runner_start(txs_runner *runner, GError **error)
{
    /* A clean stop leaves no job running. With the disk full, reading is still worth serving. */
    if (!txs_job_records_requeue(runner->store, true, error) &&
        g_error_matches(*error, TXS_REFUSAL, TXS_DISK_FULL)) {
        g_clear_error(error);
    }
    g_autoptr(json_t) unfinished = txs_job_records_unfinished(runner->store, error);
    if (unfinished == NULL) {
        return false;
    }
    for (size_t i = 0; i < json_array_size(unfinished); i++) {
        take_up(runner, json_array_get(unfinished, i));
    }
    runner->started = true;
    txs_scheduler_start(runner->scheduler);
    return true;
}

void txs_runner_stop(txs_runner *runner)
{
    if (runner->scheduler == NULL) {
        return;
    }
    runner->stopping = true;
    /* Hooks may use the scheduler until this returns. */
    txs_scheduler_free(runner->scheduler);
    runner->scheduler = NULL;
    g_autoptr(GError) error = NULL;
    if (runner->started && !txs_job_records_requeue(runner->store, false, &error)) {
        g_warning("%s", error->message);
    }
}

void txs_runner_free(txs_runner *runner)
{
    txs_runner_stop(runner);
    g_queue_clear_full(&runner->unsaved, (GDestroyNotify)live_job_free);
    txs_processes_free(runner->processes);
    g_hash_table_unref(runner->live);
    pthread_mutex_destroy(&runner->mutex);
    g_free(runner);
}

char *txs_runner_submit(txs_runner *runner, const txs_creator *creator, const json_t *spec,
                        txs_control control, GError **error)
{
    g_autoptr(live_job) job = live_job_new(runner, creator->user);
    txs_pending_job *pending = &job->pending;
    char *id = txs_pending_job_check(pending, spec, control, error)
                   ? txs_job_record_add(runner->store, creator, pending->spec, pending->cost,
                                        pending->inputs.read, error)
                   : NULL;
    if (id != NULL) {
        job->id = g_strdup(id);
        schedule(g_steal_pointer(&job));
    }
    return id;
}

typedef bool (*job_test)(const live_job *job, const void *data);

/* The ids of the live jobs that pass the test, as a new set. */
static GHashTable *find_live(txs_runner *runner, job_test test, const void *data)
{
    GHashTable *ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    TXS_LOCKED(&runner->mutex);
    GHashTableIter each;
    void *job = NULL;
    g_hash_table_iter_init(&each, runner->live);
    while (g_hash_table_iter_next(&each, NULL, &job)) {
        if (test(job, data)) {
            g_hash_table_add(ids, g_strdup(((const live_job *)job)->id));
        }
    }
    return ids;
}

static bool is_awaited_by(const live_job *job, const void *user)
{
    return is_awaited(job) && strcmp(job->submitter, user) == 0;
}

static bool is_unwanted(const live_job *job, const void *data G_GNUC_UNUSED)
{
    return is_awaited(job) && !job->awaiter.wanted(job->awaiter.context);
}

static bool is_stored(const live_job *job, const void *data G_GNUC_UNUSED)
{
    return !is_awaited(job);
}

bool txs_runner_await(txs_runner *runner, const char *user, const json_t *spec, txs_control control,
                      txs_awaiter awaiter, GError **error)
{
    g_autoptr(GHashTable) others = find_live(runner, is_awaited_by, user);
    if (g_hash_table_size(others) >= txs_store_settings(runner->store)->max_queued) {
        return txs_refuse_full_queue(runner->store, error);
    }
    g_autoptr(live_job) job = live_job_new(runner, user);
    if (!txs_pending_job_check(&job->pending, spec, control, error) ||
        !txs_pending_job_keep_spec(&job->pending, error)) {
        return false;
    }
    job->id = txs_new_id('j');
    job->awaiter = awaiter;
    schedule(g_steal_pointer(&job));
    return true;
}

static void drop(void *id, void *unused G_GNUC_UNUSED, void *data)
{
    txs_runner *runner = data;
    pthread_mutex_lock(&runner->mutex);
    live_job *job = g_hash_table_lookup(runner->live, id);
    if (job != NULL) {
        job->dropped = true;
    }
    pthread_mutex_unlock(&runner->mutex);
    txs_scheduler_cancel(runner->scheduler, id);
    txs_waiters_notify(runner->waiters, id);
}

void txs_runner_tick(txs_runner *runner)
{
    g_autoptr(GHashTable) unwanted = find_live(runner, is_unwanted, NULL);
    g_hash_table_foreach(unwanted, drop, runner);
    txs_scheduler_tick(runner->scheduler);
}

bool txs_runner_cancel(txs_runner *runner, const char *id, const GError *reason, GError **error)
{
    txs_job_record_cancel(runner->store, id, txs_runner_progress(runner, id, 0), reason, error);
    if (*error != NULL) {
        return false;
    }
    pthread_mutex_lock(&runner->mutex);
    live_job *job = g_hash_table_lookup(runner->live, id);
    if (job != NULL && job->stop_reason == NULL && reason != NULL) {
        job->stop_reason = g_error_copy(reason);
    }
    pthread_mutex_unlock(&runner->mutex);
    drop((char *)id, NULL, runner);
    return true;
}

bool txs_runner_holds(txs_runner *runner, const char *id)
{
    TXS_LOCKED(&runner->mutex);
    return g_hash_table_contains(runner->live, id);
}

static json_t *describe(const live_job *job, double bytes)
{
    return json_pack("{s:s, s:s, s:s, s:s, s:f, s:f, s:o}", "id", job->id, "type",
                     job->pending.type->name, "author", job->submitter, "status",
                     job->started != 0 ? "running" : "queued", "progress", job->progress, "seconds",
                     seconds_run(job), "memory_bytes", txs_json_size((size_t)bytes));
}

json_t *txs_runner_list(txs_runner *runner)
{
    json_t *jobs = json_array();
    TXS_LOCKED(&runner->mutex);
    g_autoptr(GList) ids = g_list_sort(g_hash_table_get_keys(runner->live), (GCompareFunc)strcmp);
    for (const GList *id = ids; id != NULL; id = id->next) {
        json_array_append_new(jobs, describe(g_hash_table_lookup(runner->live, id->data),
                                             txs_scheduler_job_bytes(runner->scheduler, id->data)));
    }
    return jobs;
}

void txs_runner_drop_ended(txs_runner *runner)
{
    /* A job is stored before it is live, so one that arrives in between is not taken for ended. */
    g_autoptr(GHashTable) ended = find_live(runner, is_stored, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) unfinished = txs_job_records_unfinished(runner->store, &error);
    if (unfinished == NULL) {
        g_warning("%s", error->message);
        return;
    }
    for (size_t i = 0; i < json_array_size(unfinished); i++) {
        g_hash_table_remove(ended, txs_json_get_text(json_array_get(unfinished, i), "id"));
    }
    g_hash_table_foreach(ended, drop, runner);
}

double txs_runner_progress(txs_runner *runner, const char *id, double otherwise)
{
    TXS_LOCKED(&runner->mutex);
    const live_job *job = g_hash_table_lookup(runner->live, id);
    return job != NULL ? job->progress : otherwise;
}

char *txs_runner_waiting(txs_runner *runner, const char *id)
{
    TXS_LOCKED(&runner->mutex);
    const live_job *job = g_hash_table_lookup(runner->live, id);
    return job != NULL ? g_strdup(job->waiting) : NULL;
}

txs_scheduler_load txs_runner_load(txs_runner *runner)
{
    return txs_scheduler_get_load(runner->scheduler);
}

void txs_runner_retry_failures(txs_runner *runner)
{
    pthread_mutex_lock(&runner->mutex);
    GQueue waiting = runner->unsaved;
    g_queue_init(&runner->unsaved);
    pthread_mutex_unlock(&runner->mutex);
    g_queue_clear_full(&waiting, (GDestroyNotify)settle);
}
