/* A task's curve over widths: a law, corrected at each width that has run by what the runs there
 * showed. It may give each class a level of its own, and so carry the shape from one to another. */
#pragma once

#include "common/predictor/predictor.h"
#include "common/predictor/width-law.h"

/* What a curve is fitted to: a run, with all else that is known to matter taken out. */
struct width_run {
    const struct node_class *class; /* NULL where classes are not told apart */
    double width;                   /* 0 in all runs where widths are not told apart */
    double value, weight;
};

/* The runs of one width on one class. */
struct width_knot {
    const struct node_class *class;
    double width, value;
    double level; /* the logarithm of the class's, as a factor on time or memory */
};

/* What a width counts. */
enum width_axis {
    AXIS_CORES, /* those that it can use, in all its nodes */
    AXIS_GPUS,
    AXIS_NODES,
    AXIS_CORES_PER_NODE,
};

static inline double width_on_axis(enum width_axis axis, const struct run_context *context) {
    switch (axis) {
    case AXIS_CORES:
        return context->usable_cores;
    case AXIS_GPUS:
        return positive_or_unknown(context->gpus);
    case AXIS_NODES:
        return context->node_count;
    default:
        return context->usable_cores / context->node_count;
    }
}

struct width_curve {
    /* The caller sets these. The loads are the range of size per width if the two grew together,
     * and else 0. */
    enum width_axis axis;
    double least_load, most_load;

    struct width_law law;
    /* How much of a level is a shift along the widths. A machine that is twice as fast is much like
     * twice the cores: it shortens the parallel work, and not so much the rest. */
    double level_shift;
    double misfit;       /* the variance of ln(true curve / law) */
    double unseen_noise; /* as much of the distance from the law as may be noise, for all that
                            repeats show */
    double freedom;      /* that it has taken from the runs */
    size_t n_knots;
    struct width_knot knots[TASK_RING_RUNS]; /* by class, and then by rising width */
};

/* Reorders the runs, of which there are 1 to TASK_RING_RUNS. Returns whether they follow the curve
 * well enough to be taken for the same work. Without `bends` the curve is only its law. */
bool width_curve_fit(struct width_curve *curve, enum quantity quantity, struct width_run *runs,
                     size_t count, bool bends);

/* A curve needs no room for the knots that it does not have. */
static inline size_t width_curve_size(size_t n_knots) {
    return offsetof(struct width_curve, knots) + n_knots * sizeof(struct width_knot);
}

static inline bool width_curve_is_by_class(const struct width_curve *curve) {
    return curve->knots[0].class != curve->knots[curve->n_knots - 1].class;
}

static inline bool width_curve_is_flat(const struct width_curve *curve) {
    return curve->knots[0].width == 0;
}

/* UNKNOWN for an unknown width, and for a class that it tells apart and has no knot of. */
double width_curve_at(const struct width_curve *curve, const struct node_class *class,
                      double width);

bool width_curve_has_knot(const struct width_curve *curve, const struct node_class *class,
                          double width);

/* Whether the width lies between two knots of the class. */
bool width_curve_interpolates(const struct width_curve *curve, const struct node_class *class,
                              double width);

/* The variance of the logarithm of width_curve_at(), beyond the noise that the runs show. */
double width_curve_doubt(const struct width_curve *curve, const struct node_class *class,
                         double width);
