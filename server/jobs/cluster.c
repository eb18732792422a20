/* The shared folder: FOLDER/taxashift-SERVER/taxashift-JOB, where both names are hashes. */
#include "server/jobs/cluster.h"

#include "server/jobs/array.h"
#include "server/jobs/array_files.h"
#include "server/jobs/slurm.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <math.h>
#include <unistd.h>

#define REMOVED_SUFFIX ".removed"
/* Every element waits in the queue and plans again, so it gets at least this share of the work
 * that is worth sending at all. */
#define MIN_ELEMENT_SHARE 0.25

struct txs_cluster {
    char *folder;
    char *program;
    char **sbatch_options;
    double min_seconds;
    size_t max_elements;
    size_t attempts;
};

static char *hashed_name(const char *scope, const char *text)
{
    g_autofree char *both = g_strconcat(scope, "\n", text, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1);
    return g_strdup_printf("taxashift-%.20s", hash);
}

/* Others can write to a cluster's scratch space, so a folder that is there already proves nothing.
 */
static bool make_private_folder(const char *path, GError **error)
{
    GStatBuf status;
    if (g_mkdir_with_parents(path, 0700) != 0 || g_lstat(path, &status) != 0) {
        return txs_fail(error, TXS_ERROR_INVALID, "The folder %s cannot be made: %s.", path,
                        g_strerror(errno));
    }
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 077) != 0) {
        return txs_fail(error, TXS_ERROR_INVALID,
                        "%s would hold studies, so it must be a folder of this user's with mode "
                        "0700.",
                        path);
    }
    return true;
}

static char **split_options(const char *text, GError **error)
{
    char **options = NULL;
    g_autoptr(GError) failure = NULL;
    if (g_shell_parse_argv(text != NULL ? text : "", NULL, &options, &failure)) {
        return options;
    }
    if (g_error_matches(failure, G_SHELL_ERROR, G_SHELL_ERROR_EMPTY_STRING)) {
        return g_new0(char *, 1);
    }
    txs_fail(error, TXS_ERROR_INVALID, "The options for sbatch are unreadable: %s",
             failure->message);
    return NULL;
}

txs_cluster *txs_cluster_new(const txs_cluster_settings *settings, GError **error)
{
    g_autoptr(txs_cluster) cluster = g_new0(txs_cluster, 1);
    g_autofree char *shared = g_canonicalize_filename(settings->folder, NULL);
    g_autofree char *instance = g_canonicalize_filename(settings->instance, NULL);
    g_autofree char *name = hashed_name("", instance);
    cluster->folder = g_build_filename(shared, name, NULL);
    cluster->min_seconds = settings->min_seconds;
    cluster->max_elements = MAX(settings->max_elements, 1);
    cluster->attempts = CLAMP(settings->attempts, 1, G_MAXUINT8);
    cluster->program = settings->program != NULL ? g_strdup(settings->program)
                                                 : g_file_read_link("/proc/self/exe", error);
    if (cluster->program == NULL || !txs_slurm_check(error)) {
        return NULL;
    }
    cluster->sbatch_options = split_options(settings->sbatch_options, error);
    if (cluster->sbatch_options == NULL || !make_private_folder(cluster->folder, error)) {
        return NULL;
    }
    return g_steal_pointer(&cluster);
}

void txs_cluster_free(txs_cluster *cluster)
{
    if (cluster != NULL) {
        g_free(cluster->folder);
        g_free(cluster->program);
        g_strfreev(cluster->sbatch_options);
        g_free(cluster);
    }
}

bool txs_cluster_takes(const txs_cluster *cluster, txs_cost cost)
{
    return cluster != NULL && cost.operations / TXS_OPERATIONS_PER_SECOND >= cluster->min_seconds;
}

static void remove_folder(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
        g_autofree char *file = g_build_filename(path, name, NULL);
        g_unlink(file);
    }
    if (g_rmdir(path) != 0 && errno != ENOENT) {
        g_warning("%s cannot be removed before the next start: %s.", path, g_strerror(errno));
    }
}

