/* The database's format: the number of files in migrations/ that have been applied to it. */
#pragma once

#include "server/store/db.h"

#define TXS_DATABASE_NAME "taxashift.db"

int txs_format_current(void);

/* Fails with advice if there is no file at the path. */
bool txs_format_find(const char *path, GError **error);

/* The format of a database, 0 if it is empty. Refuses another program's, or a newer one. */
int txs_format_check(txs_db *db, GError **error);

/* Applies each later migration as one transaction. */
bool txs_format_upgrade(txs_db *db, int format, GError **error);
