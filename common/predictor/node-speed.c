/* Learns how fast classes are from runs of the same work on two of them. */
#include "common/base/hash.h"
#include "common/predictor/gpu-speeds.h"

/* A sample's `paired_with` is 0, or the mark of the class that it was compared with, or this once a
 * later run has been compared with it. Classes that share a mark only lose a pair. */
#define SPENT 15

static unsigned mark_of(const struct node_class *class) {
    struct hash hash = HASH_INIT;

    hash_add_string(&hash, class->entry.name);
    return 1 + (unsigned)(hash_fold(hash) % (SPENT - 1));
}

static bool has_whole_time_on_a_node(const struct sample *sample) {
    return sample->class && known(sample->value[QUANTITY_TIME]) &&
           !sample_is_cut_short(sample, QUANTITY_TIME);
}

static bool is_same_work(const struct sample *a, const struct sample *b) {
    if (a->cores != b->cores || a->node_count != b->node_count ||
        known_or(sample_gpus(a), 0) != known_or(sample_gpus(b), 0))
        return false;
    if (sample_script_key(a) != 0 && sample_script_key(b) != 0 &&
        sample_script_key(a) != sample_script_key(b))
        return false;
    if (known(a->size) || known(b->size))
        return fabs(a->size - b->size) <= SAME_SIZE_TOLERANCE * a->size;

    /* Without a size, only the request tells a trial from the real thing. */
    return same_figure(a->requested_s, b->requested_s);
}

static bool ran_side_by_side(const struct sample *a, const struct sample *b) {
    return a->ended_at > b->ended_at - sample_duration_s(b) &&
           b->ended_at > a->ended_at - sample_duration_s(a);
}

/* The newest run of the same work on another class that has not been paired with this class. */
static struct sample *find_partner(const struct task *task, const struct sample *sample) {
    const struct node_class *class = class_resolve(sample->class);
    struct sample *partner = NULL;

    for (size_t i = task->ring.count; i-- > 0;) {
        struct sample *other = task->ring.samples[i];
        bool is_here = class_resolve(other->class) == class;

        /* The tasks of an array are one piece of evidence. */
        if (is_here && other->paired_with != 0 && ran_side_by_side(sample, other))
            return NULL;
        if (!partner && !is_here && other->paired_with != SPENT &&
            has_whole_time_on_a_node(other) && !sample_used_gpus(other) &&
            is_same_work(sample, other) && other->paired_with != mark_of(class))
            partner = other;
    }
    return partner;
}

static void learn_cpu_speeds(const struct task *task, struct sample *sample, struct puller puller) {
    struct sample *other = find_partner(task, sample);
    if (!other)
        return;

    /* The classes' speeds are what is tested, so the task's own levels must not stand for them. */
    const struct series *series = &learned_of(task)->series[QUANTITY_TIME];
    struct place from = series_place(series, sample_context(other));
    struct place to = series_place(series, sample_context(sample));
    struct usage usage = sample_usage(other, &from.context);
    double node = node_factor_of(other, &usage, from.context.class, to.context.class);
    double clock = series_clock_factor(series, &usage, &from.context, &to.context);

    to.context.class = from.context.class;
    double width = series_move(series, QUANTITY_TIME, other, &from, &to).width;
    double expected_s = other->value[QUANTITY_TIME] * node * clock * width;
    double log_error = log(sample->value[QUANTITY_TIME] / expected_s);
    if (!(fabs(log_error) <= log(SAME_WORK_RATIO)))
        return;

    sample->paired_with = mark_of(from.context.class) & SPENT;
    other->paired_with = SPENT;
    class_learn_speeds(class_resolve(sample->class), class_resolve(other->class), usage.cpu_share,
                       log_error, puller);
}

void predictor_learn_speeds(struct predictor *predictor, struct task *task, struct sample *sample,
                            struct puller puller) {
    predictor->has_several_users |= !puller.is_alone;
    if (task->has_untrusted || task->name->traits.is_generic || !has_whole_time_on_a_node(sample))
        return;
    if (sample_used_gpus(sample))
        gpu_table_learn(predictor, task, sample, puller);
    else
        learn_cpu_speeds(task, sample, puller);
}
