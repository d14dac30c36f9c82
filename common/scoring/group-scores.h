/* The scores of a group of tasks, kept up as runs come so that no answer has to visit the tasks.
 * All zeros is that of an empty group. */
#pragma once

#include "common/scoring/scoreboard.h"

/* A task can be missing from the worst only if it has not run since this many were worse. */
#define WORST_CANDIDATES 16

struct worst_candidates {
    struct worst_candidate {
        char *name;
        uint64_t key; /* a hash of the name */
        struct scorecard card;
    } * items;
    size_t count, capacity;
};

struct group_scores {
    struct scorecard sums[N_QUANTITIES][N_PREDICTORS];
    struct worst_candidates worst[N_QUANTITIES];
};

void worst_candidates_done(struct worst_candidates *candidates);

/* Notes a task's new card. One without runs takes the task out. */
void worst_candidates_update(struct worst_candidates *candidates, const char *name, uint64_t key,
                             const struct scorecard *card);

/* `worst` borrows from them. */
void worst_candidates_offer(const struct worst_candidates *candidates, struct worst_tasks *worst);
