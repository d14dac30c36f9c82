#include "daemon/service/maintenance.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/system.h"
#include "daemon/rewrite/erasure.h"
#include "daemon/rewrite/purge.h"
#include "daemon/rewrite/retiming.h"
#include "daemon/service/service.h"
#include "daemon/state/snapshot.h"
#include "daemon/system/log.h"

/* Returned by a rewrite that leaves the model as it is. */
#define NOTHING_CHANGED 1

/* The model that is being derived may take the daemon past its ceiling by this share. */
#define EXTRA_MEMORY_SHARE 8

static void forget_state(struct maintenance *maintenance) {
    log_state_done(&maintenance->log_state);
    model_done(&maintenance->model);
}

/* The new model is made before the commit, so that no failure can part it from the log. */
static int rewrite_and_derive(struct background_task *background, struct store *store) {
    struct maintenance *maintenance = (struct maintenance *)background;
    struct error *error = &background->error;

    int r = store_begin(store, error);
    if (r == 0)
        r = maintenance->rewrite(maintenance, store, error);
    maintenance->has_model = r == 0;
    swap_attach(&maintenance->model, maintenance->swap);
    if (r == 0)
        r = log_state_derive(&maintenance->log_state, &maintenance->model, store, error);
    return store_conclude(store, r == NOTHING_CHANGED ? 0 : r, error);
}

static int purge(struct maintenance *maintenance, struct store *store, struct error *error) {
    return purge_dead_records(store, &maintenance->events_changed, error);
}

static int import(struct maintenance *maintenance, struct store *store, struct error *error) {
    return checkpoint_import(&maintenance->checkpoint, store, error);
}

static int compact(struct maintenance *maintenance, struct store *store, struct error *error) {
    int r = compaction_run(store, maintenance->retention, maintenance->swap,
                           &maintenance->events_changed, error);

    return r == 0 && maintenance->events_changed == 0 ? NOTHING_CHANGED : r;
}

static int compact_and_vacuum(struct background_task *background, struct store *store) {
    const struct maintenance *maintenance = (struct maintenance *)background;
    struct error error;

    int r = rewrite_and_derive(background, store);
    if (r < 0)
        log_message(LOG_ERR, "old events were not retired: %s", background->error.message);
    else if (maintenance->events_changed > 0) {
        log_message(LOG_INFO, "%" PRIu64 " old events were retired", maintenance->events_changed);
        /* The deleted events lay between kept ones, where no new event would go. */
        if (store_vacuum(store, &error) < 0)
            log_message(LOG_WARNING, "the store's file did not shrink: %s", error.message);
    }
    malloc_trim(0);
    return r;
}

static int retime(struct maintenance *maintenance, struct store *store, struct error *error) {
    int r = retiming_run(store, system_time(), &maintenance->events_changed, error);

    return r == 0 && maintenance->events_changed == 0 ? NOTHING_CHANGED : r;
}

static int retime_and_log(struct background_task *background, struct store *store) {
    const struct maintenance *maintenance = (struct maintenance *)background;

    int r = rewrite_and_derive(background, store);
    if (r < 0)
        log_message(LOG_ERR, "events from the future were not mended: %s",
                    background->error.message);
    else if (maintenance->events_changed > 0)
        log_message(LOG_WARNING,
                    "a clock was far ahead; the times of %" PRIu64 " events were mended",
                    maintenance->events_changed);
    else
        log_message(LOG_WARNING, "the clock is behind the log's latest events");
    return r;
}

/* The event names nobody: not the user, and not the admin, who may be the same. */
static int store_erasure(struct maintenance *maintenance, struct store *store, int64_t stamp,
                         struct error *error) {
    CLEANUP(buffer_done) struct buffer body = {0};
    struct log_event event = maintenance->event;
    struct writer writer = {&body};

    writer_begin_object(&writer, NULL);
    writer_string(&writer, "digest", maintenance->digest);
    writer_number(&writer, "stamp", (double)stamp);
    writer_end_object(&writer);
    event.body = buffer_string(&body);
    return store_add(store, &event, error);
}

/* An admin's erasure reaches all events so far, and gets a stamp after theirs. */
static int erase(struct maintenance *maintenance, struct store *store, struct error *error) {
    CLEANUP(cutoffs_done) struct index erased = {0};
    struct erasure_result result;

    maintenance->is_shared = !maintenance->user || store_has_relay(store);
    cutoff_raise(&erased, maintenance->digest, maintenance->user ? INT64_MAX : maintenance->stamp);

    int r = erasure_rewrite_store(store, &erased, &result, error);
    if (r < 0)
        return r;

    int64_t after_all = result.newest_stamp + (result.newest_stamp < MAX_STAMP);
    maintenance->events_changed = result.events;
    if (!maintenance->is_shared)
        return 0;
    return store_erasure(maintenance, store, stamp_later(maintenance->stamp, after_all), error);
}

static int erase_from_files(struct background_task *background, struct store *store) {
    snapshot_remove(store_directory_fd(store));

    int r = rewrite_and_derive(background, store);
    ((struct maintenance *)background)->left_traces =
        r == 0 && store_vacuum(store, &background->error) < 0;
    return r;
}

