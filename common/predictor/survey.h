/* What a task's own runs show as a whole: how sure a prediction from them is, and their level. */
#pragma once

#include "common/predictor/neighbours.h"

/* Ranges and sums, which neighbours_find() gathers as it rescales the runs. */
struct survey {
    size_t runs, unconverted_runs;
    double least_cores, most_cores, least_nodes, most_nodes, most_cores_per_node, least_gpus;
    double clock_gap, least_cycle, clock_risk;
    const struct gpu_conversion *gpus; /* NULL unless the job is on GPUs that are new to it */
    const struct node_class *first_class;
    bool several_classes;
    const struct sample *only_run_on_class;
    double weight, squared_weight, size_gap, other_class; /* with ageing */
    double likeness, value, inverse;                      /* without */
};

#define SURVEY_INIT                                                                                \
    ((struct survey){.least_cores = UNKNOWN,                                                       \
                     .most_cores = UNKNOWN,                                                        \
                     .least_nodes = UNKNOWN,                                                       \
                     .most_nodes = UNKNOWN,                                                        \
                     .most_cores_per_node = UNKNOWN,                                               \
                     .least_gpus = UNKNOWN,                                                        \
                     .clock_gap = UNKNOWN,                                                         \
                     .least_cycle = UNKNOWN})

/* Sets the spreads and the steady level, once the neighbours are chosen. */
void survey_conclude(const struct survey *survey, struct neighbours *neighbours);
