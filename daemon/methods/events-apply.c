/* Taking another store's event into the log: `events.apply`. */
#include "common/base/alloc.h"
#include "daemon/methods/method.h"
#include "daemon/rewrite/erasure.h"
#include "daemon/service/maintenance.h"
#include "daemon/service/service.h"
#include "daemon/service/twins.h"
#include "daemon/state/publish-only.h"
#include "daemon/system/log.h"

struct foreign_event {
    struct log_event event;
    double seq, position, published_at;
    json_t *body;
    bool imported;
};

static int decode_event(json_t *params, struct foreign_event *foreign, struct error *error) {
#define FOREIGN(member) offsetof(struct foreign_event, member)
    static const struct field fields[] = {
        {"origin", FOREIGN(event.origin), UNIT_NAME},
        {"seq", FOREIGN(seq), UNIT_COUNT, 0, MAX_SEQ},
        {"at", FOREIGN(event.at), UNIT_UNIX_TIME, 0, 1e11},
        {"trusted", FOREIGN(event.trusted), UNIT_FLAG},
        {"kind", FOREIGN(event.kind), UNIT_NAME},
        {"body", FOREIGN(body), UNIT_JSON},
        {"user", FOREIGN(event.user), UNIT_NAME},
        {"position", FOREIGN(position), UNIT_COUNT, -MAX_EXACT_POSITION, MAX_EXACT_POSITION},
        {"published_at", FOREIGN(published_at), UNIT_UNIX_TIME, 0, 1e11},
        {"imported", FOREIGN(imported), UNIT_FLAG},
        {0},
    };
    static const size_t n_required = 6;

    *foreign = (struct foreign_event){.event.user = "", .published_at = UNKNOWN};
    int r = FIELDS_DECODE(params, error, {fields, foreign});
    if (r < 0)
        return r;
    for (size_t i = 0; i < n_required; i++)
        if (!json_member(params, fields[i].name))
            return field_missing(error, fields[i].name);
    if (!json_is_object(foreign->body))
        return error_set(error, -EINVAL, "body must be an object");
    if (!foreign->event.trusted &&
        !task_name_is_of(json_word(foreign->body, "task"), foreign->event.user))
        return error_set(error, -EINVAL, "an untrusted event must be about a task of its user");
    if (foreign->seq == 0 && origin_node(foreign->event.origin))
        return error_set(error, -EINVAL, "a publish-only node may not send summaries");

    foreign->event.seq = (int64_t)foreign->seq;
    return 0;
}

static bool is_far_back(const struct node_history *history, const struct change *change) {
    if (change->kind->ordering == ORDERING_NODES)
        return node_history_is_far_back(history, change_stamp(change, change->foreign.at));
    return change->subject.node &&
           node_history_use_is_far_back(history, change->subject.node,
                                        change_order(change, &change->foreign));
}

/* Its number is kept, so that nobody asks for it again. */
static void make_void(struct change **change) {
    json_auto_t *nothing = must(json_object());
    struct change *old = *change;

    (void)change_from_event(CHANGE_VOID, nothing, change, &(struct error){0});
    (*change)->foreign = (struct log_event){
        old->foreign.at, "", true, CHANGE_VOID, .origin = old->foreign.origin, old->foreign.seq};
    (*change)->envelope = TAKE(old->envelope);
    (*change)->refusal = old->refusal;
    change_free(old);
}

/* Works on a copy of the body, since a request that has to wait is decoded again. */
static int decode_change(struct request *request, struct foreign_event foreign,
                         struct change **ret) {
    struct service *service = request->service;
    const struct replica_state *replica = &service->log_state.replica;
    const char *node = origin_node(foreign.event.origin);
    json_auto_t *body = must(json_copy(foreign.body));

    /* An import is left whole, in case this clock is the wrong one. The check of the log sees to
     * it. */
    bool is_ahead = clock_event_is_ahead(&foreign.event, body, foreign.published_at);
    if (is_ahead && !foreign.imported)
        clock_bring_event_back(&service->clock_check, &foreign.event, body, foreign.published_at);
    if (node && known(foreign.published_at))
        publish_only_bound_times(&foreign.event, body, foreign.published_at);
    /* What an erasure has overtaken must not bring the name back into the store. */
    erasure_clear_event(&replica->erased, &foreign.event, body);

    int r = change_from_event(foreign.event.kind, body, ret, &request->error);
    if (r < 0)
        return r;

    struct change *change = *ret;
    change->foreign = foreign.event;
    change->envelope = json_incref(request->params);
    change->is_imported = foreign.imported;
    change->was_ahead = is_ahead;
    change->joins_own_history =
        !service->relay.exists && service_last_seq(service) > 0 &&
        !origin_is_of_store(foreign.event.origin, store_name(service->store));
    change->is_far_back = is_far_back(&replica->nodes, change);
    change->refusal = node ? publish_only_refusal(change, node) : NULL;
    if (change->refusal)
        make_void(ret);
    return 0;
}

