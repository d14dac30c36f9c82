/* The mathematics under the predictor, on random inputs. */
#include <string.h>

#include "common/history/task-name.h"
#include "common/predictor/mixture.h"
#include "common/predictor/nth-largest.h"
#include "tests/unit/support.h"

static float any(double most) {
    return (float)random_between(-most, most);
}

static void draw_network(union network *network) {
    for (size_t i = 0; i < N_WEIGHTS; i++)
        network->weights[i] = any(0.3);
}

static void draw_features(struct features *features) {
    *features = (struct features){.count = (size_t)random_between(1, MAX_NEIGHBOURS + 1),
                                  .has_request = true,
                                  .may_be_other_work = true,
                                  .request = any(10)};

    for (size_t feature = 0; feature < N_JOB_FEATURES; feature++)
        features->job[feature] = any(1);
    for (size_t i = 0; i < MAX_NEIGHBOURS; i++) {
        features->value.at[i] = any(10);
        features->noise_spread.at[i] = (float)random_between(0.01, 0.3);
        for (size_t feature = 0; feature < N_PAIR_FEATURES; feature++)
            features->pair[feature].at[i] = any(1);
    }
}

TEST(the_vector_functions_agree_with_libm) {
    for (int i = 0; i < 10000; i++) {
        float x = any(30), power = expf(x);

        assert_close(vfloat_exp(vfloat_of(x))[i % LANES], power, 1e-4);
        assert_true(fabsf(vfloat_log(vfloat_of(power))[i % LANES] - x) < 1e-4F);
    }
}

TEST(a_quantile_has_its_share_below_it) {
    for (int i = 0; i < 500; i++) {
        union network network;
        struct features features;
        struct activations hidden;
        struct outputs outputs;
        struct mixture mixture;
        float logit = any(5);

        draw_network(&network);
        draw_features(&features);
        network_run(&network, &features, &hidden, &outputs);
        mixture_of(&mixture, &features, &outputs);

        float quantile = mixture_quantile(&mixture, logit), share = 1 / (1 + expf(-logit));
        assert_true(mixture_share_below(&mixture, quantile - 0.01F) < share + 1e-3F);
        assert_true(mixture_share_below(&mixture, quantile + 0.01F) > share - 1e-3F);
    }
}

/* A loss whose slopes in the outputs are those given. */
static double linear_loss(const union network *network, const struct features *features,
                          const struct outputs *slopes) {
    struct activations hidden;
    struct outputs outputs;
    double loss = 0;

    network_run(network, features, &hidden, &outputs);
    for (size_t output = 0; output < N_PAIR_OUTPUTS; output++)
        for (size_t i = 0; i < features->count; i++)
            loss += outputs.pair[output].at[i] * slopes->pair[output].at[i];
    for (size_t output = 0; output < N_JOB_OUTPUTS; output++)
        for (size_t i = 0; i < JOB_COMPONENTS; i++)
            loss += outputs.job[output].at[i] * slopes->job[output].at[i];
    return loss;
}

TEST(backpropagation_agrees_with_finite_differences) {
    const float step = 0.001F;
    union network network, gradient = {0};
    struct features features;
    struct activations hidden;
    struct outputs outputs, slopes = {0};
    double error = 0, size = 0;

    draw_network(&network);
    draw_features(&features);
    for (size_t output = 0; output < N_PAIR_OUTPUTS; output++)
        for (size_t i = 0; i < features.count; i++)
            slopes.pair[output].at[i] = any(1);
    for (size_t output = 0; output < N_JOB_OUTPUTS; output++)
        for (size_t i = 0; i < JOB_COMPONENTS; i++)
            slopes.job[output].at[i] = any(1);
    network_run(&network, &features, &hidden, &outputs);
    network_add_gradient(&network, &features, &hidden, &slopes, &gradient);

    for (size_t i = 0; i < N_WEIGHTS; i++) {
        network.weights[i] += step;
        double above = linear_loss(&network, &features, &slopes);
        network.weights[i] -= 2 * step;
        double below = linear_loss(&network, &features, &slopes);
        network.weights[i] += step;

        error += fabs((above - below) / (2 * step) - gradient.weights[i]);
        size += fabsf(gradient.weights[i]);
    }
    assert_true(error < 0.02 * size);
}

TEST(the_nth_largest_has_fewer_than_n_above_it_and_n_with_its_equals) {
    for (int round = 0; round < 500; round++) {
        size_t count = (size_t)random_between(1, 81), above = 0, equal = 0;
        size_t n = (size_t)random_between(1, (double)count + 1);
        float values[80];

        for (size_t i = 0; i < ELEMENTS(values); i++)
            values[i] = i < count ? roundf(any(20)) : -INFINITY;

        float nth = nth_largest(values, count, n);
        for (size_t i = 0; i < count; i++) {
            above += values[i] > nth;
            equal += values[i] == nth;
        }
        assert_true(above < n && n <= above + equal);
    }
}

static uint32_t stem(const char *name) {
    return name_stem(name, strlen(name));
}

TEST(a_stem_leaves_out_numbers_hashes_and_tags) {
    assert_int_equal(stem("align_7"), stem("align_1234"));
    assert_int_equal(stem("nf-SORT_(a)"), stem("nf-SORT_(sample_2)"));
    assert_int_equal(stem("step_0f3c9a71"), stem("step_be21d004"));
    assert_int_not_equal(stem("align_7"), stem("sort_7"));
    assert_int_not_equal(stem("defaced"), stem("effaced"));
}

int main(void) {
    return RUN_TESTS(T(the_vector_functions_agree_with_libm), T(a_quantile_has_its_share_below_it),
                     T(backpropagation_agrees_with_finite_differences),
                     T(the_nth_largest_has_fewer_than_n_above_it_and_n_with_its_equals),
                     T(a_stem_leaves_out_numbers_hashes_and_tags));
}
