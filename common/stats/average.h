/* Adaptive averages: each sample moves the average by a fixed share of the way to it, and by more
 * while there are few samples. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/serializer.h"

#define DEFAULT_WEIGHT_PERCENT 25

/* The share that the count-th sample gets: 1, 0.5, 0.33, 0.25, 0.2, 0.16 and so on, in whole
 * percent, until that falls to the weight. */
double warmup_gain(uint64_t count, unsigned weight_percent);

struct weighted_average {
    uint64_t count;
    double value;
};

void weighted_average_add(struct weighted_average *average, double sample, unsigned weight_percent);

/* An average with the average distance of samples from it. All zeros is an empty one. */
struct padded_average {
    struct weighted_average average;
    double deviation;
};

void padded_average_add(struct padded_average *padded, double sample, unsigned weight_percent);

/* For figures that are often zero: a zero pulls the average down but is no sign of spread. */
void padded_average_add_sparse(struct padded_average *padded, double sample,
                               unsigned weight_percent);

/* With a gain from 0 to 1 that the caller chose. */
void padded_average_blend(struct padded_average *padded, double sample, double gain);

/* The average plus `padding` deviations. A margin, not a probability. */
double padded_average_value(const struct padded_average *padded, double padding);

void serialize_weighted_average(struct serializer *serializer, struct weighted_average *average);
void serialize_padded_average(struct serializer *serializer, struct padded_average *padded);
