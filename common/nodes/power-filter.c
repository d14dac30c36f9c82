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
/* Each reading restores this share of the first variance, so that the curve keeps following drift.
 */
#define FORGETTING 0.0001

/* A reading this many deviations off is wild, unless enough before it were off in the same way. */
#define WILD_DEVIATIONS 4.0
#define STREAK_READINGS 3
#define STREAK_AGREEMENT 0.5
/* A reading that fits ends a streak only at a load this near, since a change may spare idle. */
#define STREAK_REACH 0.3

/* How far one user's runs can move the logarithm of a knot. */
#define WATTS_REACH 0.045

#define LEAST_READING_W 0.001
#define MOST_READING_W 1e6

/* Idle may be declared as 0, which has no logarithm. */
#define LEAST_SHARE_OF_PEAK 0.01

/* For fitting covariances. No curve's spreads lie outside these, and the sums stay exact enough. */
#define FITTING_SWEEPS 50
#define LEAST_SPREAD 1e-4
#define MOST_SPREAD 1.0

static double first_covariance(size_t i, size_t j) {
    double apart = ((double)i - (double)j) / (POWER_KNOTS - 1);

    return square(LEVEL_SPREAD) + square(BEND_SPREAD) * exp(-square(apart / BEND_WIDTH) / 2) +
           (i == j ? square(KNOT_SPREAD) : 0) + (i + j == 0 ? square(IDLE_SPREAD) : 0) +
           square(WAKE_SPREAD) * wake_reach[i] * wake_reach[j];
}

static void restore_variance(struct power_filter *filter, double share) {
    for (size_t i = 0; i < POWER_KNOTS; i++)
        for (size_t j = 0; j <= i; j++)
            filter->covariance[j][i] = filter->covariance[i][j] +=
                share * (first_covariance(i, j) - filter->covariance[i][j]);
}

static void start(struct power_filter *filter, const struct power_curve *expected,
                  const struct power_reading *reading) {
    struct power_curve curve = *expected;

    if (curve.basis == POWER_NONE || !(curve.watts[POWER_KNOTS - 1] > 0))
        curve = power_curve_through(reading->scope, reading->load, reading->power_w);
    for (size_t i = 0; i < POWER_KNOTS; i++)
        filter->log_watts[i] =
            log(fmax(curve.watts[i], LEAST_SHARE_OF_PEAK * curve.watts[POWER_KNOTS - 1]));
    filter->started_from = expected->basis;
    filter->least_load = filter->most_load = reading->load;
    restore_variance(filter, 1);
}

struct comparison {
    double log_error;         /* of the reading over the curve */
    double variance;          /* that the error should have */
    double with[POWER_KNOTS]; /* each knot's covariance with the curve at that load */
};

static struct comparison compare(const struct power_filter *filter,
                                 const struct power_reading *reading) {
    struct power_curve curve = {.basis = POWER_MEASURED};
    double position = reading->load * (POWER_KNOTS - 1);

    for (size_t i = 0; i < POWER_KNOTS; i++)
        curve.watts[i] = exp(filter->log_watts[i]);

    /* Work below the first busy knot has paid for leaving idle, and says nothing of idle itself. */
    bool is_light_work = reading->is_of_work && position > 0 && position < 1;
    size_t low = is_light_work ? 1 : min_size((size_t)position, POWER_KNOTS - 2), high = low + 1;
    double share = is_light_work ? 0 : position - (double)low;
    double watts = is_light_work ? power_at(&curve, reading->load)
                                 : (1 - share) * curve.watts[low] + share * curve.watts[high];

    struct comparison result = {.log_error = log(reading->power_w / watts)};
    for (size_t i = 0; i < POWER_KNOTS; i++)
        result.with[i] =
            (1 - share) * filter->covariance[i][low] + share * filter->covariance[i][high];
    result.variance =
        (1 - share) * result.with[low] + share * result.with[high] + square(READING_SPREAD);
    return result;
}

/* Returns whether the wild reading shows a lasting change. */
static bool streak_shows_change(struct outlier_streak *streak, double load, double log_error) {
    bool agrees = log_error * streak->log_error > 0 &&
                  fabs(log_error - streak->log_error) <= STREAK_AGREEMENT;

    *streak = (struct outlier_streak){agrees ? streak->count + 1 : 1, load, log_error};
    return streak->count > STREAK_READINGS;
}

static void draw_curve(struct power_filter *filter) {
    double highest = 0;

    /* More load never takes less power. */
    for (size_t i = 0; i < POWER_KNOTS; i++)
        filter->curve.watts[i] = highest = fmax(highest, exp(filter->log_watts[i]));
}

/* Returns whether the knot took the whole step. */
static bool move_knot(struct power_filter *filter, size_t knot, double step,
                      const struct power_reading *reading) {
    double *log_watts = &filter->log_watts[knot], share = 1;

    if (reading->is_of_work) {
        share = pulls_allow(&filter->pulls[knot], reading->puller, *log_watts, step, WATTS_REACH);
        pulls_record(&filter->pulls[knot], reading->puller, *log_watts, step, share);
    }
    *log_watts += share * step;
    return share == 1;
}

