#include "common/predictor/width-curve.h"

#include <stdlib.h>

#include "common/predictor/constants.h"

/* The median absolute deviation of a normal distribution, in standard deviations. */
#define NORMAL_MAD 0.6745

/* What the fit knows of each knot besides. */
struct knot_runs {
    double count, weight;
};

static size_t class_number(const struct node_class *class) {
    return class ? class->number : 0;
}

static int compare_figures(double a, double b) {
    return (a > b) - (a < b);
}

static int compare_runs(const void *first, const void *second) {
    const struct width_run *a = first, *b = second;

    if (a->class != b->class)
        return class_number(a->class) < class_number(b->class) ? -1 : 1;
    return a->width != b->width ? compare_figures(a->width, b->width)
                                : compare_figures(a->value, b->value);
}

static int compare_doubles(const void *a, const void *b) {
    return compare_figures(*(const double *)a, *(const double *)b);
}

/* Between the two middle runs, so that a small change of weights is a small change of it. */
static double median_of(const struct width_run *runs, size_t count, double weight) {
    double middle = runs[0].weight / 2;
    size_t i = 0;

    for (; i + 1 < count; i++) {
        double step = (runs[i].weight + runs[i + 1].weight) / 2;

        if (middle + step > weight / 2)
            return runs[i].value *
                   pow(runs[i + 1].value / runs[i].value, (weight / 2 - middle) / step);
        middle += step;
    }
    return runs[i].value;
}

/* Returns the variance of the logarithm among runs of one knot, which is 0 if none repeats. */
static double make_knots(struct width_curve *curve, struct knot_runs *of_knots,
                         struct width_run *runs, size_t count) {
    double gaps[TASK_RING_RUNS];
    size_t n_gaps = 0;

    qsort(runs, count, sizeof *runs, compare_runs);
    curve->n_knots = 0;
    for (const struct width_run *first = runs, *end; first < runs + count; first = end) {
        double weight = 0;

        for (end = first;
             end < runs + count && end->class == first->class && end->width == first->width; end++)
            weight += end->weight;

        double n = (double)(end - first), median = median_of(first, (size_t)(end - first), weight);
        for (const struct width_run *run = first; n > 1 && run < end; run++)
            gaps[n_gaps++] = fabs(log(run->value / median)) * sqrt(n / (n - 1));
        of_knots[curve->n_knots] = (struct knot_runs){n, sqrt(weight)};
        curve->knots[curve->n_knots++] = (struct width_knot){first->class, first->width, median};
    }
    qsort(gaps, n_gaps, sizeof *gaps, compare_doubles);
    return n_gaps > 0 ? square((gaps[(n_gaps - 1) / 2] + gaps[n_gaps / 2]) / 2 / NORMAL_MAD) : 0;
}

static const struct width_knot *end_of_class(const struct width_curve *curve,
                                             const struct width_knot *first) {
    const struct width_knot *end = first;

    while (end < curve->knots + curve->n_knots && end->class == first->class)
        end++;
    return end;
}

#define FOREACH_CLASS(first, end, curve)                                                           \
    for (size_t(first) = 0, (end);                                                                 \
         (first) < (curve)->n_knots &&                                                             \
         ((end) = (size_t)(end_of_class(curve, &(curve)->knots[first]) - (curve)->knots));         \
         (first) = (end))

/* Where the law is read for a class of that level. A flat curve has no widths. */
static double shifted_width(const struct width_curve *curve, double level, double width) {
    if (width_curve_is_flat(curve))
        return 1;
    return level == 0 ? width : width * exp(-curve->level_shift * level);
}

static double law_at(const struct width_curve *curve, double level, double width) {
    return width_law_at(&curve->law, shifted_width(curve, level, width)) *
           (level == 0 ? 1 : exp((1 - curve->level_shift) * level));
}

