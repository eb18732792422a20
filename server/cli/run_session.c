#include "server/cli/run_session.h"

#include "api/datasets/datasets.h"
#include "server/jobs/scheduler.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

struct txs_session {
    txs_session_options options;
    txs_memory_budget *budget;
    txs_scheduler *scheduler;
    const char *base;    /* the folder that the running job's paths start from */
    GHashTable *files;   /* path -> GBytes, for the running job */
    GHashTable *studies; /* id -> txs_study */
    json_t *sources;     /* id -> [base, request] */
    const char *failed_field;
    bool saved;
};

txs_session *txs_session_new(const txs_session_options *options)
{
    txs_session *session = g_new0(txs_session, 1);
    /* With no requests to keep room for, all of the limit is the job's share. */
    session->budget = txs_memory_new(options->memory_limit / 3 * 4);
    txs_scheduler_settings settings = {.workers = options->workers, .budget = session->budget};
    session->options = *options;
    session->scheduler = txs_scheduler_new(&settings, NULL);
    session->files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    session->studies =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)txs_study_unref);
    session->sources = json_object();
    txs_scheduler_start(session->scheduler);
    return session;
}

void txs_session_free(txs_session *session)
{
    txs_scheduler_free(session->scheduler);
    txs_memory_free(session->budget);
    g_hash_table_unref(session->files);
    g_hash_table_unref(session->studies);
    json_decref(session->sources);
    g_free(session);
}

const char *txs_session_failed_field(const txs_session *session)
{
    return session->failed_field;
}

/* Leaves ".." to the system, which knows about symbolic links. */
static char *resolve(const char *base, const char *path)
{
    return g_path_is_absolute(path) || g_str_equal(base, ".") ? g_strdup(path)
                                                              : g_build_filename(base, path, NULL);
}

/* Not by the name /dev/stdin, which cannot be opened when it is a socket. */
static GBytes *read_standard_input(GError **error)
{
    g_autoptr(GIOChannel) input = g_io_channel_unix_new(STDIN_FILENO);
    char *contents = NULL;
    size_t length = 0;
    g_io_channel_set_encoding(input, NULL, NULL);
    return g_io_channel_read_to_end(input, &contents, &length, error) == G_IO_STATUS_NORMAL
               ? g_bytes_new_take(contents, length)
               : NULL;
}

static GBytes *read_file(const char *path, GError **error)
{
    char *contents = NULL;
    size_t length = 0;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(path, &contents, &length, &failure)) {
        txs_fail(error, TXS_ERROR_NOT_FOUND, "%s", failure->message);
        return NULL;
    }
    return g_bytes_new_take(contents, length);
}

static json_t *read_json(const char *path, GError **error)
{
    bool piped = g_str_equal(path, "-");
    g_autoptr(GBytes) text = piped ? read_standard_input(error) : read_file(path, error);
    g_autoptr(GError) failure = NULL;
    json_t *value = text != NULL ? txs_json_parse(text, &failure) : NULL;
    if (failure != NULL) {
        txs_add_fault(error, (txs_place){.file = piped ? NULL : path}, "invalid_json", "%s",
                      failure->message);
    }
    return value;
}

static GBytes *open_file(void *context, const char *id, char **name, GError **error)
{
    txs_session *session = context;
    GBytes *file = g_hash_table_lookup(session->files, id);
    if (file == NULL) {
        g_autofree char *path = resolve(session->base, id);
        file = read_file(path, error);
        if (file == NULL) {
            return NULL;
        }
        g_hash_table_insert(session->files, g_strdup(id), file);
    }
    *name = g_strdup(id);
    return g_bytes_ref(file);
}

static txs_study *open_study(void *context, const char *id, GError **error)
{
    const txs_session *session = context;
    const txs_study *study = g_hash_table_lookup(session->studies, id);
    if (study == NULL) {
        txs_fail(error, TXS_ERROR_NOT_FOUND, "Without a server, a dataset is written inline.");
        return NULL;
    }
    return txs_study_ref(study);
}

static GBytes *open_fit(void *context, const char *id, json_t **spec, GError **error)
{
    (void)context;
    (void)spec;
    txs_fail(error, TXS_ERROR_NOT_FOUND,
             "Without a server there is no fit \"%s\": write the fit's spec in its place.", id);
    return NULL;
}

