/* The files of the front end, which are compiled in. */
#pragma once

#include "server/http/request.h"

/* `known_tag` is the request's If-None-Match, or NULL. */
bool txs_front_end_reply(txs_request *request, const char *path, const char *known_tag,
                         GError **error);
