/* What a phase is expected to cost on a node. Whatever cannot be told is UNKNOWN. */
#pragma once

#include "common/nodes/class.h"

struct phase_cost {
    const char *name; /* borrowed */
    double duration_s, duration_bound_s;
    double threads, sent_bytes, received_bytes;
    double busy_cores, busy_gpus; /* in all its nodes */
    double load, power_w, energy_j;
};

/* A phase of which only the name is known. */
struct phase_cost phase_cost_unknown(const char *name);

/* Sets power and energy from load, GPUs and duration. The class may be NULL, and `mhz` UNKNOWN. */
void phase_cost_price(struct phase_cost *phase, const struct node_class *class, double node_count,
                      double mhz);

/* The sums of duration and energy, and the means by duration of all but the bytes and threads. */
struct phase_cost phase_cost_total(const struct phase_cost *phases, size_t count);
