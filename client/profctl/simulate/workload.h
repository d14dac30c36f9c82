/* A history as jobs for a scheduler, in order of submission. All zeros is empty. */
#pragma once

#include "client/profctl/import/backlog.h"
#include "client/profctl/queue/machine.h"

struct logged_job {
    size_t run; /* in the history */
    double submitted_at;
    double wait_s; /* as it really was; may be UNKNOWN */
    struct queue_job job;
};

struct workload {
    const struct backlog *runs;
    struct logged_job *jobs;
    size_t n_jobs;
    struct index users;
    const char **user_names; /* by number */
    size_t names_capacity;

    double default_limit_s; /* that jobs with no request were given; UNKNOWN if none was */
    size_t n_given_limit, n_unknown_partition;
    struct {
        size_t untimed, no_request, too_wide;
    } left_out;
};

void workload_done(struct workload *workload);

/* The runs are borrowed. `default_limit_s` may be UNKNOWN. Jobs with no request are then left out,
 * unless they are the majority: then each gets the longest time that any job took. */
void workload_build(struct workload *workload, const struct backlog *runs,
                    const struct machine *machine, double default_limit_s);

/* The run borrows from the JSON that is returned. */
json_t *workload_unpack(const struct workload *workload, size_t place, struct run *run);
