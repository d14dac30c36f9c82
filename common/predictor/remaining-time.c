#include "common/predictor/remaining-time.h"

#include "common/predictor/weighted-values.h"

/* With fewer steps a job is not iterative, and each may be most of its time. */
#define MIN_STEPS 16
/* Pace is measured from this share of the steps so far, past any start-up. */
#define PACE_FROM (1.0 / 3)
/* A pace measured over this share of a run is trusted as much as the prediction before it began. */
#define HALF_TRUST_SHARE 0.04

/* An earlier run weighs less for its distance in log size, for other cores and for its age. */
#define SIZE_DISTANCE 20.0
#define OTHER_CORES_WEIGHT 0.25
#define AGEING 0.25
/* Pulls the power of size that steps follow to 0, which is a fixed number of iterations. Until
 * sizes have varied, the chance that size counts iterations gets a light vote. */
#define EXPONENT_RIDGE 1e-4
#define PROPORTIONAL_WEIGHT 0.25

/* The spread of ln(remaining time): a floor, more for few runs, and a part of the change of pace
 * that the job has shown so far. */
#define SPREAD_FLOOR 0.04
#define SPREAD_FEW_RUNS 0.07
#define SPREAD_PER_CHANGE 0.5

struct comparison {
    const struct progress *so_far;
    struct estimate prior;
    struct weighted_values remaining;
    double weight, share_done, variance; /* the last two as weighted sums */
};

static bool is_comparable(const struct sample *sample) {
    return sample_progress(sample) && progress_total(sample_progress(sample)) >= MIN_STEPS &&
           known(sample->value[QUANTITY_TIME]) && !sample_is_cut_short(sample, QUANTITY_TIME);
}

/* UNKNOWN until sizes have varied. */
static double steps_exponent(const struct ring *ring) {
    struct fit fit = {0};

    for (size_t i = 0; i < ring->count; i++)
        if (is_comparable(ring->samples[i]) && ring->samples[i]->size > 0)
            fit_add(&fit, log(ring->samples[i]->size),
                    log(progress_total(sample_progress(ring->samples[i]))), fit_next_gain(&fit, 0));
    return fit.variance_x > EXPONENT_RIDGE ? fit_ridge_slope(&fit, EXPONENT_RIDGE, 0) : UNKNOWN;
}

/* How long the whole job would take at its pace between two shares of its steps so far. */
static double length_at_pace(const struct progress *so_far, const struct progress *earlier,
                             double scale, double from, double to) {
    double steps = progress_total(so_far);
    double until = to < 1 ? progress_share_at(so_far, to * steps) : 1;

    return so_far->span_s * (until - progress_share_at(so_far, from * steps)) /
           (progress_share_at(earlier, to * steps / scale) -
            progress_share_at(earlier, from * steps / scale));
}

/* Votes as if the job will take `scale` times the steps of the earlier run, in the same rhythm. */
static void compare(struct comparison *comparison, const struct progress *earlier, double scale,
                    double weight) {
    const struct progress *so_far = comparison->so_far;
    const double middle = (PACE_FROM + 1) / 2;
    double steps = progress_total(so_far) / scale;

    if (steps >= progress_total(earlier))
        return;

    double share = progress_share_at(earlier, steps);
    double seen = (share - progress_share_at(earlier, PACE_FROM * steps)) / HALF_TRUST_SHARE;
    double trust = seen * seen / (seen * seen + 1);
    double length_s = pow(length_at_pace(so_far, earlier, scale, PACE_FROM, 1), trust) *
                      pow(comparison->prior.point, 1 - trust);
    double change = log(length_at_pace(so_far, earlier, scale, middle, 1) /
                        length_at_pace(so_far, earlier, scale, PACE_FROM, middle));
    double spread = trust * SPREAD_PER_CHANGE * fmin(fabs(change), 1) +
                    (1 - trust) * log(comparison->prior.bound / comparison->prior.point);
    size_t items = comparison->remaining.count;

    weighted_values_add(&comparison->remaining, length_s * (1 - share), weight);
    if (comparison->remaining.count > items) {
        comparison->weight += weight;
        comparison->share_done += weight * steps / progress_total(earlier);
        comparison->variance += weight * spread * spread;
    }
}

/* Returns how many runs were compared. */
static size_t compare_runs(struct comparison *comparison, const struct ring *ring,
                           const struct run_context *asked) {
    double exponent = steps_exponent(ring), newer = 0;
    size_t runs = 0;

    for (size_t i = ring->count; i-- > 0 && runs < MAX_WEIGHTED_VALUES / 2;) {
        if (!is_comparable(ring->samples[i]))
            continue;

        struct run_context run = sample_context(ring->samples[i]);
        double distance = known_or(log(asked->size / run.size), 0);
        double likeness = (same_figure(run.cores, asked->cores) ? 1 : OTHER_CORES_WEIGHT) /
                          (1 + SIZE_DISTANCE * distance * distance);
        double weight = likeness / (1 + AGEING * newer);

        compare(comparison, sample_progress(ring->samples[i]),
                exp(known_or(exponent, 0) * distance), weight);
        if (!known(exponent) && distance != 0)
            compare(comparison, sample_progress(ring->samples[i]), exp(distance),
                    PROPORTIONAL_WEIGHT * weight);
        newer += likeness;
        runs++;
    }
    return runs;
}

struct remaining_time model_remaining_time(const struct model *model,
                                           const struct question *question,
                                           const struct progress *so_far) {
    struct evidence evidence = model_evidence(model, question->task, question->user);
    struct run_context asked = run_context_of(&question->job_request, question->class);
    double confidence = question->confidence, elapsed_s = question->elapsed_s;
    struct comparison comparison = {
        so_far, estimate_quantity(&evidence, QUANTITY_TIME, &asked, confidence, elapsed_s)};
    struct estimate total = comparison.prior;
    struct remaining_time remaining = {known(total.point) ? REMAINING_ELAPSED : REMAINING_NONE,
                                       .share_done = UNKNOWN};
    size_t runs = 0;

    if (evidence.task && known(total.point) && progress_total(so_far) > 0)
        runs = compare_runs(&comparison, &evidence.task->ring, &asked);

    if (comparison.remaining.count > 0) {
        double few = SPREAD_FEW_RUNS / (double)runs, reach = log(confidence / (1 - confidence));
        double spread =
            sqrt(SPREAD_FLOOR * SPREAD_FLOOR + few * few + comparison.variance / comparison.weight);
        double cap_s = asked.requested_s > elapsed_s ? asked.requested_s : INFINITY;

        remaining.basis = REMAINING_PROGRESS;
        remaining.share_done = comparison.share_done / comparison.weight;
        total.point = fmin(cap_s, so_far->span_s + weighted_values_point(&comparison.remaining));
        total.bound = fmin(cap_s, so_far->span_s +
                                      weighted_values_quantile(&comparison.remaining, confidence) *
                                          exp(reach * spread));
    }

    remaining.remaining_s = clamp(total.point - elapsed_s, 0, INFINITY);
    remaining.remaining_bound_s = clamp(total.bound - elapsed_s, remaining.remaining_s, INFINITY);
    return remaining;
}
