/* Bearer tokens: named ones, which last until they are revoked, and those of sign-ins, which
 * expire. Only a hash of the secret is stored. JSON values are Tokens of the API. */
#pragma once

#include "server/store/creation.h"

/* Who sent a request. Its texts belong to `row`. */
typedef struct {
    json_t *row;
    const char *user;
    const char *name;
    const char *token;
    bool admin;
    bool has_password;
    bool read_only;
    bool signed_in; /* the token is that of a sign-in */
} txs_caller;

/* Fails with 401 for a secret that is unknown or has expired. */
bool txs_token_authenticate(txs_store *store, const char *secret, txs_caller *caller,
                            GError **error);
void txs_caller_clear(txs_caller *caller);

/* These return the token with its secret. A `lifetime` of 0 seconds makes a named token. */
json_t *txs_token_insert(txs_db *writer, const char *user, const char *name, bool read_only,
                         size_t lifetime, GError **error);
/* `request` is a checked NewToken. */
json_t *txs_token_add(txs_store *store, const txs_creator *creator, const char *user,
                      const json_t *request, GError **error);
json_t *txs_token_sign_in(txs_store *store, const char *user, GError **error);
/* Replaces the secret, for a client that never got the first. */
json_t *txs_token_reissue(txs_store *store, const char *id, GError **error);

/* The named tokens of a user, or of all if that is NULL. */
json_t *txs_token_list(txs_store *store, const char *user, GError **error);

/* With a `user`, the tokens of others do not exist. */
bool txs_token_revoke(txs_store *store, const char *id, const char *user, GError **error);

void txs_tokens_expire(txs_store *store, GError **error);
