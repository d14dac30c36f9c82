/* One question put to many classes: where a job should run, and what to expect if it may land on
 * any of them. */
#pragma once

#include "common/model/candidate.h"

/* Both kinds of work go one prediction at a time, and the model may change between two. A class
 * that has gone by then is left out. The question's own class is ignored. */

/* The widths and clocks of the class whose turn it is. */
struct search {
    struct widths widths; /* none leaves the question's own */
    double clocks[MAX_CLOCKS], size;
    size_t n_clocks, next, count; /* the last two count pairs of a width and a clock */
};

struct ranking {
    struct selection *selection;
    size_t next; /* of its groups */
    struct search search;
    struct candidate *candidates;   /* the best of each class */
    const struct candidate **order; /* once it is finished: best first, and the excluded last */
    size_t count, n_excluded;
};

void ranking_init(struct ranking *ranking, struct selection *selection);
void ranking_done(struct ranking *ranking);

/* Returns false once it is finished. */
bool ranking_advance(struct ranking *ranking, const struct model *model,
                     const struct question *question, const struct rank_criteria *criteria);

/* For a job that may land on any of the classes that a scheduler could give it, or on any at all if
 * there are none such. */
struct worst_case {
    struct selection *selection;
    size_t steps;
    bool any_fits;
    const struct node_group *slowest; /* has the longest time bound */
    double longest_s;
    double limit_s; /* holds on all of them */
};

/* The selection must not be empty. */
void worst_case_init(struct worst_case *worst, struct selection *selection,
                     const struct model *model, const struct question *question);
void worst_case_done(struct worst_case *worst);

/* Each returns false once it is finished. The second needs the prediction for the slowest. */
bool worst_case_seek_slowest(struct worst_case *worst, const struct model *model,
                             const struct question *question);
bool worst_case_widen_limit(struct worst_case *worst, const struct model *model,
                            const struct question *question, const struct prediction *prediction);
