#include "common/nodes/cost.h"

struct phase_cost phase_cost_unknown(const char *name) {
    return (struct phase_cost){name,    UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN,
                               UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};
}

void phase_cost_price(struct phase_cost *phase, const struct node_class *class, double node_count,
                      double mhz) {
    phase->power_w =
        class ? class_power_w(class, phase->load, mhz, phase->busy_gpus / node_count) : UNKNOWN;
    phase->energy_j = phase->power_w * phase->duration_s * node_count;
}

struct phase_cost phase_cost_total(const struct phase_cost *phases, size_t count) {
    struct phase_cost total = phase_cost_unknown(NULL);

    total.duration_s = 0;
    for (size_t i = 0; i < count; i++)
        total.duration_s += phases[i].duration_s;
    if (!(total.duration_s > 0))
        return total;

    total.busy_cores = total.busy_gpus = total.load = total.power_w = total.energy_j = 0;
    for (size_t i = 0; i < count; i++) {
        /* A phase that takes no time must not make the whole unknown. */
        if (phases[i].duration_s == 0)
            continue;

        double share = phases[i].duration_s / total.duration_s;
        total.busy_cores += share * phases[i].busy_cores;
        total.busy_gpus += share * phases[i].busy_gpus;
        total.load += share * phases[i].load;
        total.power_w += share * phases[i].power_w;
        total.energy_j += phases[i].energy_j;
    }
    total.load = clamp(total.load, 0, 1);
    return total;
}
