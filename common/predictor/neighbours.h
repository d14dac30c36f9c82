/* Runs vote on what a quantity will be in some setting.
 *
 * Each is moved there by the task's laws, and weighted by how like the question it is and by how
 * many such runs came after it. */
#pragma once

#include "common/history/task.h"
#include "common/predictor/weighted-values.h"

struct poll {
    enum quantity quantity;
    const struct setting *setting;
    double confidence;

    /* These are about the task's own runs. */
    size_t runs, unconverted_runs;
    double best_nearness;  /* 1 for a run in just this setting, or with no runs; not the stray's */
    double cut_short_vote; /* the newest run's, if it was cut short; else 0 */
    double least_cores, most_cores;
    bool several_classes, sized_runs_only;
    bool depends_on_confidence;
    struct poll_sums {
        double weight, squared_weight, size_gap, other_class; /* by the weights for the bound */
        double value, inverse;                                /* by likeness, whatever the age */
    } sums;

    struct ballot ballot; /* last, since only its beginning is in use */
};

void poll_init(struct poll *poll, enum quantity quantity, const struct setting *setting,
               double confidence);

/* Makes `poll` a copy for another confidence. If the votes would differ, it is left as after
 * poll_init() and the result is false. */
bool poll_reuse(struct poll *poll, const struct poll *held, double confidence);

void poll_task(struct poll *poll, const struct task *task);

/* Hears a user's runs of tasks other than `task`, which may be NULL. Call it after poll_task(). */
void poll_user(struct poll *poll, const struct ring *runs, const struct task *task);
