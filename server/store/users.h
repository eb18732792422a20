/* Users and their passwords. Hashing or verifying a password takes 64 MiB and a few tenths of a
 * second. Users are named by id, except where an argument says otherwise. */
#pragma once

#include "server/store/creation.h"

/* `request` is a checked NewUser. Returns the new id. */
char *txs_user_add(txs_store *store, const txs_creator *creator, const json_t *request,
                   GError **error);

/* The id of the user with this name. */
char *txs_user_find(txs_store *store, const char *name, GError **error);

/* A User of the API, or a list of all, perhaps with what each `owns`. */
json_t *txs_user_get(txs_store *store, const char *id, GError **error);
json_t *txs_user_list(txs_store *store, bool with_owns, GError **error);

/* Also ends the user's sign-ins, but for the token `spared`, which may be NULL. */
bool txs_user_set_password(txs_store *store, const char *id, const char *password,
                           const char *spared, GError **error);

/* A new text that stands for a name, existing or not, until its password changes. */
char *txs_user_account(txs_store *store, const char *name, GError **error);

/* The user's id, or NULL with no error. It takes as long for a name that does not exist. */
char *txs_user_verify(txs_store *store, const char *name, const char *password, GError **error);

/* Both are given by name. The heir, who may be NULL, takes over what the user owns. Refuses to lose
 * data, or to remove the last administrator. */
bool txs_user_remove(txs_store *store, const char *name, const char *heir_name, GError **error);

/* If there are no users, adds `admin` and writes its token to admin.token in the data folder. */
bool txs_users_bootstrap(txs_store *store, GError **error);
