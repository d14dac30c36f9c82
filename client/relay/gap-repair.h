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
struct audit {
    struct store *store;
    uint64_t *skipped; /* counts bad messages */
    const struct broker *broker;
    struct mailbox announcements;
    struct index origins;
    char *visited; /* the origin after which the round goes on, or NULL */
    double due_s;
    struct throttle throttle;
};

void audit_done(struct audit *audit);

int audit_attach(struct audit *audit, const struct broker *broker, struct error *error);
void audit_detach(struct audit *audit);

/* The daemon was given all that the origin has in that range, so asking for more is no use. */
void audit_settle(struct audit *audit, const char *origin, struct range range);

/* What is missing may be further on in the stream, so it asks only when that has been read. */
int audit_work(struct audit *audit, bool is_caught_up, struct agenda *agenda, struct error *error);
