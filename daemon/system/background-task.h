/* Work that may wait for a disk or a name service, and so is kept off the loop. */
#pragma once

#include "daemon/store/store.h"

struct service;

/* Embedded first in a struct from the heap that holds the work's input and output. */
struct errand {
    /* On another thread. `store` is NULL unless the errand was given to the committer. */
    int (*work)(struct errand *errand, struct store *store);
    /* On the loop, if the work succeeded. May be NULL, like the next. */
    void (*settle)(struct errand *errand, struct service *service);
    void (*done)(struct errand *errand);

    int result;
    struct error error;
    bool finished;
    bool erases; /* a user */

    /* Whoever waits frees the errand once it has finished. Without a waiter it frees itself. */
    void (*wake)(void *waiter);
    void *waiter;

    struct log_event turn; /* its place among the writes */
    struct errand *next;
    struct errands *crew;
};

/* Settles an errand whose work is over, and hands it to its waiter. */
void errand_finish(struct errand *errand, struct service *service);

/* The waiter has no more use for it, finished or not. NULL is fine. */
void errand_release(struct errand *errand);

/* Gives errands a thread each, since one that hangs must not hold up the others. */
struct errands;

int errands_new(struct errands **ret, struct error *error);

/* Those that do not finish within a moment are left to end with the process. */
void errands_free(struct errands *errands, struct service *service);

void errands_start(struct errands *errands, struct errand *errand);

/* For a large file with no name: closing it waits until its blocks are free. */
void errands_close(struct errands *errands, int fd);

/* When this is readable, errands_report() has some to finish. */
int errands_fd(const struct errands *errands);
void errands_report(struct errands *errands, struct service *service);
