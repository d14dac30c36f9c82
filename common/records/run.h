/* One run of a task, as it was reported. Absent figures are UNKNOWN and absent names are NULL. */
#pragma once

#include <stdint.h>

#include "common/base/macros.h"
#include "common/records/progress.h"
#include "common/records/run-fields.h"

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

#define N_OUTCOMES (OUTCOME_CANCELLED + 1)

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

/* What is predicted with a bound. quantity.h describes each. */
enum quantity {
    QUANTITY_TIME,
    QUANTITY_MEMORY,
    N_QUANTITIES,
};

#define AS_CONSTANT(constant, ...) constant,
enum measure {
    MEASURES(AS_CONSTANT) N_MEASURES
};

/* What was measured, of a run or of a phase. */
#define AS_MEASURE(constant, name, ...) double name;
union measures {
    struct {
        MEASURES(AS_MEASURE)
    };
    double all[N_MEASURES];
};

#define AS_UNKNOWN(...) UNKNOWN,
#define NO_MEASURES ((union measures){.all = {MEASURES(AS_UNKNOWN)}})

#define AS_NUMBER(name, ...) double name;
#define AS_TEXT(name, ...) const char *name;
struct submission {
    SUBMISSION_FIELDS(AS_NUMBER, AS_TEXT)
};

#define AS_UNKNOWN_MEMBER(name, ...) .name = UNKNOWN,
#define NO_SUBMISSION ((struct submission){SUBMISSION_FIELDS(AS_UNKNOWN_MEMBER, SKIP_ROW)})

#define N_REQUEST_FIGURES 7

/* How much work a job has and what it asks for: the figures by which runs are compared. */
union job_request {
    struct {
        double size, cores, gpus, node_count, requested_s, requested_bytes;
        double mhz; /* the clock or cap that it runs at; by default its node's */
    };
    double all[N_REQUEST_FIGURES];
};

struct phase {
    const char *name;
    union measures measures;
};

/* Which of a run's fields are present, to tell what a second record adds to the first. */
typedef uint64_t field_set;

/* Its strings are borrowed. It owns the array of phases. */
struct run {
    const char *task, *id, *user, *node;
    uint64_t script_key; /* a hash of its script_hash, or 0 */
    enum outcome outcome;
    enum recorder recorder;
    bool replaces; /* it corrects the run with its id */
    double ended_at;
    union job_request job_request;
    struct submission submission;
    union measures measures; /* duration_s is always known */
    double issued_bound[N_QUANTITIES];
    double confidence;
    struct phase *phases;
    size_t n_phases;
    struct progress progress;

    /* Where a scheduler's record was joined with others: the fields that only those gave, and their
     * highest peak, which the job needed even if they saw only a part of it. */
    field_set borrowed;
    double least_memory_bytes;

    /* For a run of which only these are still known, in place of its id and its node. */
    uint64_t id_hash;
    const char *class;

    /* Not of the record, but of how it arrived. What an ordinary user reports teaches only that
     * user's own tasks. */
    const char *reporter;
    bool untrusted;
};

/* Whether the record overrules the others of its run. */
static inline bool run_overrules(const struct run *run) {
    return run->replaces || run->recorder == RECORDER_SCHEDULER;
}

/* The bits of a field_set. They are never stored, so they may be numbered anew. */
#define AS_BIT(name, ...) BIT_OF_##name,
enum {
    BIT_OF_NODE = N_MEASURES + N_REQUEST_FIGURES,
    BIT_OF_USER,
    BIT_OF_OUTCOME,
    BIT_OF_PHASES,
    BIT_OF_PROGRESS,
    BIT_OF_ENDED_AT,
    BIT_OF_CONFIDENCE,
    BIT_OF_ISSUED_BOUND, /* one for each quantity */
    BIT_OF_LAST_ISSUED_BOUND = BIT_OF_ISSUED_BOUND + N_QUANTITIES - 1,
    SUBMISSION_FIELDS(AS_BIT, AS_BIT) N_FIELD_BITS
};

#define HAS_BIT(bit) ((field_set)1 << (bit))
#define HAS_MEASURE(measure) HAS_BIT(measure)
#define HAS_MEASURES (HAS_BIT(N_MEASURES) - 1)
#define HAS_REQUEST(figure)                                                                        \
    HAS_BIT(N_MEASURES + offsetof(union job_request, figure) / sizeof(double))
#define HAS_NODE HAS_BIT(BIT_OF_NODE)
#define HAS_USER HAS_BIT(BIT_OF_USER)
#define HAS_OUTCOME HAS_BIT(BIT_OF_OUTCOME)
#define HAS_PHASES HAS_BIT(BIT_OF_PHASES)
#define HAS_PROGRESS HAS_BIT(BIT_OF_PROGRESS)

/* A run with every field absent. */
void run_init(struct run *run);
void run_done(struct run *run);

field_set run_fields(const struct run *run);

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
