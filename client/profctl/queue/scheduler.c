#include "client/profctl/queue/scheduler.h"

#include <stdlib.h>

#include "common/base/alloc.h"

/* Each reservation reads the whole plan. Slurm's bf_resolution coarsens it for the same reason. */
#define MOST_ENDS_IN_DEEP_PLAN 128

/* Each supply on which a demand draws, with the amount. */
#define FOREACH_DRAW(supply, amount, scheduler, partition, demand)                                 \
    for (struct draw draw_ = {0}; next_draw(scheduler, partition, demand, &draw_) &&               \
                                  ((supply) = draw_.from, (amount) = draw_.size, true);)

struct draw {
    size_t position;
    struct supply *from;
    double size;
};

static inline bool next_draw(const struct scheduler *scheduler, uint32_t number,
                             const struct demand *demand, struct draw *draw) {
    const struct partition *partition = &scheduler->machine->partitions[number];

    while (draw->position < partition->n_pools * N_RESOURCES) {
        size_t pool = partition->pools[draw->position / N_RESOURCES];
        size_t kind = draw->position++ % N_RESOURCES;

        draw->from = &scheduler->supplies[pool * N_RESOURCES + kind];
        draw->size = demand->amounts[kind];
        if (draw->size > 0 && draw->from->free_now < INFINITY)
            return true;
    }
    return false;
}

static size_t count_supplies(const struct scheduler *scheduler) {
    return scheduler->machine->n_pools * N_RESOURCES;
}

void scheduler_init(struct scheduler *scheduler, const struct machine *machine, size_t depth) {
    *scheduler = (struct scheduler){machine, depth};
    scheduler->n_reserved = xcalloc(machine->n_partitions, sizeof *scheduler->n_reserved);
    scheduler->supplies = xcalloc(count_supplies(scheduler), sizeof *scheduler->supplies);
    for (size_t i = 0; i < count_supplies(scheduler); i++)
        scheduler->supplies[i] =
            (struct supply){machine->pools[i / N_RESOURCES].capacity[i % N_RESOURCES],
                            depth > DEPTH_EASY ? MOST_ENDS_IN_DEEP_PLAN : SIZE_MAX};
}

void scheduler_done(struct scheduler *scheduler) {
    for (size_t i = 0; scheduler->supplies && i < count_supplies(scheduler); i++)
        supply_done(&scheduler->supplies[i]);
    free(scheduler->supplies);
    free(scheduler->n_reserved);
    waiting_done(&scheduler->waiting);
    heap_done(&scheduler->running);
    heap_done(&scheduler->fitting);
    heap_done(&scheduler->unreserved);
}

static void run(struct scheduler *scheduler, struct queue_job *job) {
    struct supply *supply;
    double amount;

    FOREACH_DRAW (supply, amount, scheduler, job->partition, &job->demand)
        supply_take(supply, amount, job->started_at, job->started_at + job->demand.limit_s);
    heap_push(&scheduler->running, (struct heap_item){job->started_at + job->run_s, job});
}

void scheduler_add(struct scheduler *scheduler, struct queue_job *job) {
    if (known(job->started_at))
        run(scheduler, job);
    else
        waiting_add(&scheduler->waiting, job);
}

double scheduler_next_end(const struct scheduler *scheduler) {
    return scheduler->running.count > 0 ? scheduler->running.items[0].key : INFINITY;
}

struct queue_job *scheduler_reap(struct scheduler *scheduler, double now) {
    struct supply *supply;
    double amount;

    if (scheduler->running.count == 0 || scheduler_next_end(scheduler) > now)
        return NULL;

    struct queue_job *job = heap_pop(&scheduler->running).job;
    FOREACH_DRAW (supply, amount, scheduler, job->partition, &job->demand)
        supply_give_back(supply, amount, job->started_at + job->demand.limit_s);
    return job;
}

static bool fits_now(void *context, uint32_t partition, const struct demand *demand) {
    const struct scheduler *scheduler = context;
    struct supply *supply;
    double amount;

    FOREACH_DRAW (supply, amount, scheduler, partition, demand)
        if (!supply_has_now(supply, amount, scheduler->now + demand->limit_s))
            return false;
    return true;
}

static void reserve(struct scheduler *scheduler, const struct queue_job *job) {
    double from = scheduler->now, limit_s = job->demand.limit_s, amount;
    struct supply *supply;
    const struct supply *last_to_delay = NULL;

    /* Until all the supplies agree. */
    for (bool is_settled = false; !is_settled;) {
        is_settled = true;
        FOREACH_DRAW (supply, amount, scheduler, job->partition, &job->demand) {
            if (supply == last_to_delay)
                continue;

            double found = supply_find(supply, amount, scheduler->now, from, limit_s);
            if (found > from) {
                from = found;
                last_to_delay = supply;
                is_settled = false;
            }
        }
    }
    FOREACH_DRAW (supply, amount, scheduler, job->partition, &job->demand)
        supply_reserve(supply, amount, from, from + limit_s);
}

static void offer(struct heap *heap, struct group *group, struct queue_job *job) {
    if (job)
        heap_push(heap, (struct heap_item){job->rank, job, group});
}

/* Takes the next job in order that has had no turn, if it is not after `last`, and gives it a
 * reservation unless it is `last`. Returns whether it made one. */
static bool reserve_before(struct scheduler *scheduler, const struct heap_item *last) {
    struct heap *heap = &scheduler->unreserved;

    while (heap->count > 0 && !heap_item_precedes(last, &heap->items[0])) {
        struct heap_item next = heap_pop(heap);
        size_t *n_reserved = &scheduler->n_reserved[next.job->partition];

        if (*n_reserved == scheduler->depth)
            continue;
        offer(heap, next.context, group_find(next.context, next.job, NULL, NULL));
        if (next.job != last->job) {
            reserve(scheduler, next.job);
            ++*n_reserved;
            return true;
        }
    }
    return false;
}

/* Reservations are the costly part, so they are made only while some job behind them still fits. */
void scheduler_pass(struct scheduler *scheduler, double now,
                    void (*started)(void *context, const struct queue_job *job), void *context) {
    struct waiting *waiting = &scheduler->waiting;
    struct heap *fitting = &scheduler->fitting;

    scheduler->now = now;
    for (size_t i = 0; i < waiting->n_groups; i++)
        offer(fitting, &waiting->groups[i],
              group_find(&waiting->groups[i], NULL, fits_now, scheduler));
    if (fitting->count == 0)
        return;
    for (size_t i = 0; i < waiting->n_groups; i++)
        offer(&scheduler->unreserved, &waiting->groups[i], waiting->groups[i].first);

    while (fitting->count > 0) {
        struct heap_item first = fitting->items[0];
        bool fits = fits_now(scheduler, first.job->partition, &first.job->demand);

        if (fits && reserve_before(scheduler, &first))
            continue;
        if (fits) {
            waiting_remove(waiting, first.context, first.job);
            first.job->started_at = now;
            run(scheduler, first.job);
            if (started)
                started(context, first.job);
        }
        heap_pop(fitting);
        offer(fitting, first.context, group_find(first.context, first.job, fits_now, scheduler));
    }

    scheduler->unreserved.count = 0;
    memset(scheduler->n_reserved, 0, scheduler->machine->n_partitions * sizeof(size_t));
    for (size_t i = 0; i < count_supplies(scheduler); i++)
        supply_drop_plan(&scheduler->supplies[i]);
    waiting_tidy(waiting);
}
