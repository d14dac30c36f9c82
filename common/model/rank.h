/* One question put to many classes: where a job should run, and what to expect if it may land on
 * any of them. */
#pragma once

#include "common/model/model.h"
#include "common/nodes/selection.h"

enum criterion {
    BY_TIME,
    BY_ENERGY,
    BY_ENERGY_DELAY,
    N_CRITERIA,
};

struct rank_criteria {
    enum criterion by;
    double deadline_s, max_power_w; /* may be UNKNOWN */
};

enum exclusion {
    NOT_EXCLUDED,
    EXCLUDED_FOR_CORES,
    EXCLUDED_FOR_GPUS,
    EXCLUDED_FOR_MEMORY,
    EXCLUDED_BY_DEADLINE,
    EXCLUDED_BY_POWER_CAP,
    N_EXCLUSIONS,
};

struct candidate {
    const struct node_group *group;
    struct prediction prediction; /* without phases */

    enum exclusion exclusion;
    double needed, available; /* of what it was excluded for */

    unsigned doubts; /* the figure counts only among candidates with the same */
    double figure;
};

/* Returns a candidate for each group, to be freed: best first, and the excluded last. The
 * question's own class is ignored. */
struct candidate *rank_classes(const struct model *model, const struct question *question,
                               const struct selection *selection,
                               const struct rank_criteria *criteria);

/* The group with the longest time bound, among those that a scheduler could give the job, if there
 * are any. The selection must not be empty. */
const struct node_group *slowest_group(const struct model *model, const struct question *question,
                                       const struct selection *selection);

/* Makes the limit of a prediction for that class hold on the others too. */
void widen_time_limit(const struct model *model, const struct question *question,
                      const struct selection *selection, struct prediction *prediction);
