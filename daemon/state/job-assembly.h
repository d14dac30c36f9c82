/* Adds up the parts of one job, in any order and with any rank twice, to the run that tally_run()
 * would make of its files. All zeros is a job with no part.
 *
 * Only sums are kept, and a bit for each rank. */
#pragma once

#include "common/base/serializer.h"
#include "daemon/state/job-part.h"

/* Who reported a part or a run, and when. */
struct source {
    const char *user; /* "" if that is not known */
    bool trusted;
    double at;
    int64_t stamp;
    bool makes_no_node; /* a publish-only node has named another than itself */
};

struct assembly {
    char *fields;        /* of the run, as JSON */
    char *user;          /* of the source */
    bool has_untrusted;  /* part */
    double at;           /* of the latest part */
    int64_t stamp;       /* of the earliest, so that a part sent again revives nothing */
    int32_t lowest_rank; /* whose fields come first */
    bool is_wrapped, lacks_shares, makes_no_node;

    struct intmap rank_bits; /* 64 ranks for each key */
    struct intmap nodes;     /* the set of their names' hashes */
    double ranks, job_ranks, timelines;
    struct steps steps; /* and the job's span so far */

    struct open_share mpi, other;
    struct job_state *states;
    size_t n_states, states_capacity;
    struct intmap by_pair; /* of ids, to position + 1 */
};

void assembly_done(struct assembly *assembly);

void assembly_add(struct assembly *assembly, const struct job_part *part,
                  const struct source *source);

size_t assembly_missing_ranks(const struct assembly *assembly);

/* The memory that it takes, roughly. It depends on the parts alone. */
size_t assembly_bytes(const struct assembly *assembly);

/* With the time of the latest part, and trusted only if all were. It borrows from the assembly. */
struct source assembly_source(const struct assembly *assembly);

/* The parameters of an `observe`. It has no phases if the nodes read some ids differently. */
json_t *assembly_make_record(const struct assembly *assembly);

void serialize_assembly(struct serializer *serializer, struct assembly *assembly);
