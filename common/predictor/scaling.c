#include "common/predictor/scaling.h"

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
        double value = run->value * move.node * move.cores;
        size_t i = count++;
        for (; i > 0 && points[i - 1].size > load; i--)
            points[i] = points[i - 1];
        points[i] = (struct trend_point){load, log(load), value, log(value), run->weight};
    }
    series->trend = trend_fit(points, count, prior_exponents[input->quantity], may_bend);
}

/* Returns the share of the variance that the law explains. */
static double fit_amdahl(struct series *series, const struct fit_input *input) {
    const struct place reference = series_place(series, series->reference);
    struct weighted_fit sums = {0};
    const struct fit *fit = &sums.fit;

    FOREACH_INCLUDED (run, input)
        if (known(run->context.usable_cores)) {
            struct move move = move_to(&reference, series, input, run);
            weighted_fit_add(&sums, 1 / run->context.usable_cores,
                             run->value * move.size * move.node, run->weight);
        }

    series->parallel_share = 0;
    if (fit->count < AMDAHL_MIN_RUNS || !(fit_slope(fit) > 0))
        return 0;

    double parallel_s = fit_slope(fit), serial_s = fmax(0, fit_at(fit, parallel_s, 0));
    series->parallel_share = parallel_s / (parallel_s + serial_s);
    return 1 - fit_residual_variance(fit) / fit->variance_y;
}

static void fit_trend_and_cores(struct series *series, const struct fit_input *input,
                                bool may_bend) {
    double explained = 0;

    for (int round = 0; round < AMDAHL_ROUNDS; round++) {
        fit_trend(series, input, false);
        explained = fit_amdahl(series, input);
        if (series->trend.form == TREND_NONE)
            break;
    }
    if (!(explained >= AMDAHL_MIN_EXPLAINED))
        series->parallel_share = 0;
    fit_trend(series, input, may_bend);
    if (series->trend.form == TREND_NONE)
        return;

    /* Amdahl's serial part grows with size. One that does not makes time depend on size per core.
     */
    double share_to_beat = series->parallel_share > 0 ? 1 : 1 - AMDAHL_MIN_EXPLAINED;
    struct series other = *series;
    other.per_core = true;
    fit_trend(&other, input, false);
    if (other.trend.form != TREND_NONE && other.trend.error < share_to_beat * series->trend.error)
        *series = other;
}

static void fit_request(struct series *series, const struct fit_input *input) {
    struct weighted_fit logs = {0};

    FOREACH_INCLUDED (run, input)
        if (known(run->context.requested_s))
            weighted_fit_add(&logs, log(run->context.requested_s), log(run->value), run->weight);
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

static bool cores_vary(const struct series *series, const struct fit_input *input) {
    FOREACH_INCLUDED (run, input)
        if (islessgreater(run->context.usable_cores, series->reference.usable_cores))
            return true;
    return false;
}

void scaling_fit(struct series *series, struct fit_input *input, bool may_bend) {
    bool is_time = input->quantity == QUANTITY_TIME;

    series->trend = (struct trend){0};
    series->per_core = false;
    series->parallel_share = series->request_exponent = 0;

    if (is_time && cores_vary(series, input))
        fit_trend_and_cores(series, input, may_bend);
    else
        fit_trend(series, input, may_bend);
    if (is_time)
        fit_request(series, input);
    find_residuals(series, input);
}
