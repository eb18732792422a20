#include "server/jobs/slurm.h"

#include <gio/gio.h>
#include <unistd.h>

#define WAKE_MILLISECONDS 50
#define COMMAND_SECONDS 120
/* Cancelling holds up a worker, and an element also stops when it finds its folder gone. */
#define CANCEL_SECONDS 5

/* The complaints of sbatch that time can mend: a limit on submitted jobs, a partition that is
 * closed for now, and a controller that is busy or out of reach. */
#define PASSING_REFUSAL                                                                            \
    "(Max|Grp)Submit|queue full|temporarily|try again|are busy|not available (now|\\()|"           \
    "submissions disabled|presently disabled|unable to contact|communication|connection|"          \
    "timed out|zero bytes|standby|authentication|did not answer"
/* In squeue's reasons. A failed prolog or launch leaves an element held until someone releases it.
 */
#define HELD_AFTER_FAILURE "requeued.*held|JobHoldMaxRequeue"
#define HOPELESS                                                                                   \
    "^(Partition(Config|NodeLimit|TimeLimit)|BadConstraints|Invalid(Account|QOS)|MaxMemPerLimit|"  \
    "(Account|QOS)NotAllowed|DependencyNeverSatisfied|(Assoc|QOS)Max.*Per(Job|Node).*|QOSMin.*)$"

bool txs_slurm_check(GError **error)
{
    static const char *const commands[] = {"sbatch", "squeue", "scancel"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *path = g_find_program_in_path(commands[i]);
        if (path == NULL) {
            return txs_fail(error, TXS_ERROR_INVALID,
                            "A Slurm folder is set, but %s is not on the PATH.", commands[i]);
        }
    }
    return true;
}

/* The server's settings must not travel to the nodes, nor a shell's filters hide an array. */
static char **command_environment(void)
{
    char **environment = g_get_environ();
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name != NULL; name++) {
        if (g_str_has_prefix(*name, "TAXASHIFT_") || g_str_has_prefix(*name, "SQUEUE_") ||
            g_str_has_prefix(*name, "SCANCEL_") || g_str_equal(*name, "SBATCH_WAIT")) {
            environment = g_environ_unsetenv(environment, *name);
        }
    }
    return environment;
}

static void keep_result(GObject *process, GAsyncResult *result, void *slot)
{
    (void)process;
    *(GAsyncResult **)slot = g_object_ref(result);
}

static gboolean keep_waking(void *unused)
{
    (void)unused;
    return G_SOURCE_CONTINUE;
}

/* A command hangs while the controller is away, and must not hold up a cancellation. */
static GAsyncResult *communicate(GSubprocess *process, int seconds, txs_control control)
{
    g_autoptr(GMainContext) context = g_main_context_new();
    g_autoptr(GSource) timer = g_timeout_source_new(WAKE_MILLISECONDS);
    g_autoptr(GCancellable) giving_up = g_cancellable_new();
    g_source_set_callback(timer, keep_waking, NULL, NULL);
    g_source_attach(timer, context);
    g_main_context_push_thread_default(context);

    GAsyncResult *result = NULL;
    gint64 deadline = g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
    g_subprocess_communicate_async(process, NULL, giving_up, keep_result, &result);
    while (result == NULL) {
        g_autoptr(GError) cancelled = NULL;
        if (!txs_control_check(control, &cancelled) || g_get_monotonic_time() > deadline) {
            g_subprocess_force_exit(process);
            g_cancellable_cancel(giving_up);
        }
        g_main_context_iteration(context, true);
    }
    g_source_destroy(timer);
    while (g_main_context_iteration(context, false)) {
    }
    g_main_context_pop_thread_default(context);
    return result;
}

static char *text_of(GBytes *bytes)
{
    size_t size = g_bytes_get_size(bytes);
    return g_strstrip(
        g_utf8_make_valid(size > 0 ? g_bytes_get_data(bytes, NULL) : "", (gssize)size));
}

/* Returns what the command printed. */
static char *run(const char *const *arguments, int seconds, txs_control control, GError **error)
{
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE);
    g_auto(GStrv) environment = command_environment();
    g_subprocess_launcher_set_environ(launcher, environment);
    g_autoptr(GSubprocess) process = g_subprocess_launcher_spawnv(launcher, arguments, error);
    if (process == NULL) {
        return NULL;
    }
    g_autoptr(GAsyncResult) result = communicate(process, seconds, control);
    g_autoptr(GBytes) printed = NULL;
    g_autoptr(GBytes) complaint = NULL;
    if (!g_subprocess_communicate_finish(process, result, &printed, &complaint, NULL)) {
        txs_fail(error, TXS_ERROR_INTERNAL, "%s did not answer.", arguments[0]);
        return NULL;
    }
    if (!g_subprocess_get_successful(process)) {
        g_autofree char *text = text_of(complaint);
        txs_fail(error, TXS_ERROR_INTERNAL, "%s failed: %s", arguments[0], text);
        return NULL;
    }
    return text_of(printed);
}

