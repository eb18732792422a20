/* A revision is an import that takes what it leaves out from the dataset that it `revises`. */
#pragma once

#include "server/store/store.h"

/* Fills in a DatasetRequest or an ImportSpec that has `revises`, which the user must own. Does
 * nothing to any other. */
bool txs_revision_complete(txs_store *store, const char *user, json_t *request, GError **error);