static double residual_of(const struct width_curve *curve, const struct width_knot *knot) {
    return log(knot->value / law_at(curve, knot->level, knot->width));
}

static void fit_law(struct width_curve *curve, const struct knot_runs *of_knots) {
    struct width_point points[TASK_RING_RUNS];

    for (size_t i = 0; i < curve->n_knots; i++) {
        const struct width_knot *knot = &curve->knots[i];

        points[i] = (struct width_point){shifted_width(curve, knot->level, knot->width),
                                         knot->value * exp((curve->level_shift - 1) * knot->level),
                                         of_knots[i].weight};
    }
    curve->law = width_law_fit(points, curve->n_knots, width_curve_is_by_class(curve));
}

/* One step of Newton's method for each class. */
static void fit_levels(struct width_curve *curve) {
    FOREACH_CLASS (first, end, curve) {
        double level = curve->knots[first].level, residuals = 0, slopes = 0;

        for (size_t i = first; i < end; i++) {
            double width = shifted_width(curve, level, curve->knots[i].width);
            double fall = greater(0, -width_law_elasticity(&curve->law, width));

            residuals += residual_of(curve, &curve->knots[i]);
            slopes += 1 - curve->level_shift + curve->level_shift * fall;
        }
        for (size_t i = first; i < end; i++)
            curve->knots[i].level = level + residuals / slopes;
    }
}

/* Classes differ too much for a law to be fitted before their levels are roughly known. */
static void guess_law(struct width_curve *curve) {
    double log_width = 0, log_value = 0;

    for (size_t i = 0; i < curve->n_knots; i++) {
        log_width += log(shifted_width(curve, 0, curve->knots[i].width)) / (double)curve->n_knots;
        log_value += log(curve->knots[i].value) / (double)curve->n_knots;
    }

    double parallel_share = curve->level_shift > 0 ? GUESSED_PARALLEL_SHARE : 0;
    curve->law = (struct width_law){{[TERM_PARALLEL] = parallel_share * exp(log_value + log_width),
                                     [TERM_SERIAL] = (1 - parallel_share) * exp(log_value)}};
}

/* The variance of the knots' logarithms within their classes. */
static double variance_of_knots(const struct width_curve *curve) {
    double squares = 0;

    FOREACH_CLASS (first, end, curve) {
        struct weighted_fit logs = {0};

        for (size_t i = first; i < end; i++)
            weighted_fit_add(&logs, 0, log(curve->knots[i].value), 1);
        squares += logs.weight * logs.fit.variance_y;
    }
    return squares / (double)curve->n_knots;
}

/* A level for each class, and a shape. */
static double count_parameters(const struct width_curve *curve) {
    double count = !width_curve_is_flat(curve);

    FOREACH_CLASS (first, end, curve)
        count++;
    return count;
}

/* A knot leaves the law as far as noise does not explain its distance (empirical Bayes). */
static void shrink_knots(struct width_curve *curve, const struct knot_runs *of_knots, double noise,
                         bool bends) {
    double kept = 0;

    for (size_t i = 0; i < curve->n_knots; i++) {
        struct width_knot *knot = &curve->knots[i];
        double doubt = noise / of_knots[i].count;
        double share = !bends ? 0 : doubt > 0 ? curve->misfit / (curve->misfit + doubt) : 1;

        knot->value *= exp((share - 1) * residual_of(curve, knot));
        kept += share;
    }
    /* Where the law fits to rounding, the knots add nothing to it. */
    curve->freedom = greater(count_parameters(curve), curve->misfit > square(LAW_NOISE) ? kept : 0);
}

