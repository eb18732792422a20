#include "server/store/access.h"

static const char views[] =
    "CREATE TEMP VIEW dataset_rights (user, id, may_change, sees_files) AS"
    " SELECT u.id, d.id, d.owner = u.id, d.owner = u.id OR d.shares_files FROM users u, datasets d"
    " WHERE d.owner = u.id OR d.everyone"
    "  OR EXISTS (SELECT 1 FROM shares s WHERE s.dataset = d.id AND s.user = u.id);"

    "CREATE TEMP VIEW file_rights (user, id, may_change) AS"
    " SELECT u.id, f.id, f.owner = u.id FROM users u, files f"
    " WHERE f.owner = u.id"
    "  OR EXISTS (SELECT 1 FROM file_uses l JOIN dataset_rights r ON r.id = l.dataset"
    "             WHERE l.file = f.id AND r.user = u.id AND r.sees_files);"

    "CREATE TEMP VIEW job_rights (user, id, may_change) AS"
    " SELECT u.id, j.id, j.owner = u.id"
    "  OR EXISTS (SELECT 1 FROM job_datasets l JOIN datasets d ON d.id = l.dataset"
    "             WHERE l.job = j.id AND d.owner = u.id)"
    " FROM users u, jobs j"
    " WHERE (j.owner = u.id OR EXISTS (SELECT 1 FROM job_datasets l WHERE l.job = j.id))"
    "  AND NOT EXISTS (SELECT 1 FROM job_datasets l WHERE l.job = j.id AND NOT EXISTS"
    "                  (SELECT 1 FROM dataset_rights r WHERE r.id = l.dataset AND r.user = u.id"
    "                   AND (r.sees_files OR NOT j.reads_files)))";

static const struct {
    const char *noun;
    const char *query;
} kinds[] = {
    [TXS_FILE] = {"file", "SELECT may_change FROM file_rights WHERE user = ? AND id = ?"},
    [TXS_DATASET] = {"dataset", "SELECT may_change FROM dataset_rights WHERE user = ? AND id = ?"},
    [TXS_JOB] = {"job", "SELECT may_change FROM job_rights WHERE user = ? AND id = ?"},
};

bool txs_access_install(txs_db *db, GError **error)
{
    return txs_db_script(db, views, error);
}

#define SEEN_BY(user)                                                                              \
    "EXISTS (SELECT 1 FROM job_rights r WHERE r.id = jobs.id AND r.user = " user ")"
#define OWNERS_WHO_SEE                                                                             \
    "SELECT d.owner FROM job_datasets l JOIN datasets d ON d.id = l.dataset"                       \
    " WHERE l.job = jobs.id AND " SEEN_BY("d.owner")
#define AUTHOR "(SELECT id FROM users WHERE name = jobs.author)"
#define OF_FAMILY                                                                                  \
    "id IN (SELECT l.job FROM datasets d JOIN job_datasets l ON l.dataset = d.id"                  \
    "       WHERE d.family = ifnull(?1, d.family))"

bool txs_access_settle_jobs(txs_db *writer, const char *family, GError **error)
{
    txs_value scope = txs_sql_text(family);
    txs_db_run(writer,
               TXS_SQL("UPDATE jobs SET inherited = 1, owner = (" OWNERS_WHO_SEE
                       ") WHERE " OF_FAMILY
                       " AND NOT " SEEN_BY("jobs.owner") " AND EXISTS (" OWNERS_WHO_SEE ")",
                       scope),
               error);
    txs_db_run(writer,
               TXS_SQL("UPDATE jobs SET inherited = 0, owner = " AUTHOR " WHERE " OF_FAMILY
                       " AND inherited AND " SEEN_BY(AUTHOR),
                       scope),
               error);
    txs_db_run(writer,
               TXS_SQL("UPDATE jobs SET dormant = NOT dormant WHERE " OF_FAMILY
                       " AND dormant = " SEEN_BY("jobs.owner"),
                       scope),
               error);
    txs_db_run(writer,
               TXS_SQL("UPDATE jobs INDEXED BY jobs_unfinished SET status = 'cancelled', finished "
                       "= " TXS_SQL_NOW " WHERE finished IS NULL AND dormant"),
               error);
    return *error == NULL;
}

bool txs_access_missing(txs_object_kind kind, const char *id, GError **error)
{
    return txs_fail(error, TXS_ERROR_NOT_FOUND, "There is no %s with the id \"%.64s\".",
                    kinds[kind].noun, id);
}

bool txs_access_check(txs_db *db, const char *user, txs_right right, txs_object_kind kind,
                      const char *id, GError **error)
{
    const txs_value values[] = {{0}, txs_sql_text(user), txs_sql_text(id)};
    g_autoptr(json_t) rights = txs_db_row(db, (txs_sql){kinds[kind].query, values, 2}, error);
    if (rights == NULL) {
        return txs_access_missing(kind, id, error);
    }
    return right == TXS_SEE || txs_json_get_size(rights, "may_change") != 0 ||
           txs_refuse(error, TXS_FORBIDDEN, "Only the owner of this %s can do that.",
                      kinds[kind].noun);
}
