/* Scoped locking. The server uses POSIX mutexes because ThreadSanitizer cannot see GLib's. */
#pragma once

#include <glib.h>
#include <pthread.h>

static inline pthread_mutex_t *txs_lock(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

static inline void txs_unlock(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

/* Holds the mutex until the end of the block. */
#define TXS_LOCKED(mutex)                                                                          \
    __attribute__((cleanup(txs_unlock), unused)) pthread_mutex_t *held_lock = txs_lock(mutex)
