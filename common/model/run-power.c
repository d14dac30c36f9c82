#include "common/model/run-power.h"

/* An archive must not outweigh the readings that were taken long after it. */
#define MAX_LATENESS_S 86400.0
/* The spread of ln(watts) between two runs of the same work. */
#define RUN_POWER_NOISE 0.03
/* With fewer busy on a node, the error of the curve would pass for their watts. */
#define LEAST_BUSY_GPUS 0.5

/* Returns whether the measures make a reading. */
static bool teach(const struct sample *sample, const union measures *measures,
                  const struct usage *usage, struct puller puller) {
    struct node_class *class = class_resolve(sample->class);
    const struct power_filter *filter = class->power_filters[POWER_OF_NODE];
    struct run_context context = sample_context(sample);
    struct power_reading reading = {
        .scope = POWER_OF_NODE,
        .load = usage_load(usage, &context),
        .power_w = measures->energy_j / measures->duration_s / context.node_count,
        .mhz = context.mhz,
        .at = sample->at,
        .is_of_work = true,
        .puller = puller,
    };

    /* Accounting that has no meter gives 0 joules. */
    if (!known(reading.load) || !isnormal(reading.power_w))
        return false;
    if (filter && sample->at <= filter->last_at - MAX_LATENESS_S)
        return true;

    double busy_gpus = busy_gpus_of(measures, context.gpus);
    if (busy_gpus / context.node_count >= LEAST_BUSY_GPUS)
        class_observe_gpu_power(class, &reading, busy_gpus / context.node_count);
    else if (!(busy_gpus > LEAST_GPU_SHARE * context.gpus))
        class_observe_power(class, &reading);
    return true;
}

/* The task's newest other run with energy, in the same place and at the same width. */
static const struct sample *find_twin(const struct task *task, const struct sample *sample) {
    for (size_t i = task->ring.count; i-- > 0;) {
        const struct sample *other = task->ring.samples[i];

        if (other != sample && known(sample_power_w(other)) && !other->untrusted &&
            class_resolve(other->class) == class_resolve(sample->class) &&
            other->cores == sample->cores && other->node_count == sample->node_count &&
            other->gpus == sample->gpus)
            return other;
    }
    return NULL;
}

static struct clock_setting setting_of(const struct sample *sample) {
    struct run_context context = sample_context(sample);
    struct usage usage = sample_usage(sample, &context);

    return class_clock_setting(context.class, usage_load(&usage, &context), context.mhz);
}

/* Programs differ in power, so only one task at two clocks shows what the clock does. Returns
 * whether the run did. */
static bool teach_clock(const struct task *task, const struct sample *sample,
                        struct puller puller) {
    if (!known(sample_power_w(sample)) || sample_used_gpus(sample) || task->name->traits.is_generic)
        return false;

    const struct sample *twin = find_twin(task, sample);
    if (!twin || setting_of(sample).clock == setting_of(twin).clock)
        return false;
    clock_power_learn(&class_resolve(sample->class)->clock_power, setting_of(sample),
                      setting_of(twin), sample_power_w(sample) / sample_power_w(twin),
                      square(RUN_POWER_NOISE), &puller);
    return true;
}

void run_power_teach_class(const struct task *task, struct sample *sample, struct puller puller) {
    const struct sample_detail *detail = sample->detail; /* where energy is kept */

    if (sample->has_taught_power || sample->untrusted || !sample->class || !detail)
        return;

    /* Phases show the curve at several loads, where their mean would blur it. */
    bool has_taught_clock = teach_clock(task, sample, puller);
    struct run_context context = sample_context(sample);
    for (size_t i = 0; i < detail->n_phases; i++) {
        struct usage usage = usage_of(&detail->phases[i].measures, &context);
        sample->has_taught_power |= teach(sample, &detail->phases[i].measures, &usage, puller);
    }
    if (!sample->has_taught_power) {
        struct usage usage = sample_usage(sample, &context);
        sample->has_taught_power = teach(sample, &detail->measures, &usage, puller);
    }
    sample->has_taught_power |= has_taught_clock;
}
