/* An event of the log, and the head that accounts for all of them. docs/design/store.md describes
 * the format. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"

/* One change to the model. */
struct log_event {
    double at;        /* Unix time */
    const char *user; /* "" once erased */
    bool trusted;
    const char *kind;
    const char *body; /* JSON */

    /* The store gives these to an event that has no origin. */
    const char *origin;
    int64_t seq;

    /* These are of one store, and set when the event is read or stored. */
    int64_t position;
    int64_t step; /* from the position of the event before it; 0 for the first */
    uint64_t sum;

    /* The rest is the committer's. Events that must be stored in turn, or not at all, share this.
     */
    bool *turn_missed;
    struct background_task *background; /* if this only holds its place among the writes */
    struct log_event *next;
};

/* The position before every event's. */
#define STORE_START INT64_MIN

static inline int64_t event_previous(const struct log_event *event) {
    return event->step == 0 ? STORE_START
                            : (int64_t)((uint64_t)event->position - (uint64_t)event->step);
}

static inline void event_follow(struct log_event *event, int64_t previous) {
    event->step =
        previous == STORE_START ? 0 : (int64_t)((uint64_t)event->position - (uint64_t)previous);
}

struct log_head {
    uint64_t log_id;  /* random; a backup has its original's */
    uint64_t commits; /* that changed an event */
    uint64_t events;
    int64_t last;   /* a position */
    uint64_t total; /* of the events' sums */
};

#define STORE_STOP 1

/* Returns 0 to go on, STORE_STOP, or a negative errno. */
typedef int (*store_visitor)(void *context, const struct log_event *event, struct error *error);
