#include "server/jobs/policy.h"

/* However long an owner was away, they are at most this many seconds ahead of the others. */
#define MAX_CREDIT 2.0
/* Work gives way only to a lead of this many seconds, so that equals do not swap all the time. */
#define MIN_LEAD 0.05
/* Jobs estimated below this are all of a size, and may slip past one that waits for memory. */
#define QUICK_OPERATIONS (0.5 * TXS_OPERATIONS_PER_SECOND)
/* A job this many times smaller than its owner's running ones does not wait for them. */
#define SIZE_RATIO 10
/* Of a job's estimate, for the scratch space of each worker that joins a loop inside it. */
#define HELPER_MEMORY_SHARE (1.0 / 16)

static double standing(const txs_scheduled_job *entry)
{
    return MAX(*entry->account, entry->lane->clock - MAX_CREDIT);
}

void txs_policy_charge(txs_scheduled_job *entry, double seconds)
{
    entry->seconds += seconds;
    *entry->account = standing(entry) + seconds;
    entry->lane->clock = MAX(entry->lane->clock, *entry->account);
}

static double lead(const txs_scheduled_job *entry, const txs_scheduled_job *rival)
{
    return entry->account == rival->account ? rival->seconds - entry->seconds
                                            : standing(rival) - standing(entry);
}

static bool goes_before(const txs_scheduled_job *entry, const txs_scheduled_job *rival)
{
    return rival == NULL || lead(entry, rival) > 0;
}

static double size_of(const txs_scheduled_job *entry)
{
    return MAX(entry->submission.cost.operations, QUICK_OPERATIONS);
}

static bool is_quick(const txs_scheduled_job *entry)
{
    return size_of(entry) <= QUICK_OPERATIONS;
}

static double reserved(const txs_lane *lane, bool with_quick_jobs)
{
    double bytes = 0;
    for (const GList *link = lane->started.head; link != NULL; link = link->next) {
        const txs_scheduled_job *entry = link->data;
        if (with_quick_jobs || !is_quick(entry)) {
            bytes += entry->submission.cost.bytes * (double)(1 + entry->extra_tasks) + entry->grown;
        }
    }
    return bytes;
}

double txs_policy_reserved(const txs_scheduler *scheduler)
{
    return reserved(&scheduler->analyses, true) + reserved(&scheduler->imports, true);
}

/* A job accepted under a higher limit than today's runs when nothing else does. */
static bool fits(const txs_scheduled_job *entry, double taken, double limit)
{
    return taken == 0 || taken + entry->submission.cost.bytes <= limit;
}

static bool fits_beside_long_jobs(const txs_scheduled_job *entry, double taken_for_long)
{
    return is_quick(entry) || fits(entry, taken_for_long, entry->scheduler->long_limit);
}

/* Starting all of an owner's jobs at once would only make each of them late. */
static bool owner_has_room(const txs_scheduled_job *entry)
{
    size_t peers = 0;
    for (const GList *link = entry->lane->started.head; link != NULL; link = link->next) {
        const txs_scheduled_job *other = link->data;
        peers += other->account == entry->account && !other->remote &&
                 size_of(other) < SIZE_RATIO * size_of(entry);
    }
    return peers < entry->lane->workers;
}

static bool runs_here(const txs_lane *lane, bool only_suspects)
{
    for (const GList *link = lane->started.head; link != NULL; link = link->next) {
        const txs_scheduled_job *entry = link->data;
        if (!entry->remote && (entry->submission.alone || !only_suspects)) {
            return true;
        }
    }
    return false;
}

typedef struct {
    txs_scheduled_job *ready;   /* the queued job to start next */
    txs_scheduled_job *starved; /* the first that lacks only memory */
} queue_head;

