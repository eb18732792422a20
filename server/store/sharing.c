#include "server/store/sharing.h"

#include "server/store/access.h"

#define PRIVATE "everyone = 0, shares_files = 0, shares_earlier = 0"
/* The version ?1, and the earlier ones of its family if ?2. */
#define COVERED                                                                                    \
    "family = (SELECT family FROM datasets WHERE id = ?1) AND (id = ?1 OR (?2 AND id < ?1))"

static txs_value flag(const json_t *sharing, const char *name)
{
    return txs_sql_integer(json_is_true(json_object_get(sharing, name)));
}

static char *family_of(txs_db *db, const char *id, GError **error)
{
    char *family = txs_db_text(
        db, TXS_SQL("SELECT family FROM datasets WHERE id = ?", txs_sql_text(id)), error);
    if (family == NULL) {
        txs_access_missing(TXS_DATASET, id, error);
    }
    return family;
}

static void add_users(txs_db *writer, const char *id, const json_t *sharing, GError **error)
{
    const json_t *names = json_object_get(sharing, "users");
    g_autoptr(GError) unknown = NULL;
    for (size_t i = 0; i < json_array_size(names) && *error == NULL; i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (txs_db_run(writer,
                       TXS_SQL("INSERT OR REPLACE INTO shares (dataset, user) SELECT d.id, u.id"
                               " FROM (SELECT id FROM datasets WHERE " COVERED
                               ") d, users u WHERE u.name = ?3",
                               txs_sql_text(id), flag(sharing, "earlier_versions"),
                               txs_sql_text(name)),
                       error) == 0) {
            g_autofree char *field = g_strdup_printf("users[%zu]", i);
            txs_add_fault(&unknown, TXS_FIELD(field), "unknown_user",
                          "There is no user named \"%s\".", name);
        }
    }
    if (*error == NULL) {
        *error = g_steal_pointer(&unknown);
    }
}

json_t *txs_sharing_replace(txs_store *store, const char *id, const json_t *sharing, GError **error)
{
    g_autoptr(txs_db) db = txs_store_writer(store, TXS_DURABLE, error);
    g_autofree char *family = family_of(db, id, error);
    txs_db_run(db,
               TXS_SQL("UPDATE datasets SET " PRIVATE " WHERE family = ?", txs_sql_text(family)),
               error);
    txs_db_run(
        db,
        TXS_SQL("DELETE FROM shares WHERE dataset IN (SELECT id FROM datasets WHERE family = ?)",
                txs_sql_text(family)),
        error);
    txs_db_run(db,
               TXS_SQL("UPDATE datasets SET shares_earlier = ?2, shares_files = ?3, everyone = ?4"
                       " WHERE " COVERED,
                       txs_sql_text(id), flag(sharing, "earlier_versions"), flag(sharing, "files"),
                       flag(sharing, "everyone")),
               error);
    add_users(db, id, sharing, error);
    txs_access_settle_jobs(db, family, error);
    g_autoptr(json_t) row = txs_db_row(
        db, TXS_SQL("SELECT " TXS_SQL_SHARING " FROM datasets d WHERE id = ?", txs_sql_text(id)),
        error);
    return txs_store_commit(db, error) ? json_incref(json_object_get(row, "sharing")) : NULL;
}

bool txs_sharing_pass_on(txs_db *writer, const char *revised, const char *id, GError **error)
{
    txs_value from = txs_sql_text(revised);
    txs_value to = txs_sql_text(id);
    txs_db_run(writer,
               TXS_SQL("UPDATE datasets SET (everyone, shares_files, shares_earlier) ="
                       " (SELECT everyone, shares_files, shares_earlier FROM datasets WHERE id = ?)"
                       " WHERE id = ?",
                       from, to),
               error);
    txs_db_run(
        writer,
        TXS_SQL("INSERT INTO shares (dataset, user) SELECT ?, user FROM shares WHERE dataset = ?",
                to, from),
        error);
    if (txs_db_run(
            writer,
            TXS_SQL("UPDATE datasets SET " PRIVATE " WHERE id = ? AND NOT shares_earlier", from),
            error) > 0) {
        txs_db_run(writer, TXS_SQL("DELETE FROM shares WHERE dataset = ?", from), error);
    }
    g_autofree char *family = family_of(writer, revised, error);
    return txs_access_settle_jobs(writer, family, error);
}
