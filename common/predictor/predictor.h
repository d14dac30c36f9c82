/* The predictor: all that the rest of profd may know of it. docs/design/predictor.md gives the
 * method, and constants.h the numbers.
 *
 * Nothing that it learns is stored, except in a snapshot that only the same build reads. So it can
 * be changed freely. It reads no clock, and a question changes no later answer. */
#pragma once

#include "common/base/limits.h"
#include "common/base/serializer.h"
#include "common/history/task.h"
#include "common/history/user.h"
#include "common/nodes/cost.h"
#include "common/stats/fit.h"

#define DEFAULT_CONFIDENCE 0.95

/* What is learned of the whole site. All zeros has learned nothing. */
struct predictor {
    double calibration[N_QUANTITIES];
    struct pulls calibration_pulls[N_QUANTITIES];
    struct site_training *training[N_QUANTITIES]; /* NULL until it begins */
    struct gpu_table *gpu_table;                  /* NULL until a task has run on two classes */
    bool has_several_users;
};

void predictor_done(struct predictor *predictor);

/* Tasks and users are made here, since each carries what has been learned of it. */
struct task *predictor_new_task(const char *name);
void predictor_free_task(struct task *task);
struct user *predictor_new_user(const char *name);
void predictor_free_user(struct user *user);

/* Of memory, which depends only on what the task holds. It includes what a question may add. */
size_t predictor_task_bytes(const struct task *task);

/* Asking. */

/* The parts of a prediction that take work, each with those that it rests on. */
enum prediction_parts {
    PARTS_NONE = 0,
    PARTS_TIME = 1 << 0,
    PARTS_MEMORY = 1 << 1,
    PARTS_LIMITS = 1 << 2 | PARTS_TIME | PARTS_MEMORY,
    PARTS_PHASES = 1 << 3 | PARTS_TIME, /* with the load, the power and the energy */
    PARTS_BASIS = 1 << 4 | PARTS_TIME | PARTS_MEMORY,
    PARTS_NOTES = PARTS_BASIS | PARTS_PHASES,
    PARTS_ALL = PARTS_NOTES | PARTS_LIMITS,
};

struct question {
    const char *task;
    const char *user, *asker;       /* each may be NULL */
    uint64_t script_key;            /* as a run's */
    const struct node_class *class; /* may be NULL */
    const struct node_class *like;  /* of an imagined class; may be NULL */
    union job_request job_request;
    struct submission submission; /* its time is that of asking, or UNKNOWN */
    double confidence;
    double elapsed_s;
    enum prediction_parts
        parts; /* the others may be left unset, but for limits, which are UNKNOWN */
};

enum basis {
    BASIS_NONE,
    BASIS_SIMILAR,
    BASIS_CONVERTED,
    BASIS_MEASURED,
};

/* Warnings of a weak or impossible answer. */
enum note {
    NOTE_FEW_RUNS,
    NOTE_EXTRAPOLATED_SIZE,
    NOTE_SIZE_IGNORED,
    NOTE_SIZE_MISSING,
    NOTE_EXTRAPOLATED_CORES,
    NOTE_UNKNOWN_SPEED,
    NOTE_UNKNOWN_CLOCK,
    NOTE_CONVERTED_FROM_GPU,
    NOTE_OTHER_GPU_COUNT,
    NOTE_CUT_SHORT,
    NOTE_MAY_TIME_OUT,
    NOTE_MAY_RUN_OUT_OF_MEMORY,
    NOTE_OVERDUE,
    NOTE_TOO_FEW_CORES,
    NOTE_TOO_FEW_GPUS,
    NOTE_TOO_LITTLE_MEMORY,
    NOTE_TOO_FEW_NODES,
    NOTE_PACKAGE_POWER,
    NOTE_UNKNOWN_GPU_POWER,
    NOTE_GENERIC_NAME,
    N_NOTES,
};

struct estimate {
    double point, bound;       /* UNKNOWN if no run bears on it */
    double uncapped_bound;     /* what the bound would be without the request */
    size_t own_runs;           /* of the task, that were used */
    bool newest_was_cut_short; /* and so holds the bound up */
    bool passes_request;       /* the bound would, if the request did not cap it */
    bool overdue;              /* the job has run for longer than any run predicts */
};

/* Names in it are borrowed from the model, until that next changes. */
struct prediction {
    enum basis basis;
    uint64_t runs;
    double cores, node_count;
    union {
        struct {
            struct estimate time, memory;
        };
        struct estimate estimates[N_QUANTITIES];
    };
    double limits[N_QUANTITIES]; /* at which the job can be killed */
    double busy_cores, load, power_w, energy_j, added_energy_j;
    enum power_basis power_basis;
    bool notes[N_NOTES];
    size_t n_phases;
    struct phase_cost *phases;
};

/* What an answer rests on. */
struct evidence {
    const struct predictor *predictor;
    const struct task *task; /* NULL if it has never run */
    const struct user *user; /* NULL if none was named, or an unknown one */
    /* None was named, and this is the task's owner or the one who asks. Then only the runs of like
     * names count, and only for a task that has none. */
    bool user_is_assumed;
};

/* A question for all parts, with everything absent and the default confidence. */
void question_init(struct question *question);

/* Due before a task is asked about: it does the work that learning put off. Returns
 * whether that took memory. */