static bool has_had(struct service *service, const struct change *change) {
    return log_state_has(&service->log_state, &service->model, &change->foreign, change);
}

/* Returns 0 once it is clear which event it is. That may change its origin, or make it void. */
static int settle_identity(struct request *request, struct change **change) {
    struct service *service = request->service;
    struct background_task *lookup;

    /* Whether it is a duplicate is known once the first copy is on disk, or has failed. */
    if (service_may_be_storing(service, &(*change)->foreign))
        return request_await(request, service_mark_turn(service, NULL));

    switch (twins_compare(service, *change, request->background, &lookup)) {
    case TWINS_UNDECIDED:
        return request_await(request, lookup);
    case TWINS_SAME_AS_UNMARKED:
        (*change)->refusal = NULL;
        make_void(change);
        return 0;
    case TWINS_DIFFERENT:
        twins_rename(*change);
        return 0;
    default:
        return 0;
    }
}

/* The parts wait in memory for the last. */
static int take_checkpoint_part(struct request *request, const struct foreign_event *part) {
    struct service *service = request->service;

    if (service->home)
        return error_set(&request->error, -EINVAL,
                         "a home history takes no checkpoint of release 0.1.0; import it into a "
                         "daemon of this release, and export it from there");
    if (!request->settled)
        return REQUEST_UNSETTLED;

    bool is_known = checkpoint_is_known(&part->event, part->body, &service->log_state);
    int r = is_known ? 0
                     : checkpoint_gather(&service->checkpoint, &part->event, part->body,
                                         &request->error);
    if (r < 0)
        return -EINVAL;
    if (is_known || !checkpoint_is_whole(&service->checkpoint)) {
        writer_bool(&request->result, "duplicate", is_known);
        return 0;
    }

    return request_await(request,
                         maintenance_start(service, maintenance_import(&service->checkpoint)));
}

/* An earlier write of the connection may be the same event. */
static int start_erasing(struct request *request, const struct change *change) {
    if (!request->settled)
        return REQUEST_UNSETTLED;

    return request_await(request,
                         maintenance_start(request->service, maintenance_erase_as_asked(change)));
}

static int finish_erasing(struct request *request, const struct maintenance *maintenance) {
    if (maintenance->left_traces)
        log_message(LOG_WARNING, "an erased user is still in the store's files: %s",
                    maintenance->background.error.message);
    writer_bool(&request->result, "duplicate", false);
    return 0;
}

int method_events_apply(struct request *request) {
    CLEANUP(change_freep) struct change *change = NULL;
    struct foreign_event foreign;

    if (request->background && request->background->erases)
        return finish_erasing(request, (struct maintenance *)request->background);
    /* What the event may keep of a name is known only afterwards. */
    if (request->service->erasures_pending > 0)
        return request_await(request, service_mark_turn(request->service, NULL));

    int r = decode_event(request->params, &foreign, &request->error);
    if (r < 0)
        return r;
    if (strcmp(foreign.event.kind, CHECKPOINT_KIND) == 0 && !origin_node(foreign.event.origin))
        return take_checkpoint_part(request, &foreign);

    r = decode_change(request, foreign, &change);
    if (r < 0)
        return r;

    /* Whether a summary is a duplicate depends on all events before it. */
    if (change_is_summary(change) && !request->settled)
        return REQUEST_UNSETTLED;

    r = settle_identity(request, &change);
    if (r < 0)
        return r;

    bool is_known = has_had(request->service, change);
    if (!is_known && strcmp(change->foreign.origin, store_origin(request->service->store)) == 0)
        return error_set(&request->error, -EINVAL,
                         "it has this daemon's origin, but is not its own");
    if (!is_known && change_is(change, CHANGE_USER_ERASE))
        return start_erasing(request, change);

    request->change = TAKE(change);
    request->change_is_moot = is_known;
    return 0;
}
