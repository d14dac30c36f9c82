#include "client/profctl/report/advice.h"

#include "client/support/human/format.h"
#include "common/base/alloc.h"
#include "common/base/buffer.h"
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

static json_t *spell_time(double limit_s) {
    double minutes = ceil(limit_s / 60);
    double days = floor(minutes / 1440), hours = floor(fmod(minutes, 1440) / 60);

    if (!known(minutes))
        return json_null();
    return days > 0 ? json_sprintf("%.0f-%02.0f:%02.0f:00", days, hours, fmod(minutes, 60))
                    : json_sprintf("%02.0f:%02.0f:00", hours, fmod(minutes, 60));
}

static json_t *spell_memory(double limit_bytes) {
    double mib = ceil(limit_bytes / MIB);

    if (!known(mib))
        return json_null();
    return fmod(mib, 1024) == 0 ? json_sprintf("%.0fG", mib / 1024) : json_sprintf("%.0fM", mib);
}

static void put_limit(json_t *task, const char *key, double limit) {
    json_put(task, key, known(limit) ? json_real(limit) : json_null());
}

static double advise_cores(const json_t *task) {
    double busy = json_figure(task, "busy_cores");
    double cores = busy <= ONE_THREAD_CORES ? 1 : ceil(CORES_MARGIN * busy);

    /* Each GPU is usually driven by a process of its own. */
    cores = fmax(cores, json_figure(json_member(task, "latest"), "gpus"));
    if (json_figure(task, "jobs_with_cpu_time") < LEAST_MEASURED_JOBS ||
        task_name_is_generic(json_word(task, "task")))
        return UNKNOWN;
    return cores <= MOST_ADVISED_SHARE * json_figure(json_member(task, "latest"), "cores")
               ? cores
               : UNKNOWN;
}

/* By Brent's bound, work W that took T takes at most T + (W - T) / p on p cores. */
static double limit_on_fewer_cores(const json_t *task, double limit_s, double cores) {
    double busy = json_figure(task, "busy_cores");
    double needed_s = CORES_MARGIN * json_figure(task, "longest_s") * (1 + (busy - 1) / cores);
    double given_s = known_or(limit_s, json_figure(json_member(task, "latest"), "requested_s"));

    return busy > ONE_THREAD_CORES && needed_s > given_s ? needed_s : limit_s;
}

/* Each may be UNKNOWN, for no change. */
struct job_needs {
    double cores, limit_s, limit_bytes;
};

/* Fewer cores are spelt out only for a job on one node. They come with its memory, which may have
 * been given by the core. */
static struct job_needs choose_needs(const json_t *task, const double *limits, double cores) {
    const json_t *latest = json_member(task, "latest");

    if (!known(cores) || json_figure(latest, "node_count") > 1)
        return (struct job_needs){UNKNOWN, limits[QUANTITY_TIME], limits[QUANTITY_MEMORY]};
    return (struct job_needs){
        cores, limit_on_fewer_cores(task, limits[QUANTITY_TIME], cores),
        known_or(limits[QUANTITY_MEMORY], json_figure(latest, "requested_bytes"))};
}

static void spell_for_slurm(struct buffer *out, struct job_needs needs) {
    CLEANUP(freep) char *limits = sbatch_limits(needs.limit_s, needs.limit_bytes);

    if (known(needs.cores))
        buffer_printf(out, "--ntasks=1 --cpus-per-task=%.0f%s", needs.cores, *limits ? " " : "");
    buffer_append_string(out, limits);
}

/* By how their jobs' ids begin. */
static const struct other_scheduler {
    const char *id_prefix, *time_option, *seconds;
} other_schedulers[] = {
    {"pbs:", "-l walltime=", ":00"},
    {"sge:", "-l h_rt=", ":00"},
    {"lsf:", "-W ", ""},
};

/* With these, each site has its own way to ask for cores and memory, so those are given in words.
 */
static void spell_for_other(struct buffer *out, struct job_needs needs,
                            const struct other_scheduler *scheduler) {
    double minutes = ceil(needs.limit_s / 60);

    if (known(minutes))
        buffer_printf(out, "%s%02.0f:%02.0f%s", scheduler->time_option, floor(minutes / 60),
                      fmod(minutes, 60), scheduler->seconds);
    if (known(needs.cores))
        buffer_printf(out, "%s%s", out->length > 0 ? " and " : "",
                      format_count(needs.cores, "core").text);
    if (known(needs.limit_bytes))
        buffer_printf(out, "%s%.0f MiB per node", out->length > 0 ? " and " : "",
                      ceil(needs.limit_bytes / MIB));
}

static json_t *spell_options(const json_t *task, struct job_needs needs) {
    CLEANUP(buffer_done) struct buffer options = {0};
    const struct other_scheduler *scheduler = NULL;

    for (size_t i = 0; i < ELEMENTS(other_schedulers); i++) {
        const char *prefix = other_schedulers[i].id_prefix;

        if (strncmp(json_word(task, "worst_id"), prefix, strlen(prefix)) == 0)
            scheduler = &other_schedulers[i];
    }
    if (scheduler)
        spell_for_other(&options, needs, scheduler);
    else
        spell_for_slurm(&options, needs);
    return options.length > 0 ? json_string(buffer_string(&options)) : json_null();
}

void advice_put(json_t *task, const double limits[static N_QUANTITIES]) {
    double cores = advise_cores(task);

    put_limit(task, "limit_s", limits[QUANTITY_TIME]);
    put_limit(task, "limit_bytes", limits[QUANTITY_MEMORY]);
    put_limit(task, "advised_s", 60 * ceil(limits[QUANTITY_TIME] / 60));
    put_limit(task, "advised_bytes", MIB * ceil(limits[QUANTITY_MEMORY] / MIB));
    json_put(task, "sbatch_time", spell_time(limits[QUANTITY_TIME]));
    json_put(task, "sbatch_mem", spell_memory(limits[QUANTITY_MEMORY]));
    put_limit(task, "advised_cores", cores);
    json_put(task, "options", spell_options(task, choose_needs(task, limits, cores)));
}

char *sbatch_limits(double limit_s, double limit_bytes) {
    json_auto_t *time = spell_time(limit_s);
    json_auto_t *memory = spell_memory(limit_bytes);
    struct buffer options = {0};

    if (json_is_string(time))
        buffer_printf(&options, "--time=%s", json_string_value(time));
    if (json_is_string(memory))
        buffer_printf(&options, "%s--mem=%s", options.length > 0 ? " " : "",
                      json_string_value(memory));
    return buffer_string(&options);
}
