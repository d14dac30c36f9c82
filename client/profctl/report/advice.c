#include "client/profctl/report/advice.h"

#include "client/profctl/report/scheduler-options.h"
#include "common/base/alloc.h"
#include "common/records/generic-name.h"

/* Fewer jobs may all have been trials. */
#define LEAST_MEASURED_JOBS 3
/* A mean hides a job's busiest stretch, so it gets this much more. */
#define CORES_MARGIN 1.25
/* A program with one thread is measured at a little over one core. */
#define ONE_THREAD_CORES 1.05
/* A smaller cut is not worth a change to a script that works. */
#define MOST_ADVISED_SHARE 0.5

json_t *advice_question(const json_t *task, double confidence) {
    json_t *question = must(json_pack("{sssb}", "task", json_word(task, "task"), "phases", false));

    json_object_update(question, json_member(task, "latest"));
    /* One line in a script has to serve all sizes. */
    json_object_del(question, "size");
    /* A higher bound raises the limit, and a lower one must not lower it. */
    if (confidence > ADVICE_CONFIDENCE)
        json_put_figure(question, "confidence", confidence);
    return question;
}

static void put_advice(json_t *task, const char *key, double figure) {
    json_put(task, key, known(figure) ? json_real(figure) : json_null());
}

static double of_latest(const json_t *task, const char *key) {
    return json_figure(json_member(task, "latest"), key);
}

/* By Brent's bound, work W that took T takes at most T + (W - T) / p on p cores. UNKNOWN for a
 * program with one thread, which takes no longer. */
static double time_on_fewer_cores(const json_t *task, double cores) {
    double busy = json_figure(task, "busy_cores");

    return busy > ONE_THREAD_CORES
               ? CORES_MARGIN * json_figure(task, "longest_s") * (1 + (busy - 1) / cores)
               : UNKNOWN;
}

static double advise_cores(const json_t *task) {
    double busy = json_figure(task, "busy_cores");
    double cores = busy <= ONE_THREAD_CORES ? 1 : ceil(CORES_MARGIN * busy);

    /* Each GPU is usually driven by a process of its own. */
    cores = fmax(cores, of_latest(task, "gpus"));
    if (json_figure(task, "finished_with_cpu_time") < LEAST_MEASURED_JOBS ||
        task_name_is_generic(json_word(task, "task")) ||
        time_on_fewer_cores(task, cores) > json_figure(task, "ceiling_s"))
        return UNKNOWN;
    return cores <= MOST_ADVISED_SHARE * of_latest(task, "cores") ? cores : UNKNOWN;
}

/* A job that has all that its partition gives can ask for no more. */
static double within_ceiling(double limit, double request, double ceiling) {
    if (!(limit > ceiling))
        return limit;
    return request < ceiling ? ceiling : UNKNOWN;
}

/* Fewer cores are spelt out only for a job on one node. They come with its memory, which may have
 * been given by the core. */
static struct job_change choose_change(const json_t *task, double limit_s, double limit_bytes,
                                       double cores) {
    struct job_change change = {
        .cores = UNKNOWN,
        .limit_s = limit_s,
        .limit_bytes = limit_bytes,
        .had_cores = of_latest(task, "cores"),
        .had_gpus = of_latest(task, "gpus"),
        .had_nodes = of_latest(task, "node_count"),
    };

    if (!known(cores) || change.had_nodes > 1)
        return change;
    change.cores = cores;
    change.limit_bytes = known_or(limit_bytes, of_latest(task, "requested_bytes"));
    if (time_on_fewer_cores(task, cores) > known_or(limit_s, of_latest(task, "requested_s")))
        change.limit_s = time_on_fewer_cores(task, cores);
    return change;
}

void advice_put(json_t *task, const double limits[static N_QUANTITIES]) {
    double cores = advise_cores(task);
    double limit_s = within_ceiling(limits[QUANTITY_TIME], of_latest(task, "requested_s"),
                                    json_figure(task, "ceiling_s"));
    double limit_bytes = within_ceiling(limits[QUANTITY_MEMORY], of_latest(task, "requested_bytes"),
                                        json_figure(task, "ceiling_bytes"));
    struct job_change change = choose_change(task, limit_s, limit_bytes, cores);
    CLEANUP(freep) char *options = scheduler_options(json_word(task, "scheduler"), &change);

    put_advice(task, "limit_s", limits[QUANTITY_TIME]);
    put_advice(task, "limit_bytes", limits[QUANTITY_MEMORY]);
    put_advice(task, "advised_s", 60 * ceil(limit_s / 60));
    put_advice(task, "advised_bytes", MIB * ceil(limit_bytes / MIB));
    json_put(task, "sbatch_time", sbatch_time(limit_s));
    json_put(task, "sbatch_mem", sbatch_memory(limit_bytes));
    put_advice(task, "advised_cores", cores);
    json_put(task, "options", *options ? json_string(options) : json_null());
}
