#include "server/base/memory.h"

#include "server/base/lock.h"
#include "server/base/problem.h"

#include <malloc.h>

#define NAP_MICROSECONDS 10000
#define WORTH_TRIMMING ((size_t)8 << 20)

struct txs_memory_budget {
    size_t (*shrink)(void *cache, size_t room);
    void *cache;
    pthread_mutex_t mutex;
    txs_memory_state state;
    size_t earmarked;
    size_t freed; /* since the allocator last gave pages back */
};

size_t txs_memory_for_analyses(size_t limit)
{
    return limit - limit / 4;
}

size_t txs_memory_for_large(size_t limit)
{
    return limit - limit / 8;
}

txs_memory_budget *txs_memory_new(size_t limit)
{
    txs_memory_budget *budget = g_new0(txs_memory_budget, 1);
    budget->state.limit = limit;
    pthread_mutex_init(&budget->mutex, NULL);
    return budget;
}

void txs_memory_free(txs_memory_budget *budget)
{
    pthread_mutex_destroy(&budget->mutex);
    g_free(budget);
}

txs_memory_state txs_memory_get(txs_memory_budget *budget)
{
    TXS_LOCKED(&budget->mutex);
    return budget->state;
}

void txs_memory_set_cache(txs_memory_budget *budget, size_t (*shrink)(void *cache, size_t room),
                          void *cache)
{
    budget->shrink = shrink;
    budget->cache = cache;
}

void txs_memory_earmark(txs_memory_budget *budget, size_t bytes)
{
    TXS_LOCKED(&budget->mutex);
    budget->earmarked = bytes;
}

/* What one thread has freed stays in its own heap, where another cannot use it. */
static void make_room(txs_memory_budget *budget)
{
    txs_memory_state state = txs_memory_get(budget);
    size_t evicted =
        budget->shrink != NULL
            ? budget->shrink(budget->cache, state.limit - MIN(state.taken, state.limit))
            : 0;
    pthread_mutex_lock(&budget->mutex);
    budget->freed += evicted;
    bool trims = budget->freed >= WORTH_TRIMMING &&
                 (evicted > 0 || state.taken + budget->freed > state.limit / 2);
    budget->freed = trims ? 0 : budget->freed;
    pthread_mutex_unlock(&budget->mutex);
    if (trims) {
        malloc_trim(0);
    }
}

txs_memory_claim txs_memory_claim_of(txs_memory_budget *budget, size_t bytes)
{
    size_t limit = txs_memory_get(budget).limit;
    return bytes <= limit - txs_memory_for_analyses(limit) ? TXS_SMALL_REQUEST : TXS_LARGE_REQUEST;
}

bool txs_memory_try(txs_memory_budget *budget, size_t bytes, txs_memory_claim claim)
{
    pthread_mutex_lock(&budget->mutex);
    txs_memory_state *state = &budget->state;
    size_t kept = claim == TXS_JOB_MEMORY ? 0 : budget->earmarked;
    size_t ceiling = claim == TXS_SMALL_REQUEST ? state->limit : txs_memory_for_large(state->limit);
    bool granted =
        (claim == TXS_JOB_MEMORY && state->taken == 0) || state->taken + kept + bytes <= ceiling;
    state->taken += granted ? bytes : 0;
    pthread_mutex_unlock(&budget->mutex);
    if (granted) {
        make_room(budget);
    }
    return granted;
}

void txs_memory_charge(txs_memory_budget *budget, size_t bytes)
{
    pthread_mutex_lock(&budget->mutex);
    budget->state.taken += bytes;
    pthread_mutex_unlock(&budget->mutex);
    make_room(budget);
}

static void count_waiting(txs_memory_budget *budget, bool begins)
{
    TXS_LOCKED(&budget->mutex);
    budget->state.waiting = begins ? budget->state.waiting + 1 : budget->state.waiting - 1;
}

bool txs_memory_wait(txs_memory_budget *budget, size_t bytes, size_t seconds, txs_control control,
                     GError **error)
{
    gint64 deadline = g_get_monotonic_time() + (gint64)seconds * G_USEC_PER_SEC;
    count_waiting(budget, true);
    while (!txs_memory_try(budget, bytes, txs_memory_claim_of(budget, bytes)) &&
           txs_control_check(control, error) &&
           (g_get_monotonic_time() < deadline || txs_refuse_busy_memory(error))) {
        g_usleep(NAP_MICROSECONDS);
    }
    count_waiting(budget, false);
    return *error == NULL;
}

void txs_memory_give(txs_memory_budget *budget, size_t bytes)
{
    TXS_LOCKED(&budget->mutex);
    g_assert(bytes <= budget->state.taken);
    budget->state.taken -= bytes;
    budget->freed += bytes;
}

bool txs_refuse_busy_memory(GError **error)
{
    return txs_refuse(error, TXS_UNAVAILABLE,
                      "Other work is using the memory that this needs. Try again later.");
}
