#include "server/process/isolation.h"

#include "server/process/channel.h"
#include "server/process/error_codec.h"

#include <stdatomic.h>
#include <string.h>

/* A thread fills some ten megabytes in this time. */
#define WATCH_MICROSECONDS 4000
/* A job that ends by itself leaves its process fit for the next. */
#define LOOKS_BEFORE_KILL 25
/* A new study is decoded, and encoded again for the store. */
#define COPIES_OF_STUDY 3

typedef struct {
    txs_execution stages;
    txs_processes *processes;
    txs_process *process;
    txs_overseer overseer;
    const txs_host *host;     /* during the plan */
    atomic_size_t bytes_here; /* what the daemon holds for the job */
    GThread *watcher;
    GMutex mutex; /* guards the rest */
    GCond finished_changed;
    bool finished;
    GError *death; /* why the process was ended, or ended */
} isolated_job;

/* A call, as its thread serves it. */
typedef struct {
    isolated_job *job;
    txs_control control;
    txs_output *output; /* of a merge */
    txs_writer *writer; /* of a result */
    int channel;
    uint64_t answer;
    GError *error;
} call;

/* Ends the process for this reason or, for NULL, finds out why it has ended. */
static void end_process(isolated_job *job, const GError *reason)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&job->mutex);
    if (job->death == NULL && reason != NULL) {
        job->death = g_error_copy(reason);
        txs_process_kill(job->process);
    } else if (job->death == NULL) {
        txs_process_fail(job->process, &job->death);
    }
}

static void measure(isolated_job *job)
{
    g_autoptr(GError) refusal = NULL;
    size_t bytes = txs_process_bytes(job->process) + job->bytes_here;
    if (!job->overseer.hold(job->overseer.context, (double)bytes, &refusal)) {
        end_process(job, refusal);
    }
}

/* False once there is nothing more to watch. */
static bool pause_watch(isolated_job *job)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&job->mutex);
    if (!job->finished) {
        g_cond_wait_until(&job->finished_changed, &job->mutex,
                          g_get_monotonic_time() + WATCH_MICROSECONDS);
    }
    return !job->finished && job->death == NULL;
}

static void *watch(void *data)
{
    isolated_job *job = data;
    for (int unwanted = 0; pause_watch(job);) {
        measure(job);
        unwanted += !job->overseer.is_wanted(job->overseer.context);
        if (unwanted >= LOOKS_BEFORE_KILL) {
            g_autoptr(GError) reason = NULL;
            txs_fail(&reason, TXS_ERROR_CANCELLED, "The job was cancelled.");
            end_process(job, reason);
        }
    }
    return NULL;
}

/* In full precision, which results do not need. */
static GBytes *spec_text(const json_t *spec)
{
    char *text = json_dumps(spec, JSON_COMPACT);
    return g_bytes_new_take(text, strlen(text));
}

static void lend_study(const call *current, const char *id)
{
    isolated_job *job = current->job;
    g_autoptr(GError) error = NULL;
    g_autoptr(txs_study) study = job->host->open_study(job->host->context, id, &error);
    const txs_shared_study *shared =
        study != NULL ? job->overseer.find_shared(job->overseer.context, study) : NULL;
    g_autoptr(GBytes) rest = shared != NULL ? txs_shared_study_encode(shared) : NULL;
    job->bytes_here += study != NULL ? txs_study_bytes(study) : 0;
    txs_channel_answer(current->channel,
                       (txs_message){.content = rest, .file = shared != NULL ? shared->file : 0},
                       error);
}

/* The answer is the fit's spec, and then its state. */
static void lend_fit(const call *current, const char *id)
{
    const txs_host *host = current->job->host;
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) spec = NULL;
    g_autoptr(GBytes) state = host->open_fit(host->context, id, &spec, &error);
    g_autoptr(GBytes) text = state != NULL ? spec_text(spec) : NULL;
    if (txs_channel_answer(current->channel, (txs_message){.content = text}, error) &&
        state != NULL) {
        txs_channel_answer(current->channel, (txs_message){.content = state}, NULL);
    }
}

static void take_part(call *current, txs_message *message)
{
    bool is_study = message->kind == TXS_STUDY;
    current->job->bytes_here +=
        (is_study ? COPIES_OF_STUDY : 1) * g_bytes_get_size(message->content);
    if (is_study) {
        current->output->study = txs_study_decode(message->content, &current->error);
    } else {
        current->output->state = g_steal_pointer(&message->content);
    }
}

static void take_text(const call *current, GBytes *text)
{
    txs_write_bytes(current->writer, text);
    if (!txs_writer_ok(current->writer)) {
        end_process(current->job, current->writer->error);
    }
}

static bool share_loop(call *current, const txs_message *offer);

/* Serves the process until the call ends, or the loop that it last offered does. False if the
 * process is gone. */
static bool serve(call *current)
{
    for (;;) {
        g_auto(txs_message) message = {0};
        g_autoptr(GError) cancellation = NULL;
        if (!txs_channel_receive(current->channel, &message)) {
            return false;
        }
        txs_control_advance(current->control, message.progress);
        switch (message.kind) {
        case TXS_CHECKPOINT:
            txs_control_check(current->control, &cancellation);
            txs_channel_answer(current->channel, (txs_message){0}, cancellation);
            break;
        case TXS_OPEN_STUDY:
            lend_study(current, g_bytes_get_data(message.content, NULL));
            break;
        case TXS_OPEN_FIT:
            lend_fit(current, g_bytes_get_data(message.content, NULL));
            break;
        case TXS_OFFER:
            if (!share_loop(current, &message)) {
                return false;
            }
            break;
        case TXS_TEXT:
            take_text(current, message.content);
            break;
        case TXS_STATE:
        case TXS_STUDY:
            take_part(current, &message);
            break;
        case TXS_FAILED:
            txs_error_decode(message.content, &current->error);
            return true;
        default:
            current->answer = message.number;
            return true;
        }
    }
}