bool width_curve_fit(struct width_curve *curve, enum quantity quantity, struct width_run *runs,
                     size_t count, bool bends) {
    struct knot_runs of_knots[TASK_RING_RUNS];
    double noise = make_knots(curve, of_knots, runs, count), squares = 0, chance = 0;
    bool is_by_class = width_curve_is_by_class(curve);

    curve->level_shift = width_curve_is_flat(curve) ? 0 : level_shifts[quantity];
    if (is_by_class)
        guess_law(curve);
    for (int round = 0; is_by_class && round < LEVEL_ROUNDS; round++) {
        if (round > 0)
            fit_law(curve, of_knots);
        fit_levels(curve);
        fit_levels(curve);
    }
    if (!is_by_class)
        fit_law(curve, of_knots);

    for (size_t i = 0; i < curve->n_knots; i++) {
        squares += square(residual_of(curve, &curve->knots[i])) / (double)curve->n_knots;
        chance += noise / of_knots[i].count / (double)curve->n_knots;
    }
    curve->misfit = greater(0, squares - chance);

    double variance = variance_of_knots(curve);
    double spare_share = 1 - count_parameters(curve) / (double)curve->n_knots;
    double repeats = (double)(count - curve->n_knots);
    curve->unseen_noise = spare_share > 0 ? squares / spare_share / (1 + repeats) : 0;

    bool holds = (curve->misfit <= MOST_MISFIT * spare_share * variance && chance <= variance) ||
                 greater(squares, noise) <= square(SAME_WORK_SPREAD);
    shrink_knots(curve, of_knots, noise, bends);
    return isfinite(squares) && (holds || width_curve_is_flat(curve));
}

/* The knots of the class on either side of a width. They are the same one beyond its range. */
struct bracket {
    const struct width_knot *below, *above;
};

static struct bracket find_bracket(const struct width_curve *curve, const struct node_class *class,
                                   double width) {
    const struct width_knot *first = curve->knots, *last = first + curve->n_knots;
    struct bracket bracket = {0};

    /* Of classes that have merged since the fit, the first stands for all. */
    while (width_curve_is_by_class(curve) && first < last &&
           class_resolve_const(first->class) != class)
        first++;
    for (const struct width_knot *knot = first; knot < last && knot->class == first->class;
         knot++) {
        bracket.above = knot;
        if (!bracket.below || knot->width <= width)
            bracket.below = knot;
        if (knot->width >= width)
            break;
    }
    return bracket;
}

double width_curve_at(const struct width_curve *curve, const struct node_class *class,
                      double width) {
    struct bracket near = find_bracket(curve, class, width);

    if (!near.below)
        return UNKNOWN;
    if (near.below->width == width || width_curve_is_flat(curve))
        return near.below->value;

    double residual = residual_of(curve, near.below);
    if (near.above != near.below)
        residual += (residual_of(curve, near.above) - residual) * log(width / near.below->width) /
                    log(near.above->width / near.below->width);
    return law_at(curve, near.below->level, width) * exp(residual);
}

bool width_curve_has_knot(const struct width_curve *curve, const struct node_class *class,
                          double width) {
    struct bracket near = find_bracket(curve, class, width);

    return near.below && (width_curve_is_flat(curve) || !islessgreater(near.below->width, width));
}

bool width_curve_interpolates(const struct width_curve *curve, const struct node_class *class,
                              double width) {
    struct bracket near = find_bracket(curve, class, width);

    return known(width) && near.below != near.above;
}

double width_curve_doubt(const struct width_curve *curve, const struct node_class *class,
                         double width) {
    struct bracket near = find_bracket(curve, class, width);

    if (!near.below || width_curve_is_flat(curve) || !known(width))
        return 0;

    /* The curve strays from the law like a random walk, which the knots pin down. */
    double below = fabs(log2(width / near.below->width));
    double above = fabs(log2(width / near.above->width));
    double walk = square(WIDTH_WALK) + WALK_PER_MISFIT * curve->misfit;
    double noise = 2 * curve->unseen_noise; /* in the knot, and in the next run */
    if (near.above != near.below)
        return greater(noise, walk * below * above / (below + above));
    return greater(noise, walk * below + square(WIDTH_DRIFT * below));
}
