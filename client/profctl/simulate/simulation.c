#include "client/profctl/simulate/simulation.h"

#include <stdlib.h>

#include "client/profctl/queue/forecast.h"
#include "client/profctl/queue/scheduler.h"
#include "client/profctl/simulate/waits.h"
#include "common/base/alloc.h"

/* This many forecasts place a median error to within about a tenth. */
#define MOST_FORECASTS 2000
#define FEWEST_FORECASTS 10
/* Each forecast plays the whole queue many times. This many jobs, in all, take a few seconds. */
#define FORECAST_JOBS 4e6

/* Figures on one log move by several percent with any small change, so less is no gain or harm. */
#define GAIN_IN_SLOWDOWN 0.9
#define GAIN_IN_WAIT 0.95
#define LEAST_SAVED_S 60
#define HARM 1.1
#define SHORTEST_HEAD_START_S (6 * 3600)

static const char *const scheduler_names[] = {"easy", "slurm"};
static const size_t scheduler_depths[] = {DEPTH_EASY, DEPTH_SLURM};

struct simulation {
    struct machine machine;
    const char *machine_source;
    struct workload workload;
    struct playback playback;
    double *waits_s[N_POLICIES];
    struct wait_figures figures[N_POLICIES];
};

static void simulation_done(struct simulation *simulation) {
    for (enum policy policy = 0; policy < N_POLICIES; policy++)
        free(simulation->waits_s[policy]);
    workload_done(&simulation->workload);
    machine_done(&simulation->machine);
}

static int choose_scheduler(const struct simulation_settings *settings, struct error *error) {
    return field_choose("scheduler", settings->scheduler, scheduler_names,
                        ELEMENTS(scheduler_names), error);
}

int simulation_check(const struct simulation_settings *settings, struct error *error) {
    int r = choose_scheduler(settings, error);

    return r < 0 ? r : 0;
}

static double cores_of(const struct simulation *simulation) {
    return machine_pool(&simulation->machine, WHOLE_MACHINE)->capacity[RESOURCE_CORES];
}

static int choose_machine(struct simulation *simulation, const struct backlog *runs,
                          const struct fleet *fleet, double cores, struct error *error) {
    if (known(cores)) {
        machine_of_cores(&simulation->machine, cores);
        simulation->machine_source = "option";
    } else if (machine_of_fleet(&simulation->machine, fleet))
        simulation->machine_source = "nodes";
    else if (runs->machine_cores >= 1) {
        machine_of_cores(&simulation->machine, runs->machine_cores);
        simulation->machine_source = "header";
    } else
        return error_set(error, -EINVAL,
                         "the files do not say how large the machine is; give --cores N, or add a "
                         "file with the output of 'scontrol show node'");
    return 0;
}

static int refuse_empty(const struct workload *workload, struct error *error) {
    if (workload->left_out.too_wide > 0)
        return error_set(error, -EINVAL, "every job needs more cores than it can have here");
    return error_set(error, -EINVAL,
                     "no run says when it was submitted; name that column with --map "
                     "submitted_at=COLUMN");
}

static void play(struct simulation *simulation, enum policy policy) {
    simulation->playback.policy = policy;
    simulation->waits_s[policy] = playback_run(&simulation->playback);
    simulation->figures[policy] =
        waits_summarise(&simulation->workload, simulation->waits_s[policy], cores_of(simulation));
}

/* From a replay without forecasts, whose queue is about as long. */
static double choose_forecast_share(const struct playback *playback) {
    double cost = playback->mean_jobs_present * FORECAST_DRAWS * sqrt((double)playback->depth);

    return clamp(FORECAST_JOBS / cost, FEWEST_FORECASTS, MOST_FORECASTS) /
           fmax((double)playback->n_waited, 1);
}

