#include "common/predictor/optimizer.h"

#define MEAN_GAIN 0.1F
#define SQUARE_GAIN 0.001F
/* A weight that hardly any run bears on must not take full steps on what little there is. */
#define LEAST_SPREAD 1e-4F

void gradient_clip(union network *gradient, float most) {
    float squares = 0;

    for (size_t i = 0; i < N_WEIGHTS; i++)
        squares += gradient->weights[i] * gradient->weights[i];
    if (squares <= most * most)
        return;

    float scale = isfinite(squares) ? most / sqrtf(squares) : 0;
    for (size_t i = 0; i < N_WEIGHTS; i++)
        gradient->weights[i] = scale > 0 ? scale * gradient->weights[i] : 0;
}

/* Numbers that decay for ever would become subnormal, and slow. */
static float without_dust(float value) {
    return fabsf(value) < 1e-20F ? 0 : value;
}

void optimizer_step(struct optimizer *optimizer, union network *network,
                    const union network *gradient, float rate) {
    float steps = (float)++optimizer->steps;
    float mean_gain = fmaxf(MEAN_GAIN, 1 / steps), square_gain = fmaxf(SQUARE_GAIN, 1 / steps);

    for (size_t i = 0; i < N_WEIGHTS; i++) {
        float *mean = &optimizer->mean.weights[i], *square = &optimizer->mean_square.weights[i];
        float slope = gradient->weights[i];

        *mean = without_dust(*mean + mean_gain * (slope - *mean));
        *square = without_dust(*square + square_gain * (slope * slope - *square));
        network->weights[i] -= rate * *mean / (sqrtf(*square) + LEAST_SPREAD);
    }
}
