#include "client/relay/publisher.h"

#include <errno.h>

#include "client/relay/message.h"
#include "common/base/system.h"

/* What a message costs beside its text, and how long the daemon's pages are. */
#define MESSAGE_COST_BYTES 512
#define PAGE_BYTES 262144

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
    const char *store = publisher->store->name;

    int r = sender_open(&publisher->sender, broker, store, error);
    if (r < 0)
        return r;
    return mailbox_open(&publisher->requests, broker,
                        broker_subject(broker, TOPIC_REPEAT, store, broker->settings->node).text,
                        error);
}

void publisher_detach(struct publisher *publisher) {
    parcel_done(&publisher->parcel);
    sender_close(&publisher->sender);
    mailbox_close(&publisher->requests);
}

static void start_over(struct publisher *publisher) {
    /* What is under way and the copies so far may have gone to what is lost. */
    parcel_done(&publisher->parcel);
    packer_done(&publisher->packer);

    publisher->store->position.stored_as = 0;
    repeat(publisher, (struct range){1, INT64_MAX});
}

static void pause_repeats(struct publisher *publisher, struct rate_limit rate, size_t bytes) {
    if (publisher->is_one_of_many)
        publisher->repeat_due_s =
            system_uptime_s() + jittered_s((double)bytes / rate.repeat_bytes_per_s);
}

void publisher_repeat_all(struct publisher *publisher, struct rate_limit rate) {
    start_over(publisher);
    /* All the others have just found the same. */
    if (publisher->repeats.count > 0)
        pause_repeats(publisher, rate, PAGE_BYTES);
}

void publisher_resync(struct publisher *publisher) {
    start_over(publisher);
    publisher->is_copying = true;
}

bool publisher_is_resyncing(const struct publisher *publisher) {
    return publisher->is_copying || publisher->repeats.count > 0;
}

static void take_requests(struct publisher *publisher) {
    for (natsMsg *received; (received = mailbox_take(&publisher->requests));) {
        CLEANUP(message_done) struct message request;
        struct error ignored;

        if (message_parse(&request, message_text(received), &ignored) == 0 && request.origin)
            repeat(publisher,
                   lineage_part(&publisher->store->lineage, request.origin, request.range));
        natsMsg_Destroy(received);
    }
}

/* The latest origin, and some of the earlier ones in turn, so that it stays short. */
static void write_announcement(struct publisher *publisher, struct buffer *out) {
    const struct lineage *lineage = &publisher->store->lineage;
    int64_t published_seq = publisher->store->position.published_seq;
    const struct own_origin *latest = lineage_at(lineage, published_seq);
    size_t n_earlier = (size_t)(latest - lineage->origins);

    message_begin(out, latest->name, (struct range){latest->seqs.from, published_seq});
    for (size_t i = 0; i < min_size(n_earlier, ORIGINS_PER_ANNOUNCEMENT - 1); i++) {
        const struct own_origin *earlier = latest - 1 - publisher->next_announced++ % n_earlier;

        message_begin(out, earlier->name, earlier->seqs);
    }
}

/* A replica cannot tell by itself that it lacks an origin's latest events. */
static void announce(struct publisher *publisher, struct rate_limit rate, struct poll_set *polled) {
    const struct broker *broker = publisher->sender.broker;
    CLEANUP(buffer_done) struct buffer text = {0};

    if (publisher->store->position.published_seq == 0 ||
        !poll_set_is_due(polled, publisher->announcement_due_s))
        return;

    write_announcement(publisher, &text);
    message_tell(broker, broker_subject(broker, TOPIC_LATEST, NULL, broker->settings->node), &text);
    publisher->announcement_due_s = system_uptime_s() + jittered_s(rate.period_s);
    poll_set_add_time(polled, publisher->announcement_due_s);
}

static void conclude(struct publisher *publisher, struct rate_limit rate) {
    struct parcel *parcel = &publisher->parcel;

    if (publisher->cargo == CARGO_NEWS)
        publisher->store->position.published_seq = parcel->range.to;
    else if (publisher->cargo == CARGO_REPEATS) {
        ranges_remove(&publisher->repeats, parcel->range);
        note_repeats(publisher);
        pause_repeats(publisher, rate, parcel->text.length + MESSAGE_COST_BYTES);
    } else {
        publisher->is_copying = parcel->next != NULL;
        json_decref(publisher->packer.copied_to);
        publisher->packer.copied_to = json_is_null(parcel->next) ? NULL : TAKE(parcel->next);
    }
    parcel_done(parcel);
}

static int await_receipt(struct publisher *publisher, struct rate_limit rate,
                         struct poll_set *polled, struct error *error) {
    struct position *position = &publisher->store->position;

    int r = sender_poll(&publisher->sender, polled, error);
    if (r <= 0)
        return r;

    bool has_gone_back = publisher->sender.first_seq <= position->stored_as;
    position->stored_as = publisher->sender.last_seq;
    conclude(publisher, rate);
    retry_succeed(&publisher->retry, "publishing again");
    return has_gone_back ? -ESTALE : 0;
}

static int pack(struct publisher *publisher, struct rate_limit rate, struct poll_set *polled,
                struct error *error) {
    struct packer *packer = &publisher->packer;
    struct parcel *parcel = &publisher->parcel;

    if (publisher->cargo == CARGO_NEWS) {
        poll_set_add_input(polled, publisher->store->watch.fd);
        return packer_take_news(packer, parcel, error);
    }
    if (publisher->cargo == CARGO_REPEATS)
        return publisher->repeats.count > 0 && poll_set_is_due(polled, publisher->repeat_due_s)
                   ? packer_take_own(packer, publisher->repeats.items[0], parcel, error)
                   : 0;
    if (!publisher->is_copying)
        return 0;

    int r = packer_take_copies(packer, parcel, error);
    if (r == 0 && parcel->text.length == 0) {
        conclude(publisher, rate);
        poll_set_add_time(polled, 0);
    }
    return r;
}

static int send_next(struct publisher *publisher, struct rate_limit rate, struct poll_set *polled,
                     struct error *error) {
    const struct buffer *text = &publisher->parcel.text;

    for (int turn = 0; turn < N_CARGOES && text->length == 0; turn++) {
        publisher->cargo = (publisher->cargo + 1) % N_CARGOES;

        int r = pack(publisher, rate, polled, error);
        if (r < 0)
            return r;
    }
    if (text->length == 0)
        return 0;

    poll_set_add_time(polled, 0);
    return sender_send(&publisher->sender, (struct span){text->data, text->length}, error);
}

int publisher_work(struct publisher *publisher, struct rate_limit rate, struct poll_set *polled,
                   struct error *error) {
    const struct buffer *under_way = &publisher->parcel.text;
    int r = 0;

    take_requests(publisher);
    poll_set_add_input(polled, publisher->requests.fd);

    if (under_way->length > 0)
        r = await_receipt(publisher, rate, polled, error);
    if (r == 0 && under_way->length == 0 && poll_set_is_due(polled, publisher->retry.due_s))
        r = send_next(publisher, rate, polled, error);
    if (r == -ECOMM) {
        parcel_done(&publisher->parcel);
        retry_fail(&publisher->retry, rate.longest_pause_s, error);
    }
    announce(publisher, rate, polled);
    return r;
}
