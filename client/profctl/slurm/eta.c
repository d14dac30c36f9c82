#include "client/profctl/slurm/eta.h"

#include <stdlib.h>
#include <unistd.h>

#include "client/profctl/queue/scheduler.h"
#include "client/profctl/slurm/eta-dependencies.h"
#include "client/support/slurm/pairs.h"
#include "client/support/slurm/resources.h"
#include "common/base/alloc.h"
#include "common/base/hash.h"

/* Stands for no limit. What lies half as far ahead has come from it, and is no forecast. */
#define UNLIMITED_S (20 * 365 * 86400.0)
/* Slurm may take this long to end a job that has reached its limit. */
#define KILL_WAIT_S 30
/* Above any job's priority, so that a partition's tier comes first. */
#define TIER_WEIGHT 0x1p32
/* A long queue gets fewer reservations, so that the answer comes in seconds. */
#define LONG_QUEUE 2000
#define DEPTH_IN_LONG_QUEUE 10

static bool takes_jobs(const json_t *node) {
    static const char *const bad_states[] = {"DOWN", "DRAIN", "FAIL", "FUTURE", "INVAL"};
    const char *state = json_word(node, "State");

    /* Slurm wakes a node that is POWERED_DOWN when it is needed. */
    for (size_t i = 0; i < ELEMENTS(bad_states); i++)
        for (const char *at = state; (at = strstr(at, bad_states[i])); at++)
            if (at == state || at[-1] == '+')
                return false;
    return true;
}

static void declare_node(struct fleet *fleet, const char *name, const json_t *node,
                         bool counts_memory) {
    struct node_update update = {.has_partitions = true};
    CLEANUP(freep) char *partitions = xstrdup(json_word(node, "Partitions"));

    for (char *rest = partitions, *partition; (partition = strsep(&rest, ","));)
        if (*partition)
            buffer_append(&update.partitions, partition, strlen(partition) + 1);
    spec_init(&update.spec);
    update.spec.cores =
        known_or(scontrol_figure(node, "CPUEfctv"), scontrol_figure(node, "CPUTot"));
    update.spec.memory_bytes = counts_memory ? scontrol_figure(node, "RealMemory") * MIB : UNKNOWN;
    update.spec.gpus = gres_gpus(json_word(node, "Gres"), NULL);
    fleet_set(fleet, name, &update);
    buffer_done(&update.partitions);
}

static void describe_machine(struct machine *machine, const struct facts *facts) {
    CLEANUP(fleet_done) struct fleet fleet = {0};
    const char *name;
    json_t *node;

    json_object_foreach (facts->nodes, name, node)
        if (takes_jobs(node))
            declare_node(&fleet, name, node,
                         facts_config_has(facts, "SelectTypeParameters", "memory"));
    if (!machine_of_fleet(machine, &fleet))
        machine_of_cores(machine, 1);
}

/* Takes the first of the job's partitions that has working nodes. */
static void place(struct queue_job *job, const struct squeue_job *listed, const struct facts *facts,
                  const struct machine *machine) {
    CLEANUP(freep) char *names = xstrdup(listed->cells[SQUEUE_PARTITION]);

    for (char *rest = names, *name;
         job->partition == WHOLE_MACHINE && (name = strsep(&rest, ","));) {
        double tier = scontrol_figure(json_member(facts->partitions, name), "PriorityTier");

        job->partition = machine_find_partition(machine, hash_of_string(name));
        job->rank =
            -known_or(tier, 0) * TIER_WEIGHT - known_or(squeue_number(listed, SQUEUE_PRIORITY), 0);
    }
}

/* Until it starts, a job that takes whole nodes shows only the CPUs that it asked for. */
static double cores_of(const struct squeue_job *listed, const struct pool *pool) {
    double cores = squeue_number(listed, SQUEUE_CPUS), all = pool->capacity[RESOURCE_CORES];
    bool takes_nodes = squeue_says(listed, SQUEUE_SHARING, "NO") ||
                       squeue_says(listed, SQUEUE_SHARING, "EXCLUSIVE");

    if (!squeue_is_waiting(listed) || !takes_nodes || pool->n_nodes == 0)
        return cores;
    return fmax(
        cores, fmin(floor(squeue_number(listed, SQUEUE_NODES) * all / (double)pool->n_nodes), all));
}

/* Whether the job waits only for what the forecast knows of. */
static bool waits_its_turn(const struct squeue_job *listed) {
    static const char *const reasons[] = {
        "None",
        "Priority",
        "Resources",
        "Dependency",
        "BeginTime",
        "JobArrayTaskLimit",
        "Nodes required for job are",
    };
    const char *reason = listed->cells[SQUEUE_REASON];

    for (size_t i = 0; i < ELEMENTS(reasons); i++)
        if (strncmp(reason, reasons[i], strlen(reasons[i])) == 0)
            return !strstr(reason, "Never") && squeue_number(listed, SQUEUE_PRIORITY) > 0;
    return false;
}

