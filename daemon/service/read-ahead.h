/* Reads and decodes the log on another thread, while the caller's learns from it. */
#pragma once

#include "daemon/state/change.h"

struct read_ahead_visitor {
    /* On the other thread. A failure ends the reading, after the events before it. */
    int (*decode)(const struct log_event *event, struct change **ret, struct error *error);
    /* On the caller's, in the log's order. A failure ends the reading. */
    int (*apply)(void *context, const struct log_event *event, struct change *change,
                 struct error *error);
    void *context;
};

/* As store_replay(). Nothing else may use the store meanwhile. */
int read_ahead(struct store *store, int64_t after, struct read_ahead_visitor visitor,
               struct error *error);