static void correct(struct power_filter *filter, const struct comparison *comparison,
                    const struct power_reading *reading) {
    const double *with = comparison->with;
    bool is_whole = true;

    for (size_t i = 0; i < POWER_KNOTS; i++)
        is_whole &=
            move_knot(filter, i, with[i] * comparison->log_error / comparison->variance, reading);
    draw_curve(filter);

    /* Evidence that was held back leaves the question open. */
    for (size_t i = 0; is_whole && i < POWER_KNOTS; i++)
        for (size_t j = 0; j < POWER_KNOTS; j++)
            filter->covariance[i][j] -= with[i] * with[j] / comparison->variance;
    restore_variance(filter, FORGETTING);
}

static bool reject(struct power_filter *filter) {
    filter->rejected++;
    return false;
}

bool power_filter_observe(struct power_filter *filter, const struct power_curve *expected,
                          const struct power_reading *reading) {
    filter->from_runs += reading->is_of_work;

    /* A sensor that has stopped reads 0, and goes on doing so. */
    if (!(reading->power_w >= LEAST_READING_W && reading->power_w <= MOST_READING_W))
        return reject(filter);
    if (filter->accepted == 0)
        start(filter, expected, reading);

    struct comparison comparison = compare(filter, reading);
    if (square(comparison.log_error) > square(WILD_DEVIATIONS) * comparison.variance) {
        if (!streak_shows_change(&filter->streak, reading->load, comparison.log_error))
            return reject(filter);

        restore_variance(filter, 1);
        comparison = compare(filter, reading);
    }
    if (fabs(reading->load - filter->streak.load) <= STREAK_REACH)
        filter->streak = (struct outlier_streak){0};

    correct(filter, &comparison, reading);
    filter->curve.basis = POWER_MEASURED;
    filter->curve.scope = reading->scope;
    filter->accepted++;
    filter->least_load = fmin(filter->least_load, reading->load);
    filter->most_load = fmax(filter->most_load, reading->load);
    filter->last_at = fmax(filter->last_at, reading->at);
    return true;
}

void power_filter_rein_in(struct power_filter *filter, uint64_t key) {
    for (size_t i = 0; i < POWER_KNOTS; i++) {
        double step = pulls_rein_in(&filter->pulls[i], key, WATTS_REACH);

        filter->log_watts[i] += step;
        if (step != 0)
            restore_variance(filter, 1);
    }
    draw_curve(filter);
}

struct measured_curve power_filter_curve(const struct power_filter *filter) {
    struct measured_curve curve = {(double)filter->accepted, (double)filter->rejected,
                                   filter->started_from,     filter->least_load,
                                   filter->most_load,        filter->last_at};

    for (size_t i = 0; i < POWER_KNOTS; i++) {
        curve.watts[i] = filter->curve.watts[i];
        curve.spread[i] = sqrt(filter->covariance[i][i]);
    }
    return curve;
}

/* Changes the knot's variance as readings of that knot alone would, and the others' with it. */
static void set_variance(struct power_filter *filter, size_t knot, double variance) {
    double with[POWER_KNOTS];

    for (size_t i = 0; i < POWER_KNOTS; i++)
        with[i] = filter->covariance[i][knot];

    double change = (variance - with[knot]) / square(with[knot]);
    for (size_t i = 0; i < POWER_KNOTS; i++)
        for (size_t j = 0; j < POWER_KNOTS; j++)
            filter->covariance[i][j] += with[i] * with[j] * change;
}

/* Finds the covariances that go with the spreads, by iterative proportional fitting. Readings leave
 * a well-known knot almost independent of the others. With the first correlations instead, the
 * noise of later readings would swing the knots that none has reached. */
static void fit_covariance(struct power_filter *filter, const double *spread) {
    double scale[POWER_KNOTS];

    restore_variance(filter, 1);
    for (int sweep = 0; sweep < FITTING_SWEEPS; sweep++)
        for (size_t i = 0; i < POWER_KNOTS; i++)
            set_variance(filter, i, square(clamp(spread[i], LEAST_SPREAD, MOST_SPREAD)));

    for (size_t i = 0; i < POWER_KNOTS; i++)
        scale[i] = spread[i] / sqrt(filter->covariance[i][i]);
    for (size_t i = 0; i < POWER_KNOTS; i++)
        for (size_t j = 0; j < POWER_KNOTS; j++)
            filter->covariance[i][j] *= scale[i] * scale[j];
}

struct power_filter power_filter_from_curve(enum power_scope scope,
                                            const struct measured_curve *curve) {
    struct power_filter filter = {.accepted = (uint64_t)curve->accepted,
                                  .rejected = (uint64_t)curve->rejected};

    if (filter.accepted == 0)
        return filter;

    filter.curve = (struct power_curve){POWER_MEASURED, scope};
    filter.started_from = curve->started_from;
    filter.least_load = curve->least_load;
    filter.most_load = curve->most_load;
    filter.last_at = curve->last_at;

    for (size_t i = 0; i < POWER_KNOTS; i++) {
        filter.curve.watts[i] = curve->watts[i];
        filter.log_watts[i] = log(curve->watts[i]);
    }
    fit_covariance(&filter, curve->spread);
    return filter;
}
