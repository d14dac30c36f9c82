#include "common/predictor/scaling.h"

#include "common/predictor/phase-curves.h"

static bool is_included(const struct fit_run *run) {
    return !run->is_excluded && !run->is_censored;
}

#define FOREACH_INCLUDED(run, input)                                                               \
    for (const struct fit_run *(run) = (input)->runs; (run) < (input)->runs + (input)->count;      \
         (run)++)                                                                                  \
        if (is_included(run))

static struct move move_to(const struct place *reference, const struct series *series,
                           const struct fit_input *input, const struct fit_run *run) {
    struct place from = series_place(series, run->context);
    return series_move(series, input->quantity, run->sample, &from, reference);
}

static void fit_trend(struct series *series, const struct fit_input *input, bool may_bend) {
    struct trend_point points[TREND_MAX_POINTS];
    size_t count = 0;

    series->trend = (struct trend){0};

    const struct place reference = series_place(series, series->reference);
    FOREACH_INCLUDED (run, input) {
        double load = series_load(series, &run->context);
        if (!known(load))
            continue;

        struct move move = move_to(&reference, series, input, run);
        double value = run->value * move.node * move.width * move.clock;
        size_t i = count++;
        for (; i > 0 && points[i - 1].size > load; i--)
            points[i] = points[i - 1];
        points[i] = (struct trend_point){load, log(load), value, log(value), run->weight};
    }
    series->trend = trend_fit(points, count, prior_exponents[input->quantity], may_bend);
}

/* Which of the runs' differences a curve of widths tells apart. */
struct curve_plan {
    enum width_axis axis;
    bool by_width, by_class;
};

static bool varies_on_axis(const struct fit_input *input, enum width_axis axis) {
    double first = UNKNOWN;

    FOREACH_INCLUDED (run, input) {
        double width = width_on_axis(axis, &run->context);

        if (islessgreater(width, first))
            return true;
        first = known_or(first, width);
    }
    return false;
}

/* The first of two axes on which the runs differ. */
static struct curve_plan choose_axis(const struct fit_input *input, enum width_axis first,
                                     enum width_axis second) {
    if (varies_on_axis(input, first))
        return (struct curve_plan){first, true};
    return (struct curve_plan){second, varies_on_axis(input, second)};
}

/* A place is one width on one class. */
struct place_counts {
    size_t classes, places;
};

static struct place_counts count_places(const struct fit_input *input, enum width_axis axis) {
    struct place_counts counts = {0};

    FOREACH_INCLUDED (run, input) {
        double width = width_on_axis(axis, &run->context);
        bool is_new_class = true, is_new_place = true;

        for (const struct fit_run *newer = run; is_new_place && newer-- > input->runs;)
            if (is_included(newer) && newer->context.class == run->context.class) {
                is_new_class = false;
                is_new_place = islessgreater(width, width_on_axis(axis, &newer->context));
            }
        counts.classes += is_new_class;
        counts.places += is_new_place;
    }
    return counts;
}

static struct curve_plan plan_curve(const struct fit_input *input) {
    size_t runs = 0, gpu_runs = 0;

    FOREACH_INCLUDED (run, input) {
        runs++;
        gpu_runs += input->quantity == QUANTITY_TIME && sample_used_gpus(run->sample);
    }
    /* Work on GPUs and on cores has no curve in common. */
    if (gpu_runs > 0 && gpu_runs < runs)
        return (struct curve_plan){0};

    struct curve_plan plan;
    if (input->quantity != QUANTITY_TIME)
        plan = choose_axis(input, AXIS_NODES, AXIS_CORES_PER_NODE);
    else if (gpu_runs > 0)
        plan = choose_axis(input, AXIS_GPUS, AXIS_CORES);
    else
        plan = choose_axis(input, AXIS_CORES, AXIS_NODES);
    if (!plan.by_width && gpu_runs == 0)
        return plan;

    struct place_counts counts = count_places(input, plan.axis);
    if (counts.classes == 1 || counts.classes > MOST_LEVELS)
        return plan;
    if (counts.places >= counts.classes + (gpu_runs > 0 ? 1 : SPARE_WIDTHS))
        return (struct curve_plan){plan.axis, true, true};

    /* No speed of a class's cores says what its GPUs gain a task. */
    if (gpu_runs > 0)
        return (struct curve_plan){plan.axis, false, !(plan.by_width && plan.axis == AXIS_GPUS)};
    return plan;
}

/* More cores on a node never take less memory. */
static bool is_plausible(const struct width_curve *curve) {
    const struct width_knot *narrowest = curve->knots;

    return curve->axis != AXIS_CORES_PER_NODE ||
           width_law_elasticity(&curve->law, narrowest->width) > -LAW_NOISE;
}

