/* Uploads. Callers check access first; lists hold only what the user sees. */
#pragma once

#include "server/store/blobs.h"
#include "server/store/creation.h"

/* Returns the new id. */
char *txs_file_add(txs_store *store, const txs_creator *creator, const char *name,
                   const txs_spool *content, txs_control control, GError **error);

/* A File of the API, or a list of the user's own, each with its `cursor`. */
json_t *txs_file_get(txs_store *store, const char *id, GError **error);
json_t *txs_file_list(txs_store *store, const char *user, txs_page page, GError **error);

/* The caller frees `name`. */
txs_blob txs_file_content(txs_store *store, const char *id, char **name, GError **error);

size_t txs_file_size(txs_store *store, const char *id, GError **error);

/* Refuses a file that is in use. */
bool txs_file_remove(txs_store *store, const char *id, GError **error);

/* Records that a dataset or else a job uses these files (a list of ids), which `user` must own. */
bool txs_files_use(txs_db *writer, const char *user, const json_t *files, const char *dataset,
                   const char *job, GError **error);

/* Notes that an import tried these files (a list of ids) with a table of abundances. */
void txs_files_associate(txs_store *store, const char *abundance, const json_t *files,
                         GError **error);

/* Removes the files that only this dataset uses, the unused ones that were tried with its
 * abundances, and the failed imports of any of those, whose errors quote them. The writer must
 * defer its foreign keys until the dataset is removed too. */
bool txs_files_remove_with(txs_db *writer, const char *dataset, GError **error);

/* Removes the unused files that are older than --upload-lifetime. False if there were none. */
bool txs_files_expire(txs_store *store, GError **error);
