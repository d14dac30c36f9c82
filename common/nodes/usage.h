/* What a stretch of work spent its time on, and so how long it would take elsewhere. */
#pragma once

#include "common/nodes/class.h"
#include "common/records/quantity.h"

/* No hardware speeds anything up a billionfold, and a factor of 0 could not be undone. */
#define MIN_NODE_FACTOR 1e-9

/* Sizes within this factor of each other count as the same. */
#define SAME_SIZE 1.05

/* Where and how a job runs, whether it has run or is being asked about. */
struct run_context {
    const struct node_class *class;            /* NULL if no node was named */
    double size, requested_s, requested_bytes; /* UNKNOWN if absent or 0 */
    double cores, gpus, node_count;
    double usable_cores; /* its cores, as far as its nodes have that many */
    double mhz;          /* no more than its nodes'; UNKNOWN for their own */
};

struct usage {
    double busy_cores;    /* doing work that a faster core shortens */
    double polling_cores; /* spinning in MPI calls */
    double cpu_share;     /* of the time, bound by the CPU */
    double net_share;     /* of the time, needed by the link */
    bool has_cpu;         /* if not, both counts of cores are 0 and cpu_share is assumed */
};

static inline double positive_or_unknown(double value) {
    return value > 0 ? value : UNKNOWN;
}

static inline struct run_context run_context_of(const union job_request *job_request,
                                                const struct node_class *class) {
    double node_count = known_or(job_request->node_count, 1);

    return (struct run_context){
        .class = class,
        .size = positive_or_unknown(job_request->size),
        .requested_s = positive_or_unknown(job_request->requested_s),
        .requested_bytes = positive_or_unknown(job_request->requested_bytes),
        .cores = job_request->cores,
        .gpus = job_request->gpus,
        .node_count = node_count,
        .usable_cores =
            lesser(job_request->cores, class ? node_count * class->spec.cores : UNKNOWN),
        .mhz = class && job_request->mhz > class->spec.mhz ? class->spec.mhz : job_request->mhz,
    };
}

static inline double run_context_request(const struct run_context *context,
                                         enum quantity quantity) {
    union job_request request = {.requested_s = context->requested_s,
                                 .requested_bytes = context->requested_bytes};

    return quantity_requested(quantity, &request);
}

struct usage usage_of(const union measures *measures, const struct run_context *context);

/* The same where nothing else was measured. The duration must be above 0. */
static inline struct usage usage_of_one_thread(double duration_s, double cpu_s) {
    double busy_cores = cpu_s / duration_s;

    if (!known(cpu_s))
        return (struct usage){.cpu_share = 1};
    return (struct usage){busy_cores, .cpu_share = lesser(1, busy_cores), .has_cpu = true};
}

/* In all of its nodes. Unless it was measured, a job is taken to keep its GPUs busy. */
static inline double busy_gpus_of(const union measures *measures, double gpus) {
    return known_or(lesser(measures->gpu_s / measures->duration_s, gpus), 0);
}

/* Of each node. UNKNOWN without CPU time, or a class with cores. */
static inline double usage_load(const struct usage *usage, const struct run_context *context) {
    double cores = context->class ? context->node_count * context->class->spec.cores : UNKNOWN;

    return usage->has_cpu ? clamp((usage->busy_cores + usage->polling_cores) / cores, 0, 1)
                          : UNKNOWN;
}

/* The mean over phases, weighted by their durations. */
struct usage usage_of_phases(const struct phase *phases, size_t n_phases,
                             const struct run_context *context);

/* The factor on the duration when CPU work and traffic take that many times as long. */
static inline double usage_node_factor(const struct usage *usage, double slowdown,
                                       double link_slowdown) {
    /* Traffic that overlaps computing costs nothing until it alone outlasts the rest. */
    double exposed = lesser(usage->net_share, 1 - usage->cpu_share);
    double serial = 1 + usage->cpu_share * (slowdown - 1) + exposed * (link_slowdown - 1);

    return greater(greater(serial, usage->net_share * link_slowdown), MIN_NODE_FACTOR);
}

/* The factor on the duration for another number of usable cores, where no runs show it: more cores
 * gain nothing, and fewer cost only as far as the work kept more busy. */
static inline double usage_core_factor(const struct usage *usage, double from_cores,
                                       double to_cores) {
    if (!known(from_cores) || !known(to_cores))
        return 1;
    return greater(1, lesser(usage->busy_cores, from_cores) / to_cores);
}
