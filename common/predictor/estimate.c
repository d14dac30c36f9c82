#include "common/predictor/estimate.h"

#include "common/predictor/calibration.h"
#include "common/predictor/site-training.h"

void forecast_make(struct forecast *forecast, const struct evidence *evidence,
                   enum quantity quantity, const struct job *job, double elapsed_s) {
    const struct neighbours *neighbours = &forecast->neighbours;
    struct outputs outputs;

    neighbours_find(&forecast->neighbours, evidence, quantity, job);
    if (neighbours->count == 0)
        return;

    features_of(&forecast->features, neighbours);
    network_run(site_network(evidence->predictor, quantity), &forecast->features, &forecast->hidden,
                &outputs);
    mixture_of(&forecast->mixture, &forecast->features, &outputs);

    forecast->elapsed_s = quantity == QUANTITY_TIME ? positive_or_unknown(elapsed_s) : UNKNOWN;
    forecast->is_overdue =
        known(forecast->elapsed_s) &&
        mixture_rule_out_below(&forecast->mixture, neighbours->count, (float)log(elapsed_s));
    forecast->calibration = calibration_total(
        quantity, evidence->predictor->calibration[quantity],
        neighbours->has_user && evidence->user
            ? learned_of_user(evidence->user)->calibration[quantity]
            : 0,
        neighbours->own_runs > 0 ? learned_of(evidence->task)->calibration[quantity] : 0);
}

/* In double precision, so that runs which agree give their exact value. */
double forecast_value_of(const struct forecast *forecast, size_t neighbour) {
    const struct neighbour *item = &forecast->neighbours.items[neighbour];

    return item->request_factor == 1
               ? item->value
               : item->value *
                     pow(item->request_factor, forecast->mixture.request_power.at[neighbour]);
}

/* UNKNOWN unless the job has a request that it can still keep to. */
static double request_of(const struct forecast *forecast) {
    const struct neighbours *neighbours = &forecast->neighbours;
    double request = run_context_request(&neighbours->job->context, neighbours->quantity);

    return request > known_or(forecast->elapsed_s, 0) ? request : UNKNOWN;
}

/* The mean of the narrow components around the mode. A mean of all would fall between a task's two
 * kinds of run. */
static double centre_of_cluster(const struct forecast *forecast, size_t mode, double cap) {
    const struct mixture *mixture = &forecast->mixture;
    double offset = 0, weight = 0;

    if (mode >= forecast->neighbours.count)
        return lesser(exp((double)mixture->centre.at[mode]), cap);

    double value = lesser(forecast_value_of(forecast, mode), cap);
    for (size_t i = 0; i < forecast->neighbours.count; i++)
        if (fabsf(mixture->centre.at[i] - mixture->centre.at[mode]) <= CLUSTER_REACH) {
            double share = mixture->weight.at[i];

            offset += share * (mixture->centre.at[i] - mixture->centre.at[mode]);
            weight += share;
        }
    return value == cap ? cap : lesser(value * exp(offset / weight), cap);
}

static double find_point(const struct forecast *forecast) {
    const struct neighbours *neighbours = &forecast->neighbours;
    double cap = neighbours->quantity == QUANTITY_TIME ? request_of(forecast) : UNKNOWN;
    size_t mode =
        mixture_mode(&forecast->mixture, known(cap) ? forecast->features.request : INFINITY);
    double point = centre_of_cluster(forecast, mode, cap), level = neighbours->steady_level;

    /* Where noise is all that sets runs apart, the newest is no better a guide than the rest. */
    bool is_steady = level < point * STEADY_RATIO && point < level * STEADY_RATIO &&
                     !(forecast->elapsed_s * STEADY_RATIO > level);
    return is_steady ? lesser(level, cap) : point;
}

double forecast_quantile(const struct forecast *forecast, double share) {
    double logit = forecast->calibration * log(share / (1 - share));

    return exp(mixture_quantile(&forecast->mixture, (float)logit) +
               greater(logit, 0) * cheap_margin[forecast->neighbours.quantity]);
}

double forecast_cap(const struct forecast *forecast, const struct estimate *estimate) {
    bool caps = forecast->neighbours.quantity == QUANTITY_TIME || !estimate->passes_request;

    return caps ? request_of(forecast) : UNKNOWN;
}

struct estimate forecast_at_other_confidence(const struct forecast *forecast,
                                             struct estimate estimate, double confidence) {
    const struct neighbours *neighbours = &forecast->neighbours;

    if (neighbours->count == 0)
        return estimate;

    double request = request_of(forecast);

    estimate.uncapped_bound = greater(forecast_quantile(forecast, confidence),
                                      greater(neighbours->cut_short_value, estimate.point));
    estimate.bound = estimate.uncapped_bound;

    /* Any job might reach its request, but it takes runs that did to warn of that. */
    estimate.passes_request =
        estimate.bound > request &&
        (neighbours->cut_short_value > request || estimate.point > request ||
         (neighbours->quantity == QUANTITY_MEMORY && neighbours->has_fewer_nodes) ||
         mixture_narrow_share_below(&forecast->mixture, forecast->features.request) < confidence);
    estimate.bound = lesser(estimate.bound, forecast_cap(forecast, &estimate));
    return estimate;
}

struct estimate forecast_estimate(const struct forecast *forecast, double confidence) {
    const struct neighbours *neighbours = &forecast->neighbours;
    struct estimate estimate = {.point = UNKNOWN, .bound = UNKNOWN, .uncapped_bound = UNKNOWN};

    if (neighbours->count == 0)
        return estimate;

    estimate.point = find_point(forecast);
    estimate.own_runs = neighbours->own_runs;
    estimate.newest_was_cut_short = neighbours->cut_short_value > 0;
    estimate.overdue = forecast->is_overdue;
    return forecast_at_other_confidence(forecast, estimate, confidence);
}

struct task_name *question_name(const struct task *task, const struct question *question) {
    return task ? task_name_ref(task->name) : task_name_new(question->task);
}

struct estimate predictor_estimate_time(const struct evidence *evidence,
                                        const struct question *question) {
    CLEANUP(task_name_unrefp) struct task_name *name = question_name(evidence->task, question);
    struct job job = job_of_question(evidence->task, name, question);
    struct forecast forecast;

    forecast_make(&forecast, evidence, QUANTITY_TIME, &job, question->elapsed_s);
    return forecast_estimate(&forecast, question->confidence);
}
