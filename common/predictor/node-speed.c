#include "common/predictor/node-speed.h"

static bool has_whole_time_on_a_node(const struct sample *sample) {
    return sample->class && known(sample->value[QUANTITY_TIME]) &&
           !sample_is_cut_short(sample, QUANTITY_TIME);
}

static bool is_same_work(const struct run_context *a, const struct run_context *b) {
    return same_figure(a->cores, b->cores) && known_or(a->gpus, 0) == known_or(b->gpus, 0) &&
           a->node_count == b->node_count &&
           (same_figure(a->size, b->size) ||
            fabs(a->size - b->size) <= SAME_SIZE_TOLERANCE * a->size);
}

void node_speed_learn(const struct task *task, const struct sample *sample) {
    struct run_context here = sample_context(sample);

    if (task->has_untrusted || !has_whole_time_on_a_node(sample))
        return;

    for (size_t i = task->ring.count; i-- > 0;) {
        const struct sample *other = task->ring.samples[i];
        struct run_context there = sample_context(other);

        if (there.class == here.class || !has_whole_time_on_a_node(other) ||
            !is_same_work(&here, &there))
            continue;

        const struct series *series = &learned_of(task)->series[QUANTITY_TIME];
        struct place from = series_place(series, there), to = series_place(series, here);
        struct move move = series_move(series, QUANTITY_TIME, other, &from, &to);
        double expected_s = other->value[QUANTITY_TIME] * move.node * move.cores;
        class_learn_speeds(class_resolve(sample->class), class_resolve(other->class),
                           sample_usage(other, &there).cpu_share,
                           log(sample->value[QUANTITY_TIME] / expected_s));
        return;
    }
}
