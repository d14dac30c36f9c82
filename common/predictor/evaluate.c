/* Judges what was predicted for a run once it has ended, to calibrate the bounds and to learn whose
 * requests are worth following. */
#include "common/predictor/calibration.h"
#include "common/predictor/estimate.h"

static struct judgement judgement_of_sample(const struct sample *sample, enum quantity quantity) {
    return (struct judgement){
        .quantity = quantity,
        .request = sample_request(sample, quantity),
        .truth = sample_measurement(sample, quantity),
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
    bool capped = estimate->passes_request && issued->bound >= issued->request;

    double *own = &learned_of(task)->calibration[quantity];
    *own = calibration_of_task(*own, issued->confidence, missed);
    if (!task->has_untrusted)
        calibrate_site(predictor, quantity, puller,
                       user ? &learned_of_user(user)->calibration[quantity] : NULL,
                       issued->confidence, missed && !capped);
}

static double accuracy(double guess, double truth) {
    return fmin(guess, truth) / fmax(guess, truth);
}

/* For the first run of a name: was the request or were the user's other tasks nearer? */
static void compare_guesses(struct user *user, const struct judgement *issued,
                            double by_other_tasks) {
    if (by_other_tasks > 0 && issued->request > 0 && issued->truth > 0)
        weighted_average_add(&learned_of_user(user)->advantage[issued->quantity],
                             accuracy(by_other_tasks, issued->truth) -
                                 accuracy(issued->request, issued->truth),
                             ADVANTAGE_WEIGHT_PERCENT);
}

struct evaluation predictor_evaluate(struct predictor *predictor, struct task *task,
                                     struct user *user, enum quantity quantity,
                                     const struct sample *sample, const struct run *run,
                                     struct puller puller) {
    /* Runs that an ordinary user reported must not move what all share. */
    if (user && user->untrusted_tasks > 0 && !task->has_untrusted)
        user = NULL;

    struct evidence evidence = {predictor, task, user};
    struct run_context context = sample_context(sample);
    double confidences[] = {known_or(run->confidence, DEFAULT_CONFIDENCE),
                            other_confidence(sample)};
    struct judgement issued = judgement_of_sample(sample, quantity);
    struct estimate estimates[2], *estimate = &estimates[0];

    learned_prefetch(task);
    estimate_twice(&evidence, quantity, &context, confidences, estimates);

    issued.point = estimate->point;
    issued.bound = run->issued_bound[quantity] > 0 ? run->issued_bound[quantity] : estimate->bound;
    issued.confidence = confidences[0];
    calibrate(predictor, task, user, puller, &issued, estimate);
    if (user)
        compare_guesses(user, &issued, estimate->by_other_tasks);

    struct evaluation evaluation = {issued, issued};
    evaluation.other.confidence = confidences[1];
    evaluation.other.bound = estimates[1].bound;
    return evaluation;
}
