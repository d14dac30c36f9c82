/* How good the daemon's predictions have been: `accuracy`. */
#include "common/wire/scores.h"
#include "daemon/methods/method.h"

struct search {
    const struct request *request;
    struct worst_tasks worst[N_QUANTITIES];
};

static void consider(void *context, struct index_entry *entry) {
    const struct task *task = CONTAINER_OF(entry, struct task, entry);
    struct search *search = context;

    if (trust_may_see(&search->request->service->config, &search->request->caller, entry->name))
        for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
            worst_tasks_consider(&search->worst[quantity], entry->name,
                                 &task->cards[quantity][PREDICTOR_PROFD]);
}

static void write_site(struct request *request) {
    const struct model *model = &request->service->model;
    struct writer *result = &request->result;
    struct search search = {request};

    index_walk(&model->tasks, consider, &search);
    writer_string(result, "task", NULL);
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        scoreboard_encode(result, quantity, &model->scoreboards[quantity], &search.worst[quantity]);
}

int method_accuracy(struct request *request) {
    const struct task *task;

    if (!json_member(request->params, "task")) {
        write_site(request);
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
