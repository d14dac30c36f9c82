/* The waiting jobs, kept so that the first to fit a gap is found without trying them all.
 *
 * A group has the jobs of one partition and about one width, as a treap in order of rank. Each job
 * knows the least demands beneath it, so a search passes over branches in which nothing can fit. */
#pragma once

#include "client/profctl/queue/job.h"
#include "common/base/intmap.h"

struct group {
    struct queue_job *root, *first;
    uint64_t key;
};

/* All zeros is empty. */
struct waiting {
    struct group *groups; /* none is empty after waiting_tidy() */
    size_t n_groups, capacity, n_jobs;
    struct intmap places; /* in `groups`, from 1, by key */
};

void waiting_done(struct waiting *waiting);

/* These two move the groups. */
void waiting_add(struct waiting *waiting, struct queue_job *job);
void waiting_tidy(struct waiting *waiting);

void waiting_remove(struct waiting *waiting, struct group *group, struct queue_job *job);

/* Gives every job a new rank. */
typedef double (*ranking)(void *context, const struct queue_job *job);
void waiting_rerank(struct waiting *waiting, ranking rank_of, void *context);

/* Whatever it accepts, it must also accept any smaller demand. */
typedef bool (*demand_test)(void *context, uint32_t partition, const struct demand *demand);

/* The first job after `previous` that passes the test, or NULL. Either of those may be NULL too. */
struct queue_job *group_find(const struct group *group, const struct queue_job *previous,
                             demand_test test, void *context);
