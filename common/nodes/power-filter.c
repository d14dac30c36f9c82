#include "common/nodes/power-filter.h"

/* How far a curve may lie from the expected one, as spreads of the logarithm: its level, a bend
 * over about half of the loads, each knot alone, and idle, which depends on sleep states. */
#define LEVEL_SPREAD 0.2
#define BEND_SPREAD 0.15
#define BEND_WIDTH 0.5
#define KNOT_SPREAD 0.02
#define IDLE_SPREAD 0.25
/* Machines also differ in what leaving idle costs, which shows in the first busy knots. */
#define WAKE_SPREAD 0.1
static const double wake_reach[POWER_KNOTS] = {0, 1, 0.6, 0.35, 0.15};

#define READING_SPREAD 0.05
/* Each reading restores this share of the first doubt, so that the curve keeps following drift. */
#define FORGETTING 0.0001

/* A reading this many deviations off is wild, unless enough before it were off in the same way. */
#define WILD_DEVIATIONS 4.0
#define DISSENT_READINGS 3
#define DISSENT_AGREEMENT 0.5
/* A reading that fits ends a dissent only at a load this near, since a change may spare idle. */
#define DISSENT_REACH 0.3

#define LEAST_READING_W 0.001
#define MOST_READING_W 1e6

/* Idle may be declared as 0, which has no logarithm. */
#define LEAST_SHARE_OF_PEAK 0.01

static double first_covariance(size_t i, size_t j) {
    double apart = ((double)i - (double)j) / (POWER_KNOTS - 1);

    return square(LEVEL_SPREAD) + square(BEND_SPREAD) * exp(-square(apart / BEND_WIDTH) / 2) +
           (i == j ? square(KNOT_SPREAD) : 0) + (i + j == 0 ? square(IDLE_SPREAD) : 0) +
           square(WAKE_SPREAD) * wake_reach[i] * wake_reach[j];
}

static void restore_doubt(struct gauge *gauge, double share) {
    for (size_t i = 0; i < POWER_KNOTS; i++)
        for (size_t j = 0; j <= i; j++)
            gauge->covariance[j][i] = gauge->covariance[i][j] +=
                share * (first_covariance(i, j) - gauge->covariance[i][j]);
}

static void start(struct gauge *gauge, const struct power_curve *expected,
                  const struct power_reading *reading) {
    struct power_curve curve = *expected;

    if (curve.basis == POWER_NONE || !(curve.watts[POWER_KNOTS - 1] > 0))
        curve = power_curve_through(reading->scope, reading->load, reading->power_w);
    for (size_t i = 0; i < POWER_KNOTS; i++)
        gauge->log_watts[i] =
            log(fmax(curve.watts[i], LEAST_SHARE_OF_PEAK * curve.watts[POWER_KNOTS - 1]));
    gauge->started_from = expected->basis;
    gauge->least_load = gauge->most_load = reading->load;
    restore_doubt(gauge, 1);
}

struct comparison {
    double log_error;         /* of the reading over the curve */
    double variance;          /* that the error should have */
    double with[POWER_KNOTS]; /* each knot's covariance with the curve at that load */
};

static struct comparison compare(const struct gauge *gauge, const struct power_reading *reading) {
    struct power_curve curve = {.basis = POWER_MEASURED};
    double position = reading->load * (POWER_KNOTS - 1);

    for (size_t i = 0; i < POWER_KNOTS; i++)
        curve.watts[i] = exp(gauge->log_watts[i]);

    /* Work below the first busy knot has paid for leaving idle, and says nothing of idle itself. */
    bool is_light_work = reading->is_of_work && position > 0 && position < 1;
    size_t low = is_light_work ? 1 : min_size((size_t)position, POWER_KNOTS - 2), high = low + 1;
    double share = is_light_work ? 0 : position - (double)low;
    double watts = is_light_work ? power_at(&curve, reading->load)
                                 : (1 - share) * curve.watts[low] + share * curve.watts[high];

    struct comparison result = {.log_error = log(reading->power_w / watts)};
    for (size_t i = 0; i < POWER_KNOTS; i++)
        result.with[i] =
            (1 - share) * gauge->covariance[i][low] + share * gauge->covariance[i][high];
    result.variance =
        (1 - share) * result.with[low] + share * result.with[high] + square(READING_SPREAD);
    return result;
}

/* Returns whether the wild reading shows a lasting change. */
static bool dissent_prevails(struct dissent *dissent, double load, double log_error) {
    bool agrees = log_error * dissent->log_error > 0 &&
                  fabs(log_error - dissent->log_error) <= DISSENT_AGREEMENT;

    *dissent = (struct dissent){agrees ? dissent->count + 1 : 1, load, log_error};
    return dissent->count > DISSENT_READINGS;
}

static void correct(struct gauge *gauge, const struct comparison *comparison) {
    const double *with = comparison->with;
    double highest = 0;

    for (size_t i = 0; i < POWER_KNOTS; i++) {
        gauge->log_watts[i] += with[i] * comparison->log_error / comparison->variance;
        for (size_t j = 0; j < POWER_KNOTS; j++)
            gauge->covariance[i][j] -= with[i] * with[j] / comparison->variance;

        /* More load never takes less power. */
        gauge->curve.watts[i] = highest = fmax(highest, exp(gauge->log_watts[i]));
    }
    restore_doubt(gauge, FORGETTING);
}

static bool reject(struct gauge *gauge) {
    gauge->rejected++;
    return false;
}

bool gauge_observe(struct gauge *gauge, const struct power_curve *expected,
                   const struct power_reading *reading) {
    /* A sensor that has stopped reads 0, and goes on doing so. */
    if (!(reading->power_w >= LEAST_READING_W && reading->power_w <= MOST_READING_W))
        return reject(gauge);
    if (gauge->accepted == 0)
        start(gauge, expected, reading);

    struct comparison comparison = compare(gauge, reading);
    if (square(comparison.log_error) > square(WILD_DEVIATIONS) * comparison.variance) {
        if (!dissent_prevails(&gauge->dissent, reading->load, comparison.log_error))
            return reject(gauge);

        restore_doubt(gauge, 1);
        comparison = compare(gauge, reading);
    }
    if (fabs(reading->load - gauge->dissent.load) <= DISSENT_REACH)
        gauge->dissent = (struct dissent){0};

    correct(gauge, &comparison);
    gauge->curve.basis = POWER_MEASURED;
    gauge->curve.scope = reading->scope;
    gauge->accepted++;
    gauge->least_load = fmin(gauge->least_load, reading->load);
    gauge->most_load = fmax(gauge->most_load, reading->load);
    gauge->last_at = fmax(gauge->last_at, reading->at);
    return true;
}

double gauge_spread(const struct gauge *gauge, size_t knot) {
    return sqrt(gauge->covariance[knot][knot]);
}
