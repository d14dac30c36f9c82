/* When the jobs of a queue will start and end.
 *
 * The scheduler is run forward several times, with lengths drawn from the predictions. It knows of
 * no job that has yet to be submitted. */
#pragma once

#include "client/profctl/queue/length.h"
#include "client/profctl/queue/machine.h"

/* A prime, so that stepping by any stride visits every quantile once. */
#define FORECAST_DRAWS 19

/* The median of the draws, and the earliest and the latest. */
struct time_range {
    double at, earliest, latest;
};

struct forecast_job {
    struct queue_job job; /* a running one has not reached its limit. `run_s` is not read */
    struct length length;
    double eligible_at; /* a waiting job joins the queue no earlier than this; may be INFINITY */
    bool is_wanted;

    size_t n_awaited;   /* the jobs that must end before it joins the queue */
    size_t *dependents; /* the places of those that await it */
    size_t n_dependents, capacity;

    struct time_range start, end; /* the results, if it is wanted. UNKNOWN if it never starts */
};

struct queue_forecast {
    const struct machine *machine;
    size_t depth;
    double now;
    struct forecast_job *jobs; /* owned. Their order breaks ties */
    size_t n_jobs;
    /* The real scheduler has just left the waiting jobs waiting. It knows more, such as which nodes
     * are free, so none starts before something has changed. */
    bool has_had_pass;
};

void queue_forecast_done(struct queue_forecast *forecast);

/* Of places in `jobs`. */
void queue_forecast_add_dependency(struct queue_forecast *forecast, size_t waiter, size_t awaited);

void queue_forecast_by_predictions(const struct queue_forecast *forecast);

/* As Slurm plans: every job takes its whole limit. The ranges have no width. */
void queue_forecast_by_limits(const struct queue_forecast *forecast);
