#include "common/model/task-scores.h"

#include <stdio.h>
#include <string.h>

#include "common/base/limits.h"

/* More than any site has users. It bounds the memory where names are paths instead. */
#define MAX_OWNERS 65536

static void group_done(struct group_scores *group) {
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        worst_candidates_done(&group->worst[quantity]);
}

void task_scores_done(struct task_scores *scores) {
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        worst_candidates_done(&scores->worst[quantity]);
    group_done(&scores->shared);
    for (struct index_entry *entry; (entry = index_pop(&scores->owners));) {
        group_done(&CONTAINER_OF(entry, struct owner_scores, entry)->group);
        index_entry_free(entry);
    }
}

static struct group_scores *find_owner(const struct task_scores *scores, const char *prefix) {
    struct index_entry *entry = index_find(&scores->owners, prefix);

    return entry ? &CONTAINER_OF(entry, struct owner_scores, entry)->group : NULL;
}

/* NULL if there are too many. */
static struct group_scores *group_of(struct task_scores *scores, const struct task *task) {
    const char *name = task->entry.name, *slash = strchr(name, '/');
    char prefix[LIMIT_NAME_BYTES + 1] = "";

    if (!slash)
        return &scores->shared;
    memcpy(prefix, name, min_size((size_t)(slash - name) + 1, LIMIT_NAME_BYTES));
    return scores->owners.count < MAX_OWNERS
               ? &INDEX_ENSURE(&scores->owners, prefix, struct owner_scores)->group
               : find_owner(scores, prefix);
}

static void rank_task(struct task_scores *scores, struct group_scores *group,
                      const struct task *task, enum quantity quantity) {
    const struct scorecard *card = &task->cards[quantity][PREDICTOR_PROFD];

    worst_candidates_update(&scores->worst[quantity], task->entry.name, task->name->key, card);
    if (group)
        worst_candidates_update(&group->worst[quantity], task->entry.name, task->name->key, card);
}

void task_scores_add(struct task_scores *scores, struct task *task, enum quantity quantity,
                     const struct scorecard cards[N_PREDICTORS]) {
    struct group_scores *group = group_of(scores, task);

    for (enum predictor_kind predictor = 0; predictor < N_PREDICTORS; predictor++) {
        scorecard_merge(&task->cards[quantity][predictor], &cards[predictor]);
        if (group)
            scorecard_merge(&group->sums[quantity][predictor], &cards[predictor]);
    }
    rank_task(scores, group, task, quantity);
}

void task_scores_clear(struct task_scores *scores, struct task *task) {
    struct group_scores *group = group_of(scores, task);

    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
        for (enum predictor_kind predictor = 0; group && predictor < N_PREDICTORS; predictor++)
            scorecard_subtract(&group->sums[quantity][predictor],
                               &task->cards[quantity][predictor]);
        memset(task->cards[quantity], 0, sizeof task->cards[quantity]);
        rank_task(scores, group, task, quantity);
    }
}

const struct group_scores *task_scores_of_owner(const struct task_scores *scores,
                                                const char *user) {
    char prefix[LIMIT_NAME_BYTES + 1];

    (void)snprintf(prefix, sizeof prefix, "%s/", user);
    return find_owner(scores, prefix);
}
