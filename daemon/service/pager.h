/* Moves tasks between memory and the swap while the daemon serves, so that the loop does not wait
 * for the disk. It does one transfer at a time, which keeps what is read from being out of date. */
#pragma once

#include <sys/queue.h>

#include "daemon/store/swap.h"
#include "daemon/system/background-task.h"

struct service;

struct transfer {
    struct background_task background;
    void (*begin)(struct transfer *transfer, struct model *model);
    void (*end)(struct transfer *transfer, struct model *model);
    struct swap *swap;
    bool is_urgent;
    TAILQ_ENTRY(transfer) link;

    /* What it is about, and the list of packed tasks that it has read or is to write. */
    char *name, *user;
    size_t most_tasks;
    struct buffer tasks;
    bool has_more, was_written;
    uint64_t batches_written; /* of the model, when it ended */
};

struct pager {
    TAILQ_HEAD(, transfer) waiting;
    bool is_busy, is_stopped, has_just_evicted;
};

void pager_init(struct pager *pager);

/* Due after the model has grown. */
void pager_keep_ceiling(struct service *service);

/* Each starts a transfer to wait for. An urgent one goes before the others. The first returns NULL
 * if the task can be looked up already, and the second if writes need not wait for eviction. */
struct background_task *pager_fetch(struct service *service, const char *task, bool is_urgent);
struct background_task *pager_await_room(struct service *service);
struct background_task *pager_scan(struct service *service, struct swap_range range);

/* Whether the tasks that a scan has read are still what the swap has. */
bool pager_scan_is_current(const struct transfer *scan, const struct model *model);

/* Starts no more. Those that wait are finished, and have read nothing. */
void pager_stop(struct service *service);
