#include "client/profctl/timeline/track.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/alloc.h"

struct open_slice {
    uint32_t state;
    bool overlaps; /* it has outlasted one that began before it */
    struct slice slice;
};

void track_done(struct track *track) {
    free(track->open);
    free(track->held);
}

int track_start(struct track *track, uint32_t state, struct slice slice, struct error *error) {
    if (track->n_open == MAX_OPEN_SLICES)
        return error_set(error, -E2BIG, "a thread has more than %d states open", MAX_OPEN_SLICES);

    track->open = xgrow(track->open, &track->open_capacity, track->n_open + 1, sizeof *track->open);
    track->open[track->n_open++] = (struct open_slice){state, false, slice};
    return 0;
}

static void write_held(struct track *track) {
    while (track->n_held > 0)
        trace_events_slice(track->events, track->lane, track->held[--track->n_held]);
}

/* The inner of two slices ends first, but viewers take the first of two equal ones for the outer.
 */
static void hold(struct track *track, struct slice slice) {
    if (track->n_held > 0 &&
        (track->held->start_ns != slice.start_ns || track->held->end_ns != slice.end_ns))
        write_held(track);

    track->held = xgrow(track->held, &track->held_capacity, track->n_held + 1, sizeof slice);
    track->held[track->n_held++] = slice;
}

static void write_slice(struct track *track, const struct open_slice *open, int64_t end_ns) {
    struct slice slice = open->slice;
    bool lasts = end_ns > slice.start_ns;

    slice.start_ns = MAX(slice.start_ns, track->window.from_ns);
    slice.end_ns = MIN(end_ns, track->window.to_ns);
    if (slice.end_ns - slice.start_ns < lasts)
        return;

    if (!lasts)
        trace_events_slice(track->events, track->lane, slice);
    else if (open->overlaps)
        trace_events_async_slice(track->events, track->lane, slice);
    else
        hold(track, slice);
}

void track_end(struct track *track, uint32_t state, int64_t time_ns) {
    size_t after = track->n_open;

    while (after > 0 && track->open[after - 1].state != state)
        after--;
    if (after == 0)
        return;

    struct open_slice ended = track->open[after - 1];
    for (size_t i = after; i < track->n_open; i++) {
        track->open[i].overlaps |= !ended.overlaps && track->open[i].slice.start_ns < time_ns;
        track->open[i - 1] = track->open[i];
    }
    track->n_open--;
    write_slice(track, &ended, time_ns);
}

void track_finish(struct track *track, int64_t time_ns) {
    while (track->n_open > 0) {
        struct open_slice *open = &track->open[--track->n_open];

        open->slice.is_unfinished = true;
        write_slice(track, open, time_ns);
    }
    write_held(track);
}
