#include "server/process/job_process.h"

#include "api/base/job.h"
#include "server/base/lock.h"
#include "server/base/machine.h"
#include "server/process/channel.h"
#include "server/process/error_codec.h"
#include "server/process/shared_study.h"

#include <malloc.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

/* How often a thread asks the daemon whether to go on. */
#define QUANTUM_MICROSECONDS 5000
/* The daemon counts a task's memory as free once it has ended. */
#define WORTH_TRIMMING ((size_t)64 << 20)

typedef struct {
    pthread_mutex_t mutex; /* held between calls, which orders them, and for the offers */
    pthread_cond_t helper_left;
    GHashTable *offers; /* by number */
    uint64_t last_offer;
    atomic_size_t at_work; /* threads */

    size_t workers;
    GPtrArray *studies; /* txs_shared_study */
    txs_job *job;
    GPtrArray *task_outputs;
    txs_output output;
} job_process;

typedef struct {
    txs_loop *loop;
    size_t helpers;
} offer;

/* A thread, with the call that it is in. */
typedef struct {
    job_process *process;
    int channel;
    double progress; /* not yet sent */
    gint64 next_checkpoint;
    bool cancelled;
} caller;

static _Thread_local caller own;

static void tell(txs_message message)
{
    message.progress = own.progress;
    own.progress = 0;
    if (!txs_channel_send(own.channel, message)) {
        _exit(EXIT_FAILURE);
    }
}

static bool await_answer(txs_message *answer, GError **error)
{
    if (!txs_channel_receive(own.channel, answer)) {
        _exit(EXIT_FAILURE);
    }
    return answer->kind != TXS_FAILED || txs_error_decode(answer->content, error);
}

static void tell_text(txs_message_kind kind, const char *text, size_t size)
{
    g_autoptr(GBytes) content = g_bytes_new_static(text, size);
    tell((txs_message){kind, .content = content});
}

static bool checkpoint(void *context G_GNUC_UNUSED)
{
    if (!own.cancelled && g_get_monotonic_time() >= own.next_checkpoint) {
        g_auto(txs_message) answer = {0};
        g_autoptr(GError) error = NULL;
        tell((txs_message){.kind = TXS_CHECKPOINT});
        own.cancelled = !await_answer(&answer, &error);
        own.next_checkpoint = g_get_monotonic_time() + QUANTUM_MICROSECONDS;
    }
    return !own.cancelled;
}

static void advance(void *context G_GNUC_UNUSED, double fraction)
{
    own.progress += fraction;
}

static uint64_t make_offer(job_process *process, offer *made)
{
    pthread_mutex_lock(&process->mutex);
    uint64_t number = ++process->last_offer;
    g_hash_table_insert(process->offers, GSIZE_TO_POINTER(number), made);
    pthread_mutex_unlock(&process->mutex);
    tell((txs_message){TXS_OFFER, number, .count = txs_loop_remaining(made->loop)});
    return number;
}

static void withdraw(job_process *process, uint64_t number, const offer *made)
{
    tell((txs_message){.kind = TXS_WITHDRAW});
    TXS_LOCKED(&process->mutex);
    g_hash_table_remove(process->offers, GSIZE_TO_POINTER(number));
    process->at_work--;
    while (made->helpers > 0) {
        pthread_cond_wait(&process->helper_left, &process->mutex);
    }
    process->at_work++;
}

/* An offer waits for no answer, so a loop that nobody joins costs two writes. */
static void share(void *context, txs_loop *loop)
{
    job_process *process = context;
    offer made = {.loop = loop};
    uint64_t number = 0;
    do {
        if (number == 0 && process->at_work < process->workers && txs_loop_remaining(loop) > 1) {
            number = make_offer(process, &made);
        }
    } while (txs_loop_step(loop));
    if (number != 0) {
        withdraw(process, number, &made);
    }
}

static txs_control control_of(job_process *process)
{
    return (txs_control){process, checkpoint, advance, share, 1, NULL};
}

/* True if the loop has more to do. */
static bool help(job_process *process, uint64_t number)
{
    pthread_mutex_lock(&process->mutex);
    offer *joined = g_hash_table_lookup(process->offers, GSIZE_TO_POINTER(number));
    if (joined != NULL) {
        joined->helpers++;
    }
    pthread_mutex_unlock(&process->mutex);
    if (joined == NULL) {
        return false;
    }
    gint64 until = g_get_monotonic_time() + QUANTUM_MICROSECONDS;
    bool more = true;
    do {
        more = txs_loop_step(joined->loop);
    } while (more && g_get_monotonic_time() < until);
    TXS_LOCKED(&process->mutex);
    joined->helpers--;
    pthread_cond_broadcast(&process->helper_left);
    return more;
}

static txs_study *open_study(void *context, const char *id, GError **error)
{
    job_process *process = context;
    g_auto(txs_message) answer = {0};
    tell_text(TXS_OPEN_STUDY, id, strlen(id));
    if (!await_answer(&answer, error)) {
        return NULL;
    }
    txs_shared_study *shared = txs_shared_study_decode(answer.content, answer.file, error);
    answer.file = 0;
    if (shared == NULL) {
        return NULL;
    }
    g_ptr_array_add(process->studies, shared);
    return txs_study_ref(shared->study);
}

