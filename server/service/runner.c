#include "server/service/runner.h"

#include "api/base/schema.h"
#include "server/base/lock.h"
#include "server/base/log.h"
#include "server/service/job_host.h"
#include "server/store/datasets.h"

#include <string.h>

/* These crashes prove nothing against a job, since any job beside it may have caused them. One is
 * too few: after a power cut, a long job would hold up everybody by running alone. */
#define CRASHES_TO_ISOLATE 2

struct txs_runner {
    txs_store *store;
    txs_study_cache *cache;
    txs_waiters *waiters;
    txs_metrics *metrics;
    txs_scheduler *scheduler;
    bool started;

    pthread_mutex_t mutex;
    GHashTable *live; /* live_job by id: what the scheduler holds */
    GQueue unsaved;   /* live_job: failed, but not yet stored as such */
};

typedef struct {
    txs_runner *runner;
    char *id;
    json_t *spec;
    txs_job_host lender;
    txs_host host;
    txs_cost cost;
    gint64 started;
    _Atomic double progress;
    GError *failure;

    /* For an import that has no record. */
    txs_import_done done;
    void *done_context;
    txs_creator creator;
    char *dataset;
} live_job;

static live_job *live_job_new(txs_runner *runner, const char *owner, const json_t *spec)
{
    live_job *job = g_new0(live_job, 1);
    job->runner = runner;
    job->spec = json_deep_copy(spec);
    job->host = txs_job_host_init(&job->lender, runner->store, runner->cache, owner, spec);
    return job;
}

