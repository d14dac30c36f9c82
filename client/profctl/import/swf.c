/* Logs in the Standard Workload Format of the Parallel Workloads Archive.
 *
 * A job that was swapped out has a line for each part, with or without a line for the whole. The
 * parts are therefore added up on the side, and count only if the whole never shows. */
#include <assert.h>
#include <ctype.h>
#include <stdlib.h>

#include "client/profctl/import/swf-job.h"
#include "common/base/alloc.h"

struct split_job {
    struct swf_log log;
    union swf_job job;
    size_t line; /* of the first part */
    size_t parts;
};

struct workload {
    struct import_file *import;
    struct swf_log log;
    bool has_had_comment;
    int fields;              /* of the first job */
    struct intmap whole;     /* the keys of the jobs that have a line for the whole */
    struct intmap positions; /* in `split`, from 1, by key */
    struct split_job *split;
    size_t n_split, capacity;
};

static void workload_done(struct workload *workload) {
    intmap_done(&workload->whole);
    intmap_done(&workload->positions);
    free(workload->split);
}

/* The text after the semicolon, or NULL. */
static const char *comment_in(const struct line *line) {
    const char *start = line->text ? line->text + strspn(line->text, " \t") : "";

    return *start == ';' ? start + 1 : NULL;
}

/* A table of numbers has its header first, so only after a comment may a line be passed over. */
bool swf_recognise(struct source *source) {
    size_t tries = 0, allowed = 1;
    struct error ignored;
    union swf_job job;

    for (size_t ahead = 0; tries < TELLING_LINES && source_is_in_head(source, ahead); ahead++) {
        const struct line *line = source_peek(source, ahead);
        const char *comment = comment_in(line);

        if (comment && swf_log_note(&SWF_LOG_INIT, comment))
            return true;
        if (comment && strchr(comment, ':'))
            allowed = TELLING_LINES;
        if (comment || line_is_blank(line))
            continue;
        if (tries++ < allowed && line->text && swf_job_parse(line->text, &job, &ignored) > 0)
            return true;
    }
    return false;
}

static int emit(struct import_file *import, const struct swf_log *log, const union swf_job *job,
                size_t line, struct error *error) {
    json_auto_t *record = must(json_object());
    struct row row = ROW(RECORD_RUN, record, line);

    if (!(job->run_s > 0)) {
        import_pass_over(import, line, "the job has no run time");
        return 0;
    }
    swf_job_to_row(log, job, import->settings->ignores_swf_failures, &row);
    return import_emit(import, &row, error);
}

/* A later part's wait is the time since the one before. */
static void add_part(struct workload *workload, uint64_t key, const union swf_job *part,
                     size_t line) {
    uint64_t position = intmap_get(&workload->positions, key);

    if (position == 0) {
        workload->split = xgrow(workload->split, &workload->capacity, workload->n_split + 1,
                                sizeof *workload->split);
        workload->split[workload->n_split++] = (struct split_job){workload->log, *part, line, 1};
        intmap_put(&workload->positions, key, workload->n_split);
        return;
    }

    assert(workload->split);
    union swf_job *job = &workload->split[position - 1].job;
    workload->split[position - 1].parts++;
    job->wait_s = known_or(job->wait_s, 0) + known_or(part->wait_s, 0);
    job->run_s += part->run_s;
    job->cpu_s += part->cpu_s;
    job->memory_kib = fmax(job->memory_kib, part->memory_kib);
    job->status = fmax(job->status, part->status);
}

static int finish_split_job(const struct workload *workload, const struct split_job *split,
                            struct error *error) {
    uint64_t key = hash_fold(swf_job_key(&split->log, &split->job));
    bool has_whole = intmap_get(&workload->whole, key) != 0;

    if (!has_whole && split->job.status != SWF_PART_CONTINUED)
        return emit(workload->import, &split->log, &split->job, split->line, error);

    for (size_t i = 0; i < split->parts; i++)
        import_pass_over(workload->import, split->line,
                         has_whole ? "a part of a job that also has a line for the whole"
                                   : "a part of a job whose last part is missing");
    return 0;
}

static int parse_job(struct workload *workload, const struct line *line, union swf_job *job,
                     struct error *error) {
    int r = line_check(line, error);
    int fields = r < 0 ? r : swf_job_parse(line->text, job, error);
    if (fields < 0)
        return fields;

    /* Some logs add fields to every job. Elsewhere, a line that broke off has run into the next. */
    if (workload->fields == 0)
        workload->fields = fields;
    if (fields > workload->fields)
        return error_set(error, -EINVAL, "the first job has %d fields, and this line has %d",
                         workload->fields, fields);
    return 0;
}

/* Text above the header. What starts like a job is reported instead. */
static bool is_title(const struct workload *workload, const struct line *line) {
    return !workload->has_had_comment && workload->fields == 0 && line->text &&
           !isdigit((unsigned char)line->text[strspn(line->text, " \t")]);
}

static int take_line(struct workload *workload, const struct line *line, struct error *error) {
    const char *comment = comment_in(line);
    union swf_job job = {0};

    if (comment) {
        swf_log_note(&workload->log, comment);
        workload->has_had_comment = true;
    }
    if (comment || line_is_blank(line) || is_title(workload, line))
        return 0;
    if (parse_job(workload, line, &job, error) < 0) {
        import_reject(workload->import, line->number, error);
        return 0;
    }

    uint64_t key = hash_fold(swf_job_key(&workload->log, &job));
    if (job.status >= SWF_PART_CONTINUED && job.status <= SWF_LAST_PART_FAILED) {
        add_part(workload, key, &job, line->number);
        return 0;
    }
    intmap_put(&workload->whole, key, 1);
    return emit(workload->import, &workload->log, &job, line->number, error);
}

int read_swf(struct import_file *import, struct error *error) {
    CLEANUP(workload_done) struct workload workload = {import, SWF_LOG_INIT};
    struct source *source = &import->source;
    int r = 0;

    for (const struct line *line; r == 0 && (line = source_peek(source, 0)); source_skip(source, 1))
        r = take_line(&workload, line, error);
    for (size_t i = 0; r == 0 && i < workload.n_split; i++)
        r = finish_split_job(&workload, &workload.split[i], error);
    return r;
}
