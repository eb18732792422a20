/* Who may see and change what. This is the only place that decides it.
 *
 * - A dataset is seen by its owner and by those it is shared with, and changed by its owner.
 *   Each version of a study is a dataset of its own.
 * - A file is changed by its owner, and also seen by those who see a dataset that was made from it
 *   and is shared with its files.
 * - A job is seen by those who see every dataset that it reads or made, with the files if it read
 *   any; or, if there is none, by its owner. Of those, its owner and the owners of its datasets may
 *   change it.
 *
 * Lists join the views file_rights, dataset_rights and job_rights (user, id, may_change), which
 * have a row for each thing that a user sees. dataset_rights also has sees_files. */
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
 * that its owner no longer sees is inherited by an owner of its datasets who does, until its author
 * sees it again. If there is none it is dormant, and is cancelled if it has not ended. Neither kind
 * is charged to anybody. */
bool txs_access_settle_jobs(txs_db *writer, const char *family, GError **error);

/* The error for something that does not exist. Returns false. */
bool txs_access_missing(txs_object_kind kind, const char *id, GError **error);
