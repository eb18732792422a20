#include "server/http/front_end.h"

#include <gio/gio.h>
#include <string.h>

static const struct {
    const char *suffix;
    const char *type;
} types[] = {
    {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".svg", "image/svg+xml"},
    {".woff2", "font/woff2"},
    {".png", "image/png"},
    {".txt", "text/plain; charset=utf-8"},
    {"", "application/octet-stream"},
};

bool txs_front_end_reply(txs_request *request, const char *path, const char *known_tag,
                         GError **error)
{
    bool is_page = strcmp(path, "/") == 0;
    g_autofree char *name = g_strconcat("/web", is_page ? "/index.html" : path, NULL);
    g_autoptr(GBytes) content = g_resources_lookup_data(name, 0, NULL);
    if (content == NULL) {
        return txs_fail(error, TXS_ERROR_NOT_FOUND, "%s The API is under " TXS_API_PREFIX ".",
                        is_page ? "This build has no front end."
                                : "There is nothing at this path.");
    }
    size_t row = 0;
    while (!g_str_has_suffix(name, types[row].suffix)) {
        row++;
    }
    g_autofree char *tag =
        g_strdup_printf("\"%zx-%x\"", g_bytes_get_size(content), g_bytes_hash(content));
    txs_reply_header(request, "ETag", tag);
    txs_reply_header(request, "Cache-Control", "no-cache");
    /* libmicrohttpd sends no body with a 304. */
    txs_reply_constant(request, types[row].type, g_steal_pointer(&content));
    request->reply.status = known_tag != NULL && strstr(known_tag, tag) != NULL ? 304 : 200;
    return true;
}
