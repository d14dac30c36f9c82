/* The accounting file of Sun's Grid Engine and its heirs: a line for each attempt of a job or of a
 * task of an array. Before it may come a line for each task that a parallel job started. */
#include <signal.h>

#include "client/profctl/import/batch-job.h"
#include "client/profctl/import/derived.h"
#include "client/profctl/import/grid-engine-record.h"
#include "common/base/alloc.h"

#define DEFAULT_ACCOUNT "sge"
/* The kernel counts CPU time a little ahead of what it reports. */
#define NEARLY_SPENT 0.99

/* Values of the field `failed`, from sge_status(5). Those from 44 to 52 are Univa's. */
enum {
    FAILED_BEFORE_PE_STOP = 12,
    FAILED_RELEASING_PROCESSORS = 16,
    FAILED_MIGRATING = 24,
    FAILED_RESCHEDULING = 25,
    FAILED_AT_SOME_LIMIT = 37,
    FAILED_AT_H_RT = 44,
    FAILED_AT_H_VMEM = 46,
    FAILED_AT_H_RSS = 47,
    FAILED_AT_CGROUP_MEMORY = 52,
};

static const char *const virtual_requests[] = {"h_vmem", "s_vmem", "virtual_free", NULL};
static const char *const resident_requests[] = {"m_mem_free", "h_rss",  "s_rss",
                                                "mem_free",   "h_data", NULL};
/* Of both kinds, those that a job can be killed at. The others only steer the scheduler. */
static const char *const memory_limits[] = {"h_vmem", "s_vmem", "m_mem_free", "h_rss",
                                            "s_rss",  "h_data", NULL};
/* Each site defines its own. These are the usual names. */
static const char *const gpu_requests[] = {"gpu", "gpus", "ngpus", "gpu_card", "NVIDIA_GPUS", NULL};

struct ge_log {
    struct ge_record record;
    struct buffer id;
};

static void ge_log_done(struct ge_log *ge) {
    ge_record_done(&ge->record);
    buffer_done(&ge->id);
}

static double first_request(const struct ge_record *record, const char *const *resources) {
    double amount = UNKNOWN;

    while (!known(amount) && *resources)
        amount = ge_requested_amount(record, *resources++);
    return amount;
}

/* Requests are for each slot. The peak is of the kind of memory that was asked for, if the log has
 * that kind: ru_maxrss is of one process only, so without maxrss the virtual size is the bound. */
static void read_memory(const struct ge_record *record, struct batch_job *job) {
    const double *figures = record->figures;
    double virtual = if_positive(first_request(record, virtual_requests));
    double resident = if_positive(first_request(record, resident_requests));
    bool counts_resident = figures[GE_MAX_RSS] > 0 && (known(resident) || !known(virtual));

    job->requested_bytes = job->cores * (counts_resident ? resident : known_or(virtual, resident));
    job->peak_bytes = fmax(figures[counts_resident ? GE_MAX_RSS : GE_MAX_VMEM],
                           figures[GE_LARGEST_PROCESS_KIB] * 1024);
}

static void read_job(const struct ge_record *record, struct batch_job *job) {
    const char *const *texts = record->texts;
    const double *figures = record->figures;

    job->user = texts[GE_OWNER];
    job->name = texts[GE_JOB_NAME];
    job->queue = texts[GE_QUEUE];
    job->node = texts[GE_HOST];
    job->work_dir = texts[GE_CWD] && *texts[GE_CWD] == '/' ? texts[GE_CWD] : NULL;
    if (texts[GE_ACCOUNT] && strcmp(texts[GE_ACCOUNT], DEFAULT_ACCOUNT) != 0)
        job->account = texts[GE_ACCOUNT];
    else
        job->account = texts[GE_PROJECT] ? texts[GE_PROJECT] : texts[GE_GROUP];

    job->submitted_at = figures[GE_SUBMISSION_TIME];
    job->started_at = known(figures[GE_END_TIME]) ? figures[GE_START_TIME] : UNKNOWN;
    job->ended_at = figures[GE_END_TIME];
    job->duration_s = to_the_millisecond(job->ended_at - job->started_at);
    /* A job that qmod reschedules has run, but its record has no times. */
    if (!known(job->started_at) && figures[GE_FAILED] != FAILED_RESCHEDULING)
        job->duration_s = 0;

    job->requested_s = known_or(ge_requested_s(record, "h_rt"), ge_requested_s(record, "s_rt"));
    job->cores = known_or(if_positive(figures[GE_SLOTS]), 1);
    job->nodes = job->cores == 1 ? 1 : UNKNOWN;
    job->gpus = round(first_request(record, gpu_requests));
    job->cpu_s = if_positive(figures[GE_CPU]);
    job->has_last_figure = record->has_last_figure;
    read_memory(record, job);
}

static json_t *member_or_new(json_t *object, const char *key) {
    if (!json_member(object, key))
        must(json_object_set_new_nocheck(object, key, json_object()) == 0 ? object : NULL);
    return json_member(object, key);
}

static void raise_figure(json_t *object, const char *key, double figure) {
    double highest = fmax(json_figure(object, key), figure);

    if (isfinite(highest))
        json_put_figure(object, key, highest);
}

/* Adds a task to those of its host. Their peaks add up as long as they overlap. */
static void add_task(json_t *hosts, const char *name, const struct batch_job *task) {
    json_t *host = member_or_new(hosts, task->node ? task->node : "");
    json_t *seen = member_or_new(host, "tasks");

    /* Files may overlap. */
    if (json_member(seen, name))
        return;
    json_object_set_new_nocheck(seen, name, json_true());

    bool overlaps = task->started_at < json_figure(host, "ended_at");
    double bytes = known_or(task->peak_bytes, 0) + (overlaps ? json_figure(host, "bytes") : 0);

    json_object_del(host, "bytes");
    raise_figure(host, "bytes", bytes);
    raise_figure(host, "peak_bytes", bytes);
    raise_figure(host, "ended_at", task->ended_at);
    raise_figure(host, "cpu_s", known_or(json_figure(host, "cpu_s"), 0) + task->cpu_s);
}