typedef struct {
    const json_t *spec;
    txs_progress_bar bar;
    txs_output *output;
    GError *error;
    GMutex mutex;
    GCond changed;
    bool released;
} awaited_job;

static const json_t *give_spec(void *context, GError **error G_GNUC_UNUSED)
{
    return ((const awaited_job *)context)->spec;
}

static void show_progress(void *context, double fraction)
{
    awaited_job *job = context;
    txs_progress_bar_show(&job->bar, fraction);
}

static void take_outcome(void *context, txs_output *output, const GError *error)
{
    awaited_job *job = context;
    if (output != NULL) {
        *job->output = *output;
        *output = (txs_output){0};
    } else {
        job->error = g_error_copy(error);
    }
}

static void wake_waiter(void *context)
{
    awaited_job *job = context;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&job->mutex);
    job->released = true;
    g_cond_signal(&job->changed);
}

static bool submit_and_wait(txs_session *session, txs_submission submission, const json_t *spec,
                            txs_output *output, GError **error)
{
    awaited_job job = {.spec = spec, .output = output};
    g_mutex_init(&job.mutex);
    g_cond_init(&job.changed);
    job.bar = txs_progress_bar_begin(submission.id, session->options.voice);
    submission.hooks = (txs_job_hooks){.started = give_spec,
                                       .progressed = show_progress,
                                       .ended = take_outcome,
                                       .release = wake_waiter};
    submission.context = &job;
    txs_scheduler_submit(session->scheduler, &submission);
    g_mutex_lock(&job.mutex);
    while (!job.released) {
        g_cond_wait(&job.changed, &job.mutex);
    }
    g_mutex_unlock(&job.mutex);
    g_cond_clear(&job.changed);
    g_mutex_clear(&job.mutex);
    txs_progress_bar_end(&job.bar);
    if (job.error != NULL) {
        g_propagate_error(error, job.error);
    }
    return job.error == NULL;
}

static bool write_study_file(void *folder, const char *name, GBytes *content, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_set_contents(path, g_bytes_get_data(content, NULL),
                               (gssize)g_bytes_get_size(content), error);
}

static bool write_study_json(const char *folder, const char *name, const json_t *value,
                             GError **error)
{
    g_autoptr(GBytes) text = txs_json_dump(value);
    return write_study_file((char *)folder, name, text, error);
}

static bool save_study(txs_session *session, const txs_output *output, GError **error)
{
    const char *folder = session->options.study_folder;
    if (session->saved) {
        return txs_fail(error, TXS_ERROR_INVALID,
                        "--save-study takes one study, and this spec has two.");
    }
    session->saved = true;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    if (listing != NULL && g_dir_read_name(listing) != NULL) {
        return txs_fail(error, TXS_ERROR_CONFLICT,
                        "%s holds files already. Give --save-study a new or empty folder.", folder);
    }
    if (g_mkdir_with_parents(folder, 0777) != 0) {
        return txs_fail(error, TXS_ERROR_INVALID, "The folder %s cannot be made: %s.", folder,
                        g_strerror(errno));
    }
    g_autoptr(json_t) request =
        txs_dataset_export(output->study, write_study_file, (char *)folder, error);
    return request != NULL && write_study_json(folder, "dataset.json", request, error) &&
           write_study_json(folder, "result.json", output->result, error);
}

static bool run_job(txs_session *session, json_t *spec, const char *base, txs_output *output,
                    GError **error)
{
    txs_submission submission = {
        .owner = "",
        .host = {session, open_study, open_file, open_fit, session->options.memory_limit}};
    session->base = base;
    bool done = txs_job_check(spec, &submission.host, &submission.cost, error);
    submission.id = txs_json_get_text(spec, "type");
    done = done && submit_and_wait(session, submission, spec, output, error);
    g_hash_table_remove_all(session->files);
    if (done && output->study != NULL) {
        json_object_set_new(output->result, "dataset", json_string("dataset.json"));
        done = session->options.study_folder == NULL || save_study(session, output, error);
    }
    return done;
}

