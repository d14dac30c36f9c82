#include "daemon/service/maintenance.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/system.h"
#include "daemon/rewrite/purge.h"
#include "daemon/service/service.h"
#include "daemon/state/snapshot.h"
#include "daemon/system/log.h"

/* The events that a checkpoint will stand for. */
struct head {
    struct maintenance *maintenance;
    int64_t last_position;
    double last_at;
    uint64_t events, plain_events;
};

static void forget_state(struct maintenance *maintenance) {
    log_state_done(&maintenance->log_state);
    model_done(&maintenance->model);
}

static int on_event(void *context, const struct log_event *event, struct error *error) {
    struct maintenance *maintenance = context;

    return log_state_replay(&maintenance->log_state, &maintenance->model, maintenance->store, event,
                            error);
}

static int derive_model(struct maintenance *maintenance, struct store *store) {
    maintenance->store = store;
    return store_replay(store, STORE_START, on_event, maintenance, &maintenance->background.error);
}

static int rebuild(struct background_task *background, struct store *store) {
    struct maintenance *maintenance = (struct maintenance *)background;

    int r = store_begin(store, &background->error);
    if (r == 0)
        r = purge_dead_records(store, &maintenance->events_changed, &background->error);
    if (r == 0)
        r = derive_model(maintenance, store);
    return store_conclude(store, r, &background->error);
}

/* The head takes in any checkpoint, however new, and then what is old enough. */
static int measure_head(void *context, const struct log_event *event, UNUSED struct error *error) {
    struct head *head = context;

    if (event->position > head->last_position && event->at >= head->maintenance->before)
        return STORE_STOP;
    if (event->position > head->last_position &&
        (double)event->seq > head->maintenance->published_seq &&
        strcmp(event->origin, store_origin(head->maintenance->store)) == 0)
        return STORE_STOP;
    head->last_position =
        event->position > head->last_position ? event->position : head->last_position;
    head->last_at = event->at;
    head->events++;
    head->plain_events += strcmp(event->kind, CHANGE_CHECKPOINT) != 0;
    return 0;
}

static int on_head_event(void *context, const struct log_event *event, struct error *error) {
    struct head *head = context;

    return event->position > head->last_position ? STORE_STOP
                                                 : on_event(head->maintenance, event, error);
}

static const char *encode_part(void *context, size_t number, struct buffer *body) {
    checkpoint_part_encode(body, context, number);
    return CHANGE_CHECKPOINT;
}

static int replace_head(struct maintenance *maintenance, struct store *store) {
    CLEANUP(checkpoint_done) struct checkpoint checkpoint = {0};
    struct error *error = &maintenance->background.error;
    struct head head = {maintenance};

    maintenance->store = store;

    int r = store_last_of_kind(store, CHANGE_CHECKPOINT, &head.last_position, error);
    if (r == 0)
        r = store_replay(store, STORE_START, measure_head, &head, error);
    if (r < 0 || (maintenance->digest ? head.events : head.plain_events) == 0)
        return r;

    r = store_replay(store, STORE_START, on_head_event, &head, error);
    /* Retiring can wait for the rest of a checkpoint that is being imported. Erasing cannot. */
    if (r < 0 || (maintenance->log_state.parts_gathered > 0 && !maintenance->digest))
        return r;
    if (maintenance->digest)
        log_state_erase_user(&maintenance->log_state, &maintenance->model, maintenance->digest);
    else
        maintenance->events_changed = head.plain_events;

    log_state_make_checkpoint(&maintenance->log_state, &maintenance->model, &checkpoint);
    forget_state(maintenance);
    return store_replace_head(store, head.last_position, head.last_at,
                              checkpoint_count_parts(&checkpoint), encode_part, &checkpoint, error);
}

static int add_to_fingerprint(void *context, const struct log_event *event,
                              UNUSED struct error *error) {
    fingerprint_add(context, event);
    return 0;
}

static int retire(struct background_task *background, struct store *store) {
    struct maintenance *maintenance = (struct maintenance *)background;
    struct error ignored;

    int r = store_begin(store, &background->error);
    if (r == 0)
        r = replace_head(maintenance, store);
    if (r == 0 && maintenance->events_changed > 0)
        r = store_replay(store, STORE_START, add_to_fingerprint, &maintenance->log_state.log,
                         &background->error);
    r = store_conclude(store, r, &background->error);

    /* Free pages get used again, so failing to give them back is no failure. */
    if (r == 0 && maintenance->events_changed > 0 && store_is_mostly_free(store))
        (void)store_compact(store, &ignored);
    if (r < 0)
        log_message(LOG_ERR, "old events were not retired: %s", background->error.message);
    else if (maintenance->events_changed > 0)
        log_message(LOG_INFO, "%" PRIu64 " old events became a checkpoint",
                    maintenance->events_changed);
    malloc_trim(0);
    return r;
}