static queue_head survey_queue(const txs_scheduler *scheduler, const txs_lane *lane)
{
    queue_head head = {0};
    bool of_imports = lane == &scheduler->imports;
    bool suspect_imports = runs_here(&scheduler->imports, true);
    if (!of_imports && (suspect_imports || runs_here(lane, true))) {
        return head;
    }
    bool import_starves =
        !of_imports && survey_queue(scheduler, &scheduler->imports).starved != NULL;
    double taken = (double)txs_memory_get(scheduler->budget).taken;
    double taken_for_long = reserved(lane, false);
    for (const GList *link = lane->queued.head; link != NULL; link = link->next) {
        txs_scheduled_job *entry = link->data;
        if (entry->submission.alone) {
            bool may_start = !suspect_imports && !runs_here(&scheduler->analyses, false) &&
                             fits(entry, taken, scheduler->memory_limit);
            if (may_start || !of_imports) {
                return (queue_head){.ready = may_start ? entry : NULL};
            }
        } else if (owner_has_room(entry) && (!import_starves || is_quick(entry))) {
            bool has_memory = fits(entry, taken, scheduler->memory_limit) &&
                              fits_beside_long_jobs(entry, taken_for_long);
            txs_scheduled_job **best = has_memory ? &head.ready : &head.starved;
            *best = goes_before(entry, *best) ? entry : *best;
        }
    }
    /* Memory that comes free is kept for a starved job, unless lending it costs that job nothing.
     */
    if (head.ready != NULL && head.starved != NULL && !goes_before(head.ready, head.starved) &&
        !(is_quick(head.ready) && !fits_beside_long_jobs(head.starved, taken_for_long))) {
        head.ready = NULL;
    }
    return head;
}

size_t txs_policy_bytes(const txs_scheduled_job *entry, const txs_offer *offer)
{
    return (size_t)(entry->submission.cost.bytes *
                    (offer == NULL || offer->of_tasks ? 1 : HELPER_MEMORY_SHARE));
}

static txs_offer *open_offer(const txs_scheduled_job *entry, bool may_add_task, double taken)
{
    txs_scheduler *scheduler = entry->scheduler;
    bool may_add_helper =
        !g_atomic_int_get(&scheduler->helpers_yield) &&
        taken + HELPER_MEMORY_SHARE * entry->submission.cost.bytes <= scheduler->memory_limit;
    for (const GList *link = entry->offers.head; link != NULL; link = link->next) {
        txs_offer *offer = link->data;
        if (offer->helpers + 1 < entry->lane->workers &&
            (offer->of_tasks ? may_add_task : may_add_helper) &&
            txs_loop_remaining(offer->loop) > 0) {
            return offer;
        }
    }
    return NULL;
}

static const txs_scheduled_job *first_starved(const txs_scheduler *scheduler)
{
    const txs_scheduled_job *import = survey_queue(scheduler, &scheduler->imports).starved;
    return import != NULL ? import : survey_queue(scheduler, &scheduler->analyses).starved;
}

static bool memory_is_short(const txs_scheduler *scheduler)
{
    return txs_memory_get(scheduler->budget).waiting > 0 || first_starved(scheduler) != NULL;
}

size_t txs_policy_earmark(const txs_scheduler *scheduler)
{
    const txs_scheduled_job *starved = first_starved(scheduler);
    return starved != NULL &&
                   fits(starved, txs_policy_reserved(scheduler), scheduler->memory_limit) &&
                   fits_beside_long_jobs(starved, reserved(starved->lane, false))
               ? (size_t)starved->submission.cost.bytes
               : 0;
}

txs_assignment txs_policy_next(txs_scheduler *scheduler, txs_lane *lane)
{
    queue_head head = survey_queue(scheduler, lane);
    double taken = (double)txs_memory_get(scheduler->budget).taken;
    bool is_short = memory_is_short(scheduler);
    txs_assignment best = {0};
    for (const GList *link = lane->started.head; link != NULL; link = link->next) {
        txs_scheduled_job *entry = link->data;
        if (!goes_before(entry, best.entry)) {
            continue;
        }
        if (entry->paused.length > 0) {
            best = (txs_assignment){entry, NULL};
            continue;
        }
        bool may_add_task = !is_short && fits(entry, taken, scheduler->long_limit);
        txs_offer *offer = open_offer(entry, may_add_task, taken);
        if (offer != NULL) {
            best = (txs_assignment){entry, offer};
        }
    }
    if (head.ready != NULL && goes_before(head.ready, best.entry)) {
        best = (txs_assignment){head.ready, NULL};
    }
    return best;
}

bool txs_policy_should_give_way(txs_scheduled_job *entry)
{
    txs_scheduled_job *rival = txs_policy_next(entry->scheduler, entry->lane).entry;
    return rival != NULL && lead(rival, entry) > MIN_LEAD;
}

bool txs_policy_should_shed_task(txs_scheduled_job *entry)
{
    return memory_is_short(entry->scheduler);
}
