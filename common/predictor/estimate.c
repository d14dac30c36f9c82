#include "common/predictor/estimate.h"

#include "common/predictor/calibration.h"
#include "common/predictor/neighbours.h"

/* The constants were tuned on public traces; none is in seconds or bytes. */

/* The user's other tasks are heard until the task has this many runs of its own. */
#define USER_HEARD_BELOW_RUNS 8
/* Any job may run into its request, so that has a vote on the bound. */
#define REQUEST_WEIGHT 0.05

/* Votes that a running job has outlived come back, much lighter, as a short and a long overrun. */
#define SHORT_OVERRUN 1.3
#define SHORT_OVERRUN_WEIGHT (1.0 / 50)
#define LONG_OVERRUN 3.0
#define LONG_OVERRUN_WEIGHT (1.0 / 200)

/* The margin on the bound is a spread of the logarithm, and each doubt adds to its variance. */
#define SPREAD_FLOOR 0.01
#define SPREAD_CORES 0.2
#define VARIANCE_ONE_CLASS 0.002
#define VARIANCE_SEVERAL_CLASSES 0.0003
/* Beyond this, runs are of several kinds rather than noisy, and their votes show that. */
#define MAX_NOISE 0.3

/* Memory repeats itself far more closely than time, and every spare byte is held throughout. */
static const struct margin {
    double one_run;       /* a spread, which falls with more runs */
    double unsure_noise;  /* times the noise, while few residuals show how large that is */
    double size;          /* for distance in size */
    double size_untested; /* the same while the trend meets its one or two runs by construction */
} margins[N_QUANTITIES] = {
    [QUANTITY_TIME] = {.one_run = 0.07, .unsure_noise = 4, .size = 0.04, .size_untested = 1},
    [QUANTITY_MEMORY] = {.one_run = 0.03, .size = 0.003, .size_untested = 0.003},
};

/* Returns whether the job has outlived every vote. */
static bool condition_on_elapsed(struct ballot *ballot, double elapsed_s) {
    double outlived = ballot_drop_up_to(ballot, elapsed_s);
    bool overdue = ballot->count == 0;

    ballot_add(ballot, SHORT_OVERRUN * elapsed_s, SHORT_OVERRUN_WEIGHT * outlived);
    ballot_add(ballot, LONG_OVERRUN * elapsed_s, LONG_OVERRUN_WEIGHT * outlived);
    return overdue;
}

/* The logarithm of the factor by which the question's cores lie outside those of the runs. */
static double cores_beyond(const struct poll *poll) {
    double cores = poll->setting->cores;
    double ratio = fmax(cores / poll->most_cores, poll->least_cores / cores);

    return ratio > 1 ? log(ratio) : 0;
}

static double margin_spread(const struct poll *poll, const struct series *series) {
    const struct margin *margin = &margins[poll->quantity];
    const struct poll_sums *sums = &poll->sums;
    double variance = square(SPREAD_FLOOR) + square(margin->one_run / fmax(1, (double)poll->runs));

    if (!isnormal(sums->squared_weight))
        return sqrt(variance);

    double unsure = 1 / (1 + series->freedom);
    double noise = fmin(square(MAX_NOISE), series->squares * unsure);
    double effective_votes = square(sums->weight) / sums->squared_weight;

    variance += noise * (1 / effective_votes + margin->unsure_noise * unsure);
    variance += (series->freedom > 0 ? margin->size : margin->size_untested) *
                log1p(sums->size_gap / sums->weight);
    variance += square(SPREAD_CORES * cores_beyond(poll));
    variance += (poll->several_classes ? VARIANCE_SEVERAL_CLASSES : VARIANCE_ONE_CLASS) *
                sums->other_class / sums->weight;
    return sqrt(variance);
}

/* `reach` is the confidence in logits, stretched by caution. */
static double read_bound(const struct poll *poll, double reach, double margin) {
    return fmax(ballot_quantile(&poll->ballot, 1 / (1 + exp(-reach))) * margin,
                poll->cut_short_vote);
}

/* Where noise is all that sets runs apart, the newest is no better a guide than the rest. This is
 * their geometric mean if they are log-normal, without a logarithm for each. */
static double steady_level(const struct poll *poll, const struct series *series) {
    /* Conversions from several classes differ by more than noise, so they must be a minority. */
    bool alike = !poll->several_classes || 2 * poll->unconverted_runs > poll->runs;

    return series->steady && poll->runs > 1 && alike ? sqrt(poll->sums.value / poll->sums.inverse)
                                                     : UNKNOWN;
}