/* Returns whether the runs follow the curve. The series has it in either case. */
static bool fit_widths(struct series *series, struct fit_input *input, struct curve_plan plan,
                       bool bends) {
    const struct place reference = series_place(series, series->reference);
    struct width_run runs[TREND_MAX_POINTS];
    const struct sample *samples[TREND_MAX_POINTS];
    size_t count = 0;

    series->widths = NULL;
    FOREACH_INCLUDED (run, input) {
        double width = plan.by_width ? width_on_axis(plan.axis, &run->context) : 0;
        struct move move = move_to(&reference, series, input, run);
        double value = run->value * move.size * move.clock * (plan.by_class ? 1 : move.node);

        if (known(width) && isnormal(value)) {
            samples[count] = run->sample;
            runs[count++] = (struct width_run){plan.by_class ? run->context.class : NULL, width,
                                               value, run->weight};
        }
    }
    if (count == 0)
        return false;

    struct width_law of_phases;
    bool has_phases = bends && input->quantity == QUANTITY_TIME && !plan.by_class &&
                      phase_curves_sum_laws(samples, runs, count, &of_phases);
    bool holds = width_curve_fit(&input->widths, input->quantity, runs, count, bends);

    if (has_phases)
        input->widths.law = of_phases;
    input->widths.axis = plan.axis;
    series->widths = &input->widths;
    return holds && is_plausible(series->widths);
}

/* The first class on which the runs had two clocks. Between classes, speed would pass for clock. */
static bool find_class_with_clocks(const struct series *series, const struct fit_input *input,
                                   const struct node_class **ret) {
    FOREACH_INCLUDED (run, input)
        for (const struct fit_run *newer = input->runs; newer < run; newer++)
            if (is_included(newer) && newer->context.class == run->context.class &&
                series_cycle(series, &newer->context) != series_cycle(series, &run->context)) {
                *ret = run->context.class;
                return true;
            }
    return false;
}

/* A line of time against the length of a cycle, pulled towards the runs' CPU share. */
static void fit_sensitivity(struct series *series, const struct fit_input *input) {
    const struct place reference = series_place(series, series->reference);
    const struct node_class *class;
    struct weighted_fit sums = {0};
    double cpu_shares = 0;

    if (series->top_mhz == 0 || !find_class_with_clocks(series, input, &class))
        return;
    FOREACH_INCLUDED (run, input)
        if (run->context.class == class) {
            struct move move = move_to(&reference, series, input, run);

            weighted_fit_add(&sums, series_cycle(series, &run->context),
                             run->value * move.size * move.width, run->weight);
            cpu_shares += run->weight * sample_usage(run->sample, &run->context).cpu_share;
        }

    const struct fit *fit = &sums.fit;
    double noise = square(CLOCK_NOISE) + fit_residual_variance(fit) / square(fit->mean_y);
    double ridge = noise * square(fit->mean_x / SENSITIVITY_SPREAD) / (double)fit->count;
    double slope =
        fit_ridge_slope(fit, ridge, cpu_shares / sums.weight * fit->mean_y / fit->mean_x);
    double at_own_clock = fit_at(fit, slope, 1);

    series->sensitivity = at_own_clock > slope ? greater(0, slope / at_own_clock) : 1;
    series->knows_sensitivity = true;
}

/* Amdahl's serial part grows with size. One that does not makes time depend on size per core. */
static bool try_size_per_core(struct series *series, const struct fit_input *input) {
    double share_to_beat = series->widths ? 1 : PER_CORE_ERROR_SHARE;
    struct series other = *series;

    other.per_core = true;
    other.widths = NULL;
    fit_trend(&other, input, false);
    if (other.trend.form == TREND_NONE ||
        !(other.trend.error + LEAST_ERROR < share_to_beat * series->trend.error))
        return false;
    *series = other;
    return true;
}

/* In a weak-scaling study, size grows with width, and a trend alone would find that size costs
 * nothing. So it starts from what runs of equal width show, or else from proportion. Returns
 * whether that was needed. */
static bool seed_trend(struct series *series, struct fit_input *input, enum width_axis axis) {
    double products = 0, squares = 0, least_load = UNKNOWN, most_load = UNKNOWN;
    struct weighted_fit logs = {0};

    FOREACH_INCLUDED (run, input) {
        double width = width_on_axis(axis, &run->context), size = run->context.size;
        const struct fit_run *twin = run;

        if (!known(width) || !known(size))
            continue;
        weighted_fit_add(&logs, log(width), log(size), 1);
        least_load = lesser(least_load, size / width);
        most_load = greater(most_load, size / width);
        while (twin-- > input->runs)
            if (is_included(twin) && twin->context.class == run->context.class &&
                width_on_axis(axis, &twin->context) == width && known(twin->context.size)) {
                products += log(size / twin->context.size) * log(run->value / twin->value);
                squares += square(log(size / twin->context.size));
                break;
            }
    }

    const struct fit *fit = &logs.fit;
    if (axis == AXIS_CORES_PER_NODE || fit->count == 0 ||
        !(fit->covariance > WEAK_SCALING_CORRELATION * sqrt(fit->variance_x * fit->variance_y)) ||
        fit->variance_y < square(log(SAME_SIZE)))
        return false;

    double exponent = (products + WEAK_SCALING_RIDGE) / (squares + WEAK_SCALING_RIDGE);
    series->trend = (struct trend){TREND_POWER, {fit->mean_y, 0, clamp(exponent, 0, MAX_EXPONENT)}};
    input->widths.least_load = least_load;
    input->widths.most_load = most_load;
    return true;
}

