/* What is kept beside the model so that replicas agree on which runs, tasks and nodes exist, in
 * whatever order their events came. Like the model, it depends on the log alone. All zeros is that
 * of an empty log. */
#pragma once

#include "common/model/model.h"
#include "daemon/state/cutoffs.h"
#include "daemon/state/node-history.h"
#include "daemon/state/unfinished-jobs.h"

struct accord {
    struct index forgotten; /* cutoffs by task */
    struct index erased;    /* cutoffs by a user's digest */
    struct roster roster;
    struct unfinished unfinished;
};

void accord_done(struct accord *accord);

/* The stamps before which the user was erased, and the task's owner. 0 for never, and for NULL. */
int64_t accord_user_cutoff(const struct accord *accord, const char *user);
int64_t accord_owner_cutoff(const struct accord *accord, const char *task);
/* The same for the task, whether it was forgotten or erased. */
int64_t accord_task_cutoff(const struct accord *accord, const char *task);

/* How a run has reached the log. */
struct passage {
    struct source source;
    struct order order;
    bool is_shared;  /* its origin stamped it for other replicas */
    bool may_be_old; /* that, and the log has had several origins */
};

/* Returns whether the run is new. */
bool accord_observe(struct accord *accord, struct model *model, const struct run *run,
                    const struct passage *passage);

/* What became of a part's job. */
struct job_progress {
    size_t missing_ranks;
    bool is_held; /* it is whole, and waits for its wrapper's record */
    bool is_new_run;
};

struct job_progress accord_add_part(struct accord *accord, struct model *model,
                                    const struct job_part *part, const struct source *source);

/* Removes the tasks and the name of the user with that digest, from the model too. */
void accord_erase_user(struct accord *accord, struct model *model, const char *digest);

void tape_accord(struct tape *tape, struct accord *accord);
