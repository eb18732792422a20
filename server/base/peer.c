#include "server/base/peer.h"

#include "server/base/lock.h"

#include <netinet/in.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

bool txs_address_is_loopback(GInetAddress *address)
{
    struct in6_addr bytes = {0};
    memcpy(&bytes, g_inet_address_to_bytes(address), g_inet_address_get_native_size(address));
    return g_inet_address_get_is_loopback(address) ||
           (IN6_IS_ADDR_V4MAPPED(&bytes) && bytes.s6_addr[12] == IN_LOOPBACKNET);
}

/* A client that has closed and one that has only finished sending look the same until they are
 * sent something: the first then resets the connection, and the second never reads a byte that came
 * out of band. A second such byte would push the first into the reply, so the option SO_OOBINLINE,
 * which means nothing once input has ended, marks the sockets that have had theirs. */
static void probe(int socket)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    TXS_LOCKED(&mutex);
    int probed = 0;
    socklen_t size = sizeof probed;
    if (getsockopt(socket, SOL_SOCKET, SO_OOBINLINE, &probed, &size) == 0 && !probed) {
        probed = send(socket, "\n", 1, MSG_OOB | MSG_DONTWAIT | MSG_NOSIGNAL) == 1;
        setsockopt(socket, SOL_SOCKET, SO_OOBINLINE, &probed, size);
    }
}

bool txs_peer_has_left(int socket)
{
    struct pollfd peer = {.fd = socket, .events = POLLRDHUP};
    if (poll(&peer, 1, 0) > 0 && peer.revents == POLLRDHUP) {
        probe(socket);
        poll(&peer, 1, 0);
    }
    return (peer.revents & (POLLERR | POLLHUP)) != 0;
}
