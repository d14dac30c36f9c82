/* How a quantity depends on a job's width: a sum of terms, none of them negative.
 *
 * Several small models are fitted by least relative error, and averaged by how well each does for
 * its freedom (Bayesian model averaging). All zeros is a law that gives 0. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum width_term {
    TERM_PARALLEL, /* 1 / width: work that is divided */
    TERM_SURFACE,  /* 1 / sqrt(width): the edges of the parts */
    TERM_SERIAL,   /* constant */
    TERM_TREE,     /* log(1 + width): collective calls */
    TERM_LINEAR,   /* width: a cost for each rank */
    N_WIDTH_TERMS,
};

struct width_law {
    double terms[N_WIDTH_TERMS];
};

struct width_point {
    double width, value, weight; /* each above 0 */
};

/* There must be a point. The points of several machines fit one law only roughly, so for them
 * `is_rough` leaves out the finer terms. */
struct width_law width_law_fit(const struct width_point *points, size_t count, bool is_rough);

double width_law_at(const struct width_law *law, double width);

/* d ln(value) / d ln(width) */
double width_law_elasticity(const struct width_law *law, double width);