static void maintenance_done(struct background_task *background) {
    struct maintenance *maintenance = (struct maintenance *)background;

    forget_state(maintenance);
    checkpoint_done(&maintenance->checkpoint);
    free(maintenance->digest);
    free(maintenance->user);
    free(maintenance->origin);
}

static struct maintenance *maintenance_new(int (*work)(struct background_task *, struct store *),
                                           void (*settle)(struct background_task *,
                                                          struct service *)) {
    struct maintenance *maintenance = xcalloc(1, sizeof *maintenance);

    maintenance->background = (struct background_task){work, settle, maintenance_done};
    return maintenance;
}

static int discard(struct background_task *background, UNUSED struct store *store) {
    forget_state((struct maintenance *)background);
    malloc_trim(0);
    return 0;
}

/* Freeing a large model would stall the loop. */
static void adopt_model(struct background_task *background, struct service *service) {
    struct maintenance *maintenance = (struct maintenance *)background;
    if (!maintenance->has_model)
        return;

    struct maintenance *old = maintenance_new(discard, NULL);
    old->log_state = service->log_state;
    old->model = service->model;
    service->log_state = maintenance->log_state;
    service->model = maintenance->model;
    maintenance->log_state = (struct log_state){0};
    maintenance->model = (struct model){0};

    service->model.paging.ceiling_bytes = config_memory_bytes(&service->config);
    selections_done(&service->selections);
    service->rewrites += background->erases || maintenance->events_changed > 0;
    service->snapshot = (struct fingerprint){0};
    workers_start(service->workers, &old->background);
    pager_keep_ceiling(service);
}

static void adopt_erasure(struct background_task *background, struct service *service) {
    const struct maintenance *maintenance = (struct maintenance *)background;
    struct log_event event = maintenance->event;

    adopt_model(background, service);
    if (!event.origin)
        event.origin = store_origin(service->store);
    if (maintenance->is_shared)
        service_announce(service, &event);
}

/* A write that waited meanwhile may have been stamped after the old times, so the check starts
 * anew. */
static void adopt_retiming(struct background_task *background, struct service *service) {
    service->clock_check.is_under_way = false;
    if (background->result < 0 || !((struct maintenance *)background)->has_model)
        return;

    adopt_model(background, service);
    service->clock_check.accepted = 0;
}

struct background_task *maintenance_start(struct service *service,
                                          struct maintenance *maintenance) {
    size_t ceiling = config_memory_bytes(&service->config);
    size_t unused = ceiling - MIN(ceiling, service->model.paging.bytes);

    maintenance->swap =
        (struct swap_settings){service->directory, ceiling, unused + ceiling / EXTRA_MEMORY_SHARE};
    service_give_turn(service, &maintenance->background);
    return &maintenance->background;
}

struct maintenance *maintenance_rebuild(void) {
    struct maintenance *maintenance = maintenance_new(rewrite_and_derive, adopt_model);

    maintenance->rewrite = purge;
    return maintenance;
}

struct maintenance *maintenance_compact(struct retention retention) {
    struct maintenance *maintenance = maintenance_new(compact_and_vacuum, adopt_model);

    maintenance->rewrite = compact;
    maintenance->retention = retention;
    return maintenance;
}

struct maintenance *maintenance_retime(void) {
    struct maintenance *maintenance = maintenance_new(retime_and_log, adopt_retiming);

    maintenance->background.always_settles = true;
    maintenance->rewrite = retime;
    return maintenance;
}

/* It may hold erasures. */
struct maintenance *maintenance_import(struct checkpoint *checkpoint) {
    struct maintenance *maintenance = maintenance_new(erase_from_files, adopt_model);

    maintenance->background.erases = true;
    maintenance->rewrite = import;
    maintenance->checkpoint = *checkpoint;
    *checkpoint = (struct checkpoint){0};
    return maintenance;
}

static struct maintenance *erasure_new(const char *digest, double at, int64_t stamp) {
    struct maintenance *maintenance = maintenance_new(erase_from_files, adopt_erasure);

    maintenance->rewrite = erase;
    maintenance->background.erases = true;
    maintenance->digest = xstrdup(digest);
    maintenance->event = (struct log_event){at, "", true, CHANGE_USER_ERASE};
    maintenance->stamp = stamp;
    return maintenance;
}

struct maintenance *maintenance_erase(const char *user) {
    char digest[HASH_HEX_SIZE];
    double now = system_time();

    user_digest(user, digest);

    struct maintenance *maintenance = erasure_new(digest, now, stamp_of_time(now));
    maintenance->user = xstrdup(user);
    return maintenance;
}

struct maintenance *maintenance_erase_as_asked(const struct change *change) {
    const struct log_event *event = &change->foreign;
    struct maintenance *maintenance =
        erasure_new(change->erased_digest, event->at, change_stamp(change, event->at));

    maintenance->event.origin = maintenance->origin = xstrdup(event->origin);
    maintenance->event.seq = event->seq;
    return maintenance;
}
