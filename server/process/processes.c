#include "server/process/processes.h"

#include "server/base/lock.h"
#include "server/base/machine.h"
#include "server/base/problem.h"
#include "server/process/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct txs_process {
    pid_t id;
    int input; /* closing it ends the process */
    int statm;
    size_t idle_bytes;
    pthread_mutex_t mutex;
    GQueue channels; /* the idle ones */
};

struct txs_processes {
    size_t max_memory;
    pthread_mutex_t mutex;
    GQueue idle;
    size_t idle_bytes;
};

txs_processes *txs_processes_new(size_t max_memory)
{
    txs_processes *processes = g_new0(txs_processes, 1);
    processes->max_memory = max_memory;
    pthread_mutex_init(&processes->mutex, NULL);
    return processes;
}

static void end(void *data)
{
    txs_process *process = data;
    close(process->input);
    TEMP_FAILURE_RETRY(waitpid(process->id, NULL, 0));
    while (process->channels.length > 0) {
        close(GPOINTER_TO_INT(g_queue_pop_head(&process->channels)));
    }
    close(process->statm);
    pthread_mutex_destroy(&process->mutex);
    g_free(process);
}

void txs_processes_free(txs_processes *processes)
{
    g_queue_clear_full(&processes->idle, end);
    pthread_mutex_destroy(&processes->mutex);
    g_free(processes);
}

size_t txs_processes_idle_limit(const txs_processes *processes)
{
    return MAX(TXS_PROCESS_BYTES, processes->max_memory / 64);
}

/* Returns 0 or an errno. The signals that stop the daemon may go to its whole group, and a job
 * that died of one would fail where it should start again. */
static int spawn(pid_t *id, int input, size_t max_memory)
{
    g_autofree char *limit = g_strdup_printf("%zu", max_memory);
    char *arguments[] = {"taxashift", TXS_JOB_PROCESS_COMMAND, limit, NULL};
    g_auto(GStrv) environment =
        g_environ_setenv(g_get_environ(), "OPENBLAS_NUM_THREADS", "1", true);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTERM);
    sigaddset(&blocked, SIGINT);
    sigaddset(&blocked, SIGHUP);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    int failure = posix_spawn(id, "/proc/self/exe", &actions, &attributes, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static txs_process *start(size_t max_memory, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        txs_fail_system(error, errno, "start a process for the job");
        return NULL;
    }
    pid_t id = 0;
    int failure = spawn(&id, ends[1], max_memory);
    close(ends[1]);
    if (failure != 0) {
        close(ends[0]);
        txs_fail_system(error, failure, "start a process for the job");
        return NULL;
    }
    g_autofree char *statm = g_strdup_printf("/proc/%d/statm", id);
    txs_process *process = g_new(txs_process, 1);
    *process =
        (txs_process){.id = id, .input = ends[0], .statm = open(statm, O_RDONLY | O_CLOEXEC)};
    if (process->statm < 0) {
        txs_fail_system(error, errno, "watch the job's memory");
    }
    pthread_mutex_init(&process->mutex, NULL);
    if (process->statm < 0) {
        g_clear_pointer(&process, end);
    }
    return process;
}

static txs_process *take_idle(txs_processes *processes)
{
    TXS_LOCKED(&processes->mutex);
    txs_process *process = g_queue_pop_head(&processes->idle);
    processes->idle_bytes -= process != NULL ? process->idle_bytes : 0;
    return process;
}

txs_process *txs_process_take(txs_processes *processes, GError **error)
{
    txs_process *process = NULL;
    /* One that was killed while idle holds nothing. */
    while ((process = take_idle(processes)) != NULL && txs_process_bytes(process) == 0) {
        end(process);
    }
    return process != NULL ? process : start(processes->max_memory, error);
}

static bool keep(txs_processes *processes, txs_process *process)
{
    process->idle_bytes = txs_process_bytes(process);
    TXS_LOCKED(&processes->mutex);
    if (processes->idle_bytes + process->idle_bytes > txs_processes_idle_limit(processes)) {
        return false;
    }
    processes->idle_bytes += process->idle_bytes;
    g_queue_push_head(&processes->idle, process);
    return true;
}

void txs_process_return(txs_processes *processes, txs_process *process, bool reusable)
{
    if (!reusable || !keep(processes, process)) {
        txs_process_kill(process);
        end(process);
    }
}

int txs_process_take_channel(txs_process *process)
{
    TXS_LOCKED(&process->mutex);
    if (process->channels.length > 0) {
        return GPOINTER_TO_INT(g_queue_pop_head(&process->channels));
    }
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return -1;
    }
    /* If this does not arrive, the channel is closed at the other end, and says so itself. */
    txs_channel_send(process->input, (txs_message){TXS_CHANNEL, .file = ends[1]});
    close(ends[1]);
    return ends[0];
}

void txs_process_return_channel(txs_process *process, int channel)
{
    TXS_LOCKED(&process->mutex);
    if (channel >= 0) {
        g_queue_push_head(&process->channels, GINT_TO_POINTER(channel));
    }
}

size_t txs_process_bytes(const txs_process *process)
{
    return txs_memory_use_read(process->statm).own;
}

void txs_process_kill(const txs_process *process)
{
    kill(process->id, SIGKILL);
}

bool txs_process_fail(const txs_process *process, GError **error)
{
    txs_process_kill(process);
    siginfo_t ending = {0};
    TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)process->id, &ending, WEXITED | WNOWAIT));
    bool exited = ending.si_code == CLD_EXITED;
    if (ending.si_status == (exited ? TXS_EXIT_NO_MEMORY : SIGKILL)) {
        return txs_fail(error, TXS_ERROR_LIMIT,
                        "The system %s. Ask for fewer taxa, subjects or times, or have the "
                        "administrator check that the machine has the memory that --max-memory "
                        "allows, and no lower ulimit.",
                        exited ? "refused this job more memory"
                               : "ended this job, as it does when memory runs out");
    }
    return txs_fail(
        error, TXS_ERROR_INTERNAL,
        "The analysis crashed (%s %d). That is a fault in taxashift, and nothing else was harmed.",
        exited ? "exit status" : "signal", ending.si_status);
}
