#include "server/http/handlers.h"
#include "server/store/users.h"

#include <string.h>

static bool count_attempt(txs_request *request, const char *account, const char *source,
                          GError **error)
{
    request->retry_after =
        txs_throttle_attempt(request->service->throttle, account, source, g_get_monotonic_time());
    return request->retry_after == 0 ||
           txs_refuse(error, TXS_TOO_MANY,
                      "Too many wrong passwords for this name. Try again in %u second(s).",
                      request->retry_after);
}

static bool sign_in_after_queueing(txs_request *request, GError **error);

static bool sign_in(txs_request *request, bool has_queued, GError **error)
{
    txs_service *service = request->service;
    const char *name = txs_json_get_text(request->body, "name");
    g_autofree char *account = txs_user_account(service->store, name, error);
    /* A client that has left takes nobody's turn. */
    if (!txs_control_check(txs_request_control(request), error)) {
        return false;
    }
    gint64 next = 0;
    if (strcmp(request->source, TXS_HIDDEN_SOURCE) != 0) {
        count_attempt(request, account, request->source, error);
    } else if (!txs_throttle_take_turn(service->throttle, account, has_queued,
                                       g_get_monotonic_time(), &next)) {
        txs_request_defer(request, TXS_POOL_PASSWORD, sign_in_after_queueing);
        txs_waiters_add(service->waiters, NULL, next, request->socket, request);
        return true;
    }
    g_autofree char *user =
        *error == NULL ? txs_user_verify(service->store, name,
                                         txs_json_get_text(request->body, "password"), error)
                       : NULL;
    if (user == NULL) {
        return txs_refuse(error, TXS_UNAUTHORIZED, "The name or the password is wrong.");
    }
    txs_throttle_succeed(service->throttle, account, request->source, g_get_monotonic_time());
    json_t *token = txs_token_sign_in(service->store, user, error);
    return token != NULL && txs_reply_json(request, 201, token);
}

static bool sign_in_after_queueing(txs_request *request, GError **error)
{
    return sign_in(request, true, error);
}

bool txs_sign_in(txs_request *request, GError **error)
{
    return sign_in(request, false, error);
}

bool txs_sign_out(txs_request *request, GError **error)
{
    const txs_caller *caller = &request->caller;
    return (!caller->signed_in ||
            txs_token_revoke(request->service->store, caller->token, caller->user, error)) &&
           txs_reply_empty(request);
}

bool txs_get_me(txs_request *request, GError **error)
{
    const txs_caller *caller = &request->caller;
    const txs_settings *settings = request->service->settings;
    g_autoptr(txs_db) db = txs_store_reader(request->service->store, error);
    size_t stored = txs_stored_bytes(db, caller->user, error);
    if (*error != NULL) {
        return false;
    }
    json_t *limits = json_object();
    json_object_set_new(limits, "upload_bytes", txs_json_size(settings->max_upload));
    json_object_set_new(limits, "request_bytes", txs_json_size(settings->max_request));
    json_object_set_new(limits, "storage_bytes", txs_json_size(settings->max_storage));
    json_object_set_new(limits, "job_memory_bytes", txs_json_size(settings->max_memory));
    json_object_set_new(limits, "queued_jobs", txs_json_size(settings->max_queued));
    json_object_set_new(limits, "upload_expiry_seconds", txs_json_size(settings->upload_lifetime));
    return txs_reply_json(request, 200,
                          json_pack("{s:s, s:b, s:b, s:s, s:b, s:o, s:s, s:o}", "name",
                                    caller->name, "admin", caller->admin, "has_password",
                                    caller->has_password, "token_id", caller->token, "read_only",
                                    caller->read_only, "stored_bytes", txs_json_size(stored),
                                    "version", TXS_VERSION, "limits", limits));
}

