/* Work that may wait for a disk or a name service, and so is kept off the loop. */
#pragma once

#include "common/base/error.h"
#include "common/base/macros.h"

struct service;
struct store;

/* Embedded first in a struct from the heap that holds the work's input and output. */
struct background_task {
    /* On another thread. `store` is NULL unless the background task was given to the committer. */
    int (*work)(struct background_task *background, struct store *store);
    /* On the loop, if the work succeeded. May be NULL, like the next. */
    void (*settle)(struct background_task *background, struct service *service);
    void (*done)(struct background_task *background);

    int result;
    struct error error;
    bool finished;
    bool erases;         /* a user */
    bool always_settles; /* also after a failure */
    /* If it only prepares for the request that waits for it: how many have, with this one. */
    unsigned preparations;

    /* Whoever waits frees the background task once it has finished. Without a waiter it frees
     * itself. */
    void (*wake)(void *waiter);
    void *waiter;

    struct background_task *next;
    struct workers *workers;
};

/* Settles a background task whose work is over, and hands it to its waiter. */
void background_task_finish(struct background_task *background, struct service *service);

/* The waiter has no more use for it, finished or not. NULL is fine. */
void background_task_release(struct background_task *background);

/* Gives background tasks a thread each, since one that hangs must not hold up the others. */
struct workers;

int workers_new(struct workers **ret, struct error *error);

/* Those that do not finish within a moment are left to end with the process. */
void workers_free(struct workers *workers, struct service *service);

void workers_start(struct workers *workers, struct background_task *background);

/* For a large file with no name: closing it waits until its blocks are free. */
void workers_close(struct workers *workers, int fd);

/* When this is readable, workers_report() has some to finish. */
int workers_fd(const struct workers *workers);
void workers_report(struct workers *workers, struct service *service);
