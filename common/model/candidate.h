/* One way to run a job: a class, a width and a clock, with what it would cost and what speaks
 * against it. */
#pragma once

#include "common/model/choices.h"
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
    bool chooses_width, chooses_clock;
};

enum exclusion {
    NOT_EXCLUDED,
    EXCLUDED_FOR_CORES,
    EXCLUDED_FOR_GPUS,
    EXCLUDED_FOR_NODES, /* only where profd chose their number */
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

    /* Only of a choice. */
    union job_request job_request;
    enum support support;
    size_t measured_runs; /* that were just like it */
    bool is_distributed;
};

/* Predicts and judges the question as it stands. Its class may be NULL. The candidate must be
 * zeroed. */
void candidate_weigh(struct candidate *candidate, const struct model *model,
                     const struct question *question, const struct rank_criteria *criteria);

/* The same for a width or a clock that profd has chosen, and has put into the question. */
void candidate_weigh_choice(struct candidate *candidate, const struct model *model,
                            const struct question *question, const struct rank_criteria *criteria,
                            enum support support, double most_nodes);

/* Negative if the first is better, and 0 if nothing tells them apart. */
int candidate_compare(const struct candidate *a, const struct candidate *b);
