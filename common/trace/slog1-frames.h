/* The intervals of an SLOG-1 file, frame by frame, and the events that they amount to. */
#pragma once

#include "common/trace/slog1.h"

/* A record that crosses a frame's edge is stored whole in every frame that it touches. */
enum slog1_sector {
    SLOG1_CURRENT,  /* starts and ends in this frame */
    SLOG1_INCOMING, /* ends here */
    SLOG1_PASSING,
    SLOG1_OUTGOING, /* starts here */
    SLOG1_SECTORS,
};

struct slog1_interval {
    enum slog1_sector sector;
    enum slog1_piece piece;
    bool is_arrow; /* a message, and not a state */
    const struct slog1_type *type;
    uint32_t node, thread;
    uint32_t other_node, other_thread; /* where an arrow ends */
    double start_s, duration_s;
};

/* All zeros is an empty one, and it may be used for one frame after another. */
struct slog1_intervals {
    struct slog1_interval *all;
    size_t count, capacity;
    size_t by_sector[SLOG1_SECTORS];
};

void slog1_intervals_done(struct slog1_intervals *intervals);

/* After an error, the intervals are those before it. */
int slog1_read_frame(struct slog1 *slog, const struct slog1_frame *frame,
                     struct slog1_intervals *intervals, struct error *error);

/* Whether this is the one frame in which to count it. */
static inline bool slog1_starts_here(const struct slog1_interval *interval) {
    return interval->sector == SLOG1_CURRENT || interval->sector == SLOG1_OUTGOING;
}

/* Gives the whole file to a sink, in order of time. `ret_id` is a hash of its intervals. */
int slog1_play(struct slog1 *slog, struct trace_sink sink, struct hash *ret_id,
               struct error *error);
