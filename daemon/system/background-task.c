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

struct errands {
    int fd;
    size_t running;

    pthread_mutex_t mutex; /* guards the rest */
    struct errand *returned;
};

static void errand_free(struct errand *errand) {
    if (errand->done)
        errand->done(errand);
    free(errand);
}

void errand_finish(struct errand *errand, struct service *service) {
    if (errand->result == 0 && errand->settle)
        errand->settle(errand, service);
    errand->finished = true;
    if (errand->waiter)
        errand->wake(errand->waiter);
    else
        errand_free(errand);
}

void errand_release(struct errand *errand) {
    if (errand && errand->finished)
        errand_free(errand);
    else if (errand)
        errand->waiter = NULL;
}

int errands_new(struct errands **ret, struct error *error) {
    int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (fd < 0)
        return error_set(error, -EIO, "cannot create an eventfd: %s", strerror(errno));

    *ret = xcalloc(1, sizeof **ret);
    **ret = (struct errands){.fd = fd, .mutex = PTHREAD_MUTEX_INITIALIZER};
    return 0;
}

void errands_free(struct errands *errands, struct service *service) {
    if (!errands)
        return;

    while (errands->running > 0) {
        if (poll(&(struct pollfd){errands->fd, POLLIN}, 1, PARTING_PATIENCE_MS) <= 0)
            return;
        errands_report(errands, service);
    }
    close(errands->fd);
    free(errands);
}

static void hand_back(struct errand *errand) {
    struct errands *errands = errand->crew;

    pthread_mutex_lock(&errands->mutex);
    errand->next = errands->returned;
    errands->returned = errand;
    eventfd_write(errands->fd, 1);
    pthread_mutex_unlock(&errands->mutex);
}

static void *run_errand(void *context) {
    struct errand *errand = context;

    errand->result = errand->work(errand, NULL);
    hand_back(errand);
    return NULL;
}

void errands_start(struct errands *errands, struct errand *errand) {
    pthread_t thread;

    errand->crew = errands;
    errands->running++;

    int r = pthread_create(&thread, NULL, run_errand, errand);
    if (r == 0) {
        pthread_detach(thread);
        return;
    }
    errand->result = error_set(&errand->error, -EIO, "cannot start a thread: %s", strerror(r));
    hand_back(errand);
}

struct closing {
    struct errand errand;
    int fd;
};

static int close_file(struct errand *errand, UNUSED struct store *store) {
    return close(((struct closing *)errand)->fd);
}

void errands_close(struct errands *errands, int fd) {
    struct closing *closing = xcalloc(1, sizeof *closing);

    *closing = (struct closing){{close_file}, fd};
    errands_start(errands, &closing->errand);
}

int errands_fd(const struct errands *errands) {
    return errands->fd;
}

void errands_report(struct errands *errands, struct service *service) {
    eventfd_t signals;

    pthread_mutex_lock(&errands->mutex);
    eventfd_read(errands->fd, &signals);
    struct errand *returned = TAKE(errands->returned);
    pthread_mutex_unlock(&errands->mutex);

    for (struct errand *errand = returned, *next; errand; errand = next) {
        next = errand->next;
        errands->running--;
        errand_finish(errand, service);
    }
}
