/* A run as the model keeps it, and rings of the latest ones.
 *
 * A sample keeps what was reported rather than what follows from it, since its node may be
 * described later and a second record may complete it. Rings share samples by reference. */
#pragma once

#include "common/model/usage.h"

struct task;

/* What a task's laws give for some size and request. Only their ratios mean anything, and each is
 * UNKNOWN where there is no law or nothing to apply it to. */
struct law_values {
    double trend, request;
};

struct sample {
    const struct task *task;
    uint64_t id_key;
    double at;                /* its place in time */
    double ended_at;          /* as reported, if it was */
    struct node_class *class; /* read it with sample_setting() */
    union shape shape;
    union measures measures;
    struct phase *phases;
    struct progress *progress; /* NULL unless it came from a trace */
    uint32_t n_phases;
    uint32_t references;
    enum outcome outcome;
    bool has_taught_power;
    bool untrusted;         /* an ordinary user reported some of it */
    uint8_t weight_percent; /* that it has in its phases' averages */

    /* What predictions learn from; UNKNOWN if the run says nothing of that quantity. */
    double value[N_QUANTITIES];
    struct law_values laws[N_QUANTITIES]; /* kept with each fit, to spare every question the work */

    struct usage usage; /* valid while the class has this revision */
    uint64_t usage_revision;
};

struct sample *sample_new(const struct task *task, uint64_t id_key, const struct run *run,
                          struct node_class *class, double at);
struct sample *sample_ref(struct sample *sample);
void sample_unref(struct sample *sample);

/* Takes from a second record whatever the sample lacks. */
void sample_fill(struct sample *sample, const struct run *run, struct node_class *class);

static inline struct setting sample_setting(const struct sample *sample) {
    return setting_of(&sample->shape, class_resolve(sample->class));
}

struct usage sample_derive_usage(const struct sample *sample);

static inline struct usage sample_usage(const struct sample *sample,
                                        const struct setting *setting) {
    return sample->usage_revision == class_revision(setting->class) ? sample->usage
                                                                    : sample_derive_usage(sample);
}

/* Whether the run was stopped at its limit, so that it needed more than was measured. */
bool sample_is_cut_short(const struct sample *sample, enum quantity quantity);

/* The value without the allowance for being cut short. */
double sample_measurement(const struct sample *sample, enum quantity quantity);

/* In order of time, newest last. All zeros is an empty ring. */
struct ring {
    struct sample **samples;
    size_t count, capacity;
};

void ring_done(struct ring *ring);

/* Has the processor fetch all the samples at once, and not wait for each in turn. */
void ring_prefetch(const struct ring *ring);

/* Of the measurements of at most that many runs. UNKNOWN if none has the quantity. */
double ring_mean_of_newest(const struct ring *ring, enum quantity quantity, size_t limit);

/* A full ring loses its oldest. Returns false if that would be the sample itself. */
bool ring_insert(struct ring *ring, struct sample *sample, size_t limit);

/* Drops the task's run with that key, or all its runs if that is NULL. */
void ring_drop(struct ring *ring, const struct task *task, const uint64_t *id_key);
