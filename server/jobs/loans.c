#include "server/jobs/loans.h"

#include "core/base/record.h"

#define KIND "loans"
#define VERSION 1

struct txs_loans {
    txs_host lender;    /* without hooks, once decoded */
    GHashTable *copies; /* "what:id" -> GBytes, while recording */
    txs_reader reader;  /* once decoded */
};

txs_loans *txs_loans_record(const txs_host *lender)
{
    txs_loans *loans = g_new0(txs_loans, 1);
    loans->lender = *lender;
    loans->copies =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    return loans;
}

static char *key_of(const char *what, const char *id)
{
    return g_strconcat(what, ":", id, NULL);
}

/* Takes the bytes. */
static void keep(txs_loans *loans, const char *what, const char *id, GBytes *bytes)
{
    g_hash_table_insert(loans->copies, key_of(what, id), bytes);
}

static GBytes *recall(txs_loans *loans, const char *what, const char *id, GError **error)
{
    g_autofree char *key = key_of(what, id);
    if (!txs_reader_has(&loans->reader, key)) {
        txs_fail(error, TXS_ERROR_INTERNAL, "The job's input lacks a %s that its plan needs.",
                 what);
        return NULL;
    }
    g_autoptr(GBytes) bytes = txs_reader_bytes(&loans->reader, key);
    return txs_reader_check(&loans->reader, error) ? g_steal_pointer(&bytes) : NULL;
}

static txs_study *record_study(void *context, const char *id, GError **error)
{
    txs_loans *loans = context;
    txs_study *study = loans->lender.open_study(loans->lender.context, id, error);
    if (study != NULL) {
        keep(loans, "study", id, txs_study_encode(study));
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
    txs_loans *loans = context;
    GBytes *file = loans->lender.open_file(loans->lender.context, id, name, error);
    if (file != NULL) {
        keep(loans, "file", id, g_bytes_ref(file));
        keep(loans, "name", id, g_bytes_new(*name, strlen(*name) + 1));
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
    txs_loans *loans = context;
    GBytes *state = loans->lender.open_fit(loans->lender.context, id, spec, error);
    if (state != NULL) {
        keep(loans, "model", id, g_bytes_ref(state));
        /* In full precision, which results do not need. */
        char *text = json_dumps(*spec, JSON_COMPACT);
        keep(loans, "spec", id, g_bytes_new_with_free_func(text, strlen(text), free, text));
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

txs_host txs_loans_host(txs_loans *loans)
{
    size_t limit = loans->lender.memory_limit;
    return loans->copies != NULL ? (txs_host){loans, record_study, record_file, record_fit, limit}
                                 : (txs_host){loans, replay_study, replay_file, replay_fit, limit};
}

static void put_copy(void *key, void *bytes, void *record)
{
    txs_record_put_bytes(record, key, bytes);
}

GBytes *txs_loans_encode(const txs_loans *loans)
{
    GVariantDict *record = txs_record_new(KIND, VERSION);
    txs_record_put_size(record, "memory_limit", loans->lender.memory_limit);
    g_hash_table_foreach(loans->copies, put_copy, record);
    return txs_record_finish(record);
}

txs_loans *txs_loans_decode(GBytes *bytes, GError **error)
{
    g_autoptr(txs_loans) loans = g_new0(txs_loans, 1);
    if (!txs_reader_open(&loans->reader, bytes, KIND, VERSION, error)) {
        return NULL;
    }
    loans->lender.memory_limit = txs_reader_size(&loans->reader, "memory_limit");
    return txs_reader_check(&loans->reader, error) ? g_steal_pointer(&loans) : NULL;
}

void txs_loans_free(txs_loans *loans)
{
    g_clear_pointer(&loans->copies, g_hash_table_unref);
    txs_reader_clear(&loans->reader);
    g_free(loans);
}