static bool perform(call *current, txs_message message, GError **error)
{
    isolated_job *job = current->job;
    current->channel = txs_process_take_channel(job->process);
    if (!txs_channel_send(current->channel, message) || !serve(current)) {
        end_process(job, NULL);
        g_clear_error(&current->error);
        current->error = g_error_copy(job->death);
    }
    txs_process_return_channel(job->process, current->channel);
    if (current->error != NULL) {
        g_propagate_error(error, current->error);
    }
    return current->error == NULL;
}

/* Stands in for a loop in the process. */
typedef struct {
    call *offering;
    GThread *thread; /* that of the call */
    uint64_t number;
    bool served;
    bool alive;
} offered_loop;

/* The offering thread's first step lasts as long as the real loop. A helper's runs some of its
 * iterations. A failure only ends the stand-in: the real loop reports its own. */
static bool step(void *data, size_t index G_GNUC_UNUSED, GError **error)
{
    offered_loop *loop = data;
    if (g_thread_self() == loop->thread) {
        loop->alive = serve(loop->offering);
        loop->served = true;
        return false;
    }
    call help = {loop->offering->job, .control = loop->offering->control};
    return perform(&help, (txs_message){TXS_HELP, .number = loop->number}, error) &&
           help.answer != 0;
}

static bool share_loop(call *current, const txs_message *offer)
{
    offered_loop loop = {current, g_thread_self(), .number = offer->number};
    g_autoptr(GError) ending = NULL;
    txs_parallel_for(txs_control_part(current->control, 0), offer->count, step, &loop, &ending);
    return loop.served ? loop.alive : serve(current);
}

static bool plan(txs_execution *self, const json_t *spec, const txs_host *host, txs_control control,
                 size_t *num_tasks, GError **error)
{
    isolated_job *job = (isolated_job *)self;
    g_autoptr(GBytes) text = spec_text(spec);
    call planning = {job, .control = control};
    job->host = host;
    bool planned = perform(
        &planning,
        (txs_message){TXS_PLAN, host->memory_limit, job->overseer.workers, .content = text}, error);
    *num_tasks = planning.answer;
    return planned;
}

static bool run_task(txs_execution *self, size_t index, txs_control control, GError **error)
{
    return perform(&(call){(isolated_job *)self, .control = control},
                   (txs_message){TXS_TASK, .number = index}, error);
}

static bool add_output(txs_execution *self, size_t index, GBytes *output, GError **error)
{
    return perform(&(call){.job = (isolated_job *)self},
                   (txs_message){TXS_OUTPUT, index, .content = output}, error);
}

static void write_result(void *job, txs_writer *writer)
{
    g_autoptr(GError) error = NULL;
    if (!perform(&(call){job, .writer = writer}, (txs_message){.kind = TXS_WRITE}, &error) &&
        txs_writer_ok(writer)) {
        writer->error = g_steal_pointer(&error);
    }
}

/* The host adds to the result of a job that made a study, so that one comes over whole. */
static bool fetch_result(isolated_job *job, txs_output *output, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(txs_writer) writer = txs_writer_to_string(text);
    write_result(job, &writer);
    if (!txs_writer_finish(&writer, error)) {
        return false;
    }
    g_autoptr(GBytes) bytes = g_bytes_new_static(text->str, text->len);
    output->result = txs_json_parse(bytes, error);
    return output->result != NULL;
}

static bool merge(txs_execution *self, txs_control control, txs_output *output, GError **error)
{
    isolated_job *job = (isolated_job *)self;
    if (!perform(&(call){job, control, .output = output}, (txs_message){.kind = TXS_MERGE},
                 error)) {
        return false;
    }
    if (output->study != NULL) {
        return fetch_result(job, output, error);
    }
    output->elsewhere = (txs_result_source){write_result, job};
    return true;
}

static void free_execution(txs_execution *self)
{
    isolated_job *job = (isolated_job *)self;
    g_autoptr(GError) error = NULL;
    perform(&(call){.job = job},
            (txs_message){TXS_FINISH, .number = txs_processes_idle_limit(job->processes) / 2},
            &error);
    g_mutex_lock(&job->mutex);
    job->finished = true;
    g_cond_signal(&job->finished_changed);
    g_mutex_unlock(&job->mutex);
    g_thread_join(job->watcher);
    txs_process_return(job->processes, job->process, job->death == NULL);
    g_clear_error(&job->death);
    g_cond_clear(&job->finished_changed);
    g_mutex_clear(&job->mutex);
    g_free(job);
}

txs_execution *txs_execution_isolated(txs_processes *processes, txs_overseer overseer,
                                      GError **error)
{
    txs_process *process = txs_process_take(processes, error);
    if (process == NULL) {
        return NULL;
    }
    isolated_job *job = g_new(isolated_job, 1);
    *job = (isolated_job){.stages = {plan, run_task, add_output, merge, free_execution},
                          .processes = processes,
                          .process = process,
                          .overseer = overseer};
    g_mutex_init(&job->mutex);
    g_cond_init(&job->finished_changed);
    job->watcher = g_thread_new("watch", watch, job);
    return &job->stages;
}
