/* Threads taking, lending and giving up workers. */
#include "server/jobs/state.h"

/* A working thread asks this often whether it should give way. */
#define QUANTUM_MICROSECONDS 5000

static _Thread_local txs_seat *own_seat;

static void take_worker(txs_seat *seat)
{
    seat->working = true;
    seat->charged = g_get_monotonic_time();
    seat->entry->lane->busy++;
}

static void charge(txs_seat *seat)
{
    gint64 now = g_get_monotonic_time();
    txs_policy_charge(seat->entry, (double)(now - seat->charged) / G_USEC_PER_SEC);
    seat->charged = now;
}

static void return_worker(txs_seat *seat)
{
    charge(seat);
    seat->working = false;
    seat->entry->lane->busy--;
}

static void resume(txs_seat *seat)
{
    take_worker(seat);
    g_cond_signal(&seat->wake);
}

/* A stopping job only unwinds, so it does not wait its turn. */
static void ask_for_worker(txs_seat *seat)
{
    if (g_atomic_int_get(&seat->entry->stopping)) {
        resume(seat);
    } else {
        g_queue_push_tail(&seat->entry->paused, seat);
    }
}

static void wait_for_worker(txs_seat *seat)
{
    txs_scheduler *scheduler = seat->entry->scheduler;
    txs_dispatch(scheduler);
    while (!seat->working) {
        g_cond_wait(&seat->wake, &scheduler->mutex);
    }
}

static void call_thread(txs_entry *entry, txs_offer *offer)
{
    txs_scheduler *scheduler = entry->scheduler;
    txs_seat *seat = g_new0(txs_seat, 1);
    seat->entry = entry;
    seat->offer = offer;
    g_cond_init(&seat->wake);
    take_worker(seat);
    g_queue_push_tail(&scheduler->calls, seat);
    if (scheduler->waking < scheduler->calls.length) {
        scheduler->waking++;
        g_thread_pool_push(scheduler->threads, scheduler, NULL);
    }
}

static void vacate(txs_seat *seat)
{
    txs_offer *offer = seat->offer;
    return_worker(seat);
    if (offer != NULL) {
        seat->entry->extra_tasks -= offer->of_tasks;
        if (--offer->helpers == 0 && offer->awaited) {
            ask_for_worker(offer->host);
        }
    }
    g_cond_clear(&seat->wake);
    g_free(seat);
}

static void grant(txs_claim claim)
{
    txs_entry *entry = claim.entry;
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
}

static void fill_lane(txs_scheduler *scheduler, txs_lane *lane)
{
    while (scheduler->running && lane->busy < lane->workers) {
        txs_claim claim = txs_policy_next(scheduler, lane);
        if (claim.entry == NULL) {
            return;
        }
        grant(claim);
    }
}

void txs_dispatch(txs_scheduler *scheduler)
{
    fill_lane(scheduler, &scheduler->imports);
    fill_lane(scheduler, &scheduler->analyses);
}

void txs_entry_stop(txs_entry *entry)
{
    g_atomic_int_set(&entry->stopping, true);
    while (entry->paused.length > 0) {
        resume(g_queue_pop_head(&entry->paused));
    }
}

static bool should_leave(const txs_seat *seat)
{
    if (!seat->offer->of_tasks) {
        return false;
    }
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&seat->entry->scheduler->mutex);
    return txs_policy_should_shed_task(seat->entry);
}

static void occupy(txs_seat *seat)
{
    own_seat = seat;
    if (seat->offer == NULL) {
        txs_entry_run(seat->entry);
    } else {
        while (txs_loop_step(seat->offer->loop) && !should_leave(seat)) {
        }
    }
    own_seat = NULL;
}

void txs_answer_calls(void *unused, void *data)
{
    (void)unused;
    txs_scheduler *scheduler = data;
    g_mutex_lock(&scheduler->mutex);
    while (scheduler->calls.length > 0) {
        txs_seat *seat = g_queue_pop_head(&scheduler->calls);
        txs_entry *ended = seat->offer == NULL ? seat->entry : NULL;
        scheduler->waking--;
        g_mutex_unlock(&scheduler->mutex);
        occupy(seat);
        g_mutex_lock(&scheduler->mutex);
        vacate(seat);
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

bool txs_seat_checkpoint(txs_entry *entry)
{
    txs_seat *seat = own_seat;
    if (seat != NULL && seat->working &&
        g_get_monotonic_time() - seat->charged >= QUANTUM_MICROSECONDS) {
        g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&entry->scheduler->mutex);
        charge(seat);
        if (txs_policy_should_give_way(entry)) {
            return_worker(seat);
            ask_for_worker(seat);
            wait_for_worker(seat);
        }
    }
    return !g_atomic_int_get(&entry->stopping);
}

/* A short loop does not wait for helpers that have not even woken. */
static void withdraw_calls(txs_scheduler *scheduler, const txs_offer *offer)
{
    for (GList *link = scheduler->calls.head, *next; link != NULL; link = next) {
        next = link->next;
        txs_seat *seat = link->data;
        if (seat->offer == offer) {
            g_queue_delete_link(&scheduler->calls, link);
            vacate(seat);
        }
    }
}

void txs_seat_share(txs_loop *loop, bool of_tasks)
{
    txs_seat *seat = own_seat;
    txs_entry *entry = seat->entry;
    txs_scheduler *scheduler = entry->scheduler;
    txs_offer offer = {.loop = loop, .host = seat, .of_tasks = of_tasks};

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
        return_worker(seat);
    }
    wait_for_worker(seat);
    g_mutex_unlock(&scheduler->mutex);
}

void txs_seat_set_remote(bool remote)
{
    txs_seat *seat = own_seat;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&seat->entry->scheduler->mutex);
    seat->entry->remote = remote;
    if (remote) {
        return_worker(seat);
        txs_dispatch(seat->entry->scheduler);
    } else {
        ask_for_worker(seat);
        wait_for_worker(seat);
    }
}
