/* Tells the daemon how the relay is doing, and has it keep the position. */
#pragma once

#include "client/relay/applier.h"
#include "client/relay/poll-set.h"
#include "client/relay/retry.h"
#include "client/relay/store.h"

struct health {
    const char *node; /* NULL for a full replica */
    bool connected;
    uint64_t behind;
    struct rejections counts;
};

/* Set the first, and zero the rest. */
struct reporter {
    struct store *store;
    struct health told;
    json_t *kept; /* the position that the daemon has */
    double told_s;
    struct retry retry;
};

void reporter_done(struct reporter *reporter);

int reporter_tell(struct reporter *reporter, struct health health, struct error *error);

/* The same, but only soon after a change, or now and then as a sign of life. */
int reporter_work(struct reporter *reporter, struct health health, struct poll_set *polled,
                  struct error *error);