/* Returns the id of the study that a dataset request, or a spec that makes a study, describes. */
static char *make_study(txs_session *session, json_t *request, const char *field, const char *base,
                        GError **error)
{
    g_autoptr(json_t) source = json_pack("[s%, o]", base, strlen(base), json_deep_copy(request));
    const char *known_id = NULL;
    json_t *known = NULL;
    json_object_foreach(session->sources, known_id, known)
    {
        if (json_equal(known, source)) {
            return g_strdup(known_id);
        }
    }
    const char *name = txs_json_get_text(request, "type");
    const txs_job_type *type = txs_job_type_find(name);
    if (name != NULL && (type == NULL || !type->makes_study)) {
        txs_add_fault(error, TXS_FIELD("type"), "invalid_value",
                      "A dataset is made by a simulate spec, or from files with no type.");
        return NULL;
    }
    g_autoptr(json_t) spec =
        type != NULL ? json_incref(request) : txs_dataset_import_spec(request, error);
    g_auto(txs_output) output = {0};
    if (spec == NULL || !run_job(session, spec, base, &output, error)) {
        return NULL;
    }
    txs_print_notices(output.result, field, session->options.voice);
    char *id = g_strdup_printf("dataset-%u", g_hash_table_size(session->studies) + 1);
    g_hash_table_insert(session->studies, g_strdup(id), g_steal_pointer(&output.study));
    json_object_set(session->sources, id, source);
    return id;
}

/* Replaces a dataset in `holder`, written inline or as the path of a JSON file, by an id. */
static bool lend_dataset(txs_session *session, json_t *holder, const char *key, const char *field,
                         const char *base, GError **error)
{
    g_autoptr(json_t) request = json_incref(json_object_get(holder, key));
    g_autofree char *own_base = g_strdup(base);
    if (json_is_string(request)) {
        g_autofree char *path = resolve(base, json_string_value(request));
        if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            return txs_add_fault(error, TXS_FIELD(field), "not_found",
                                 "There is no file %s. Without a server, a dataset is written "
                                 "inline, or is the path of a JSON file that holds it.",
                                 path);
        }
        json_decref(request);
        request = read_json(path, error);
        g_free(own_base);
        own_base = g_path_get_dirname(path);
    } else if (request == NULL || json_is_null(request)) {
        return true;
    }
    g_autofree char *id =
        request != NULL ? make_study(session, request, field, own_base, error) : NULL;
    if (id == NULL) {
        session->failed_field = field;
        return false;
    }
    json_object_set_new(holder, key, json_string(id));
    return true;
}

bool txs_session_run(txs_session *session, const char *path, txs_output *output, GError **error)
{
    g_autoptr(json_t) spec = read_json(path, error);
    const txs_job_type *type = txs_job_type_find(txs_json_get_text(spec, "type"));
    if (session->options.needs_table && type != NULL && type->table == NULL) {
        return txs_fail(error, TXS_ERROR_INVALID,
                        "The result of this job has no table. Leave out --format tsv.");
    }
    /* A pipe such as /dev/fd/63 lies in no folder that its writer could mean. */
    bool has_folder = !g_str_equal(path, "/dev/stdin") && g_file_test(path, G_FILE_TEST_IS_REGULAR);
    g_autofree char *base = has_folder ? g_path_get_dirname(path) : g_strdup(".");
    const char *other = type != NULL ? type->other_dataset : NULL;
    if (spec == NULL ||
        !lend_dataset(session, json_object_get(spec, "fit"), "dataset", "fit.dataset", base,
                      error) ||
        !lend_dataset(session, spec, "dataset", "dataset", base, error) ||
        (other != NULL && !lend_dataset(session, spec, other, other, base, error)) ||
        !run_job(session, spec, base, output, error)) {
        return false;
    }
    if (session->options.study_folder != NULL && output->study != NULL) {
        g_autofree char *saved =
            g_build_filename(session->options.study_folder, "dataset.json", NULL);
        json_object_set_new(output->result, "dataset", json_string(saved));
    } else if (output->study != NULL) {
        json_object_del(output->result, "dataset");
        txs_print_hint("The study itself is kept only with --save-study FOLDER.",
                       session->options.voice);
    }
    return true;
}
