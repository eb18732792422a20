#include "server/store/datasets.h"

#include "api/datasets/datasets.h"
#include "server/store/access.h"
#include "server/store/files.h"
#include "server/store/sharing.h"

#include <string.h>

#define SELECT_DATASETS(columns)                                                                   \
    "SELECT d.id, d.name, u.name AS owner, d.created, " TXS_SQL_SHARING ", " columns               \
    " FROM datasets d JOIN users u ON u.id = d.owner"
/* For the user ?1, the versions of a study are those that they see. */
#define SEEN " JOIN dataset_rights r ON r.id = d.id AND r.user = ?1"
#define VERSIONS_SEEN                                                                              \
    " FROM datasets v JOIN dataset_rights w ON w.id = v.id AND w.user = ?1 WHERE v.family = "      \
    "d.family"
#define LATEST "(SELECT max(v.id)" VERSIONS_SEEN ")"
#define ON_PAGE SEEN " WHERE d.id = " LATEST " AND d.family < ?2 ORDER BY d.family DESC LIMIT ?3"

static char *summarise(const json_t *facts)
{
    static const char *const listed[] = {"num_taxa", "num_samples", "num_subjects", "total",
                                         "interventions"};
    g_autoptr(json_t) summary = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(listed); i++) {
        json_object_set(summary, listed[i], json_object_get(facts, listed[i]));
    }
    return txs_db_json(summary);
}

bool txs_dataset_stage(txs_dataset_draft *draft, txs_store *store, const char *owner,
                       const json_t *spec, json_t *files, txs_output *output, txs_control control,
                       GError **error)
{
    g_autoptr(json_t) details = txs_dataset_describe(output->study);
    json_object_set(details, "notices", json_object_get(output->result, "notices"));
    json_object_set_new(details, "spec", json_deep_copy(spec));
    *draft = (txs_dataset_draft){
        .id = txs_new_id('d'),
        .name = g_strdup(txs_json_get_text(spec, "name")),
        .revises = g_strdup(txs_json_get_text(spec, "revises")),
        .discards_later = json_is_true(json_object_get(spec, "discard_later")),
        .summary = summarise(details),
        .details = txs_db_json(details),
        .files = json_incref(files),
    };
    json_object_set_new(output->result, "dataset", json_string(draft->id));
    if (!txs_control_check(control, error)) {
        return false;
    }
    g_autoptr(GBytes) encoded = txs_study_encode(output->study);
    txs_storage_precheck(store, owner, g_bytes_get_size(encoded), error);
    draft->study = txs_blob_stage(store, encoded, control, error);
    return *error == NULL;
}

bool txs_dataset_check_revision(txs_db *db, const char *user, const char *id, bool discards_later,
                                GError **error)
{
    txs_access_check(db, user, TXS_CHANGE, TXS_DATASET, id, error);
    g_autofree char *latest = txs_db_text(db,
                                          TXS_SQL("SELECT " LATEST " FROM datasets d WHERE id = ?2",
                                                  txs_sql_text(user), txs_sql_text(id)),
                                          error);
    if (*error != NULL || discards_later || strcmp(latest, id) == 0) {
        return *error == NULL;
    }
    const char message[] =
        "This study has a later version, whose changes a revision of this one would undo.";
    txs_fail(error, TXS_ERROR_CONFLICT, "%s", message);
    txs_add_fault(error, TXS_FIELD("revises"), "not_latest", "%s", message);
    txs_recommend(txs_last_fault(*error), "revises", g_variant_new_string(latest));
    txs_recommend(txs_last_fault(*error), "discard_later", g_variant_new_boolean(true));
    return false;
}

bool txs_dataset_insert(txs_db *writer, const txs_dataset_draft *draft, const char *owner,
                        GError **error)
{
    size_t bytes = draft->study.size + strlen(draft->details);
    if (draft->revises != NULL) {
        txs_dataset_check_revision(writer, owner, draft->revises, draft->discards_later, error);
    }
    txs_storage_check(writer, owner, bytes, error);
    txs_value study = txs_blob_keep(writer, &draft->study, error);
    txs_db_run(writer,
               TXS_SQL("INSERT INTO datasets (id, owner, name, created, bytes, study, summary,"
                       " details, revises, family) VALUES (?, ?, ?, " TXS_SQL_NOW
                       ", ?, ?, ?, ?, ?8,"
                       " ifnull((SELECT family FROM datasets WHERE id = ?8), ?1))",
                       txs_sql_text(draft->id), txs_sql_text(owner), txs_sql_text(draft->name),
                       txs_sql_size(bytes), study, txs_sql_text(draft->summary),
                       txs_sql_text(draft->details), txs_sql_text(draft->revises)),
               error);
    if (draft->revises != NULL) {
        txs_sharing_pass_on(writer, draft->revises, draft->id, error);
    }
    return txs_files_use(writer, owner, draft->files, draft->id, NULL, error);
}

