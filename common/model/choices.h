/* The widths and clocks at which a task is worth asking about, told from those at which it has run.
 */
#pragma once

#include "common/model/model.h"

#define MAX_WIDTHS 24
#define MAX_CLOCKS 6

/* How far the runs bear out a prediction at a width. */
enum support {
    SUPPORT_INTERPOLATED, /* it has run at widths on both sides, or at this one */
    SUPPORT_NEAR,         /* within one doubling of at least three widths */
    SUPPORT_FAR,          /* never to be recommended */
};

struct width {
    double cores, node_count;
    double gpus; /* may be UNKNOWN */
    enum support support;
};

struct widths {
    struct width all[MAX_WIDTHS]; /* the narrowest first */
    size_t count;                 /* 0 unless a run has completed whose cores are known */
    size_t n_compared;            /* how many widths have run on comparable inputs */
    struct width latest;          /* as it would be on the class */
    bool counts_gpus;             /* they differ in GPUs, which then measure the width */
    bool is_distributed;          /* it has used MPI or several nodes */
    double most_nodes;            /* that the class has; INFINITY if that is not known */
};

/* The size to ask about where none is given: the latest run's, or UNKNOWN. */
double choices_size(const struct model *model, const char *task);

/* The same for the clock: UNKNOWN unless every run was capped. */
double choices_mhz(const struct model *model, const struct question *question);

/* The class on which most of its runs were, of those that `wanted` accepts. May be NULL. */
const struct node_class *choices_class(const struct model *model, const char *task,
                                       bool (*wanted)(const struct node_class *, const void *),
                                       const void *context);

/* On the question's class. If the question has a width, that is one of them. */
void choices_find_widths(const struct model *model, const struct question *question,
                         struct widths *ret);

/* The highest first, after UNKNOWN for no cap. Returns how many. */
size_t choices_find_clocks(const struct model *model, const struct question *question,
                           double clocks[static MAX_CLOCKS]);

/* How many of the kept runs completed on the question's class at its width, size and clock. */
size_t choices_count_runs(const struct model *model, const struct question *question);

void question_set_width(struct question *question, const struct width *width);

/* Its cores, or its GPUs. */
double width_amount(const struct widths *widths, const struct width *width);