static struct estimate read_poll(struct poll *poll, const struct series *series, double caution,
                                 double elapsed_s) {
    struct estimate estimate = {
        .point = UNKNOWN,
        .bound = UNKNOWN,
        .uncapped_bound = UNKNOWN,
        .by_other_tasks = UNKNOWN,
        .own_runs = poll->runs,
        .newest_was_cut_short = poll->cut_short_vote > 0,
    };
    double level = steady_level(poll, series);

    if (poll->ballot.count > 0 && elapsed_s >= poll->ballot.votes[0].value) {
        estimate.overdue = condition_on_elapsed(&poll->ballot, elapsed_s);
        level = UNKNOWN;
    }
    if (poll->ballot.count == 0)
        return estimate;

    double reach = caution * log(poll->confidence / (1 - poll->confidence));
    double margin = exp(reach * margin_spread(poll, series));
    double cap = poll->quantity == QUANTITY_TIME ? poll->setting->requested_s : UNKNOWN;
    bool capped = cap > known_or(elapsed_s, 0);

    estimate.uncapped_bound = read_bound(poll, reach, margin);
    if (capped) {
        ballot_lower_to(&poll->ballot, cap);
        ballot_add_split(&poll->ballot, cap, 0, REQUEST_WEIGHT * poll->best_nearness);
    }
    estimate.point = isnormal(level) ? level : ballot_point(&poll->ballot);
    estimate.bound =
        fmax(estimate.point, capped ? read_bound(poll, reach, margin) : estimate.uncapped_bound);
    if (capped) {
        estimate.passes_request = estimate.uncapped_bound > cap;
        estimate.point = fmin(estimate.point, cap);
        estimate.bound = fmin(estimate.bound, cap);
    }
    return estimate;
}

static bool trusts_request(const struct evidence *evidence, const struct poll *poll,
                           double elapsed_s) {
    return evidence->user &&
           setting_request(poll->setting, poll->quantity) > known_or(elapsed_s, 0) &&
           user_requests_are_better(evidence->user, poll->quantity);
}

static void hold_poll(struct poll *poll, const struct evidence *evidence, double elapsed_s) {
    if (evidence->task)
        poll_task(poll, evidence->task);
    if (evidence->user &&
        poll->runs < (trusts_request(evidence, poll, elapsed_s) ? 1 : USER_HEARD_BELOW_RUNS))
        poll_user(poll, &evidence->user->ring, evidence->task);
}

/* Uses the poll up. */
static struct estimate conclude(struct poll *poll, const struct evidence *evidence,
                                double elapsed_s) {
    static const struct series no_series;
    const struct task *task = evidence->task;
    enum quantity quantity = poll->quantity;
    double request = setting_request(poll->setting, poll->quantity);

    double caution = caution_total(evidence->site_caution[quantity],
                                   task && poll->runs > 0 ? task->caution[quantity] : 0);
    struct estimate estimate =
        read_poll(poll, task ? &task->series[quantity] : &no_series, caution, elapsed_s);
    if (poll->runs > 0)
        return estimate;

    if (trusts_request(evidence, poll, elapsed_s))
        return (struct estimate){request, request, request, .by_other_tasks = estimate.point};
    estimate.by_other_tasks = estimate.point;
    return estimate;
}

struct estimate estimate_quantity(const struct evidence *evidence, enum quantity quantity,
                                  const struct setting *setting, double confidence,
                                  double elapsed_s) {
    struct poll poll;

    if (quantity != QUANTITY_TIME)
        elapsed_s = UNKNOWN;
    poll_init(&poll, quantity, setting, confidence);
    hold_poll(&poll, evidence, elapsed_s);
    return conclude(&poll, evidence, elapsed_s);
}

void estimate_twice(const struct evidence *evidence, enum quantity quantity,
                    const struct setting *setting, const double confidences[static 2],
                    struct estimate estimates[static 2]) {
    struct poll first, second;

    poll_init(&first, quantity, setting, confidences[0]);
    hold_poll(&first, evidence, UNKNOWN);
    if (!poll_reuse(&second, &first, confidences[1]))
        hold_poll(&second, evidence, UNKNOWN);

    estimates[0] = conclude(&first, evidence, UNKNOWN);
    estimates[1] = conclude(&second, evidence, UNKNOWN);
}
