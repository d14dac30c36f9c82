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
    struct upkeep *upkeep;
    int64_t last_position;
    double last_at;
    uint64_t events, plain_events;
};

static void forget_state(struct upkeep *upkeep) {
    registry_done(&upkeep->registry);
    model_done(&upkeep->model);
}

static int on_event(void *context, const struct log_event *event, struct error *error) {
    struct upkeep *upkeep = context;

    return registry_replay(&upkeep->registry, &upkeep->model, upkeep->store, event, error);
}

static int derive_model(struct upkeep *upkeep, struct store *store) {
    upkeep->store = store;
    return store_replay(store, STORE_START, on_event, upkeep, &upkeep->errand.error);
}

static int rebuild(struct errand *errand, struct store *store) {
    struct upkeep *upkeep = (struct upkeep *)errand;

    int r = store_begin(store, &errand->error);
    if (r == 0)
        r = purge_dead_records(store, &upkeep->events_changed, &errand->error);
    if (r == 0)
        r = derive_model(upkeep, store);
    return store_conclude(store, r, &errand->error);
}

/* The head takes in any checkpoint, however new, and then what is old enough. */
static int measure_head(void *context, const struct log_event *event, UNUSED struct error *error) {
    struct head *head = context;

    if (event->position > head->last_position && event->at >= head->upkeep->before)
        return STORE_STOP;
    if (event->position > head->last_position && (double)event->seq > head->upkeep->published_seq &&
        strcmp(event->origin, store_origin(head->upkeep->store)) == 0)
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
                                                 : on_event(head->upkeep, event, error);
}

static const char *encode_part(void *context, size_t number, struct buffer *body) {
    checkpoint_part_encode(body, context, number);
    return CHANGE_CHECKPOINT;
}

static int replace_head(struct upkeep *upkeep, struct store *store) {
    CLEANUP(checkpoint_done) struct checkpoint checkpoint = {0};
    struct error *error = &upkeep->errand.error;
    struct head head = {upkeep};

    upkeep->store = store;

    int r = store_last_of_kind(store, CHANGE_CHECKPOINT, &head.last_position, error);
    if (r == 0)
        r = store_replay(store, STORE_START, measure_head, &head, error);
    if (r < 0 || (upkeep->digest ? head.events : head.plain_events) == 0)
        return r;

    r = store_replay(store, STORE_START, on_head_event, &head, error);
    /* Retiring can wait for the rest of a checkpoint that is being imported. Erasing cannot. */
    if (r < 0 || (upkeep->registry.parts_gathered > 0 && !upkeep->digest))
        return r;
    if (upkeep->digest)
        registry_erase_user(&upkeep->registry, &upkeep->model, upkeep->digest);
    else
        upkeep->events_changed = head.plain_events;

    registry_make_checkpoint(&upkeep->registry, &upkeep->model, &checkpoint);
    forget_state(upkeep);
    return store_replace_head(store, head.last_position, head.last_at,
                              checkpoint_count_parts(&checkpoint), encode_part, &checkpoint, error);
}

static int add_to_fingerprint(void *context, const struct log_event *event,
                              UNUSED struct error *error) {
    fingerprint_add(context, event);
    return 0;
}

static int retire(struct errand *errand, struct store *store) {
    struct upkeep *upkeep = (struct upkeep *)errand;
    struct error ignored;

    int r = store_begin(store, &errand->error);
    if (r == 0)
        r = replace_head(upkeep, store);
    if (r == 0 && upkeep->events_changed > 0)
        r = store_replay(store, STORE_START, add_to_fingerprint, &upkeep->registry.log,
                         &errand->error);
    r = store_conclude(store, r, &errand->error);

    /* Free pages get used again, so failing to give them back is no failure. */
    if (r == 0 && upkeep->events_changed > 0 && store_is_mostly_free(store))
        (void)store_compact(store, &ignored);
    if (r < 0)
        log_message(LOG_ERR, "old events were not retired: %s", errand->error.message);
    else if (upkeep->events_changed > 0)
        log_message(LOG_INFO, "%" PRIu64 " old events became a checkpoint", upkeep->events_changed);
    malloc_trim(0);
    return r;
}

/* The event names nobody: not the user, and not the admin, who may be the same. */
static int erase_among_replicas(struct upkeep *upkeep, struct store *store) {
    struct error *error = &upkeep->errand.error;
    CLEANUP(buffer_done) struct buffer body = {0};
    struct log_event event = upkeep->event;
    struct writer writer = {&body};
    int64_t newest = 0;

    int r = event.origin ? 0 : store_newest_stamp_of_user(store, upkeep->digest, &newest, error);
    if (r < 0)
        return r;

    int64_t stamp = stamp_later(upkeep->stamp, newest + (newest < MAX_STAMP));
    writer_begin_object(&writer, NULL);
    writer_string(&writer, "digest", upkeep->digest);
    writer_number(&writer, "stamp", (double)stamp);
    writer_end_object(&writer);
    event.body = buffer_string(&body);

    r = store_void_user(store, upkeep->digest, stamp, &upkeep->events_changed, error);
    return r < 0 ? r : store_add(store, &event, error);
}

