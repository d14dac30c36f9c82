/* The point and the bound for one quantity, read from the mixture that the neighbours give. */
#pragma once

#include "common/predictor/mixture.h"

/* All that lies between the evidence and an estimate. With no neighbour, only those are set. */
struct forecast {
    struct neighbours neighbours;
    struct features features;
    struct activations hidden;
    struct mixture mixture;
    double calibration;
    double elapsed_s; /* may be UNKNOWN */
    bool is_overdue;
};

/* It borrows the job. `elapsed_s` may be UNKNOWN, and counts for time only. */
void forecast_make(struct forecast *forecast, const struct evidence *evidence,
                   enum quantity quantity, const struct job *job, double elapsed_s);

struct estimate forecast_estimate(const struct forecast *forecast, double confidence);

/* Calibrated, and not capped by the request. */
double forecast_quantile(const struct forecast *forecast, double share);

/* The request, where it caps the bound. Otherwise UNKNOWN. */
double forecast_cap(const struct forecast *forecast, const struct estimate *estimate);

/* The same point, with the bound for another confidence. */
struct estimate forecast_at_other_confidence(const struct forecast *forecast,
                                             struct estimate estimate, double confidence);

/* The neighbour's value as the mixture has it. */
double forecast_value_of(const struct forecast *forecast, size_t neighbour);

/* The name of the question's task: that of `task`, or else a new one. Unref it. */
struct task_name *question_name(const struct task *task, const struct question *question);
