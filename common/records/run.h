/* One run of a task, as it was reported. Absent figures are UNKNOWN and absent names are NULL. */
#pragma once

#include <stdint.h>

#include "common/base/macros.h"
#include "common/records/progress.h"

/* The name of the only phase of a run that came without any. */
#define WHOLE_RUN_PHASE "run"

enum outcome {
    OUTCOME_UNSTATED, /* taken as ok, until a second record says otherwise */
    OUTCOME_OK,
    OUTCOME_TIMEOUT,
    OUTCOME_OOM,
    OUTCOME_FAILED,
    OUTCOME_CANCELLED,
};

/* Of two accounts of one job, the one that knows of more that went wrong. */
enum outcome outcome_worse(enum outcome a, enum outcome b);

/* Whether a run that ended so is learned from. */
static inline bool outcome_teaches(enum outcome outcome) {
    return outcome != OUTCOME_FAILED && outcome != OUTCOME_CANCELLED;
}

/* Who made a record. The scheduler's overrules the others. */
enum recorder {
    RECORDER_UNSTATED,
    RECORDER_WRAPPER, /* around a command of a scheduler's job, which may do more than that */
    RECORDER_SCHEDULER,
};

/* What is predicted with a bound. */
enum quantity {
    QUANTITY_TIME,
    QUANTITY_MEMORY,
    N_QUANTITIES,
};

enum measure {
    MEASURE_DURATION,
    MEASURE_CPU,
    MEASURE_MPI,
    MEASURE_SENT,
    MEASURE_RECEIVED,
    MEASURE_ENERGY,
    MEASURE_PEAK_MEMORY,
    MEASURE_THREADS,
    N_MEASURES,
};

/* What was measured, of a run or of a phase. */
union measures {
    struct {
        double duration_s, cpu_s, mpi_s, sent_bytes, received_bytes, energy_j, peak_memory_bytes,
            threads;
    };
    double all[N_MEASURES];
};

#define N_REQUEST_FIGURES 6

/* What is known of a job before it starts. */
union job_request {
    struct {
        double size, cores, gpus, node_count, requested_s, requested_bytes;
    };
    double all[N_REQUEST_FIGURES];
};

struct phase {
    const char *name;
    union measures measures;
};

/* Its strings are borrowed. It owns the array of phases. */
struct run {
    const char *task, *id, *user, *node;
    uint64_t script_key; /* a hash of its script_hash, or 0 */
    enum outcome outcome;
    enum recorder recorder;
    bool replaces; /* it corrects the run with its id */
    double ended_at;
    union job_request job_request;
    union measures measures; /* duration_s is always known */
    double issued_bound[N_QUANTITIES];
    double confidence;
    struct phase *phases;
    size_t n_phases;
    struct progress progress;

    /* Where a scheduler's record was joined with others: the fields that only those gave, and their
     * highest peak, which the job needed even if they saw only a part of it. */
    uint32_t borrowed;
    double least_memory_bytes;

    /* Not of the record, but of how it arrived. What an ordinary user reports teaches only that
     * user's own tasks. */
    const char *reporter;
    bool untrusted;
};

/* Whether the record overrules the others of its run. */
static inline bool run_overrules(const struct run *run) {
    return run->replaces || run->recorder == RECORDER_SCHEDULER;
}

/* Sets of a run's fields, to tell what a second record adds to the first. */
#define HAS_MEASURE(measure) (1U << (measure))
#define HAS_REQUEST(figure)                                                                        \
    (1U << (N_MEASURES + offsetof(union job_request, figure) / sizeof(double)))
#define HAS_MEASURES ((1U << N_MEASURES) - 1)
enum {
    HAS_NODE = 1U << (N_MEASURES + N_REQUEST_FIGURES),
    HAS_USER = HAS_NODE << 1,
    HAS_OUTCOME = HAS_NODE << 2,
    HAS_PHASES = HAS_NODE << 3,
    HAS_ENDED_AT = HAS_NODE << 4,
    HAS_ISSUED_TIME = HAS_NODE << 5,
    HAS_ISSUED_MEMORY = HAS_NODE << 6,
    HAS_CONFIDENCE = HAS_NODE << 7,
    HAS_PROGRESS = HAS_NODE << 8,
};

/* A run with every field absent. */
void run_init(struct run *run);
void run_done(struct run *run);

uint32_t run_fields(const struct run *run);

void figures_clear(double *figures, size_t count);
bool figures_equal(const double *figures, const double *others, size_t count);
/* Gives each unknown figure the other's value. */
void figures_fill(double *figures, const double *others, size_t count);

/* The highest of the run's own and its phases'. */
double measures_peak_memory(const union measures *totals, const struct phase *phases,
                            size_t n_phases);

/* Writes a run's phases to `out`, completed from its totals: what the run measured and a phase did
 * not is shared out by duration. With no phases the run is its own. Returns how many. */
size_t phases_complete(const union measures *totals, const struct phase *phases, size_t n_phases,
                       struct phase *out);
