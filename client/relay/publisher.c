#include "client/relay/publisher.h"

#include <errno.h>

#include "client/relay/message.h"
#include "common/base/system.h"

/* What one of many may repeat in a period, and what a message costs beside its text. */
#define REPEAT_BYTES_PER_PERIOD 131072
#define MESSAGE_COST_BYTES 2048
#define LONGEST_PAUSE_S 30

static void note_repeats(struct publisher *publisher) {
    const struct ranges *repeats = &publisher->repeats;

    /* Repeating everything is one range. Any others were asked for, and will be again. */
    publisher->store->position.repeating = repeats->count ? repeats->items[0] : (struct range){0};
}

static void repeat(struct publisher *publisher, struct range range) {
    int64_t published_seq = publisher->store->position.published_seq;

    if (range.from > 0)
        ranges_add(&publisher->repeats,
                   (struct range){range.from, range.to < published_seq ? range.to : published_seq});
    note_repeats(publisher);
}

void publisher_init(struct publisher *publisher, struct store *store, bool publish_only) {
    *publisher = (struct publisher){store, {store, publish_only}, .is_one_of_many = publish_only};
    repeat(publisher, store->position.repeating);
}

void publisher_done(struct publisher *publisher) {
    publisher_detach(publisher);
    packer_done(&publisher->packer);
    ranges_done(&publisher->repeats);
}

int publisher_attach(struct publisher *publisher, const struct broker *broker,
                     struct error *error) {
    const char *origin = publisher->store->origin;

    int r = sender_open(&publisher->sender, broker, origin, error);
    if (r < 0)
        return r;
    return mailbox_open(&publisher->requests, broker,
                        broker_subject(broker, TOPIC_REPEAT, origin).text, error);
}

void publisher_detach(struct publisher *publisher) {
    parcel_done(&publisher->parcel);
    sender_close(&publisher->sender);
    mailbox_close(&publisher->requests);
}

void publisher_repeat_all(struct publisher *publisher, double period_s) {
    /* These may have gone to what is lost. */
    parcel_done(&publisher->parcel);
    packer_done(&publisher->packer);

    publisher->store->position.stored_as = 0;
    repeat(publisher, (struct range){1, INT64_MAX});
    if (publisher->is_one_of_many)
        publisher->repeat_due_s = system_uptime_s() + jittered_s(period_s) - period_s / 2;
}

void publisher_resync(struct publisher *publisher) {
    publisher_repeat_all(publisher, 0);
    publisher->is_copying = true;
}

bool publisher_is_resyncing(const struct publisher *publisher) {
    return publisher->is_copying || publisher->repeats.count > 0;
}

static void take_requests(struct publisher *publisher) {
    for (natsMsg *received; (received = mailbox_take(&publisher->requests));) {
        CLEANUP(message_done) struct message request;
        struct error ignored;

        if (message_parse(&request, message_text(received), &ignored) == 0)
            repeat(publisher, request.range);
        natsMsg_Destroy(received);
    }
}

/* A replica cannot tell by itself that it lacks an origin's latest events. */
static void announce(struct publisher *publisher, double period_s, struct agenda *agenda) {
    const struct broker *broker = publisher->sender.broker;
    const struct store *store = publisher->store;

    if (store->position.published_seq == 0 || !agenda_is_due(agenda, publisher->announcement_due_s))
        return;
    message_tell(broker, broker_subject(broker, TOPIC_LATEST, NULL).text, store->origin,
                 (struct range){1, store->position.published_seq});
    publisher->announcement_due_s = system_uptime_s() + jittered_s(period_s);
    agenda_add_time(agenda, publisher->announcement_due_s);
}

static void conclude(struct publisher *publisher, double period_s) {
    struct parcel *parcel = &publisher->parcel;
    double periods = (double)(parcel->text.length + MESSAGE_COST_BYTES) / REPEAT_BYTES_PER_PERIOD;

    if (publisher->cargo == CARGO_NEWS)
        publisher->store->position.published_seq = parcel->range.to;
    else if (publisher->cargo == CARGO_REPEATS) {
        ranges_remove(&publisher->repeats, parcel->range);
        note_repeats(publisher);
        if (publisher->is_one_of_many)
            publisher->repeat_due_s = system_uptime_s() + jittered_s(periods * period_s);
    } else {
        publisher->is_copying = parcel->next != NULL;
        json_decref(publisher->packer.copied_to);
        publisher->packer.copied_to = json_is_null(parcel->next) ? NULL : TAKE(parcel->next);
    }
    parcel_done(parcel);
}

static int await_receipt(struct publisher *publisher, double period_s, struct agenda *agenda,
                         struct error *error) {
    struct position *position = &publisher->store->position;

    int r = sender_poll(&publisher->sender, agenda, error);
    if (r <= 0)
        return r;

    bool has_gone_back = publisher->sender.first_seq <= position->stored_as;
    position->stored_as = publisher->sender.last_seq;
    conclude(publisher, period_s);
    retry_succeed(&publisher->retry, "publishing again");
    return has_gone_back ? -ESTALE : 0;
}

static int pack(struct publisher *publisher, double period_s, struct agenda *agenda,
                struct error *error) {
    struct packer *packer = &publisher->packer;
    struct parcel *parcel = &publisher->parcel;

    if (publisher->cargo == CARGO_NEWS) {
        agenda_add_input(agenda, publisher->store->watch.fd);
        return packer_take_news(packer, parcel, error);
    }
    if (publisher->cargo == CARGO_REPEATS)
        return publisher->repeats.count > 0 && agenda_is_due(agenda, publisher->repeat_due_s)
                   ? packer_take_own(packer, publisher->repeats.items[0], parcel, error)
                   : 0;
    if (!publisher->is_copying)
        return 0;

    int r = packer_take_copies(packer, parcel, error);
    if (r == 0 && parcel->text.length == 0) {
        conclude(publisher, period_s);
        agenda_add_time(agenda, 0);
    }
    return r;
}

static int send_next(struct publisher *publisher, double period_s, struct agenda *agenda,
                     struct error *error) {
    const struct buffer *text = &publisher->parcel.text;

    for (int turn = 0; turn < N_CARGOES && text->length == 0; turn++) {
        publisher->cargo = (publisher->cargo + 1) % N_CARGOES;

        int r = pack(publisher, period_s, agenda, error);
        if (r < 0)
            return r;
    }
    if (text->length == 0)
        return 0;

    agenda_add_time(agenda, 0);
    return sender_send(&publisher->sender, (struct span){text->data, text->length}, error);
}

int publisher_work(struct publisher *publisher, double period_s, struct agenda *agenda,
                   struct error *error) {
    const struct buffer *under_way = &publisher->parcel.text;
    int r = 0;

    take_requests(publisher);
    agenda_add_input(agenda, publisher->requests.fd);

    if (under_way->length > 0)
        r = await_receipt(publisher, period_s, agenda, error);
    if (r == 0 && under_way->length == 0 && agenda_is_due(agenda, publisher->retry.due_s))
        r = send_next(publisher, period_s, agenda, error);
    if (r == -ECOMM) {
        parcel_done(&publisher->parcel);
        retry_fail(&publisher->retry, fmin(period_s, LONGEST_PAUSE_S), error);
    }
    announce(publisher, period_s, agenda);
    return r;
}
