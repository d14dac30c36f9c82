/* From the stream to the daemon. The position moves only past what the daemon has on disk, or will
 * never take. */
#pragma once

#include "client/relay/consumer.h"
#include "client/relay/gap-repair.h"
#include "client/relay/pieces.h"
#include "client/relay/retry.h"

struct rejections {
    uint64_t skipped; /* bad messages */
    uint64_t refused; /* events to which their node had no right */
};

/* Set the first three, and zero the rest. */
struct applier {
    struct store *store;
    struct gap_repair *repair;
    struct rejections *counts;

    struct consumer consumer;
    struct joiner joiner;
    uint64_t unstored; /* messages that were taken, and have to be read again */
    struct retry reading, storing;
    struct throttle throttle;
};

/* It starts reading again from the position. */
void applier_detach(struct applier *applier);

/* It tries again by itself after -ECOMM. */
int applier_work(struct applier *applier, const struct broker *broker, struct poll_set *polled,
                 struct error *error);

/* The stream's messages that have not been applied, as far as it knows. */
uint64_t applier_behind(const struct applier *applier);
bool applier_is_caught_up(const struct applier *applier);
