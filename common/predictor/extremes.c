#include "common/predictor/extremes.h"

/* Whether a limit for one would count the other. */
static bool is_same_kind(const struct task *task, const struct sample *a, const struct sample *b) {
    return a->cores == b->cores && a->gpus == b->gpus && a->node_count == b->node_count &&
           (sample_script_key(a) == sample_script_key(b) || !task->name->traits.is_generic);
}

static double plain_need(UNUSED const struct task *task, const struct sample *sample,
                         enum quantity quantity) {
    return sample_need(sample, quantity);
}

static double need_for_its_size(const struct task *task, const struct sample *sample,
                                enum quantity quantity) {
    const struct series *series = &learned_of(task)->series[quantity];

    return sample_need(sample, quantity) /
           series_place(series, sample_context(sample)).scaling.trend;
}

static bool is_near_top(const struct task *task, const struct sample *sample,
                        enum quantity quantity,
                        double (*need)(const struct task *, const struct sample *, enum quantity)) {
    const struct ring *others = &task->extremes;
    double own = need(task, sample, quantity);
    size_t above = 0;

    for (size_t i = 0; known(own) && above < KEPT_OF_EACH && i < others->count; i++)
        above += others->samples[i] != sample && is_same_kind(task, others->samples[i], sample) &&
                 need(task, others->samples[i], quantity) >= own;
    return known(own) && above < KEPT_OF_EACH;
}

static bool is_extreme(const struct task *task, const struct sample *sample) {
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        if (is_near_top(task, sample, quantity, plain_need) ||
            (sample->size > 0 && is_near_top(task, sample, quantity, need_for_its_size)))
            return true;
    return false;
}

static bool still_runs_kind(const struct task *task, const struct sample *sample) {
    const struct ring *ring = &task->ring;

    for (size_t i = 0; i < ring->count; i++)
        if (is_same_kind(task, ring->samples[i], sample))
            return true;
    return false;
}

/* The oldest of a kind that no longer runs, or else the oldest. */
static uint64_t least_useful(const struct task *task) {
    for (size_t i = 0; i < task->extremes.count; i++)
        if (!still_runs_kind(task, task->extremes.samples[i]))
            return task->extremes.samples[i]->id_key;
    return task->extremes.samples[0]->id_key;
}

void extremes_offer(struct task *task, struct sample *sample) {
    struct ring *extremes = &task->extremes;

    if (!is_extreme(task, sample))
        return;

    ring_insert(extremes, sample, TASK_EXTREMES + 1);
    for (size_t i = extremes->count; i-- > 0;)
        if (is_same_kind(task, extremes->samples[i], sample) &&
            !is_extreme(task, extremes->samples[i]))
            ring_drop(extremes, task->name->key, &(uint64_t){extremes->samples[i]->id_key});
    if (extremes->count > TASK_EXTREMES)
        ring_drop(extremes, task->name->key, &(uint64_t){least_useful(task)});
}
