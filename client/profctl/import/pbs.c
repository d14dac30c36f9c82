/* The accounting logs of PBS Professional, OpenPBS and Torque: a file a day, and a line for each
 * event of a job. An E record ends a job, and an R record an attempt that will be made again. */
#include <ctype.h>
#include <signal.h>
#include <stdlib.h>

#include "client/profctl/import/batch-job.h"
#include "client/profctl/import/pbs-record.h"

#define DEFAULT_PROJECT "_pbs_project_default"
#define JOULES_PER_KWH 3.6e6
/* Added to the signal that ended the job's script. */
#define SIGNAL_BASE 256

/* Negative exit statuses, from each one's job.h. The two agree only down to -7. */
enum {
    EXEC_RETRY = -3,
    EXEC_ABORTED_AT_INIT = -4,
    EXEC_CHECKPOINTED_AT_INIT = -5,
    EXEC_MIGRATED_AT_INIT = -6,

    TORQUE_OVER_MEM = -10,
    TORQUE_OVER_WALLTIME = -11,
    TORQUE_OVER_CPUT = -12,

    PRO_RERUN = -11,
    PRO_CHECKPOINTED = -12,
    PRO_SISTER_FAILED = -14,
    PRO_HOOK_RERUN = -18,
    PRO_HOOK_DELETE = -19,
    PRO_SUPERIOR_FAILED = -20,
    PRO_OVER_VMEM = -26,
    PRO_OVER_MEM = -27,
    PRO_OVER_CPUT = -28,
    PRO_OVER_WALLTIME = -29,
};

struct pbs_log {
    struct pbs_record record;
    struct placement placement;
    struct buffer id;
};

static void pbs_log_done(struct pbs_log *pbs) {
    pbs_record_done(&pbs->record);
    placement_done(&pbs->placement);
    buffer_done(&pbs->id);
}

static bool is_torques(const struct pbs_record *record) {
    return !record->values[PBS_EXEC_VNODE] && !record->values[PBS_RUN_COUNT] &&
           !record->values[PBS_PROJECT];
}

/* Torque names a task of an array NAME-INDEX. Its id is 77[INDEX], or once 77-INDEX. */
static void drop_index(char *name, const char *id) {
    const char *index = id + strspn(id, "0123456789");
    char *suffix = name ? strrchr(name, '-') : NULL;

    if (suffix && (*index == '[' || *index == '-') &&
        plain_figure(suffix + 1) == (double)strtol(index + 1, NULL, 10))
        *suffix = '\0';
}

static void read_names(struct pbs_log *pbs, struct batch_job *job) {
    char **values = pbs->record.values;
    const char *project = values[PBS_PROJECT];

    if (is_torques(&pbs->record))
        drop_index(values[PBS_JOB_NAME], pbs->record.id);
    job->user = values[PBS_USER];
    job->name = values[PBS_JOB_NAME];
    job->queue = values[PBS_QUEUE];
    job->node = buffer_string(&pbs->placement.first_host);
    if (values[PBS_ACCOUNT] && *values[PBS_ACCOUNT])
        job->account = values[PBS_ACCOUNT];
    else
        job->account =
            project && strcmp(project, DEFAULT_PROJECT) != 0 ? project : values[PBS_GROUP];
}

static void read_times(struct pbs_record *record, struct batch_job *job) {
    job->earlier_attempts =
        known_or(pbs_number(record, PBS_RUN_COUNT), pbs_number(record, PBS_START_COUNT)) - 1;
    job->submitted_at =
        if_positive(known_or(pbs_number(record, PBS_CTIME), pbs_number(record, PBS_QTIME)));
    job->started_at = if_positive(pbs_number(record, PBS_START));
    job->ended_at = if_positive(pbs_number(record, PBS_END));
    job->requested_s = if_positive(pbs_seconds(record, PBS_WALLTIME));
    /* The walltime leaves out staging and suspension, but is 0 until the first sample. */
    job->duration_s = known_or(if_positive(pbs_seconds(record, PBS_USED_WALLTIME)),
                               job->ended_at - job->started_at);
    job->cpu_s = pbs_seconds(record, PBS_USED_CPUT);
}

static void read_allocation(struct pbs_log *pbs, struct batch_job *job) {
    struct pbs_record *record = &pbs->record;
    const struct placement *placement = &pbs->placement;

    /* Torque may leave ncpus at a default of 1, or give one slot to a job that asked by ncpus. */
    job->cores =
        fmax(known_or(if_positive(placement->total.cores), pbs_sum_over_nodes(record, "ppn")),
             pbs_number(record, PBS_NCPUS));
    job->nodes =
        known_or(if_positive((double)placement->count), plain_figure(record->values[PBS_NODECT]));
    job->gpus = known_or(if_positive(placement->total.gpus), pbs_number(record, PBS_NGPUS));
    job->gpus = known_or(job->gpus, pbs_sum_over_nodes(record, "gpus"));
    job->gpus = known_or(job->gpus, fmax(plain_figure(record->values[PBS_GPUS]),
                                         plain_figure(record->values[PBS_GPU])));
}

