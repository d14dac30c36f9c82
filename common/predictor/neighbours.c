#include "common/predictor/neighbours.h"

#include <assert.h>
#include <string.h>

#include "common/history/user.h"

/* The constants were tuned on public traces. */

/* How fast newer runs of the same kind push a run aside. A peak of memory is worth remembering. */
static const double ageing[N_QUANTITIES] = {[QUANTITY_TIME] = 1.25, [QUANTITY_MEMORY] = 0.03};

/* A run is as distant as it has to be moved: by the trend, in size itself, between nodes, and for
 * being on another class at all. A noisy task listens to more distant runs. */
#define DISTANCE_TREND 700.0
#define DISTANCE_SIZE 30.0
#define DISTANCE_NODE 400.0
#define DISTANCE_OTHER_CLASS 3.0
#define NOISE_REACH 700.0

/* Another request or core count hints at another kind of job under the same name. For the point
 * that matters more the further it is. The bound keeps listening, since such jobs fail alike. */
#define OTHER_REQUEST_WEIGHT 0.14
#define OTHER_CORES_WEIGHT 0.45
#define MISMATCH_DISTANCE 0.4
#define MISMATCH_BOUND_WEIGHT 0.25
/* GPUs are matched, not modelled: another count is heard only when nothing else is. */
#define OTHER_GPUS_WEIGHT 0.001

/* Runs that were in the machine together share their luck, and say little of the next batch. */
#define SAME_BATCH_WEIGHT 0.15

/* A run that used its request is likelier to recur than one that died at the start. */
#define USED_REQUEST_BONUS 1.8

#define USER_WEIGHT 0.4

/* A run without a size cannot be moved to one, and would pass for the nearest of all. It is not
 * heard on a size once this many runs have one, since a single one may be the stray. */
#define ENOUGH_SIZED_RUNS 2

static_assert(BALLOT_MAX_VOTES >= 2 * TASK_RING_RUNS + USER_RING_RUNS + BALLOT_OTHER_VOTES,
              "room for every vote");

/* What has been heard so far of the runs that are newer than the one in hand. */
struct newer {
    double for_point, for_bound;
    double batch_began_at;
    const struct node_class *class;
};

/* For near figures this is the squared logarithm of their ratio, without the cost of one. */
static double gap(double a, double b) {
    return islessgreater(a, b) ? (a - b) / a * ((a - b) / b) : 0;
}

static double mismatch(double a, double b, double weight) {
    return same_figure(a, b) ? 1 : weight / (1 + MISMATCH_DISTANCE * gap(a, b));
}

static double gpu_match(const struct poll *poll, const struct sample *sample) {
    return islessgreater(poll->setting->gpus, sample_gpus(sample)) ? OTHER_GPUS_WEIGHT : 1;
}

static double match_for_point(const struct poll *poll, const struct setting *run) {
    const struct setting *asked = poll->setting;

    if (poll->quantity != QUANTITY_TIME)
        return 1;
    return mismatch(run->requested_s, asked->requested_s, OTHER_REQUEST_WEIGHT) *
           mismatch(run->cores, asked->cores, OTHER_CORES_WEIGHT);
}

/* Call it once for each run, newest first. */
static double match_for_bound(const struct poll *poll, const struct sample *sample,
                              const struct setting *run, struct newer *newer) {
    const struct setting *asked = poll->setting;

    if (poll->quantity != QUANTITY_TIME)
        return 1;

    bool same_batch = sample->ended_at > newer->batch_began_at;
    if (!same_batch)
        newer->batch_began_at = sample->ended_at - sample_duration_s(sample);
    return (same_batch ? SAME_BATCH_WEIGHT : 1) *
           (same_figure(run->requested_s, asked->requested_s) ? 1 : MISMATCH_BOUND_WEIGHT) *
           (same_figure(run->cores, asked->cores) ? 1 : MISMATCH_BOUND_WEIGHT);
}

/* A run ages only as newer ones like the question replace it. */
static double aged(const struct poll *poll, double likeness, double *newer) {
    double weight = likeness / (1 + ageing[poll->quantity] * *newer);

    *newer += likeness;
    return weight;
}

static double request_bonus(const struct poll *poll, double value) {
    double used = poll->quantity == QUANTITY_TIME ? value / poll->setting->requested_s : UNKNOWN;

    return known(used) ? 1 + USED_REQUEST_BONUS * sqrt(lesser(1, used)) : 1;
}

void poll_init(struct poll *poll, enum quantity quantity, const struct setting *setting,
               double confidence) {
    poll->quantity = quantity;
    poll->setting = setting;
    poll->confidence = confidence;
    poll->ballot.count = 0;
    poll->runs = poll->unconverted_runs = 0;
    poll->best_nearness = 1;
    poll->cut_short_vote = 0;
    poll->least_cores = poll->most_cores = UNKNOWN;
    poll->several_classes = poll->sized_runs_only = poll->depends_on_confidence = false;
    poll->sums = (struct poll_sums){0};
}

bool poll_reuse(struct poll *poll, const struct poll *held, double confidence) {
    if (held->depends_on_confidence) {
        poll_init(poll, held->quantity, held->setting, confidence);
        return false;
    }

    memcpy(poll, held,
           offsetof(struct poll, ballot.votes) + held->ballot.count * sizeof(struct vote));
    poll->confidence = confidence;
    return true;
}

