#include "common/predictor/estimate.h"

#include "common/predictor/calibration.h"
#include "common/predictor/neighbours.h"

/* Returns whether the job has run for longer than every value. */
static bool condition_on_elapsed(struct weighted_values *values, double elapsed_s) {
    double passed = weighted_values_drop_up_to(values, elapsed_s);
    bool overdue = values->count == 0;

    weighted_values_add(values, SHORT_OVERRUN * elapsed_s, SHORT_OVERRUN_WEIGHT * passed);
    weighted_values_add(values, LONG_OVERRUN * elapsed_s, LONG_OVERRUN_WEIGHT * passed);
    return overdue;
}

/* The logarithm of the factor by which the question's cores lie outside those of the runs. */
static double cores_beyond(const struct neighbours *neighbours) {
    double cores = neighbours->context->cores;
    double ratio = fmax(cores / neighbours->most_cores, neighbours->least_cores / cores);

    return ratio > 1 ? log(ratio) : 0;
}

static double margin_spread(const struct neighbours *neighbours, const struct series *series) {
    const struct margin *margin = &margins[neighbours->quantity];
    const struct neighbours_sums *sums = &neighbours->sums;
    double variance =
        square(SPREAD_FLOOR) + square(margin->one_run / fmax(1, (double)neighbours->runs));

    if (!isnormal(sums->squared_weight))
        return sqrt(variance);

    double unsure = 1 / (1 + series->freedom);
    double noise = fmin(square(MAX_NOISE), series->squares * unsure);
    double effective_runs = square(sums->weight) / sums->squared_weight;

    variance += noise * (1 / effective_runs + margin->unsure_noise * unsure);
    variance += (series->freedom > 0 ? margin->size : margin->size_untested) *
                log1p(sums->size_gap / sums->weight);
    variance += square(SPREAD_CORES * cores_beyond(neighbours));
    variance += (neighbours->several_classes ? VARIANCE_SEVERAL_CLASSES : VARIANCE_ONE_CLASS) *
                sums->other_class / sums->weight;
    return sqrt(variance);
}

/* `reach` is the confidence in logits, times the calibration. */
static double read_bound(const struct neighbours *neighbours, double reach, double margin) {
    return fmax(weighted_values_quantile(&neighbours->values, 1 / (1 + exp(-reach))) * margin,
                neighbours->cut_short_value);
}

/* Where noise is all that sets runs apart, the newest is no better a guide than the rest. This is
 * their geometric mean if they are log-normal, without a logarithm for each. */
static double steady_level(const struct neighbours *neighbours, const struct series *series) {
    /* Conversions from several classes differ by more than noise, so they must be a minority. */
    bool alike =
        !neighbours->several_classes || 2 * neighbours->unconverted_runs > neighbours->runs;

    return series->steady && neighbours->runs > 1 && alike
               ? sqrt(neighbours->sums.value / neighbours->sums.inverse)
               : UNKNOWN;
}

static struct estimate read_neighbours(struct neighbours *neighbours, const struct series *series,
                                       double calibration, double elapsed_s) {
    struct estimate estimate = {
        .point = UNKNOWN,
        .bound = UNKNOWN,
        .uncapped_bound = UNKNOWN,
        .by_other_tasks = UNKNOWN,
        .own_runs = neighbours->runs,
        .newest_was_cut_short = neighbours->cut_short_value > 0,
    };
    double level = steady_level(neighbours, series);

    if (neighbours->values.count > 0 && elapsed_s >= neighbours->values.items[0].value) {
        estimate.overdue = condition_on_elapsed(&neighbours->values, elapsed_s);
        level = UNKNOWN;
    }
    if (neighbours->values.count == 0)
        return estimate;

    double reach = calibration * log(neighbours->confidence / (1 - neighbours->confidence));
    double margin = exp(reach * margin_spread(neighbours, series));
    double cap = neighbours->quantity == QUANTITY_TIME ? neighbours->context->requested_s : UNKNOWN;
    bool capped = cap > known_or(elapsed_s, 0);

    estimate.uncapped_bound = read_bound(neighbours, reach, margin);
    if (capped) {
        weighted_values_lower_to(&neighbours->values, cap);
        weighted_values_add_split(&neighbours->values, cap, 0,
                                  REQUEST_WEIGHT * neighbours->best_nearness);
    }
    estimate.point = isnormal(level) ? level : weighted_values_point(&neighbours->values);
    estimate.bound = fmax(estimate.point,
                          capped ? read_bound(neighbours, reach, margin) : estimate.uncapped_bound);
    if (capped) {
        estimate.passes_request = estimate.uncapped_bound > cap;
        estimate.point = fmin(estimate.point, cap);
        estimate.bound = fmin(estimate.bound, cap);
    }
    return estimate;
}