static int erase_events(struct upkeep *upkeep, struct store *store) {
    upkeep->is_shared = !upkeep->user || store_format(store) == STORE_FORMAT_RELAYED;
    if (upkeep->is_shared)
        return erase_among_replicas(upkeep, store);
    return store_erase_user(store, upkeep->user, &upkeep->events_changed, &upkeep->errand.error);
}

static int erase(struct errand *errand, struct store *store) {
    struct upkeep *upkeep = (struct upkeep *)errand;

    snapshot_remove(store_directory_fd(store));

    /* The new model is made before the commit, so that no failure can part it from the log. */
    int r = store_begin(store, &errand->error);
    if (r == 0)
        r = replace_head(upkeep, store);
    if (r == 0)
        r = erase_events(upkeep, store);
    if (r == 0)
        r = derive_model(upkeep, store);
    r = store_conclude(store, r, &errand->error);
    upkeep->left_traces = r == 0 && store_compact(store, &errand->error) < 0;
    return r;
}

static void upkeep_done(struct errand *errand) {
    struct upkeep *upkeep = (struct upkeep *)errand;

    forget_state(upkeep);
    free(upkeep->digest);
    free(upkeep->user);
    free(upkeep->origin);
}

static struct upkeep *upkeep_new(int (*work)(struct errand *, struct store *),
                                 void (*settle)(struct errand *, struct service *)) {
    struct upkeep *upkeep = xcalloc(1, sizeof *upkeep);

    upkeep->errand = (struct errand){work, settle, upkeep_done};
    upkeep->before = -INFINITY;
    return upkeep;
}

static int discard(struct errand *errand, UNUSED struct store *store) {
    forget_state((struct upkeep *)errand);
    malloc_trim(0);
    return 0;
}

/* Freeing a large model would stall the loop. */
static void adopt_model(struct errand *errand, struct service *service) {
    struct upkeep *upkeep = (struct upkeep *)errand, *old = upkeep_new(discard, NULL);

    old->registry = service->registry;
    old->model = service->model;
    service->registry = upkeep->registry;
    service->model = upkeep->model;
    upkeep->registry = (struct registry){0};
    upkeep->model = (struct model){0};

    selections_done(&service->selections);
    service->rewrites += upkeep->digest || upkeep->events_changed > 0;
    service->snapshot = (struct fingerprint){0};
    errands_start(service->errands, &old->errand);
}

static void adopt_erasure(struct errand *errand, struct service *service) {
    const struct upkeep *upkeep = (struct upkeep *)errand;
    struct log_event event = upkeep->event;

    adopt_model(errand, service);
    if (!event.origin)
        event.origin = store_origin(service->store);
    if (upkeep->is_shared)
        service_announce(service, &event);
}

static void adopt_fingerprint(struct errand *errand, struct service *service) {
    const struct upkeep *upkeep = (struct upkeep *)errand;

    if (upkeep->events_changed > 0) {
        service->registry.log = upkeep->registry.log;
        service->snapshot = (struct fingerprint){0};
        service->rewrites++;
    }
}

struct upkeep *upkeep_rebuild(void) {
    return upkeep_new(rebuild, adopt_model);
}

struct upkeep *upkeep_retire(double before, double published_seq) {
    struct upkeep *upkeep = upkeep_new(retire, adopt_fingerprint);

    upkeep->before = before;
    upkeep->published_seq = published_seq;
    return upkeep;
}

static struct upkeep *erasure_new(const char *digest, double at, int64_t stamp) {
    struct upkeep *upkeep = upkeep_new(erase, adopt_erasure);

    upkeep->errand.erases = true;
    upkeep->digest = xstrdup(digest);
    upkeep->event = (struct log_event){at, "", true, CHANGE_USER_ERASE};
    upkeep->stamp = stamp;
    return upkeep;
}

struct upkeep *upkeep_erase(const char *user) {
    char digest[HASH_HEX_SIZE];
    double now = system_time();

    user_digest(user, digest);

    struct upkeep *upkeep = erasure_new(digest, now, stamp_of_time(now));
    upkeep->user = xstrdup(user);
    return upkeep;
}

struct upkeep *upkeep_erase_as_asked(const struct change *change) {
    const struct log_event *event = &change->foreign;
    struct upkeep *upkeep =
        erasure_new(change->erased_digest, event->at, change_stamp(change, event->at));

    upkeep->event.origin = upkeep->origin = xstrdup(event->origin);
    upkeep->event.seq = event->seq;
    return upkeep;
}