static void add_votes(struct ballot *ballot, double value, double step, double point_weight,
                      double bound_weight) {
    if (step >= 1) {
        ballot_add_split(ballot, value, point_weight, bound_weight);
        return;
    }

    /* What has dropped may rise again, so the bound remembers the level before a step down. */
    ballot_add_split(ballot, value, point_weight, 0);
    ballot_add_split(ballot, value / step, 0, bound_weight);
}

static void hear_run(struct poll *poll, const struct series *series, const struct place *to,
                     const struct sample *sample, struct newer *newer) {
    const struct place from = {sample_setting(sample), sample_laws(sample, poll->quantity)};
    const struct setting *run = &from.setting, *asked = poll->setting;
    struct move move = series_move(series, poll->quantity, sample, &from, to);
    size_t age = poll->runs++;
    double value = sample->value[poll->quantity] * move_factor(&move) * series_shift(series, age);

    bool other_class =
        poll->quantity == QUANTITY_TIME && run->class && asked->class && run->class != asked->class;
    double size_gap = gap(asked->size, run->size);
    double distance = DISTANCE_TREND * gap(move.size, 1) + DISTANCE_SIZE * size_gap +
                      DISTANCE_NODE * gap(move.node, 1) + DISTANCE_OTHER_CLASS * other_class;
    double reach = 1 + NOISE_REACH * square(series->residual.deviation);
    double nearness = square(reach / (reach + distance));

    if (age == 0) {
        poll->best_nearness = 0;
        poll->cut_short_vote = sample_is_cut_short(sample, poll->quantity) ? value : 0;
        newer->class = run->class;
    }
    poll->least_cores = lesser(poll->least_cores, run->cores);
    poll->most_cores = greater(poll->most_cores, run->cores);
    poll->unconverted_runs += !other_class;
    poll->several_classes |= run->class != newer->class;

    if (poll->sized_runs_only && !known(run->size))
        return;

    double heard = nearness * gpu_match(poll, sample) * series_relevance(series, age);

    /* A stray stops counting once the bound would keep its promise even if it recurs. Until then it
     * may only raise the bound, which would otherwise fall as confidence rises. */
    if (series_is_stray(series, age)) {
        struct newer unaffected = *newer;

        poll->depends_on_confidence = series->stray_is_high;
        if (series->stray_is_high && series->runs * (1 - poll->confidence) < 1)
            add_votes(&poll->ballot, value, series_step(series, age), 0,
                      aged(poll, heard * match_for_bound(poll, sample, run, &unaffected),
                           &unaffected.for_bound));
        return;
    }

    double likeness = heard * match_for_point(poll, run);
    double weight =
        aged(poll, heard * match_for_bound(poll, sample, run, newer), &newer->for_bound);
    add_votes(&poll->ballot, value, series_step(series, age),
              aged(poll, likeness, &newer->for_point) * request_bonus(poll, value), weight);

    poll->best_nearness = greater(poll->best_nearness, nearness);
    poll->sums.weight += weight;
    poll->sums.squared_weight += weight * weight;
    poll->sums.size_gap += weight * size_gap;
    poll->sums.other_class += weight * other_class;
    poll->sums.value += likeness * value;
    poll->sums.inverse += likeness / value;
}

static bool has_enough_sized_runs(const struct ring *ring, enum quantity quantity) {
    size_t count = 0;

    for (size_t i = 0; i < ring->count && count < ENOUGH_SIZED_RUNS; i++)
        count += known(ring->samples[i]->value[quantity]) && ring->samples[i]->size > 0;
    return count == ENOUGH_SIZED_RUNS;
}

void poll_task(struct poll *poll, const struct task *task) {
    const struct series *series = &task->series[poll->quantity];
    const struct place to = series_place(series, *poll->setting);
    struct newer newer = {.batch_began_at = UNKNOWN};

    poll->sized_runs_only =
        known(poll->setting->size) && has_enough_sized_runs(&task->ring, poll->quantity);
    for (size_t i = task->ring.count; i-- > 0;)
        if (known(task->ring.samples[i]->value[poll->quantity]))
            hear_run(poll, series, &to, task->ring.samples[i], &newer);
}

void poll_user(struct poll *poll, const struct ring *runs, const struct task *task) {
    /* Another task's size, request and scaling say nothing about this one. */
    static const struct series no_laws;
    const struct place to = series_place(&no_laws, *poll->setting);
    double share = USER_WEIGHT * poll->best_nearness / (double)(1 + poll->runs), newer = 0;

    for (size_t i = runs->count; i-- > 0;) {
        const struct sample *sample = runs->samples[i];
        if (sample->task == task || !known(sample->value[poll->quantity]))
            continue;

        struct place from = series_place(&no_laws, sample_setting(sample));
        struct move move = series_move(&no_laws, poll->quantity, sample, &from, &to);
        double likeness = gpu_match(poll, sample) * match_for_point(poll, &from.setting);
        ballot_add(&poll->ballot, sample->value[poll->quantity] * move_factor(&move),
                   share * aged(poll, likeness, &newer));
    }
}
