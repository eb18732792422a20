#include "server/process/channel.h"

#include "server/process/error_codec.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct {
    uint64_t kind;
    uint64_t number;
    uint64_t count;
    double progress;
    uint64_t size;
} header;

typedef union {
    struct cmsghdr aligned;
    char bytes[CMSG_SPACE(sizeof(int))];
} file_slot;

void txs_message_clear(txs_message *message)
{
    g_clear_pointer(&message->content, g_bytes_unref);
    if (message->file > 0) {
        close(message->file);
    }
    message->file = 0;
}

/* A blocking socket moves less than it was asked to only after a signal, or past 2 GiB. */
static bool move_all(int channel, char *data, size_t size, bool sends)
{
    for (size_t done = 0; done < size;) {
        ssize_t count =
            TEMP_FAILURE_RETRY(sends ? send(channel, data + done, size - done, MSG_NOSIGNAL)
                                     : recv(channel, data + done, size - done, MSG_WAITALL));
        if (count <= 0) {
            return false;
        }
        done += (size_t)count;
    }
    return true;
}

bool txs_channel_send(int channel, txs_message message)
{
    size_t size = 0;
    const void *data = message.content != NULL ? g_bytes_get_data(message.content, &size) : NULL;
    header head = {message.kind, message.number, message.count, message.progress, size};
    file_slot slot = {0};
    struct msghdr packet = {.msg_iov = &(struct iovec){&head, sizeof head}, .msg_iovlen = 1};
    if (message.file > 0) {
        packet.msg_control = &slot;
        packet.msg_controllen = sizeof slot;
        slot.aligned = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
        memcpy(slot.bytes + CMSG_LEN(0), &message.file, sizeof(int));
    }
    return TEMP_FAILURE_RETRY(sendmsg(channel, &packet, MSG_NOSIGNAL)) == sizeof head &&
           move_all(channel, (char *)data, size, true);
}

bool txs_channel_receive(int channel, txs_message *message)
{
    header head;
    file_slot slot = {0};
    struct msghdr packet = {.msg_iov = &(struct iovec){&head, sizeof head},
                            .msg_iovlen = 1,
                            .msg_control = &slot,
                            .msg_controllen = sizeof slot};
    *message = (txs_message){0};
    if (TEMP_FAILURE_RETRY(recvmsg(channel, &packet, MSG_WAITALL | MSG_CMSG_CLOEXEC)) !=
        sizeof head) {
        return false;
    }
    *message =
        (txs_message){(txs_message_kind)head.kind, head.number, head.count, head.progress, NULL, 0};
    if (packet.msg_controllen > 0) {
        memcpy(&message->file, slot.bytes + CMSG_LEN(0), sizeof(int));
    }
    char *data = g_try_malloc(head.size + 1);
    if (data == NULL) {
        return false;
    }
    data[head.size] = '\0'; /* so that a text can be read in place */
    message->content = g_bytes_new_take(data, head.size);
    return move_all(channel, data, head.size, false);
}

bool txs_channel_answer(int channel, txs_message message, const GError *error)
{
    g_autoptr(GBytes) failure = error != NULL ? txs_error_encode(error) : NULL;
    message.kind = TXS_DONE;
    return txs_channel_send(channel, error == NULL ? message
                                                   : (txs_message){TXS_FAILED, .content = failure});
}
