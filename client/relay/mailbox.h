/* A subscription that can be polled. libnats delivers on a thread of its own, which passes each
 * message's address through a pipe, so the threads share nothing else. */
#pragma once

#include "client/relay/broker.h"

struct mailbox {
    natsSubscription *subscription; /* NULL while it is closed */
    int fd;                         /* readable if there is mail, or the connection has ended */
    natsConnection *connection;
};

int mailbox_open(struct mailbox *mailbox, const struct broker *broker, const char *subject,
                 struct error *error);

/* Waits for the broker, and ends the connection if that does not answer. */
void mailbox_close(struct mailbox *mailbox);

/* The next message, which is then the caller's, or NULL. It never waits. */
natsMsg *mailbox_take(struct mailbox *mailbox);

size_t mailbox_count(const struct mailbox *mailbox);
