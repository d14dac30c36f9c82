/* A JOB_FINISH record of LSF's lsb.acct. Its fields have no names, and among them are lists that
 * start with their length. Each release has added fields at the end. */
#pragma once

#include "client/profctl/import/cells.h"
#include "client/profctl/import/placement.h"

/* Texts are borrowed from the cells. What the record lacks is NULL or UNKNOWN. */
struct lsf_record {
    const char *user, *queue, *requirement, *cwd, *name, *command, *project;
    const char *effective_requirement;
    double event_time, job_id, index, processors, submit_time, start_time;
    double status, exit_status, exit_info;
    double cpu_s, largest_process_kib, peak_kib, run_limit_s, run_s;
    bool has_last_figure; /* and more after it */

    struct placement slots;
    struct placement memory; /* of each host at the last sample, in no certain unit */
};

void lsf_record_done(struct lsf_record *record);

/* The record must be zeroed, and lsf_record_done() is due whatever the result. */
int lsf_record_parse(struct lsf_record *record, const struct cells *cells, struct error *error);
