#include "server/jobs/snapshot.h"

#include "core/base/record.h"

#define KIND "snapshot"
#define VERSION 1

struct txs_snapshot {
    txs_host source;    /* without hooks, once decoded */
    GHashTable *copies; /* "what:id" -> GBytes, while recording */
    txs_reader reader;  /* once decoded */
};

txs_snapshot *txs_snapshot_record(const txs_host *source)
{
    txs_snapshot *snapshot = g_new0(txs_snapshot, 1);
    snapshot->source = *source;
    snapshot->copies =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    return snapshot;
}

static char *key_of(const char *what, const char *id)
{
    return g_strconcat(what, ":", id, NULL);
}

/* Takes the bytes. */
static void keep(txs_snapshot *snapshot, const char *what, const char *id, GBytes *bytes)
{
    g_hash_table_insert(snapshot->copies, key_of(what, id), bytes);
}

static GBytes *recall(txs_snapshot *snapshot, const char *what, const char *id, GError **error)
{
    g_autofree char *key = key_of(what, id);
    if (!txs_reader_has(&snapshot->reader, key)) {
        txs_fail(error, TXS_ERROR_INTERNAL, "The job's input lacks a %s that its plan needs.",
                 what);
        return NULL;
    }
    g_autoptr(GBytes) bytes = txs_reader_bytes(&snapshot->reader, key);
    return txs_reader_check(&snapshot->reader, error) ? g_steal_pointer(&bytes) : NULL;
}

static txs_study *record_study(void *context, const char *id, GError **error)
{
    txs_snapshot *snapshot = context;
    txs_study *study = snapshot->source.open_study(snapshot->source.context, id, error);
    if (study != NULL) {
        keep(snapshot, "study", id, txs_study_encode(study));
    }
    return study;
}

static txs_study *replay_study(void *context, const char *id, GError **error)
{
    g_autoptr(GBytes) bytes = recall(context, "study", id, error);
    return bytes != NULL ? txs_study_decode(bytes, error) : NULL;
}

static GBytes *record_file(void *context, const char *id, char **name, GError **error)
{
    txs_snapshot *snapshot = context;
    GBytes *file = snapshot->source.open_file(snapshot->source.context, id, name, error);
    if (file != NULL) {
        keep(snapshot, "file", id, g_bytes_ref(file));
        keep(snapshot, "name", id, g_bytes_new(*name, strlen(*name) + 1));
    }
    return file;
}

static GBytes *replay_file(void *context, const char *id, char **name, GError **error)
{
    g_autoptr(GBytes) text = recall(context, "name", id, error);
    GBytes *file = text != NULL ? recall(context, "file", id, error) : NULL;
    if (file != NULL) {
        *name = g_strndup(g_bytes_get_data(text, NULL), g_bytes_get_size(text));
    }
    return file;
}

static GBytes *record_fit(void *context, const char *id, json_t **spec, GError **error)
{
    txs_snapshot *snapshot = context;
    GBytes *state = snapshot->source.open_fit(snapshot->source.context, id, spec, error);
    if (state != NULL) {
        keep(snapshot, "model", id, g_bytes_ref(state));
        /* In full precision, which results do not need. */
        char *text = json_dumps(*spec, JSON_COMPACT);
        keep(snapshot, "spec", id, g_bytes_new_with_free_func(text, strlen(text), free, text));
    }
    return state;
}

static GBytes *replay_fit(void *context, const char *id, json_t **spec, GError **error)
{
    g_autoptr(GBytes) text = recall(context, "spec", id, error);
    g_autoptr(GBytes) state = text != NULL ? recall(context, "model", id, error) : NULL;
    *spec = state != NULL ? txs_json_parse(text, error) : NULL;
    return *spec != NULL ? g_steal_pointer(&state) : NULL;
}

txs_host txs_snapshot_host(txs_snapshot *snapshot)
{
    size_t limit = snapshot->source.memory_limit;
    return snapshot->copies != NULL
               ? (txs_host){snapshot, record_study, record_file, record_fit, limit}
               : (txs_host){snapshot, replay_study, replay_file, replay_fit, limit};
}

static void put_copy(void *key, void *bytes, void *record)
{
    txs_record_put_bytes(record, key, bytes);
}

GBytes *txs_snapshot_encode(const txs_snapshot *snapshot)
{
    GVariantDict *record = txs_record_new(KIND, VERSION);
    txs_record_put_size(record, "memory_limit", snapshot->source.memory_limit);
    g_hash_table_foreach(snapshot->copies, put_copy, record);
    return txs_record_finish(record);
}

txs_snapshot *txs_snapshot_decode(GBytes *bytes, GError **error)
{
    g_autoptr(txs_snapshot) snapshot = g_new0(txs_snapshot, 1);
    if (!txs_reader_open(&snapshot->reader, bytes, KIND, VERSION, error)) {
        return NULL;
    }
    snapshot->source.memory_limit = txs_reader_size(&snapshot->reader, "memory_limit");
    return txs_reader_check(&snapshot->reader, error) ? g_steal_pointer(&snapshot) : NULL;
}

void txs_snapshot_free(txs_snapshot *snapshot)
{
    g_clear_pointer(&snapshot->copies, g_hash_table_unref);
    txs_reader_clear(&snapshot->reader);
    g_free(snapshot);
}
