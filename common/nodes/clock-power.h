/* How a class's power follows its clock: a parabola in the logarithms, learned by a Kalman filter
 * from the usual one. All zeros has learned nothing. */
#pragma once

#include "common/stats/pull.h"

#define CLOCK_POWER_FIGURES 5

struct clock_power {
    union {
        struct {
            double offsets[2];   /* of the slope and the bend from the usual ones */
            double explained[3]; /* of their first covariances: slope, both, bend */
        };
        double all[CLOCK_POWER_FIGURES];
    };
    struct pulls pulls;
};

/* One way for a node to run. */
struct clock_setting {
    double clock;         /* as a share of the node's own */
    double dynamic_share; /* of its power at its own clock that is above idle; may be UNKNOWN */
};

/* Its power over that at the node's own clock. */
double clock_power_factor(const struct clock_power *response, struct clock_setting setting);

/* Learns that the same work drew `ratio` times as much at one setting as at the other. `variance`
 * is that of the ratio's logarithm. `puller` is NULL for a meter. */
void clock_power_learn(struct clock_power *response, struct clock_setting at,
                       struct clock_setting against, double ratio, double variance,
                       const struct puller *puller);

bool clock_power_has_learned(const struct clock_power *response);

/* See pulls_rein_in(). */
void clock_power_rein_in(struct clock_power *response, uint64_t key);
