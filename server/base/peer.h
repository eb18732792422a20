/* The other end of a connection. */
#pragma once

#include <gio/gio.h>
#include <stdbool.h>

/* Also true of 127.0.0.1 as a socket for IPv6 reports it, ::ffff:127.0.0.1. */
bool txs_address_is_loopback(GInetAddress *address);

/* Whether nobody will read a reply. A client that has only finished sending has not left. It may
 * take a second call to tell. Thread-safe. */
bool txs_peer_has_left(int socket);