void txs_dataset_draft_clear(txs_dataset_draft *draft)
{
    txs_blob_unstage(&draft->study);
    json_decref(draft->files);
    g_free(draft->details);
    g_free(draft->summary);
    g_free(draft->revises);
    g_free(draft->name);
    g_free(draft->id);
}

char *txs_dataset_add(txs_store *store, const txs_creator *creator, const json_t *spec,
                      json_t *files, txs_output *output, txs_control control, GError **error)
{
    g_auto(txs_dataset_draft) draft = {0};
    txs_dataset_stage(&draft, store, creator->user, spec, files, output, control, error);
    g_autoptr(txs_db) db = txs_store_writer(store, TXS_DURABLE, error);
    txs_creation_record(db, creator, draft.id, error);
    txs_dataset_insert(db, &draft, creator->user, error);
    return txs_store_commit(db, error) ? g_strdup(draft.id) : NULL;
}

static void spread_facts(json_t *dataset)
{
    json_object_update_missing(dataset, json_object_get(dataset, "facts"));
    json_object_del(dataset, "facts");
}

static json_t *read_files(txs_db *db, const char *id, GError **error)
{
    return txs_db_rows(
        db,
        TXS_SQL("SELECT e.key AS field, f.id, f.name, f.bytes"
                " FROM datasets d, json_each(d.details, '$.spec') e JOIN files f ON f.id = e.atom"
                " WHERE d.id = ?1 AND e.key <> 'name'"
                " AND f.id IN (SELECT file FROM file_uses WHERE dataset = ?1) ORDER BY e.id",
                txs_sql_text(id)),
        error);
}

static json_t *read_versions(txs_db *db, const char *user, const char *id, GError **error)
{
    return txs_db_rows(
        db,
        TXS_SQL("SELECT d.id, d.name, d.created, d.everyone"
                " OR EXISTS (SELECT 1 FROM shares WHERE dataset = d.id) AS 'shared:flag'"
                " FROM datasets d" SEEN
                " WHERE d.family = (SELECT family FROM datasets WHERE id = ?2) ORDER BY d.id DESC",
                txs_sql_text(user), txs_sql_text(id)),
        error);
}

/* An import's spec and notices quote the uploads, and name what was left out of the study. */
static void withhold_uploads(json_t *dataset)
{
    const char *type = txs_json_get_text(json_object_get(dataset, "spec"), "type");
    json_t *notices = json_object_get(dataset, "notices");
    for (size_t i = json_array_size(notices); i-- > 0;) {
        /* That one quotes no file, and every reader must know of it. */
        if (g_strcmp0(txs_json_get_text(json_array_get(notices, i), "code"), "import_again") != 0) {
            json_array_remove(notices, i);
        }
    }
    json_object_update_new(dataset, json_pack("{s:[], s:{s:s}}", "files", "spec", "type", type));
}

/* `sizes` gives the length of the stored JSON that is about to be parsed, which is mostly names. */
static void reserve_for_facts(txs_db *db, txs_sql sizes, txs_control control, GError **error)
{
    const double tree_bytes_per_byte = 20;
    double length = (double)txs_db_integer(db, sizes, error);
    if (*error == NULL) {
        txs_control_reserve(control, tree_bytes_per_byte * length, error);
    }
}

