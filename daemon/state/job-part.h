/* The event that carries some finished ranks of a job from their node to the others. Its body has
 * the run's fields as the streams gave them, and `part`. profd-protocol(7) describes it.
 *
 * Each rank is summed up by itself, so that parts may overlap. */
#pragma once

#include "common/base/hash.h"
#include "common/trace/job.h"
#include "common/wire/json.h"

/* Four for each knot of a run's progress. */
#define STEP_KNOTS ((size_t)4 * PROGRESS_KNOTS)

/* How many steps some ranks had taken in all, after equal shares of their span. */
struct steps {
    double first_s, last_s;
    double until[STEP_KNOTS];
};

/* What a node took a pair of ids to mean. */
struct part_state {
    int32_t start_id, end_id;
    enum state_kind kind;
    bool is_defined; /* by a file, and not by convention */
    const char *name;
};

/* A share, and how many timelines ended in it: they stay there until the job's last rank ends. */
struct open_share {
    struct share sums;
    double timelines, timelines_in_mpi;
};

struct part_rank {
    int32_t rank;
    double first_s, last_s, timelines;
    size_t first_share, n_shares;
};

/* It borrows from the body. */
struct job_part {
    json_t *fields;    /* of the run */
    const char *trace; /* the job's id in its files, or "" */
    double job_ranks;  /* at least */
    bool is_wrapped;
    bool has_shares; /* or they were too many to send */

    struct part_state *states;
    struct part_rank *ranks;
    struct part_share {
        size_t position; /* as in a ledger, with the part's states */
        struct open_share share;
    } * shares;
    size_t n_states, n_ranks, n_shares, shares_capacity;
    struct steps steps;
};

/* The part must be zeroed; job_part_done() is due whatever the result. */
int job_part_decode(json_t *body, struct job_part *part, struct error *error);
void job_part_done(struct job_part *part);

/* Returns an array of bodies for those of the finished ranks that are in the set. It has several
 * only if one would be too long. */
json_t *job_parts_encode(struct job *job, const struct intmap *ranks, json_t *fields,
                         bool is_wrapped);
