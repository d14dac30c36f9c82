/* A task's history: the ids of all its runs, and the runs that are kept in memory. */
#pragma once

#include "common/history/ids.h"
#include "common/history/ring.h"
#include "common/scoring/scoreboard.h"

#define TASK_RING_RUNS 64
#define TASK_EXTREMES 32

/* What common/model/paging.c keeps of a task that is in memory. */
struct residence {
    size_t bytes;
    bool was_used;     /* since eviction last passed it */
    bool is_on_disk;   /* just as it is now */
    bool is_leaving;   /* it is being written just as it is now */
    bool is_forgotten; /* it only hides an earlier self that may be on disk */
};

struct task {
    struct index_entry entry;
    struct residence residence;
    struct task_name *name; /* which `entry` points into */
    uint64_t runs;          /* of every outcome */
    double last_ended_at;
    /* An ordinary user has reported to it, so it must not move what all share. */
    bool has_untrusted;
    struct run_ids ids;

    /* A sample is in one of these at most. Only limits look beyond the first. */
    union {
        struct {
            struct ring ring;      /* the latest runs that are learned from */
            struct ring unlearned; /* the latest that failed, or wait for the scheduler's record */
            struct ring extremes;  /* the longest and the largest of those that have left */
        };
        struct ring rings[3];
    };
    struct scorecard cards[N_QUANTITIES][N_PREDICTORS];
};

#define TASK_FOREACH_RING(ring, task)                                                              \
    for (__typeof__ (&(task)->rings[0])(ring) = (task)->rings;                                     \
         (ring) < (task)->rings + ELEMENTS((task)->rings); (ring)++)

void task_init(struct task *task, const char *name);
void task_done(struct task *task);

/* Of the memory that it points to. */
size_t task_bytes(const struct task *task);

static inline struct id_record task_find_id(const struct task *task, const char *id) {
    return ids_find(&task->ids, id_key(id));
}

/* NULL once the run has left all rings. */
struct sample *task_find_sample(const struct task *task, uint64_t id_key);

/* Drops from the ring those of the task's runs whose ids are gone or forgotten. */
void task_prune_ring(const struct task *task, struct ring *ring);
