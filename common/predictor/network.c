#include "common/predictor/network.h"

#include <string.h>

#define UNIT_VECTORS (HIDDEN_UNITS / LANES)
/* Units that are summed side by side, so that no sum waits for the one before. */
#define UNITS_AT_ONCE 8
static_assert(N_PAIR_OUTPUTS <= UNITS_AT_ONCE, "so are the outputs");

/* Adds each row times its factor. */
VECTOR_INLINE void add_products(hidden_units *sum, const float *factors, const hidden_units *rows,
                                size_t count) {
    vfloat sums[UNIT_VECTORS];

#pragma GCC unroll 4
    for (size_t i = 0; i < UNIT_VECTORS; i++)
        sums[i] = sum->v[i];
#pragma GCC unroll 6
    for (size_t row = 0; row < count; row++)
#pragma GCC unroll 4
        for (size_t i = 0; i < UNIT_VECTORS; i++)
            sums[i] += factors[row] * rows[row].v[i];
#pragma GCC unroll 4
    for (size_t i = 0; i < UNIT_VECTORS; i++)
        sum->v[i] = sums[i];
}

/* Leaves the values of the units that are active, and makes the others 0. */
VECTOR_INLINE void keep_active(hidden_units *values, const hidden_units *units) {
    for (size_t i = 0; i < UNIT_VECTORS; i++)
        values->v[i] = vfloat_if(units->v[i] > 0, values->v[i]);
}

static bool varies(const struct features *features, enum pair_feature feature) {
    float first = features->pair[feature].at[0];

    for (size_t i = 0; LANES * i < features->count; i++)
        if (vector_any(vector_in_use(i, features->count) & (features->pair[feature].v[i] != first)))
            return true;
    return false;
}

static void add_shared_features(const struct layers *layers, const struct features *features,
                                hidden_units *biases, struct activations *hidden) {
    size_t n_varying = 0;

    for (enum pair_feature feature = 0; feature < N_PAIR_FEATURES; feature++)
        if (varies(features, feature))
            hidden->varying[n_varying++] = (uint8_t)feature;
        else if (features->pair[feature].at[0] != 0)
            add_products(biases, features->pair[feature].at, &layers->pair_in[feature], 1);
    hidden->n_varying = n_varying;
}

/* For the ith vector of neighbours. */
static void run_pairs(const struct layers *layers, const struct features *features, size_t i,
                      const hidden_units *biases, struct activations *hidden,
                      struct outputs *outputs) {
    vfloat sums[UNITS_AT_ONCE];

    for (size_t first = 0; first < HIDDEN_UNITS; first += UNITS_AT_ONCE) {
#pragma GCC unroll 8
        for (size_t unit = 0; unit < UNITS_AT_ONCE; unit++)
            sums[unit] = vfloat_of(biases->at[first + unit]);
        for (size_t nth = 0; nth < hidden->n_varying; nth++) {
            size_t feature = hidden->varying[nth];
            vfloat input = features->pair[feature].v[i];

#pragma GCC unroll 8
            for (size_t unit = 0; unit < UNITS_AT_ONCE; unit++)
                sums[unit] += layers->pair_in[feature].at[first + unit] * input;
        }
#pragma GCC unroll 8
        for (size_t unit = 0; unit < UNITS_AT_ONCE; unit++)
            hidden->pair[first + unit].v[i] = vfloat_if(sums[unit] > 0, sums[unit]);
    }

#pragma GCC unroll 8
    for (size_t output = 0; output < N_PAIR_OUTPUTS; output++)
        sums[output] = vfloat_of(layers->pair_out_bias[output]);
    for (size_t unit = 0; unit < HIDDEN_UNITS; unit++) {
#pragma GCC unroll 8
        for (size_t output = 0; output < N_PAIR_OUTPUTS; output++)
            sums[output] += layers->pair_out[output].at[unit] * hidden->pair[unit].v[i];
    }
#pragma GCC unroll 8
    for (size_t output = 0; output < N_PAIR_OUTPUTS; output++)
        outputs->pair[output].v[i] = sums[output];
}