json_t *txs_dataset_get(txs_store *store, const char *user, const char *id, txs_control control,
                        GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(store, error);
    reserve_for_facts(
        db, TXS_SQL("SELECT length(details) FROM datasets WHERE id = ?", txs_sql_text(id)), control,
        error);
    g_autoptr(json_t) dataset = txs_db_row(
        db,
        TXS_SQL(SELECT_DATASETS("(SELECT v.id" VERSIONS_SEEN " AND v.id = d.revises) AS revises,"
                                " nullif(" LATEST ", d.id) AS revised_by, r.sees_files,"
                                " d.details AS 'facts:json'") SEEN " WHERE d.id = ?2",
                txs_sql_text(user), txs_sql_text(id)),
        error);
    if (dataset == NULL) {
        txs_access_missing(TXS_DATASET, id, error);
        return NULL;
    }
    spread_facts(dataset);
    json_object_set_new(dataset, "files", read_files(db, id, error));
    json_object_set_new(dataset, "versions", read_versions(db, user, id, error));
    txs_dataset_flag_outdated(dataset);
    if (txs_json_get_size(dataset, "sees_files") == 0 &&
        json_array_size(json_object_get(dataset, "files")) > 0) {
        withhold_uploads(dataset);
    }
    json_object_del(dataset, "sees_files");
    return *error == NULL ? g_steal_pointer(&dataset) : NULL;
}

json_t *txs_dataset_source(txs_store *store, const char *id, GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(store, error);
    g_autoptr(json_t) row =
        txs_db_row(db,
                   TXS_SQL("SELECT json_set(details -> 'spec', '$.name', name) AS 'spec:json'"
                           " FROM datasets WHERE id = ?",
                           txs_sql_text(id)),
                   error);
    if (row == NULL) {
        txs_access_missing(TXS_DATASET, id, error);
    }
    return json_incref(json_object_get(row, "spec"));
}

bool txs_dataset_rename(txs_store *store, const char *id, const char *name, GError **error)
{
    return txs_store_change(store, TXS_DURABLE,
                            TXS_SQL("UPDATE datasets SET name = ? WHERE id = ?", txs_sql_text(name),
                                    txs_sql_text(id)),
                            error) > 0 ||
           txs_access_missing(TXS_DATASET, id, error);
}

json_t *txs_dataset_list(txs_store *store, const char *user, txs_page page, txs_control control,
                         GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(store, error);
    reserve_for_facts(
        db,
        TXS_SQL("SELECT sum(length(summary)) FROM (SELECT d.summary FROM datasets d" ON_PAGE ")",
                txs_sql_text(user), TXS_PAGE_VALUES(page)),
        control, error);
    json_t *datasets = txs_db_rows(
        db,
        TXS_SQL(SELECT_DATASETS("d.family AS cursor, d.summary AS 'facts:json'") ON_PAGE,
                txs_sql_text(user), TXS_PAGE_VALUES(page)),
        error);
    for (size_t i = 0; i < json_array_size(datasets); i++) {
        spread_facts(json_array_get(datasets, i));
    }
    return datasets;
}

static txs_blob find_study(txs_store *store, const char *id, GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(store, error);
    g_autoptr(json_t) dataset =
        txs_db_row(db, TXS_SQL("SELECT study FROM datasets WHERE id = ?", txs_sql_text(id)), error);
    if (dataset == NULL) {
        txs_access_missing(TXS_DATASET, id, error);
    }
    return txs_blob_find(db, dataset, "study", error);
}

txs_study *txs_dataset_load(txs_store *store, const char *id, txs_control control, GError **error)
{
    g_autoptr(GBytes) encoded = txs_blob_read(find_study(store, id, error), control, error);
    return encoded != NULL && txs_control_reserve(control, (double)g_bytes_get_size(encoded), error)
               ? txs_study_decode(encoded, error)
               : NULL;
}

bool txs_dataset_remove(txs_store *store, const char *id, GError **error)
{
    txs_value dataset = txs_sql_text(id);
    g_autoptr(txs_db) db = txs_store_writer(store, TXS_DURABLE, error);
    txs_db_script(db, "PRAGMA defer_foreign_keys = ON", error);
    txs_db_run(
        db,
        TXS_SQL("DELETE FROM jobs WHERE id IN (SELECT job FROM job_datasets WHERE dataset = ?)",
                dataset),
        error);
    txs_db_run(db,
               TXS_SQL("DELETE FROM jobs WHERE owner = (SELECT owner FROM datasets WHERE id = ?1)"
                       " AND reads_files AND dataset IS NULL AND spec ->> 'revises' = ?1",
                       dataset),
               error);
    txs_files_remove_with(db, id, error);
    txs_db_run(db, TXS_SQL("DELETE FROM datasets WHERE id = ?", dataset), error);
    return txs_store_commit(db, error);
}