/* The event names nobody: not the user, and not the admin, who may be the same. */
static int erase_among_replicas(struct maintenance *maintenance, struct store *store) {
    struct error *error = &maintenance->background.error;
    CLEANUP(buffer_done) struct buffer body = {0};
    struct log_event event = maintenance->event;
    struct writer writer = {&body};
    int64_t newest = 0;

    int r =
        event.origin ? 0 : store_newest_stamp_of_user(store, maintenance->digest, &newest, error);
    if (r < 0)
        return r;

    int64_t stamp = stamp_later(maintenance->stamp, newest + (newest < MAX_STAMP));
    writer_begin_object(&writer, NULL);
    writer_string(&writer, "digest", maintenance->digest);
    writer_number(&writer, "stamp", (double)stamp);
    writer_end_object(&writer);
    event.body = buffer_string(&body);

    r = store_void_user(store, maintenance->digest, stamp, &maintenance->events_changed, error);
    return r < 0 ? r : store_add(store, &event, error);
}

static int erase_events(struct maintenance *maintenance, struct store *store) {
    maintenance->is_shared = !maintenance->user || store_format(store) == STORE_FORMAT_RELAYED;
    if (maintenance->is_shared)
        return erase_among_replicas(maintenance, store);
    return store_erase_user(store, maintenance->user, &maintenance->events_changed,
                            &maintenance->background.error);
}

static int erase(struct background_task *background, struct store *store) {
    struct maintenance *maintenance = (struct maintenance *)background;

    snapshot_remove(store_directory_fd(store));

    /* The new model is made before the commit, so that no failure can part it from the log. */
    int r = store_begin(store, &background->error);
    if (r == 0)
        r = replace_head(maintenance, store);
    if (r == 0)
        r = erase_events(maintenance, store);
    if (r == 0)
        r = derive_model(maintenance, store);
    r = store_conclude(store, r, &background->error);
    maintenance->left_traces = r == 0 && store_compact(store, &background->error) < 0;
    return r;
}

static void maintenance_done(struct background_task *background) {
    struct maintenance *maintenance = (struct maintenance *)background;

    forget_state(maintenance);
    free(maintenance->digest);
    free(maintenance->user);
    free(maintenance->origin);
}

static struct maintenance *maintenance_new(int (*work)(struct background_task *, struct store *),
                                           void (*settle)(struct background_task *,
                                                          struct service *)) {
    struct maintenance *maintenance = xcalloc(1, sizeof *maintenance);

    maintenance->background = (struct background_task){work, settle, maintenance_done};
    maintenance->before = -INFINITY;
    return maintenance;
}

static int discard(struct background_task *background, UNUSED struct store *store) {
    forget_state((struct maintenance *)background);
    malloc_trim(0);
    return 0;
}

/* Freeing a large model would stall the loop. */
static void adopt_model(struct background_task *background, struct service *service) {
    struct maintenance *maintenance = (struct maintenance *)background,
                       *old = maintenance_new(discard, NULL);

    old->log_state = service->log_state;
    old->model = service->model;
    service->log_state = maintenance->log_state;
    service->model = maintenance->model;
    maintenance->log_state = (struct log_state){0};
    maintenance->model = (struct model){0};

    selections_done(&service->selections);
    service->rewrites += maintenance->digest || maintenance->events_changed > 0;
    service->snapshot = (struct fingerprint){0};
    workers_start(service->workers, &old->background);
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

static void adopt_fingerprint(struct background_task *background, struct service *service) {
    const struct maintenance *maintenance = (struct maintenance *)background;

    if (maintenance->events_changed > 0) {
        service->log_state.log = maintenance->log_state.log;
        service->snapshot = (struct fingerprint){0};
        service->rewrites++;
    }
}

struct maintenance *maintenance_rebuild(void) {
    return maintenance_new(rebuild, adopt_model);
}

struct maintenance *maintenance_retire(double before, double published_seq) {
    struct maintenance *maintenance = maintenance_new(retire, adopt_fingerprint);

    maintenance->before = before;
    maintenance->published_seq = published_seq;
    return maintenance;
}

static struct maintenance *erasure_new(const char *digest, double at, int64_t stamp) {
    struct maintenance *maintenance = maintenance_new(erase, adopt_erasure);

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
