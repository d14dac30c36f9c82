/* LSF's lsb.acct: a JOB_FINISH record for each attempt of a job or of an element of an array. */
#include <ctype.h>
#include <signal.h>
#include <stdio.h>

#include "client/profctl/import/batch-job.h"
#include "client/profctl/import/lsf-record.h"
#include "client/support/human/format.h"
#include "client/support/output.h"

#define STATUS_DONE 0x40
/* A job that used this many times what it seems to have reserved shows that the site means another
 * unit or scope. */
#define IMPLAUSIBLE_EXCESS 2

/* Values of exitInfo, from lsbatch.h. */
enum {
    TERM_PREEMPT = 1,
    TERM_WINDOW = 2,
    TERM_LOAD = 3,
    TERM_OTHER = 4,
    TERM_RUNLIMIT = 5,
    TERM_DEADLINE = 6,
    TERM_FORCE_OWNER = 8,
    TERM_FORCE_ADMIN = 9,
    TERM_REQUEUE_OWNER = 10,
    TERM_REQUEUE_ADMIN = 11,
    TERM_CPULIMIT = 12,
    TERM_CHKPNT = 13,
    TERM_OWNER = 14,
    TERM_ADMIN = 15,
    TERM_MEMLIMIT = 16,
    TERM_ZOMBIE = 19,
    TERM_SWAP = 20,
    TERM_BUCKET_KILL = 23,
};

static const enum outcome outcomes[] = {
    [TERM_RUNLIMIT] = OUTCOME_TIMEOUT,
    [TERM_DEADLINE] = OUTCOME_TIMEOUT,
    [TERM_CPULIMIT] = OUTCOME_TIMEOUT,
    [TERM_MEMLIMIT] = OUTCOME_OOM,
    [TERM_SWAP] = OUTCOME_OOM,
    [TERM_PREEMPT] = OUTCOME_CANCELLED,
    [TERM_WINDOW] = OUTCOME_CANCELLED,
    [TERM_LOAD] = OUTCOME_CANCELLED,
    [TERM_OTHER] = OUTCOME_CANCELLED,
    [TERM_FORCE_OWNER] = OUTCOME_CANCELLED,
    [TERM_FORCE_ADMIN] = OUTCOME_CANCELLED,
    [TERM_REQUEUE_OWNER] = OUTCOME_CANCELLED,
    [TERM_REQUEUE_ADMIN] = OUTCOME_CANCELLED,
    [TERM_CHKPNT] = OUTCOME_CANCELLED,
    [TERM_OWNER] = OUTCOME_CANCELLED,
    [TERM_ADMIN] = OUTCOME_CANCELLED,
    [TERM_ZOMBIE] = OUTCOME_CANCELLED,
    [TERM_BUCKET_KILL] = OUTCOME_CANCELLED,
};

struct lsf_log {
    struct lsf_manner site; /* how it means a plain amount of memory */
    struct cells cells;
    struct lsf_record record;
    struct buffer id, name;
    size_t implausible_requests;
    bool has_submissions, has_endings;
};

static void lsf_log_done(struct lsf_log *lsf) {
    cells_done(&lsf->cells);
    lsf_record_done(&lsf->record);
    buffer_done(&lsf->id);
    buffer_done(&lsf->name);
}

/* LSF calls a job without a name by its command, of which the program is what recurs. A script
 * comes as one line, and names nothing: it may well start with cd or module. */
static void append_program(struct buffer *name, const char *command) {
    bool is_script = strchr(command, ';') || strstr(command, "&&");
    size_t length = is_script ? 0 : strcspn(command, " \t");
    const char *slash = memrchr(command, '/', length);
    const char *program = slash ? slash + 1 : command;

    buffer_append(name, program, length - (size_t)(program - command));
}

static void read_names(struct lsf_log *lsf, struct batch_job *job) {
    struct lsf_record *record = &lsf->record;

    lsf->id.length = lsf->name.length = 0;
    buffer_printf(&lsf->id, "lsf:%.0f", record->job_id);
    if (record->index > 0)
        buffer_printf(&lsf->id, "[%.0f]", record->index);
    if (!*record->name)
        append_program(&lsf->name, record->command);
    else
        buffer_append(&lsf->name, record->name,
                      strcspn(record->name, record->index > 0 ? "[" : ""));

    job->id = buffer_string(&lsf->id);
    job->name = buffer_string(&lsf->name);
    job->node = buffer_string(&record->slots.first_host);
    job->user = record->user;
    job->queue = record->queue;
    job->account = record->project;
    job->work_dir = record->cwd;
    job->script = record->command;
}

static void read_times(const struct lsf_record *record, struct batch_job *job) {
    double span_s = record->event_time - record->start_time;

    job->submitted_at = if_positive(record->submit_time);
    job->started_at = if_positive(record->start_time);
    job->ended_at = record->event_time;
    job->duration_s = known(job->started_at) ? fmin(if_positive(record->run_s), span_s) : 0;
    job->requested_s = if_positive(record->run_limit_s);
}

static const char *requirement_of(const struct lsf_record *record) {
    return record->effective_requirement ? record->effective_requirement : record->requirement;
}

