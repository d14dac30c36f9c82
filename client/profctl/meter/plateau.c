#include "client/profctl/meter/plateau.h"

/* The distance between two knots of the daemon's curve, over which it is straight. */
#define STEADY_LOAD_RANGE 0.1
/* A longer step means that the meter was suspended, and hides what the load did. */
#define LONGEST_STEP_S 120

static bool continues(const struct plateau_state *state, struct power_step step) {
    return state->has_begun && known_or(state->mhz, 0) == known_or(step.mhz, 0) &&
           fmax(state->most_load, step.load) - fmin(state->least_load, step.load) <=
               STEADY_LOAD_RANGE;
}

static void count_step(struct plateau_state *state, struct power_step step) {
    state->sum.duration_s += step.duration_s;
    state->sum.load += step.duration_s * step.load;
    state->sum.power_w += step.duration_s * step.power_w;
    state->n_steps++;
}

bool plateau_add(struct plateau *plateau, struct power_step step, struct power_step *ret_reading) {
    struct plateau_state *state = &plateau->state;
    bool is_usable = known(step.load) && step.duration_s > 0 && step.duration_s <= LONGEST_STEP_S;

    if (!is_usable || !continues(state, step)) {
        *state = (struct plateau_state){is_usable, step.load, step.load, step.mhz,
                                        .unconfirmed.power_w = UNKNOWN};
        return false;
    }

    state->least_load = fmin(state->least_load, step.load);
    state->most_load = fmax(state->most_load, step.load);
    if (known(state->unconfirmed.power_w) && state->age_s >= plateau->lag_s)
        count_step(state, state->unconfirmed);
    state->unconfirmed = step;
    state->age_s += step.duration_s;
    if (state->n_steps < plateau->steps_per_reading)
        return false;

    struct power_step sum = state->sum;
    *ret_reading = (struct power_step){sum.duration_s, sum.load / sum.duration_s,
                                       sum.power_w / sum.duration_s, state->mhz};
    state->sum = (struct power_step){0};
    state->n_steps = 0;
    return true;
}
