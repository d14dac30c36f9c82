/* The figures in one row of sacct, which is a job or one of its steps. */
#pragma once

#include "client/profctl/import/sacct-columns.h"
#include "client/support/human/spelling.h"
#include "common/base/error.h"

enum job_state {
    STATE_UNSTATED,
    STATE_UNFINISHED,
    STATE_COMPLETED,
    STATE_FAILED,
    STATE_CANCELLED,
    STATE_TIMEOUT,
    STATE_OUT_OF_MEMORY,
    STATE_INTERRUPTED, /* requeued, preempted, or on a node that failed */
    STATE_RESIZED,     /* it goes on in another row */
    STATE_REVOKED,     /* another cluster of the federation has taken it */
};

struct exit_code {
    unsigned status, signal;
};

/* What the row does not show is UNKNOWN, and so is a request or a measurement of 0. */
struct sacct_entry {
    enum job_state state;
    bool never_started;
    double cancelled_by; /* a uid */
    struct exit_code exit, worst_step_exit;
    double submitted_at, started_at, ended_at, elapsed_s;
    double restarts, cores, nodes, gpus;
    double requested_s, cpu_s;
    double mhz;       /* the clock or cap that it asked for */
    double energy_j;  /* of its whole nodes */
    double busy_gpus; /* by samples, over all its tasks; may be 0 */

    /* Per node. They differ with --exclusive, --mincpus or --mem=0, and the first is the limit. */
    double allocated_bytes, requested_bytes;

    double peak_bytes; /* on the fullest node */
    bool lacks_tasks;  /* so the peak is that of one task, of which a node may have had many */
};

int sacct_entry_parse(const struct sacct_row *row, struct spelling *spelling,
                      struct sacct_entry *entry, struct error *error);

/* UNKNOWN for Slurm's stand-ins for no limit. */
double sacct_real_limit_s(double limit_s);
