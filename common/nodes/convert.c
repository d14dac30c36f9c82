#include "common/nodes/convert.h"

#include <errno.h>

#include "common/nodes/usage.h"

static struct phase_cost converted(const struct measured_phase *phase, double duration_s,
                                   double load, const struct node_class *to) {
    struct phase_cost cost = phase_cost_unknown(phase->name);

    cost.duration_s = duration_s;
    cost.threads = phase->measures.threads;
    cost.sent_bytes = phase->measures.sent_bytes;
    cost.received_bytes = phase->measures.received_bytes;
    cost.load = load;
    cost.busy_gpus = phase->measures.gpu_s / phase->measures.duration_s;
    phase_cost_price(&cost, to, 1, UNKNOWN);
    return cost;
}

struct phase_cost convert_learned(const struct measured_phase *phase, const struct node_class *from,
                                  const struct node_class *to) {
    union measures measures = phase->measures;
    double from_cores = from->spec.cores, to_cores = to->spec.cores;

    if (measures.duration_s == 0)
        return converted(phase, 0, UNKNOWN, to);

    /* Whatever the count of threads says, there were enough to keep those cores busy. */
    measures.cpu_s = known_or(measures.cpu_s, phase->load * from_cores * measures.duration_s);
    measures.threads = fmax(known_or(measures.threads, 1), measures.cpu_s / measures.duration_s);

    struct run_context context = {
        .class = from, .node_count = 1, .usable_cores = from_cores, .mhz = UNKNOWN};
    struct usage usage = usage_of(&measures, &context);
    double width_ratio = 1, slowdown = class_slowdown(from, to);

    if (usage.has_cpu && known(from_cores) && known(to_cores))
        width_ratio = fmin(measures.threads, from_cores) / fmin(measures.threads, to_cores);

    double factor =
        usage_node_factor(&usage, slowdown * width_ratio, class_link_slowdown(from, to));
    double busy_cores = (usage.busy_cores * slowdown + usage.polling_cores) / factor;
    double load = usage.has_cpu ? clamp(busy_cores / to_cores, 0, 1) : UNKNOWN;
    return converted(phase, measures.duration_s * factor, load, to);
}

static int check_classic_inputs(const struct measured_phase *phase, double load,
                                const union spec *from, const union spec *to, struct error *error) {
    const struct {
        const char *name;
        double value;
    } needed[] = {
        {"the cores of the source node", from->cores},
        {"the mhz of the source node", from->mhz},
        {"the cores of the target node", to->cores},
        {"the mhz of the target node", to->mhz},
        {"the net_bytes_per_s of the target node", to->net_bytes_per_s},
        {"threads", phase->measures.threads},
        {"a duration_s above 0", phase->measures.duration_s},
        {"a load or cpu_s above 0", load},
    };

    for (size_t i = 0; i < ELEMENTS(needed); i++)
        if (!(needed[i].value > 0))
            return error_set(error, -EINVAL, "the classic model needs %s", needed[i].name);
    if (load > 1)
        return error_set(error, -EINVAL, "cpu_s amounts to a load of %g, which is above 1", load);
    return 0;
}

int convert_classic(const struct measured_phase *phase, const struct node_class *from,
                    const struct node_class *to, struct phase_cost *ret, struct error *error) {
    const union measures *measures = &phase->measures;
    const union spec *source = &from->spec, *target = &to->spec;
    double load = known_or(phase->load, measures->cpu_s / measures->duration_s / source->cores);

    int r = check_classic_inputs(phase, load, source, target, error);
    if (r < 0)
        return r;

    /* In the original's order of operations: the last bit decides which way ceil() goes. */
    double work = source->mhz * load * measures->duration_s * source->cores;
    double target_load = fmin(1, source->cores * load) * fmin(1, measures->threads / target->cores);
    double cpu_s = work / (target->cores * target->mhz * target_load);
    double traffic = known_or(fmax(measures->sent_bytes, measures->received_bytes), 0);
    double duration_s = ceil(fmax(cpu_s, traffic / target->net_bytes_per_s));

    if (!(duration_s >= 1 && duration_s <= INT32_MAX))
        return error_set(error, -EINVAL,
                         "the classic model's duration of %g s does not fit 32 bits", duration_s);

    *ret = converted(phase, duration_s, work / (target->cores * target->mhz * duration_s), to);
    return 0;
}

void measured_phase_divide(struct measured_phase *phase, double node_count) {
    for (enum measure measure = 0; measure < N_MEASURES; measure++)
        if (measure != MEASURE_DURATION && measure != MEASURE_PEAK_MEMORY)
            phase->measures.all[measure] /= node_count;
}

void phase_cost_multiply(struct phase_cost *cost, double node_count) {
    cost->threads = round(cost->threads * node_count);
    cost->sent_bytes *= node_count;
    cost->received_bytes *= node_count;
    cost->energy_j *= node_count;
}
