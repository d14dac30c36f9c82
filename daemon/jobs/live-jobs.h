/* The jobs whose traces are arriving. All zeros is an empty table.
 *
 * None of it is stored: a job becomes an event only when it is whole, and after a restart its
 * senders begin again. But where there is a relay, the other ranks may be on other nodes, so
 * finished ones are handed over to the log. */
#pragma once

#include "common/base/index.h"
#include "common/trace/job.h"
#include "common/wire/json.h"
#include "daemon/system/caller.h"

/* For the admins' jobs, and again for the ordinary users'. A user who has fewer than is assured
 * gets a place all the same, so that some cannot shut the others out. */
#define MAX_LIVE_JOBS 4096
#define ASSURED_LIVE_JOBS 16
/* How long finished ranks wait for the others, once no stream of their job is open. */
#define LIVE_PATIENCE_S 3600
/* Jobs that were handed over are kept a little, since with all of a job's files at hand a late
 * definition can still be honoured. */
#define HANDED_OVER_KEPT 8

struct change;

struct live_job {
    struct index_entry entry;
    json_t *params; /* the run's fields that its streams gave, and its id once that is known */
    struct job job;
    size_t streams;
    size_t bytes, decoders_bytes; /* only counted for an ordinary user */
    double heard_at_s;            /* by system_uptime_s() */
    bool is_public;               /* other streams can join it */
    bool is_of_admin;             /* by its first stream */
    bool awaits_resend;           /* so it is kept for its definitions */

    struct intmap unlogged; /* the set of ranks that have finished since the last handing over */
    char *sender;           /* of the latest of those */
    bool is_wrapped;
};

struct live_jobs {
    struct index jobs;
    size_t n_of_admins;
    uint64_t unnamed;
    double next_sweep_s;
    bool has_stranded_parts;             /* some job may have unlogged ranks, and no stream */
    char *handed_over[HANDED_OVER_KEPT]; /* keys, newest first */
};

/* How many of an index of jobs, by live_key(), are of the user's tasks and pass the test, if any.
 */
size_t live_count_of(const struct index *jobs, const char *user,
                     bool (*counts)(const struct index_entry *entry));

#define live_too_many(error, most)                                                                 \
    error_set(error, -E2BIG, "a user may have %.0f running jobs (live_jobs_per_user)", most)

void live_done(struct live_jobs *live);

/* From a `task` and an `id`, or NULL without the id. Keys sort by task, and no two pairs of names
 * give the same. Free it. */
char *live_key(const json_t *params);

/* Counts a stream as one of the job that its `task` and `id` name. Without an id the job is the
 * stream's own. */
int live_join(struct live_jobs *live, json_t *params, const struct trace_header *header,
              double most_per_user, struct live_job **ret, struct error *error);
void live_leave(struct live_jobs *live, struct live_job *job);

/* Counts the job's memory against its ordinary user, if it has one, and refuses too much. */
int live_weigh(struct live_jobs *live, struct live_job *job, struct error *error);

/* Lets later streams join a job whose id has only now become known. */
void live_publish(struct live_jobs *live, struct live_job *job);

/* For a rank whose stream has finished, while the job is not whole. */
void live_note_rank(struct live_job *job, int32_t rank, const char *sender, bool is_wrapped);

/* Takes over a change of the kind CHANGE_JOB_PART. */
typedef void (*part_taker)(void *context, struct change *part, const struct caller *caller);

/* These give the unlogged ranks of one job, or of all that have no stream. */
void live_hand_over(struct live_jobs *live, struct live_job *job, part_taker take, void *context);
void live_hand_over_stranded(struct live_jobs *live, part_taker take, void *context);

/* For a part that could not be stored. Its job's ranks count as unlogged again. */
void live_take_back_parts(struct live_jobs *live, const json_t *body);
