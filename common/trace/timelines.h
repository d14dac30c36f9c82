/* The ranks and threads of a trace, and the time that they span. All zeros is an empty set. */
#pragma once

#include "common/base/intmap.h"
#include "common/trace/event.h"

#define MAX_TIMELINES (1 << 18)

struct timeline {
    int32_t rank, thread;
    double first_s, latest_s;
};

struct timelines {
    struct timeline *all; /* in order of appearance */
    size_t count, capacity;
    struct intmap by_rank_and_thread; /* to position + 1 */
    double first_s, last_s;
    int32_t highest_rank;
};

void timelines_done(struct timelines *timelines);

/* The rare steps of timelines_admit(). */
int timelines_add(struct timelines *timelines, const struct trace_event *event,
                  struct error *error) COLD;
int timelines_go_back(struct timelines *timelines, struct timeline *timeline,
                      const struct trace_event *event, struct error *error) COLD;

/* Time that runs backwards is refused: the formats have no checksums, and that is how a damaged
 * time shows. */
static inline int timelines_advance(struct timelines *timelines, size_t position,
                                    const struct trace_event *event, struct error *error) {
    struct timeline *timeline = &timelines->all[position];

    if (event->time_s < timeline->latest_s)
        return timelines_go_back(timelines, timeline, event, error);

    timeline->latest_s = event->time_s;
    if (event->time_s > timelines->last_s)
        timelines->last_s = event->time_s;
    return 0;
}

/* Advances the event's timeline, which may be new, and returns its position. */
static inline int timelines_admit(struct timelines *timelines, const struct trace_event *event,
                                  struct error *error) {
    uint64_t number =
        intmap_get(&timelines->by_rank_and_thread, intmap_pair(event->rank, event->thread));
    int position = number > 0 ? (int)(number - 1) : timelines_add(timelines, event, error);
    int r = position < 0 ? position : timelines_advance(timelines, (size_t)position, event, error);

    return r < 0 ? r : position;
}
