/* A backfilling scheduler on a simulated clock.
 *
 * It goes through the waiting jobs in order. One that fits now, for all of its limit, starts. The
 * first few of each partition that do not fit get reservations, which later jobs must respect. */
#pragma once

#include "client/profctl/queue/heap.h"
#include "client/profctl/queue/machine.h"
#include "client/profctl/queue/supply.h"
#include "client/profctl/queue/waiting.h"

/* Reservations in each partition. */
#define DEPTH_EASY 1
#define DEPTH_SLURM 100

struct scheduler {
    const struct machine *machine;
    size_t depth;

    double now;
    struct waiting waiting;
    struct heap running;     /* by the time of ending */
    struct supply *supplies; /* by pool, and then by resource */

    /* During a pass. The heaps have a job of each group. */
    struct heap fitting, unreserved;
    size_t *n_reserved; /* by partition */
};

/* The machine is borrowed. */
void scheduler_init(struct scheduler *scheduler, const struct machine *machine, size_t depth);
void scheduler_done(struct scheduler *scheduler);

/* The job is borrowed, and has been through machine_admit(). If it has started, it runs on. */
void scheduler_add(struct scheduler *scheduler, struct queue_job *job);

/* INFINITY if nothing runs. */
double scheduler_next_end(const struct scheduler *scheduler);

/* Removes and returns a job that has ended by then, or NULL. */
struct queue_job *scheduler_reap(struct scheduler *scheduler, double now);

/* Starts what can start, once the jobs that have ended by then have been reaped. `started` is told
 * of each, unless it is NULL. */
void scheduler_pass(struct scheduler *scheduler, double now,
                    void (*started)(void *context, const struct queue_job *job), void *context);
