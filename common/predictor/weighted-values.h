/* A weighted sample of a quantity, with its mode and its quantiles. */
#pragma once

#include <assert.h>
#include <float.h>

#include "common/base/macros.h"

/* Two for each run in a task's ring, one for each in a user's, and the few others. */
#define MAX_WEIGHTED_VALUES 168
#define OTHER_WEIGHTED_VALUES 3

struct weighted_value {
    double value;
    double weight, quantile_weight;
};

struct weighted_values {
    size_t count;
    struct weighted_value items[MAX_WEIGHTED_VALUES]; /* by rising value */
};

/* A value that is not finite and positive is ignored. */
void weighted_values_add(struct weighted_values *values, double value, double weight);

/* The same, with one weight towards the point and another towards quantiles. */
static inline void weighted_values_add_split(struct weighted_values *values, double value,
                                             double weight, double quantile_weight) {
    if (!(value >= DBL_MIN && value <= DBL_MAX && weight + quantile_weight > 0))
        return;
    assert(values->count < MAX_WEIGHTED_VALUES);

    struct weighted_value *item = &values->items[values->count++];
    for (; item > values->items && item[-1].value > value; item--)
        *item = item[-1];
    *item = (struct weighted_value){value, weight, quantile_weight};
}

/* Removes the values at or below `floor`, and returns their weight towards quantiles. */
double weighted_values_drop_up_to(struct weighted_values *values, double floor);

void weighted_values_lower_to(struct weighted_values *values, double cap);

/* The rest need a value at least. */

/* The centre of the heaviest cluster. A mean would fall between a task's two kinds of run. */
double weighted_values_point(const struct weighted_values *values);

/* The smallest value that, with those below it, has that share of the weight. */
double weighted_values_quantile(const struct weighted_values *values, double share);
