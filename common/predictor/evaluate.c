#include "common/predictor/evaluate.h"

#include "common/predictor/calibration.h"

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

static void trace_curve(struct coverage_curve *curve, const struct judgement *issued,
                        double confidence, double bound) {
    struct judgement other = *issued;

    other.confidence = confidence;
    other.bound = bound;
    coverage_curve_add(curve, issued);
    if (other.confidence != issued->confidence)
        coverage_curve_add(curve, &other);
}

/* `site_calibration` is NULL if the run must not move it. */
static void calibrate(double *site_calibration, struct task *task, const struct judgement *issued,
                      const struct estimate *estimate) {
    enum quantity quantity = issued->quantity;

    /* At even odds caution has no effect, so misses there say nothing about it. */
    if (issued->confidence <= 0.5 || !known(issued->bound))
        return;

    bool missed =
        issued->truth > issued->bound || (issued->cut_short && issued->truth == issued->bound);
    /* Where the request cut the bound short, wider bounds for other tasks would mend nothing. */
    bool capped = estimate->passes_request && issued->bound >= issued->request;

    task->calibration[quantity] =
        calibration_of_task(task->calibration[quantity], issued->confidence, missed);
    if (site_calibration)
        *site_calibration =
            calibration_of_site(*site_calibration, quantity, issued->confidence, missed && !capped);
}

static void evaluate(struct model *model, struct task *task, struct user *user,
                     struct judgement issued, const struct sample *sample, const struct run *run) {
    enum quantity quantity = issued.quantity;

    /* Through its votes, what an ordinary user has reported would move what all share. */
    if (user && user->untrusted_tasks > 0 && !task->has_untrusted)
        user = NULL;

    struct evidence evidence = {task, user, model->site_calibration};
    struct run_context context = sample_context(sample);
    double confidences[] = {known_or(run->confidence, DEFAULT_CONFIDENCE),
                            other_confidence(sample)};
    struct estimate estimates[2], *estimate = &estimates[0];

    task_prefetch(task);
    estimate_twice(&evidence, quantity, &context, confidences, estimates);

    issued.point = estimate->point;
    issued.bound = run->issued_bound[quantity] > 0 ? run->issued_bound[quantity] : estimate->bound;
    issued.confidence = confidences[0];

    bool is_shared = !task->has_untrusted;
    struct scoreboard *board = is_shared ? &model->scoreboards[quantity] : NULL;
    scoreboard_add(board, task->cards[quantity], &issued, model_last_two(model, run, quantity));
    if (board)
        trace_curve(&board->curve, &issued, confidences[1], estimates[1].bound);
    calibrate(is_shared ? &model->site_calibration[quantity] : NULL, task, &issued, estimate);
    if (user)
        user_judge_guesses(user, quantity, estimate->by_other_tasks, issued.request, issued.truth);
}

void evaluate_run(struct model *model, struct task *task, struct user *user, enum quantity quantity,
                  const struct sample *sample, const struct run *run) {
    evaluate(model, task, user, judgement_of_sample(sample, quantity), sample, run);
}

void evaluate_late_memory(struct model *model, struct task *task, struct user *user,
                          struct sample *sample, const struct run *run) {
    struct judgement issued = judgement_of_sample(sample, QUANTITY_MEMORY);
    double memory = sample->value[QUANTITY_MEMORY];

    /* The run must not vote on the bound that it is judged against. */
    sample->value[QUANTITY_MEMORY] = UNKNOWN;
    evaluate(model, task, user, issued, sample, run);
    sample->value[QUANTITY_MEMORY] = memory;
}