static GBytes *open_fit(void *context G_GNUC_UNUSED, const char *id, json_t **spec, GError **error)
{
    g_auto(txs_message) text = {0};
    g_auto(txs_message) state = {0};
    tell_text(TXS_OPEN_FIT, id, strlen(id));
    *spec = await_answer(&text, error) && await_answer(&state, error)
                ? txs_json_parse(text.content, error)
                : NULL;
    return *spec != NULL ? g_steal_pointer(&state.content) : NULL;
}

static size_t plan(job_process *process, const txs_message *call, GError **error)
{
    process->workers = call->count;
    txs_host host = {.context = process,
                     .open_study = open_study,
                     .open_fit = open_fit,
                     .memory_limit = call->number};
    g_autoptr(json_t) spec = txs_json_parse(call->content, error);
    process->job = spec != NULL ? txs_job_plan(spec, &host, control_of(process), error) : NULL;
    size_t num_tasks = process->job != NULL ? txs_job_num_tasks(process->job) : 0;
    g_ptr_array_set_size(process->task_outputs, (int)num_tasks);
    return num_tasks;
}

static void trim_above(size_t bytes)
{
    if (txs_memory_use_now().own > bytes) {
        malloc_trim(0);
    }
}

static void free_plan(job_process *process)
{
    g_ptr_array_set_size(process->task_outputs, 0);
    g_clear_pointer(&process->job, txs_job_free);
}

/* The daemon keeps the state and any study. The result waits here until it is written. */
static void merge(job_process *process, GError **error)
{
    txs_output *output = &process->output;
    txs_job_merge(process->job, (GBytes **)process->task_outputs->pdata, control_of(process),
                  output, error);
    free_plan(process);
    if (output->state != NULL) {
        tell((txs_message){TXS_STATE, .content = output->state});
        g_clear_pointer(&output->state, g_bytes_unref);
    }
    if (output->study != NULL) {
        g_autoptr(GBytes) study = txs_study_encode(output->study);
        g_clear_pointer(&output->study, txs_study_unref);
        tell((txs_message){TXS_STUDY, .content = study});
    }
}

static bool send_text(void *context G_GNUC_UNUSED, const char *data, size_t size,
                      GError **error G_GNUC_UNUSED)
{
    tell_text(TXS_TEXT, data, size);
    return true;
}

static void write_result(const job_process *process, GError **error)
{
    g_auto(txs_writer) writer = txs_writer_to(send_text, NULL, (txs_control){0});
    txs_output_write(&process->output, &writer);
    txs_writer_finish(&writer, error);
}

/* Returns the number of the answer. */
static uint64_t perform(job_process *process, txs_message *call, GError **error)
{
    switch (call->kind) {
    case TXS_PLAN:
        return plan(process, call, error);
    case TXS_TASK:
        process->task_outputs->pdata[call->number] =
            txs_job_run_task(process->job, call->number, control_of(process), error);
        trim_above(WORTH_TRIMMING);
        return 0;
    case TXS_OUTPUT:
        process->task_outputs->pdata[call->number] = g_steal_pointer(&call->content);
        return 0;
    case TXS_MERGE:
        merge(process, error);
        return 0;
    case TXS_WRITE:
        write_result(process, error);
        return 0;
    case TXS_HELP:
        return help(process, call->number);
    default:
        free_plan(process);
        txs_output_clear(&process->output);
        g_ptr_array_set_size(process->studies, 0);
        trim_above(call->number);
        return 0;
    }
}

static void count_at_work(job_process *process, bool begins)
{
    TXS_LOCKED(&process->mutex);
    process->at_work = begins ? process->at_work + 1 : process->at_work - 1;
}

static void *serve_channel(void *data)
{
    caller idle = *(caller *)data;
    g_free(data);
    for (;;) {
        g_auto(txs_message) call = {0};
        if (!txs_channel_receive(idle.channel, &call)) {
            return NULL;
        }
        own = idle;
        own.next_checkpoint = g_get_monotonic_time() + QUANTUM_MICROSECONDS;
        g_autoptr(GError) error = NULL;
        count_at_work(own.process, true);
        uint64_t number = perform(own.process, &call, &error);
        count_at_work(own.process, false);
        txs_channel_answer(own.channel, (txs_message){.number = number, .progress = own.progress},
                           error);
    }
}

int txs_job_process_serve(void)
{
    static job_process process = {.mutex = PTHREAD_MUTEX_INITIALIZER,
                                  .helper_left = PTHREAD_COND_INITIALIZER};
    process.offers = g_hash_table_new(NULL, NULL);
    process.studies = g_ptr_array_new_with_free_func((GDestroyNotify)txs_shared_study_unref);
    process.task_outputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    /* If the machine runs out all the same, the kernel is to end a job and not the daemon. */
    g_file_set_contents_full("/proc/self/oom_score_adj", "1000", -1, G_FILE_SET_CONTENTS_NONE, 0600,
                             NULL);
    for (txs_message message; txs_channel_receive(STDIN_FILENO, &message) && message.file > 0;) {
        caller idle = {.process = &process, .channel = message.file};
        g_thread_unref(g_thread_new("job", serve_channel, g_memdup2(&idle, sizeof idle)));
        g_bytes_unref(message.content);
    }
    if (process.at_work > 0) {
        _exit(EXIT_FAILURE);
    }
    return EXIT_SUCCESS;
}
