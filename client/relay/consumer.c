#include "client/relay/consumer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/system.h"

#define HEARTBEAT_NS 1000000000
#define SILENCE_S 3
#define DOING "read the stream"

static jsConsumerConfig configure(const char *inbox, struct mark after) {
    jsConsumerConfig config;

    jsConsumerConfig_Init(&config);
    config.DeliverSubject = inbox;
    config.AckPolicy = js_AckNone;
    config.MaxDeliver = 1;
    config.FlowControl = true;
    config.Heartbeat = HEARTBEAT_NS;
    config.Replicas = 1;
    config.MemoryStorage = true;
    if (after.seq > 0) {
        config.DeliverPolicy = js_DeliverByStartSequence;
        config.OptStartSeq = (uint64_t)after.seq;
    } else if (after.stored_ns > 0) {
        config.DeliverPolicy = js_DeliverByStartTime;
        config.OptStartTime = after.stored_ns;
    } else
        config.DeliverPolicy = js_DeliverAll;
    return config;
}

int consumer_open(struct consumer *consumer, const struct broker *broker, struct mark after,
                  struct error *error) {
    struct subject inbox = broker_new_inbox(broker);
    jsConsumerConfig config = configure(inbox.text, after);
    jsConsumerInfo *info = NULL;

    *consumer = (struct consumer){broker, .awaited = after, .delivery_due_s = INFINITY};
    int r = mailbox_open(&consumer->mailbox, broker, inbox.text, error);
    if (r < 0)
        return r;
    /* Flow control bounds what waits here. */
    natsSubscription_SetPendingLimits(consumer->mailbox.subscription, -1, -1);

    natsStatus status =
        js_AddConsumer(&info, broker->jetstream, broker->settings->stream, &config, NULL, NULL);
    if (status != NATS_OK)
        return broker_result(broker, status, DOING, error);

    consumer->undelivered = info->NumPending + info->Delivered.Consumer;
    consumer->heard_s = consumer->delivered_s = system_uptime_s();
    jsConsumerInfo_Destroy(info);
    return 0;
}

void consumer_close(struct consumer *consumer) {
    mailbox_close(&consumer->mailbox);
}

static const char *header(natsMsg *message, const char *name) {
    const char *value;

    return natsMsgHeader_Get(message, name, &value) == NATS_OK ? value : NULL;
}

static int lost_on_the_way(struct error *error) {
    return error_set(error, -ECOMM, "cannot " DOING ": messages were lost on the way");
}

/* Flow control asks for a reply. A heartbeat repeats that if need be, and counts the deliveries. */
static int take_control(struct consumer *consumer, natsMsg *message, struct error *error) {
    const char *stalled = header(message, "Nats-Consumer-Stalled");
    const char *reply = stalled ? stalled : natsMsg_GetReply(message);
    const char *deliveries = header(message, "Nats-Last-Consumer");

    if (deliveries && strtoull(deliveries, NULL, 10) != consumer->deliveries)
        return lost_on_the_way(error);
    if (reply && *reply)
        return broker_result(consumer->broker,
                             natsConnection_Publish(consumer->broker->connection, reply, NULL, 0),
                             DOING, error);
    if (!deliveries)
        return 0;

    consumer->undelivered = 0;
    return consumer->awaited.seq > 0 ? -ESTALE : 0;
}

/* Returns 1 for a message of the stream that the caller has not had. */
static int take(struct consumer *consumer, natsMsg *message, struct mark *ret_mark,
                struct error *error) {
    const char *reply = natsMsg_GetReply(message);
    struct mark awaited = consumer->awaited;
    jsMsgMetaData *about;

    consumer->heard_s = system_uptime_s();
    if (!reply || strncmp(reply, "$JS.ACK.", strlen("$JS.ACK.")) != 0)
        return take_control(consumer, message, error);

    natsStatus status = natsMsg_GetMetaData(&about, message);
    if (status != NATS_OK)
        return broker_result(consumer->broker, status, DOING, error);

    struct mark mark = {(int64_t)about->Sequence.Stream, about->Timestamp};
    bool is_next = about->Sequence.Consumer == ++consumer->deliveries;
    consumer->undelivered = about->NumPending;
    consumer->delivered_s = consumer->heard_s;
    consumer->delivery_due_s = INFINITY;
    consumer->awaited = (struct mark){0};
    jsMsgMetaData_Destroy(about);

    if (!is_next)
        return lost_on_the_way(error);
    if (awaited.seq > 0)
        return mark.seq == awaited.seq && mark.stored_ns == awaited.stored_ns ? 0 : -ESTALE;
    *ret_mark = mark;
    return 1;
}

int consumer_next(struct consumer *consumer, natsMsg **ret, struct mark *ret_mark,
                  struct error *error) {
    int r = 0;

    for (natsMsg *message; r == 0 && (message = mailbox_take(&consumer->mailbox));) {
        r = take(consumer, message, ret_mark, error);
        if (r > 0)
            *ret = message;
        else
            natsMsg_Destroy(message);
    }
    return r;
}

int consumer_watch(struct consumer *consumer, struct poll_set *polled, struct error *error) {
    double due_s = fmin(consumer->heard_s + SILENCE_S, consumer->delivery_due_s);

    if (poll_set_is_due(polled, due_s) && !input_is_ready(consumer->mailbox.fd))
        return broker_result(consumer->broker, NATS_TIMEOUT, DOING, error);
    poll_set_add_input(polled, consumer->mailbox.fd);
    return 0;
}

void consumer_expect(struct consumer *consumer, double since_s) {
    if (consumer->delivered_s < since_s)
        consumer->delivery_due_s = fmin(consumer->delivery_due_s, system_uptime_s() + SILENCE_S);
}

uint64_t consumer_behind(const struct consumer *consumer) {
    uint64_t waiting = consumer_is_open(consumer) ? mailbox_count(&consumer->mailbox) : 0;

    return waiting > consumer->undelivered ? waiting : consumer->undelivered;
}
