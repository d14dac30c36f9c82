#include "common/predictor/trend.h"

#include <assert.h>

#include "common/predictor/constants.h"

static double line_at(const struct trend_line *line, double x) {
    return line->y + line->slope * (x - line->x);
}

static double floored_line_at(const struct trend_line *line, double size) {
    return greater(line_at(line, size), LINE_FLOOR * line->y * size / line->x);
}

double size_fit_slope(const struct fit *fit) {
    return fit_ridge_slope(fit, LEAST_RIDGE * fit->mean_x * fit->mean_x, fit->mean_y / fit->mean_x);
}

double size_fit_at(const struct fit *fit, double slope, double size) {
    return floored_line_at(&(struct trend_line){fit->mean_x, fit->mean_y, slope}, size);
}

double trend_at(const struct trend *trend, double size) {
    if (trend->form == TREND_POWER)
        return exp(line_at(&trend->line, log(size)));

    double value = floored_line_at(&trend->line, size);
    if (trend->form == TREND_KNEE)
        return lesser(value, floored_line_at(&trend->beyond, size));
    if (trend->form == TREND_PLATEAU)
        return lesser(value, line_at(&trend->beyond, 1 / greater(size, trend->plateau_from)));
    return value;
}

struct survey {
    const struct trend_point *points;
    size_t count;
    double prior_exponent;
    double noise; /* the variance of ln(value) about the power law */
    struct weighted_fit below[TREND_MAX_POINTS + 1]; /* of that many smallest points */
};

static struct trend judged(struct trend trend, const struct survey *survey) {
    double weight = 0;

    for (const struct trend_point *p = survey->points; p < survey->points + survey->count; p++) {
        double miss = p->log_value - (trend.form == TREND_POWER ? line_at(&trend.line, p->log_size)
                                                                : log(trend_at(&trend, p->size)));
        trend.error += p->weight * miss * miss;
        weight += p->weight;
    }
    trend.error /= weight;
    return trend;
}

static double ridge_for(const struct fit *fit, double noise) {
    return LEAST_RIDGE + NOISE_RIDGE * noise / (double)fit->count;
}

static struct trend fit_power(struct survey *survey) {
    struct weighted_fit logs = {0};

    for (const struct trend_point *p = survey->points; p < survey->points + survey->count; p++)
        weighted_fit_add(&logs, p->log_size, p->log_value, p->weight);
    survey->noise = fit_residual_variance(&logs.fit);

    double exponent =
        fit_ridge_slope(&logs.fit, ridge_for(&logs.fit, survey->noise), survey->prior_exponent);
    struct trend_line line = {logs.fit.mean_x, logs.fit.mean_y, clamp(exponent, 0, MAX_EXPONENT)};
    return judged((struct trend){TREND_POWER, line}, survey);
}

static struct trend_line pulled_line(const struct fit *fit, const struct survey *survey) {
    double noise = lesser(survey->noise, fit_residual_variance(fit) / (fit->mean_y * fit->mean_y));
    double slope = fit_ridge_slope(fit, ridge_for(fit, noise) * fit->mean_x * fit->mean_x,
                                   survey->prior_exponent * fit->mean_y / fit->mean_x);

    return (struct trend_line){fit->mean_x, fit->mean_y, greater(0, slope)};
}

static struct trend fit_line(struct survey *survey) {
    survey->below[0] = (struct weighted_fit){0};
    for (size_t i = 0; i < survey->count; i++) {
        const struct trend_point *p = &survey->points[i];

        survey->below[i + 1] = survey->below[i];
        weighted_fit_add(&survey->below[i + 1], p->size, p->value, p->weight);
    }

    struct trend_line line = pulled_line(&survey->below[survey->count].fit, survey);
    return judged((struct trend){TREND_LINE, line}, survey);
}

/* Where noise grows with the value, the largest runs tilt a plain line until it misses the smallest
 * by far, and a curve would seem closer. This one minimises errors relative to the power law. */
static struct trend fit_relative_line(const struct survey *survey, const struct trend *power) {
    struct weighted_fit sums = {0};

    for (const struct trend_point *p = survey->points; p < survey->points + survey->count; p++)
        weighted_fit_add(&sums, p->size, p->value,
                         p->weight * exp(-2 * power->line.slope * (p->log_size - power->line.x)));
    return judged((struct trend){TREND_LINE, pulled_line(&sums.fit, survey)}, survey);
}

/* What a line that may not fall leaves unexplained. */
static double misfit(const struct weighted_fit *side) {
    return side->weight *
           (side->fit.covariance > 0 ? fit_residual_variance(&side->fit) : side->fit.variance_y);
}

static struct trend closer(struct trend usual, struct trend other, double handicap) {
    return other.error * handicap + LEAST_ERROR < usual.error || !known(usual.error) ? other
                                                                                     : usual;
}

/* What follows the knee may itself be flattening: a line in 1 / size has a ceiling. */
static struct trend fit_plateau(const struct survey *survey, struct trend_line line, size_t first) {
    struct weighted_fit inverse = {0};

    for (size_t i = first; i < survey->count; i++)
        weighted_fit_add(&inverse, 1 / survey->points[i].size, survey->points[i].value,
                         survey->points[i].weight);

    struct trend_line beyond = {inverse.fit.mean_x, inverse.fit.mean_y,
                                lesser(0, fit_slope(&inverse.fit))};
    return judged((struct trend){TREND_PLATEAU, line, beyond, survey->points[first - 1].size},
                  survey);
}

/* Its error is infinite if the points do not bend down. */
static struct trend fit_bend(const struct survey *survey) {
    const struct trend_point *points = survey->points;
    struct weighted_fit above = {0};
    struct trend knee = {TREND_KNEE};
    double least = INFINITY;
    size_t first_beyond = 0;

    for (size_t i = survey->count; i-- > KNEE_SIDE_POINTS;) {
        weighted_fit_add(&above, points[i].size, points[i].value, points[i].weight);

        double total = misfit(&survey->below[i]) + misfit(&above);
        if (total < least && points[i - 1].size < points[i].size &&
            points[i].size * KNEE_SIDE_RATIO < points[survey->count - 1].size) {
            least = total;
            first_beyond = i;
            knee.line = pulled_line(&survey->below[i].fit, survey);
            knee.beyond = pulled_line(&above.fit, survey);
        }
    }
    if (!(knee.line.slope > knee.beyond.slope))
        return (struct trend){.error = INFINITY};
    return closer(judged(knee, survey), fit_plateau(survey, knee.line, first_beyond), 1);
}

struct trend trend_fit(const struct trend_point *points, size_t count, double prior_exponent,
                       bool may_bend) {
    assert(count <= TREND_MAX_POINTS);
    if (count == 0)
        return (struct trend){0};

    struct survey survey;
    survey.points = points;
    survey.count = count;
    survey.prior_exponent = prior_exponent;

    struct trend power = fit_power(&survey);
    struct trend line = fit_line(&survey);
    /* Far enough out a line is proportion, which only some quantities are expected to reach. */
    struct trend best = prior_exponent < 1 ? closer(power, line, 1) : closer(line, power, 1);
    if (!may_bend)
        return best;

    double handicap = exp(KNEE_COST / (double)count);
    if (count >= RELATIVE_LINE_POINTS)
        best = closer(best, fit_relative_line(&survey, &power), handicap);
    return closer(best, fit_bend(&survey), handicap);
}
