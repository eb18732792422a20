/* Errors. A GError in the TXS_ERROR domain has a code for programs, a sentence for people and,
 * for bad input, the list of every fault found. `error` arguments are never NULL. */
#pragma once

#include "core/base/diagnostic.h"

#include <stdbool.h>

#define TXS_ERROR (txs_error_quark())
GQuark txs_error_quark(void);

typedef enum {
    TXS_ERROR_INVALID,   /* the user's input is wrong, or cannot answer the question */
    TXS_ERROR_NOT_FOUND, /* an id names nothing that the caller may see */
    TXS_ERROR_CONFLICT,  /* the thing exists, but is in the wrong state */
    TXS_ERROR_LIMIT,     /* past a stated limit of size or memory */
    TXS_ERROR_CANCELLED,
    TXS_ERROR_CORRUPT, /* stored bytes are damaged, or from a newer version */
    TXS_ERROR_INTERNAL,
} txs_error_code;

#define TXS_MAX_FAULTS 100

/* Sets *error, unless it is already set. Returns false, for `return txs_fail(...)`. */
bool txs_fail(GError **error, txs_error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Adds a fault to *error, creating a TXS_ERROR_INVALID with the same sentence if it is unset.
 * Copies all strings. Faults past TXS_MAX_FAULTS are only counted. Returns false. */
bool txs_add_fault(GError **error, txs_place place, const char *code, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* The fault added last, for txs_recommend; borrowed, or NULL if it was only counted. */
txs_diagnostic *txs_last_fault(GError *error);

/* Recommends each of the NULL-terminated `choices` for the field of the fault added last. */
void txs_error_offer(GError *error, const char *const *choices);

/* Adds a fault for each finding from `refused` up, or else adds all to `notices`, which may be
 * NULL. */
bool txs_obey_findings(const GPtrArray *findings, txs_severity refused, GPtrArray *notices,
                       GError **error);

/* The listed faults (txs_diagnostic *), borrowed; NULL if there are none. */
const GPtrArray *txs_error_faults(const GError *error);

/* The number of faults found, listed or not. */
size_t txs_error_fault_count(const GError *error);

/* Moves every fault's field under `parent`, for a spec that stands inside another. */
void txs_error_nest_fields(GError *error, const char *parent);

/* Whether the error says that the input cannot answer the question. If so, moves its sentence to
 * *reason, in place of any that was there, and clears it. The caller frees the reason. */
bool txs_take_refusal(GError **error, char **reason);
