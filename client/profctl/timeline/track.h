/* Turns the starts and ends of one thread's states into slices, cut to a window of time.
 *
 * States may overlap without nesting, which a lane cannot show. Then the one that began later
 * becomes an asynchronous slice. */
#pragma once

#include "client/profctl/timeline/trace-events.h"

#define MAX_OPEN_SLICES 65536

/* Both ends belong to it. */
struct window {
    int64_t from_ns, to_ns;
};

static inline bool window_has(struct window window, int64_t time_ns) {
    return time_ns >= window.from_ns && time_ns <= window.to_ns;
}

/* Set the first four members, and zero the rest. Times must not go back. */
struct track {
    struct trace_events *events;
    struct lane lane;
    struct window window;
    int64_t rounding_ns; /* by how much an end may be too late */

    struct open_slice *open; /* newest last */
    size_t n_open, open_capacity;
    struct slice *held; /* ended, and waiting for an open one with the same start */
    size_t n_held, held_capacity;
};

void track_done(struct track *track);

/* `state` tells which start an end belongs to. The slice's strings are borrowed. */
int track_start(struct track *track, uint32_t state, struct slice slice, struct error *error);
void track_end(struct track *track, uint32_t state, int64_t time_ns);

/* At the thread's last event: ends what is still open. */
void track_finish(struct track *track, int64_t time_ns);
