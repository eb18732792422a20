/* The daemon's settings. One table gives each its flag, variable, default, range and help. */
#pragma once

#include "core/base/error.h"

/* Sizes are in bytes, and times in seconds. */
typedef struct {
    char *data;
    char *host;
    size_t port;
    size_t workers;
    bool no_upgrade_backup;

    char *tls_cert;
    char *tls_key;
    bool allow_plain_http;
    char *allow_origin;
    size_t session_lifetime;

    size_t max_upload;
    size_t max_request;
    size_t max_storage;
    size_t max_memory;
    size_t max_queued;
    size_t max_requests;
    size_t max_connections;
    size_t max_crashes;
    size_t client_timeout;
    size_t upload_lifetime;
    size_t min_free_disk;
    size_t cache_memory;

    char *slurm_folder;
    char *slurm_program;
    char *slurm_options;
    size_t slurm_min_seconds;
    size_t slurm_max_elements;
    size_t slurm_attempts;
} txs_settings;

typedef enum {
    TXS_SETTINGS_ALL,
    TXS_SETTINGS_DATA, /* --data only, for the commands that work on a data folder */
} txs_settings_scope;

/* Adds the settings to the context, parses the arguments with it and leaves the rest in them. A
 * flag wins over its variable. Clearing is safe after a failure. */
bool txs_settings_parse(txs_settings *settings, txs_settings_scope scope, GOptionContext *context,
                        int *argc, char ***argv, GError **error);
void txs_settings_clear(txs_settings *settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_settings, txs_settings_clear)

/* Reads a number of bytes, or of K, M, G or T (powers of 1024). */
bool txs_parse_size(const char *text, size_t *bytes);
