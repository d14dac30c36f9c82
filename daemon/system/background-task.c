#include "daemon/system/background-task.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/base/alloc.h"

#define PARTING_PATIENCE_MS 1000

struct workers {
    int fd;
    size_t running;

    pthread_mutex_t mutex; /* guards the rest */
    struct background_task *returned;
};

static void background_task_free(struct background_task *background) {
    if (background->done)
        background->done(background);
    free(background);
}

void background_task_finish(struct background_task *background, struct service *service) {
    if ((background->result == 0 || background->always_settles) && background->settle)
        background->settle(background, service);
    background->finished = true;
    if (background->waiter)
        background->wake(background->waiter);
    else
        background_task_free(background);
}

void background_task_release(struct background_task *background) {
    if (background && background->finished)
        background_task_free(background);
    else if (background)
        background->waiter = NULL;
}

int workers_new(struct workers **ret, struct error *error) {
    int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (fd < 0)
        return error_set(error, -EIO, "cannot create an eventfd: %s", strerror(errno));

    *ret = xcalloc(1, sizeof **ret);
    **ret = (struct workers){.fd = fd, .mutex = PTHREAD_MUTEX_INITIALIZER};
    return 0;
}

void workers_free(struct workers *workers, struct service *service) {
    if (!workers)
        return;

    while (workers->running > 0) {
        if (poll(&(struct pollfd){workers->fd, POLLIN}, 1, PARTING_PATIENCE_MS) <= 0)
            return;
        workers_report(workers, service);
    }
    close(workers->fd);
    free(workers);
}

static void hand_back(struct background_task *background) {
    struct workers *workers = background->workers;

    pthread_mutex_lock(&workers->mutex);
    background->next = workers->returned;
    workers->returned = background;
    eventfd_write(workers->fd, 1);
    pthread_mutex_unlock(&workers->mutex);
}

static void *run_background_task(void *context) {
    struct background_task *background = context;

    background->result = background->work(background, NULL);
    hand_back(background);
    return NULL;
}

void workers_start(struct workers *workers, struct background_task *background) {
    pthread_t thread;

    background->workers = workers;
    workers->running++;

    int r = pthread_create(&thread, NULL, run_background_task, background);
    if (r == 0) {
        pthread_detach(thread);
        return;
    }
    background->result =
        error_set(&background->error, -EIO, "cannot start a thread: %s", strerror(r));
    hand_back(background);
}

struct closing {
    struct background_task background;
    int fd;
};

static int close_file(struct background_task *background, UNUSED struct store *store) {
    return close(((struct closing *)background)->fd);
}

void workers_close(struct workers *workers, int fd) {
    struct closing *closing = xcalloc(1, sizeof *closing);

    *closing = (struct closing){{close_file}, fd};
    workers_start(workers, &closing->background);
}

int workers_fd(const struct workers *workers) {
    return workers->fd;
}

void workers_report(struct workers *workers, struct service *service) {
    eventfd_t signals;

    pthread_mutex_lock(&workers->mutex);
    eventfd_read(workers->fd, &signals);
    struct background_task *returned = TAKE(workers->returned);
    pthread_mutex_unlock(&workers->mutex);

    for (struct background_task *background = returned, *next; background; background = next) {
        next = background->next;
        workers->running--;
        background_task_finish(background, service);
    }
}
