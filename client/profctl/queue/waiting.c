#include "client/profctl/queue/waiting.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/hash.h"

/* A treap is only a few times as deep as the logarithm of its size. */
// NOLINTBEGIN(misc-no-recursion)

void waiting_done(struct waiting *waiting) {
    free(waiting->groups);
    intmap_done(&waiting->places);
}

static bool precedes(const struct queue_job *a, const struct queue_job *b) {
    return a->rank != b->rank ? a->rank < b->rank : a < b;
}

/* It decides only the shape of the tree. */
static uint64_t weight_of(const struct queue_job *job) {
    return hash_mix((uintptr_t)job);
}

static void lower(struct demand *least, const struct queue_job *branch) {
    if (!branch)
        return;
    for (enum resource kind = 0; kind < N_RESOURCES; kind++)
        least->amounts[kind] = lesser(least->amounts[kind], branch->least.amounts[kind]);
    least->limit_s = lesser(least->limit_s, branch->least.limit_s);
}

static struct queue_job *refresh(struct queue_job *job) {
    job->least = job->demand;
    lower(&job->least, job->before);
    lower(&job->least, job->after);
    return job;
}

static struct queue_job *insert(struct queue_job *root, struct queue_job *job) {
    if (!root)
        return refresh(job);

    bool goes_before = precedes(job, root);
    struct queue_job **branch = goes_before ? &root->before : &root->after;
    struct queue_job *top = *branch = insert(*branch, job);
    if (weight_of(top) <= weight_of(root))
        return refresh(root);

    struct queue_job **inner = goes_before ? &top->after : &top->before;
    *branch = *inner;
    *inner = refresh(root);
    return refresh(top);
}

static struct queue_job *join(struct queue_job *before, struct queue_job *after) {
    if (!before || !after)
        return before ? before : after;
    if (weight_of(before) > weight_of(after)) {
        before->after = join(before->after, after);
        return refresh(before);
    }
    after->before = join(before, after->before);
    return refresh(after);
}

static struct queue_job *without(struct queue_job *root, const struct queue_job *job) {
    if (root == job)
        return join(root->before, root->after);

    struct queue_job **branch = precedes(job, root) ? &root->before : &root->after;
    *branch = without(*branch, job);
    return refresh(root);
}

/* The least demands of a branch come from different jobs, and say little unless those are alike. */
static uint64_t key_of(const struct queue_job *job) {
    const double *amounts = job->demand.amounts;
    uint64_t shape = (uint64_t)ilogb(amounts[RESOURCE_CORES]) << 1 | (amounts[RESOURCE_GPUS] > 0);

    return (uint64_t)job->partition << 8 | shape;
}

static void group_add(struct group *group, struct queue_job *job) {
    job->before = job->after = NULL;
    group->root = insert(group->root, job);
    if (!group->first || precedes(job, group->first))
        group->first = job;
}

void waiting_add(struct waiting *waiting, struct queue_job *job) {
    uint64_t key = key_of(job), place = intmap_get(&waiting->places, key);

    if (place == 0) {
        place = ++waiting->n_groups;
        waiting->groups = xgrow(waiting->groups, &waiting->capacity, place, sizeof(struct group));
        waiting->groups[place - 1] = (struct group){.key = key};
        intmap_put(&waiting->places, key, place);
    }

    group_add(&waiting->groups[place - 1], job);
    waiting->n_jobs++;
}

void waiting_tidy(struct waiting *waiting) {
    for (size_t i = waiting->n_groups; i-- > 0;) {
        struct group *group = &waiting->groups[i];

        if (group->root)
            continue;
        intmap_remove(&waiting->places, group->key);
        *group = waiting->groups[--waiting->n_groups];
        if (i < waiting->n_groups)
            intmap_put(&waiting->places, group->key, i + 1);
    }
}

void waiting_remove(struct waiting *waiting, struct group *group, struct queue_job *job) {
    group->root = without(group->root, job);
    if (group->first == job)
        group->first = group_find(group, job, NULL, NULL);
    waiting->n_jobs--;
}

static void add_reranked(struct group *group, struct queue_job *root, ranking rank_of,
                         void *context) {
    while (root) {
        struct queue_job *job = root;

        root = job->after;
        add_reranked(group, job->before, rank_of, context);
        job->rank = rank_of(context, job);
        group_add(group, job);
    }
}

void waiting_rerank(struct waiting *waiting, ranking rank_of, void *context) {
    for (size_t i = 0; i < waiting->n_groups; i++) {
        struct group *group = &waiting->groups[i];

        group->first = NULL;
        add_reranked(group, TAKE(group->root), rank_of, context);
    }
}

static struct queue_job *find(struct queue_job *root, const struct queue_job *previous,
                              demand_test test, void *context) {
    for (; root && (!test || test(context, root->partition, &root->least)); root = root->after) {
        if (previous && !precedes(previous, root))
            continue;

        struct queue_job *found = find(root->before, previous, test, context);
        if (found || !test || test(context, root->partition, &root->demand))
            return found ? found : root;
    }
    return NULL;
}

struct queue_job *group_find(const struct group *group, const struct queue_job *previous,
                             demand_test test, void *context) {
    return find(group->root, previous, test, context);
}

// NOLINTEND(misc-no-recursion)
