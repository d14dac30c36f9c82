#include "daemon/service/pager.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "daemon/service/service.h"

/* Beyond this share of the ceiling, writes come faster than eviction makes room. */
#define OVERSHOOT_SHARE 16
/* About a millisecond's work for the loop. */
#define SCAN_BYTES ((size_t)1 << 18)

void pager_init(struct pager *pager) {
    TAILQ_INIT(&pager->waiting);
}

static struct transfer *transfer_of(struct background_task *background) {
    return CONTAINER_OF(background, struct transfer, background);
}

static void transfer_done(struct background_task *background) {
    struct transfer *transfer = transfer_of(background);

    swap_unref(transfer->swap);
    free(transfer->name);
    free(transfer->user);
    buffer_done(&transfer->tasks);
}

/* Maintenance may have replaced the model meanwhile. */
static void settle(struct background_task *background, struct service *service) {
    struct transfer *transfer = transfer_of(background);

    if (transfer->end && transfer->swap == swap_of(&service->model))
        transfer->end(transfer, &service->model);
    transfer->batches_written = service->model.paging.batches_written;
    service->pager.is_busy = false;
    pager_keep_ceiling(service);
}

static struct transfer *transfer_new(int (*work)(struct background_task *, struct store *)) {
    struct transfer *transfer = xcalloc(1, sizeof *transfer);

    transfer->background =
        (struct background_task){work, settle, transfer_done, .always_settles = true};
    return transfer;
}

static void begin_eviction(struct transfer *transfer, struct model *model) {
    model_begin_eviction(model, &transfer->tasks);
}

static int write_batch(struct background_task *background, UNUSED struct store *store) {
    struct transfer *transfer = transfer_of(background);

    transfer->was_written = swap_write(transfer->swap, &transfer->tasks, SWAP_REPLACE);
    return 0;
}

static void end_eviction(struct transfer *transfer, struct model *model) {
    model_end_eviction(model, &transfer->tasks, transfer->was_written);
}

static void enqueue(struct pager *pager, struct transfer *transfer) {
    struct transfer *next;

    TAILQ_FOREACH (next, &pager->waiting, link)
        if (!transfer->is_urgent || !next->is_urgent)
            break;
    if (transfer->is_urgent && next)
        TAILQ_INSERT_BEFORE(next, transfer, link);
    else
        TAILQ_INSERT_TAIL(&pager->waiting, transfer, link);
}

/* Eviction takes every other turn, so that neither it nor a question waits long. */
static struct transfer *take_next(struct service *service) {
    struct pager *pager = &service->pager;
    struct transfer *transfer = TAILQ_FIRST(&pager->waiting);

    pager->has_just_evicted =
        model_is_over_ceiling(&service->model) && !(transfer && pager->has_just_evicted);
    if (pager->has_just_evicted) {
        transfer = transfer_new(write_batch);
        transfer->begin = begin_eviction;
        transfer->end = end_eviction;
    } else if (transfer)
        TAILQ_REMOVE(&pager->waiting, transfer, link);
    return transfer;
}

void pager_keep_ceiling(struct service *service) {
    struct pager *pager = &service->pager;
    struct transfer *transfer = pager->is_busy || pager->is_stopped ? NULL : take_next(service);

    if (!transfer)
        return;

    pager->is_busy = true;
    transfer->swap = swap_ref(swap_of(&service->model));
    if (transfer->begin)
        transfer->begin(transfer, &service->model);
    workers_start(service->workers, &transfer->background);
}

/* Its caller may hold tasks, which an eviction could free. So a transfer that finds the pager idle
 * starts first. */
static struct background_task *start(struct service *service, struct transfer *transfer) {
    enqueue(&service->pager, transfer);
    service->pager.has_just_evicted |= !service->pager.is_busy;
    pager_keep_ceiling(service);
    return &transfer->background;
}

static int read_task(struct background_task *background, UNUSED struct store *store) {
    struct transfer *transfer = transfer_of(background);

    swap_read(transfer->swap, transfer->name, &transfer->tasks);
    return 0;
}

static void page_in(struct transfer *transfer, struct model *model) {
    if (transfer->background.result == 0)
        model_page_in(model, (struct packed_task){transfer->name,
                                                  {transfer->tasks.data, transfer->tasks.length}});
    buffer_done(&transfer->tasks);
}

struct background_task *pager_fetch(struct service *service, const char *task, bool is_urgent) {
    if (!model_would_read_swap(&service->model, task))
        return NULL;

    struct transfer *transfer = transfer_new(read_task);
    transfer->end = page_in;
    transfer->is_urgent = is_urgent;
    transfer->name = xstrdup(task);
    return start(service, transfer);
}

static int do_nothing(UNUSED struct background_task *background, UNUSED struct store *store) {
    return 0;
}

struct background_task *pager_await_room(struct service *service) {
    const struct paging *paging = &service->model.paging;

    if (!model_is_over_ceiling(&service->model) ||
        paging->bytes - paging->ceiling_bytes < paging->ceiling_bytes / OVERSHOOT_SHARE)
        return NULL;

    return start(service, transfer_new(do_nothing));
}

static int scan_tasks(struct background_task *background, UNUSED struct store *store) {
    struct transfer *transfer = transfer_of(background);
    struct swap_range range = {transfer->name, transfer->user, transfer->most_tasks, SCAN_BYTES};

    transfer->has_more = swap_scan(transfer->swap, range, &transfer->tasks);
    return 0;
}

struct background_task *pager_scan(struct service *service, struct swap_range range) {
    struct transfer *transfer = transfer_new(scan_tasks);

    transfer->name = xstrdup(range.after);
    transfer->user = range.user ? xstrdup(range.user) : NULL;
    transfer->most_tasks = range.most_tasks;
    return start(service, transfer);
}

bool pager_scan_is_current(const struct transfer *scan, const struct model *model) {
    return scan->swap == swap_of(model) && scan->batches_written == model->paging.batches_written;
}

void pager_stop(struct service *service) {
    struct pager *pager = &service->pager;

    pager->is_stopped = true;
    for (struct transfer *transfer; (transfer = TAILQ_FIRST(&pager->waiting));) {
        TAILQ_REMOVE(&pager->waiting, transfer, link);
        background_task_finish(&transfer->background, service);
    }
}