bool predictor_catch_up(struct task *task, size_t merged_classes);

/* The prediction keeps its phases in `phases`. */
void predictor_predict(const struct evidence *evidence, const struct question *question,
                       struct prediction *prediction,
                       struct phase_cost phases[static LIMIT_PHASES]);

/* The prediction's time alone. */
struct estimate predictor_estimate_time(const struct evidence *evidence,
                                        const struct question *question);

/* The limits for a prediction that has its bounds and notes, on the question's class. One is
 * UNKNOWN where the evidence is too thin. */
void predictor_find_limits(const struct evidence *evidence, const struct question *question,
                           const struct prediction *prediction, double limits[static N_QUANTITIES]);

#define MAX_WEIGHED_RUNS 64
#define MAX_DISTRIBUTION_STEPS 16

/* What lies behind an estimate. Its shares add up to 1. */
struct explanation {
    size_t n_runs;
    struct weighed_run {
        const struct sample *sample; /* borrowed from the model, until that next changes */
        double moved;                /* its value, rescaled to the job */
        double share;
    } runs[MAX_WEIGHED_RUNS]; /* the heaviest first */
    double request_share;     /* that rests on no run */
    double overrun_share;     /* that a running job has taken from the runs it has outlasted */

    size_t n_steps; /* 0 if there is no estimate */
    struct distribution_step {
        double up_to, probability;
    } steps[MAX_DISTRIBUTION_STEPS]; /* of the cumulative distribution, rising */
};

/* The prediction must be the answer to that question from that evidence. */
void predictor_explain(const struct evidence *evidence, const struct question *question,
                       const struct prediction *prediction, enum quantity quantity,
                       struct explanation *explanation);

enum remaining_basis {
    REMAINING_NONE,
    REMAINING_ELAPSED,  /* the task's durations, less those that the job has passed */
    REMAINING_PROGRESS, /* its steps so far, against those of earlier runs */
};

/* Figures that cannot be told are UNKNOWN. */
struct remaining_time {
    enum remaining_basis basis;
    double remaining_s, remaining_bound_s;
    double share_done; /* of its steps */
};

/* For a running job. The question must have `elapsed_s`. */
struct remaining_time predictor_remaining_time(const struct evidence *evidence,
                                               const struct question *question,
                                               const struct progress *so_far);

struct measure_stats {
    struct padded_average padded;
    struct fit on_size;
};

/* What is known of one phase of a task on one class, which may be NULL. */
struct phase_summary {
    const char *name;
    const struct node_class *class;
    uint64_t runs;
    struct measure_stats *const *measures; /* by measure; NULL where it was never measured */
};

/* Those on one of the task's classes, which count from 0. Returns false past the last. */
bool predictor_visit_phases(const struct task *task, size_t place,
                            void (*visit)(void *context, const struct phase_summary *phase),
                            void *context);

/* Learning. These put runs into a task's rings and take them out, so nothing else may. */

/* What would have been predicted for a run, beside what happened. */
struct evaluation {
    struct judgement issued; /* at the run's own confidence, with the bound that it was given */
    struct judgement other;  /* at one more confidence, for the coverage curve */
};

/* Calibrates the bounds on a run whose quantity has not been learned yet. `user` may be NULL. */
struct evaluation predictor_evaluate(struct predictor *predictor, struct task *task,
                                     struct user *user, enum quantity quantity,
                                     const struct sample *sample, const struct run *run,
                                     struct puller puller);

/* Compares the run with those of the same work on other classes, if the task has any. */
void predictor_learn_speeds(struct predictor *predictor, struct task *task, struct sample *sample,
                            struct puller puller);

/* A `late` run ended before the task's newest began. */
void predictor_add_run(struct task *task, struct sample *sample, bool late);

/* Keeps a run for the limits alone: one that failed or awaits the scheduler's record, and one that
 * is older than the ring. */
void predictor_add_unlearned_run(struct task *task, struct sample *sample);
void predictor_add_old_run(struct task *task, struct sample *sample);

/* Gives a run of the ring the fields that a second record `added`. */
void predictor_amend_run(struct task *task, struct sample *sample, const struct run *run,
                         struct node_class *class, field_set added);

/* Puts the sample in the place of the ring's with its id. */
void predictor_replace_run(struct task *task, struct sample *sample);
void predictor_drop_run(struct task *task, uint64_t id_key);

/* Learns afresh from the runs whose ids the task still has. */
void predictor_relearn(struct task *task);

/* Due before a task learns: it joins what it knows of classes that have merged since. */
void predictor_follow_merges(struct task *task, size_t merged_classes);

/* Names each run that answers about the task rest on. Retention keeps these. */
void predictor_visit_needed_runs(const struct task *task,
                                 void (*visit)(void *context, uint64_t id_key), void *context);

/* Snapshots. */

/* Writes a reference to a class, which may be NULL, or reads one. */
typedef struct node_class *(*class_linker)(void *context, const struct node_class *class);

void predictor_serialize(struct serializer *serializer, struct predictor *predictor,
                         class_linker link, void *context);
void predictor_serialize_task(struct serializer *serializer, struct task *task, class_linker link,
                              void *context);
void predictor_serialize_user(struct serializer *serializer, struct user *user);
