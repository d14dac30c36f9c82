/* A run as the model keeps it.
 *
 * A sample keeps what was reported rather than what follows from it, since its node may be
 * described later and a second record may complete it. Rings share samples by reference. */
#pragma once

#include "common/base/alloc.h"
#include "common/history/task-name.h"
#include "common/nodes/usage.h"

struct user;

/* What most runs do without. */
struct sample_detail {
    /* A question reads these and the duration, so they lie together. */
    struct usage usage; /* valid while the class has this revision */
    uint64_t usage_revision;
    uint64_t script_key;
    double mhz;
    union measures measures;

    size_t bytes; /* of memory, with the phases and the progress */
    struct phase *phases;
    size_t n_phases;
    struct progress *progress; /* NULL unless it came from a trace */
    double least_memory_bytes;
    field_set borrowed;
};

/* Hashes of what a job was submitted with, each 0 if that is not known. */
struct submission_keys {
    uint32_t account, folder;
    uint32_t parent, folder_stem; /* of the folder */
};

struct submission_keys submission_keys_of(const struct submission *submission);

/* A hash that jobs share if their names have one stem, and they ask for the same cores, GPUs, nodes
 * and time. */
uint32_t job_kind(const struct task_name *name, const union job_request *job_request);

/* A run that hit its limit is taken to have needed this many times as much. */
#define CUT_SHORT_ALLOWANCE 1.5

#define UNKNOWN_COUNT (-1)

/* Samples are most of the daemon's memory, hence the packing. */
struct sample {
    struct task_name *name;
    struct user *user; /* whom the run names, or else who reported it; NULL if it never taught */
    uint64_t id_key;
    double at;           /* its place in time */
    double ended_at;     /* as reported, if it was */
    double submitted_at; /* the same */
    struct submission_keys keys;
    struct node_class *class; /* read it with sample_context() */

    /* What predictions learn from; UNKNOWN if the run says nothing of that quantity. */
    double value[N_QUANTITIES];
    double cpu_s;
    struct sample_detail *detail; /* NULL if those are all that was measured */

    /* The predictor's own: what it would otherwise work out for each run at every question. */
    double cache[N_QUANTITIES + 1];

    /* Read these with sample_job_request(). */
    double size, requested_s, requested_bytes;
    int32_t cores, gpus, node_count;
    uint32_t kind; /* by job_kind() */

    uint8_t references;
    uint8_t weight_percent; /* that it has in its phases' averages */
    enum outcome outcome : 8;
    enum recorder recorder : 2;
    unsigned paired_with : 4; /* the predictor's own, for node speeds */
    bool has_taught_power : 1;
    bool untrusted : 1; /* an ordinary user reported some of it */

    uint8_t id_length;
    char id[]; /* empty if only its key is known */
};

struct sample *sample_new(struct task_name *name, uint64_t id_key, const struct run *run,
                          struct node_class *class, double at);
struct sample *sample_ref(struct sample *sample);
void sample_unref(struct sample *sample);

/* Takes from a second record whatever the sample lacks. */
void sample_fill(struct sample *sample, const struct run *run, struct node_class *class);

/* For a sample that was made from sample_as_run() of the other: takes what a run cannot carry. */
void sample_inherit(struct sample *sample, const struct sample *other);

/* What was reported, but for names and issued bounds. The phases are borrowed. */
struct run sample_as_run(const struct sample *sample);

static inline size_t sample_bytes(const struct sample *sample) {
    return heap_bytes(offsetof(struct sample, id) + sample->id_length + 1) +
           (sample->detail ? sample->detail->bytes : 0);
}

static inline double count_as_figure(int32_t count) {
    return count == UNKNOWN_COUNT ? UNKNOWN : count;
}

static inline double sample_mhz(const struct sample *sample) {
    return sample->detail ? sample->detail->mhz : UNKNOWN;
}

static inline union job_request sample_job_request(const struct sample *sample) {
    return (union job_request){{sample->size, count_as_figure(sample->cores),
                                count_as_figure(sample->gpus), count_as_figure(sample->node_count),
                                sample->requested_s, sample->requested_bytes, sample_mhz(sample)}};
}

