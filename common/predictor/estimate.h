/* The point and the bound for one quantity, read off a poll of the runs. docs/model.md gives the
 * method. Estimating changes nothing. */
#pragma once

#include "common/history/task.h"
#include "common/history/user.h"

#define DEFAULT_CONFIDENCE 0.95

struct evidence {
    const struct task *task;        /* NULL if it has never run */
    const struct user *user;        /* NULL if none was named, or an unknown one */
    const double *site_calibration; /* by quantity */
};

struct estimate {
    double point, bound;   /* UNKNOWN if nothing voted */
    double uncapped_bound; /* what the runs ask for, whatever the request */
    double by_other_tasks; /* for a new name: the point, had the user's request not replaced it */
    size_t own_runs;       /* the task's runs that voted */
    bool newest_was_cut_short; /* and so holds the bound up */
    bool passes_request;       /* the bound would, if the request did not cap it */
    bool overdue;              /* the elapsed time is past every vote */
};

/* `elapsed_s` may be UNKNOWN, and counts for time only. */
struct estimate estimate_quantity(const struct evidence *evidence, enum quantity quantity,
                                  const struct run_context *context, double confidence,
                                  double elapsed_s);

/* For two confidences, at little more than the cost of one. */
void estimate_twice(const struct evidence *evidence, enum quantity quantity,
                    const struct run_context *context, const double confidences[static 2],
                    struct estimate estimates[static 2]);
