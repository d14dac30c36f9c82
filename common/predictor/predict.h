/* The whole answer to "what will this task cost there?": time and memory, the phases, power and
 * energy, and what it all rests on. */
#pragma once

#include "common/base/limits.h"
#include "common/model/model.h"
#include "common/nodes/cost.h"

struct question {
    const char *task;
    const char *user;               /* may be NULL */
    uint64_t script_key;            /* as a run's */
    const struct node_class *class; /* may be NULL */
    const struct node_class *like;  /* of an imagined class; may be NULL */
    union job_request job_request;
    struct submission submission; /* its time is that of asking */
    double confidence;
    double elapsed_s;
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
    NOTE_GENERIC_NAME,
    N_NOTES,
};

/* Names in it are borrowed from the model, until that next changes. */
struct prediction {
    enum basis basis;
    uint64_t runs;
    double cores, node_count;
    struct estimate time, memory;
    double limits[N_QUANTITIES]; /* at which the job can be killed */
    double busy_cores, load, power_w, energy_j, added_energy_j;
    enum power_basis power_basis;
    bool notes[N_NOTES];
    size_t n_phases;
    struct phase_cost *phases;
};

/* A question with everything absent and the default confidence. */
void question_init(struct question *question);

/* The prediction keeps its phases in `phases`. */
void model_predict(const struct model *model, const struct question *question,
                   struct prediction *prediction, struct phase_cost phases[static LIMIT_PHASES]);
