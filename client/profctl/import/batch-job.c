#include "client/profctl/import/batch-job.h"

#include <stdlib.h>

#include "client/profctl/import/derived.h"
#include "client/support/slurm/site.h"
#include "client/support/slurm/task-name.h"
#include "client/support/submission.h"
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/wire/records.h"

/* The start and the end are each cut to a whole second. */
#define CLOCK_STEP_S 1
/* A cgroup kills at its limit, but the last sample before that may lie a little below. */
#define NEARLY_FULL 0.95
/* A host's processes can be measured at a little more than its cores. */
#define CPU_TIME_MARGIN 1.05

struct batch_job batch_job_unknown(void) {
    struct batch_job job = {0};

    job.earlier_attempts = job.submitted_at = job.started_at = job.ended_at = UNKNOWN;
    job.duration_s = job.cores = job.nodes = job.gpus = job.requested_s = UNKNOWN;
    job.requested_bytes = job.peak_bytes = job.cpu_s = job.gpu_s = job.energy_j = UNKNOWN;
    return job;
}

bool batch_job_reached_time_limit(const struct batch_job *job) {
    return job->duration_s + CLOCK_STEP_S >= job->requested_s;
}

bool batch_job_reached_memory_limit(const struct batch_job *job) {
    return job->peak_bytes >= NEARLY_FULL * job->requested_bytes;
}

/* A scheduler sees only the first host of an MPI job that starts its ranks through ssh, and a
 * program without MPI runs only there. A limit from a share would kill either. */
double batch_job_peak_of_sum(const struct batch_job *job, const struct placement *placement,
                             double used_bytes, double share) {
    double first_cores = placement->count > 0 ? placement->hosts[0].cores : job->cores * share;
    bool fits_first_host = job->cpu_s <= CPU_TIME_MARGIN * first_cores * job->duration_s &&
                           !(used_bytes > job->requested_bytes);

    return fits_first_host ? used_bytes : share * used_bytes;
}

static const char *or_empty(const char *text) {
    return text ? text : "";
}

static void offer_name(json_t *record, const char *field, const char *text) {
    if (text && *text && text_is_utf8(text))
        json_put_text(record, field, text);
}

static void put_names(const struct batch_log *log, const struct batch_job *job, json_t *record) {
    CLEANUP(freep) char *rule = job_rule(or_empty(job->name), "");
    const char *labels[N_JOB_LABELS] = {
        [LABEL_USER] = or_empty(job->user),
        [LABEL_NAME] = or_empty(job->name),
        [LABEL_COMMENT] = "",
        [LABEL_ACCOUNT] = or_empty(job->account),
        [LABEL_PARTITION] = or_empty(job->queue),
        [LABEL_RULE] = rule,
    };
    CLEANUP(freep) char *task = template_fill(log->pattern, labels);

    offer_name(record, "task", task);
    offer_name(record, "user", job->user);
    offer_name(record, "node", job->node);
    submission_offer_text(record, "account", job->account);
    submission_offer_text(record, "partition", job->queue);
    submission_offer_text(record, "work_dir", job->work_dir);
}

/* The start tells a job's attempts apart, and jobs whose number came round again. So an id does not
 * depend on which other files are read. */
static void put_identity(const struct batch_job *job, json_t *record) {
    CLEANUP(buffer_done) struct buffer id = {0};

    text_escape(&id, job->id);
    buffer_printf(&id, "@%.0f", floor(job->started_at));
    json_put_text(record, "id", buffer_string(&id));
    json_put_text(record, "recorded_by", "scheduler");

    if (job->script && *job->script) {
        struct hash hash = HASH_INIT;
        char hex[HASH_HEX_SIZE];

        hash_add_string(&hash, job->script);
        hash_to_hex(hash, hex);
        json_put_text(record, "script_hash", hex);
    }
}

