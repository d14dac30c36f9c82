/* Judges what would have been predicted for a run once it has ended, to calibrate the bounds and to
 * train the network. */
#include "common/predictor/calibration.h"
#include "common/predictor/site-training.h"

static struct judgement judgement_of_sample(const struct sample *sample, enum quantity quantity) {
    return (struct judgement){
        .quantity = quantity,
        .request = sample_request(sample, quantity),
        .truth = sample_truth(sample, quantity),
        .duration_s = sample_duration_s(sample),
        .cut_short = sample_is_cut_short(sample, quantity),
    };
}

/* Most sites ask at one confidence only. Each run is also judged at one other, picked by its id,
 * which in time draws the whole curve. */
static double other_confidence(const struct sample *sample) {
    return coverage_levels[sample->id_key % COVERAGE_LEVELS];
}

static void calibrate(struct predictor *predictor, struct task *task, struct user *user,
                      struct puller puller, const struct judgement *issued,
                      const struct estimate *estimate) {
    enum quantity quantity = issued->quantity;

    /* At a confidence of 0.5 calibration has no effect, so misses there say nothing about it. */
    if (issued->confidence <= 0.5 || !known(issued->bound))
        return;

    bool missed =
        issued->truth > issued->bound || (issued->cut_short && issued->truth == issued->bound);
    /* Where the request cut the bound short, wider bounds for other tasks would mend nothing. */
    bool capped = estimate->uncapped_bound > issued->request && issued->bound == issued->request;

    double *own = &learned_of(task)->calibration[quantity];
    *own = calibration_of_task(*own, issued->confidence, missed);
    if (!task->has_untrusted)
        calibrate_site(predictor, quantity, puller,
                       user ? &learned_of_user(user)->calibration[quantity] : NULL,
                       issued->confidence, missed && !capped);
}

static size_t count_later_runs(const struct ring *ring, double submitted_at) {
    size_t count = 0;

    while (count < ring->count && ring->samples[ring->count - 1 - count]->at > submitted_at)
        count++;
    return count;
}

/* After many more runs, the rings no longer show what was known when the job was submitted. It is
 * then judged on what they have now, and not trained on: the network would learn from hindsight. */
static bool evidence_is_intact(const struct evidence *evidence, double submitted_at) {
    const struct ring *ring = evidence->user ? &evidence->user->ring : &evidence->task->ring;

    return count_later_runs(ring, submitted_at) <= MOST_LATER_RUNS;
}

struct evaluation predictor_evaluate(struct predictor *predictor, struct task *task,
                                     struct user *user, enum quantity quantity,
                                     const struct sample *sample, const struct run *run,
                                     struct puller puller) {
    /* Runs that an ordinary user reported must not move what all share. */
    bool is_tainted = user && user->untrusted_tasks > 0 && !task->has_untrusted;
    if (is_tainted)
        user = NULL;

    struct evidence evidence = {predictor, task, user, .user_is_assumed = !run->user};
    struct job job = job_of_sample(sample);
    struct judgement issued = judgement_of_sample(sample, quantity);
    struct forecast forecast;

    learned_prefetch(task);

    bool is_intact = evidence_is_intact(&evidence, job.submitted_at);
    if (!is_intact)
        job.known_until = job.submitted_at = UNKNOWN;
    forecast_make(&forecast, &evidence, quantity, &job, UNKNOWN);
    issued.confidence = known_or(run->confidence, DEFAULT_CONFIDENCE);

    struct estimate estimate = forecast_estimate(&forecast, issued.confidence);
    issued.point = estimate.point;
    issued.bound = run->issued_bound[quantity] > 0 ? run->issued_bound[quantity] : estimate.bound;
    calibrate(predictor, task, user, puller, &issued, &estimate);
    if (forecast.neighbours.count > 0 && !task->has_untrusted && !is_tainted && is_intact)
        site_training_offer(predictor, &forecast, outcome_seen_in(&issued), puller);

    struct evaluation evaluation = {issued, issued};
    evaluation.other.confidence = other_confidence(sample);
    evaluation.other.bound =
        forecast_at_other_confidence(&forecast, estimate, evaluation.other.confidence).bound;
    return evaluation;
}
