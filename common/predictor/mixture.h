/* The predicted distribution: a mixture of logistic components on the logarithm of the quantity.
 *
 * A neighbour has a narrow component, for a job that is just like it, and a wide one, for a job
 * that is only of its order. Four more are placed by the job's request. */
#pragma once

#include "common/predictor/network.h"

/* For a running job that has outlasted some neighbours. */
#define OVERRUN_COMPONENTS 4
#define MAX_COMPONENTS (2 * MAX_NEIGHBOURS + JOB_COMPONENTS + OVERRUN_COMPONENTS)

static_assert(JOB_COMPONENTS + OVERRUN_COMPONENTS == MOST_LANES, "they need no padding");

/* The narrow components, the wide ones, the job's, and the overruns. Padding has no weight. */
struct mixture {
    size_t n_narrow, count;                       /* padded */
    FLOATS(MAX_COMPONENTS) weight, centre, width; /* the weights add up to 1 */
    FLOATS(MAX_NEIGHBOURS) request_power, wide_shift;
    float floor; /* what is below it has been ruled out; -INFINITY at first */
};

void mixture_of(struct mixture *mixture, const struct features *features,
                const struct outputs *outputs);

/* For a job that has run for that long. Returns whether it has outlasted every neighbour. */
bool mixture_rule_out_below(struct mixture *mixture, size_t neighbours, float floor);

/* The probability of a value up to that. */
float mixture_share_below(const struct mixture *mixture, float value);
/* The same, by the narrow components alone. */
float mixture_narrow_share_below(const struct mixture *mixture, float value);

/* The value with that logit of the probability below it. */
float mixture_quantile(const struct mixture *mixture, float logit);

/* The component whose centre has the best expected accuracy, which is the smaller over the larger.
 * Centres count as at most `cap`. */
size_t mixture_mode(const struct mixture *mixture, float cap);

/* What a run showed. One that was cut short needed more. */
struct outcome_seen {
    float value;
    bool was_cut_short;
};

/* A memory limit caps no bound, so a run that reached it counts as having needed the allowance. */
static inline struct outcome_seen outcome_seen_in(const struct judgement *judgement) {
    bool is_raised = judgement->cut_short && quantities[judgement->quantity].is_peak;

    return (struct outcome_seen){
        (float)log(judgement->truth * (is_raised ? CUT_SHORT_ALLOWANCE : 1)),
        judgement->cut_short && !is_raised};
}

/* The gradient of the loss in the outputs, times `weight`. Returns the negative log-likelihood. */
float mixture_find_slopes(const struct mixture *mixture, const struct features *features,
                          struct outcome_seen seen, float weight, struct outputs *slopes);
