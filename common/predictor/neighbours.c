#include "common/predictor/neighbours.h"

#include <assert.h>
#include <string.h>

static_assert(MAX_WEIGHTED_VALUES >= 2 * TASK_RING_RUNS + USER_RING_RUNS + OTHER_WEIGHTED_VALUES,
              "room for every value");

/* Sums over the runs that are newer than the one in hand. */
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

static double gpu_match(const struct neighbours *neighbours, const struct sample *sample) {
    return islessgreater(neighbours->context->gpus, sample_gpus(sample)) ? OTHER_GPUS_WEIGHT : 1;
}

static double match_for_point(const struct neighbours *neighbours, const struct run_context *run) {
    const struct run_context *asked = neighbours->context;

    if (neighbours->quantity != QUANTITY_TIME)
        return 1;
    return mismatch(run->requested_s, asked->requested_s, OTHER_REQUEST_WEIGHT) *
           mismatch(run->cores, asked->cores, OTHER_CORES_WEIGHT);
}

/* Call it once for each run, newest first. */
static double match_for_bound(const struct neighbours *neighbours, const struct sample *sample,
                              const struct run_context *run, struct newer *newer) {
    const struct run_context *asked = neighbours->context;

    if (neighbours->quantity != QUANTITY_TIME)
        return 1;

    bool same_batch = sample->ended_at > newer->batch_began_at;
    if (!same_batch)
        newer->batch_began_at = sample->ended_at - sample_duration_s(sample);
    return (same_batch ? SAME_BATCH_WEIGHT : 1) *
           (same_figure(run->requested_s, asked->requested_s) ? 1 : MISMATCH_BOUND_WEIGHT) *
           (same_figure(run->cores, asked->cores) ? 1 : MISMATCH_BOUND_WEIGHT);
}

/* A run ages only as newer ones like the question replace it. */
static double aged(const struct neighbours *neighbours, double likeness, double *newer) {
    double weight = likeness / (1 + ageing[neighbours->quantity] * *newer);

    *newer += likeness;
    return weight;
}

static double request_bonus(const struct neighbours *neighbours, double value) {
    double used =
        neighbours->quantity == QUANTITY_TIME ? value / neighbours->context->requested_s : UNKNOWN;

    return known(used) ? 1 + USED_REQUEST_BONUS * sqrt(lesser(1, used)) : 1;
}

void neighbours_init(struct neighbours *neighbours, enum quantity quantity,
                     const struct run_context *context, double confidence) {
    neighbours->quantity = quantity;
    neighbours->context = context;
    neighbours->confidence = confidence;
    neighbours->values.count = 0;
    neighbours->runs = neighbours->unconverted_runs = 0;
    neighbours->best_nearness = 1;
    neighbours->cut_short_value = 0;
    neighbours->least_cores = neighbours->most_cores = UNKNOWN;
    neighbours->several_classes = neighbours->sized_runs_only = neighbours->depends_on_confidence =
        false;
    neighbours->sums = (struct neighbours_sums){0};
}

bool neighbours_reuse(struct neighbours *neighbours, const struct neighbours *held,
                      double confidence) {
    if (held->depends_on_confidence) {
        neighbours_init(neighbours, held->quantity, held->context, confidence);
        return false;
    }

    memcpy(neighbours, held,
           offsetof(struct neighbours, values.items) +
               held->values.count * sizeof(struct weighted_value));
    neighbours->confidence = confidence;
    return true;
}

static void add_values(struct weighted_values *values, double value, double step,
                       double point_weight, double bound_weight) {
    if (step >= 1) {
        weighted_values_add_split(values, value, point_weight, bound_weight);
        return;
    }

    /* What has dropped may rise again, so the bound remembers the level before a step down. */
    weighted_values_add_split(values, value, point_weight, 0);
    weighted_values_add_split(values, value / step, 0, bound_weight);
}

