/* With whom the versions of a study are shared. Callers check access first. */
#pragma once

#include "server/store/store.h"

/* A column with the Sharing of the dataset `d`. */
#define TXS_SQL_SHARING                                                                            \
    "json_object('everyone', json(iif(d.everyone, 'true', 'false')), 'users',"                     \
    " (SELECT json_group_array(name) FROM (SELECT name FROM users WHERE id IN"                     \
    "  (SELECT user FROM shares WHERE dataset = d.id) ORDER BY name)),"                            \
    " 'files', json(iif(d.shares_files, 'true', 'false')),"                                        \
    " 'earlier_versions', json(iif(d.shares_earlier, 'true', 'false'))) AS 'sharing:json'"

/* Shares this version, and the earlier ones if `sharing` says so. All others become private.
 * Returns the sharing as stored. */
json_t *txs_sharing_replace(txs_store *store, const char *id, const json_t *sharing,
                            GError **error);

/* Gives a new version the sharing of the one that it revises, which keeps it only as an earlier
 * version. */
bool txs_sharing_pass_on(txs_db *writer, const char *revised, const char *id, GError **error);