static void put_figures(const struct batch_job *job, json_t *record) {
    record_offer_figure(record, "duration_s",
                        job->duration_s == 0 ? UNDER_A_SECOND_S : job->duration_s);
    record_offer_figure(record, "submitted_at", job->submitted_at);
    record_offer_figure(record, "ended_at", job->ended_at);
    record_offer_figure(record, "cores", if_positive(job->cores));
    record_offer_figure(record, "node_count", if_positive(job->nodes));
    record_offer_figure(record, "gpus", job->gpus);
    record_offer_figure(record, "requested_s", sacct_real_limit_s(job->requested_s));
    record_offer_figure(record, "requested_bytes", if_positive(round(job->requested_bytes)));
    record_offer_figure(record, "peak_memory_bytes", if_positive(round(job->peak_bytes)));
    record_offer_figure(record, "cpu_s", to_the_millisecond(job->cpu_s));
    record_offer_figure(record, "gpu_s", to_the_millisecond(job->gpu_s));
    record_offer_figure(record, "energy_j", if_positive(job->energy_j));
}

/* As with Slurm's jobs, a later attempt waits from the end of the one before, and its time is not
 * the whole job's if that one did much of the work. */
static void allow_for_reruns(struct reruns *reruns, struct batch_job *job) {
    struct earlier_attempts earlier =
        reruns_look_up(reruns, job->id, job->submitted_at, job->started_at);

    if (job->outcome != OUTCOME_OK)
        reruns_add(reruns, job->id, job->started_at,
                   (struct earlier_attempts){earlier.count + 1, earlier.spent_s + job->duration_s,
                                             fmax(earlier.ended_at, job->ended_at)});
    else if (job->earlier_attempts > earlier.count ||
             !attempts_are_negligible(earlier.spent_s, job->duration_s))
        job->outcome = OUTCOME_CANCELLED;
    job->submitted_at = fmax(job->submitted_at, earlier.ended_at);
}

static int take_job(struct batch_log *log, struct batch_job *job, struct error *error) {
    allow_for_reruns(&log->import->carryover->reruns, job);
    if (!known(job->started_at)) {
        import_pass_over(log->import, log->line,
                         known(job->duration_s) ? "the job never started"
                                                : "the log has no times for the attempt");
        return 0;
    }
    if (job->duration_s < 0) {
        error_format(error, "it ends %g s before it starts", -job->duration_s);
        import_reject(log->import, log->line, error);
        return 0;
    }

    json_auto_t *record = must(json_object());
    struct row row = ROW(RECORD_RUN, record, log->line);

    put_names(log, job, record);
    put_identity(job, record);
    put_figures(job, record);
    json_put_text(record, "outcome", outcome_names[job->outcome]);
    row.decided_at = known_or(job->submitted_at, job->started_at);
    row.queueing = (struct queueing){
        .has_own_wait = true, .wait_s = clamp(job->started_at - job->submitted_at, 0, INFINITY)};
    return import_emit(log->import, &row, error);
}

int batch_log_read(struct import_file *import, batch_record_reader *read_record, void *context,
                   struct error *error) {
    struct batch_log log = {import};

    int r = site_template(import->settings->task_template, &log.pattern, error);
    for (const struct line *line; r == 0 && (line = source_peek(&import->source, 0));
         source_skip(&import->source, log.lines)) {
        struct batch_job job = batch_job_unknown();

        log.line = line->number;
        log.lines = 1;
        int found = line_check(line, error);
        if (found == 0 && !line_is_blank(line) && *line->text != '#')
            found = read_record(context, &log, &job, error);
        /* A figure that lost its last digits would stay, since the whole record has the same id. */
        if (found == BATCH_JOB_ENDED && !job.has_last_figure &&
            source_breaks_off_after(&import->source, log.lines))
            found = error_set(error, -EINVAL,
                              "the file ends inside it; if it is whole, end it with a line break");

        if (found < 0)
            import_reject(import, log.line, error);
        else if (found == BATCH_JOB_ENDED)
            r = take_job(&log, &job, error);
    }
    free(log.pattern);
    return r;
}
