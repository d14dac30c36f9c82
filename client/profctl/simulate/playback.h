/* One replay of a workload through the scheduler, under one policy. */
#pragma once

#include "client/profctl/simulate/workload.h"

/* What the head start goes by. */
enum policy {
    POLICY_FIRST_COME,
    POLICY_BY_REQUEST,
    POLICY_PROFD,
    POLICY_BY_TRUTH,
    N_POLICIES,
};

extern const char *const policy_names[N_POLICIES];

struct playback {
    const struct workload *workload;
    const struct machine *machine;
    size_t depth;
    double fair_share_s;
    enum policy policy;
    double head_start_s;

    /* Unless this is NULL, the starts of that share of the jobs that have to wait are forecast, and
     * their errors are written as a member named for the policy. */
    struct writer *start_errors;
    double forecast_share;

    /* Results. */
    size_t n_waited;
    double mean_jobs_present; /* running or waiting, when one of those was submitted */
};

/* Returns each job's wait in seconds, by place. Free it. */
double *playback_run(struct playback *playback);
