/* The daemon's runs and nodes, as history_read() gives those of files. */
#pragma once

#include "client/profctl/backtest/history.h"

/* What the daemon says of the runs that it does not give. */
struct history_gaps {
    double retired_before; /* UNKNOWN if retention has deleted no run */
    bool hides_others;     /* the caller may see only its own */
};

/* Fetches the runs that the caller may see. A run that does not say
 * when it ended gets the time at which it was stored. */
int stored_history_read(struct history *history, struct invocation *invocation, struct fleet *fleet,
                        struct history_gaps *gaps);
