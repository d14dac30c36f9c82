/* Messages of the stream whose events go to the daemon together, so that they share commits. */
#pragma once

#include "client/relay/pieces.h"
#include "client/relay/store.h"

struct batch_item {
    struct mark mark;
    char *node;             /* that sent it, or NULL for a full replica */
    struct message message; /* only its heading lasts */
    size_t events_sent;
    bool is_damaged; /* some of its text is no event, so its origin may yet have a sound copy */
    char *fault;     /* the first reason why all or part of it was skipped, or NULL */
    size_t refused;  /* events to which their node had no right */
    char *refusal;   /* the first reason */
};

/* Set the first two, and zero the rest. */
struct batch {
    struct store *store;
    struct joiner *joiner;
    struct batch_item *items;
    size_t count, capacity;
    size_t events, bytes;
};

void batch_done(struct batch *batch);

bool batch_is_full(const struct batch *batch);
void batch_add(struct batch *batch, const natsMsg *received, struct mark mark);

/* Waits for the daemon's replies. An event that it will never take is its item's fault. If it may
 * take one later, that is a failure, and the whole batch has to be sent again. */
int batch_finish(struct batch *batch, struct error *error);
