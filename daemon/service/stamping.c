#include "daemon/service/stamping.h"

static bool is_same(const char *a, const char *b) {
    return a && b && strcmp(a, b) == 0;
}

/* The writer thread may be giving an own event its origin, so that is not read here. */
static int64_t after_write(const struct write *write) {
    return change_stamp(write->change, write->event.at) + (write->change->envelope != NULL);
}

static int64_t after_order(const struct service *service, const struct change *change,
                           struct order order) {
    return stamp_after(order, order_origin(change->envelope ? change->foreign.origin
                                                            : store_origin(service->store)));
}

/* A correction overrules those before it, also within one millisecond. */
static int64_t after_records_of_run(const struct service *service, const struct subject *run) {
    const struct task *task = model_find_task(&service->model, run->task);
    int64_t stamp = task ? task_find_id(task, run->id).stamp + 1 : 0;
    const struct write *write;

    TAILQ_FOREACH (write, &service->pending_records, link)
        if (is_same(write->change->subject.id, run->id) &&
            is_same(write->change->subject.task, run->task))
            stamp = stamp_later(stamp, change_stamp(write->change, write->event.at) + 1);
    return stamp;
}

static int64_t stamp_record(const struct service *service, const struct change *change,
                            const char *user, int64_t stamp) {
    const struct replica_state *replica = &service->log_state.replica;
    const struct subject *subject = &change->subject;
    const struct write *write;
    int64_t most = MAX_STAMP;

    if (subject->task)
        stamp = stamp_later(stamp, replica_state_task_cutoff(replica, subject->task));
    if (change_is_correction(change))
        stamp = stamp_later(stamp, after_records_of_run(service, subject));
    stamp = stamp_later(stamp, replica_state_user_cutoff(replica, user));
    stamp = stamp_later(stamp, replica_state_user_cutoff(replica, subject->user));
    if (subject->node && stamp <= replica->nodes.newest.stamp &&
        !fleet_find_node(&service->model.fleet, subject->node))
        stamp = after_order(service, change, replica->nodes.newest);

    TAILQ_FOREACH (write, &service->pending_edits, link) {
        const struct change *edit = write->change;
        bool is_of_task = is_same(edit->subject.task, subject->task);

        if (edit->kind->ordering == ORDERING_NODES && subject->node)
            stamp = stamp_later(stamp, after_write(write));
        else if (edit->kind->ordering == ORDERING_TASK && is_of_task)
            stamp = stamp_later(stamp, edit->stamp);
        /* A forgotten run's id stays taken. */
        else if (is_of_task && is_same(edit->subject.id, subject->id) && edit->stamp > 1)
            most = edit->stamp - 1;
    }
    return stamp < most ? stamp : most;
}

static int64_t after_writes_of_task(const struct writes *writes, const char *task) {
    const struct write *write;
    int64_t stamp = 0;

    TAILQ_FOREACH (write, writes, link)
        if (is_same(write->change->subject.task, task))
            stamp = stamp_later(stamp, change_stamp(write->change, write->event.at) + 1);
    return stamp;
}

static int64_t stamp_forgetting(const struct service *service, const struct subject *subject,
                                int64_t stamp) {
    const struct task *task = model_find_task(&service->model, subject->task);

    if (task)
        stamp = stamp_later(stamp, 1 + (subject->id ? task_find_id(task, subject->id).stamp
                                                    : ids_newest_stamp(&task->ids)));
    stamp =
        stamp_later(stamp, replica_state_task_cutoff(&service->log_state.replica, subject->task));
    stamp = stamp_later(stamp, after_writes_of_task(&service->pending_records, subject->task));
    return stamp_later(stamp, after_writes_of_task(&service->pending_edits, subject->task));
}

static int64_t after_writes_of_nodes(const struct writes *writes) {
    const struct write *write;
    int64_t stamp = 0;

    TAILQ_FOREACH (write, writes, link)
        if (write->change->subject.node || write->change->kind->ordering == ORDERING_NODES)
            stamp = stamp_later(stamp, after_write(write));
    return stamp;
}

static int64_t stamp_nodes(const struct service *service, const struct change *change,
                           int64_t stamp) {
    const struct node_history *history = &service->log_state.replica.nodes;
    struct order newest = history->newest;

    HOSTLIST_FOREACH (name, &change->nodes.names)
        newest = order_later(newest, node_history_last_use(history, name));
    stamp = stamp_later(stamp, after_order(service, change, newest));
    stamp = stamp_later(stamp, after_writes_of_nodes(&service->pending_records));
    return stamp_later(stamp, after_writes_of_nodes(&service->pending_edits));
}

int64_t stamping_choose(const struct service *service, const struct change *change,
                        const struct log_event *event) {
    int64_t now = stamp_of_time(event->at), stamp = 0;

    switch (change->kind->ordering) {
    case ORDERING_NONE:
        break;
    case ORDERING_RECORD:
        stamp = stamp_record(service, change, event->user, now);
        if (stamp == now && !(service->relay.exists && change->subject.task))
            return 0;
        break;
    case ORDERING_TASK:
    case ORDERING_RUN:
        stamp = stamp_forgetting(service, &change->subject, now);
        break;
    case ORDERING_NODES:
        stamp = stamp_nodes(service, change, now);
        break;
    }
    return stamp < MAX_STAMP ? stamp : MAX_STAMP;
}