static void add_neighbour(struct neighbours *neighbours, const struct series *series,
                          const struct place *to, const struct sample *sample,
                          struct newer *newer) {
    const struct place from = {sample_context(sample),
                               sample_scaling(sample, neighbours->quantity)};
    const struct run_context *run = &from.context, *asked = neighbours->context;
    struct move move = series_move(series, neighbours->quantity, sample, &from, to);
    size_t age = neighbours->runs++;
    double value =
        sample->value[neighbours->quantity] * move_factor(&move) * series_shift(series, age);

    bool other_class = neighbours->quantity == QUANTITY_TIME && run->class && asked->class &&
                       run->class != asked->class;
    double size_gap = gap(asked->size, run->size);
    double distance = DISTANCE_TREND * gap(move.size, 1) + DISTANCE_SIZE * size_gap +
                      DISTANCE_NODE * gap(move.node, 1) + DISTANCE_OTHER_CLASS * other_class;
    double reach = 1 + NOISE_REACH * square(series->residual.deviation);
    double nearness = square(reach / (reach + distance));

    if (age == 0) {
        neighbours->best_nearness = 0;
        neighbours->cut_short_value = sample_is_cut_short(sample, neighbours->quantity) ? value : 0;
        newer->class = run->class;
    }
    neighbours->least_cores = lesser(neighbours->least_cores, run->cores);
    neighbours->most_cores = greater(neighbours->most_cores, run->cores);
    neighbours->unconverted_runs += !other_class;
    neighbours->several_classes |= run->class != newer->class;

    if (neighbours->sized_runs_only && !known(run->size))
        return;

    double relevance = nearness * gpu_match(neighbours, sample) * series_relevance(series, age);

    /* An outlier is ignored once it is rarer than the misses that the confidence allows. Until then
     * it may only raise the bound, which would otherwise fall as confidence rises. */
    if (series_is_outlier(series, age)) {
        struct newer unaffected = *newer;

        neighbours->depends_on_confidence = series->outlier_is_high;
        if (series->outlier_is_high && series->runs * (1 - neighbours->confidence) < 1)
            add_values(&neighbours->values, value, series_step(series, age), 0,
                       aged(neighbours,
                            relevance * match_for_bound(neighbours, sample, run, &unaffected),
                            &unaffected.for_bound));
        return;
    }

    double likeness = relevance * match_for_point(neighbours, run);
    double weight = aged(neighbours, relevance * match_for_bound(neighbours, sample, run, newer),
                         &newer->for_bound);
    add_values(&neighbours->values, value, series_step(series, age),
               aged(neighbours, likeness, &newer->for_point) * request_bonus(neighbours, value),
               weight);

    neighbours->best_nearness = greater(neighbours->best_nearness, nearness);
    neighbours->sums.weight += weight;
    neighbours->sums.squared_weight += weight * weight;
    neighbours->sums.size_gap += weight * size_gap;
    neighbours->sums.other_class += weight * other_class;
    neighbours->sums.value += likeness * value;
    neighbours->sums.inverse += likeness / value;
}

static bool has_enough_sized_runs(const struct ring *ring, enum quantity quantity) {
    size_t count = 0;

    for (size_t i = 0; i < ring->count && count < ENOUGH_SIZED_RUNS; i++)
        count += known(ring->samples[i]->value[quantity]) && ring->samples[i]->size > 0;
    return count == ENOUGH_SIZED_RUNS;
}

void neighbours_add_task(struct neighbours *neighbours, const struct task *task) {
    const struct series *series = &learned_of(task)->series[neighbours->quantity];
    const struct place to = series_place(series, *neighbours->context);
    struct newer newer = {.batch_began_at = UNKNOWN};

    neighbours->sized_runs_only = known(neighbours->context->size) &&
                                  has_enough_sized_runs(&task->ring, neighbours->quantity);
    for (size_t i = task->ring.count; i-- > 0;)
        if (known(task->ring.samples[i]->value[neighbours->quantity]))
            add_neighbour(neighbours, series, &to, task->ring.samples[i], &newer);
}

void neighbours_add_user(struct neighbours *neighbours, const struct ring *runs,
                         const struct task *task) {
    /* Another task's size, request and scaling say nothing about this one. */
    static const struct series no_scaling;
    const struct place to = series_place(&no_scaling, *neighbours->context);
    double share = USER_WEIGHT * neighbours->best_nearness / (double)(1 + neighbours->runs),
           newer = 0;

    for (size_t i = runs->count; i-- > 0;) {
        const struct sample *sample = runs->samples[i];
        if ((task && sample->task_key == task->key) || !known(sample->value[neighbours->quantity]))
            continue;

        struct place from = series_place(&no_scaling, sample_context(sample));
        struct move move = series_move(&no_scaling, neighbours->quantity, sample, &from, &to);
        double likeness =
            gpu_match(neighbours, sample) * match_for_point(neighbours, &from.context);
        weighted_values_add(&neighbours->values,
                            sample->value[neighbours->quantity] * move_factor(&move),
                            share * aged(neighbours, likeness, &newer));
    }
}
