#include "server/http/listener.h"

#include "server/base/peer.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>

GInetAddress *txs_listener_address(const txs_settings *settings, GError **error)
{
    const char *host = settings->host;
    g_autoptr(GInetAddress) address = strcmp(host, "localhost") == 0
                                          ? g_inet_address_new_loopback(G_SOCKET_FAMILY_IPV4)
                                          : g_inet_address_new_from_string(host);
    if (address == NULL) {
        txs_fail(error, TXS_ERROR_INVALID,
                 "--host takes an IP address of this machine, or localhost, not \"%s\".", host);
    } else if (!txs_address_is_loopback(address) && settings->tls_cert == NULL &&
               !settings->allow_plain_http) {
        txs_fail(error, TXS_ERROR_INVALID,
                 "On %s, tokens and data would cross the network unencrypted. Give --tls-cert and "
                 "--tls-key, or --allow-plain-http if something else protects the connection.",
                 host);
    }
    return *error == NULL ? g_steal_pointer(&address) : NULL;
}

int txs_listener_open(const txs_settings *settings, char **url, GError **error)
{
    g_autoptr(GInetAddress) address = txs_listener_address(settings, error);
    g_autoptr(GSocket) listener =
        address != NULL ? g_socket_new(g_inet_address_get_family(address), G_SOCKET_TYPE_STREAM,
                                       G_SOCKET_PROTOCOL_TCP, error)
                        : NULL;
    if (listener == NULL) {
        return -1;
    }
    g_autoptr(GSocketAddress) wanted = g_inet_socket_address_new(address, (guint16)settings->port);
    g_socket_set_listen_backlog(listener, SOMAXCONN);
    g_autoptr(GSocketAddress) bound =
        g_socket_bind(listener, wanted, TRUE, error) && g_socket_listen(listener, error)
            ? g_socket_get_local_address(listener, error)
            : NULL;
    if (bound == NULL) {
        g_prefix_error(error, "Cannot listen; try another --port or --host. ");
        return -1;
    }
    g_autofree char *place = g_socket_connectable_to_string(G_SOCKET_CONNECTABLE(bound));
    *url = g_strconcat(settings->tls_cert != NULL ? "https://" : "http://", place, NULL);
    return fcntl(g_socket_get_fd(listener), F_DUPFD_CLOEXEC, 0);
}
