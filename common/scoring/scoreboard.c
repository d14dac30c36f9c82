#include "common/scoring/scoreboard.h"

#include <string.h>

/* A task's first runs have little to go on, so with fewer it would always be among the worst. */
#define RUNS_TO_RANK 5

void scoreboard_add(struct scoreboard *board, struct scorecard task_cards[N_PREDICTORS],
                    const struct judgement *own, double last_two) {
    for (enum predictor_kind predictor = 0; predictor < N_PREDICTORS; predictor++) {
        struct judgement judgement = *own;

        if (predictor != PREDICTOR_PROFD)
            judgement.point = judgement.bound =
                predictor == PREDICTOR_REQUESTS ? own->request : last_two;
        scorecard_add(&task_cards[predictor], &judgement);
        if (board) {
            scorecard_add(&board->cards[predictor], &judgement);
            error_histogram_add(&board->errors[predictor], &judgement);
        }
    }
}

static double mean_accuracy(const struct scorecard *card) {
    return card->accuracy / (double)card->runs;
}

bool task_ranks_worse(const char *name, const struct scorecard *card, const char *other_name,
                      const struct scorecard *other) {
    if ((card->runs >= RUNS_TO_RANK) != (other->runs >= RUNS_TO_RANK))
        return card->runs >= RUNS_TO_RANK;
    if (mean_accuracy(card) != mean_accuracy(other))
        return mean_accuracy(card) < mean_accuracy(other);
    return strcmp(name, other_name) < 0;
}

void worst_tasks_consider(struct worst_tasks *worst, const char *name,
                          const struct scorecard *card) {
    bool seasoned = card->runs >= RUNS_TO_RANK;

    if (card->runs == 0 || (worst->seasoned && !seasoned))
        return;
    if (seasoned && !worst->seasoned)
        *worst = (struct worst_tasks){.seasoned = true};

    size_t place = worst->count;
    for (; place > 0 &&
           task_ranks_worse(name, card, worst->tasks[place - 1].name, worst->tasks[place - 1].card);
         place--)
        if (place < WORST_TASKS)
            worst->tasks[place] = worst->tasks[place - 1];
    if (place < WORST_TASKS)
        worst->tasks[place] = (struct ranked_task){name, card};
    worst->count += worst->count < WORST_TASKS;
}
