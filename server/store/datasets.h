/* Stored datasets. Callers check access first; lists hold only what the user sees. Those that take
 * a control reserve their memory from it. */
#pragma once

#include "api/base/job.h"
#include "server/store/blobs.h"
#include "server/store/creation.h"

/* A dataset whose study is on disk, but which does not exist until it is committed. */
typedef struct {
    char *id;
    char *name;
    char *revises; /* the id of a dataset, or NULL */
    bool discards_later;
    char *summary;
    char *details;
    json_t *files;
    txs_staged_blob study;
} txs_dataset_draft;

/* Stages the output's study, and names the new dataset in its result. `files` lists the ids of
 * the uploads that it was made from. Clearing is safe after a failure. */
bool txs_dataset_stage(txs_dataset_draft *draft, txs_store *store, const char *owner,
                       const json_t *spec, json_t *files, txs_output *output, txs_control control,
                       GError **error);
bool txs_dataset_insert(txs_db *writer, const txs_dataset_draft *draft, const char *owner,
                        GError **error);
void txs_dataset_draft_clear(txs_dataset_draft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_dataset_draft, txs_dataset_draft_clear)

/* Refuses to revise another's dataset or, unless told to, one that has a later version. */
bool txs_dataset_check_revision(txs_db *db, const char *user, const char *id, bool discards_later,
                                GError **error);

/* Stages and inserts, for a job that has no record. Returns the new id. */
char *txs_dataset_add(txs_store *store, const txs_creator *creator, const json_t *spec,
                      json_t *files, txs_output *output, txs_control control, GError **error);

/* A Dataset of the API as this user sees it, or a list of DatasetListItems with the latest version
 * that they see of each study, each with its `cursor`. */
json_t *txs_dataset_get(txs_store *store, const char *user, const char *id, txs_control control,
                        GError **error);
json_t *txs_dataset_list(txs_store *store, const char *user, txs_page page, txs_control control,
                         GError **error);

txs_study *txs_dataset_load(txs_store *store, const char *id, txs_control control, GError **error);

/* The spec that made it, with its present name. */
json_t *txs_dataset_source(txs_store *store, const char *id, GError **error);

bool txs_dataset_rename(txs_store *store, const char *id, const char *name, GError **error);

/* Removes it with its jobs, the revisions of it that have made no version, and the files that only
 * it uses. Its other versions stay. */
bool txs_dataset_remove(txs_store *store, const char *id, GError **error);