static void live_job_free(live_job *job)
{
    txs_job_host_clear(&job->lender);
    g_clear_error(&job->failure);
    json_decref(job->spec);
    g_free(job->dataset);
    g_free(job->id);
    g_free(job);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(live_job, live_job_free)

static void report_end(const live_job *job, const char *status)
{
    const char *type = txs_json_get_text(job->spec, "type");
    double seconds =
        job->started != 0 ? (double)(g_get_monotonic_time() - job->started) / G_USEC_PER_SEC : 0;
    txs_metrics_count_job(job->runner->metrics, type, status, seconds);
    json_t *fields = json_pack("{s:s, s:s, s:s, s:s, s:f}", "id", job->id, "type", type, "user_id",
                               job->lender.user, "status", status, "seconds", seconds);
    if (job->failure != NULL) {
        /* Only the server's own faults: a message about input may quote a user's data. */
        g_autoptr(json_t) problem = txs_problem_for(job->failure);
        if (txs_json_get_size(problem, "status") >= 500) {
            json_object_set(fields, "error", json_object_get(problem, "detail"));
        }
    }
    txs_log("job", fields);
}

static void on_started(void *context)
{
    live_job *job = context;
    job->started = g_get_monotonic_time();
    g_autoptr(GError) error = NULL;
    if (job->done == NULL && !txs_job_record_start(job->runner->store, job->id, &error) &&
        error == NULL) {
        /* It was cancelled or removed on its way to the scheduler. */
        txs_scheduler_cancel(job->runner->scheduler, job->id);
    }
}

static void on_progressed(void *context, double fraction)
{
    ((live_job *)context)->progress = CLAMP(fraction, 0, 1);
}

static bool store_output(live_job *job, txs_output *output)
{
    txs_runner *runner = job->runner;
    bool stored = false;
    if (job->done != NULL) {
        job->dataset = txs_dataset_add(runner->store, &job->creator, job->spec,
                                       job->lender.inputs.files, output, &job->failure);
        stored = job->dataset != NULL;
    } else {
        stored = txs_job_record_succeed(runner->store, job->id, job->spec, job->lender.inputs,
                                        output, &job->failure);
    }
    if (stored && output->study != NULL) {
        txs_study_cache_add(runner->cache, txs_json_get_text(output->result, "dataset"),
                            output->study);
    }
    return stored;
}

static void on_ended(void *context, txs_output *output, const GError *error)
{
    live_job *job = context;
    bool succeeded = error == NULL && store_output(job, output);
    if (error != NULL && !g_error_matches(error, TXS_ERROR, TXS_ERROR_CANCELLED)) {
        job->failure = g_error_copy(error);
    }
    report_end(job, succeeded ? "succeeded" : job->failure != NULL ? "failed" : "cancelled");
}

/* Takes the job, and frees it unless its failure has to wait for room on the disk. */
static void settle(live_job *job)
{
    txs_runner *runner = job->runner;
    g_autoptr(GError) error = NULL;
    if (job->failure != NULL) {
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

static void on_release(void *context)
{
    live_job *job = context;
    pthread_mutex_lock(&job->runner->mutex);
    g_hash_table_remove(job->runner->live, job->id);
    pthread_mutex_unlock(&job->runner->mutex);
    if (job->done == NULL) {
        settle(job);
        return;
    }
    if (job->dataset == NULL) {
        txs_refuse(&job->failure, TXS_UNAVAILABLE, "The server is stopping. Try again soon.");
    }
    job->done(job->done_context, job->dataset, job->failure);
    live_job_free(job);
}

static void schedule(live_job *job, bool alone)
{
    txs_runner *runner = job->runner;
    pthread_mutex_lock(&runner->mutex);
    g_hash_table_insert(runner->live, job->id, job);
    pthread_mutex_unlock(&runner->mutex);
    txs_scheduler_submit(runner->scheduler,
                         &(txs_submission){
                             .id = job->id,
                             .owner = job->lender.user,
                             .spec = job->spec,
                             .cost = job->cost,
                             .host = job->host,
                             .alone = alone,
                             .hooks = {on_started, on_progressed, on_ended, on_release},
                             .context = job,
                         });
}

txs_runner *txs_runner_new(txs_store *store, txs_study_cache *cache, txs_waiters *waiters,
                           txs_metrics *metrics, GError **error)
{
    const txs_settings *settings = txs_store_settings(store);
    g_autofree char *instance = g_canonicalize_filename(settings->data, NULL);
    txs_scheduler *scheduler = txs_scheduler_new(
        &(txs_scheduler_settings){
            .workers = settings->workers,
            .memory_limit = settings->max_memory,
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
        return NULL;
    }
    txs_runner *runner = g_new(txs_runner, 1);
    *runner = (txs_runner){.store = store,
                           .cache = cache,
                           .waiters = waiters,
                           .metrics = metrics,
                           .scheduler = scheduler,
                           .live = g_hash_table_new(g_str_hash, g_str_equal)};
    pthread_mutex_init(&runner->mutex, NULL);
    return runner;
}

static void take_up(txs_runner *runner, const json_t *record)
{
    const txs_settings *settings = txs_store_settings(runner->store);
    live_job *job =
        live_job_new(runner, txs_json_get_text(record, "owner"), json_object_get(record, "spec"));
    job->id = g_strdup(txs_json_get_text(record, "id"));
    job->cost = (txs_cost){.bytes = txs_json_get_number(record, "cost_bytes"),
                           .operations = txs_json_get_number(record, "cost_operations")};
    size_t crashes = txs_json_get_size(record, "crashes");
    if (crashes >= CRASHES_TO_ISOLATE + settings->max_crashes) {
        txs_fail(&job->failure, TXS_ERROR_INTERNAL,
                 "The server died %zu times while this job was running, so it is not tried again. "
                 "It may need more memory than the machine has.",
                 crashes);
    } else if (job->cost.bytes > (double)settings->max_memory) {
        txs_fail(&job->failure, TXS_ERROR_LIMIT,
                 "This job needs more memory than the server has allowed since its restart.");
    } else {
        /* A newer version may have more defaults to fill in. */
        const txs_job_type *type = txs_job_type_find(txs_json_get_text(job->spec, "type"));
        txs_schema_apply(type->schema, job->spec, "", &job->failure);
    }
    if (job->failure != NULL) {
        report_end(job, "failed");
        settle(job);
    } else {
        schedule(job, crashes >= CRASHES_TO_ISOLATE);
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
    g_hash_table_unref(runner->live);
    pthread_mutex_destroy(&runner->mutex);
    g_free(runner);
}

char *txs_runner_submit(txs_runner *runner, const txs_creator *creator, const json_t *spec,
                        GError **error)
{
    g_autoptr(live_job) job = live_job_new(runner, creator->user, spec);
    if (!txs_job_check(job->spec, &job->host, &job->cost, error)) {
        return NULL;
    }
    char *id =
        txs_job_record_add(runner->store, creator, job->spec, job->cost, job->lender.inputs, error);
    if (id != NULL) {
        job->id = g_strdup(id);
        schedule(g_steal_pointer(&job), false);
    }
    return id;
}

static size_t count_imports(txs_runner *runner, const char *owner)
{
    TXS_LOCKED(&runner->mutex);
    GHashTableIter each;
    void *value = NULL;
    size_t count = 0;
    g_hash_table_iter_init(&each, runner->live);
    while (g_hash_table_iter_next(&each, NULL, &value)) {
        const live_job *job = value;
        count += job->done != NULL && strcmp(job->lender.user, owner) == 0;
    }
    return count;
}

bool txs_runner_import(txs_runner *runner, const txs_creator *creator, const json_t *spec,
                       txs_import_done done, void *context, GError **error)
{
    if (count_imports(runner, creator->user) >= txs_store_settings(runner->store)->max_queued) {
        return txs_refuse_full_queue(runner->store, error);
    }
    g_autoptr(live_job) job = live_job_new(runner, creator->user, spec);
    if (!txs_job_check(job->spec, &job->host, &job->cost, error)) {
        return false;
    }
    job->id = txs_new_id('j');
    job->creator = *creator;
    job->done = done;
    job->done_context = context;
    schedule(g_steal_pointer(&job), false);
    return true;
}

bool txs_runner_cancel(txs_runner *runner, const char *id, GError **error)
{
    if (txs_job_record_cancel(runner->store, id, txs_runner_progress(runner, id, 0), error)) {
        txs_runner_abandon(runner, id);
    }
    return *error == NULL;
}

void txs_runner_abandon(txs_runner *runner, const char *id)
{
    txs_scheduler_cancel(runner->scheduler, id);
    txs_waiters_notify(runner->waiters, id);
}

double txs_runner_progress(txs_runner *runner, const char *id, double otherwise)
{
    TXS_LOCKED(&runner->mutex);
    const live_job *job = g_hash_table_lookup(runner->live, id);
    return job != NULL ? job->progress : otherwise;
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
