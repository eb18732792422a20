#include "server/store/files.h"

#include "server/store/access.h"

#define UNUSED "NOT EXISTS (SELECT 1 FROM file_uses WHERE file = f.id)"
#define EXPIRY TXS_SQL_TIME("f.created, ?1 || ' seconds'")
#define SELECT_FILES(more)                                                                         \
    "SELECT " more "f.id, f.name, f.bytes, u.name AS owner, f.created,"                            \
    " iif(" UNUSED ", " EXPIRY ", NULL) AS expires FROM files f JOIN users u ON u.id = f.owner"

static txs_value lifetime(const txs_store *store)
{
    return txs_sql_size(txs_store_settings(store)->upload_lifetime);
}

char *txs_file_add(txs_store *store, const txs_creator *creator, const char *name,
                   const txs_spool *content, txs_control control, GError **error)
{
    size_t size = txs_spool_size(content);
    txs_storage_precheck(store, creator->user, size, error);
    g_auto(txs_staged_blob) blob = txs_blob_stage_spool(store, content, control, error);
    g_autofree char *id = txs_new_id('f');
    g_autoptr(txs_db) db = txs_store_writer(store, TXS_DURABLE, error);
    txs_creation_record(db, creator, id, error);
    txs_storage_check(db, creator->user, size, error);
    txs_value kept = txs_blob_keep(db, &blob, error);
    txs_db_run(db,
               TXS_SQL("INSERT INTO files (id, owner, name, created, bytes, content)"
                       " VALUES (?, ?, ?, " TXS_SQL_NOW ", ?, ?)",
                       txs_sql_text(id), txs_sql_text(creator->user), txs_sql_text(name),
                       txs_sql_size(size), kept),
               error);
    return txs_store_commit(db, error) ? g_steal_pointer(&id) : NULL;
}

json_t *txs_file_get(txs_store *store, const char *id, GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(store, error);
    json_t *file = txs_db_row(
        db, TXS_SQL(SELECT_FILES("") " WHERE f.id = ?2", lifetime(store), txs_sql_text(id)), error);
    if (file == NULL) {
        txs_access_missing(TXS_FILE, id, error);
    }
    return file;
}

json_t *txs_file_list(txs_store *store, const char *user, txs_page page, GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(store, error);
    return txs_db_rows(
        db,
        TXS_SQL(
            SELECT_FILES("f.id AS cursor, ") " JOIN file_rights r ON r.id = f.id AND r.may_change"
                                             " WHERE r.user = ?2 AND f.id < ?3"
                                             " ORDER BY f.id DESC LIMIT ?4",
            lifetime(store), txs_sql_text(user), TXS_PAGE_VALUES(page)),
        error);
}

txs_blob txs_file_content(txs_store *store, const char *id, char **name, GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(store, error);
    g_autoptr(json_t) file = txs_db_row(
        db, TXS_SQL("SELECT name, content FROM files WHERE id = ?", txs_sql_text(id)), error);
    if (file == NULL) {
        txs_access_missing(TXS_FILE, id, error);
    }
    *name = g_strdup(txs_json_get_text(file, "name"));
    return txs_blob_find(db, file, "content", error);
}

size_t txs_file_size(txs_store *store, const char *id, GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(store, error);
    return (size_t)txs_db_integer(
        db, TXS_SQL("SELECT bytes FROM files WHERE id = ?", txs_sql_text(id)), error);
}

bool txs_file_remove(txs_store *store, const char *id, GError **error)
{
    g_autoptr(txs_db) db = txs_store_writer(store, TXS_DURABLE, error);
    if (txs_db_integer(db,
                       TXS_SQL("SELECT count(*) FROM file_uses WHERE file = ?", txs_sql_text(id)),
                       error)) {
        return txs_fail(error, TXS_ERROR_CONFLICT,
                        "A dataset or an unfinished import uses this file. Deleting the dataset "
                        "deletes the file too.");
    }
    txs_db_run(db, TXS_SQL("DELETE FROM files WHERE id = ?", txs_sql_text(id)), error);
    return txs_store_commit(db, error);
}

bool txs_files_use(txs_db *writer, const char *user, const json_t *files, const char *dataset,
                   const char *job, GError **error)
{
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *file = json_string_value(json_array_get(files, i));
        txs_access_check(writer, user, TXS_CHANGE, TXS_FILE, file, error);
        txs_db_run(writer,
                   TXS_SQL("INSERT INTO file_uses (file, dataset, job) VALUES (?, ?, ?)",
                           txs_sql_text(file), txs_sql_text(dataset), txs_sql_text(job)),
                   error);
    }
    return *error == NULL;
}

void txs_files_associate(txs_store *store, const char *abundance, const json_t *files,
                         GError **error)
{
    g_autofree char *list = txs_db_json(files);
    txs_store_change(
        store, TXS_LAZY,
        TXS_SQL("INSERT OR IGNORE INTO file_companions SELECT a.id, b.id FROM files a, files b"
                " WHERE a.id = ? AND b.id IN (SELECT atom FROM json_each(?)) AND a.id <> b.id",
                txs_sql_text(abundance), txs_sql_text(list)),
        error);
}

#define NO_OTHER_USE(file)                                                                         \
    "NOT EXISTS (SELECT 1 FROM file_uses o WHERE o.file = " file " AND o.dataset IS NOT ?1)"
#define WITH_DOOMED                                                                                \
    "WITH RECURSIVE doomed (id) AS ("                                                              \
    " SELECT u.file FROM file_uses u WHERE u.dataset = ?1 AND " NO_OTHER_USE(                      \
        "u.file") " UNION SELECT c.companion FROM doomed JOIN file_companions c ON c.file = "      \
                  "doomed.id"                                                                      \
                  " WHERE " NO_OTHER_USE("c.companion") ") "

bool txs_files_remove_with(txs_db *writer, const char *dataset, GError **error)
{
    txs_value id = txs_sql_text(dataset);
    txs_db_run(writer,
               TXS_SQL(WITH_DOOMED
                       "DELETE FROM jobs"
                       " WHERE owner = (SELECT owner FROM datasets WHERE id = ?1)"
                       " AND dataset IS NULL AND status IN ('failed', 'cancelled')"
                       " AND EXISTS (SELECT 1 FROM doomed WHERE instr(jobs.spec, doomed.id))",
                       id),
               error);
    txs_db_run(writer, TXS_SQL(WITH_DOOMED "DELETE FROM files WHERE id IN doomed", id), error);
    return *error == NULL;
}

bool txs_files_expire(txs_store *store, GError **error)
{
    return txs_store_change(store, TXS_LAZY,
                            TXS_SQL("DELETE FROM files AS f WHERE " UNUSED " AND " EXPIRY
                                    " <= " TXS_SQL_NOW,
                                    lifetime(store)),
                            error) > 0;
}
