/* What every creating request shares: a new id, the storage limit and the idempotency key. */
#pragma once

#include "server/store/store.h"

typedef struct {
    const char *user;        /* an id */
    const char *key;         /* the request's Idempotency-Key, or NULL */
    const char *fingerprint; /* of the request; needed with a key */
} txs_creator;

/* An id that cannot be guessed, and that sorts after those made earlier. */
char *txs_new_id(char prefix);

/* The id of what an earlier request with this key made, or NULL. Fails if that request differed. */
char *txs_creation_recall(txs_store *store, const txs_creator *creator, GError **error);

/* Records the key, in the transaction that makes `id`. Fails if a twin request got there first. */
bool txs_creation_record(txs_db *writer, const txs_creator *creator, const char *id,
                         GError **error);

/* Forgets the keys that are more than a day old. */
void txs_creation_keys_expire(txs_store *store, GError **error);

size_t txs_stored_bytes(txs_db *db, const char *user, GError **error);

/* Refuses `bytes` more if they would take the user past --max-storage. */
bool txs_storage_check(txs_db *db, const char *user, size_t bytes, GError **error);

/* The same check and that of the disk, before the work of staging. */
bool txs_storage_precheck(txs_store *store, const char *user, size_t bytes, GError **error);

/* A page of a list: the newest `limit` items that come after the cursor `after`, or NULL. */
typedef struct {
    const char *after;
    size_t limit;
} txs_page;

/* For "id < ? ORDER BY id DESC LIMIT ?". One row more than the page holds tells whether it is the
 * last. */
#define TXS_PAGE_VALUES(page)                                                                      \
    txs_sql_text((page).after != NULL ? (page).after : "~"), txs_sql_size((page).limit + 1)
