#include "common/predictor/scaling.h"

#include "common/predictor/phase-curves.h"

#define FOREACH_INCLUDED(run, input)                                                               \
    for (const struct fit_run *(run) = (input)->runs; (run) < (input)->runs + (input)->count;      \
         (run)++)                                                                                  \
        if (!(run)->is_excluded)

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
    bool by_width, by_class;
};

static struct curve_plan plan_curve(const struct fit_input *input) {
    size_t classes = 0, places = 0;
    bool by_width = false, all_used_gpus = input->quantity == QUANTITY_TIME;
    double first_width = UNKNOWN;

    FOREACH_INCLUDED (run, input) {
        double width = width_of_context(input->quantity, &run->context);
        bool is_new_class = true, is_new_place = true;

        for (const struct fit_run *newer = run; is_new_place && newer-- > input->runs;)
            if (!newer->is_excluded && newer->context.class == run->context.class) {
                is_new_class = false;
                is_new_place =
                    islessgreater(width, width_of_context(input->quantity, &newer->context));
            }
        classes += is_new_class;
        places += is_new_place;
        first_width = known_or(first_width, width);
        by_width |= islessgreater(width, first_width);
        all_used_gpus &= sample_used_gpus(run->sample);
    }

    /* No speed of a class's cores says what its GPUs gain a task. */
    bool may_have_levels = classes > 1 && classes <= MOST_LEVELS;
    if (may_have_levels && places >= classes + SPARE_WIDTHS)
        return (struct curve_plan){true, true};
    if (may_have_levels && all_used_gpus)
        return (struct curve_plan){false, true};
    return (struct curve_plan){by_width, false};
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
        double width = plan.by_width ? width_of_context(input->quantity, &run->context) : 0;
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
    series->widths = &input->widths;
    return holds;
}

/* The first class on which the runs had two clocks. Between classes, speed would pass for clock. */
static bool find_class_with_clocks(const struct series *series, const struct fit_input *input,
                                   const struct node_class **ret) {
    FOREACH_INCLUDED (run, input)
        for (const struct fit_run *newer = input->runs; newer < run; newer++)
            if (!newer->is_excluded && newer->context.class == run->context.class &&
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

static void fit_in_turn(struct series *series, struct fit_input *input, bool may_bend) {
    struct curve_plan plan = plan_curve(input);
    bool has_curve = plan.by_width || plan.by_class, holds = false;

    for (int round = 0; (has_curve || series->top_mhz > 0) && round < SCALING_ROUNDS; round++) {
        fit_trend(series, input, false);
        holds = has_curve && fit_widths(series, input, plan, false);
        fit_sensitivity(series, input);
        if (series->trend.form == TREND_NONE && !(has_curve && series->knows_sensitivity))
            break;
    }
    if (!holds)
        series->widths = NULL;
    fit_trend(series, input, may_bend);

    bool may_be_per_core =
        input->quantity == QUANTITY_TIME && plan.by_width && series->trend.form != TREND_NONE;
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
        input->runs[i].residual -= series->log_level;
}

void scaling_fit(struct series *series, struct fit_input *input, bool may_bend) {
    bool is_time = input->quantity == QUANTITY_TIME;

    series->trend = (struct trend){0};
    series->widths = NULL;
    series->per_core = series->knows_sensitivity = false;
    series->top_mhz = series->request_exponent = 0;
    for (size_t i = 0; is_time && i < input->count; i++)
        series->top_mhz = greater(series->top_mhz, input->runs[i].context.mhz);

    fit_in_turn(series, input, may_bend);
    if (is_time)
        fit_request(series, input);
    find_residuals(series, input);
}
