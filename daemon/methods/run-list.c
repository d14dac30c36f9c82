/* The stored records of runs that a caller may see: `run.list`.
 *
 * The writer's thread only copies a page of the log, so that it is soon back at the writes. The
 * loop decodes the page in slices, which count against the caller's share of its time. */
#include "common/base/alloc.h"
#include "daemon/methods/method.h"
#include "daemon/service/service.h"

/* Either is about a millisecond's reading. */
#define PAGE_BYTES ((size_t)1 << 18)
#define PAGE_EVENTS 2000

struct asked {
    const char *user;
    double after, limit;
};

struct page {
    struct buffer records; /* each its time of storing, and then its body with a NUL */
    double next;           /* a position; UNKNOWN at the end of the log */
    double retired_before;
    char edition[EDITION_SIZE];
};

struct reading {
    struct background_task background;
    int64_t after;
    size_t records_left, events_left, bytes;
    struct buffer owner; /* how JSON starts the only name that is wanted; may be empty */
    struct page page;
};

struct listing {
    struct sliced_work work;
    struct page page;
    size_t offset;
};

/* Spares the loop most of other users' records. is_wanted() decides on the rest. */
static bool may_be_wanted(struct reading *reading, const char *body) {
    return reading->owner.length == 0 || !strstr(body, "\"user\":\"") ||
           strstr(body, buffer_string(&reading->owner));
}

static int copy_event(void *context, const struct log_event *event, UNUSED struct error *error) {
    struct reading *reading = context;
    struct page *page = &reading->page;
    size_t size = strlen(event->body) + 1;

    if (reading->records_left == 0 || reading->events_left == 0 || reading->bytes > PAGE_BYTES) {
        page->next = (double)reading->after;
        return STORE_STOP;
    }
    reading->after = event->position;
    reading->events_left--;
    reading->bytes += size;

    if (strcmp(event->kind, CHANGE_RUN_RETIRED) == 0)
        page->retired_before = fmax(page->retired_before, event->at);
    if (strcmp(event->kind, CHANGE_OBSERVE) == 0 && may_be_wanted(reading, event->body)) {
        buffer_append(&page->records, &event->at, sizeof event->at);
        buffer_append(&page->records, event->body, size);
        reading->records_left--;
    }
    return 0;
}

static int read_page(struct background_task *background, struct store *store) {
    struct reading *reading = (struct reading *)background;

    return store_replay(store, reading->after, copy_event, reading, &background->error);
}

static void note_edition(struct background_task *background, struct service *service) {
    service_edition(service, ((struct reading *)background)->page.edition);
}

static void reading_done(struct background_task *background) {
    struct reading *reading = (struct reading *)background;

    buffer_done(&reading->owner);
    buffer_done(&reading->page.records);
}

static bool sees_all(const struct request *request) {
    return trust_sees_all(request->config, &request->caller);
}

static int await_page(struct request *request, const struct asked *asked) {
    struct reading *reading = xcalloc(1, sizeof *reading);
    const char *owner = sees_all(request) ? asked->user : request->caller.user;

    *reading = (struct reading){
        {read_page, note_edition, reading_done},
        .after = (int64_t)asked->after,
        .records_left = (size_t)asked->limit,
        .events_left = PAGE_EVENTS,
        .page = {.next = UNKNOWN, .retired_before = UNKNOWN},
    };
    if (owner) {
        writer_quote(&reading->owner, owner);
        reading->owner.length -= strlen("\"");
    }
    service_give_turn(request->service, &reading->background);
    return request_await(request, &reading->background);
}

static bool is_of(const struct run *run, const char *user) {
    return strchr(run->task, '/') ? task_name_is_of(run->task, user)
                                  : run->user && strcmp(run->user, user) == 0;
}

static bool is_nobodys(const struct run *run) {
    return !strchr(run->task, '/') && !run->user;
}

static bool is_wanted(const struct request *request, const struct asked *asked,
                      const struct run *run) {
    return (sees_all(request) || is_of(run, request->caller.user) || is_nobodys(run)) &&
           (!asked->user || is_of(run, asked->user));
}

static int write_record(struct request *request, const struct asked *asked,
                        const struct log_event *event) {
    CLEANUP(change_freep) struct change *change = NULL;

    int r = change_from_log(event, &change, &request->error);
    if (r < 0 || !is_wanted(request, asked, &change->run) ||
        !replica_state_record_counts(&request->service->log_state.replica, &change->run,
                                     change_stamp(change, event->at)))
        return r;

    if (!sees_all(request) && is_nobodys(&change->run))
        for (const char *const *field = personal_fields; *field; field++)
            json_object_del(change->body, *field);

    writer_begin_object(&request->result, NULL);
    writer_number(&request->result, "at", event->at);
    writer_json(&request->result, "run", change->body);
    writer_end_object(&request->result);
    return 0;
}

static void listing_done(struct sliced_work *work) {
    buffer_done(&((struct listing *)work)->page.records);
}

static void begin_listing(struct request *request, struct page *page) {
    struct listing *listing = request_begin_work(request, sizeof *listing, listing_done);

    listing->page = *page;
    listing->work.bytes = page->records.capacity;
    page->records = (struct buffer){0};

    writer_string(&request->result, "edition", page->edition);
    writer_number(&request->result, "next", page->next);
    writer_number(&request->result, "retired_before", page->retired_before);
    writer_bool(&request->result, "sees_all", sees_all(request));
    writer_begin_array(&request->result, "records");
}

int method_run_list(struct request *request) {
    static const struct field fields[] = {
        {"user", offsetof(struct asked, user), UNIT_NAME},
        {"after", offsetof(struct asked, after), UNIT_COUNT, -MAX_EXACT_POSITION,
         MAX_EXACT_POSITION},
        {"limit", offsetof(struct asked, limit), UNIT_COUNT, 1, LIMIT_PAGE},
        {0},
    };
    struct asked asked = {NULL, -MAX_EXACT_POSITION, LIMIT_PAGE};

    int r = FIELDS_DECODE(request->params, &request->error, {fields, &asked});
    if (r < 0)
        return r;
    if (!request->work && !request->background)
        return await_page(request, &asked);
    if (!request->work)
        begin_listing(request, &((struct reading *)request->background)->page);

    struct listing *listing = (struct listing *)request->work;
    const struct buffer *records = &listing->page.records;
    while (listing->offset < records->length) {
        const char *record = records->data + listing->offset;
        struct log_event event = {.kind = CHANGE_OBSERVE, .body = record + sizeof event.at};

        memcpy(&event.at, record, sizeof event.at);
        listing->offset += sizeof event.at + strlen(event.body) + 1;
        if ((r = write_record(request, &asked, &event)) < 0)
            return r;
        if (request_turn_is_over(request))
            return REQUEST_PAUSED;
    }
    writer_end_array(&request->result);
    return 0;
}
