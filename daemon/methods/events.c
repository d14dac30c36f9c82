/* The log itself: `events` reads it, and `events.apply` takes another store's. */
#include <inttypes.h>
#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/system.h"
#include "daemon/methods/method.h"
#include "daemon/rewrite/erasure.h"
#include "daemon/service/maintenance.h"
#include "daemon/service/service.h"
#include "daemon/system/log.h"

#define PAGE_BYTES ((size_t)1 << 18)
/* Positions travel as JSON numbers. */
#define MAX_EXACT 9e15
#define MAX_WAIT_S 60

struct asked {
    bool own;
    double after; /* a seq if `own`, and else a position */
    double limit;
    double until_s; /* by system_uptime_s() */
};

/* A request for own events alternates between pages that are read and pages that only wait. */
struct page {
    struct long_poll long_poll;
    struct asked asked;
    struct buffer items;
    size_t count;
    double last; /* what `after` would be for the next page */
    bool has_more;
    int64_t last_seq, retired_seq;
};

static int add_event(void *context, const struct log_event *event, UNUSED struct error *error) {
    struct page *page = context;
    struct writer writer = {&page->items, page->items.length > 0};

    page->has_more = page->count == (size_t)page->asked.limit || page->items.length > PAGE_BYTES;
    if (page->has_more)
        return STORE_STOP;

    page->count++;
    page->last = (double)(page->asked.own ? event->seq : event->position);
    writer_begin_object(&writer, NULL);
    writer_number(&writer, "position", (double)event->position);
    writer_string(&writer, "origin", event->origin);
    writer_number(&writer, "seq", (double)event->seq);
    writer_number(&writer, "at", event->at);
    writer_string(&writer, "user", *event->user ? event->user : NULL);
    writer_bool(&writer, "trusted", event->trusted);
    writer_string(&writer, "kind", event->kind);
    buffer_printf(&page->items, ",\"body\":%s", event->body);
    writer_end_object(&writer);
    return 0;
}

static int read_page(struct background_task *background, struct store *store) {
    struct page *page = (struct page *)background;
    int64_t after = (int64_t)page->asked.after;

    return (page->asked.own ? store_replay_own : store_replay)(store, after, add_event, page,
                                                               &background->error);
}

/* Here, and not with the reply, the model has just the events that the page could have. */
static void note_last_seq(struct background_task *background, struct service *service) {
    const struct origin *own = log_state_origin(&service->log_state, store_origin(service->store));
    struct page *page = (struct page *)background;

    page->last_seq = origin_latest_seq(own);
    page->retired_seq = own->retired_seq;
}

static void page_done(struct background_task *background) {
    buffer_done(&((struct page *)background)->items);
}

static void write_page(struct writer *result, const struct service *service,
                       const struct page *page) {
    char edition[48];

    (void)snprintf(edition, sizeof edition, "%016" PRIx64 "-%" PRIu64, service->id_prefix,
                   service->rewrites);
    writer_string(result, "edition", edition);
    writer_begin_array(result, "events");
    buffer_append(result->out, page->items.data, page->items.length);
    writer_end_array(result);
    writer_number(result, "next", page->has_more ? page->last : UNKNOWN);
    if (page->asked.own) {
        writer_number(result, "last_seq", (double)page->last_seq);
        writer_number(result, "retired_seq", (double)page->retired_seq);
    }
}

static int decode_asked(json_t *params, struct asked *asked, struct error *error) {
    struct given {
        bool own;
        double after, after_seq, limit, wait_s;
    } given = {false, UNKNOWN, UNKNOWN, LIMIT_PAGE, UNKNOWN};
    static const struct field fields[] = {
        {"own", offsetof(struct given, own), UNIT_FLAG},
        {"after", offsetof(struct given, after), UNIT_COUNT, -MAX_EXACT, MAX_EXACT},
        {"after_seq", offsetof(struct given, after_seq), UNIT_COUNT, 0, MAX_SEQ},
        {"limit", offsetof(struct given, limit), UNIT_COUNT, 1, LIMIT_PAGE},
        {"wait_s", offsetof(struct given, wait_s), UNIT_SECONDS, 0, MAX_WAIT_S},
        {0},
    };

    int r = FIELDS_DECODE(params, error, {fields, &given});
    if (r < 0)
        return r;
    if (given.own && known(given.after))
        return error_set(error, -EINVAL, "with own, give after_seq and not after");
    if (!given.own && (known(given.after_seq) || known(given.wait_s)))
        return error_set(error, -EINVAL, "after_seq and wait_s need own");

    *asked = (struct asked){
        .own = given.own,
        .after = given.own ? known_or(given.after_seq, 0) : known_or(given.after, -MAX_EXACT),
        .limit = given.limit,
        .until_s = system_uptime_s() + known_or(given.wait_s, 0),
    };
    return 0;
}

static int await_page(struct request *request, struct asked asked) {
    struct page *page = xcalloc(1, sizeof *page);

    *page = (struct page){{{read_page, note_last_seq, page_done}}, asked};
    service_give_turn(request->service, &page->long_poll.background);
    return request_await(request, &page->long_poll.background);
}

