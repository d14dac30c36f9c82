/* The table of what is predicted with a bound, and what a run shows of each. */
#pragma once

#include "common/records/run.h"

static const struct quantity_traits {
    const char *name;
    enum measure measure;
    size_t request;          /* where its limit lies in a job_request */
    enum outcome stopped_by; /* the outcome of a run that reached the limit */
    /* A peak is the highest of the phases', and is sampled. Anything else adds up over the run, so
     * a run that was stopped for another quantity has not shown all of it. */
    bool is_peak;
    double least_limit;   /* that a scheduler hands out */
    double default_limit; /* of a job with neither an answer nor a request */
} quantities[N_QUANTITIES] = {
    [QUANTITY_TIME] = {"time", MEASURE_DURATION, offsetof(union job_request, requested_s),
                       OUTCOME_TIMEOUT, false, 1, 3600},
    [QUANTITY_MEMORY] = {"memory", MEASURE_PEAK_MEMORY,
                         offsetof(union job_request, requested_bytes), OUTCOME_OOM, true, 16 * MIB,
                         16 * MIB},
};

static inline double quantity_requested(enum quantity quantity, const union job_request *request) {
    return request->all[quantities[quantity].request / sizeof(double)];
}

/* Whether a run that ended so shows how much of the quantity the job needs. */
static inline bool quantity_is_shown_by(enum quantity quantity, enum outcome outcome) {
    return outcome <= OUTCOME_OK || outcome == quantities[quantity].stopped_by ||
           (outcome_teaches(outcome) && quantities[quantity].is_peak);
}

/* Whether a prediction is judged on such a run. Time is how long a job holds its nodes, whatever
 * ends it. */
static inline bool quantity_is_judged_on(enum quantity quantity, enum outcome outcome) {
    return !quantities[quantity].is_peak || quantity_is_shown_by(quantity, outcome);
}

/* What the run used, however it ended. UNKNOWN if that was not measured. */
static inline double quantity_used(enum quantity quantity, const union measures *totals,
                                   const struct phase *phases, size_t n_phases,
                                   enum outcome outcome, double requested) {
    const struct quantity_traits *traits = &quantities[quantity];
    double used = totals->all[traits->measure];

    if (!traits->is_peak)
        return used;
    for (size_t i = 0; i < n_phases; i++)
        used = fmax(used, phases[i].measures.all[traits->measure]);

    /* Sampling misses the spike that got the job killed, so its limit is nearer the truth. */
    return outcome == traits->stopped_by ? fmax(used, requested) : used;
}
