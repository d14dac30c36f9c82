/* The waits of a workload's jobs, summed up. Each array of them is by place in the workload. */
#pragma once

#include "client/profctl/simulate/playback.h"

/* What no job bears on is UNKNOWN. */
struct wait_figures {
    double jobs;
    double slowdown; /* the mean of time in the system over run time, bounded for very short jobs */
    double mean_wait_s, p99_wait_s, max_wait_s;
    double wide_wait_s; /* the mean, of jobs that take a quarter of the machine or more */
};

/* UNKNOWN waits are passed over. */
struct wait_figures waits_summarise(const struct workload *workload, const double *waits_s,
                                    double machine_cores);

/* As members of the current object. */
void wait_figures_encode(struct writer *writer, const struct wait_figures *figures);

/* Writes "by_length", "by_width" and "by_user", with each group's mean wait under each policy. */
void waits_encode_groups(struct writer *writer, const struct workload *workload,
                         double *const waits_s[static N_POLICIES], double machine_cores);

/* Sorts the values, and gives the one that this share of them precedes. UNKNOWN if there is none.
 */
double sort_for_quantile(double *values, size_t count, double share);
