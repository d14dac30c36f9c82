/* When a running job will end, from its elapsed time and from its steps so far. */
#include "common/predictor/learned.h"
#include "common/predictor/weighted-values.h"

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

/* Adds the remaining time if the job takes `scale` times the earlier run's steps, spread alike. */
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
    double spread = trust * PACE_SPREAD_PER_CHANGE * fmin(fabs(change), 1) +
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
        double likeness = (same_figure(run.cores, asked->cores) ? 1 : PACE_OTHER_CORES_WEIGHT) /
                          (1 + PACE_SIZE_DISTANCE * distance * distance);
        double weight = likeness / (1 + PACE_AGEING * newer);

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

struct remaining_time predictor_remaining_time(const struct evidence *evidence,
                                               const struct question *question,
                                               const struct progress *so_far) {
    struct run_context asked = run_context_of(&question->job_request, question->class);
    double confidence = question->confidence, elapsed_s = question->elapsed_s;
    struct comparison comparison = {so_far, predictor_estimate_time(evidence, question)};
    struct estimate total = comparison.prior;
    struct remaining_time remaining = {known(total.point) ? REMAINING_ELAPSED : REMAINING_NONE,
                                       .share_done = UNKNOWN};
    size_t runs = 0;

    if (evidence->task && known(total.point) && progress_total(so_far) > 0)
        runs = compare_runs(&comparison, &evidence->task->ring, &asked);

    if (comparison.remaining.count > 0) {
        double few = PACE_SPREAD_FEW_RUNS / (double)runs,
               reach = log(confidence / (1 - confidence));
        double spread = sqrt(PACE_SPREAD_FLOOR * PACE_SPREAD_FLOOR + few * few +
                             comparison.variance / comparison.weight);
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
