/* Who may see and change what. This is the only place that decides it.
 *
 * - A dataset is seen by its owner and by those it is shared with, and changed by its owner.
 * - A file is seen by its owner and by those who see a dataset made from it; changed by its owner.
 * - A job is seen by those who see every dataset that it reads or made or, if there is none, by its
 *   owner. Of those, its owner and the owners of its datasets may change it.
 *
 * Lists join the views file_rights, dataset_rights and job_rights (user, id, may_change), which
 * have a row for each thing that a user sees. */
#pragma once

#include "server/store/db.h"

typedef enum {
    TXS_NO_OBJECT,
    TXS_FILE,
    TXS_DATASET,
    TXS_JOB,
} txs_object_kind;

typedef enum {
    TXS_SEE,
    TXS_CHANGE,
} txs_right;

/* Adds the views to a new connection. */
bool txs_access_install(txs_db *db, GError **error);

/* What the user may not see fails exactly as what does not exist. */
bool txs_access_check(txs_db *db, const char *user, txs_right right, txs_object_kind kind,
                      const char *id, GError **error);

/* Call it when sharing or owners change, for one family of datasets or, with NULL, for all. A job
 * that its owner no longer sees passes to an owner of its datasets who does. If there is none it is
 * dormant until there is: it is kept but charged to nobody, and cancelled if it has not ended. */
bool txs_access_settle_jobs(txs_db *writer, const char *family, GError **error);

/* The error for something that does not exist. Returns false. */
bool txs_access_missing(txs_object_kind kind, const char *id, GError **error);
