/* What stands in for the server during `taxashift run`: files by path, and studies in memory. */
#pragma once

#include "api/base/job.h"
#include "server/cli/run_terminal.h"

typedef struct txs_session txs_session;

typedef struct {
    size_t workers;
    size_t memory_limit;
    txs_voice voice;
    bool needs_table;
    const char *study_folder; /* where to save the study that is made, or NULL */
} txs_session_options;

txs_session *txs_session_new(const txs_session_options *options);
void txs_session_free(txs_session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_session, txs_session_free)

/* Reads the spec at `path` ("-" for standard input), makes the datasets in it, and runs it. */
bool txs_session_run(txs_session *session, const char *path, txs_output *output, GError **error);

/* The field that the last error's own fields lie under, such as "fit.dataset"; or NULL. */
const char *txs_session_failed_field(const txs_session *session);
