/* Reads the stream in order from a mark, and fails rather than leave a message out.
 *
 * The broker keeps nothing that matters: its consumer lives in memory and takes no
 * acknowledgements, and after any failure the caller opens another. */
#pragma once

#include "client/relay/mailbox.h"
#include "client/relay/poll-set.h"
#include "client/relay/position.h"

struct consumer {
    const struct broker *broker;
    struct mailbox mailbox;
    struct mark awaited; /* the message that must come first, until it has */
    uint64_t deliveries;
    uint64_t undelivered; /* as the broker last said */
    double heard_s, delivered_s;
    double delivery_due_s;
};

int consumer_open(struct consumer *consumer, const struct broker *broker, struct mark after,
                  struct error *error);
void consumer_close(struct consumer *consumer);

static inline bool consumer_is_open(const struct consumer *consumer) {
    return consumer->mailbox.subscription != NULL;
}

/* Returns 1 with a message, or 0 if none has come. -ESTALE means that the stream no longer has the
 * message that it was opened after. */
int consumer_next(struct consumer *consumer, natsMsg **ret, struct mark *ret_mark,
                  struct error *error);

/* Fails if the broker has been silent for too long. */
int consumer_watch(struct consumer *consumer, struct poll_set *polled, struct error *error);

/* The stream has changed since that time, so a consumer that has nothing to deliver is stuck. */
void consumer_expect(struct consumer *consumer, double since_s);

/* How many messages have yet to be taken. */
uint64_t consumer_behind(const struct consumer *consumer);
