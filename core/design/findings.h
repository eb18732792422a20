/* What a design can and cannot answer, in words. The design check prints these, and jobs obey. */
#pragma once

#include "core/base/error.h"

typedef enum {
    TXS_NOTE,
    TXS_WARNING,          /* a result carries it as a notice */
    TXS_BLOCKS_SELECTION, /* but not a counterfactual */
    TXS_BLOCKS_EFFECTS,
} txs_severity;

/* All but the message are static texts. */
typedef struct {
    txs_severity severity;
    const char *code;
    const char *field; /* of the request that can mend it, or NULL */
    char *message;
} txs_finding;

/* A list of txs_finding *. */
GPtrArray *txs_findings_new(void);

/* Does nothing if the list already says the same. */
void txs_findings_add(GPtrArray *findings, txs_severity severity, const char *code,
                      const char *field, const char *format, ...) G_GNUC_PRINTF(5, 6);

/* The first finding of at least this severity, or NULL. */
const txs_finding *txs_findings_worst(const GPtrArray *findings, txs_severity least);

/* Adds a fault for each finding from `refused` up, and a notice for each other one but the notes.
 * `notices` may be NULL. */
bool txs_findings_obey(const GPtrArray *findings, txs_severity refused, GPtrArray *notices,
                       GError **error);
