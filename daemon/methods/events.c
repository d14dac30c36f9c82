/* Reading the log: `events`. */
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/system.h"
#include "daemon/methods/method.h"
#include "daemon/service/service.h"

#define PAGE_BYTES ((size_t)1 << 18)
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

static int64_t last_retired_seq(const struct service *service) {
    for (int64_t seq = MAX_SEQ; seq > 0;) {
        const struct own_origin *own = lineage_at(store_lineage(service->store), seq);
        const struct origin *origin = origins_find(&service->log_state.origins, own->name);

        if (origin && origin->retired_seq > 0)
            return MIN(origin->retired_seq, own->seqs.to);
        seq = own->seqs.from - 1;
    }
    return 0;
}

/* Here, and not with the reply, the model has just the events that the page could have. */
static void note_last_seq(struct background_task *background, struct service *service) {
    struct page *page = (struct page *)background;

    page->last_seq = service_last_seq(service);
    page->retired_seq = last_retired_seq(service);
}

static void page_done(struct background_task *background) {
    buffer_done(&((struct page *)background)->items);
}

static void write_page(struct writer *result, const struct service *service,
                       const struct page *page) {
    char edition[EDITION_SIZE];

    service_edition(service, edition);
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
        {"after", offsetof(struct given, after), UNIT_COUNT, -MAX_EXACT_POSITION,
         MAX_EXACT_POSITION},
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
        .after =
            given.own ? known_or(given.after_seq, 0) : known_or(given.after, -MAX_EXACT_POSITION),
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