static double request_on_fullest(struct pbs_record *record, enum pbs_key of_job,
                                 enum pbs_key of_process, double share, double cores) {
    return share * known_or(if_positive(pbs_bytes(record, of_job)),
                            if_positive(pbs_bytes(record, of_process)) * cores);
}

/* Requests and use are sums over the job's hosts, and only exec_vnode tells a host's part. */
static void read_memory(struct pbs_log *pbs, struct batch_job *job) {
    struct pbs_record *record = &pbs->record;
    const struct placement *placement = &pbs->placement;
    double share = placement->count > 0 ? placement_fullest_share(placement)
                                        : 1 / known_or(if_positive(job->nodes), 1);

    job->requested_bytes = request_on_fullest(record, PBS_MEM, PBS_PMEM, share, job->cores);
    if (placement->total.bytes > 0) {
        job->requested_bytes = placement->most.bytes;
        share = placement->most.bytes / placement->total.bytes;
    }
    double used_bytes = pbs_bytes(record, PBS_USED_MEM);

    /* A job that is held only to a limit on virtual memory needs that much. */
    double virtual_bytes = request_on_fullest(record, PBS_VMEM, PBS_PVMEM, share, job->cores);
    if (!known(job->requested_bytes) && known(virtual_bytes)) {
        job->requested_bytes = virtual_bytes;
        used_bytes = fmax(used_bytes, pbs_bytes(record, PBS_USED_VMEM));
    }
    job->peak_bytes = batch_job_peak_of_sum(job, placement, used_bytes, share);
}

/* The hook for NVIDIA's DCGM writes each GPU's mean load, as in n1:(gpu0:80%+gpu1:0%). */
static double count_busy_gpus(const char *loads) {
    double busy = UNKNOWN;

    for (const char *colon = loads; colon && (colon = strchr(colon, ':')); colon++) {
        char *end;
        double percent = strtod(colon + 1, &end);

        if (end > colon + 1 && *end == '%')
            busy = known_or(busy, 0) + percent / 100;
    }
    return busy;
}

static void read_use(struct pbs_record *record, struct batch_job *job) {
    const char *place = record->values[PBS_PLACE];
    double span_s = job->ended_at - job->started_at;

    /* Such a job was never sampled, or started its processes where PBS could not see them. */
    if (job->cpu_s == 0 && (job->nodes > 1 || !(job->peak_bytes > 0)))
        job->cpu_s = job->peak_bytes = UNKNOWN;

    /* A job that goes on from a checkpoint keeps counting. */
    if (job->earlier_attempts > 0 && job->duration_s > span_s && span_s >= 0) {
        job->cpu_s *= span_s / job->duration_s;
        job->duration_s = span_s;
    }
    job->gpu_s = count_busy_gpus(record->values[PBS_USED_GPU_PERCENT]) * job->duration_s;
    if (place && strstr(place, "excl"))
        job->energy_j = plain_figure(record->values[PBS_USED_ENERGY]) * JOULES_PER_KWH;
}

static enum outcome stated_outcome(const struct pbs_record *record, double status) {
    static const enum outcome of_torque[] = {
        [-TORQUE_OVER_MEM] = OUTCOME_OOM,
        [-TORQUE_OVER_WALLTIME] = OUTCOME_TIMEOUT,
        [-TORQUE_OVER_CPUT] = OUTCOME_TIMEOUT,
    };
    static const enum outcome of_any[] = {
        [-EXEC_ABORTED_AT_INIT] = OUTCOME_CANCELLED,
        [-EXEC_CHECKPOINTED_AT_INIT] = OUTCOME_CANCELLED,
        [-EXEC_MIGRATED_AT_INIT] = OUTCOME_CANCELLED,
        [-PRO_RERUN] = OUTCOME_CANCELLED,
        [-PRO_CHECKPOINTED] = OUTCOME_CANCELLED,
        [-PRO_SISTER_FAILED] = OUTCOME_CANCELLED,
        [-PRO_HOOK_RERUN] = OUTCOME_CANCELLED,
        [-PRO_HOOK_DELETE] = OUTCOME_CANCELLED,
        [-PRO_SUPERIOR_FAILED] = OUTCOME_CANCELLED,
        [-PRO_OVER_VMEM] = OUTCOME_OOM,
        [-PRO_OVER_MEM] = OUTCOME_OOM,
        [-PRO_OVER_CPUT] = OUTCOME_TIMEOUT,
        [-PRO_OVER_WALLTIME] = OUTCOME_TIMEOUT,
    };
    enum outcome torques = outcome_by_code(of_torque, ELEMENTS(of_torque), -status);

