#include "common/model/run-power.h"

/* An archive must not outweigh the readings that were taken long after it. */
#define MAX_LATENESS_S 86400.0

/* Returns whether the measures make a reading. */
static bool teach(const struct sample *sample, const union measures *measures,
                  const struct usage *usage, struct puller puller) {
    struct node_class *class = class_resolve(sample->class);
    const struct power_filter *filter = class->power_filters[POWER_OF_NODE];
    double nodes = known_or(sample_job_request(sample).node_count, 1);
    struct power_reading reading = {
        .scope = POWER_OF_NODE,
        .load =
            clamp((usage->busy_cores + usage->polling_cores) / (nodes * class->spec.cores), 0, 1),
        .power_w = measures->energy_j / measures->duration_s / nodes,
        .mhz = sample_mhz(sample),
        .at = sample->at,
        .is_of_work = true,
        .puller = puller,
    };

    /* Accounting that has no meter gives 0 joules. */
    if (!usage->has_cpu || !known(reading.load) || !isnormal(reading.power_w))
        return false;
    if (!filter || sample->at > filter->last_at - MAX_LATENESS_S)
        class_observe_power(class, &reading);
    return true;
}

void run_power_teach_class(struct sample *sample, struct puller puller) {
    const struct sample_detail *detail = sample->detail; /* where energy is kept */

    if (sample->has_taught_power || sample->untrusted || !sample->class || !detail)
        return;

    /* Phases show the curve at several loads, where their mean would blur it. */
    struct run_context context = sample_context(sample);
    for (size_t i = 0; i < detail->n_phases; i++) {
        struct usage usage = usage_of(&detail->phases[i].measures, &context);
        sample->has_taught_power |= teach(sample, &detail->phases[i].measures, &usage, puller);
    }
    if (!sample->has_taught_power) {
        struct usage usage = sample_usage(sample, &context);
        sample->has_taught_power = teach(sample, &detail->measures, &usage, puller);
    }
}
