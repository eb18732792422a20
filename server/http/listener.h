/* The listening socket. */
#pragma once

#include "server/base/settings.h"

#include <gio/gio.h>

/* The address that the settings name. Refuses one beyond loopback, unless there is TLS or
 * --allow-plain-http. */
GInetAddress *txs_listener_address(const txs_settings *settings, GError **error);

/* Returns the socket, or -1. The caller frees `url`, which has the port that was really taken. */
int txs_listener_open(const txs_settings *settings, char **url, GError **error);
