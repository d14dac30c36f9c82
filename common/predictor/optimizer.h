/* The Adam optimizer, for training on the public logs and at a site. All zeros is a new one. */
#pragma once

#include "common/predictor/network.h"

struct optimizer {
    union network mean, mean_square; /* of the gradients */
    uint64_t steps;
};

/* Scales the gradient down to that length, if it is longer. */
void gradient_clip(union network *gradient, float most);

void optimizer_step(struct optimizer *optimizer, union network *network,
                    const union network *gradient, float rate);
