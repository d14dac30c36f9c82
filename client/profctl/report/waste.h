/* What jobs held and did not use. All zeros has seen no job. */
#pragma once

#include "common/nodes/class.h"
#include "common/scoring/unused-requests.h"
#include "common/wire/writer.h"

/* Of cores or of GPUs, in seconds times their number. A job that was killed at a limit has lost all
 * that it held, and adds nothing to the measured and the idle. */
struct holding {
    double jobs, held_s;
    double measured_jobs, measured_s, idle_s;
    double lost_s;
    double most_busy; /* the highest mean of any job, killed or not */
};

struct waste {
    double jobs, jobs_with_outcome;
    struct holding cores, gpus;
    double finished_with_cpu_time; /* a job that failed may not have reached its parallel part */
    double idle_gpu_jobs;          /* that never used their GPUs */
    struct energy_sum {
        double jobs, joules;
    } idle_energy, lost_energy;
    double longest_s, peak_memory_bytes;
    struct slack_tally requests; /* of memory and time */
};

/* Of one job. Its class may be NULL. */
struct waste waste_of_run(const struct run *run, const struct node_class *class);

/* The other's jobs give `requests.latest` only if `is_later`. */
void waste_merge(struct waste *sum, const struct waste *other, bool is_later);

enum waste_order {
    ORDER_BY_WASTE, /* of cores, memory and GPUs together */
    ORDER_BY_CORES,
    ORDER_BY_GPUS,
    ORDER_BY_MEMORY,
    ORDER_BY_TIME,
    N_WASTE_ORDERS,
};

/* How much was wasted, to compare by. -1 if nothing tells. */
double waste_amount(const struct waste *waste, enum waste_order order);

/* Writes the sums as members. Those that no job bears on are null. */
void waste_encode(struct writer *writer, const struct waste *waste);
