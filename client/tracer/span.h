/* One MPI call as events: its start, its messages and its end. */
#pragma once

#include "client/tracer/calls.h"
#include "client/tracer/clock.h"
#include "client/tracer/lanes.h"

struct span {
    enum call call;
    bool is_logged; /* a poll's start is held back, since it may only prolong the one before */
    int64_t began, ended; /* in ticks */
};

struct message {
    int peer, tag;
    int64_t bytes;
};

/* Unless it is logged already. */
void span_log_start(struct span *span);

/* Inline, so that the compiler knows the call. */
static inline void span_begin(struct span *span, enum call call) {
    *span = (struct span){call, .began = clock_ticks()};
    if (!call_is_poll(call))
        span_log_start(span);
}

/* These come after the call has returned. */
void span_message(struct span *span, enum event_kind kind, struct message message);
void span_end(struct span *span);

/* The start or end of a state that is no call. */
void span_mark(int32_t id, int64_t ticks);
