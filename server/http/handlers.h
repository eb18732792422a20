/* The handlers that the table of routes names. Those called txs_created_* reply to a creating
 * request, or to its retry, with the object whose id is in the request. */
#pragma once

#include "server/http/request.h"

typedef bool txs_handler_function(txs_request *request, GError **error);

/* status_routes.c */
txs_handler_function txs_get_health, txs_get_openapi, txs_get_metrics;

/* file_routes.c */
txs_handler_function txs_upload_file, txs_created_file, txs_list_files, txs_get_file,
    txs_download_file, txs_preview_file, txs_delete_file;

/* dataset_routes.c */
txs_handler_function txs_create_dataset, txs_created_dataset, txs_list_datasets, txs_get_dataset,
    txs_rename_dataset, txs_delete_dataset, txs_share_dataset, txs_check_design, txs_get_series,
    txs_get_table;

/* job_routes.c */
txs_handler_function txs_create_job, txs_created_job, txs_list_jobs, txs_get_job, txs_cancel_job,
    txs_delete_job, txs_get_result, txs_list_queue;

/* account_routes.c */
txs_handler_function txs_sign_in, txs_sign_out, txs_get_me, txs_change_password, txs_list_users,
    txs_create_user, txs_created_user, txs_delete_user, txs_reset_password, txs_list_tokens,
    txs_create_token, txs_created_token, txs_revoke_token;
