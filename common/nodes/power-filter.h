/* A power curve learned from readings: a Kalman filter on the logarithms of its knots. Knots that
 * are near each other move together, so one reading corrects the whole curve. */
#pragma once

#include "common/nodes/power.h"
#include "common/stats/pull.h"

struct power_reading {
    enum power_scope scope;
    double load, power_w;
    double mhz; /* the clock or cap in force; UNKNOWN for the node's own */
    double at;
    bool is_of_work;      /* of a run, so the node was awake however low its load */
    struct puller puller; /* whose run */
};

/* All zeros has had no reading. */
struct power_filter {
    struct power_curve curve; /* POWER_NONE until a reading is accepted */
    enum power_basis started_from;
    uint64_t accepted, rejected;
    uint64_t from_runs;                    /* of those, since it started or went on from a curve */
    double least_load, most_load, last_at; /* of those accepted */

    double log_watts[POWER_KNOTS];
    double covariance[POWER_KNOTS][POWER_KNOTS];
    struct pulls pulls[POWER_KNOTS]; /* of runs, on `log_watts` */

    /* The latest rejected readings that agree with each other. */
    struct outlier_streak {
        unsigned count;
        double load, log_error;
    } streak;
};

/* Returns whether the reading was accepted. Until one is, the curve starts from `expected`, which
 * may have no basis. */
bool power_filter_observe(struct power_filter *filter, const struct power_curve *expected,
                          const struct power_reading *reading);

/* See pulls_rein_in(). */
void power_filter_rein_in(struct power_filter *filter, uint64_t key);

/* What the readings have shown, in terms that do not depend on how they were filtered. Without an
 * accepted reading it has only the counts. */
struct measured_curve {
    double accepted, rejected;
    enum power_basis started_from;
    double least_load, most_load, last_at;
    double watts[POWER_KNOTS];
    double spread[POWER_KNOTS]; /* the standard deviation of each one's logarithm */
};

struct measured_curve power_filter_curve(const struct power_filter *filter);

/* A filter that goes on from that curve. */
struct power_filter power_filter_from_curve(enum power_scope scope,
                                            const struct measured_curve *curve);
