/* Turns the shares of a job's time and traffic into the phases and totals of a run. */
#pragma once

#include "common/records/run.h"
#include "common/trace/ledger.h"

/* The phase of the time that no named one accounts for. */
#define OTHER_PHASE "other"

struct state_share {
    const char *name;
    int32_t start_id;
    struct share sums;
};

struct job_shares {
    struct state_share *states;
    size_t n_states;
    struct share mpi, other;
    double timelines;
    bool has_bytes; /* whether the sizes of messages are known */
};

/* Sets the run's phases, which borrow the names, and its measures to their sums. States of one name
 * are one phase. It sorts the states, and returns -E2BIG if they make too many phases. */
int phases_sum(struct job_shares *shares, struct run *run, struct error *error);
