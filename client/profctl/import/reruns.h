/* The attempts that did not end well, of jobs that PBS, Grid Engine or LSF may run again.
 *
 * A job's attempts must come oldest first, and may come more than once. All zeros has seen none. */
#pragma once

#include "common/base/intmap.h"
#include "common/base/macros.h"

/* A restart is submitted when its job is requeued, and a scheduler can requeue a job that has ended
 * only until it forgets it: by default after five minutes in Slurm, and an hour in LSF. */
#define MAX_REQUEUE_DELAY_S 3600
/* Earlier attempts as short as this, beside the last, cannot have done much of its work. */
#define NEGLIGIBLE_SHARE 0.05

/* False if their time is UNKNOWN. */
static inline bool attempts_are_negligible(double earlier_s, double last_s) {
    return known(earlier_s) && !(earlier_s > NEGLIGIBLE_SHARE * last_s);
}

struct earlier_attempts {
    double count;
    double spent_s;  /* by all of them; UNKNOWN if the log does not say for some */
    double ended_at; /* of the last that has an end; may be UNKNOWN */
};

struct reruns {
    struct intmap positions; /* from 1: the latest by job, and each by job and start */
    struct rerun *items;
    size_t count, capacity;
};

void reruns_done(struct reruns *reruns);

/* What went before the attempt with these times, which may be UNKNOWN. */
struct earlier_attempts reruns_look_up(const struct reruns *reruns, const char *job,
                                       double submitted_at, double started_at);

/* `so_far` includes the attempt that started then. */
void reruns_add(struct reruns *reruns, const char *job, double started_at,
                struct earlier_attempts so_far);
