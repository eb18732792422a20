#include "server/jobs/threads.h"

#include "server/jobs/policy.h"

/* A working thread asks this often whether it should give way. */
#define QUANTUM_MICROSECONDS 5000

static _Thread_local txs_thread *own_thread;

void txs_entry_free(txs_scheduled_job *entry)
{
    g_free((char *)entry->submission.id);
    g_free(entry);
}

static void take_worker(txs_thread *thread)
{
    thread->working = true;
    thread->charged = g_get_monotonic_time();
    thread->entry->lane->busy++;
}

static void charge(txs_thread *thread)
{
    gint64 now = g_get_monotonic_time();
    txs_policy_charge(thread->entry, (double)(now - thread->charged) / G_USEC_PER_SEC);
    thread->charged = now;
}

static void return_worker(txs_thread *thread)
{
    charge(thread);
    thread->working = false;
    thread->entry->lane->busy--;
}

static void resume(txs_thread *thread)
{
    take_worker(thread);
    g_cond_signal(&thread->wake);
}

/* A stopping job only unwinds, so it does not wait its turn. */
static void ask_for_worker(txs_thread *thread)
{
    if (g_atomic_int_get(&thread->entry->stopping)) {
        resume(thread);
    } else {
        g_queue_push_tail(&thread->entry->paused, thread);
    }
}

static void wait_for_worker(txs_thread *thread)
{
    txs_scheduler *scheduler = thread->entry->scheduler;
    txs_dispatch(scheduler);
    while (!thread->working) {
        g_cond_wait(&thread->wake, &scheduler->mutex);
    }
}

static void call_thread(txs_scheduled_job *entry, txs_offer *offer)
{
    txs_scheduler *scheduler = entry->scheduler;
    txs_thread *thread = g_new0(txs_thread, 1);
    thread->entry = entry;
    thread->offer = offer;
    g_cond_init(&thread->wake);
    take_worker(thread);
    g_queue_push_tail(&scheduler->calls, thread);
    if (scheduler->waking < scheduler->calls.length) {
        scheduler->waking++;
        g_thread_pool_push(scheduler->threads, scheduler, NULL);
    }
}

static void vacate(txs_thread *thread)
{
    txs_offer *offer = thread->offer;
    return_worker(thread);
    size_t bytes =
        txs_policy_bytes(thread->entry, offer) + (offer == NULL ? (size_t)thread->entry->grown : 0);
    txs_memory_give(thread->entry->scheduler->budget, bytes);
    thread->entry->held -= (double)bytes;
    if (offer != NULL) {
        thread->entry->extra_tasks -= offer->of_tasks;
        if (--offer->helpers == 0 && offer->awaited) {
            ask_for_worker(offer->host);
        }
    }
    g_cond_clear(&thread->wake);
    g_free(thread);
}

/* False if a request took the memory first. */
static bool grant(txs_assignment claim)
{
    txs_scheduled_job *entry = claim.entry;
    if (!entry->started || claim.offer != NULL) {
        size_t bytes = txs_policy_bytes(entry, claim.offer);
        if (!txs_memory_try(entry->scheduler->budget, bytes, TXS_JOB_MEMORY)) {
            return false;
        }
        entry->held += (double)bytes;
    }
    if (!entry->started) {
        entry->started = true;
        g_queue_unlink(&entry->lane->queued, &entry->link);
        g_queue_push_tail_link(&entry->lane->started, &entry->link);
        call_thread(entry, NULL);
    } else if (claim.offer != NULL) {
        claim.offer->helpers++;
        entry->extra_tasks += claim.offer->of_tasks;
        call_thread(entry, claim.offer);
    } else {
        resume(g_queue_pop_head(&entry->paused));
    }
    return true;
}

static void fill_lane(txs_scheduler *scheduler, txs_lane *lane)
{
    while (scheduler->running && lane->busy < lane->workers) {
        txs_assignment claim = txs_policy_next(scheduler, lane);
        if (claim.entry == NULL || !grant(claim)) {
            return;
        }
    }
}

