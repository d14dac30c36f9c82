/* profd's predictions scored beside two rivals', for one quantity. All zeros is an empty one. */
#pragma once

#include "common/scoring/scorecard.h"

enum predictor_kind {
    PREDICTOR_PROFD,
    PREDICTOR_REQUESTS,
    PREDICTOR_LAST_TWO, /* the mean of the user's last two runs, or the task's if it has no user */
    N_PREDICTORS,
};

struct scoreboard {
    struct scorecard cards[N_PREDICTORS];
    struct error_histogram errors[N_PREDICTORS];
    struct coverage_curve curve;
};

/* Scores profd's judgement, and what the rivals would have said, on the board and on the cards of
 * the run's task. The board may be NULL. */
void scoreboard_add(struct scoreboard *board, struct scorecard task_cards[N_PREDICTORS],
                    const struct judgement *own, double last_two);

#define WORST_TASKS 5

/* The tasks with the least accurate points, worst first. */
struct worst_tasks {
    struct ranked_task {
        const char *name;
        const struct scorecard *card;
    } tasks[WORST_TASKS];
    size_t count;
    bool seasoned; /* some task has run often enough, so those that have not are left out */
};

/* Both cards must have runs. */
bool task_ranks_worse(const char *name, const struct scorecard *card, const char *other_name,
                      const struct scorecard *other);

/* Borrows both arguments. */
void worst_tasks_consider(struct worst_tasks *worst, const char *name,
                          const struct scorecard *card);
