/* Finds the events that a replica lacks, and asks their origins to publish them again.
 *
 * It goes by the origins' own numbers and the daemon's account of them, so it holds whatever the
 * broker has lost or renumbered. Only an origin that announces itself is asked. */
#pragma once

#include "client/relay/log.h"
#include "client/relay/mailbox.h"
#include "client/relay/poll-set.h"
#include "client/relay/store.h"
#include "common/base/index.h"

/* Set the first two, and zero the rest. */
struct gap_repair {
    struct store *store;
    uint64_t *skipped; /* counts bad messages */
    const struct broker *broker;
    struct mailbox announcements;
    struct index origins;
    char *visited; /* the origin after which the round goes on, or NULL */
    double due_s;
    struct throttle throttle;
};

void gap_repair_done(struct gap_repair *repair);

int gap_repair_attach(struct gap_repair *repair, const struct broker *broker, struct error *error);
void gap_repair_detach(struct gap_repair *repair);

/* The daemon was given all that the origin has in that range, so asking for more is no use. */
void gap_repair_settle(struct gap_repair *repair, const char *origin, struct range range);

/* What is missing may be further on in the stream, so it asks only when that has been read. */
int gap_repair_work(struct gap_repair *repair, bool is_caught_up, struct poll_set *polled,
                    struct error *error);