static void run_job(const struct layers *layers, const struct features *features,
                    hidden_units *hidden, struct outputs *outputs) {
    *hidden = (hidden_units){0};
    add_products(hidden, features->job, layers->job_in, N_JOB_FEATURES);
    keep_active(hidden, hidden);

    memset(outputs->job, 0, sizeof outputs->job);
    for (size_t output = 0; output < N_JOB_OUTPUTS; output++)
        for (size_t i = 0; i < JOB_COMPONENTS; i++) {
            vsum sum = {0};

            for (size_t j = 0; j < UNIT_VECTORS; j++)
                vsum_add(&sum, layers->job_out[output][i].v[j] * hidden->v[j]);
            outputs->job[output].at[i] = layers->job_out_bias[output][i] + vsum_total(sum);
        }
}

VECTOR_FUNCTION(void, network_run,
                (const union network *network, const struct features *features,
                 struct activations *hidden, struct outputs *outputs),
                (network, features, hidden, outputs)) {
    hidden_units biases = {0};

    add_products(&biases, features->job, network->layers.pair_bias, N_JOB_FEATURES);
    add_shared_features(&network->layers, features, &biases, hidden);
    run_job(&network->layers, features, &hidden->job, outputs);
    for (size_t i = 0; i < padded(features->count) / LANES; i++)
        run_pairs(&network->layers, features, i, &biases, hidden, outputs);
}

static void add_to_job_weights(hidden_units *weights, const struct features *features,
                               const hidden_units *slopes) {
    for (size_t feature = 0; feature < N_JOB_FEATURES; feature++)
        add_products(&weights[feature], &features->job[feature], slopes, 1);
}

/* Here the units lie side by side, so that the sums over the neighbours stay within their lanes. */
static void add_pairs_gradient(const struct layers *layers, const struct features *features,
                               const struct activations *hidden, const struct outputs *slopes,
                               struct layers *gradient) {
    hidden_units active[MAX_NEIGHBOURS], at_units[MAX_NEIGHBOURS], at_biases = {0};
    size_t count = features->count;

    for (size_t i = 0; i < count; i++)
#pragma GCC unroll 16
        for (size_t unit = 0; unit < HIDDEN_UNITS; unit++)
            active[i].at[unit] = hidden->pair[unit].at[i];

    for (size_t i = 0; i < count; i++) {
        float at_outputs[N_PAIR_OUTPUTS];

        for (size_t output = 0; output < N_PAIR_OUTPUTS; output++)
            gradient->pair_out_bias[output] += at_outputs[output] = slopes->pair[output].at[i];
        at_units[i] = (hidden_units){0};
        add_products(&at_units[i], at_outputs, layers->pair_out, N_PAIR_OUTPUTS);
        keep_active(&at_units[i], &active[i]);
        add_products(&at_biases, &(float){1}, &at_units[i], 1);
    }

    for (size_t output = 0; output < N_PAIR_OUTPUTS; output++)
        add_products(&gradient->pair_out[output], slopes->pair[output].at, active, count);
    for (size_t feature = 0, nth = 0; feature < N_PAIR_FEATURES; feature++) {
        const float *inputs = features->pair[feature].at;

        if (nth < hidden->n_varying && hidden->varying[nth] == feature) {
            add_products(&gradient->pair_in[feature], inputs, at_units, count);
            nth++;
        } else
            add_products(&gradient->pair_in[feature], inputs, &at_biases, 1);
    }
    add_to_job_weights(gradient->pair_bias, features, &at_biases);
}

static void add_job_gradient(const struct layers *layers, const struct features *features,
                             const hidden_units *active, const struct outputs *slopes,
                             struct layers *gradient) {
    hidden_units at_units = {0};

    for (size_t output = 0; output < N_JOB_OUTPUTS; output++)
        for (size_t i = 0; i < JOB_COMPONENTS; i++) {
            float slope = slopes->job[output].at[i];

            add_products(&at_units, &slope, &layers->job_out[output][i], 1);
            add_products(&gradient->job_out[output][i], &slope, active, 1);
            gradient->job_out_bias[output][i] += slope;
        }
    keep_active(&at_units, active);
    add_to_job_weights(gradient->job_in, features, &at_units);
}

VECTOR_FUNCTION(void, network_add_gradient,
                (const union network *network, const struct features *features,
                 const struct activations *hidden, const struct outputs *slopes,
                 union network *gradient),
                (network, features, hidden, slopes, gradient)) {
    add_pairs_gradient(&network->layers, features, hidden, slopes, &gradient->layers);
    add_job_gradient(&network->layers, features, &hidden->job, slopes, &gradient->layers);
}
