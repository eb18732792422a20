/* The txs_host of one job. It lends only what the job's user may see, and notes every dataset that
 * the job draws on, directly or through a fit. */
#pragma once

#include "server/service/study_cache.h"
#include "server/store/job_records.h"

typedef struct {
    txs_store *store;
    txs_study_cache *cache;
    char *user;
    txs_job_inputs read;
    txs_control control; /* for the memory of what it lends; zeroed where an estimate covers that */
    size_t lent_bytes;   /* of studies and models, with what loading them takes */
    size_t file_bytes;
    GPtrArray *studies; /* txs_shared_study: those lent */
} txs_job_host;

/* The returned host points to `self`. */
txs_host txs_job_host_init(txs_job_host *self, txs_store *store, txs_study_cache *cache,
                           const char *user);

/* Notes the uploads that a checked spec names, which must be the user's. */
bool txs_job_host_note_files(txs_job_host *self, const txs_job_type *type, const json_t *spec,
                             GError **error);

/* What holds a study that the host has lent, until txs_job_host_release_studies. */
const txs_shared_study *txs_job_host_find_shared(const txs_job_host *self, const txs_study *study);
void txs_job_host_release_studies(txs_job_host *self);

void txs_job_host_clear(txs_job_host *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_job_host, txs_job_host_clear)
