/* The errors that only a server has. Their code is the HTTP status. */
#pragma once

#include "api/base/json.h"

#define TXS_REFUSAL (txs_refusal_quark())
GQuark txs_refusal_quark(void);

typedef enum {
    TXS_BAD_REQUEST = 400,
    TXS_UNAUTHORIZED = 401,
    TXS_FORBIDDEN = 403,
    TXS_METHOD_NOT_ALLOWED = 405,
    TXS_UNSUPPORTED_MEDIA = 415,
    TXS_TOO_MANY = 429,
    TXS_UNAVAILABLE = 503,
    TXS_DISK_FULL = 507,
} txs_refusal;

/* Sets *error, unless it is already set. Returns false. */
bool txs_refuse(GError **error, txs_refusal status, const char *format, ...) G_GNUC_PRINTF(3, 4);

bool txs_refuse_full_disk(GError **error);

/* The error for a system call that failed with this errno, while trying to do `what`. */
bool txs_fail_system(GError **error, int number, const char *what);

/* The problem document for an error of any domain. */
json_t *txs_problem_for(const GError *error);
