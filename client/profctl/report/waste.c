#include "client/profctl/report/waste.h"

#include "common/wire/unused-requests.h"

#define HOUR_S 3600

/* Below this load a job has at most set its GPUs up. */
#define UNUSED_GPU_LOAD 0.01

/* Roughly what hardware costs, in cores. They only put rows in order, and are in no figure. */
#define BYTES_PER_CORE 8e9
#define CORES_PER_GPU 32

static bool was_killed(const struct run *run) {
    return run->outcome == OUTCOME_TIMEOUT || run->outcome == OUTCOME_OOM;
}

static struct holding holding_of(const struct run *run, double count, double busy_s) {
    double duration_s = run->measures.duration_s;
    struct holding holding = {1, count * duration_s};

    if (!(count > 0))
        return (struct holding){0};
    if (known(busy_s) && duration_s > 0)
        holding.most_busy = busy_s / duration_s;
    if (was_killed(run))
        holding.lost_s = holding.held_s;
    else if (known(busy_s) && duration_s > 0) {
        holding.measured_jobs = 1;
        holding.measured_s = holding.held_s;
        holding.idle_s = fmax(0, holding.held_s - busy_s);
    }
    return holding;
}

/* What the job's part of its nodes draws while it does nothing. Without a curve for the class, that
 * is told from the job's own energy and the usual shape of a curve. */
static double idle_watts(const struct run *run, const struct node_class *class, double load) {
    double power_w = run->measures.energy_j / run->measures.duration_s;
    double watts = UNKNOWN;

    if (class && class->power.scope == POWER_OF_NODE) {
        double gpu_nodes =
            class->spec.gpus > 0 ? run->job_request.gpus / class->spec.gpus : UNKNOWN;

        watts = power_at(&class->power, 0) *
                fmax(run->job_request.cores / class->spec.cores, gpu_nodes);
    }
    if (!isfinite(watts) && isnormal(power_w))
        watts = power_curve_through(POWER_OF_NODE, load, power_w).watts[0];
    return watts;
}

static struct energy_sum energy_of(double joules) {
    return isfinite(joules) ? (struct energy_sum){1, joules} : (struct energy_sum){0};
}

/* A job with GPUs is at work while they are, whatever its cores do. */
static void price(struct waste *waste, const struct run *run, const struct node_class *class) {
    const struct holding *main_use = waste->gpus.jobs > 0 ? &waste->gpus : &waste->cores;
    double idle_share = main_use->idle_s / main_use->measured_s;
    double idling_j = idle_watts(run, class, 1 - idle_share) * run->measures.duration_s;

    if (was_killed(run))
        /* Accounting that has no meter gives 0 joules. */
        waste->lost_energy =
            energy_of(run->measures.energy_j > 0 ? run->measures.energy_j : idling_j);
    else
        waste->idle_energy = energy_of(idle_share * idling_j);
}

struct waste waste_of_run(const struct run *run, const struct node_class *class) {
    const union job_request *request = &run->job_request;
    const union measures *measures = &run->measures;
    bool has_cores = request->cores > 0;
    struct waste waste = {
        .jobs = 1,
        .jobs_with_outcome = run->outcome != OUTCOME_UNSTATED,
        .cores = holding_of(run, has_cores ? request->cores : known_or(request->node_count, 1),
                            has_cores ? measures->cpu_s : UNKNOWN),
        .gpus = holding_of(run, request->gpus, measures->gpu_s),
        .longest_s = measures->duration_s,
        .peak_memory_bytes = known_or(measures->peak_memory_bytes, 0),
    };

    waste.cores.jobs = has_cores;
    waste.finished_with_cpu_time = outcome_teaches(run->outcome) ? waste.cores.measured_jobs : 0;
    waste.idle_gpu_jobs = waste.gpus.idle_s > (1 - UNUSED_GPU_LOAD) * waste.gpus.measured_s;
    price(&waste, run, class);
    slack_tally_add(&waste.requests, request, measures, run->outcome);
    return waste;
}

static void merge_holding(struct holding *sum, const struct holding *other) {
    sum->jobs += other->jobs;
    sum->held_s += other->held_s;
    sum->measured_jobs += other->measured_jobs;
    sum->measured_s += other->measured_s;
    sum->idle_s += other->idle_s;
    sum->lost_s += other->lost_s;
    sum->most_busy = fmax(sum->most_busy, other->most_busy);
}

