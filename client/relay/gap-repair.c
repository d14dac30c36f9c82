#include "client/relay/gap-repair.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/relay/message.h"
#include "common/base/alloc.h"
#include "common/base/system.h"

/* These bound the traffic that one replica can cause, however large the cluster. */
#define STEP_S 1
#define ORIGINS_PER_STEP 50
#define REQUESTS_PER_STEP 200
#define REQUESTS_PER_ORIGIN 50
/* Between requests for the same events. */
#define FIRST_PAUSE_S 2
#define LONGEST_PAUSE_S 600

struct origin {
    struct index_entry entry;
    struct ranges settled;
    int64_t announced_seq;
    int64_t since_ms; /* of the relay that announced it last */
    int64_t due_seq;  /* announced before the last visit, so no longer on its way */
    bool has_spoken;  /* since it was last asked */
    int64_t asked_seq;
    double pause_s, ask_due_s;
};

static struct origin *origin_of(struct index_entry *entry) {
    return CONTAINER_OF(entry, struct origin, entry);
}

void gap_repair_done(struct gap_repair *repair) {
    gap_repair_detach(repair);
    for (struct index_entry *entry; (entry = index_pop(&repair->origins));) {
        ranges_done(&origin_of(entry)->settled);
        index_entry_free(entry);
    }
    free(repair->visited);
}

int gap_repair_attach(struct gap_repair *repair, const struct broker *broker, struct error *error) {
    repair->broker = broker;
    return mailbox_open(&repair->announcements, broker,
                        broker_subject(broker, TOPIC_LATEST, NULL).text, error);
}

void gap_repair_detach(struct gap_repair *repair) {
    mailbox_close(&repair->announcements);
}

void gap_repair_settle(struct gap_repair *repair, const char *origin, struct range range) {
    ranges_add(&INDEX_ENSURE(&repair->origins, origin, struct origin)->settled, range);
}

static void report_copy(struct gap_repair *repair, const char *finding, const char *origin) {
    log_throttled(&repair->throttle,
                  "%s %s; if one store is a copy of the other, their events pass for each "
                  "other's duplicates",
                  finding, origin);
    ++*repair->skipped;
}

static void take_announcement(struct gap_repair *repair, const natsMsg *received) {
    CLEANUP(message_done) struct message announcement;
    struct error ignored;

    if (message_parse(&announcement, message_text(received), &ignored) < 0 || !announcement.origin)
        return;
    if (strcmp(announcement.origin, repair->store->origin) == 0) {
        report_copy(repair, "another relay has this origin,", announcement.origin);
        return;
    }

    /* After a restart the earlier relay says no more. */
    struct origin *origin = INDEX_ENSURE(&repair->origins, announcement.origin, struct origin);
    if (announcement.since_ms < origin->since_ms)
        report_copy(repair, "two relays seem to have the origin", announcement.origin);

    origin->since_ms = announcement.since_ms;
    origin->announced_seq = announcement.range.to;
    origin->has_spoken = true;
}

/* `account` is the daemon's item for the origin, or NULL if it has none of its events. */
static struct ranges find_lacking(const struct origin *origin, const json_t *account) {
    struct ranges lacking = {0};
    json_t *hole;
    size_t i;

    json_array_foreach (json_object_get(account, "missing"), i, hole)
        ranges_add(&lacking, (struct range){json_integer_value(json_array_get(hole, 0)),
                                            json_integer_value(json_array_get(hole, 1))});
    ranges_add(&lacking, (struct range){json_whole(account, "seq") + 1, origin->due_seq});

    ranges_remove(&lacking, (struct range){INT64_MIN, 0});
    ranges_remove(&lacking, (struct range){origin->due_seq + 1, INT64_MAX});
    for (i = 0; i < origin->settled.count; i++)
        ranges_remove(&lacking, origin->settled.items[i]);
    return lacking;
}

/* The latest first, since old holes are mostly numbers that were never used. Returns how many. */
static size_t ask(struct gap_repair *repair, struct origin *origin, const struct ranges *lacking) {
    const char *name = origin->entry.name;
    size_t count = min_size(lacking->count, REQUESTS_PER_ORIGIN);
    const struct range *latest = &lacking->items[lacking->count - 1];
    bool is_repeated = latest->to == origin->asked_seq;

    if (is_repeated && system_uptime_s() < origin->ask_due_s)
        return 0;
    for (size_t i = 0; i < count; i++)
        message_request(repair->broker, name, *(latest - i));
    log_throttled(&repair->throttle, "asking %s for its events %" PRId64 " to %" PRId64 "%s", name,
                  latest->from, latest->to, count > 1 ? ", and earlier ones" : "");

    origin->has_spoken = false;
    origin->asked_seq = latest->to;
    origin->pause_s = is_repeated ? fmin(2 * origin->pause_s, LONGEST_PAUSE_S) : FIRST_PAUSE_S;
    origin->ask_due_s = system_uptime_s() + origin->pause_s;
    return count;
}

static const json_t *find_account(const json_t *page, const char *name) {
    json_t *account;
    size_t i;

    json_array_foreach (json_object_get(page, "origins"), i, account)
        if (strcmp(json_word(account, "origin"), name) == 0)
            return account;
    return NULL;
}

static int take_step(struct gap_repair *repair, struct error *error) {
    json_t *params = json_pack("{ss?si}", "after", repair->visited, "limit", ORIGINS_PER_STEP);
    json_auto_t *page = NULL;
    size_t requests = 0;

    int r = store_call(repair->store, "relay.get", params, &page, error);
    if (r < 0)
        return r;

    const char *after = repair->visited ? repair->visited : "", *last = json_text(page, "next");
    for (struct index_entry *entry = index_next(&repair->origins, after);
         entry && (!last || strcmp(entry->name, last) <= 0);
         entry = index_next(&repair->origins, entry->name)) {
        struct origin *origin = origin_of(entry);
        CLEANUP(ranges_done)
        struct ranges lacking = find_lacking(origin, find_account(page, entry->name));

        if (lacking.count > 0 && origin->has_spoken && requests < REQUESTS_PER_STEP)
            requests += ask(repair, origin, &lacking);
        origin->due_seq = origin->announced_seq;
    }

    free(repair->visited);
    repair->visited = last ? xstrdup(last) : NULL;
    return 0;
}

int gap_repair_work(struct gap_repair *repair, bool is_caught_up, struct poll_set *polled,
                    struct error *error) {
    for (natsMsg *received; (received = mailbox_take(&repair->announcements));) {
        take_announcement(repair, received);
        natsMsg_Destroy(received);
    }
    poll_set_add_input(polled, repair->announcements.fd);

    if (!is_caught_up || !poll_set_is_due(polled, repair->due_s))
        return 0;
    repair->due_s = system_uptime_s() + STEP_S;
    poll_set_add_time(polled, repair->due_s);
    return take_step(repair, error);
}
