/* Puts a message into the stream without waiting for the broker. One message is under way at a
 * time, and the events that arrive meanwhile share the next. */
#pragma once

#include "client/relay/mailbox.h"
#include "client/relay/poll-set.h"
#include "common/base/lines.h"

struct sender {
    const struct broker *broker;
    struct subject subject, inbox;
    struct mailbox receipts;

    uint64_t serial; /* ends the receipts' subject, so that a late one is not taken for another's */
    size_t receipts_due;
    double deadline_s;
    int64_t first_seq, last_seq; /* the stream's numbers for its pieces */
};

int sender_open(struct sender *sender, const struct broker *broker, const char *store,
                struct error *error);
void sender_close(struct sender *sender);

/* Forgets the message before it, if that is still under way. */
int sender_send(struct sender *sender, struct span text, struct error *error);

/* Returns 1 once the broker has stored the message, and before that 0. */
int sender_poll(struct sender *sender, struct poll_set *polled, struct error *error);
