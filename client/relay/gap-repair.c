#include "client/relay/gap-repair.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/relay/message.h"
#include "common/base/alloc.h"
#include "common/base/hash.h"
#include "common/base/system.h"

/* These bound the traffic that one replica can cause, however large the cluster. */
#define STEP_S 1
#define CHECKS_PER_STEP 200
#define REQUESTS_PER_STEP 200
#define REQUESTS_PER_ANNOUNCEMENT 50
/* Between requests for the same events. */
#define FIRST_PAUSE_S 2
#define LONGEST_PAUSE_S 600

/* A node, or a full replica's store. Each has one announcement in hand at most, so that none can
 * crowd out the others. */
struct announcer {
    struct index_entry entry;
    json_t *latest_seqs; /* by origin; NULL once they are checked */
    bool is_due;         /* they came before the last step, so their events are not on the way */
    uint64_t asked;      /* a sum of what it was last asked for */
    double pause_s, ask_due_s;
};

struct settled {
    struct index_entry entry;
    struct ranges seqs;
};

struct gap {
    const char *origin;
    struct range seqs;
};

struct gaps {
    struct gap items[REQUESTS_PER_ANNOUNCEMENT];
    size_t count;
    uint64_t sum;
};

void gap_repair_done(struct gap_repair *repair) {
    gap_repair_detach(repair);
    for (struct index_entry *entry; (entry = index_pop(&repair->announcers));) {
        json_decref(CONTAINER_OF(entry, struct announcer, entry)->latest_seqs);
        index_entry_free(entry);
    }
    for (struct index_entry *entry; (entry = index_pop(&repair->settled));) {
        ranges_done(&CONTAINER_OF(entry, struct settled, entry)->seqs);
        index_entry_free(entry);
    }
}

int gap_repair_attach(struct gap_repair *repair, const struct broker *broker, struct error *error) {
    repair->broker = broker;

    int r = mailbox_open(&repair->of_replicas, broker,
                         broker_subject(broker, TOPIC_LATEST, NULL, NULL).text, error);
    if (r < 0)
        return r;
    return mailbox_open(&repair->of_nodes, broker,
                        broker_subject(broker, TOPIC_LATEST, NULL, ">").text, error);
}

void gap_repair_detach(struct gap_repair *repair) {
    mailbox_close(&repair->of_replicas);
    mailbox_close(&repair->of_nodes);
}

void gap_repair_settle(struct gap_repair *repair, const char *origin, struct range range) {
    ranges_add(&INDEX_ENSURE(&repair->settled, origin, struct settled)->seqs, range);
}

static json_t *read_latest_seqs(struct span text, const char *node) {
    json_t *seqs = must(json_object());

    for (size_t i = 0; i < ORIGINS_PER_ANNOUNCEMENT && text.length > 0; i++) {
        CLEANUP(message_done) struct message line;
        char origin[ORIGIN_NAME_SIZE];

        if (message_parse(&line, text, &(struct error){0}) < 0 || !line.origin)
            break;
        origin_name_at_node(line.origin, node, origin);
        json_put(seqs, origin, json_integer(line.range.to));
        text = line.content;
    }
    return seqs;
}

static void take_announcement(struct gap_repair *repair, const natsMsg *received) {
    struct origin_name name;
    const char *node;

    if (broker_sender(received, &node, &(struct error){0}) < 0)
        return;

    json_auto_t *seqs = read_latest_seqs(message_text(received), node);
    if (json_object_size(seqs) == 0)
        return;

    origin_name_parse(json_object_iter_key(json_object_iter(seqs)), &name);

    struct announcer *announcer =
        INDEX_ENSURE(&repair->announcers, node ? node : name.store, struct announcer);
    if (!announcer->latest_seqs)
        announcer->latest_seqs = TAKE(seqs);
}

static void take_announcements(struct gap_repair *repair, struct mailbox *mailbox,
                               struct poll_set *polled) {
    for (natsMsg *received; (received = mailbox_take(mailbox));) {
        take_announcement(repair, received);
        natsMsg_Destroy(received);
    }
    poll_set_add_input(polled, mailbox->fd);
}

/* `account` is the daemon's item for the origin. */
static struct ranges find_lacking(const struct gap_repair *repair, const json_t *account,
                                  int64_t announced_seq) {
    const char *origin = json_word(account, "origin");
    struct index_entry *entry = index_find(&repair->settled, origin);
    const struct ranges *settled = entry ? &CONTAINER_OF(entry, struct settled, entry)->seqs : NULL;
    struct ranges lacking = {0};
    struct origin_name name;
    json_t *hole;
    size_t i;

    json_array_foreach (json_object_get(account, "missing"), i, hole)
        ranges_add(&lacking, (struct range){json_integer_value(json_array_get(hole, 0)),
                                            json_integer_value(json_array_get(hole, 1))});
    ranges_add(&lacking, (struct range){json_whole(account, "seq") + 1, announced_seq});

    origin_name_parse(origin, &name);
    ranges_remove(&lacking, (struct range){INT64_MIN, name.first_seq - 1});
    ranges_remove(&lacking, (struct range){announced_seq + 1, INT64_MAX});
    for (i = 0; settled && i < settled->count; i++)
        ranges_remove(&lacking, settled->items[i]);
    return lacking;
}

