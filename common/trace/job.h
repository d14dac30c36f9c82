/* From the events of a job's files to one run, in memory that does not grow with their length.
 * All zeros is a job of which nothing is known.
 *
 * Files may come in any order, at once or in turn, and more than once. The job is whole when its
 * merged trace, or a file of every rank, has reached its end. */
#pragma once

#include "common/records/run.h"
#include "common/trace/part.h"
#include "common/trace/phases.h"

struct job {
    struct part_context context;
    bool has_begun;
    struct trace_header header; /* of its first file */
    int32_t stated_ranks;       /* the owner may set it, for traces that do not say */

    struct part **parts;
    size_t n_parts, parts_capacity;
    struct intmap finished;    /* the set of ranks */
    uint64_t checked_revision; /* of the states, when the finished parts were last settled */
    int32_t highest_rank;      /* that a finished part is, or has talked to */
};

/* Leaves a job of which nothing is known. */
void job_done(struct job *job);

/* Whether a file with that header can be of this job. */
bool job_accepts(const struct job *job, const struct trace_header *header);

/* The part is the job's. The caller feeds it, and then finishes or drops it. */
struct part *job_add_part(struct job *job, const struct trace_header *header);
void job_drop_part(struct job *job, struct part *part);

/* Returns -ESTALE if a late definition has spoilt this part or earlier ones, which are dropped. The
 * job keeps its definitions, so their files will be read rightly if they come again. */
int job_finish_part(struct job *job, struct part *part, struct error *error);

/* How many ranks it has at least. */
int32_t job_ranks(const struct job *job);

/* The memory that it takes, roughly. */
size_t job_bytes(const struct job *job);

/* 0 when the job is whole. */
size_t job_missing_ranks(const struct job *job);

/* As far as the job is known, taking the furthest part of each rank. The run has no task or id, and
 * borrows its strings until the job next changes. run_done() is due whatever the result. Returns
 * how many ranks it rests on. */
int job_make_run(struct job *job, struct run *run, struct error *error);

/* For a job that consists of one file: feeds the job's only part. */
struct trace_sink job_sink(struct job *job);
