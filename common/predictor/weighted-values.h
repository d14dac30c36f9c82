/* A weighted sample of a quantity, with its mode and its quantiles. */
#pragma once

#include "common/base/macros.h"

/* Two for each run in a task's ring. */
#define MAX_WEIGHTED_VALUES 128

struct weighted_value {
    double value;
    double weight;
};

struct weighted_values {
    size_t count;
    struct weighted_value items[MAX_WEIGHTED_VALUES]; /* by rising value */
};

/* A value that is not finite and positive is ignored. */
void weighted_values_add(struct weighted_values *values, double value, double weight);

/* The rest need a value at least. */

/* The centre of the heaviest cluster. A mean would fall between a task's two kinds of run. */
double weighted_values_point(const struct weighted_values *values);

/* The smallest value that, with those below it, has that share of the weight. */
double weighted_values_quantile(const struct weighted_values *values, double share);