void txs_dispatch(txs_scheduler *scheduler)
{
    fill_lane(scheduler, &scheduler->imports);
    fill_lane(scheduler, &scheduler->analyses);
    size_t earmark = txs_policy_earmark(scheduler);
    txs_memory_earmark(scheduler->budget, earmark);
    g_atomic_int_set(&scheduler->helpers_yield,
                     earmark > 0 || txs_memory_get(scheduler->budget).waiting > 0);
}

void txs_entry_stop(txs_scheduled_job *entry)
{
    g_atomic_int_set(&entry->stopping, true);
    while (entry->paused.length > 0) {
        resume(g_queue_pop_head(&entry->paused));
    }
}

static bool should_leave(const txs_thread *thread)
{
    if (!thread->offer->of_tasks) {
        return g_atomic_int_get(&thread->entry->scheduler->helpers_yield);
    }
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&thread->entry->scheduler->mutex);
    return txs_policy_should_shed_task(thread->entry);
}

static void occupy(txs_thread *thread)
{
    own_thread = thread;
    if (thread->offer == NULL) {
        thread->entry->scheduler->run(thread->entry);
    } else {
        while (txs_loop_step(thread->offer->loop) && !should_leave(thread)) {
        }
    }
    own_thread = NULL;
}

void txs_answer_calls(void *unused, void *data)
{
    (void)unused;
    txs_scheduler *scheduler = data;
    g_mutex_lock(&scheduler->mutex);
    while (scheduler->calls.length > 0) {
        txs_thread *thread = g_queue_pop_head(&scheduler->calls);
        txs_scheduled_job *ended = thread->offer == NULL ? thread->entry : NULL;
        scheduler->waking--;
        g_mutex_unlock(&scheduler->mutex);
        occupy(thread);
        g_mutex_lock(&scheduler->mutex);
        vacate(thread);
        if (ended != NULL) {
            g_queue_unlink(&ended->lane->started, &ended->link);
            txs_entry_free(ended);
            g_cond_signal(&scheduler->emptied);
        }
        scheduler->waking++;
        txs_dispatch(scheduler);
    }
    scheduler->waking--;
    g_mutex_unlock(&scheduler->mutex);
}

bool txs_thread_checkpoint(txs_scheduled_job *entry)
{
    txs_thread *thread = own_thread;
    if (thread != NULL && thread->working &&
        g_get_monotonic_time() - thread->charged >= QUANTUM_MICROSECONDS) {
        g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&entry->scheduler->mutex);
        charge(thread);
        if (txs_policy_should_give_way(entry)) {
            return_worker(thread);
            ask_for_worker(thread);
            wait_for_worker(thread);
        }
    }
    return !g_atomic_int_get(&entry->stopping);
}

/* A short loop does not wait for helpers that have not even woken. */
static void withdraw_calls(txs_scheduler *scheduler, const txs_offer *offer)
{
    for (GList *link = scheduler->calls.head, *next; link != NULL; link = next) {
        next = link->next;
        txs_thread *thread = link->data;
        if (thread->offer == offer) {
            g_queue_delete_link(&scheduler->calls, link);
            vacate(thread);
        }
    }
}

void txs_thread_share(txs_loop *loop, bool of_tasks)
{
    txs_thread *thread = own_thread;
    txs_scheduled_job *entry = thread->entry;
    txs_scheduler *scheduler = entry->scheduler;
    txs_offer offer = {.loop = loop, .host = thread, .of_tasks = of_tasks};

    g_mutex_lock(&scheduler->mutex);
    g_queue_push_tail(&entry->offers, &offer);
    fill_lane(scheduler, entry->lane);
    g_mutex_unlock(&scheduler->mutex);

    while (txs_loop_step(loop)) {
    }

    g_mutex_lock(&scheduler->mutex);
    g_queue_remove(&entry->offers, &offer);
    withdraw_calls(scheduler, &offer);
    if (offer.helpers > 0) {
        offer.awaited = true;
        return_worker(thread);
    }
    wait_for_worker(thread);
    g_mutex_unlock(&scheduler->mutex);
}

void txs_thread_set_remote(bool remote)
{
    txs_thread *thread = own_thread;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&thread->entry->scheduler->mutex);
    thread->entry->remote = remote;
    if (remote) {
        return_worker(thread);
        txs_dispatch(thread->entry->scheduler);
    } else {
        ask_for_worker(thread);
        wait_for_worker(thread);
    }
}
