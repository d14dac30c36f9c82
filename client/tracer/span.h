/* One MPI call as events: its start, its messages and its end. */
#pragma once

#include "client/tracer/calls.h"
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

void span_begin(struct span *span, enum call call);
/* These come after the call has returned. */
void span_message(struct span *span, enum event_kind kind, struct message message);
void span_end(struct span *span);

/* The start or end of a state that is no call. */
void span_mark(int32_t id, int64_t ticks);
