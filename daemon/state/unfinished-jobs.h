/* The jobs of which the log has some parts, and that are no run yet. All zeros is an empty table.
 *
 * They give way by room and not by age: a replica that catches up may see weeks of one node's parts
 * before any of the next node's. */
#pragma once

#include <sys/queue.h>

#include "common/base/index.h"
#include "daemon/state/job-assembly.h"

/* Past this, the owner of tasks that holds most loses the job that has waited longest. */
#define MAX_UNFINISHED_BYTES ((size_t)32 << 20)

struct unfinished_job {
    struct index_entry entry;
    struct assembly assembly;
    size_t bytes;
    struct job_owner *owner;
    TAILQ_ENTRY(unfinished_job) link;
};

struct unfinished_jobs {
    struct index jobs, owners;
    size_t bytes;
};

void unfinished_done(struct unfinished_jobs *table);

/* Returns the part's job, or NULL if the part is of an earlier job with the same id. */
struct unfinished_job *unfinished_add(struct unfinished_jobs *table, const struct job_part *part,
                                      const struct source *source);
void unfinished_drop(struct unfinished_jobs *table, struct unfinished_job *job);
void unfinished_make_room(struct unfinished_jobs *table);

/* The first, or the next, of the jobs that would be that run. They differ in their traces. */
struct unfinished_job *unfinished_next(const struct unfinished_jobs *table, const char *task,
                                       const char *id, const struct unfinished_job *after);

void serialize_unfinished(struct serializer *serializer, struct unfinished_jobs *table);