/* The log does not say how the slots were spread, so each host is taken to have had as many. */
static void fold_tasks(json_t *hosts, struct batch_job *job) {
    const char *first = job->node ? job->node : "", *name;
    double script_bytes = known_or(job->peak_bytes, 0);
    json_t *host;

    member_or_new(hosts, first);
    json_object_foreach (hosts, name, host) {
        double beside = strcmp(name, first) == 0 ? script_bytes : 0;

        job->peak_bytes = fmax(job->peak_bytes, json_figure(host, "peak_bytes") + beside);
        job->cpu_s = if_positive(known_or(job->cpu_s, 0) + known_or(json_figure(host, "cpu_s"), 0));
    }
    job->nodes = (double)json_object_size(hosts);
    job->requested_bytes *= ceil(job->cores / job->nodes) / job->cores;
}

static bool spent_its_time(const struct ge_record *record, const struct batch_job *job) {
    double cpu_limit_s = fmin(ge_requested_s(record, "h_cpu"), ge_requested_s(record, "s_cpu"));
    struct batch_job until_warned = *job;

    until_warned.requested_s = fmin(job->requested_s, ge_requested_s(record, "s_rt"));
    return batch_job_reached_time_limit(&until_warned) ||
           job->cpu_s >= NEARLY_SPENT * cpu_limit_s * job->cores;
}

/* A limit that the queue sets is not in the log. Then 37 is the one that the job's own requests do
 * not rule out, and of two, time. */
static enum outcome which_limit(const struct ge_record *record, const struct batch_job *job) {
    if (spent_its_time(record, job))
        return OUTCOME_TIMEOUT;
    return batch_job_reached_memory_limit(job) || known(job->requested_s) ? OUTCOME_OOM
                                                                          : OUTCOME_TIMEOUT;
}

static enum outcome outcome_of(const struct ge_record *record, const struct batch_job *job) {
    double failed = record->figures[GE_FAILED];
    double signal = record->figures[GE_EXIT_STATUS] - SHELL_SIGNAL_BASE;
    bool ran_to_its_end =
        failed == 0 || (failed >= FAILED_BEFORE_PE_STOP && failed <= FAILED_RELEASING_PROCESSORS);

    if (failed == FAILED_MIGRATING || failed == FAILED_RESCHEDULING)
        return OUTCOME_CANCELLED;
    if (failed == FAILED_AT_H_RT)
        return OUTCOME_TIMEOUT;
    if (failed == FAILED_AT_H_VMEM || failed == FAILED_AT_H_RSS ||
        failed == FAILED_AT_CGROUP_MEMORY)
        return OUTCOME_OOM;
    if (failed == FAILED_AT_SOME_LIMIT)
        return which_limit(record, job);
    if (ran_to_its_end && record->figures[GE_EXIT_STATUS] == 0 && known(job->started_at))
        return OUTCOME_OK;
    if (spent_its_time(record, job))
        return OUTCOME_TIMEOUT;
    if (record->texts[GE_DELETED_BY])
        return OUTCOME_CANCELLED;
    /* SIGXCPU is also the warning of s_vmem. */
    if ((signal == SIGKILL || signal == SIGXCPU) && batch_job_reached_memory_limit(job) &&
        known(first_request(record, memory_limits)))
        return OUTCOME_OOM;
    /* With `failed` set it was the script that was killed, as by qdel, and not a command in it. */
    return signal == SIGKILL && !ran_to_its_end ? OUTCOME_CANCELLED : OUTCOME_FAILED;
}

static int read_record(void *context, struct batch_log *log, struct batch_job *job,
                       struct error *error) {
    struct ge_log *ge = context;
    const struct ge_record *record = &ge->record;
    json_t *tasks = log->import->carryover->parallel_tasks;

    int r = ge_record_parse(&ge->record, source_peek(&log->import->source, 0)->text, error);
    if (r < 0)
        return r;

    ge->id.length = 0;
    buffer_printf(&ge->id, "sge:%.0f", record->figures[GE_JOB_NUMBER]);
    if (record->figures[GE_TASK_NUMBER] > 0)
        buffer_printf(&ge->id, ".%.0f", record->figures[GE_TASK_NUMBER]);
    job->id = buffer_string(&ge->id);
    read_job(record, job);

    if (record->texts[GE_PARALLEL_TASK]) {
        add_task(member_or_new(tasks, job->id), record->texts[GE_PARALLEL_TASK], job);
        return 0;
    }
    if (json_member(tasks, job->id)) {
        fold_tasks(json_member(tasks, job->id), job);
        json_object_del(tasks, job->id);
    }
    job->outcome = outcome_of(record, job);
    return BATCH_JOB_ENDED;
}

/* A new file has only its header. */
bool grid_engine_is_record(const char *line) {
    CLEANUP(ge_record_done) struct ge_record record = {0};
    struct error ignored;

    return strcmp(line, "# DO NOT MODIFY THIS FILE MANUALLY!") == 0 ||
           (ge_record_parse(&record, line, &ignored) == 0 && record.texts[GE_QUEUE]);
}

int read_grid_engine(struct import_file *import, struct error *error) {
    CLEANUP(ge_log_done) struct ge_log ge = {0};

    if (!import->carryover->parallel_tasks)
        import->carryover->parallel_tasks = must(json_object());
    return batch_log_read(import, read_record, &ge, error);
}
