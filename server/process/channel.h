/* The messages between the daemon and a job's process, over a pair of sockets.
 *
 * A channel joins one thread on each side. The daemon's makes a call, and serves what the other
 * sends until the call ends with TXS_DONE or TXS_FAILED. */
#pragma once

#include "core/base/error.h"

#include <stdint.h>

typedef enum {
    /* On the process's standard input: a new channel, as the `file`. */
    TXS_CHANNEL,

    /* Calls. */
    TXS_PLAN,   /* the spec, for `count` workers and a memory limit of `number`; gives the tasks */
    TXS_TASK,   /* runs the task `number`, whose output stays in the process */
    TXS_OUTPUT, /* the output of the task `number`, which ran elsewhere */
    TXS_MERGE,
    TXS_WRITE,  /* sends the result as TXS_TEXT */
    TXS_HELP,   /* works on the loop `number` for a moment; gives whether more is left */
    TXS_FINISH, /* frees the job, and the heap if that is over `number` bytes */

    /* Questions, which the daemon answers with TXS_DONE or TXS_FAILED. */
    TXS_CHECKPOINT,
    TXS_OPEN_STUDY,
    TXS_OPEN_FIT,

    /* News, which has no answer. */
    TXS_OFFER, /* the loop `number`, with `count` iterations left */
    TXS_WITHDRAW,
    TXS_TEXT,
    TXS_STATE,
    TXS_STUDY,

    TXS_DONE,
    TXS_FAILED,
} txs_message_kind;

typedef struct {
    txs_message_kind kind;
    uint64_t number;
    uint64_t count;
    double progress; /* the fraction of the call that was done since the last message */
    GBytes *content; /* or NULL */
    int file;        /* a descriptor, or 0 */
} txs_message;

void txs_message_clear(txs_message *message);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_message, txs_message_clear)

/* Both are false once the other side is gone. The first borrows the content and the file. */
bool txs_channel_send(int channel, txs_message message);
bool txs_channel_receive(int channel, txs_message *message);

/* Sends TXS_FAILED with the error or, if that is NULL, the message as TXS_DONE. */
bool txs_channel_answer(int channel, txs_message message, const GError *error);
