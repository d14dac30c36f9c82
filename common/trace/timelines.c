#include "common/trace/timelines.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/alloc.h"

/* A time service may set a clock back a little. Within these, that hardly changes a run. */
#define SETBACK_S 0.01
#define SETBACK_SHARE 0.01

void timelines_done(struct timelines *timelines) {
    free(timelines->all);
    intmap_done(&timelines->by_rank_and_thread);
}

int timelines_add(struct timelines *timelines, const struct trace_event *event,
                  struct error *error) {
    if (timelines->count == MAX_TIMELINES || event->rank >= MAX_TIMELINES)
        return error_set(error, -E2BIG, "the trace has more than %d ranks and threads",
                         MAX_TIMELINES);
    if (timelines->count == 0)
        timelines->first_s = timelines->last_s = event->time_s;
    timelines->first_s = fmin(timelines->first_s, event->time_s);
    if (event->rank > timelines->highest_rank)
        timelines->highest_rank = event->rank;

    timelines->all =
        xgrow(timelines->all, &timelines->capacity, timelines->count + 1, sizeof *timelines->all);
    timelines->all[timelines->count++] =
        (struct timeline){event->rank, event->thread, event->time_s, event->time_s};
    intmap_put(&timelines->by_rank_and_thread, intmap_pair(event->rank, event->thread),
               timelines->count);
    return (int)(timelines->count - 1);
}

int timelines_go_back(struct timelines *timelines, struct timeline *timeline,
                      const struct trace_event *event, struct error *error) {
    double allowed_s = fmax(SETBACK_S, SETBACK_SHARE * (timelines->last_s - timelines->first_s));
    bool changes_nothing = event->kind == TRACE_PRESENCE && event->time_s >= timelines->first_s;

    /* The clock is the process's, and its other threads go on from the new time too. */
    for (size_t i = 0; event->kind == TRACE_CLOCK_SET && i < timelines->count; i++)
        if (timelines->all[i].rank == event->rank)
            timelines->all[i].latest_s = fmin(timelines->all[i].latest_s, event->time_s);

    if (timeline->latest_s - event->time_s > allowed_s && !changes_nothing)
        return error_set(error, -EINVAL, "the time of rank %" PRId32 " goes back from %g to %g s",
                         event->rank, timeline->latest_s, event->time_s);

    timelines->first_s = fmin(timelines->first_s, event->time_s);
    return 0;
}