/* The latest first, since old holes are mostly numbers that were never used. */
static void add_gaps(struct gaps *gaps, const char *origin, const struct ranges *lacking) {
    for (size_t i = lacking->count; i-- > 0 && gaps->count < ELEMENTS(gaps->items);) {
        gaps->items[gaps->count++] = (struct gap){origin, lacking->items[i]};
        gaps->sum =
            checksum_add(gaps->sum + (uint64_t)lacking->items[i].to, origin, strlen(origin));
    }
}

static void request(const struct broker *broker, struct gap gap) {
    CLEANUP(buffer_done) struct buffer text = {0};
    CLEANUP(freep) char *as_sent = must(strndup(gap.origin, origin_length_as_sent(gap.origin)));
    struct origin_name name;

    origin_name_parse(as_sent, &name);
    message_begin(&text, as_sent, gap.seqs);
    message_tell(broker, broker_subject(broker, TOPIC_REPEAT, name.store, origin_node(gap.origin)),
                 &text);
}

/* Returns how many requests it sent. */
static int ask(struct gap_repair *repair, struct announcer *announcer, const struct gaps *gaps) {
    bool is_repeated = gaps->sum == announcer->asked;
    const struct gap *first = gaps->items;

    if (gaps->count == 0 || (is_repeated && system_uptime_s() < announcer->ask_due_s))
        return 0;
    for (size_t i = 0; i < gaps->count; i++)
        request(repair->broker, gaps->items[i]);
    log_throttled(&repair->throttle, "asking %s for its events %" PRId64 " to %" PRId64 "%s",
                  first->origin, first->seqs.from, first->seqs.to,
                  gaps->count > 1 ? ", and earlier ones" : "");

    announcer->asked = gaps->sum;
    announcer->pause_s =
        is_repeated ? fmin(2 * announcer->pause_s, LONGEST_PAUSE_S) : FIRST_PAUSE_S;
    announcer->ask_due_s = system_uptime_s() + announcer->pause_s;
    return (int)gaps->count;
}

/* The same, or a negative errno. */
static int check(struct gap_repair *repair, struct announcer *announcer, struct error *error) {
    json_auto_t *latest_seqs = TAKE(announcer->latest_seqs);
    json_auto_t *answer = NULL;
    json_t *names = must(json_array()), *item;
    struct gaps gaps = {0};
    const char *name;
    size_t i;

    json_object_foreach (latest_seqs, name, item)
        json_push(names, json_string(name));

    int r =
        store_call(repair->store, "relay.get", json_pack("{so}", "origins", names), &answer, error);
    if (r < 0)
        return r;

    json_array_foreach (json_object_get(answer, "origins"), i, item) {
        name = json_word(item, "origin");

        CLEANUP(ranges_done)
        struct ranges lacking = find_lacking(repair, item, json_whole(latest_seqs, name));
        add_gaps(&gaps, name, &lacking);
    }
    return ask(repair, announcer, &gaps);
}

/* One that has used up its share goes on from there in the next. */
static int take_step(struct gap_repair *repair, struct error *error) {
    const char *after = TAKE(repair->visited);
    int checks = 0, requests = 0;

    for (struct index_entry *entry = index_next(&repair->announcers, after ? after : ""); entry;
         entry = index_next(&repair->announcers, entry->name)) {
        struct announcer *announcer = CONTAINER_OF(entry, struct announcer, entry);

        if (announcer->is_due) {
            int r = check(repair, announcer, error);
            if (r < 0)
                return r;
            checks++;
            requests += r;
        }
        announcer->is_due = announcer->latest_seqs != NULL;
        if (checks == CHECKS_PER_STEP || requests >= REQUESTS_PER_STEP) {
            repair->visited = entry->name;
            break;
        }
    }
    return 0;
}

int gap_repair_work(struct gap_repair *repair, bool is_caught_up, struct poll_set *polled,
                    struct error *error) {
    take_announcements(repair, &repair->of_replicas, polled);
    take_announcements(repair, &repair->of_nodes, polled);

    if (!is_caught_up || !poll_set_is_due(polled, repair->due_s))
        return 0;
    repair->due_s = system_uptime_s() + STEP_S;
    poll_set_add_time(polled, repair->due_s);
    return take_step(repair, error);
}