static void play_policies(struct simulation *simulation, struct writer *writer) {
    struct playback *playback = &simulation->playback;

    play(simulation, POLICY_BY_TRUTH);
    play(simulation, POLICY_BY_REQUEST);

    playback->forecast_share = choose_forecast_share(playback);
    playback->start_errors = writer;
    writer_begin_object(writer, "start_times");
    play(simulation, POLICY_FIRST_COME);
    play(simulation, POLICY_PROFD);
    writer_end_object(writer);
    playback->start_errors = NULL;
}

static bool gains(const struct wait_figures *with, const struct wait_figures *without) {
    double saved_s = without->mean_wait_s - with->mean_wait_s;

    return (with->slowdown <= GAIN_IN_SLOWDOWN * without->slowdown && saved_s >= 0) ||
           (with->mean_wait_s <= GAIN_IN_WAIT * without->mean_wait_s && saved_s >= LEAST_SAVED_S);
}

static bool harms(const struct wait_figures *with, const struct wait_figures *without) {
    return with->p99_wait_s > HARM * without->p99_wait_s + LEAST_SAVED_S ||
           with->wide_wait_s > HARM * without->wide_wait_s + LEAST_SAVED_S;
}

static struct wait_figures try_head_start(const struct simulation *simulation, double length_s) {
    struct playback playback = simulation->playback;

    if (length_s == playback.head_start_s)
        return simulation->figures[POLICY_PROFD];

    playback.policy = POLICY_PROFD;
    playback.head_start_s = length_s;
    CLEANUP(freep) double *waits_s = playback_run(&playback);
    return waits_summarise(&simulation->workload, waits_s, cores_of(simulation));
}

/* The default, halved for as long as it gains but also harms. Picking the best of many would mostly
 * pick the log's noise. The user's own is taken if it does better. */
static void encode_recommendation(struct writer *writer, const struct simulation *simulation) {
    const struct wait_figures *plain = &simulation->figures[POLICY_FIRST_COME];
    const struct wait_figures *own = &simulation->figures[POLICY_PROFD];
    double length_s = DEFAULT_HEAD_START_S;
    struct wait_figures tried = try_head_start(simulation, length_s);
    bool could_gain = gains(&tried, plain) || gains(own, plain);

    while (gains(&tried, plain) && harms(&tried, plain) && length_s > SHORTEST_HEAD_START_S) {
        length_s /= 2;
        tried = try_head_start(simulation, length_s);
    }

    bool is_good = gains(&tried, plain) && !harms(&tried, plain);
    if (gains(own, plain) && !harms(own, plain) && (!is_good || own->slowdown < tried.slowdown)) {
        length_s = simulation->playback.head_start_s;
        tried = *own;
        is_good = true;
    }

    writer_begin_object(writer, "recommendation");
    writer_string(writer, "verdict", is_good ? "gain" : could_gain ? "harm" : "no_gain");
    writer_number(writer, "head_start_s", is_good ? length_s : UNKNOWN);
    if (is_good)
        wait_figures_encode(writer, &tried);
    writer_end_object(writer);
}

static void encode_machine(struct writer *writer, const struct simulation *simulation) {
    const struct machine *machine = &simulation->machine;
    const double *capacity = machine_pool(machine, WHOLE_MACHINE)->capacity;

    writer_begin_object(writer, "machine");
    writer_string(writer, "source", simulation->machine_source);
    writer_number(writer, "cores", capacity[RESOURCE_CORES]);
    writer_number(writer, "memory_bytes", capacity[RESOURCE_MEMORY_MIB] * MIB);
    writer_number(writer, "gpus", capacity[RESOURCE_GPUS]);
    writer_number(writer, "nodes", machine->n_nodes > 0 ? (double)machine->n_nodes : UNKNOWN);
    writer_number(writer, "partitions", (double)machine->n_partitions - 1);
    writer_end_object(writer);
}

