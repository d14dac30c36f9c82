/* The earlier runs that a prediction of one quantity rests on, each rescaled by its task's fits to
 * the size, node, width and clock of the job. */
#pragma once

#include "common/predictor/job.h"

struct neighbour {
    const struct sample *sample;
    double value;          /* rescaled */
    double request_factor; /* what is left to rescale, if the value follows the request */
    double step_down;      /* how far its task's level has fallen since, or 1 */
    double nearness;       /* from 1 down, the further it had to be rescaled */
    bool is_own, is_outlier;
};

struct neighbours {
    enum quantity quantity;
    const struct job *job;
    const struct series *series;
    bool has_user;

    /* Of all the task's own runs. */
    size_t own_runs;
    double cut_short_value; /* the newest run's, if it was cut short; else 0 */
    double steady_level;    /* what they agree on, if only noise sets them apart; else UNKNOWN */
    /* Standard deviations of the logarithm, for noise and few runs, and for the rescaling. */
    double noise_spread, rescaling_spread;

    bool has_fewer_nodes; /* than any of them */
    bool has_new_gpus;    /* the task has not done such work on the job's class */
    bool converts_gpus;   /* and other tasks show what those gain */

    size_t count;
    struct neighbour items[MAX_NEIGHBOURS]; /* the newest first */
};

void neighbours_find(struct neighbours *neighbours, const struct evidence *evidence,
                     enum quantity quantity, const struct job *job);
