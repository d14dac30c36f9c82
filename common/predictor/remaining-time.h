/* When will a running job end? docs/model.md gives the method. */
#pragma once

#include "common/predictor/predict.h"

enum remaining_basis {
    REMAINING_NONE,
    REMAINING_ELAPSED,  /* the task's durations, less those that the job has outlived */
    REMAINING_PROGRESS, /* its steps so far, against those of earlier runs */
};

/* Figures that cannot be told are UNKNOWN. */
struct remaining_time {
    enum remaining_basis basis;
    double remaining_s, remaining_bound_s;
    double share_done; /* of its steps */
};

/* The question must have `elapsed_s`. */
struct remaining_time model_remaining_time(const struct model *model,
                                           const struct question *question,
                                           const struct progress *so_far);
