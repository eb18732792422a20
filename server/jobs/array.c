#include "server/jobs/array.h"

#include "server/jobs/array_files.h"
#include "server/jobs/slurm.h"

#include <glib/gstdio.h>

#define NAP_MICROSECONDS 20000
#define MAX_OUTAGE_SECONDS 3600
#define LOG_TAIL_BYTES 500

typedef struct {
    const txs_array *array;
    txs_control control;
    GBytes **outputs;
    size_t num_collected;
    double last_answer; /* when squeue last gave one */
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

/* Attempts are counted on disk first, so that they stay bounded however often the daemon dies. */
static bool submit(array_watch *watch, const bool *wanted, GError **error)
{
    const txs_array *array = watch->array;
    g_autoptr(GBytes) counts = g_bytes_new(watch->attempts, array->num_elements);
    g_autoptr(GError) failure = NULL;
    if (txs_array_file_write(array->folder, "attempts", counts, &failure) &&
        txs_slurm_submit(array->name, array->folder, array->program, array->sbatch_options, wanted,
                         array->num_elements, watch->control, &failure)) {
        return true;
    }
    if (!txs_control_check(watch->control, error)) {
        return false;
    }
    g_warning("The array %s was not submitted: %s", array->name, failure->message);
    return true;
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
    if (txs_slurm_list(array->name, watch->active, array->num_elements, watch->control, &failure)) {
        watch->last_answer = seconds_now();
        return read_folder(watch, error) && submit_missing(watch, error);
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
    if (!follow(&watch, error)) {
        return false;
    }
    g_autoptr(GBytes) nothing = g_bytes_new_static("", 0);
    txs_array_file_write(array->folder, TXS_ARRAY_COMPLETE, nothing, NULL);
    return true;
}