static void discard(const txs_cluster *cluster, const char *name)
{
    g_autofree char *path = g_build_filename(cluster->folder, name, NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        return;
    }
    g_autofree char *marker = g_build_filename(path, TXS_ARRAY_COMPLETE, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_file_test(marker, G_FILE_TEST_EXISTS) &&
        !txs_slurm_cancel(name, cluster->sbatch_options, &error)) {
        g_warning("The array %s was not cancelled: %s", name, error->message);
    }
    /* Moved first, so that an element that still runs can add no file. */
    g_autofree char *moved = g_strconcat(path, REMOVED_SUFFIX, NULL);
    remove_folder(g_rename(path, moved) == 0 ? moved : path);
}

void txs_cluster_discard(const txs_cluster *cluster, const char *id)
{
    if (cluster != NULL) {
        g_autofree char *name = hashed_name(cluster->folder, id);
        discard(cluster, name);
    }
}

void txs_cluster_discard_others(const txs_cluster *cluster, const char *const *ids)
{
    g_autoptr(GDir) folder = cluster != NULL ? g_dir_open(cluster->folder, 0, NULL) : NULL;
    if (folder == NULL) {
        return;
    }
    g_autoptr(GHashTable) kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (; *ids != NULL; ids++) {
        g_hash_table_add(kept, hashed_name(cluster->folder, *ids));
    }
    for (const char *name; (name = g_dir_read_name(folder)) != NULL;) {
        if (g_str_has_suffix(name, REMOVED_SUFFIX)) {
            g_autofree char *path = g_build_filename(cluster->folder, name, NULL);
            remove_folder(path);
        } else if (!g_hash_table_contains(kept, name)) {
            discard(cluster, name);
        }
    }
}

static size_t count_elements(const txs_cluster *cluster, const txs_cluster_job *job)
{
    size_t count = MIN(job->num_tasks, cluster->max_elements);
    double seconds = job->cost.operations / TXS_OPERATIONS_PER_SECOND;
    double least = MIN_ELEMENT_SHARE * cluster->min_seconds;
    return seconds < least * (double)count ? (size_t)fmax(seconds / least, 1) : count;
}

/* What an earlier run left is kept only if it was asked the very same question. Returns the
 * input's checksum. */
static char *place_input(const txs_cluster *cluster, const txs_cluster_job *job,
                         const txs_array *array, GError **error)
{
    g_autoptr(GBytes) input =
        txs_array_encode_input(job->spec, job->snapshot, job->num_tasks, array->num_elements);
    g_autoptr(GBytes) earlier = txs_array_file_read(array->folder, "input", NULL);
    if (earlier != NULL && g_bytes_equal(input, earlier)) {
        g_message("Job %s picks up its Slurm array %s.", job->id, array->name);
        return txs_array_checksum(input);
    }
    discard(cluster, array->name);
    g_autoptr(GError) failure = NULL;
    if (!make_private_folder(cluster->folder, &failure) ||
        !make_private_folder(array->folder, &failure) ||
        !txs_array_file_write(array->folder, "input", input, &failure)) {
        g_warning("%s", failure->message);
        txs_fail(error, TXS_ERROR_INTERNAL,
                 "The cluster's shared folder cannot be written. The server's log says why.");
        return NULL;
    }
    g_message("Job %s goes to Slurm as %s.", job->id, array->name);
    return txs_array_checksum(input);
}

bool txs_cluster_run(const txs_cluster *cluster, const txs_cluster_job *job, txs_control control,
                     GBytes **outputs, GError **error)
{
    g_autofree char *name = hashed_name(cluster->folder, job->id);
    g_autofree char *folder = g_build_filename(cluster->folder, name, NULL);
    txs_array array = {.name = name,
                       .folder = folder,
                       .program = cluster->program,
                       .sbatch_options = cluster->sbatch_options,
                       .num_tasks = job->num_tasks,
                       .num_elements = count_elements(cluster, job),
                       .max_attempts = cluster->attempts,
                       .waits = job->waits,
                       .context = job->context};
    g_autofree char *checksum = place_input(cluster, job, &array, error);
    array.checksum = checksum;
    return checksum != NULL && txs_array_run(&array, control, outputs, error);
}
