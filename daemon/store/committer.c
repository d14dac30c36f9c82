#include "daemon/store/committer.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/queue.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/system.h"

struct event_chain {
    struct log_event *first, *last;
};

struct group {
    struct log_event *events;
    int result;
    struct error error;
    STAILQ_ENTRY(group) link;
};

STAILQ_HEAD(groups, group);

struct committer {
    struct store *store;
    commit_callback callback;
    void *context;
    int fd;
    pthread_t thread;
    struct event_chain added;
    struct groups reporting;

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t has_work;
    struct event_chain queued;
    struct groups finished;
    bool stopping;
};

static void chain_join(struct event_chain *list, struct event_chain more) {
    *(list->first ? &list->last->next : &list->first) = more.first;
    list->last = more.last;
}

/* NULL when it is time to stop. */
static struct log_event *wait_for_events(struct committer *committer) {
    pthread_mutex_lock(&committer->mutex);
    while (!committer->queued.first && !committer->stopping)
        pthread_cond_wait(&committer->has_work, &committer->mutex);

    struct log_event *events = TAKE(committer->queued.first);
    pthread_mutex_unlock(&committer->mutex);
    return events;
}

/* Events that are refused for a missed turn must not take others with them. */
static bool share_group(const struct log_event *a, const struct log_event *b) {
    return a->kind && b->kind && a->turn_missed == b->turn_missed;
}

static int append(struct store *store, struct log_event *events, struct error *error) {
    if (events->turn_missed && *events->turn_missed)
        return error_set(error, -EIO, "an earlier event of this import was not stored");

    int r = store_append(store, events, error);
    if (r < 0 && events->turn_missed)
        *events->turn_missed = true;
    return r;
}

/* Takes a background task, or the events that can share a commit, off the list. */
static struct group *commit_group(struct store *store, struct log_event **list) {
    struct group *group = xcalloc(1, sizeof *group);
    struct log_event *last = group->events = *list;

    while (last->next && share_group(last, last->next))
        last = last->next;
    *list = TAKE(last->next);

    if (last->kind)
        group->result = append(store, group->events, &group->error);
    else {
        struct background_task *background = last->background;

        background->result = background->work(background, store);
    }
    return group;
}

static void *commit_groups(void *context) {
    struct committer *committer = context;

    for (struct log_event *events = NULL; events || (events = wait_for_events(committer));) {
        struct group *group = commit_group(committer->store, &events);

        pthread_mutex_lock(&committer->mutex);
        STAILQ_INSERT_TAIL(&committer->finished, group, link);
        pthread_mutex_unlock(&committer->mutex);
        eventfd_write(committer->fd, 1);
    }
    return NULL;
}

int committer_new(struct store *store, commit_callback callback, void *context,
                  struct committer **ret, struct error *error) {
    CLEANUP(freep) struct committer *committer = xcalloc(1, sizeof *committer);

    *committer = (struct committer){
        .store = store,
        .callback = callback,
        .context = context,
        .fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .has_work = PTHREAD_COND_INITIALIZER,
    };
    STAILQ_INIT(&committer->finished);
    STAILQ_INIT(&committer->reporting);
    if (committer->fd < 0)
        return error_set(error, -EIO, "cannot create an eventfd: %s", strerror(errno));

    int r = pthread_create(&committer->thread, NULL, commit_groups, committer);
    if (r != 0) {
        close(committer->fd);
        return error_set(error, -EIO, "cannot start the writer thread: %s", strerror(r));
    }
    *ret = TAKE(committer);
    return 0;
}

void committer_free(struct committer *committer) {
    if (!committer)
        return;

    committer_flush(committer);
    pthread_mutex_lock(&committer->mutex);
    committer->stopping = true;
    pthread_mutex_unlock(&committer->mutex);
    pthread_cond_signal(&committer->has_work);
    pthread_join(committer->thread, NULL);

    committer_report(committer);
    close(committer->fd);
    free(committer);
}

void committer_add(struct committer *committer, struct log_event *event) {
    event->next = NULL;
    chain_join(&committer->added, (struct event_chain){event, event});
}

static struct log_event *new_turn(struct background_task *background) {
    struct log_event *turn = xcalloc(1, sizeof *turn);

    turn->background = background;
    return turn;
}

void committer_add_background_task(struct committer *committer,
                                   struct background_task *background) {
    committer_add(committer, new_turn(background));
}

static void hand_over(struct committer *committer, struct event_chain events) {
    pthread_mutex_lock(&committer->mutex);
    chain_join(&committer->queued, events);
    pthread_mutex_unlock(&committer->mutex);
    pthread_cond_signal(&committer->has_work);
}

void committer_run_ahead(struct committer *committer, struct background_task *background) {
    struct log_event *turn = new_turn(background);

    hand_over(committer, (struct event_chain){turn, turn});
}

void committer_flush(struct committer *committer) {
    if (committer->added.first)
        hand_over(committer, committer->added);
    committer->added.first = NULL;
}

int committer_fd(const struct committer *committer) {
    return committer->fd;
}

void committer_report_until(struct committer *committer, double until_s) {
    eventfd_t signals;

    eventfd_read(committer->fd, &signals);
    pthread_mutex_lock(&committer->mutex);
    STAILQ_CONCAT(&committer->reporting, &committer->finished);
    pthread_mutex_unlock(&committer->mutex);

    for (struct group *group; (group = STAILQ_FIRST(&committer->reporting)); free(group)) {
        for (struct log_event *event; (event = group->events);) {
            bool is_turn = event->background;

            group->events = event->next;
            committer->callback(committer->context, event, group->result, &group->error);
            if (is_turn)
                free(event);
            if (system_uptime_s() > until_s) {
                eventfd_write(committer->fd, 1);
                return;
            }
        }
        STAILQ_REMOVE_HEAD(&committer->reporting, link);
    }
}

void committer_report(struct committer *committer) {
    committer_report_until(committer, INFINITY);
}