static void encode_workload(struct writer *writer, const struct simulation *simulation) {
    const struct workload *workload = &simulation->workload;
    double span_s =
        workload->jobs[workload->n_jobs - 1].submitted_at - workload->jobs[0].submitted_at;
    double core_s = 0;

    for (const struct logged_job *at = workload->jobs; at < workload->jobs + workload->n_jobs; at++)
        core_s += at->job.run_s * at->job.demand.amounts[RESOURCE_CORES];

    writer_number(writer, "jobs", (double)workload->n_jobs);
    writer_number(writer, "span_s", span_s);
    writer_number(writer, "load", core_s / (span_s * cores_of(simulation)));
    writer_begin_object(writer, "left_out");
    writer_number(writer, "untimed", (double)workload->left_out.untimed);
    writer_number(writer, "no_request", (double)workload->left_out.no_request);
    writer_number(writer, "too_wide", (double)workload->left_out.too_wide);
    writer_end_object(writer);
    writer_number(writer, "given_default_time", (double)workload->n_given_limit);
    writer_number(writer, "default_time_s", workload->default_limit_s);
    writer_number(writer, "unknown_partition", (double)workload->n_unknown_partition);
}

static void encode_logged(struct writer *writer, const struct simulation *simulation) {
    const struct workload *workload = &simulation->workload;
    CLEANUP(freep) double *waits_s = xcalloc(workload->n_jobs, sizeof *waits_s);

    for (size_t i = 0; i < workload->n_jobs; i++)
        waits_s[i] = workload->jobs[i].wait_s;

    struct wait_figures figures = waits_summarise(workload, waits_s, cores_of(simulation));
    writer_begin_object(writer, "logged");
    writer_number(writer, "jobs", figures.jobs);
    wait_figures_encode(writer, &figures);
    writer_end_object(writer);
}

static void encode_policies(struct writer *writer, const struct simulation *simulation) {
    writer_begin_object(writer, "policies");
    for (enum policy policy = 0; policy < N_POLICIES; policy++) {
        writer_begin_object(writer, policy_names[policy]);
        wait_figures_encode(writer, &simulation->figures[policy]);
        writer_end_object(writer);
    }
    writer_end_object(writer);
}

int simulation_run(const struct backlog *runs, const struct fleet *fleet,
                   const struct simulation_settings *settings, json_t **ret, struct error *error) {
    CLEANUP(simulation_done) struct simulation simulation = {0};
    CLEANUP(buffer_done) struct buffer text = {0};
    struct writer writer = {&text};

    int scheduler = choose_scheduler(settings, error);
    if (scheduler < 0)
        return scheduler;
    if (runs->count == 0)
        return error_set(error, -EINVAL, "found no runs to replay");
    int r = choose_machine(&simulation, runs, fleet, settings->cores, error);
    if (r < 0)
        return r;
    workload_build(&simulation.workload, runs, &simulation.machine, settings->default_limit_s);
    if (simulation.workload.n_jobs == 0)
        return refuse_empty(&simulation.workload, error);

    simulation.playback = (struct playback){
        .workload = &simulation.workload,
        .machine = &simulation.machine,
        .depth = scheduler_depths[scheduler],
        .fair_share_s = settings->fair_share_s,
        .head_start_s = settings->head_start_s,
    };

    writer_begin_object(&writer, NULL);
    writer_string(&writer, "scheduler", settings->scheduler);
    writer_number(&writer, "head_start_s", settings->head_start_s);
    writer_number(&writer, "fair_share_s", settings->fair_share_s);
    encode_machine(&writer, &simulation);
    encode_workload(&writer, &simulation);
    encode_logged(&writer, &simulation);
    if (settings->skips_forecasts)
        for (enum policy policy = 0; policy < N_POLICIES; policy++)
            play(&simulation, policy);
    else
        play_policies(&simulation, &writer);
    encode_policies(&writer, &simulation);
    encode_recommendation(&writer, &simulation);
    waits_encode_groups(&writer, &simulation.workload, simulation.waits_s, cores_of(&simulation));
    writer_end_object(&writer);

    *ret = must(json_loadb(text.data, text.length, 0, NULL));
    return 0;
}
