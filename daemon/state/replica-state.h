/* What is kept beside the model so that replicas agree on which runs, tasks and nodes exist, in
 * whatever order their events came. Like the model, it depends on the log alone. All zeros is that
 * of an empty log. */
#pragma once

#include "common/model/model.h"
#include "daemon/state/cutoffs.h"
#include "daemon/state/node-history.h"
#include "daemon/state/unfinished-jobs.h"

struct replica_state {
    struct index forgotten; /* cutoffs by task */
    struct index erased;    /* cutoffs by a user's digest */
    struct index withdrawn; /* cutoffs of the runs that were forgotten or corrected */
    struct node_history nodes;
    struct unfinished_jobs unfinished;
};

void replica_state_done(struct replica_state *replica);

/* The stamps before which the user was erased, and the task's owner. 0 for never, and for NULL. */
int64_t replica_state_user_cutoff(const struct replica_state *replica, const char *user);
int64_t replica_state_owner_cutoff(const struct replica_state *replica, const char *task);
/* The same for the task, whether it was forgotten or erased. */
int64_t replica_state_task_cutoff(const struct replica_state *replica, const char *task);

/* Notes that the run's records from before that stamp were forgotten or corrected. */
void replica_state_withdraw_run(struct replica_state *replica, const char *task, uint64_t id_key,
                                int64_t stamp);

/* Whether a record of the log with that stamp still counts. It needs no task to be in memory. */
bool replica_state_record_counts(const struct replica_state *replica, const struct run *run,
                                 int64_t stamp);

/* How a run has reached the log. */
struct event_meta {
    struct source source;
    struct order order;
    bool is_shared;  /* its origin stamped it for other replicas */
    bool may_be_old; /* that, and the log is merged from several */
};

/* Returns whether the run is new. */
bool replica_state_observe(struct replica_state *replica, struct model *model,
                           const struct run *run, const struct event_meta *meta);

/* What became of a part's job. */
struct job_progress {
    size_t missing_ranks;
    bool is_held; /* it is whole, and waits for its wrapper's record */
    bool is_new_run;
};

struct job_progress replica_state_add_part(struct replica_state *replica, struct model *model,
                                           const struct job_part *part,
                                           const struct source *source);

void serialize_replica_state(struct serializer *serializer, struct replica_state *replica);
