#include "server/service/job_host.h"

#include "server/store/access.h"
#include "server/store/files.h"

#include <string.h>

static bool may(const txs_job_host *self, txs_right right, txs_object_kind kind, const char *id,
                GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(self->store, error);
    return txs_access_check(db, self->user, right, kind, id, error);
}

static void note_dataset(txs_job_host *self, const char *id)
{
    json_array_append_new(self->read.datasets, json_string(id));
}

static txs_study *open_study(void *context, const char *id, GError **error)
{
    txs_job_host *self = context;
    if (!may(self, TXS_SEE, TXS_DATASET, id, error)) {
        return NULL;
    }
    note_dataset(self, id);
    txs_shared_study *shared = txs_study_cache_open(self->cache, id, self->control, error);
    if (shared == NULL) {
        return NULL;
    }
    g_ptr_array_add(self->studies, shared);
    self->lent_bytes += 2 * txs_study_bytes(shared->study);
    return txs_study_ref(shared->study);
}

static GBytes *open_file(void *context, const char *id, char **name, GError **error)
{
    txs_job_host *self = context;
    if (!may(self, TXS_CHANGE, TXS_FILE, id, error)) {
        return NULL;
    }
    g_autofree char *found = NULL;
    GBytes *content =
        txs_blob_read(txs_file_content(self->store, id, &found, error), self->control, error);
    if (content != NULL) {
        *name = g_steal_pointer(&found);
    }
    return content;
}

static GBytes *open_fit(void *context, const char *id, json_t **spec, GError **error)
{
    txs_job_host *self = context;
    g_autoptr(json_t) job =
        may(self, TXS_SEE, TXS_JOB, id, error) ? txs_job_record_get(self->store, id, error) : NULL;
    if (job == NULL) {
        return NULL;
    }
    if (strcmp(txs_json_get_text(job, "type"), "fit") != 0) {
        txs_add_fault(error, TXS_FIELD("fit"), "invalid_value",
                      "Job %s is a %s job. Name a fit job, or write a fit spec in its place.", id,
                      txs_json_get_text(job, "type"));
        return NULL;
    }
    g_autoptr(json_t) sources = txs_job_record_datasets(self->store, id, error);
    for (size_t i = 0; i < json_array_size(sources); i++) {
        note_dataset(self, txs_json_get_text(json_array_get(sources, i), "dataset"));
    }
    g_auto(txs_stored_output) output = {0};
    txs_job_record_output(self->store, id, &output, error);
    GBytes *state = txs_blob_read(output.state, self->control, error);
    if (state != NULL) {
        self->lent_bytes += 2 * g_bytes_get_size(state);
        *spec = json_loads(txs_json_get_text(job, "spec"), 0, NULL);
    }
    return state;
}

txs_host txs_job_host_init(txs_job_host *self, txs_store *store, txs_study_cache *cache,
                           const char *user)
{
    *self = (txs_job_host){
        .store = store,
        .cache = cache,
        .user = g_strdup(user),
        .read = {json_array(), json_array()},
        .studies = g_ptr_array_new_with_free_func((GDestroyNotify)txs_shared_study_unref)};
    return (txs_host){self, open_study, open_file, open_fit, txs_store_settings(store)->max_memory};
}

bool txs_job_host_note_files(txs_job_host *self, const txs_job_type *type, const json_t *spec,
                             GError **error)
{
    json_decref(self->read.files);
    self->read.files = type->files != NULL ? type->files(spec) : json_array();
    self->file_bytes = 0;
    for (size_t i = 0; i < json_array_size(self->read.files); i++) {
        const char *id = json_string_value(json_array_get(self->read.files, i));
        may(self, TXS_CHANGE, TXS_FILE, id, error);
        self->file_bytes += txs_file_size(self->store, id, error);
    }
    return *error == NULL;
}

const txs_shared_study *txs_job_host_find_shared(const txs_job_host *self, const txs_study *study)
{
    guint i = 0;
    while (((const txs_shared_study *)self->studies->pdata[i])->study != study) {
        i++;
    }
    return self->studies->pdata[i];
}

void txs_job_host_release_studies(txs_job_host *self)
{
    g_ptr_array_set_size(self->studies, 0);
}

void txs_job_host_clear(txs_job_host *self)
{
    g_ptr_array_unref(self->studies);
    json_decref(self->read.datasets);
    json_decref(self->read.files);
    g_free(self->user);
}
