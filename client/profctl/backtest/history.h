/* Files of runs and nodes read as one history, for the commands that need no daemon. */
#pragma once

#include "client/profctl/import/backlog.h"
#include "common/nodes/fleet.h"

/* All zeros is empty. */
struct history {
    struct import_settings settings;
    struct backlog runs; /* each once, however often it was listed */
    size_t duplicates, skipped, rejected;
};

void history_done(struct history *history);

/* Reads the command's operands by its options, and declares their nodes in the fleet. Fails if a
 * whole file does, since figures without it would pass for those of all. */
int history_read(struct history *history, struct invocation *invocation, struct fleet *fleet);
