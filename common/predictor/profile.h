/* How a task's time divides into phases on one node class: a padded average and a fit on size of
 * everything that was measured of each phase. */
#pragma once

#include "common/predictor/constants.h"

struct phase_stats {
    char *name;
    bool is_whole_run; /* it comes from runs without phases */
    uint64_t runs;
    uint64_t last_seen;                         /* the profile's count of runs at that time */
    struct measure_stats *measures[N_MEASURES]; /* NULL if never measured */

    /* Of the newest run that has the phase, and CPU time for it if any has. */
    union measures latest;
    union job_request latest_request;
};

struct profile {
    struct node_class *class; /* NULL for runs on no named node; may need class_resolve() */
    uint64_t runs;
    uint64_t newest_key;        /* of its latest run */
    uint64_t last_used;         /* higher than the task's others' if it was used later */
    struct phase_stats *phases; /* in order of first appearance */
    size_t n_phases, capacity;
};

/* Forgets the runs and keeps the class. */
void profile_clear(struct profile *profile);

size_t profile_bytes(const struct profile *profile);
/* That the sample's named phases could add. */
size_t profile_most_bytes_for(const struct sample *sample);

/* Counts more runs than it has seen, without taking its phases to have been missing from them. */
void profile_count_runs(struct profile *profile, uint64_t runs);

/* What a question reads of it. */
void profile_prefetch(const struct profile *profile);

/* Whether the sample says how a run's time divides. */
bool profile_accepts(const struct sample *sample);

void profile_add(struct profile *profile, const struct sample *sample);

/* Adds the measures, a set of HAS_MEASURE(), that a sample gained after profile_add(). */
void profile_amend(struct profile *profile, const struct sample *sample, field_set measures);

/* The expected value at that size, which may be UNKNOWN. UNKNOWN if it was never measured. */
double phase_stats_at(const struct phase_stats *phase, enum measure measure, double size);
