/* The table of routes. A test holds it to the OpenAPI document. */
#pragma once

#include "server/http/request.h"
#include "server/store/access.h"

/* Who may call a route, before the access to its object is checked. */
typedef enum {
    TXS_ANYONE,
    TXS_READERS, /* any token */
    TXS_WRITERS, /* a token that is not read-only */
    TXS_ADMINISTRATORS,
} txs_audience;

#define TXS_RAW_BODY "raw"

typedef struct {
    const char *method;
    const char *path; /* below /api/v1, with at most one variable part */
    txs_handler handler;
    txs_audience audience;
    txs_pool_name pool;
    /* The object that the variable part names, and the right to it that the caller needs. */
    txs_object_kind object;
    txs_right right;
    /* The names of schemas, or NULL for none. The body may also be TXS_RAW_BODY. */
    const char *query;
    const char *body;
    /* For a route that honours Idempotency-Key: replies with what the request made, whose id it
     * finds in the request. */
    txs_handler replay;
    /* The body's schema has branches, and the handler finds and applies the right one. */
    bool checks_body;
} txs_route;

/* Ends with a row that has no method. */
extern const txs_route txs_routes[];

/* Whether the path fits the route's. If so, and it has a variable part, the caller frees *id. */
bool txs_route_matches(const txs_route *route, const char *path, char **id);