/* As in "0-3,7-7". */
static char *ranges_of(const bool *wanted, size_t count)
{
    GString *ranges = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        if (wanted[i] && (i == 0 || !wanted[i - 1])) {
            g_string_append_printf(ranges, "%s%zu", ranges->len > 0 ? "," : "", i);
        }
        if (wanted[i] && (i + 1 == count || !wanted[i + 1])) {
            g_string_append_printf(ranges, "-%zu", i);
        }
    }
    return g_string_free(ranges, false);
}

bool txs_slurm_submit(const char *name, const char *folder, const char *program,
                      char *const *options, const bool *wanted, size_t num_elements,
                      txs_control control, GError **error)
{
    g_autofree char *ranges = ranges_of(wanted, num_elements);
    g_autofree char *quoted_program = g_shell_quote(program);
    g_autofree char *quoted_folder = g_shell_quote(folder);
    g_autofree char *script =
        g_strdup_printf("exec %s task %s \"$SLURM_ARRAY_TASK_ID\"", quoted_program, quoted_folder);

    /* Slurm expands a % anywhere in the log's path, even one from --chdir. */
    g_autoptr(GString) log = g_string_new(folder);
    g_string_replace(log, "%", "%%", 0);
    g_string_append(log, "/%a.log");

    /* Ours come last, and so override the site's. */
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "sbatch");
    g_strv_builder_addv(builder, (const char **)options);
    g_strv_builder_add_many(builder, "--parsable", "--job-name", name, "--array", ranges, "--chdir",
                            folder, "--output", log->str, "--wrap", script, NULL);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    g_autofree char *id = run((const char *const *)arguments, COMMAND_SECONDS, control, error);
    if (id != NULL) {
        g_message("Submitted the Slurm array %s, named %s, with the elements %s.", id, name,
                  ranges);
    } else if ((*error)->domain == TXS_ERROR &&
               !g_regex_match_simple(PASSING_REFUSAL, (*error)->message, G_REGEX_CASELESS, 0)) {
        g_autoptr(GError) refusal = g_steal_pointer(error);
        txs_fail(error, TXS_ERROR_INVALID, "%s", refusal->message);
    }
    return id != NULL;
}

/* What sbatch takes for its --clusters, borrowed, or NULL. */
static const char *clusters_of(char *const *options)
{
    static const char *const flags[] = {"--clusters", "--cluster", "-M", NULL};
    const char *clusters = g_getenv("SBATCH_CLUSTERS");
    for (; *options != NULL; options++) {
        if (g_strv_contains(flags, *options)) {
            clusters = options[1];
        } else if (g_str_has_prefix(*options, "--clusters=") ||
                   g_str_has_prefix(*options, "--cluster=")) {
            clusters = strchr(*options, '=') + 1;
        } else if (g_str_has_prefix(*options, "-M")) {
            clusters = *options + strlen("-M");
        }
    }
    return clusters;
}

/* A job's id or, for NULL, all with the name. */
static bool cancel(const char *name, const char *job, char *const *options, GError **error)
{
    const char *clusters = clusters_of(options);
    g_autofree char *user = g_strdup_printf("--user=%u", getuid());
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "scancel", user, "--name", name, job, NULL);
    if (clusters != NULL) {
        g_strv_builder_add_many(builder, "--clusters", clusters, NULL);
    }
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    g_autofree char *printed =
        run((const char *const *)arguments, CANCEL_SECONDS, (txs_control){0}, error);
    return printed != NULL;
}

bool txs_slurm_list(const char *name, char *const *options, bool *active, size_t num_elements,
                    char **reason, txs_control control, GError **error)
{
    const char *clusters = clusters_of(options);
    const char *const arguments[] = {
        "squeue",  "--me",       "--all",
        "--array", "--noheader", "--format=%K %i %t %r",
        "--name",  name,         clusters != NULL ? "--clusters" : NULL,
        clusters,  NULL};
    g_autofree char *printed = run(arguments, COMMAND_SECONDS, control, error);
    if (printed == NULL) {
        return false;
    }
    memset(active, 0, num_elements * sizeof *active);
    g_auto(GStrv) lines = g_strsplit(printed, "\n", -1);
    g_autofree char *first_reason = NULL;
    bool runs = false;
    for (char **line = lines; *line != NULL; line++) {
        g_auto(GStrv) fields = g_strsplit(g_strstrip(*line), " ", 4);
        guint64 element = 0;
        if (g_strv_length(fields) != 4 ||
            !g_ascii_string_to_unsigned(fields[0], 10, 0, num_elements - 1, &element, NULL)) {
            continue;
        }
        bool waits = g_str_equal(fields[2], "PD");
        if (waits && g_regex_match_simple(HELD_AFTER_FAILURE, fields[3], 0, 0)) {
            g_warning("Element %s of %s is given up, for the reason: %s.", fields[0], name,
                      fields[3]);
            if (!cancel(name, fields[1], options, error)) {
                return false;
            }
            continue;
        }
        active[element] = true;
        runs |= !waits;
        first_reason = first_reason != NULL ? first_reason : g_strdup(fields[3]);
    }
    *reason = runs ? NULL : g_steal_pointer(&first_reason);
    return true;
}

bool txs_slurm_cancel(const char *name, char *const *options, GError **error)
{
    return cancel(name, NULL, options, error);
}

bool txs_slurm_is_hopeless(const char *reason)
{
    return g_regex_match_simple(HOPELESS, reason, 0, 0);
}
