#include "client/relay/packer.h"

#include <inttypes.h>

#include "client/relay/message.h"
#include "client/relay/poll-set.h"
#include "common/base/alloc.h"
#include "common/base/limits.h"

#define WATCH_S 60

void packer_done(struct packer *packer) {
    json_decref(TAKE(packer->copied_to));
    json_decref(TAKE(packer->edition));
}

void parcel_done(struct parcel *parcel) {
    buffer_done(&parcel->text);
    json_decref(TAKE(parcel->next));
}

/* A node issues bounds from its own runs alone, so they must not calibrate the replicas. */
static void pack_event(const struct packer *packer, json_t *event, struct parcel *parcel) {
    static const char *const bounds[] = {"issued_bound_s", "issued_bound_bytes", "confidence"};

    json_object_del(event, "position");
    for (size_t i = 0; packer->strips_bounds && i < ELEMENTS(bounds); i++)
        json_object_del(json_object_get(event, "body"), bounds[i]);
    message_add_event(&parcel->text, event);
}

static int64_t last_seq_in(const json_t *page) {
    const json_t *events = json_object_get(page, "events");

    return json_whole(json_array_get(events, json_array_size(events) - 1), "seq");
}

/* `range` must have been complete in the daemon when the page was asked for. A message ends with
 * its origin. */
static void pack_own(struct packer *packer, const json_t *page, struct range range,
                     struct parcel *parcel) {
    const struct own_origin *origin = lineage_at(&packer->store->lineage, range.from);
    int64_t retired_seq = json_whole(page, "retired_seq");
    json_t *event;
    size_t i;

    if (json_member(page, "next") && last_seq_in(page) < range.to)
        range.to = last_seq_in(page);
    if (origin->seqs.to < range.to)
        range.to = origin->seqs.to;
    if (range.to < range.from)
        return;
    if (range.from <= retired_seq)
        log_throttled(&packer->throttle,
                      "some of the events %" PRId64 " to %" PRId64
                      " were retired, and cannot be published",
                      range.from, retired_seq);

    parcel->range = range;
    message_begin(&parcel->text, origin->name, range);
    json_array_foreach (json_object_get(page, "events"), i, event)
        if (json_whole(event, "seq") <= range.to)
            pack_event(packer, event, parcel);
}

static json_t *own_events_after(int64_t seq) {
    return must(json_pack("{sbsI}", "own", true, "after_seq", (json_int_t)seq));
}

static void begin_watching(struct packer *packer) {
    json_auto_t *params = own_events_after(packer->store->position.published_seq);

    json_put(params, "wait_s", json_integer(WATCH_S));
    packer->is_watching = true;
    channel_request(&packer->store->watch, "events", params);
    channel_push(&packer->store->watch);
}

int packer_take_news(struct packer *packer, struct parcel *parcel, struct error *error) {
    struct store *store = packer->store;
    json_auto_t *page = NULL;

    if (!packer->is_watching)
        begin_watching(packer);
    if (!input_is_ready(store->watch.fd))
        return 0;

    packer->is_watching = false;
    int r = channel_result(&store->watch, &page, error);
    if (r < 0)
        return r;

    struct range news = {store->position.published_seq + 1, last_seq_in(page)};
    if (news.to == 0)
        news.to = json_whole(page, "retired_seq");
    pack_own(packer, page, news, parcel);
    if (parcel->text.length == 0)
        begin_watching(packer);
    return 0;
}

int packer_take_own(struct packer *packer, struct range range, struct parcel *parcel,
                    struct error *error) {
    json_t *params = own_events_after(range.from - 1);
    json_auto_t *page = NULL;

    if (range.to - range.from < LIMIT_PAGE)
        json_put(params, "limit", json_integer(range.to - range.from + 1));

    int r = store_call(packer->store, "events", params, &page, error);
    if (r == 0)
        pack_own(packer, page, range, parcel);
    return r;
}

/* It would make a replica pass over events that another still has. */
static bool is_summary(const json_t *event) {
    return json_whole(event, "seq") == 0 || strcmp(json_word(event, "kind"), "events.retired") == 0;
}

static bool is_own(const struct packer *packer, const json_t *event) {
    int64_t seq = json_whole(event, "seq");

    return lineage_has(&packer->store->lineage, json_word(event, "origin"),
                       (struct range){seq, seq});
}

int packer_take_copies(struct packer *packer, struct parcel *parcel, struct error *error) {
    json_auto_t *page = NULL;
    json_t *event;
    size_t i;

    int r = store_call(packer->store, "events", json_pack("{sO?}", "after", packer->copied_to),
                       &page, error);
    if (r < 0)
        return r;

    /* Positions mean something else in another edition, so it starts again. */
    bool has_moved =
        packer->copied_to && !json_equal(packer->edition, json_member(page, "edition"));
    json_decref(packer->edition);
    packer->edition = json_incref(json_member(page, "edition"));
    if (has_moved) {
        parcel->next = json_null();
        return 0;
    }

    parcel->next = json_incref(json_member(page, "next"));
    json_array_foreach (json_object_get(page, "events"), i, event) {
        if (is_summary(event) || is_own(packer, event))
            continue;
        if (parcel->text.length == 0)
            message_begin(&parcel->text, NULL, (struct range){0});
        pack_event(packer, event, parcel);
    }
    return 0;
}
