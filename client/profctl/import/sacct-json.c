/* What `sacct --json` prints: one object, often on one line, with all the jobs in it. Several may
 * follow each other, and jq may have taken the jobs out of them. Only one job is held at a time. */
#include <stdio.h>

#include "client/profctl/import/json-stream.h"
#include "client/profctl/import/sacct-json-cells.h"
#include "client/profctl/import/sacct-listing.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

struct reader {
    struct json_stream stream;
    struct sacct_listing listing;
    struct sacct_row row;
    size_t jobs, jobs_without_user;
};

/* A job's steps come before some of what they need, so they wait here. */
struct pending_job {
    size_t line;
    json_t *members;
    struct buffer steps;
    bool is_faulty;
    struct error first_fault;
};

static void reader_done(struct reader *reader) {
    json_stream_done(&reader->stream);
    sacct_listing_done(&reader->listing);
}

static void pending_job_done(struct pending_job *job) {
    json_decref(job->members);
    buffer_done(&job->steps);
}

/* NULL if it is bad, and then so is the job. */
static json_t *read_value(struct json_stream *stream, struct pending_job *job) {
    json_t *value = NULL;
    struct error fault;

    if (json_stream_read(stream, &value, &fault) < 0 && !job->is_faulty) {
        job->is_faulty = true;
        job->first_fault = fault;
    }
    return value;
}

static void read_member(struct json_stream *stream, const char *key, struct pending_job *job) {
    if (sacct_json_uses(key)) {
        CLEANUP(freep) char *name = xstrdup(key);

        json_object_set_new(job->members, name, read_value(stream, job));
    } else if (strcmp(key, "steps") == 0 && json_stream_enter(stream, '['))
        while (json_stream_next_item(stream)) {
            json_auto_t *step = read_value(stream, job);

            sacct_json_pack_step(step, &job->steps);
        }
    else
        json_stream_pass(stream);
}

static int take_steps(struct reader *reader, const char *job_id, const struct pending_job *job,
                      struct error *error) {
    CLEANUP(buffer_done) struct buffer id = {0};
    int r = 0;

    for (size_t at = 0; r == 0 && at < job->steps.length;) {
        at = (size_t)(sacct_json_unpack(job->steps.data + at, &reader->row) - job->steps.data);
        id.length = 0;
        buffer_printf(&id, "%s.%s", job_id, reader->row.cells[SACCT_ID_RAW]);
        reader->row.cells[SACCT_ID_RAW] = buffer_string(&id);
        r = sacct_listing_take_row(&reader->listing, job->line, error);
    }
    return r;
}

static int check_job(struct reader *reader, const struct pending_job *job, struct error *error) {
    const bool *has = reader->row.has;

    if (job->is_faulty)
        return error_set(error, -EINVAL, "%s", job->first_fault.message);
    if (!has[SACCT_ID_RAW] || (!has[SACCT_ELAPSED_RAW] && !has[SACCT_END]))
        return error_set(error, -EINVAL, "it lacks %s, which the JSON of sacct has",
                         has[SACCT_ID_RAW] ? "time.elapsed" : "job_id");
    return sacct_listing_take_columns(&reader->listing, error);
}

/* Fails only if the reading has to stop. */
static int take_job(struct reader *reader, const struct pending_job *job, struct error *error) {
    CLEANUP(buffer_done) struct buffer packed = {0};

    sacct_json_pack_job(job->members, &packed);
    sacct_json_unpack(packed.data, &reader->row);

    const char *id = reader->row.cells[SACCT_ID_RAW];
    if (check_job(reader, job, error) < 0) {
        if (*id)
            error_prepend(error, "job %s: ", id);
        import_reject(reader->listing.import, job->line, error);
        return 0;
    }
    if (reader->jobs++ == 0)
        sacct_listing_warn_of_gaps(&reader->listing);
    reader->jobs_without_user += !*reader->row.cells[SACCT_USER];

    int r = sacct_listing_take_row(&reader->listing, job->line, error);
    if (r == 0)
        r = take_steps(reader, id, job, error);
    return r < 0 ? r : sacct_listing_end_job(&reader->listing, error);
}

static struct pending_job begin_job(const struct json_stream *stream) {
    return (struct pending_job){stream->lines_passed + 1, must(json_object())};
}

static int read_job(struct reader *reader, struct error *error) {
    struct json_stream *stream = &reader->stream;
    bool is_object = json_stream_enter(stream, '{');
    CLEANUP(pending_job_done) struct pending_job job = begin_job(stream);

    if (!is_object)
        json_stream_pass(stream);
    for (const char *key; is_object && (key = json_stream_next_key(stream));)
        read_member(stream, key, &job);
    return stream->is_broken ? 0 : take_job(reader, &job, error);
}

static int read_jobs(struct reader *reader, struct error *error) {
    int r = 0;

    while (r == 0 && json_stream_next_item(&reader->stream))
        r = read_job(reader, error);
    return r;
}

