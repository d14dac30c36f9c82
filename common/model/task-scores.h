/* The scores of tasks, summed as privacy needs them: the shared tasks, and each owner's. All zeros
 * has none. */
#pragma once

#include "common/history/task.h"
#include "common/scoring/group-scores.h"

struct owner_scores {
    struct index_entry entry; /* named "USER/" */
    struct group_scores group;
};

struct task_scores {
    struct worst_candidates worst[N_QUANTITIES]; /* of all tasks */
    struct group_scores shared;
    struct index owners;
};

void task_scores_done(struct task_scores *scores);

/* Adds a run's cards to the task's, and to its group. */
void task_scores_add(struct task_scores *scores, struct task *task, enum quantity quantity,
                     const struct scorecard cards[N_PREDICTORS]);

/* Empties the task's cards, and takes them out of its group. */
void task_scores_clear(struct task_scores *scores, struct task *task);

/* NULL if none of the user's tasks has been scored. */
const struct group_scores *task_scores_of_owner(const struct task_scores *scores, const char *user);
