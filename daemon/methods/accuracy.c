/* How good the daemon's predictions have been: `accuracy`. */
#include "common/wire/scores.h"
#include "daemon/methods/method.h"

struct search {
    const struct request *request;
    struct worst_tasks worst[N_QUANTITIES];
    struct scoreboard *sums; /* of the visible tasks, by quantity; NULL if all are visible */
};

static void consider(void *context, struct index_entry *entry) {
    const struct task *task = CONTAINER_OF(entry, struct task, entry);
    struct search *search = context;

    if (!trust_may_see(search->request->config, &search->request->caller, entry->name))
        return;

    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
        const struct scorecard *cards = task->cards[quantity];

        worst_tasks_consider(&search->worst[quantity], entry->name, &cards[PREDICTOR_PROFD]);
        for (enum predictor_kind predictor = 0; search->sums && predictor < N_PREDICTORS;
             predictor++)
            scorecard_merge(&search->sums[quantity].cards[predictor], &cards[predictor]);
    }
}

/* The site's totals are sums of seconds and bytes, so the difference between two answers would give
 * away the run that came between them. */
static void write_totals(struct request *request) {
    const struct model *model = request->model;
    bool sees_all = trust_sees_all(request->config, &request->caller);
    struct scoreboard sums[N_QUANTITIES] = {0};
    const struct scoreboard *boards = sees_all ? model->scoreboards : sums;
    struct search search = {request, .sums = sees_all ? NULL : sums};

    index_walk(&model->tasks, consider, &search);
    writer_string(&request->result, "task", NULL);
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        scoreboard_encode(&request->result, quantity, &boards[quantity], &search.worst[quantity]);
}

int method_accuracy(struct request *request) {
    const struct task *task;

    if (!json_member(request->params, "task")) {
        write_totals(request);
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
