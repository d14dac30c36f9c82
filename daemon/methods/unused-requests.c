/* What tasks asked for and did not use: `task.slack`. */
#include "common/wire/unused-requests.h"
#include "daemon/methods/method.h"

/* Whoever may not see a user's own tasks may not see that user's share of the site's. */
static bool may_see_user(const struct request *request, const char *user) {
    CLEANUP(buffer_done) struct buffer own_task = {0};

    buffer_printf(&own_task, "%s/", user);
    return trust_may_see(request->config, &request->caller, buffer_string(&own_task));
}

/* A run that named no user is kept with whoever reported it, and is not that user's. */
static const char *user_of(const struct request *request, const struct task *task,
                           const struct sample *sample) {
    if (!sample->user || !(ids_find(&task->ids, sample->id_key).fields & HAS_USER))
        return NULL;
    return may_see_user(request, sample->user->entry.name) ? sample->user->entry.name : NULL;
}

static void write_slack(struct request *request, const struct task *task) {
    struct writer *result = &request->result;
    bool is_sites = !strchr(task->entry.name, '/');
    CLEANUP(slack_done) struct slack slack = {0};

    for (size_t i = 0; i < task->ring.count; i++) {
        const struct sample *sample = task->ring.samples[i];

        union job_request job_request = sample_job_request(sample);
        union measures measures = sample_measures(sample);

        slack_add(&slack, is_sites ? user_of(request, task, sample) : NULL, &job_request, &measures,
                  sample->outcome);
    }
    writer_string(result, "task", task->entry.name);
    writer_bool(result, "partial",
                task->ring.count == TASK_RING_RUNS && task->runs > TASK_RING_RUNS);
    slack_encode(result, &slack);
}

int method_task_slack(struct request *request) {
    return request_list_tasks(request, write_slack);
}
