/* How good the daemon's predictions have been: `accuracy`. */
#include "common/wire/scores.h"
#include "daemon/methods/method.h"

/* `group` may be NULL. */
static void add_group(struct scoreboard *sums, struct worst_tasks *worst,
                      const struct group_scores *group, enum quantity quantity) {
    if (!group)
        return;

    for (enum predictor_kind predictor = 0; predictor < N_PREDICTORS; predictor++)
        scorecard_merge(&sums->cards[predictor], &group->sums[quantity][predictor]);
    worst_candidates_offer(&group->worst[quantity], worst);
}

/* The site's totals are sums of seconds and bytes, so the difference between two answers would give
 * away the run that came between them. */
static void write_total(struct request *request, enum quantity quantity) {
    const struct task_scores *scores = &request->model->task_scores;
    struct scoreboard board = {0};
    struct worst_tasks worst = {0};

    if (trust_sees_all(request->config, &request->caller)) {
        board = request->model->scoreboards[quantity];
        worst_candidates_offer(&scores->worst[quantity], &worst);
    } else {
        add_group(&board, &worst, &scores->shared, quantity);
        add_group(&board, &worst, task_scores_of_owner(scores, request->caller.user), quantity);
    }
    scoreboard_encode(&request->result, quantity, &board, &worst);
}

int method_accuracy(struct request *request) {
    const struct task *task;

    if (!json_member(request->params, "task")) {
        writer_string(&request->result, "task", NULL);
        for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
            write_total(request, quantity);
        return 0;
    }

    int r = request_find_task(request, &task);
    if (r < 0)
        return r;

    writer_string(&request->result, "task", task->entry.name);
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        task_cards_encode(&request->result, quantity, task->cards[quantity]);
    return 0;
}
