#include "server/jobs/array.h"

#include "server/jobs/array_files.h"
#include "server/jobs/slurm.h"

#include <glib/gstdio.h>

#define NAP_MICROSECONDS 20000
#define MAX_OUTAGE_SECONDS 3600
#define MAX_REFUSAL_SECONDS (24 * 3600)
/* Slurm may take a moment to revise its reason. */
#define HOPELESS_LOOKS 3
#define LOG_TAIL_BYTES 500

typedef struct {
    const txs_array *array;
    txs_control control;
    GBytes **outputs;
    size_t num_collected;
    double last_answer;   /* when squeue last gave one */
    double first_refusal; /* of those by sbatch in a row, or 0 */
    double next_submission;
    size_t hopeless_looks;
    char *told; /* why the job waits */
    /* These are indexed by element. */
    bool *collected;
    bool *active;
    bool *missed; /* was neither queued nor done at the last look */
    double *progress;
    guint8 *attempts;
} array_watch;

static double seconds_now(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

static size_t first_task(const txs_array *array, size_t element)
{
    return txs_array_first_task(array->num_tasks, array->num_elements, element);
}

static size_t tasks_in(const txs_array *array, size_t element)
{
    return first_task(array, element + 1) - first_task(array, element);
}

static void raise_progress(array_watch *watch, size_t element, double fraction)
{
    if (fraction > watch->progress[element]) {
        double share = (double)tasks_in(watch->array, element) / (double)watch->array->num_tasks;
        txs_control_advance(watch->control, share * (fraction - watch->progress[element]));
        watch->progress[element] = fraction;
    }
}

static bool collect(array_watch *watch, size_t element, const char *name, GError **error)
{
    const txs_array *array = watch->array;
    g_autoptr(GError) failure = NULL;
    if (txs_array_read_output(array->folder, element, array->checksum,
                              watch->outputs + first_task(array, element), tasks_in(array, element),
                              &failure)) {
        watch->collected[element] = true;
        watch->num_collected++;
        raise_progress(watch, element, 1);
        return true;
    }
    if (!g_error_matches(failure, TXS_ERROR, TXS_ERROR_CORRUPT)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    g_warning("Element %zu of %s left an unusable output: %s", element, array->name,
              failure->message);
    g_autofree char *path = g_build_filename(array->folder, name, NULL);
    g_unlink(path);
    return true;
}

/* Lists the folder rather than trying names, since NFS remembers for a while that one was absent.
 */
static bool read_folder(array_watch *watch, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(GDir) folder = g_dir_open(watch->array->folder, 0, &failure);
    if (folder == NULL) {
        g_warning("%s", failure->message);
        return txs_fail(error, TXS_ERROR_INTERNAL, "The cluster's shared folder cannot be read.");
    }
    for (const char *name; (name = g_dir_read_name(folder)) != NULL;) {
        char *suffix = NULL;
        size_t element = g_ascii_strtoull(name, &suffix, 10);
        if (element >= watch->array->num_elements || watch->collected[element]) {
            continue;
        }
        if (g_str_equal(suffix, ".progress")) {
            raise_progress(watch, element, txs_array_read_progress(watch->array->folder, element));
        } else if (g_str_equal(suffix, ".output") && !collect(watch, element, name, error)) {
            return false;
        }
    }
    return true;
}

static void log_loss(const array_watch *watch, size_t element)
{
    g_autofree char *name = g_strdup_printf("%zu.log", element);
    g_autoptr(GBytes) log = txs_array_file_read(watch->array->folder, name, NULL);
    size_t size = 0;
    const char *text = log != NULL ? g_bytes_get_data(log, &size) : "";
    g_autofree char *tail = g_utf8_make_valid(text + size - MIN(size, LOG_TAIL_BYTES), -1);
    g_warning("Attempt %u at element %zu of %s left no output. Its log ends: %s",
              watch->attempts[element], element, watch->array->name,
              size > 0 ? g_strstrip(tail) : "(nothing)");
}

/* Tells the user why nothing runs, and the log when that changes. Takes the sentence, or NULL. */
static void tell(array_watch *watch, char *reason)
{
    const txs_array *array = watch->array;
    if (reason != NULL && g_strcmp0(reason, watch->told) != 0) {
        g_message("The array %s waits. %s", array->name, reason);
    }
    if (array->waits != NULL) {
        array->waits(array->context, reason);
    }
    g_free(watch->told);
    watch->told = reason;
}

static bool save_attempts(const array_watch *watch, GError **error)
{
    g_autoptr(GBytes) counts = g_bytes_new(watch->attempts, watch->array->num_elements);
    return txs_array_file_write(watch->array->folder, "attempts", counts, error);
}

/* A refusal that may pass, such as a limit on submitted jobs, costs no attempt. */
static bool put_off(array_watch *watch, const bool *wanted, const GError *refusal, GError **error)
{
    for (size_t i = 0; i < watch->array->num_elements; i++) {
        watch->attempts[i] -= wanted[i];
    }
    save_attempts(watch, NULL);
    double now = seconds_now();
    watch->first_refusal = watch->first_refusal > 0 ? watch->first_refusal : now;
    watch->next_submission = now + MIN((now - watch->first_refusal) / 4, 300);
    tell(watch, g_strdup_printf("Slurm does not take the job for now: %s", refusal->message));
    return now - watch->first_refusal < MAX_REFUSAL_SECONDS ||
           txs_fail(error, TXS_ERROR_INTERNAL, "Slurm has refused the job for a day: %s",
                    refusal->message);
}

/* Attempts are counted on disk first, so that they stay bounded however often the daemon dies. */
static bool submit(array_watch *watch, const bool *wanted, GError **error)
{
    const txs_array *array = watch->array;
    g_autoptr(GError) failure = NULL;
    if (!save_attempts(watch, &failure)) {
        g_warning("The array %s was not submitted: %s", array->name, failure->message);
        return true;
    }
    if (txs_slurm_submit(array->name, array->folder, array->program, array->sbatch_options, wanted,
                         array->num_elements, watch->control, &failure)) {
        watch->first_refusal = 0;
        tell(watch, NULL);
        return true;
    }
    if (!txs_control_check(watch->control, error)) {
        return false;
    }
    if (!g_error_matches(failure, TXS_ERROR, TXS_ERROR_INVALID)) {
        return put_off(watch, wanted, failure, error);
    }
    return txs_fail(error, TXS_ERROR_INTERNAL,
                    "Slurm refuses the job, so the server's --slurm-options need mending: %s",
                    failure->message);
}

static bool note_reason(array_watch *watch, const char *reason, GError **error)
{
    if (reason != NULL || watch->first_refusal == 0) {
        tell(watch, reason != NULL ? g_strdup_printf(
                                         "The job is in Slurm's queue, for the reason: %s.", reason)
                                   : NULL);
    }
    watch->hopeless_looks =
        reason != NULL && txs_slurm_is_hopeless(reason) ? watch->hopeless_looks + 1 : 0;
    return watch->hopeless_looks < HOPELESS_LOOKS ||
           txs_fail(error, TXS_ERROR_INTERNAL,
                    "Slurm can never start the job, for the reason: %s. The server's "
                    "--slurm-options need mending.",
                    reason);
}

static bool submit_missing(array_watch *watch, GError **error)
{
    const txs_array *array = watch->array;
    g_autofree bool *wanted = g_new0(bool, array->num_elements);
    bool any = false;
    for (size_t i = 0; i < array->num_elements; i++) {
        bool missing = !watch->collected[i] && !watch->active[i];
        /* An output can show up a little after its element has left the queue. */
        wanted[i] = missing && (watch->attempts[i] == 0 || watch->missed[i]);
        watch->missed[i] = missing && !wanted[i];
        if (!wanted[i]) {
            continue;
        }
        if (watch->attempts[i] > 0) {
            log_loss(watch, i);
        }
        if (watch->attempts[i] >= array->max_attempts) {
            return txs_fail(error, TXS_ERROR_INTERNAL,
                            "The cluster failed to run part %zu of %zu of this job, in %u "
                            "attempts. The server's log has Slurm's reason.",
                            i + 1, array->num_elements, watch->attempts[i]);
        }
        watch->attempts[i]++;
        any = true;
    }
    return !any || submit(watch, wanted, error);
}

/* The queue is read before the folder, so an element that ends in between is not taken for lost. */
static bool read_queue(array_watch *watch, GError **error)
{
    const txs_array *array = watch->array;
    g_autoptr(GError) failure = NULL;
    g_autofree char *reason = NULL;
    if (txs_slurm_list(array->name, array->sbatch_options, watch->active, array->num_elements,
                       &reason, watch->control, &failure)) {
        watch->last_answer = seconds_now();
        return read_folder(watch, error) && note_reason(watch, reason, error) &&
               (seconds_now() < watch->next_submission || submit_missing(watch, error));
    }
    if (!txs_control_check(watch->control, error)) {
        return false;
    }
    g_warning("%s", failure->message);
    return seconds_now() - watch->last_answer < MAX_OUTAGE_SECONDS ||
           txs_fail(error, TXS_ERROR_INTERNAL, "The cluster has not answered for an hour.");
}

/* Looks often at first, and more rarely as a job turns out long: the controller is shared. */
static bool follow(array_watch *watch, GError **error)
{
    double start = seconds_now();
    double next_queue = start;
    double next_folder = start;
    watch->last_answer = start;
    while (watch->num_collected < watch->array->num_elements) {
        double now = seconds_now();
        if (!txs_control_check(watch->control, error)) {
            return false;
        }
        if (now >= next_queue) {
            if (!read_queue(watch, error)) {
                return false;
            }
            next_queue = seconds_now() + CLAMP((now - start) / 10, 1, 60);
        } else if (now >= next_folder) {
            if (!read_folder(watch, error)) {
                return false;
            }
            next_folder = seconds_now() + CLAMP((now - start) / 50, 0.1, 5);
        } else {
            g_usleep(NAP_MICROSECONDS);
        }
    }
    return true;
}

bool txs_array_run(const txs_array *array, txs_control control, GBytes **outputs, GError **error)
{
    size_t count = array->num_elements;
    g_autofree bool *flags = g_new0(bool, 3 * count);
    g_autofree double *progress = g_new0(double, count);
    g_autofree guint8 *attempts = g_new0(guint8, count);
    g_autoptr(GBytes) counts = txs_array_file_read(array->folder, "attempts", NULL);
    if (counts != NULL && g_bytes_get_size(counts) == count) {
        memcpy(attempts, g_bytes_get_data(counts, NULL), count);
    }
    array_watch watch = {.array = array,
                         .control = control,
                         .outputs = outputs,
                         .collected = flags,
                         .active = flags + count,
                         .missed = flags + 2 * count,
                         .progress = progress,
                         .attempts = attempts};
    bool done = follow(&watch, error);
    tell(&watch, NULL);
    if (!done) {
        return false;
    }
    g_autoptr(GBytes) nothing = g_bytes_new_static("", 0);
    txs_array_file_write(array->folder, TXS_ARRAY_COMPLETE, nothing, NULL);
    return true;
}
