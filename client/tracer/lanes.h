/* The events on their way from the program's threads to the writer, in bounded memory.
 *
 * Each thread appends to a lane of its own and never waits for the writer. When the memory is used
 * up, all lanes close for good and the trace counts as lost.
 *
 * A lane is a timeline of the trace. Threads that only name phases must not add one, so they share
 * a lane whose events are merged into those of thread 0. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LANES_MAX_MIB 32
/* Events pass from one core's cache to another's, so both sides fetch this far ahead. */
#define PREFETCH_EVENTS 32

enum event_kind {
    EVENT_MARK,
    EVENT_SEND,
    EVENT_RECEIVE,
};

struct event {
    /* Atomic, since the end of a run of polls moves while the writer may be reading it. */
    _Atomic int64_t ticks;
    enum event_kind kind;
    int32_t id_or_tag;
    int32_t peer, bytes;
};

extern atomic_bool lanes_open;

static inline bool lanes_are_open(void) {
    return atomic_load_explicit(&lanes_open, memory_order_acquire);
}

/* The calling thread becomes thread 0. `on_close` is called by whichever thread closes them, and
 * `on_own_lane` by each thread that has just got one. */
int lanes_start(void (*on_close)(void), void (*on_own_lane)(void));
void lanes_close(void);
/* Closes them because something could not be recorded. */
void lanes_overflow(void);
bool lanes_overflowed(void);

/* For the program's threads. The event may be changed until the same thread appends again. */
struct event *lanes_append(int64_t ticks, enum event_kind kind, int32_t id_or_tag, int32_t peer,
                           int32_t bytes);

/* A thread gets its own with its first lanes_append(). */
bool lanes_has_own(void);
/* A mark at this moment. */
void lanes_append_shared(int32_t id);

/* For the writer. `latest_s` is its own to keep, one for each thread. */
struct batch {
    int32_t thread;
    double *latest_s;
    const struct event *events;
    size_t count;
    bool is_last; /* nothing more of this thread was waiting */
};

/* Returns at that time, or sooner if much is waiting or lanes_wake() is called. */
void lanes_wait(int64_t until_ns);
void lanes_wake(void);
/* Hands over all that is waiting, with at least one batch for each thread, even if empty. */
void lanes_drain(void (*take)(void *context, const struct batch *batch), void *context);
