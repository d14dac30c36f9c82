/* How a run's work was spread over its time.
 *
 * A step is the start or end of a user state or of an MPI call. A job that does the same work takes
 * the same steps however slowly it runs, so they tell how far a running job has come. */
#pragma once

#include <stdbool.h>

#define PROGRESS_KNOTS 16

/* All zeros is a run whose steps are unknown. */
struct progress {
    double span_s;
    double steps[PROGRESS_KNOTS]; /* of a mean rank, after each equal share of the span */
};

static inline double progress_total(const struct progress *progress) {
    return progress->steps[PROGRESS_KNOTS - 1];
}

/* The share of the span after which that many steps had been taken. */
double progress_share_at(const struct progress *progress, double steps);
