/* Forecasts of start times that were made during a replay, and how far off they were. */
#pragma once

#include "client/profctl/queue/forecast.h"
#include "client/profctl/queue/scheduler.h"
#include "client/profctl/simulate/predictions.h"

struct start_forecast {
    size_t place;
    struct time_range predicted;
    double planned_at; /* from the requests */
};

/* All zeros is empty. */
struct start_errors {
    struct start_forecast *forecasts;
    size_t count, capacity;
};

void start_errors_done(struct start_errors *errors);

/* Forecasts the start of a job that waits now. `jobs` are the scheduler's, by place. */
void start_errors_forecast(struct start_errors *errors, const struct scheduler *scheduler,
                           const struct predictions *predictions, const struct queue_job *jobs,
                           size_t place);

/* Once all jobs have started. */
void start_errors_encode(struct writer *writer, const char *key, const struct start_errors *errors,
                         const struct queue_job *jobs);