static int await_own_event(struct request *request, struct asked asked) {
    struct page *page = xcalloc(1, sizeof *page);

    *page = (struct page){{.until_s = asked.until_s}, asked};
    long_polls_add(&request->service->long_polls, &page->long_poll);
    return request_await(request, &page->long_poll.background);
}

int method_events(struct request *request) {
    const struct page *page = (struct page *)request->background;

    if (!page) {
        struct asked asked;

        int r = decode_asked(request->params, &asked, &request->error);
        return r < 0 ? r : await_page(request, asked);
    }

    if (!page->long_poll.background.work)
        return await_page(request, page->asked);
    if (page->count == 0 && system_uptime_s() < page->asked.until_s)
        return page->last_seq == service_last_seq(request->service)
                   ? await_own_event(request, page->asked)
                   : await_page(request, page->asked);

    write_page(&request->result, request->service, page);
    return 0;
}

struct foreign_event {
    struct log_event event;
    double seq, position;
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
        {"position", FOREIGN(position), UNIT_COUNT, -MAX_EXACT, MAX_EXACT},
        {"imported", FOREIGN(imported), UNIT_FLAG},
        {0},
    };
    static const size_t n_required = 6;

    *foreign = (struct foreign_event){.event.user = ""};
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

/* Works on a copy of the body, since a request that has to wait is decoded again. */
static int decode_change(struct request *request, struct foreign_event foreign,
                         struct change **ret) {
    const struct service *service = request->service;
    const struct replica_state *replica = &service->log_state.replica;

    /* The store numbers on from its own events. */
    if (foreign.seq > MAX_SEQ / 2.0 &&
        strcmp(foreign.event.origin, store_origin(service->store)) == 0)
        return error_set(&request->error, -EINVAL, "seq is too high for an event of this store");

    json_auto_t *body = must(json_copy(foreign.body));
    /* What an erasure has overtaken must not bring the name back into the store. */
    erasure_clear_event(&replica->erased, &foreign.event, body);

    int r = change_from_event(foreign.event.kind, body, ret, &request->error);
    if (r < 0)
        return r;

    struct change *change = *ret;
    change->foreign = foreign.event;
    change->envelope = json_incref(request->params);
    change->is_imported = foreign.imported;
    change->joins_own_history = !service->relay.exists && service_last_seq(service) > 0 &&
                                strcmp(foreign.event.origin, store_origin(service->store)) != 0;
    change->is_far_back = is_far_back(&replica->nodes, change);
    return 0;
}

/* A store that never had a relay lacks events of its own only because it erased them. */
static const char *whole_origin(const struct service *service) {
    return service->relay.exists ? "" : store_origin(service->store);
}

static bool has_had(struct service *service, const struct change *change) {
    const struct log_event *event = &change->foreign;

    return log_state_has(&service->log_state, &service->model, event, change) ||
           (event->seq > 0 && event->seq <= service_last_seq(service) &&
            strcmp(event->origin, whole_origin(service)) == 0);
}

/* The parts wait in memory for the last. */
static int take_checkpoint_part(struct request *request, const struct foreign_event *part) {
    struct service *service = request->service;

    if (!request->settled)
        return REQUEST_UNSETTLED;

    bool is_known =
        checkpoint_is_known(&part->event, part->body, &service->log_state, whole_origin(service));
    int r = is_known ? 0
                     : checkpoint_gather(&service->checkpoint, &part->event, part->body,
                                         &request->error);
    if (r < 0)
        return -EINVAL;
    if (is_known || !checkpoint_is_whole(&service->checkpoint)) {
        writer_bool(&request->result, "duplicate", is_known);
        return 0;
    }

    struct maintenance *maintenance = maintenance_import(&service->checkpoint);
    service_give_turn(service, &maintenance->background);
    return request_await(request, &maintenance->background);
}

/* An earlier write of the connection may be the same event. */
static int start_erasing(struct request *request, const struct change *change) {
    if (!request->settled)
        return REQUEST_UNSETTLED;

    struct maintenance *maintenance = maintenance_erase_as_asked(change);
    service_give_turn(request->service, &maintenance->background);
    return request_await(request, &maintenance->background);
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
    if (r == 0 && strcmp(foreign.event.kind, CHECKPOINT_KIND) == 0)
        return take_checkpoint_part(request, &foreign);
    if (r == 0)
        r = decode_change(request, foreign, &change);
    if (r < 0)
        return r;

    /* Whether a summary is a duplicate depends on all events before it. */
    if (change_is_summary(change) && !request->settled)
        return REQUEST_UNSETTLED;

    /* Whether it is a duplicate is known once the first copy is on disk, or has failed. */
    const struct log_event *event = &change->foreign;
    if (service_may_be_storing(request->service, event))
        return request_await(request, service_mark_turn(request->service, NULL));

    bool is_known = has_had(request->service, change);
    if (!is_known && strcmp(event->kind, CHANGE_USER_ERASE) == 0)
        return start_erasing(request, change);

    request->change = TAKE(change);
    request->change_is_moot = is_known;
    return 0;
}
