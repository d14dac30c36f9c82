#include "common/predictor/network.h"

#include <string.h>

/* Units that are summed side by side, so that each feature is loaded once for them. */
#define UNITS_AT_ONCE 8

static float4 load(const float *four) {
    float4 loaded;

    memcpy(&loaded, four, sizeof loaded);
    return loaded;
}

static float weigh_job(const float *weights, const struct features *features) {
    float sum = 0;

    for (size_t feature = 0; feature < N_JOB_FEATURES; feature++)
        sum += weights[feature] * features->job[feature];
    return sum;
}

static void run_pairs(const struct layers *layers, const struct features *features, size_t i,
                      const float *biases, float4 *hidden, struct outputs *outputs) {
    for (size_t first = 0; first < HIDDEN_UNITS; first += UNITS_AT_ONCE) {
        float4 sums[UNITS_AT_ONCE];

#pragma GCC unroll 8
        for (size_t unit = 0; unit < UNITS_AT_ONCE; unit++)
            sums[unit] = float4_of(biases[first + unit]);
        for (size_t feature = 0; feature < N_PAIR_FEATURES; feature++) {
            float4 input = features->pair[feature].by4[i];

#pragma GCC unroll 8
            for (size_t unit = 0; unit < UNITS_AT_ONCE; unit++)
                sums[unit] += layers->pair_in[first + unit][feature] * input;
        }
#pragma GCC unroll 8
        for (size_t unit = 0; unit < UNITS_AT_ONCE; unit++)
            hidden[first + unit] = float4_if(sums[unit] > 0, sums[unit]);
    }

    for (size_t output = 0; output < N_PAIR_OUTPUTS; output++) {
        float4 sum = float4_of(layers->pair_out[output][HIDDEN_UNITS]);

        for (size_t unit = 0; unit < HIDDEN_UNITS; unit++)
            sum += layers->pair_out[output][unit] * hidden[unit];
        outputs->pair[output].by4[i] = sum;
    }
}

void network_run(const union network *network, const struct features *features,
                 struct activations *hidden, struct outputs *outputs) {
    const struct layers *layers = &network->layers;
    float biases[HIDDEN_UNITS];

    for (size_t unit = 0; unit < HIDDEN_UNITS; unit++) {
        biases[unit] = weigh_job(layers->pair_bias[unit], features);
        hidden->job[unit] = fmaxf(0, weigh_job(layers->job_in[unit], features));
    }
    for (size_t i = 0; i < features_fours(features); i++)
        run_pairs(layers, features, i, biases, hidden->pair[i], outputs);

    for (size_t output = 0; output < N_JOB_OUTPUTS; output++) {
        outputs->job[output] = load(layers->job_out[HIDDEN_UNITS][output]);
        for (size_t unit = 0; unit < HIDDEN_UNITS; unit++)
            outputs->job[output] += hidden->job[unit] * load(layers->job_out[unit][output]);
    }
}

static void add_to_job_weights(float *weights, const struct features *features, float slope) {
    for (size_t feature = 0; feature < N_JOB_FEATURES; feature++)
        weights[feature] += slope * features->job[feature];
}

static void add_pair_unit(const struct layers *layers, const struct features *features,
                          const struct activations *hidden, const struct outputs *slopes,
                          size_t unit, struct layers *gradient) {
    float4 at_unit[MAX_NEIGHBOURS / 4], at_bias = {0}, at_outputs[N_PAIR_OUTPUTS] = {0};
    size_t fours = features_fours(features);

    for (size_t i = 0; i < fours; i++) {
        float4 active = hidden->pair[i][unit], sum = {0};

        for (size_t output = 0; output < N_PAIR_OUTPUTS; output++) {
            sum += layers->pair_out[output][unit] * slopes->pair[output].by4[i];
            at_outputs[output] += active * slopes->pair[output].by4[i];
        }
        at_bias += at_unit[i] = float4_if(active > 0, sum);
    }

    for (size_t output = 0; output < N_PAIR_OUTPUTS; output++)
        gradient->pair_out[output][unit] += float4_sum(at_outputs[output]);
    add_to_job_weights(gradient->pair_bias[unit], features, float4_sum(at_bias));
    for (size_t feature = 0; feature < N_PAIR_FEATURES; feature++) {
        float4 sum = {0};

        for (size_t i = 0; i < fours; i++)
            sum += at_unit[i] * features->pair[feature].by4[i];
        gradient->pair_in[unit][feature] += float4_sum(sum);
    }
}

/* The last unit is the bias, which is always 1. */
static void add_job_unit(const struct layers *layers, const struct features *features,
                         const struct activations *hidden, const struct outputs *slopes,
                         size_t unit, struct layers *gradient) {
    float active = unit < HIDDEN_UNITS ? hidden->job[unit] : 1, at_unit = 0;

    if (active == 0)
        return;
    for (size_t output = 0; output < N_JOB_OUTPUTS; output++) {
        at_unit += float4_sum(load(layers->job_out[unit][output]) * slopes->job[output]);
        for (size_t i = 0; i < JOB_COMPONENTS; i++)
            gradient->job_out[unit][output][i] += active * slopes->job[output][i];
    }
    if (unit < HIDDEN_UNITS)
        add_to_job_weights(gradient->job_in[unit], features, at_unit);
}

void network_add_gradient(const union network *network, const struct features *features,
                          const struct activations *hidden, const struct outputs *slopes,
                          union network *gradient) {
    for (size_t unit = 0; unit < HIDDEN_UNITS; unit++)
        add_pair_unit(&network->layers, features, hidden, slopes, unit, &gradient->layers);
    for (size_t output = 0; output < N_PAIR_OUTPUTS; output++)
        for (size_t i = 0; i < features_fours(features); i++)
            gradient->layers.pair_out[output][HIDDEN_UNITS] +=
                float4_sum(slopes->pair[output].by4[i]);
    for (size_t unit = 0; unit <= HIDDEN_UNITS; unit++)
        add_job_unit(&network->layers, features, hidden, slopes, unit, &gradient->layers);
}
