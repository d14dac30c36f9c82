/* A power curve learned from readings: a Kalman filter on the logarithms of its knots. Knots that
 * are near each other move together, so one reading corrects the whole curve. */
#pragma once

#include "common/nodes/power.h"

struct power_reading {
    enum power_scope scope;
    double load, power_w;
    double at;
    bool is_of_work; /* of a run, so the node was awake however low its load */
};

/* All zeros has had no reading. */
struct gauge {
    struct power_curve curve; /* POWER_NONE until a reading is accepted */
    enum power_basis started_from;
    uint64_t accepted, rejected;
    double least_load, most_load, last_at; /* of those accepted */

    double log_watts[POWER_KNOTS];
    double covariance[POWER_KNOTS][POWER_KNOTS];

    /* The latest rejected readings that agree with each other. */
    struct dissent {
        unsigned count;
        double load, log_error;
    } dissent;
};

/* Returns whether the reading was accepted. Until one is, the curve starts from `expected`, which
 * may have no basis. */
bool gauge_observe(struct gauge *gauge, const struct power_curve *expected,
                   const struct power_reading *reading);

/* The standard deviation of the logarithm of a knot, once a reading has been accepted. */
double gauge_spread(const struct gauge *gauge, size_t knot);
