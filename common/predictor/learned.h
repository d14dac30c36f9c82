/* What the predictor keeps with each task and each user. */
#pragma once

#include "common/predictor/profile-set.h"
#include "common/predictor/rescale.h"

struct learned_task {
    struct task task;
    struct series series[N_QUANTITIES];
    double calibration[N_QUANTITIES]; /* what its own misses have added to its bounds */
    struct profile_set profiles;
    size_t merges_seen; /* of the fleet's classes */
    uint64_t puller;    /* the key of whoever last ran it on GPUs */
};

struct learned_user {
    struct user user;
    double calibration[N_QUANTITIES]; /* what the site's would not take of the user's misses */
};

static inline struct learned_task *learned_of(const struct task *task) {
    return CONTAINER_OF(task, struct learned_task, task);
}

static inline struct learned_user *learned_of_user(const struct user *user) {
    return CONTAINER_OF(user, struct learned_user, user);
}

/* Speeds up a question. A task that is one of thousands is in none of the processor's caches. */
void learned_prefetch(const struct task *task);
