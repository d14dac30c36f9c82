/* The point and the bound for one quantity, from the weighted values of similar runs. */
#pragma once

#include "common/predictor/learned.h"

/* `elapsed_s` may be UNKNOWN, and counts for time only. */
struct estimate estimate_quantity(const struct evidence *evidence, enum quantity quantity,
                                  const struct run_context *context, double confidence,
                                  double elapsed_s);

/* For two confidences, at little more than the cost of one. */
void estimate_twice(const struct evidence *evidence, enum quantity quantity,
                    const struct run_context *context, const double confidences[static 2],
                    struct estimate estimates[static 2]);
