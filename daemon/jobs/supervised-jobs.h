/* The jobs that a wrapper such as `profctl run` measures. All zeros is an empty table.
 *
 * The first record of a run fixes its duration and outcome, and those must be the wrapper's. So a
 * trace that is whole before its wrapper has ended waits here. None of it is stored. */
#pragma once

#include "common/model/model.h"
#include "common/wire/json.h"
#include "daemon/jobs/live-jobs.h"
#include "daemon/jobs/programs.h"

#define MAX_SUPERVISED_JOBS 16384
/* Over all the traces that wait, which bounds their memory. */
#define MAX_HELD_PHASES 65536
/* An ordinary user's part of that, and of the places. */
#define MAX_USER_HELD_PHASES 4096
#define MAX_USER_HELD_TRACES 256
/* What a user may hold however much the others do. */
#define ASSURED_HELD_PHASES 256

struct supervised_job {
    struct index_entry entry; /* by live_key() */
    size_t reporters;         /* connections that say it is running */
    json_t *report;           /* the run so far; NULL unless it is running */
    double heard_at_s;        /* by system_uptime_s() */
    json_t *trace;            /* the sum of the runs that its whole traces made, or NULL */
    struct programs programs; /* in that sum */
    bool awaits_trace;        /* another was still arriving when the record came */
    double ended_after_s;     /* UNKNOWN until the wrapper's record has come */
};

struct supervised_jobs {
    struct index jobs;
    size_t held_phases, admins_phases;
};

void supervised_done(struct supervised_jobs *supervised);

/* The job that the `task` and `id` name, or NULL. */
struct supervised_job *supervised_find(const struct supervised_jobs *supervised,
                                       const json_t *params);

/* Keeps the report. `reported` is the job that the connection has reported on so far, or NULL. */
void supervised_report(struct supervised_jobs *supervised, json_t *report,
                       struct supervised_job **reported);

/* For a connection that closes. The job may be NULL. */
void supervised_leave(struct supervised_jobs *supervised, struct supervised_job *job);

/* Completes the wrapper's sound record from the traces, if all of them are waiting. */
void supervised_add_trace(struct supervised_jobs *supervised, const struct live_jobs *live,
                          json_t *record, double duration_s, bool is_trusted);

/* For a record that is on its way to the store. */
void supervised_end(struct supervised_jobs *supervised, const json_t *record, double duration_s);

/* Takes over the run that a whole trace made, of a command with at least `programs` MPI programs.
 * Returns NULL if it has to wait for the wrapper or for the others. Else it returns their sum, made
 * to fit the wrapper's record, so that it can be stored as a duplicate. */
json_t *supervised_hold_trace(struct supervised_jobs *supervised, const struct model *model,
                              json_t *trace, const struct trace_header *header, double programs);
