/* What tasks asked for and did not use: `task.slack`. */
#include "common/report/slack.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "daemon/methods/method.h"

/* The users whose runs the caller may tell apart. */
struct visible_users {
    const struct request *request;
    const struct user **users;
    size_t count;
    struct intmap by_sample; /* positions in `users`, from 1 */
};

static void visible_users_done(struct visible_users *visible) {
    free(visible->users);
    intmap_done(&visible->by_sample);
}

/* Whoever may not see a user's own tasks may not see that user's share of the site's. */
static bool may_see_user(const struct request *request, const char *user) {
    CLEANUP(buffer_done) struct buffer own_task = {0};

    buffer_printf(&own_task, "%s/", user);
    return trust_may_see(&request->service->config, &request->caller, buffer_string(&own_task));
}

static void note_user(void *context, struct index_entry *entry) {
    struct visible_users *visible = context;
    const struct user *user = CONTAINER_OF(entry, struct user, entry);

    if (!may_see_user(visible->request, entry->name))
        return;
    visible->users[visible->count++] = user;
    for (size_t i = 0; i < user->ring.count; i++)
        intmap_put(&visible->by_sample, (uintptr_t)user->ring.samples[i], visible->count);
}

/* As in ann:align, which --map task=user+name makes. */
static const char *user_in_name(const struct request *request, const char *task) {
    CLEANUP(freep) char *copy = xstrdup(task);
    char *rest = strchr(copy, ':') ? copy : NULL;

    for (const char *part; (part = strsep(&rest, ":"));) {
        const struct user *user = model_find_user(&request->service->model, part);

        if (user && may_see_user(request, part))
            return user->entry.name;
    }
    return NULL;
}

/* The model keeps only each user's latest runs, so the task's name has to stand in for the rest.
 * A run that named no user is kept with whoever reported it, and is not that user's. */
static const char *user_of(const struct visible_users *visible, const struct sample *sample,
                           const char *named) {
    uint64_t position = intmap_get(&visible->by_sample, (uintptr_t)sample);

    if (!(intmap_get(&sample->task->ids, sample->id_key) & HAS_USER))
        return NULL;
    return position > 0 ? visible->users[position - 1]->entry.name : named;
}

static void write_slack(struct writer *result, const struct index_entry *entry, void *context) {
    const struct visible_users *visible = context;
    const struct task *task = CONTAINER_OF(entry, const struct task, entry);
    bool is_sites = !strchr(entry->name, '/');
    const char *named = is_sites ? user_in_name(visible->request, entry->name) : NULL;
    CLEANUP(slack_done) struct slack slack = {0};

    for (size_t i = 0; i < task->ring.count; i++) {
        const struct sample *sample = task->ring.samples[i];

        union shape shape = sample_shape(sample);
        union measures measures = sample_measures(sample);

        slack_add(&slack, is_sites ? user_of(visible, sample, named) : NULL, &shape, &measures,
                  sample->outcome);
    }
    writer_string(result, "task", task->entry.name);
    writer_bool(result, "partial",
                task->ring.count == TASK_RING_RUNS && task->runs > TASK_RING_RUNS);
    slack_encode(result, &slack);
}

int method_task_slack(struct request *request) {
    const struct model *model = &request->service->model;
    CLEANUP(visible_users_done)
    struct visible_users visible = {request,
                                    xcalloc(model->users.count + 1, sizeof(struct user *))};

    index_walk(&model->users, note_user, &visible);
    return request_list(request, "tasks", &model->tasks, write_slack, &visible);
}
