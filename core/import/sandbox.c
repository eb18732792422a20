#include "core/import/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    POLL_MICROSECONDS = 2000,
    /* A child that gets no processor time, or blocks, is ended by the clock. */
    WALL_TIME_FACTOR = 10,
};

typedef int descriptor;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(descriptor, close, -1)

static bool write_all(int out, GBytes *bytes)
{
    size_t left = 0;
    const char *data = g_bytes_get_data(bytes, &left);
    while (left > 0) {
        ssize_t count = write(out, data, left);
        if (count < 0 && errno != EINTR) {
            return false;
        }
        data += MAX(count, 0);
        left -= (size_t)MAX(count, 0);
    }
    return true;
}

static GBytes *map_all(int in)
{
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(in, FALSE, NULL);
    return mapped != NULL ? g_mapped_file_get_bytes(mapped) : NULL;
}

static bool lower_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    getrlimit((__rlimit_resource_t)resource, &limit);
    limit.rlim_cur = limit.rlim_max = MIN(value, limit.rlim_max);
    return setrlimit((__rlimit_resource_t)resource, &limit) == 0;
}

static bool confine(txs_sandbox_limits limits)
{
    g_autofree char *pages = NULL;
    if (!g_file_get_contents("/proc/self/statm", &pages, NULL, NULL)) {
        return false;
    }
    rlim_t own = g_ascii_strtoull(pages, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE);
    return lower_limit(RLIMIT_AS, own + limits.bytes) && lower_limit(RLIMIT_FSIZE, limits.bytes) &&
           lower_limit(RLIMIT_CPU, limits.seconds) && lower_limit(RLIMIT_CORE, 0) &&
           lower_limit(RLIMIT_NPROC, 0) && lower_limit(RLIMIT_NOFILE, 0);
}

void txs_sandbox_serve(int argc, char **argv, txs_sandboxed_parser *parse)
{
    if (argc != 3) {
        _exit(EXIT_FAILURE);
    }
    txs_sandbox_limits limits = {g_ascii_strtoull(argv[1], NULL, 10),
                                 (unsigned)g_ascii_strtoull(argv[2], NULL, 10)};
    GBytes *input = map_all(STDIN_FILENO);
    GBytes *output = input != NULL && confine(limits) ? parse(input, limits) : NULL;
    _exit(output != NULL && write_all(STDOUT_FILENO, output) ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* Returns 0 or an errno. The child sees none of the parent's descriptors or secrets. */
static int start_child(pid_t *child, const char *command, txs_sandbox_limits limits, int in,
                       int out)
{
    g_autofree char *bytes = g_strdup_printf("%zu", limits.bytes);
    g_autofree char *seconds = g_strdup_printf("%u", limits.seconds);
    const char *path = g_getenv("LD_LIBRARY_PATH");
    g_autofree char *libraries = path != NULL ? g_strconcat("LD_LIBRARY_PATH=", path, NULL) : NULL;
    char *environment[] = {"OPENBLAS_NUM_THREADS=1", libraries, NULL};
    char *arguments[] = {"taxashift", (char *)command, bytes, seconds, NULL};

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    int status = posix_spawn(child, "/proc/self/exe", &actions, NULL, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    return status;
}

static bool await_child(pid_t child, unsigned seconds, const char *file, txs_control control,
                        GError **error)
{
    gint64 deadline = g_get_monotonic_time() + (gint64)seconds * WALL_TIME_FACTOR * G_USEC_PER_SEC;
    int status = 0;
    bool wanted = true;
    pid_t ended = 0;
    while ((ended = waitpid(child, &status, WNOHANG)) == 0) {
        wanted = wanted && txs_control_check(control, error);
        if (!wanted || g_get_monotonic_time() > deadline) {
            kill(child, SIGKILL);
        }
        g_usleep(POLL_MICROSECONDS);
    }
    if (ended < 0) {
        return txs_fail(error, TXS_ERROR_INTERNAL, "The reader of %s was lost: %s.", file,
                        g_strerror(errno));
    }
    return wanted &&
           (status == 0 || txs_fail_damaged(error, file,
                                            "its reader crashed, or ran past its limit of "
                                            "memory or time"));
}

GBytes *txs_sandbox_run(const char *command, GBytes *input, txs_sandbox_limits limits,
                        const char *file, txs_control control, GError **error)
{
    g_auto(descriptor) in = memfd_create("input", MFD_CLOEXEC);
    g_auto(descriptor) out = memfd_create("output", MFD_CLOEXEC);
    pid_t child = 0;
    bool ready = in >= 0 && out >= 0 && write_all(in, input);
    int failure = ready ? start_child(&child, command, limits, in, out) : errno;
    if (!ready || failure != 0) {
        txs_fail(error, TXS_ERROR_INTERNAL, "The reader of %s could not start: %s.", file,
                 g_strerror(failure));
        return NULL;
    }
    if (!await_child(child, limits.seconds, file, control, error)) {
        return NULL;
    }
    GBytes *output = map_all(out);
    if (output == NULL) {
        txs_fail(error, TXS_ERROR_INTERNAL, "What was read from %s does not fit in memory.", file);
    }
    return output;
}
