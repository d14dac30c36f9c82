/* A connection's replies, kept in the order of their requests while some wait for the disk.
 *
 * Text that follows an unfinished write is held behind it, so later requests need not wait. */
#pragma once

#include "daemon/service/service.h"

/* How the outcome of a write is told. */
struct receipt {
    enum {
        RECEIPT_NONE,
        RECEIPT_REPLY,
        RECEIPT_TRACE_DONE
    } form;
    json_t *id;
};

struct outbox {
    struct buffer ready; /* for the owner to send and remove */

    struct pending *newest;
    size_t n_pending;
    size_t held_bytes;  /* of pending bodies, and of text behind all but the newest */
    bool import_failed; /* for the events' `turn_missed` */

    /* Called when a write has finished. It must not call back into the outbox. */
    void (*wake)(void *outbox);
};

/* No write may be pending. */
void outbox_done(struct outbox *outbox);

/* Where the next text goes. Valid until the next write begins or finishes. */
struct buffer *outbox_tail(struct outbox *outbox);

/* Stores a change, taking it over, and gives its receipt this place among the replies. */
void outbox_store(struct outbox *outbox, struct service *service, const struct caller *caller,
                  struct change *change, struct receipt receipt);

/* The receipt for a change that needs no storing. */
void outbox_acknowledge(struct outbox *outbox, const struct change *change, struct receipt receipt);

size_t outbox_bytes(const struct outbox *outbox);

/* Whether to take no more requests for now: it holds enough, or a change that goes alone. */
bool outbox_is_blocked(const struct outbox *outbox);
