/* Moving one measured phase from one node to another, with no history. */
#pragma once

#include "common/base/error.h"
#include "common/nodes/cost.h"

struct measured_phase {
    const char *name; /* may be NULL */
    union measures measures;
    double load; /* stands for cpu_s where that is absent */
};

/* The model's own rule: only CPU time follows the processor, and only traffic the link. */
struct phase_cost convert_learned(const struct measured_phase *phase, const struct node_class *from,
                                  const struct node_class *to);

/* The formula of the DCworms simulator, defects included, for comparison with results that used it.
 * Where that gives nonsense, this refuses. */
int convert_classic(const struct measured_phase *phase, const struct node_class *from,
                    const struct node_class *to, struct phase_cost *ret, struct error *error);

/* A job on several nodes converts as one node's share of it. */
void measured_phase_divide(struct measured_phase *phase, double node_count);
void phase_cost_multiply(struct phase_cost *cost, double node_count);
