#include "common/nodes/clock-power.h"

#include "common/base/macros.h"

/* Power above idle goes with the clock times the square of the voltage, which falls less. That is
 * about the clock to the power 1.5, and for the whole node it levels off towards idle. */
static const double usual_terms[2] = {1.5, 0.4};
static const double first_covariance[3] = {0.64, 0, 0.25};
#define USUAL_DYNAMIC_SHARE 0.7

/* The parabola is not followed further than this, as a logarithm of the clock. */
#define FURTHEST_CLOCK 1.2
/* Each reading restores this share of the first covariance, so that a change is followed. */
#define FORGETTING 0.001
/* How far one user's runs can move the slope. */
#define SLOPE_REACH 0.1

/* The logarithm of the factor is these times the terms. */
static void find_regressors(struct clock_setting setting, double regressors[static 2]) {
    double log_clock = clamp(log(setting.clock), -FURTHEST_CLOCK, FURTHEST_CLOCK);

    regressors[0] = known_or(setting.dynamic_share, USUAL_DYNAMIC_SHARE) * log_clock;
    regressors[1] = regressors[0] * log_clock;
}

static double log_factor(const struct clock_power *response, const double regressors[static 2]) {
    return regressors[0] * (usual_terms[0] + response->offsets[0]) +
           regressors[1] * (usual_terms[1] + response->offsets[1]);
}

double clock_power_factor(const struct clock_power *response, struct clock_setting setting) {
    double regressors[2];

    if (setting.clock == 1)
        return 1;
    find_regressors(setting, regressors);

    /* A slower clock never takes more power. */
    double factor = exp(log_factor(response, regressors));
    return setting.clock < 1 ? lesser(factor, 1) : greater(factor, 1);
}

void clock_power_learn(struct clock_power *response, struct clock_setting at,
                       struct clock_setting against, double ratio, double variance,
                       const struct puller *puller) {
    double x[2], other[2], covariance[3];

    find_regressors(at, x);
    find_regressors(against, other);
    x[0] -= other[0];
    x[1] -= other[1];
    for (size_t i = 0; i < ELEMENTS(covariance); i++)
        covariance[i] = first_covariance[i] - (1 - FORGETTING) * response->explained[i];

    double error = log(ratio) - log_factor(response, x);
    double with[2] = {covariance[0] * x[0] + covariance[1] * x[1],
                      covariance[1] * x[0] + covariance[2] * x[1]};
    double expected = x[0] * with[0] + x[1] * with[1] + variance;

    /* Counting the error's share of noise once more keeps one wild reading from moving much. */
    double total = expected + square(error) * variance / expected;
    if (!isnormal(total))
        return;

    double step = with[0] * error / total, share = 1;
    if (puller) {
        share = pulls_allow(&response->pulls, *puller, response->offsets[0], step, SLOPE_REACH);
        pulls_record(&response->pulls, *puller, response->offsets[0], step, share);
    }
    response->offsets[0] += share * step;
    response->offsets[1] += share * with[1] * error / total;

    /* Evidence that was held back leaves the question open. */
    for (size_t i = 0; share == 1 && i < ELEMENTS(covariance); i++)
        response->explained[i] =
            first_covariance[i] - covariance[i] + with[i / 2] * with[(i + 1) / 2] / total;
}

bool clock_power_has_learned(const struct clock_power *response) {
    return response->offsets[0] != 0;
}

void clock_power_rein_in(struct clock_power *response, uint64_t key) {
    double step = pulls_rein_in(&response->pulls, key, SLOPE_REACH);

    if (step == 0)
        return;
    response->offsets[1] *= 1 + step / response->offsets[0];
    response->offsets[0] += step;
    for (size_t i = 0; i < ELEMENTS(response->explained); i++)
        response->explained[i] = 0;
}
