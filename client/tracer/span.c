#include "client/tracer/span.h"

#include <sys/param.h>

/* A loop of polls would fill any buffer, so those that follow this closely become one state. */
#define POLL_GAP_TICKS 2000
/* If the writer takes a state while it is being prolonged, at most this much of it is missed. */
#define POLL_RUN_TICKS 2000000

/* The polls that this thread logged last, unless something else has followed. */
static _Thread_local struct {
    struct event *end;
    int64_t began, ended;
} polls;

static struct event *mark(int32_t id, int64_t ticks) {
    polls.end = NULL;
    return lanes_append(ticks, EVENT_MARK, id, 0, 0);
}

void span_mark(int32_t id, int64_t ticks) {
    mark(id, ticks);
}

void span_log_start(struct span *span) {
    if (!span->is_logged)
        mark(calls[span->call].start_id, span->began);
    span->is_logged = true;
}

static int64_t end_of(struct span *span) {
    if (span->ended == 0)
        span->ended = clock_ticks();
    return span->ended;
}

void span_message(struct span *span, enum event_kind kind, struct message message) {
    int64_t ticks = kind == EVENT_SEND ? span->began : end_of(span);

    span_log_start(span);
    /* A record holds less than 2 GiB. */
    do {
        int32_t bytes = (int32_t)MIN(message.bytes, INT32_MAX);

        lanes_append(ticks, kind, message.tag, message.peer, bytes);
        message.bytes -= bytes;
    } while (message.bytes > 0);
}

void span_end(struct span *span) {
    int64_t ended = end_of(span);

    if (span->is_logged) {
        mark(calls[span->call].start_id + 1, ended);
        return;
    }

    if (polls.end && span->began - polls.ended < POLL_GAP_TICKS &&
        ended - polls.began < POLL_RUN_TICKS)
        atomic_store_explicit(&polls.end->ticks, ended, memory_order_relaxed);
    else {
        span_log_start(span);
        polls.end = mark(calls[span->call].start_id + 1, ended);
        polls.began = span->began;
    }
    polls.ended = ended;
}
