/* Finds the events that a replica lacks, and asks their stores to publish them again.
 *
 * It goes by the origins' own numbers and the daemon's account of them, so it holds whatever the
 * broker has lost or renumbered. It looks only at origins that have just been announced, so its
 * work and its memory grow with the stores that are running, and not with their starts. */
#pragma once

#include "client/relay/log.h"
#include "client/relay/mailbox.h"
#include "client/relay/poll-set.h"
#include "client/relay/store.h"
#include "common/base/index.h"

/* Set the first, and zero the rest. */
struct gap_repair {
    struct store *store;
    const struct broker *broker;
    struct mailbox of_replicas, of_nodes; /* announcements */
    struct index announcers;
    struct index settled; /* by origin */
    const char *visited;  /* the announcer after which the round goes on, or NULL */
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
