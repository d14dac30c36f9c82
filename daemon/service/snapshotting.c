#include "daemon/service/snapshotting.h"

#include <poll.h>

#include "common/base/alloc.h"
#include "daemon/state/snapshot.h"

/* Fewer replay in about a second. */
#define LEAST_EVENTS 50000
/* Replaying this share of a log costs about as much as loading its snapshot. */
#define LEAST_SHARE 0.05

struct piece {
    struct background_task background;
    struct snapshot *snapshot;
    bool more_follow;
};

bool snapshotting_is_due(const struct service *service) {
    double events = (double)service->log_state.log.events;

    return !service->holds_writes &&
           events - (double)service->snapshot.events >= fmax(LEAST_EVENTS, LEAST_SHARE * events);
}

/* One that fails is not tried again before the next is due. */
static struct snapshot *begin(struct service *service) {
    service->snapshot = service->log_state.log;
    return snapshot_new(store_directory_fd(service->store), &service->log_state, &service->model);
}

static int write_piece(struct background_task *background, UNUSED struct store *store) {
    struct piece *piece = (struct piece *)background;

    piece->more_follow = snapshot_write(piece->snapshot);
    return 0;
}

static void go_on(struct service *service, struct snapshot *snapshot);

static void on_piece_written(struct background_task *background, struct service *service) {
    struct piece *piece = (struct piece *)background;

    if (!piece->more_follow)
        snapshot_free(TAKE(piece->snapshot));
    go_on(service, piece->snapshot);
}

static void go_on(struct service *service, struct snapshot *snapshot) {
    if (!snapshot) {
        service->holds_writes = false;
        service_flush(service);
        return;
    }

    struct piece *piece = xcalloc(1, sizeof *piece);
    *piece = (struct piece){{write_piece, on_piece_written}, snapshot};
    snapshot_gather(snapshot);
    committer_run_ahead(service->committer, &piece->background);
}

static void on_earlier_writes_applied(UNUSED struct background_task *background,
                                      struct service *service) {
    go_on(service, begin(service));
}

void snapshotting_start(struct service *service) {
    service_mark_turn(service, on_earlier_writes_applied);
    service->holds_writes = true;
}

void snapshotting_finish(struct service *service) {
    while (service->holds_writes) {
        poll(&(struct pollfd){committer_fd(service->committer), POLLIN}, 1, -1);
        committer_report(service->committer);
    }
}

void snapshotting_run(struct service *service) {
    if (fingerprints_match(&service->snapshot, &service->log_state.log))
        return;

    struct snapshot *snapshot = begin(service);
    for (bool more_follow = true; more_follow; more_follow = snapshot_write(snapshot))
        snapshot_gather(snapshot);
    snapshot_free(snapshot);
}
