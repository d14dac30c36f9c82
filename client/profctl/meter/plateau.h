/* Makes readings out of a stretch of time in which the load and the clock's cap held steady.
 *
 * A gauge lags behind the load, and the curve is bent, so even a counter's mean over a changing
 * load lies off it. A step therefore counts only if the load was the same before and after it. */
#pragma once

#include "common/base/macros.h"

struct power_step {
    double duration_s, load, power_w;
    double mhz; /* the cap at its end; UNKNOWN if there is none */
};

/* Set the first two members and leave the others zero. */
struct plateau {
    size_t steps_per_reading;
    double lag_s;

    struct plateau_state {
        bool has_begun;
        double least_load, most_load, mhz;
        double age_s; /* since the end of its first step, in which the change may lie */
        struct power_step unconfirmed;
        struct power_step sum; /* weighted by duration */
        size_t n_steps;
    } state;
};

/* Any figure of the step may be UNKNOWN. Returns whether a reading is complete. */
bool plateau_add(struct plateau *plateau, struct power_step step, struct power_step *ret_reading);
