/* A mixture density network with one hidden layer. For each neighbour it gives the weights, shifts
 * and widths of two components, and for the job alone those of four more. */
#pragma once

#include <assert.h>

#include "common/predictor/features.h"

#define HIDDEN_UNITS 16
#define JOB_COMPONENTS 4

enum pair_output {
    NARROW_WEIGHT,
    NARROW_WIDTH,
    WIDE_WEIGHT,
    WIDE_WIDTH,
    WIDE_SHIFT,
    REQUEST_POWER, /* how far the neighbour's value follows the request */
    N_PAIR_OUTPUTS,
};

enum job_output {
    JOB_WEIGHT,
    JOB_WIDTH,
    JOB_SHIFT,
    N_JOB_OUTPUTS,
};

/* A weight or a value for each hidden unit. */
typedef FLOATS(HIDDEN_UNITS) hidden_units;

struct layers {
    hidden_units pair_in[N_PAIR_FEATURES], pair_bias[N_JOB_FEATURES], pair_out[N_PAIR_OUTPUTS];
    hidden_units job_in[N_JOB_FEATURES], job_out[N_JOB_OUTPUTS][JOB_COMPONENTS];
    float job_out_bias[N_JOB_OUTPUTS][JOB_COMPONENTS], pair_out_bias[N_PAIR_OUTPUTS];
};

#define N_WEIGHTS (sizeof(struct layers) / sizeof(float))

/* Also a gradient. */
union network {
    float weights[N_WEIGHTS];
    struct layers layers;
};

/* From the public logs, by `./dev train`. */
extern const union network trained_networks[N_QUANTITIES];

/* Also the gradient of a loss in them. */
struct outputs {
    FLOATS(MAX_NEIGHBOURS) pair[N_PAIR_OUTPUTS];
    FLOATS(MOST_LANES) job[N_JOB_OUTPUTS]; /* with padding */
};

struct activations {
    /* A feature that all neighbours share counts once, like one of the job's. These do not. */
    size_t n_varying;
    uint8_t varying[N_PAIR_FEATURES];

    FLOATS(MAX_NEIGHBOURS) pair[HIDDEN_UNITS];
    hidden_units job;
};

void network_run(const union network *network, const struct features *features,
                 struct activations *hidden, struct outputs *outputs);

/* Backpropagation. It adds to `gradient`. */
void network_add_gradient(const union network *network, const struct features *features,
                          const struct activations *hidden, const struct outputs *slopes,
                          union network *gradient);
