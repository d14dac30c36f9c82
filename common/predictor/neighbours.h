/* Kernel-weighted nearest neighbours: the earlier runs, as weighted values of one quantity.
 *
 * Each run is rescaled to the question's size, node and cores. Its weight falls with its distance
 * from the question, and with the number of similar runs that came after it. */
#pragma once

#include "common/predictor/learned.h"
#include "common/predictor/weighted-values.h"

struct neighbours {
    enum quantity quantity;
    const struct run_context *context;
    double confidence;

    /* These are about the task's own runs. */
    size_t runs, unconverted_runs;
    double best_nearness;   /* the highest kernel weight but an outlier's; 1 with no runs */
    double cut_short_value; /* the newest run's, if it was cut short; else 0 */
    double least_cores, most_cores;
    bool several_classes, sized_runs_only;
    bool depends_on_confidence;
    struct neighbours_sums {
        double weight, squared_weight, size_gap, other_class; /* by the weights for the bound */
        double value, inverse;                                /* by likeness, whatever the age */
    } sums;

    struct weighted_values values; /* last, since only its beginning is in use */
};

void neighbours_init(struct neighbours *neighbours, enum quantity quantity,
                     const struct run_context *context, double confidence);

/* Makes `neighbours` a copy for another confidence. If the weights would differ, it is left as
 * after neighbours_init() and the result is false. */
bool neighbours_reuse(struct neighbours *neighbours, const struct neighbours *held,
                      double confidence);

void neighbours_add_task(struct neighbours *neighbours, const struct task *task);

/* Adds a user's runs of tasks other than `task`, which may be NULL. Call it after
 * neighbours_add_task(). */
void neighbours_add_user(struct neighbours *neighbours, const struct ring *runs,
                         const struct task *task);
