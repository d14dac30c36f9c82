/* Joins the sends and receives within a window of time into flows. All zeros has seen none.
 *
 * The nth send on a channel is the nth receive, whichever of them is read first. So the ends within
 * the window are kept until all are known, and those before it are only counted. */
#pragma once

#include "client/profctl/timeline/track.h"
#include "common/trace/event.h"

struct messages {
    struct message_end *ends;
    size_t count, capacity;
    struct intmap under_way; /* by channel: the sends less the receives, before the window */

    /* Of the whole trace. */
    int64_t surplus;    /* the sends less the receives */
    uint64_t imbalance; /* 0 if every channel has as many of both */
};

void messages_done(struct messages *messages);

/* Takes a send or a receive. */
void messages_add(struct messages *messages, const struct track *track,
                  const struct trace_event *event, int64_t time_ns);

/* Returns how many ends were left without a partner. */
size_t messages_write(struct messages *messages, struct trace_events *events);