static void read_allocation(const struct lsf_record *record, struct batch_job *job) {
    struct lsf_amount gpus = lsf_reserved(requirement_of(record), "ngpus*");

    job->cores = known_or(if_positive(record->slots.total.cores), record->processors);
    job->nodes = (double)record->slots.count;
    job->gpus = known_or(ceil(lsf_amount_in_all(gpus, &record->slots)),
                         record->effective_requirement ? 0 : UNKNOWN);
    job->cpu_s = record->cpu_s;
}

/* maxRMem is the sum over all hosts. A job that ended before the first sample has none. */
static double peak_on_fullest_host(const struct lsf_record *record, const struct batch_job *job) {
    const struct placement *slots = &record->slots, *memory = &record->memory;
    double used_bytes = 1024 * record->peak_kib, share = placement_fullest_share(slots);

    if (used_bytes <= 0)
        return 1024 * record->largest_process_kib;
    if (memory->count == slots->count)
        return used_bytes * fmax(share, memory->most.bytes / memory->total.bytes);
    return batch_job_peak_of_sum(job, slots, used_bytes, share);
}

static void read_memory(struct lsf_log *lsf, struct batch_job *job) {
    const struct lsf_record *record = &lsf->record;
    struct lsf_amount memory = lsf_reserved(requirement_of(record), "mem");
    struct lsf_manner *manner = &memory.manner;
    bool is_guessed = lsf->site.unit_bytes == 0 && lsf->site.scope == LSF_SCOPE_UNSTATED &&
                      (manner->unit_bytes == 0 || manner->scope == LSF_SCOPE_UNSTATED);

    if (manner->scope == LSF_SCOPE_UNSTATED)
        manner->scope = lsf->site.scope;
    memory.number *=
        known_or(if_positive(manner->unit_bytes), known_or(if_positive(lsf->site.unit_bytes), MIB));
    job->requested_bytes = lsf_amount_on_fullest_host(memory, &record->slots);
    job->peak_bytes = peak_on_fullest_host(record, job);

    if (is_guessed && job->peak_bytes > IMPLAUSIBLE_EXCESS * job->requested_bytes) {
        job->requested_bytes = UNKNOWN;
        lsf->implausible_requests++;
    }
}

/* exitStatus is as wait(2) gives it. */
static bool ended_by(const struct lsf_record *record, int signal) {
    return record->exit_status == signal ||
           record->exit_status == 256 * (SHELL_SIGNAL_BASE + signal);
}

static enum outcome outcome_of(const struct lsf_record *record, const struct batch_job *job) {
    enum outcome stated = outcome_by_code(outcomes, ELEMENTS(outcomes), record->exit_info);

    if (stated != OUTCOME_UNSTATED)
        return stated;
    if (fmod(record->status, 2 * STATUS_DONE) >= STATUS_DONE && known(job->started_at))
        return OUTCOME_OK;
    if (batch_job_reached_time_limit(job))
        return OUTCOME_TIMEOUT;
    return ended_by(record, SIGKILL) && batch_job_reached_memory_limit(job) ? OUTCOME_OOM
                                                                            : OUTCOME_FAILED;
}

static int read_record(void *context, struct batch_log *log, struct batch_job *job,
                       struct error *error) {
    struct lsf_log *lsf = context;

    if (!lsf_is_record(source_peek(&log->import->source, 0)->text))
        return error_set(error, -EINVAL, "it does not start with \"TYPE\" \"VERSION\" TIME");

    int r = cells_read(&lsf->cells, &log->import->source, 0, ' ', error);
    if (r < 0)
        return r;
    log->lines = lsf->cells.lines;
    lsf->has_submissions |= strcmp(cells_at(&lsf->cells, 0), "JOB_NEW") == 0;
    if (strcmp(cells_at(&lsf->cells, 0), "JOB_FINISH") != 0)
        return 0;

    lsf->has_endings = true;
    lsf_record_done(&lsf->record);
    r = lsf_record_parse(&lsf->record, &lsf->cells, error);
    if (r < 0)
        return r;

    read_names(lsf, job);
    read_times(&lsf->record, job);
    read_allocation(&lsf->record, job);
    read_memory(lsf, job);
    job->outcome = outcome_of(&lsf->record, job);
    job->has_last_figure = lsf->record.has_last_figure;
    return BATCH_JOB_ENDED;
}

bool lsf_is_record(const char *line) {
    char head[64], digit;

    /* sscanf() would measure the whole line. */
    snprintf(head, sizeof head, "%.*s", (int)sizeof head - 1, line);
    return sscanf(head, "\"%*[A-Z_0-9]\" \"%*[0-9.]\" %c", &digit) == 1 &&
           isdigit((unsigned char)digit);
}

int read_lsf(struct import_file *import, struct error *error) {
    CLEANUP(lsf_log_done) struct lsf_log lsf = {import->settings->lsf_memory};

    int r = batch_log_read(import, read_record, &lsf, error);
    if (lsf.has_submissions && !lsf.has_endings)
        complain("%s: these are LSF's events; the jobs that have ended are in lsb.acct",
                 import->path);
    if (lsf.implausible_requests > 0)
        complain("%s: left out the memory request of %s that used over twice as much; if plain "
                 "amounts are not MB for each host, give --lsf-memory, as in GB/task",
                 import->path, format_count((double)lsf.implausible_requests, "job").text);
    return r;
}
