/* What tasks asked for and did not use: `task.slack`. */
#include "common/report/slack.h"
#include "daemon/methods/method.h"

static void write_slack(struct writer *result, const struct index_entry *entry) {
    const struct task *task = CONTAINER_OF(entry, const struct task, entry);
    struct slack slack = {0};

    for (size_t i = 0; i < task->ring.count; i++) {
        const struct sample *sample = task->ring.samples[i];

        union shape shape = sample_shape(sample);
        union measures measures = sample_measures(sample);

        slack_add(&slack, &shape, &measures, sample->outcome);
    }
    writer_string(result, "task", task->entry.name);
    writer_bool(result, "partial",
                task->ring.count == TASK_RING_RUNS && task->runs > TASK_RING_RUNS);
    slack_encode(result, &slack);
}

int method_task_slack(struct request *request) {
    return request_list(request, "tasks", &request->service->model.tasks, write_slack);
}
