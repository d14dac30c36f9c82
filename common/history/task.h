/* Everything that is kept about one task. */
#pragma once

#include "common/history/ids.h"
#include "common/predictor/profile.h"
#include "common/predictor/rescale.h"
#include "common/scoring/scoreboard.h"

#define TASK_RING_RUNS 64
#define TASK_EXTREMES 32
/* Each undeclared node is a class, so a task can meet thousands. The longest unused gives way. */
#define TASK_PROFILES 256

struct task {
    struct index_entry entry;
    uint64_t runs; /* of every outcome */
    double last_ended_at;
    bool has_untrusted; /* an ordinary user has shaped it, so it must not move what all share */
    struct run_ids ids;

    /* A sample is in one of these at most. Only limits look beyond the first. */
    union {
        struct {
            struct ring ring;      /* the latest runs that teach */
            struct ring unlearned; /* the latest that failed, or wait for the scheduler's record */
            struct ring extremes;  /* the longest and the largest of those that have left */
        };
        struct ring rings[3];
    };
    struct series series[N_QUANTITIES];
    double calibration[N_QUANTITIES]; /* what its own misses have added to its bounds */
    struct scorecard cards[N_QUANTITIES][N_PREDICTORS];

    struct profile *profiles;
    size_t n_profiles, profiles_capacity;
    size_t merges_seen; /* of the fleet's classes */
};

#define TASK_FOREACH_RING(ring, task)                                                              \
    for (__typeof__ (&(task)->rings[0])(ring) = (task)->rings;                                     \
         (ring) < (task)->rings + ELEMENTS((task)->rings); (ring)++)

struct task *task_new(const char *name);
void task_free(struct task *task);

static inline struct id_record task_find_id(const struct task *task, const char *id) {
    return ids_find(&task->ids, id_key(id));
}

/* Keeps only the ids from that stamp on, and learns again from their runs. Returns how many runs
 * that leaves, whether or not the ring has them. */
uint64_t task_keep_from(struct task *task, int64_t stamp);

/* Drops the task's runs whose ids are gone or forgotten. */
void task_prune_ring(const struct task *task, struct ring *ring);

/* Speeds up a question. A task that is one of thousands is in none of the processor's caches. */
void task_prefetch(const struct task *task);

/* NULL once the run has left all rings. */
struct sample *task_find_sample(const struct task *task, uint64_t id_key);

/* The profile that speaks for the class, if the task has run there. */
struct profile *task_profile_on(const struct task *task, const struct node_class *class);
struct profile *task_fullest_profile(const struct task *task);
struct profile *task_ensure_profile(struct task *task, struct node_class *class);

/* A `late` sample is older than others of the task. */
void task_add_sample(struct task *task, struct sample *sample, bool late);

/* Keeps a sample that is not to be learned from. */
void task_add_unlearned(struct task *task, struct sample *sample);

/* Most tasks run a few times and are never asked about, so profiles are made only when they are
 * needed, or can no longer be made from the ring. Due before anything else reads or changes them.
 */
void task_make_profiles(struct task *task);

/* Learns again without the run, if it was in the ring. */
void task_drop_sample(struct task *task, uint64_t id_key);

/* The same for a run of the ring, with another sample in its place. */
void task_exchange_sample(struct task *task, struct sample *sample);

/* Makes one profile of those whose classes have merged. */
void task_join_profiles(struct task *task);

/* These learn again from the ring, after one of its samples has changed. */
void task_relearn_series(struct task *task);
void task_relearn_profile(struct task *task, struct node_class *class, uint64_t older_runs);

/* How many of the class's runs the profile holds beyond those still in the ring. */
uint64_t task_older_runs(const struct task *task, const struct node_class *class);
