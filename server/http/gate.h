/* Counts what is under way: per client, to limit it, and in all, for a clean stop. Thread-safe. */
#pragma once

#include "core/base/error.h"

#include <stdatomic.h>

typedef enum {
    TXS_STAGE_HANDLER, /* until its handler returns, a request may use every part of the service */
    TXS_STAGE_REPLY,   /* until its reply is queued, its connection may be suspended */
    TXS_STAGE_SENDING, /* until the reply has gone out */
    TXS_NUM_STAGES,
} txs_stage;

typedef enum {
    TXS_UPLOADS, /* not yet stored */
    TXS_REPLIES, /* not yet read */
    TXS_NUM_SPOOL_KINDS,
} txs_spool_kind;

typedef struct txs_gate txs_gate;

txs_gate *txs_gate_new(size_t requests_per_client);
void txs_gate_free(txs_gate *gate);

/* Counts an open request of a client, or refuses one too many. */
bool txs_gate_admit(txs_gate *gate, const char *client, GError **error);

/* Counts bytes that lie on the disk for a client. Returns its total of that kind. */
size_t txs_gate_add_bytes(txs_gate *gate, const char *client, txs_spool_kind kind, size_t bytes);

/* Ends a request that was admitted, and that added these bytes. */
void txs_gate_dismiss(txs_gate *gate, const char *client, const size_t bytes[TXS_NUM_SPOOL_KINDS]);

/* Begins all stages of a request, unless the gate has closed. Each is ended on its own. */
bool txs_gate_enter(txs_gate *gate);
/* Begins the handler's stage once more, unless the gate has closed. */
bool txs_gate_enter_again(txs_gate *gate);
void txs_gate_leave(txs_gate *gate, txs_stage stage);

void txs_gate_close(txs_gate *gate);
const atomic_bool *txs_gate_closed(const txs_gate *gate);

/* Waits until no request is in the stage; at most `seconds`, unless that is 0. */
void txs_gate_drain(txs_gate *gate, txs_stage stage, int seconds);