static void read_errors(struct json_stream *stream, struct buffer *first) {
    json_auto_t *errors = NULL;

    if (json_stream_read(stream, &errors, &(struct error){0}) < 0 || json_array_size(errors) == 0)
        return;

    const json_t *item = json_array_get(errors, 0);
    buffer_printf(first, "%.200s (%.200s)", json_word(item, "description"),
                  json_word(item, "error"));
}

/* An object at the top is the whole of an output, or one job. */
static int read_output(struct reader *reader, struct error *error) {
    struct json_stream *stream = &reader->stream;
    CLEANUP(pending_job_done) struct pending_job job = begin_job(stream);
    CLEANUP(buffer_done) struct buffer sacct_error = {0};
    bool has_jobs = false;
    int r = 0;

    for (const char *key; r == 0 && (key = json_stream_next_key(stream));)
        if (strcmp(key, "jobs") == 0 && json_stream_enter(stream, '[')) {
            has_jobs = true;
            r = read_jobs(reader, error);
        } else if (strcmp(key, "errors") == 0)
            read_errors(stream, &sacct_error);
        else
            read_member(stream, key, &job);

    if (r < 0 || stream->is_broken)
        return r;
    if (sacct_error.length > 0)
        return error_set(error, -EINVAL, "sacct failed, so jobs may be missing: %s",
                         buffer_string(&sacct_error));
    if (json_member(job.members, "job_id"))
        return take_job(reader, &job, error);
    return has_jobs ? 0 : error_set(error, -EINVAL, "this JSON of Slurm's has no list of jobs");
}

/* A prompt or a warning may stand between outputs. JSON's own marks there show damage. */
static int read_next(struct reader *reader, struct error *error) {
    struct json_stream *stream = &reader->stream;

    if (json_stream_enter(stream, '{'))
        return read_output(reader, error);
    if (strchr("\",:]}", json_stream_peek(stream)))
        stream->is_broken = true;
    else if (json_stream_enter(stream, '[') && json_stream_peek(stream) == '{')
        return read_jobs(reader, error);
    else
        json_stream_skip_line(stream);
    return 0;
}

/* Where the first line that opens an object or an array does so, or else at the NUL. */
static size_t find_start(const char *head) {
    const char *line = head + text_bom_length(head);

    for (size_t i = 0; i < MAX_LINES_OF_PREAMBLE && *line; i++) {
        line += strspn(line, " \t\n");
        /* A prompt may start with a bracket too. */
        if (*line == '{' || (*line == '[' && line[1 + strspn(line + 1, " \t\n")] == '{'))
            return (size_t)(line - head);
        line = strchrnul(line, '\n');
    }
    return strlen(head);
}

static char *copy_head(struct source *source) {
    struct span head = source_peek_bytes(source);

    return must(strndup(head.bytes, head.length));
}

bool sacct_json_recognise(struct source *source) {
    CLEANUP(freep) char *head = copy_head(source);
    const char *json = head + find_start(head);
    char key[16], bracket[2];

    if (strstr(json, "\"duration_s\""))
        return false;
    if (strstr(json, "\"job_id\"") && strstr(json, "\"derived_exit_code\""))
        return true;
    return sscanf(json, "{ \"%15[a-z]\" : %1[[{]", key, bracket) == 2 &&
           (strcmp(key, "jobs") == 0 ||
            ((strcmp(key, "meta") == 0 || strcmp(key, "errors") == 0 ||
              strcmp(key, "warnings") == 0) &&
             (strstr(json, "\"jobs\"") || strcasestr(json, "\"slurm\""))));
}

static void warn_of_losses(const struct reader *reader) {
    const struct import_file *import = reader->listing.import;

    sacct_listing_warn_of_losses(&reader->listing);
    if (reader->jobs_without_user > 0 &&
        !json_member(import->settings->mapping.constants[RECORD_RUN], "user"))
        complain("%s: the user of %s is unknown; give --set user=NAME, or use the output of "
                 "sacct -P",
                 import->path, format_count((double)reader->jobs_without_user, "job").text);
}

int read_sacct_json(struct import_file *import, struct error *error) {
    CLEANUP(reader_done) struct reader reader = {{&import->source}};
    CLEANUP(freep) char *head = copy_head(&import->source);
    struct json_stream *stream = &reader.stream;

    import->spelling = SPELLING_OF_COMMAND_LINE;
    json_stream_skip(stream, find_start(head));
    int r = sacct_listing_init(&reader.listing, import, &reader.row, error);
    while (r == 0 && json_stream_peek(stream) != EOF)
        r = read_next(&reader, error);

    warn_of_losses(&reader);
    if (r == 0 && stream->is_broken)
        return error_set(error, -EINVAL,
                         "line %zu: the JSON is damaged or cut short, so later jobs are not read",
                         stream->lines_passed + 1);
    return r;
}