/* On a node that declares no clock, runs without one may have been faster than any that has one.
 * Their own clock is then taken as the least that explains it. */
static void find_top_mhz(struct series *series, const struct fit_input *input) {
    struct weighted_fit with = {0}, without = {0};
    const struct node_class *class = NULL;

    for (const struct fit_run *run = input->runs; run < input->runs + input->count; run++)
        if (run->context.mhz > series->top_mhz) {
            series->top_mhz = run->context.mhz;
            class = run->context.class;
        }
    series->top_mhz_class = class ? (uint32_t) class->number : 0;
    if (series->top_mhz == 0 || (class && known(class->spec.mhz)))
        return;

    FOREACH_INCLUDED (run, input)
        if (run->context.class == class && !(run->context.mhz < series->top_mhz))
            weighted_fit_add(known(run->context.mhz) ? &with : &without, 0,
                             log(run->value / known_or(run->context.size, 1)), run->weight);
    if (with.weight > 0 && without.weight > 0)
        series->top_mhz *= clamp(exp(with.fit.mean_y - without.fit.mean_y), 1, MOST_CAP_RATIO);
}

static void fit_in_turn(struct series *series, struct fit_input *input, bool may_bend) {
    struct curve_plan plan = plan_curve(input);
    bool has_curve = plan.by_width || plan.by_class, holds = false;

    bool is_seeded = plan.by_width && seed_trend(series, input, plan.axis);

    for (int round = 0; (has_curve || series->top_mhz > 0) && round < SCALING_ROUNDS; round++) {
        if (round > 0 || !is_seeded)
            fit_trend(series, input, false);
        holds = has_curve && fit_widths(series, input, plan, false);
        fit_sensitivity(series, input);
        if (series->trend.form == TREND_NONE && !(has_curve && series->knows_sensitivity))
            break;
    }
    if (!holds)
        series->widths = NULL;
    fit_trend(series, input, may_bend);

    bool may_be_per_core = input->quantity == QUANTITY_TIME && plan.by_width &&
                           plan.axis == AXIS_CORES && series->trend.form != TREND_NONE;
    if (!(may_be_per_core && try_size_per_core(series, input)) && holds &&
        !fit_widths(series, input, plan, true))
        series->widths = NULL;
}

static void fit_request(struct series *series, const struct fit_input *input) {
    const struct place reference = series_place(series, series->reference);
    struct weighted_fit logs = {0};

    /* Users ask for less time on more cores, which must not be counted twice. */
    FOREACH_INCLUDED (run, input)
        if (known(run->context.requested_s)) {
            struct move move = move_to(&reference, series, input, run);

            weighted_fit_add(&logs, log(run->context.requested_s),
                             log(run->value * move.width * move.clock), run->weight);
        }
    series->request_exponent = clamp(fit_ridge_slope(&logs.fit, REQUEST_RIDGE, 0), 0, 1);
}

static void find_residuals(struct series *series, struct fit_input *input) {
    const struct place reference = series_place(series, series->reference);
    double sum = 0, weight = 0;

    for (struct fit_run *run = input->runs; run < input->runs + input->count; run++) {
        struct place from = series_place(series, run->context);
        struct move move = series_move(series, input->quantity, run->sample, &from, &reference);

        run->scaling = from.scaling;
        run->residual = log(run->value * move_factor(&move));
    }
    FOREACH_INCLUDED (run, input) {
        sum += run->weight * run->residual;
        weight += run->weight;
    }
    series->log_level = sum / weight;
    for (size_t i = 0; i < input->count; i++)
        input->runs[i].residual =
            input->runs[i].is_censored ? 0 : input->runs[i].residual - series->log_level;
}

void scaling_fit(struct series *series, struct fit_input *input, bool may_bend) {
    bool is_time = input->quantity == QUANTITY_TIME;

    series->trend = (struct trend){0};
    series->widths = NULL;
    series->per_core = series->knows_sensitivity = false;
    series->top_mhz = series->request_exponent = 0;
    input->widths.least_load = input->widths.most_load = 0;

    if (is_time)
        find_top_mhz(series, input);
    fit_in_turn(series, input, may_bend);
    if (is_time)
        fit_request(series, input);
    find_residuals(series, input);
}

double series_residual(const struct series *series, enum quantity quantity,
                       const struct sample *sample) {
    struct place from = series_place(series, sample_context(sample));
    struct place reference = series_place(series, series->reference);
    struct move move = series_move(series, quantity, sample, &from, &reference);

    return log(sample->value[quantity] * move_factor(&move)) - series->log_level;
}