static void merge_energy(struct energy_sum *sum, const struct energy_sum *other) {
    sum->jobs += other->jobs;
    sum->joules += other->joules;
}

void waste_merge(struct waste *sum, const struct waste *other, bool is_later) {
    sum->jobs += other->jobs;
    sum->jobs_with_outcome += other->jobs_with_outcome;
    merge_holding(&sum->cores, &other->cores);
    merge_holding(&sum->gpus, &other->gpus);
    sum->finished_with_cpu_time += other->finished_with_cpu_time;
    sum->idle_gpu_jobs += other->idle_gpu_jobs;
    merge_energy(&sum->idle_energy, &other->idle_energy);
    merge_energy(&sum->lost_energy, &other->lost_energy);
    sum->longest_s = fmax(sum->longest_s, other->longest_s);
    sum->peak_memory_bytes = fmax(sum->peak_memory_bytes, other->peak_memory_bytes);
    slack_tally_merge(&sum->requests, &other->requests);
    if (is_later)
        sum->requests.latest = other->requests.latest;
}

static double wasted_s(const struct holding *holding) {
    return holding->measured_jobs > 0 || holding->lost_s > 0 ? holding->idle_s + holding->lost_s
                                                             : -1;
}

static double unused(const struct slack_sums *sums) {
    return sums->runs > 0 ? sums->unused : -1;
}

double waste_amount(const struct waste *waste, enum waste_order order) {
    double cores = wasted_s(&waste->cores), gpus = wasted_s(&waste->gpus);
    double memory = unused(&waste->requests.of[QUANTITY_MEMORY]);

    switch (order) {
    case ORDER_BY_CORES:
        return cores;
    case ORDER_BY_GPUS:
        return gpus;
    case ORDER_BY_MEMORY:
        return memory;
    case ORDER_BY_TIME:
        return unused(&waste->requests.of[QUANTITY_TIME]);
    default:
        return fmax(cores, 0) + fmax(gpus, 0) * CORES_PER_GPU + fmax(memory, 0) / BYTES_PER_CORE;
    }
}

static double if_any(double jobs, double figure) {
    return jobs > 0 ? figure : UNKNOWN;
}

void waste_encode(struct writer *writer, const struct waste *waste) {
    const struct holding *cores = &waste->cores, *gpus = &waste->gpus;
    double outcomes = waste->jobs_with_outcome;

    writer_number(writer, "jobs", waste->jobs);
    writer_number(writer, "held_core_h", if_any(waste->jobs, cores->held_s / HOUR_S));
    writer_number(writer, "measured_core_h",
                  if_any(cores->measured_jobs, cores->measured_s / HOUR_S));
    writer_number(writer, "idle_core_h", if_any(cores->measured_jobs, cores->idle_s / HOUR_S));
    writer_number(writer, "lost_core_h", if_any(outcomes, cores->lost_s / HOUR_S));
    writer_number(writer, "held_gpu_h", if_any(gpus->jobs, gpus->held_s / HOUR_S));
    writer_number(writer, "measured_gpu_h", if_any(gpus->measured_jobs, gpus->measured_s / HOUR_S));
    writer_number(writer, "idle_gpu_h", if_any(gpus->measured_jobs, gpus->idle_s / HOUR_S));
    writer_number(writer, "lost_gpu_h", if_any(outcomes * gpus->jobs, gpus->lost_s / HOUR_S));
    writer_number(writer, "idle_gpu_jobs", if_any(gpus->measured_jobs, waste->idle_gpu_jobs));
    writer_number(writer, "idle_energy_j",
                  if_any(waste->idle_energy.jobs, waste->idle_energy.joules));
    writer_number(writer, "lost_energy_j",
                  if_any(waste->lost_energy.jobs, waste->lost_energy.joules));
    writer_number(writer, "jobs_with_cores", cores->jobs);
    writer_number(writer, "jobs_with_cpu_time", cores->measured_jobs);
    writer_number(writer, "jobs_with_memory", waste->requests.of[QUANTITY_MEMORY].runs);
    writer_number(writer, "jobs_with_time_limit", waste->requests.of[QUANTITY_TIME].runs);
    writer_number(writer, "jobs_with_energy", waste->idle_energy.jobs + waste->lost_energy.jobs);
    slack_tally_encode(writer, &waste->requests);
}