    return is_torques(record) && torques != OUTCOME_UNSTATED
               ? torques
               : outcome_by_code(of_any, ELEMENTS(of_any), -status);
}

static bool is_signal(double status, int signal) {
    return status == SIGNAL_BASE + signal || status == SHELL_SIGNAL_BASE + signal;
}

/* Older releases kill at a limit just as qdel does, and Moab and Maui use qdel itself. A cgroup
 * sends SIGKILL. */
static enum outcome outcome_of(const struct pbs_record *record, const struct batch_job *job,
                               double status, bool was_deleted) {
    enum outcome stated = record->type == 'R' ? OUTCOME_CANCELLED : stated_outcome(record, status);

    if (stated != OUTCOME_UNSTATED)
        return stated;
    if ((status != 0 || was_deleted) && batch_job_reached_time_limit(job))
        return OUTCOME_TIMEOUT;
    if (is_signal(status, SIGTERM) && job->peak_bytes > job->requested_bytes && !was_deleted)
        return OUTCOME_OOM;
    if (was_deleted || status == SIGNAL_BASE + SIGTERM)
        return OUTCOME_CANCELLED;
    if (is_signal(status, SIGKILL) && batch_job_reached_memory_limit(job))
        return OUTCOME_OOM;
    return status == 0 ? OUTCOME_OK : OUTCOME_FAILED;
}

static int read_attempt(struct pbs_log *pbs, bool was_deleted, struct batch_job *job,
                        struct error *error) {
    struct pbs_record *record = &pbs->record;
    double status = pbs_number(record, PBS_EXIT_STATUS);

    pbs->id.length = 0;
    buffer_printf(&pbs->id, "%s:%s", is_torques(record) ? "torque" : "pbs", record->id);
    job->id = buffer_string(&pbs->id);
    placement_done(&pbs->placement);
    pbs_place(record, &pbs->placement);
    read_names(pbs, job);
    read_times(record, job);
    read_allocation(pbs, job);
    read_memory(pbs, job);
    read_use(record, job);
    job->outcome = outcome_of(record, job, status, was_deleted);
    job->has_last_figure = pbs_use_is_whole(record);

    int r = pbs_record_check(record, error);
    if (r < 0)
        return r;
    /* Torque's R record has no values. */
    if (record->type == 'R' && !record->values[PBS_END])
        job->started_at = UNKNOWN;
    else if (!known(status) || !known(job->ended_at))
        return error_set(error, -EINVAL, "it lacks %s, so it may have been cut short",
                         known(job->ended_at) ? "Exit_status" : "end");
    else if (!known(job->started_at) || status == EXEC_RETRY) {
        job->started_at = UNKNOWN;
        job->duration_s = 0;
        job->outcome = OUTCOME_FAILED;
    }
    return BATCH_JOB_ENDED;
}

static int read_record(void *context, struct batch_log *log, struct batch_job *job,
                       struct error *error) {
    struct pbs_log *pbs = context;
    const struct pbs_record *record = &pbs->record;
    struct intmap *deleted = &log->import->carryover->deleted;

    int r = pbs_record_parse(&pbs->record, source_peek(&log->import->source, 0)->text, error);
    /* An array's own records only sum up those of its tasks. */
    if (r < 0 || !strchr("DQSER", record->type) || strstr(record->id, "[]"))
        return r;

    uint64_t key = hash_of_string(record->id);
    bool was_deleted = intmap_get(deleted, key) > 0;
    if (record->type == 'D')
        intmap_put(deleted, key, 1);
    else if (was_deleted)
        intmap_remove(deleted, key);
    return strchr("ER", record->type) ? read_attempt(pbs, was_deleted, job, error) : 0;
}

/* A table with semicolons can start alike, so it takes a key, the hourly count of licences, or an
 * event that has no keys: a job's abort, checkpoint, deletion, rerun or restart. */
bool pbs_is_record(const char *line) {
    int id = 0, start = 0;
    char type;

    if (sscanf(line, " %*[0-9/.-] %*[0-9:.];%c;%n%*[^; ];%n", &type, &id, &start) < 1 ||
        start == 0 || !isalpha((unsigned char)type))
        return false;

    const char *text = line + start;
    return text[strcspn(text, "=; ")] == '=' || strstr(line, ";L;license;") ||
           (strchr("ACDRT", type) && isdigit((unsigned char)line[id]) && !strchr(text, ';') &&
            !isdigit((unsigned char)*text));
}

int read_pbs(struct import_file *import, struct error *error) {
    CLEANUP(pbs_log_done) struct pbs_log pbs = {0};

    return batch_log_read(import, read_record, &pbs, error);
}