/* No count means none, except from a scheduler, whose accounting may leave GPUs out. */
static inline double sample_gpus(const struct sample *sample) {
    if (sample->gpus != UNKNOWN_COUNT)
        return sample->gpus;
    return sample->recorder == RECORDER_SCHEDULER ? UNKNOWN : 0;
}

/* GPUs that were busy for less than this share of the time did not set the pace. */
#define LEAST_GPU_SHARE 0.05

static inline bool sample_used_gpus(const struct sample *sample) {
    const struct sample_detail *detail = sample->detail;

    return sample->gpus > 0 &&
           !(detail &&
             detail->measures.gpu_s < LEAST_GPU_SHARE * sample->gpus * detail->measures.duration_s);
}

static inline double sample_request(const struct sample *sample, enum quantity quantity) {
    union job_request request = sample_job_request(sample);

    return quantity_requested(quantity, &request);
}

static inline uint64_t sample_script_key(const struct sample *sample) {
    return sample->detail ? sample->detail->script_key : 0;
}

static inline struct run_context sample_context(const struct sample *sample) {
    union job_request job_request = sample_job_request(sample);

    return run_context_of(&job_request, class_resolve(sample->class));
}

static inline union measures sample_measures(const struct sample *sample) {
    if (sample->detail)
        return sample->detail->measures;

    union measures measures = NO_MEASURES;
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        measures.all[quantities[quantity].measure] = sample->value[quantity];
    measures.cpu_s = sample->cpu_s;
    return measures;
}

static inline double sample_duration_s(const struct sample *sample) {
    return sample_measures(sample).duration_s;
}

static inline size_t sample_count_phases(const struct sample *sample) {
    return sample->detail ? sample->detail->n_phases : 0;
}

static inline struct progress *sample_progress(const struct sample *sample) {
    return sample->detail ? sample->detail->progress : NULL;
}

/* Of each node. UNKNOWN unless its energy was measured: accounting that has no meter gives 0. */
static inline double sample_power_w(const struct sample *sample) {
    if (!sample->detail)
        return UNKNOWN;

    const union measures *measures = &sample->detail->measures;
    double watts = measures->energy_j / measures->duration_s /
                   known_or(count_as_figure(sample->node_count), 1);
    return isnormal(watts) ? watts : UNKNOWN;
}

/* See phases_complete(). */
size_t sample_complete_phases(const struct sample *sample, struct phase *out);

struct usage sample_derive_usage(const struct sample *sample);

/* `context` is the sample's own. */
static inline struct usage sample_usage(const struct sample *sample,
                                        const struct run_context *context) {
    const struct sample_detail *detail = sample->detail;

    if (!detail)
        return usage_of_one_thread(sample->value[QUANTITY_TIME], sample->cpu_s);
    return detail->usage_revision == class_revision(context->class) ? detail->usage
                                                                    : sample_derive_usage(sample);
}

/* Whether the run was stopped at its limit, so that it needed more than was measured. */
bool sample_is_cut_short(const struct sample *sample, enum quantity quantity);

/* The value without the allowance for being cut short. */
double sample_measurement(const struct sample *sample, enum quantity quantity);

/* The same for a quantity that the run is judged on. */
double sample_truth(const struct sample *sample, enum quantity quantity);

/* For a sample with detail. */
double sample_derive_need(const struct sample *sample, enum quantity quantity);

/* The least that the run needed, however it ended, with that allowance. */
static inline double sample_need(const struct sample *sample, enum quantity quantity) {
    return known(sample->value[quantity]) || !sample->detail ? sample->value[quantity]
                                                             : sample_derive_need(sample, quantity);
}

/* What the run tells a prediction of the quantity. A job that failed held its nodes too, so this is
 * known more often than the value, which is what the fits and limits rest on. */
static inline double sample_evidence(const struct sample *sample, enum quantity quantity) {
    return known(sample->value[quantity]) || sample->outcome <= OUTCOME_OK
               ? sample->value[quantity]
               : sample_need(sample, quantity);
}
