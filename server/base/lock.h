/* Scoped locking, with POSIX mutexes, which ThreadSanitizer sees without help. */
#pragma once

#include <glib.h>
#include <pthread.h>

typedef pthread_mutex_t *txs_held_lock;

static inline txs_held_lock txs_lock(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

static inline void txs_unlock(txs_held_lock *mutex)
{
    pthread_mutex_unlock(*mutex);
}

/* Holds the mutex until the end of the block. */
#define TXS_LOCKED(mutex)                                                                          \
    __attribute__((cleanup(txs_unlock), unused)) txs_held_lock held_lock = txs_lock(mutex)
