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

static int64_t start_in_window(const struct track *track, const struct open_slice *open) {
    return MAX(open->slice.start_ns, track->window.from_ns);
}

static bool is_start_of_open_slice(const struct track *track, int64_t time_ns) {
    for (size_t i = track->n_open; i-- > 0 && start_in_window(track, &track->open[i]) >= time_ns;)
        if (start_in_window(track, &track->open[i]) == time_ns && !track->open[i].overlaps)
            return true;
    return false;
}

/* The inner of two slices ends first, but must wait for the outer if they start together. */
static void write_nested(struct track *track, struct slice slice) {
    track->held = xgrow(track->held, &track->held_capacity, track->n_held + 1, sizeof slice);
    track->held[track->n_held++] = slice;
    if (is_start_of_open_slice(track, slice.start_ns))
        return;

    while (track->n_held > 0 && track->held[track->n_held - 1].start_ns >= slice.start_ns)
        trace_events_slice(track->events, track->lane, track->held[--track->n_held]);
}

static void write_slice(struct track *track, const struct open_slice *open, int64_t end_ns) {
    struct slice slice = open->slice;
    bool lasts = end_ns > slice.start_ns;

    slice.start_ns = start_in_window(track, open);
    slice.end_ns = MIN(end_ns, track->window.to_ns);
    if (slice.end_ns - slice.start_ns < lasts)
        return;

    if (!lasts)
        trace_events_slice(track->events, track->lane, slice);
    else if (open->overlaps)
        trace_events_async_slice(track->events, track->lane, slice);
    else
        write_nested(track, slice);
}

/* Whether that open slice follows the one before it, and only seems to start before its end. */
static bool is_rounding(const struct track *track, size_t position, int64_t end_ns) {
    int64_t start_ns = track->open[position].slice.start_ns;

    return end_ns - start_ns <= track->rounding_ns &&
           start_ns > track->open[position - 1].slice.start_ns;
}

void track_end(struct track *track, uint32_t state, int64_t time_ns) {
    size_t after = track->n_open;

    while (after > 0 && track->open[after - 1].state != state)
        after--;
    if (after == 0)
        return;

    if (after < track->n_open && is_rounding(track, after, time_ns))
        time_ns = track->open[after].slice.start_ns;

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
}