static bool confirm_password(txs_request *request, GError **error)
{
    const char *current = txs_json_get_text(request->body, "current");
    if (current == NULL) {
        return txs_add_fault(error, TXS_FIELD("current"), "missing_field",
                             "Give your current password as `current`.");
    }
    txs_service *service = request->service;
    g_autofree char *account = txs_user_account(service->store, request->caller.name, error);
    g_autofree char *user =
        count_attempt(request, account, NULL, error)
            ? txs_user_verify(service->store, request->caller.name, current, error)
            : NULL;
    /* The counts go by the password's hash, so the change itself ends them. */
    if (user == NULL && *error == NULL) {
        txs_add_fault(error, TXS_FIELD("current"), "wrong_password",
                      "This is not your current password.");
    }
    return user != NULL;
}

bool txs_change_password(txs_request *request, GError **error)
{
    const txs_caller *caller = &request->caller;
    return (!caller->has_password || confirm_password(request, error)) &&
           txs_user_set_password(request->service->store, caller->user,
                                 txs_json_get_text(request->body, "password"), caller->token,
                                 error) &&
           txs_reply_empty(request);
}

static bool reply_with_items(txs_request *request, json_t *items)
{
    return items != NULL && txs_reply_json(request, 200, json_pack("{s:o}", "items", items));
}

bool txs_list_users(txs_request *request, GError **error)
{
    return reply_with_items(request,
                            txs_user_list(request->service->store, request->caller.admin, error));
}

bool txs_create_user(txs_request *request, GError **error)
{
    request->id = txs_user_add(request->service->store, &request->creator, request->body, error);
    return request->id != NULL && txs_created_user(request, error);
}

bool txs_created_user(txs_request *request, GError **error)
{
    json_t *user = txs_user_get(request->service->store, request->id, error);
    return user != NULL && txs_reply_json(request, 201, user);
}

bool txs_delete_user(txs_request *request, GError **error)
{
    if (!txs_user_remove(request->service->store, request->id,
                         txs_json_get_text(request->query, "heir"), error)) {
        return false;
    }
    txs_runner_drop_ended(request->service->runner);
    return txs_reply_empty(request);
}

bool txs_reset_password(txs_request *request, GError **error)
{
    txs_service *service = request->service;
    g_autofree char *user = txs_user_find(service->store, request->id, error);
    return user != NULL &&
           txs_user_set_password(service->store, user, txs_json_get_text(request->body, "password"),
                                 request->caller.token, error) &&
           txs_reply_empty(request);
}

/* The id of the user whose tokens are meant: the caller, unless an administrator names another. */
static char *token_holder(const txs_request *request, const json_t *fields, GError **error)
{
    const char *name = txs_json_get_text(fields, "user");
    if (name == NULL || g_ascii_strcasecmp(name, request->caller.name) == 0) {
        return g_strdup(request->caller.user);
    }
    if (!request->caller.admin) {
        txs_refuse(error, TXS_FORBIDDEN, "Only an administrator can manage another user's tokens.");
    }
    return txs_user_find(request->service->store, name, error);
}

bool txs_list_tokens(txs_request *request, GError **error)
{
    g_autofree char *user = token_holder(request, request->query, error);
    return user != NULL &&
           reply_with_items(request, txs_token_list(request->service->store, user, error));
}

bool txs_create_token(txs_request *request, GError **error)
{
    g_autofree char *user = token_holder(request, request->body, error);
    json_t *token =
        txs_token_add(request->service->store, &request->creator, user, request->body, error);
    return token != NULL && txs_reply_json(request, 201, token);
}

bool txs_created_token(txs_request *request, GError **error)
{
    json_t *token = txs_token_reissue(request->service->store, request->id, error);
    return token != NULL && txs_reply_json(request, 201, token);
}

bool txs_revoke_token(txs_request *request, GError **error)
{
    const txs_caller *caller = &request->caller;
    return txs_token_revoke(request->service->store, request->id,
                            caller->admin ? NULL : caller->user, error) &&
           txs_reply_empty(request);
}
