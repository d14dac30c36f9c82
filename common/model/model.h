/* All that profd has learned, and how a run changes it. All zeros is an empty model.
 *
 * The model depends only on the sequence of changes made to it: it reads no clock, and no question
 * alters it. That is what lets a replay of the log give the same answers. */
#pragma once

#include "common/model/paging.h"
#include "common/model/task-scores.h"
#include "common/nodes/fleet.h"
#include "common/predictor/predictor.h"

struct model {
    struct fleet fleet;
    struct index tasks; /* those in memory */
    struct paging paging;
    struct index users;
    uint64_t runs;
    size_t tasks_with_runs;
    double scheduler_heard_at;
    uint64_t first_user; /* as a puller's key */
    bool has_several_users;
    uint8_t weight_percent; /* of new runs in their phases' averages; 0 for the default */
    struct predictor predictor;
    struct scoreboard scoreboards[N_QUANTITIES];
    struct task_scores task_scores;
};

void model_done(struct model *model);

uint8_t model_weight_percent(const struct model *model);

const struct task *model_find_task(const struct model *model, const char *name);

/* The same, but NULL for a task that only keeps the ids of forgotten runs taken. */
const struct task *model_find_task_with_runs(const struct model *model, const char *name);

/* Due before a task's phases are read. It does what was put off to save time and memory, and
 * the result is the same whenever, and however often, this is called. */
void model_catch_up(struct model *model, const char *name);

struct evidence model_evidence(const struct model *model, const struct question *question);

/* The prediction keeps its phases in `phases`. */
void model_predict(const struct model *model, const struct question *question,
                   struct prediction *prediction, struct phase_cost phases[static LIMIT_PHASES]);

/* The question must have `elapsed_s`. */
struct remaining_time model_remaining_time(const struct model *model,
                                           const struct question *question,
                                           const struct progress *so_far);

/* The classic guess that profd is compared with: the mean of the last two runs of the run's user,
 * or of its task if it has no user. */
double model_last_two(const struct model *model, const struct run *run, enum quantity quantity);

/* Whether the run is known by its id, and this record adds nothing to it. */
bool model_has_run(const struct model *model, const struct run *run);

/* Whether a run is known by that id, with phases, as a trace gives them. */
bool model_has_phases(const struct model *model, const char *name, const char *id);

/* The run must have an id. Returns whether the record was of a run that was known. */
bool model_observe(struct model *model, const struct run *run, double arrived_at);

struct arrival {
    double at;
    int64_t stamp;   /* a record that is not older than the forgetting of its run is new */
    bool may_be_old; /* `at` is when another daemon took it, and newer runs may have come first */
    uint64_t origin; /* a hash, which decides between corrections with one stamp */
};

bool model_observe_arrival(struct model *model, const struct run *run, struct arrival arrival);

/* Forgets what has an earlier stamp, and returns how many runs that was. The task stays if anything
 * is left of it. What the runs taught about nodes and the site stays too. */
uint64_t model_forget_before(struct model *model, const char *name, int64_t stamp);

/* Whether the task has a run with that id which has not been forgotten. */
bool model_has_id(const struct model *model, const char *name, const char *id);

/* Forgets the run and its parts, unless it has a record from that stamp on. It need not have come
 * yet. Its id stays taken, so that it is not recorded again. Returns whether there was such a run.
 */
bool model_forget_run_before(struct model *model, const char *name, const char *id, int64_t stamp);

/* Counts the run and takes its id, with nothing to learn from. `last_ended_at` is the task's, and
 * may be UNKNOWN. */
void model_add_retired_run(struct model *model, const char *name, const struct retired_run *run,
                           double last_ended_at);
bool model_has_retired_run(const struct model *model, const char *name,
                           const struct retired_run *run);

/* NULL if no run has named the user. */
const struct user *model_find_user(const struct model *model, const char *name);

/* A task named USER/... is that user's. */
bool task_name_is_of(const char *task, const char *user);

/* A text that sorts just after all the tasks of that task's owner. */
const char *task_name_last_of_owner(const char *task, struct buffer *ret);
