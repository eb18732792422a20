/* The scheduler's private state, for these files, each of which uses only those after it:
 * scheduler.c (arrivals and ends), stages.c (plan, tasks, merge), threads.c (threads and loops) and
 * policy.c (who goes next).
 *
 * A worker is a permit to compute, not a thread. Each started job has a thread that takes it from
 * plan to merge, and offers its loops to helpers; its tasks are one such loop. A thread that gives
 * way keeps its stack and sleeps, so there can be more threads than workers.
 *
 * The scheduler's mutex guards all that changes here, and the functions of the last two expect it
 * held unless they say otherwise. */
#pragma once

#include "server/jobs/scheduler.h"

/* Analyses share one lane, and imports another. */
typedef struct {
    size_t workers;
    size_t busy;
    GQueue queued;        /* txs_scheduled_job, in the order of arrival */
    GQueue started;       /* txs_scheduled_job */
    GHashTable *accounts; /* owner -> double: the seconds of work that they were given */
    double clock;         /* the highest of those */
} txs_lane;

typedef struct {
    txs_scheduler *scheduler;
    txs_lane *lane;
    txs_submission submission; /* owns its id */
    const json_t *spec;        /* once it has started */
    GList link;                /* in one of the lane's queues */
    double *account;
    double seconds; /* of work given to this job */
    bool started;
    bool remote;        /* waiting for the cluster */
    bool cancelled;     /* by the user */
    int stopping;       /* atomic: cancelled, failed in a task, or shut down */
    size_t extra_tasks; /* running beside the first, each with memory of its own */
    double held;        /* of the budget, by all its threads */
    double grown;       /* the part of that beyond their estimates */
    GQueue paused;      /* txs_thread, waiting for a worker */
    GQueue offers;      /* txs_offer, outermost first */
} txs_scheduled_job;

/* A thread that works on a job. */
typedef struct txs_thread txs_thread;

/* A running loop that helpers may join. */
typedef struct {
    txs_loop *loop;
    txs_thread *host; /* of the thread that began it */
    bool of_tasks;
    size_t helpers; /* called or at work */
    bool awaited;   /* the host has run out of iterations, and sleeps */
} txs_offer;

struct txs_thread {
    txs_scheduled_job *entry;
    txs_offer *offer; /* NULL for the job's own thread */
    bool working;     /* holds a worker */
    gint64 charged;   /* when its time was last put on the account */
    GCond wake;
};

struct txs_scheduler {
    GMutex mutex;
    GCond emptied;
    bool running; /* between start and free */
    txs_memory_budget *budget;
    double memory_limit; /* for all jobs together */
    double long_limit;   /* for one job, and for the long ones together */
    txs_processes *processes;
    void (*run)(txs_scheduled_job *entry); /* a job's own thread; called without the mutex */
    int helpers_yield; /* atomic: other work waits for memory that they may hold */
    txs_lane analyses;
    txs_lane imports;
    GHashTable *entries; /* id -> txs_scheduled_job */
    GQueue calls;        /* txs_thread, with a worker and as yet no thread */
    size_t waking;       /* threads on their way to those */
    GThreadPool *threads;
    GThreadPool *sweeper; /* ends the jobs that were cancelled in the queue */
    struct txs_cluster *cluster;
};
