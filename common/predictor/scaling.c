#include "common/predictor/scaling.h"

/* Time is taken to grow in proportion to size and memory with its fourth root, until runs show
 * otherwise. */
static const double prior_exponent[N_QUANTITIES] = {[QUANTITY_TIME] = 1, [QUANTITY_MEMORY] = 0.25};

/* Amdahl's law is believed once it has a residual to show, and explains this share of the
 * variance. It and the trend are fitted in turn, each with the other's effect taken out. */
#define AMDAHL_MIN_RUNS 3
#define AMDAHL_MIN_EXPLAINED 0.9
#define AMDAHL_ROUNDS 4
/* Requests must spread by about a quarter before they are believed to say much. */
#define REQUEST_RIDGE 0.05

#define FOREACH_HEARD(run, lesson)                                                                 \
    for (const struct lesson_run *(run) = (lesson)->runs;                                          \
         (run) < (lesson)->runs + (lesson)->count; (run)++)                                        \
        if (!(run)->muted)

static struct move move_to(const struct place *reference, const struct series *series,
                           const struct lesson *lesson, const struct lesson_run *run) {
    struct place from = series_place(series, run->setting);
    return series_move(series, lesson->quantity, run->sample, &from, reference);
}

static void fit_trend(struct series *series, const struct lesson *lesson, bool may_bend) {
    struct trend_point points[TREND_MAX_POINTS];
    size_t count = 0;

    series->trend = (struct trend){0};

    const struct place reference = series_place(series, series->reference);
    FOREACH_HEARD (run, lesson) {
        double load = series_load(series, &run->setting);
        if (!known(load))
            continue;

        struct move move = move_to(&reference, series, lesson, run);
        double value = run->value * move.node * move.cores;
        size_t i = count++;
        for (; i > 0 && points[i - 1].size > load; i--)
            points[i] = points[i - 1];
        points[i] = (struct trend_point){load, log(load), value, log(value), run->weight};
    }
    series->trend = trend_fit(points, count, prior_exponent[lesson->quantity], may_bend);
}

/* Returns the share of the variance that the law explains. */
static double fit_amdahl(struct series *series, const struct lesson *lesson) {
    const struct place reference = series_place(series, series->reference);
    struct weighted_fit sums = {0};
    const struct fit *fit = &sums.fit;

    FOREACH_HEARD (run, lesson)
        if (known(run->setting.usable_cores)) {
            struct move move = move_to(&reference, series, lesson, run);
            weighted_fit_add(&sums, 1 / run->setting.usable_cores,
                             run->value * move.size * move.node, run->weight);
        }

    series->parallel_share = 0;
    if (fit->count < AMDAHL_MIN_RUNS || !(fit_slope(fit) > 0))
        return 0;

    double parallel_s = fit_slope(fit), serial_s = fmax(0, fit_at(fit, parallel_s, 0));
    series->parallel_share = parallel_s / (parallel_s + serial_s);
    return 1 - fit_residual_variance(fit) / fit->variance_y;
}

static void fit_trend_and_cores(struct series *series, const struct lesson *lesson, bool may_bend) {
    double explained = 0;

    for (int round = 0; round < AMDAHL_ROUNDS; round++) {
        fit_trend(series, lesson, false);
        explained = fit_amdahl(series, lesson);
        if (series->trend.form == TREND_NONE)
            break;
    }
    if (!(explained >= AMDAHL_MIN_EXPLAINED))
        series->parallel_share = 0;
    fit_trend(series, lesson, may_bend);
    if (series->trend.form == TREND_NONE)
        return;

    /* Amdahl's serial part grows with size. One that does not makes time a law of size per core. */
    double share_to_beat = series->parallel_share > 0 ? 1 : 1 - AMDAHL_MIN_EXPLAINED;
    struct series other = *series;
    other.per_core = true;
    fit_trend(&other, lesson, false);
    if (other.trend.form != TREND_NONE && other.trend.error < share_to_beat * series->trend.error)
        *series = other;
}

static void fit_request(struct series *series, const struct lesson *lesson) {
    struct weighted_fit logs = {0};

    FOREACH_HEARD (run, lesson)
        if (known(run->setting.requested_s))
            weighted_fit_add(&logs, log(run->setting.requested_s), log(run->value), run->weight);
    series->request_exponent = clamp(fit_ridge_slope(&logs.fit, REQUEST_RIDGE, 0), 0, 1);
}

static void find_residuals(struct series *series, struct lesson *lesson) {
    const struct place reference = series_place(series, series->reference);
    double sum = 0, weight = 0;

    for (struct lesson_run *run = lesson->runs; run < lesson->runs + lesson->count; run++) {
        struct place from = series_place(series, run->setting);
        struct move move = series_move(series, lesson->quantity, run->sample, &from, &reference);

        run->laws = from.laws;
        run->residual = log(run->value * move_factor(&move));
    }
    FOREACH_HEARD (run, lesson) {
        sum += run->weight * run->residual;
        weight += run->weight;
    }
    series->log_level = sum / weight;
    for (size_t i = 0; i < lesson->count; i++)
        lesson->runs[i].residual -= series->log_level;
}

static bool cores_vary(const struct series *series, const struct lesson *lesson) {
    FOREACH_HEARD (run, lesson)
        if (islessgreater(run->setting.usable_cores, series->reference.usable_cores))
            return true;
    return false;
}

void laws_fit(struct series *series, struct lesson *lesson, bool may_bend) {
    bool is_time = lesson->quantity == QUANTITY_TIME;

    series->trend = (struct trend){0};
    series->per_core = false;
    series->parallel_share = series->request_exponent = 0;

    if (is_time && cores_vary(series, lesson))
        fit_trend_and_cores(series, lesson, may_bend);
    else
        fit_trend(series, lesson, may_bend);
    if (is_time)
        fit_request(series, lesson);
    find_residuals(series, lesson);
}
