/* Drops clients that send too slowly. libmicrohttpd's own timeout sees only silence, so a byte now
 * and then would hold a connection for ever. When there are too many connections, it also drops the
 * one that has been idle for longest. Thread-safe. */
#pragma once

#include "server/base/memory.h"
#include "server/base/settings.h"

/* For a request's line and headers, and as much again for sending a reply. */
#define TXS_CONNECTION_BYTES ((size_t)64 << 10)

typedef struct txs_watchdog txs_watchdog;
typedef struct txs_watch txs_watch;

txs_watchdog *txs_watchdog_new(const txs_settings *settings, txs_memory_budget *budget);
void txs_watchdog_free(txs_watchdog *watchdog);

/* --max-connections, or fewer if they would take much of the memory. */
size_t txs_watchdog_capacity(const txs_watchdog *watchdog);

/* The clock runs from now. Remove the watch before the socket is closed. */
txs_watch *txs_watchdog_add(txs_watchdog *watchdog, int socket);
void txs_watchdog_remove(txs_watchdog *watchdog, txs_watch *watch);

/* Shuts down the sockets whose time has run out. */
void txs_watchdog_tick(txs_watchdog *watchdog);

/* Gives the client the whole time again. */
void txs_watch_restart(txs_watch *watch);

/* Until the next restart, it serves a user and does not make way for a new connection. */
void txs_watch_protect(txs_watch *watch);

/* Gives a second for each KiB received, up to the whole time. */
void txs_watch_credit(txs_watch *watch, size_t bytes);

/* Stops the clock: it is the server's turn. */
void txs_watch_pause(txs_watch *watch);
