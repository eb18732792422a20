/* A request as its handler sees it: authenticated, allowed, and with its query and body checked. */
#pragma once

#include "server/service/service.h"
#include "server/store/blobs.h"
#include "server/store/tokens.h"

#include <stdatomic.h>

#define TXS_API_PREFIX "/api/v1"

/* For one reply, and for all that a user has yet to read. */
#define TXS_MAX_REPLY_BYTES ((size_t)4 << 30)

typedef struct txs_request txs_request;

/* Where a handler runs. The pools are apart, so that one kind of work never waits for another. */
typedef enum {
    TXS_POOL_STORE,    /* lists and short writes */
    TXS_POOL_BULK,     /* writes and deletions of any size */
    TXS_POOL_CHECK,    /* checks of job specs */
    TXS_POOL_VIEW,     /* previews, series and renderings */
    TXS_POOL_DESIGN,   /* design checks that are not in the cache */
    TXS_POOL_PASSWORD, /* Argon2id */
    TXS_NUM_POOLS,
    TXS_NO_POOL = TXS_NUM_POOLS, /* the HTTP thread: a few reads by key */
} txs_pool_name;

/* Sets the reply, or fails. */
typedef bool (*txs_handler)(txs_request *request, GError **error);

/* Stores what an awaited job made. */
typedef bool (*txs_output_keeper)(txs_request *request, const json_t *spec, txs_job_inputs inputs,
                                  txs_output *output, GError **error);

/* The content is what `writer` put into `spool`, or else `constant`, or else `blob`, or empty. */
typedef struct {
    unsigned status;
    const char *type;
    txs_spool *spool;
    txs_writer writer;
    GBytes *constant;
    txs_blob blob;
    GPtrArray *headers; /* name, value, name, value... */
} txs_reply;

struct txs_request {
    txs_service *service;
    txs_caller caller;   /* zeroed on a public route */
    txs_creator creator; /* the caller, with the request's Idempotency-Key */
    char *id;            /* the variable part of the path, or NULL */
    json_t *query;
    json_t *body;
    txs_spool *raw_body;
    size_t body_size;
    bool prefers_async;
    const char *source; /* the client's address, or TXS_HIDDEN_SOURCE if a proxy may hide it */
    int socket;
    const atomic_bool *stopping;

    /* Of memory: what the handler has reserved, and what the request has taken from the budget. */
    size_t reserved;
    size_t taken;
    bool short_of_memory; /* the handler failed for that, and is to run again */

    txs_reply reply;
    GError *error;
    unsigned retry_after; /* seconds, for a 429 or 503; 0 for the usual */

    /* The handler and each deferral hold the request. The last to let go calls `released`. */
    atomic_int holds;
    void (*released)(txs_request *request);
    txs_handler continuation;
    txs_pool_name continuation_pool;
    txs_output_keeper keep;
};

/* All return true, and take the reference to their content. */
bool txs_reply_json(txs_request *request, unsigned status, json_t *content);
bool txs_reply_bytes(txs_request *request, const char *type, GBytes *content);
/* For content that the program holds anyway. */
bool txs_reply_constant(txs_request *request, const char *type, GBytes *content);
bool txs_reply_blob(txs_request *request, const char *type, txs_blob content);
bool txs_reply_empty(txs_request *request);

/* Begins a reply of 200. The server finishes the writer, and handles its failure. */
txs_writer *txs_reply_writer(txs_request *request, const char *type);

size_t txs_reply_size(const txs_reply *reply);

/* Drops the status and the content. */
void txs_reply_clear(txs_reply *reply);

/* `{items, next}` from rows that have a `cursor`, with one more than the page if there is one. */
bool txs_reply_page(txs_request *request, json_t *rows);

/* Turns a reply of 200 into `status`, with the Location /api/v1/COLLECTION/ID. */
bool txs_reply_created(txs_request *request, unsigned status, const char *collection,
                       const char *id);

void txs_reply_header(txs_request *request, const char *name, const char *value);

#define TXS_JSON_TYPE "application/json"

/* The media type for a checked `format`. */
const char *txs_format_type(const json_t *object);

txs_page txs_request_page(const txs_request *request);

/* Cancels when the client leaves or the server stops, and reserves memory until the handler
 * returns. A handler that fails for want of free memory is run again once there is enough. */
txs_control txs_request_control(txs_request *request);

/* Delays the reply until txs_request_release is called, from any thread. `continuation` then runs
 * on the pool, unless the request's error was set meanwhile. */
void txs_request_defer(txs_request *request, txs_pool_name pool, txs_handler continuation);
void txs_request_release(void *request);

/* Goes on with `continuation` on the pool. Returns true. */
bool txs_request_move(txs_request *request, txs_pool_name pool, txs_handler continuation);

/* Runs a job for as long as the client waits. If it succeeds, `keep` gets its output on the job's
 * thread, and the request then goes on as in txs_request_move. */
bool txs_request_await(txs_request *request, const json_t *spec, txs_output_keeper keep,
                       txs_pool_name pool, txs_handler continuation, GError **error);