/* False until there has been a comparison, since most requests are far too generous. */
static bool requests_are_better(const struct user *user, enum quantity quantity) {
    const struct weighted_average *advantage = &learned_of_user(user)->advantage[quantity];

    /* The request caps the other tasks' guess, so one that was far too high shows as a tie. */
    return advantage->count > 0 && advantage->value <= 0;
}

static bool trusts_request(const struct evidence *evidence, const struct neighbours *neighbours,
                           double elapsed_s) {
    return evidence->user &&
           run_context_request(neighbours->context, neighbours->quantity) >
               known_or(elapsed_s, 0) &&
           requests_are_better(evidence->user, neighbours->quantity);
}

static void find_neighbours(struct neighbours *neighbours, const struct evidence *evidence,
                            double elapsed_s) {
    if (evidence->task)
        neighbours_add_task(neighbours, evidence->task);
    if (evidence->user &&
        neighbours->runs <
            (trusts_request(evidence, neighbours, elapsed_s) ? 1 : USER_COUNTS_BELOW_RUNS))
        neighbours_add_user(neighbours, &evidence->user->ring, evidence->task);
}

/* It changes the neighbours' values, so they cannot be read again. */
static struct estimate conclude(struct neighbours *neighbours, const struct evidence *evidence,
                                double elapsed_s) {
    static const struct series no_series;
    const struct task *task = evidence->task;
    enum quantity quantity = neighbours->quantity;
    double request = run_context_request(neighbours->context, neighbours->quantity);

    double calibration = calibration_total(
        evidence->predictor->calibration[quantity],
        evidence->user ? learned_of_user(evidence->user)->calibration[quantity] : 0,
        task && neighbours->runs > 0 ? learned_of(task)->calibration[quantity] : 0);
    struct estimate estimate =
        read_neighbours(neighbours, task ? &learned_of(task)->series[quantity] : &no_series,
                        calibration, elapsed_s);
    if (neighbours->runs > 0)
        return estimate;

    if (trusts_request(evidence, neighbours, elapsed_s))
        return (struct estimate){request, request, request, .by_other_tasks = estimate.point};
    estimate.by_other_tasks = estimate.point;
    return estimate;
}

struct estimate estimate_quantity(const struct evidence *evidence, enum quantity quantity,
                                  const struct run_context *context, double confidence,
                                  double elapsed_s) {
    struct neighbours neighbours;

    if (quantity != QUANTITY_TIME)
        elapsed_s = UNKNOWN;
    neighbours_init(&neighbours, quantity, context, confidence);
    find_neighbours(&neighbours, evidence, elapsed_s);
    return conclude(&neighbours, evidence, elapsed_s);
}

void estimate_twice(const struct evidence *evidence, enum quantity quantity,
                    const struct run_context *context, const double confidences[static 2],
                    struct estimate estimates[static 2]) {
    struct neighbours first, second;

    neighbours_init(&first, quantity, context, confidences[0]);
    find_neighbours(&first, evidence, UNKNOWN);
    if (!neighbours_reuse(&second, &first, confidences[1]))
        find_neighbours(&second, evidence, UNKNOWN);

    estimates[0] = conclude(&first, evidence, UNKNOWN);
    estimates[1] = conclude(&second, evidence, UNKNOWN);
}

struct estimate predictor_estimate_time(const struct evidence *evidence,
                                        const struct question *question) {
    struct run_context context = run_context_of(&question->job_request, question->class);

    return estimate_quantity(evidence, QUANTITY_TIME, &context, question->confidence,
                             question->elapsed_s);
}