static void describe_job(struct forecast_job *out, const struct squeue_job *listed,
                         const struct facts *facts, const struct queue_forecast *forecast) {
    const char *tres = listed->cells[SQUEUE_TRES];
    double limit_s = fmax(fmin(squeue_seconds(listed, SQUEUE_LIMIT), UNLIMITED_S), 1);
    struct queue_job *job = &out->job;

    job->user = (uint32_t)known_or(squeue_number(listed, SQUEUE_UID), 0);
    place(job, listed, facts, forecast->machine);
    bool fits = machine_admit(forecast->machine, job,
                              cores_of(listed, machine_pool(forecast->machine, job->partition)),
                              tres_amount(tres, "mem"), tres_gpus(tres));

    if (squeue_is_waiting(listed)) {
        bool can_start = fits && job->partition != WHOLE_MACHINE && waits_its_turn(listed);

        job->started_at = UNKNOWN;
        job->demand.limit_s = limit_s;
        out->eligible_at =
            can_start ? known_or(squeue_number(listed, SQUEUE_ELIGIBLE), 0) : INFINITY;
    } else {
        /* Not its start time, since it may have been suspended. */
        double used_s = known_or(squeue_seconds(listed, SQUEUE_USED), 0);

        job->started_at = forecast->now - used_s;
        job->demand.limit_s = limit_s > used_s ? limit_s : used_s + KILL_WAIT_S;
    }
}

bool eta_queue_is_hidden(const struct facts *facts, const struct squeue *squeue) {
    for (size_t i = 0; i < squeue->count; i++)
        if (squeue_number(&squeue->jobs[i], SQUEUE_UID) != getuid())
            return false;
    return getuid() != 0 && facts_config_has(facts, "PrivateData", "job");
}

static void blank_unlimited(struct time_range *range, double now) {
    double *times[] = {&range->at, &range->earliest, &range->latest};

    for (size_t i = 0; i < ELEMENTS(times); i++)
        *times[i] = *times[i] < now + UNLIMITED_S / 2 ? round(*times[i]) : UNKNOWN;
}

static struct eta conclude(const struct forecast_job *job, const struct squeue_job *listed,
                           double now) {
    struct eta eta = {job->start, job->end, known(job->length.point_s)};
    double slurms = squeue_number(listed, SQUEUE_START), limit_s = job->job.demand.limit_s;

    if (!squeue_is_waiting(listed))
        eta.start = (struct time_range){slurms, slurms, slurms};
    else if (!known(eta.start.at) && slurms >= now) {
        eta.start_is_slurms = true;
        eta.start.at = slurms;
        eta.end.at = slurms + length_quantile_s(&job->length, limit_s, 0, 0.5);
    }
    blank_unlimited(&eta.start, now);
    blank_unlimited(&eta.end, now);
    return eta;
}

struct eta *eta_find(const struct facts *facts, const struct squeue *squeue, const bool *wanted,
                     const struct length *lengths, double now) {
    CLEANUP(machine_done) struct machine machine = {0};
    CLEANUP(queue_forecast_done)
    struct queue_forecast forecast = {
        .machine = &machine,
        .depth = squeue->count > LONG_QUEUE ? DEPTH_IN_LONG_QUEUE : DEPTH_SLURM,
        .now = now,
        .jobs = xcalloc(squeue->count + 1, sizeof *forecast.jobs),
        .n_jobs = squeue->count,
        .has_had_pass = true,
    };
    bool is_hidden = eta_queue_is_hidden(facts, squeue);

    describe_machine(&machine, facts);
    for (size_t i = 0; i < squeue->count; i++) {
        const struct squeue_job *listed = &squeue->jobs[i];
        struct forecast_job *job = &forecast.jobs[i];

        describe_job(job, listed, facts, &forecast);
        job->length = lengths[i];
        job->is_wanted = wanted[i];
        if (squeue_is_waiting(listed) && is_hidden)
            job->eligible_at = INFINITY;
        if (squeue_is_waiting(listed) && squeue_says(listed, SQUEUE_REASON, "None"))
            forecast.has_had_pass = false;
    }
    eta_add_dependencies(&forecast, squeue);
    queue_forecast_by_predictions(&forecast);

    struct eta *etas = xcalloc(squeue->count + 1, sizeof *etas);
    for (size_t i = 0; i < squeue->count; i++)
        if (wanted[i])
            etas[i] = conclude(&forecast.jobs[i], &squeue->jobs[i], now);
    return etas;
}
