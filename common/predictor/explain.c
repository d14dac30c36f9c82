/* What lies behind an estimate: the runs with their shares of the weight, and the distribution.
 * It makes the same forecast as the prediction did, and only reads it. */
#include <assert.h>

#include "common/predictor/estimate.h"

/* The steps cover this much of the distribution, with the rest split between the two ends. */
#define COVERED_SHARE 0.9
#define STEPS_IN_RANGE 10
#define STEPS_BEYOND 2
/* Runs that agree exactly would give steps too fine to print. On the logarithm. */
#define LEAST_STEP 0.02

/* Its weight, less the part that a running job has ruled out. */
static double weight_left(const struct mixture *mixture, size_t component) {
    double above = (mixture->centre.at[component] - mixture->floor) / mixture->width.at[component];

    return mixture->weight.at[component] > 0 ? mixture->weight.at[component] / (1 + exp(-above))
                                             : 0;
}

static double weight_left_in(const struct mixture *mixture, size_t from, size_t to) {
    double sum = 0;

    for (size_t component = from; component < to; component++)
        sum += weight_left(mixture, component);
    return sum;
}

static void insert_by_share(struct explanation *explanation, struct weighed_run run) {
    struct weighed_run *place = &explanation->runs[explanation->n_runs++];

    for (; place > explanation->runs && place[-1].share < run.share; place--)
        *place = place[-1];
    *place = run;
}

static void share_out(const struct forecast *forecast, struct explanation *explanation) {
    static_assert(MAX_NEIGHBOURS <= MAX_WEIGHED_RUNS, "an explanation has room for every run");
    const struct mixture *mixture = &forecast->mixture;
    size_t wide = mixture->n_narrow, job = 2 * wide;
    size_t overruns = job + JOB_COMPONENTS, end = mixture->count;
    double total = weight_left_in(mixture, 0, end);

    for (size_t i = 0; i < forecast->neighbours.count; i++) {
        struct weighed_run run = {
            .sample = forecast->neighbours.items[i].sample,
            .moved = forecast_value_of(forecast, i),
            .share = (weight_left(mixture, i) + weight_left(mixture, wide + i)) / total,
        };

        insert_by_share(explanation, run);
    }
    explanation->request_share = weight_left_in(mixture, job, overruns) / total;
    explanation->overrun_share = weight_left_in(mixture, overruns, end) / total;
}

/* The inverse of forecast_quantile(), by bisection on the logit. */
static double calibrated_share_below(const struct forecast *forecast, double value) {
    double margin = cheap_margin[forecast->neighbours.quantity], low = -30, high = 30;

    while (high - low > 1e-4) {
        double logit = (low + high) / 2;
        float before_margin = (float)(log(value) - greater(logit, 0) * margin);

        if (mixture_share_below(&forecast->mixture, before_margin) > 1 / (1 + exp(-logit)))
            low = logit;
        else
            high = logit;
    }
    return 1 / (1 + exp(-high / forecast->calibration));
}

/* Only if the value lies beyond the steps so far. */
static void add_step(const struct forecast *forecast, double value, double cap,
                     struct explanation *explanation) {
    size_t count = explanation->n_steps;
    double last = count > 0 ? explanation->steps[count - 1].up_to : forecast->elapsed_s;

    if (value > known_or(last, 0) && isfinite(value) && count < MAX_DISTRIBUTION_STEPS)
        explanation->steps[explanation->n_steps++] = (struct distribution_step){
            value, value >= cap ? 1 : calibrated_share_below(forecast, value)};
}

/* The steps are counted from the bound, so that one of them ends there. None is placed by a single
 * run, whose figure the asker may have no right to see. */
static void trace_distribution(const struct forecast *forecast, const struct estimate *estimate,
                               double limit, struct explanation *explanation) {
    const struct neighbours *neighbours = &forecast->neighbours;
    double request = run_context_request(&neighbours->job->context, neighbours->quantity);
    double cap = forecast_cap(forecast, estimate), tail = (1 - COVERED_SHARE) / 2;
    double low = lesser(forecast_quantile(forecast, tail), estimate->point);
    double high = lesser(greater(forecast_quantile(forecast, 1 - tail), estimate->bound), cap);
    double step = greater(log(high / low) / STEPS_IN_RANGE, LEAST_STEP);
    double first = round(log(low / estimate->bound) / step);
    double last = round(log(high / estimate->bound) / step) + STEPS_BEYOND;

    for (int i = 0; i < MAX_DISTRIBUTION_STEPS && first + i <= last; i++)
        add_step(forecast, lesser(estimate->bound * exp((first + i) * step), cap), cap,
                 explanation);
    add_step(forecast, lesser(limit, request), cap, explanation);
    add_step(forecast, greater(limit, request), cap, explanation);
}

void predictor_explain(const struct evidence *evidence, const struct question *question,
                       const struct prediction *prediction, enum quantity quantity,
                       struct explanation *explanation) {
    CLEANUP(task_name_unrefp) struct task_name *name = question_name(evidence->task, question);
    struct job job = job_of_question(evidence->task, name, question);
    struct forecast forecast;

    *explanation = (struct explanation){0};
    forecast_make(&forecast, evidence, quantity, &job, question->elapsed_s);
    if (forecast.neighbours.count == 0)
        return;

    share_out(&forecast, explanation);
    trace_distribution(&forecast, &prediction->estimates[quantity], prediction->limits[quantity],
                       explanation);
}
