#include "server/http/routes.h"

#include "server/http/handlers.h"

#include <string.h>

#define SEES(kind) .object = (kind), .right = TXS_SEE
#define CHANGES(kind) .object = (kind), .right = TXS_CHANGE

// clang-format off
const txs_route txs_routes[] = {
    {"GET", "/health", txs_get_health, TXS_ANYONE, .pool = TXS_NO_POOL},
    {"GET", "/openapi.json", txs_get_openapi, TXS_ANYONE, .pool = TXS_NO_POOL},
    {"GET", "/metrics", txs_get_metrics, TXS_READERS, .pool = TXS_POOL_STORE},

    {"GET", "/files", txs_list_files, TXS_READERS, TXS_POOL_STORE, .query = "PageQuery"},
    {"POST", "/files", txs_upload_file, TXS_WRITERS, TXS_POOL_BULK, .query = "UploadQuery",
     .body = TXS_RAW_BODY, .replay = txs_created_file},
    {"GET", "/files/{id}", txs_get_file, TXS_READERS, TXS_NO_POOL, SEES(TXS_FILE)},
    {"DELETE", "/files/{id}", txs_delete_file, TXS_WRITERS, TXS_POOL_BULK, CHANGES(TXS_FILE)},
    {"GET", "/files/{id}/content", txs_download_file, TXS_READERS, TXS_NO_POOL, SEES(TXS_FILE)},
    {"GET", "/files/{id}/preview", txs_preview_file, TXS_READERS, TXS_POOL_VIEW, SEES(TXS_FILE),
     .query = "PreviewQuery"},

    {"GET", "/datasets", txs_list_datasets, TXS_READERS, TXS_POOL_STORE, .query = "PageQuery"},
    {"POST", "/datasets", txs_create_dataset, TXS_WRITERS, TXS_POOL_CHECK,
     .body = "NewDataset", .checks_body = true, .replay = txs_created_dataset},
    {"GET", "/datasets/{id}", txs_get_dataset, TXS_READERS, TXS_POOL_STORE, SEES(TXS_DATASET)},
    {"PATCH", "/datasets/{id}", txs_rename_dataset, TXS_WRITERS, TXS_POOL_STORE,
     CHANGES(TXS_DATASET), .body = "DatasetChange"},
    {"DELETE", "/datasets/{id}", txs_delete_dataset, TXS_WRITERS, TXS_POOL_BULK,
     CHANGES(TXS_DATASET)},
    {"PUT", "/datasets/{id}/sharing", txs_share_dataset, TXS_WRITERS, TXS_POOL_STORE,
     CHANGES(TXS_DATASET), .body = "Sharing"},
    {"POST", "/datasets/{id}/design", txs_check_design, TXS_READERS, TXS_POOL_VIEW,
     SEES(TXS_DATASET), .body = "DesignRequest"},
    {"POST", "/datasets/{id}/series", txs_get_series, TXS_READERS, TXS_POOL_VIEW,
     SEES(TXS_DATASET), .query = "FormatQuery", .body = "SeriesRequest"},
    {"POST", "/datasets/{id}/table", txs_get_table, TXS_READERS, TXS_POOL_VIEW,
     SEES(TXS_DATASET), .query = "FormatQuery", .body = "TableRequest"},

    {"GET", "/jobs", txs_list_jobs, TXS_READERS, TXS_POOL_STORE, .query = "JobsQuery"},
    {"POST", "/jobs", txs_create_job, TXS_WRITERS, TXS_POOL_CHECK, .body = "JobSpec",
     .checks_body = true, .replay = txs_created_job},
    {"GET", "/jobs/{id}", txs_get_job, TXS_READERS, TXS_NO_POOL, SEES(TXS_JOB),
     .query = "WaitQuery"},
    {"DELETE", "/jobs/{id}", txs_delete_job, TXS_WRITERS, TXS_POOL_BULK, CHANGES(TXS_JOB)},
    {"POST", "/jobs/{id}/cancel", txs_cancel_job, TXS_WRITERS, .pool = TXS_POOL_STORE},
    {"GET", "/jobs/{id}/result", txs_get_result, TXS_READERS, TXS_NO_POOL, SEES(TXS_JOB),
     .query = "ResultQuery"},
    {"GET", "/queue", txs_list_queue, TXS_ADMINISTRATORS, .pool = TXS_POOL_STORE},

    {"POST", "/session", txs_sign_in, TXS_ANYONE, TXS_POOL_PASSWORD, .body = "SignIn"},
    {"DELETE", "/session", txs_sign_out, TXS_READERS, .pool = TXS_POOL_STORE},
    {"GET", "/me", txs_get_me, TXS_READERS, .pool = TXS_POOL_STORE},
    {"PUT", "/me/password", txs_change_password, TXS_WRITERS, TXS_POOL_PASSWORD,
     .body = "PasswordChange"},
    {"GET", "/users", txs_list_users, TXS_READERS, .pool = TXS_POOL_STORE},
    {"POST", "/users", txs_create_user, TXS_ADMINISTRATORS, TXS_POOL_PASSWORD, .body = "NewUser",
     .replay = txs_created_user},
    {"DELETE", "/users/{name}", txs_delete_user, TXS_ADMINISTRATORS, TXS_POOL_STORE,
     .query = "RemoveUserQuery"},
    {"PUT", "/users/{name}/password", txs_reset_password, TXS_ADMINISTRATORS, TXS_POOL_PASSWORD,
     .body = "PasswordReset"},
    {"GET", "/tokens", txs_list_tokens, TXS_READERS, TXS_POOL_STORE, .query = "TokensQuery"},
    {"POST", "/tokens", txs_create_token, TXS_WRITERS, TXS_POOL_STORE, .body = "NewToken",
     .replay = txs_created_token},
    {"DELETE", "/tokens/{id}", txs_revoke_token, TXS_WRITERS, .pool = TXS_POOL_STORE},
    {0},
};
// clang-format on

bool txs_route_matches(const txs_route *route, const char *path, char **id)
{
    size_t fixed = strcspn(route->path, "{");
    if (route->path[fixed] == '\0') {
        return strcmp(route->path, path) == 0;
    }
    if (strncmp(route->path, path, fixed) != 0) {
        return false;
    }
    size_t length = strcspn(path + fixed, "/");
    if (length == 0 || strcmp(strchr(route->path, '}') + 1, path + fixed + length) != 0) {
        return false;
    }
    *id = g_utf8_make_valid(path + fixed, (gssize)length);
    return true;
}
