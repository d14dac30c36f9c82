#include "client/profctl/import/swf-job.h"

#include <stdlib.h>
#include <strings.h>

#include "client/profctl/import/derived.h"

#define BLANKS " \t"
/* Some logs write "no limit" as a huge one. */
#define LONGEST_REQUEST_S (365 * 86400)
/* Whole numbers stay exact up to here, and products of two stay finite. */
#define LARGEST_FIGURE 1e15

static const char *const field_names[SWF_FIELDS] = {
    "job number",
    "submit time",
    "wait time",
    "run time",
    "allocated processors",
    "CPU time",
    "used memory",
    "requested processors",
    "requested time",
    "requested memory",
    "status",
    "user",
    "group",
    "executable",
    "queue",
    "partition",
    "preceding job",
    "think time",
};

/* The text after "Label:", or NULL if the comment has another. */
static const char *labelled(const char *comment, const char *label) {
    comment += strspn(comment, BLANKS);
    if (strncasecmp(comment, label, strlen(label)) != 0)
        return NULL;

    comment += strlen(label);
    comment += strspn(comment, BLANKS);
    return *comment == ':' ? comment + 1 : NULL;
}

static bool note_figure(const char *text, double *figure) {
    if (!text)
        return false;

    double value = strtod(text, NULL);
    *figure = value > 0 && value <= LARGEST_FIGURE ? value : UNKNOWN;
    return true;
}

bool swf_log_note(struct swf_log *log, const char *comment) {
    return note_figure(labelled(comment, "UnixStartTime"), &log->start_time) ||
           note_figure(labelled(comment, "MaxNodes"), &log->max_nodes) ||
           note_figure(labelled(comment, "MaxProcs"), &log->max_processors);
}

struct hash swf_job_key(const struct swf_log *log, const union swf_job *job) {
    struct hash hash = HASH_INIT;

    hash_add_number(&hash, known_or(log->start_time, -1));
    hash_add_number(&hash, known_or(job->number, -1));
    return hash;
}

int swf_job_parse(const char *text, union swf_job *job, struct error *error) {
    for (size_t i = 0; i < SWF_FIELDS; i++) {
        text += strspn(text, BLANKS);

        size_t length = strcspn(text, BLANKS ";");
        if (length == 0)
            return error_set(error, -EINVAL, "a job has %d fields, and this line has %zu",
                             SWF_FIELDS, i);

        char *end;
        double value = strtod(text, &end);
        if (end != text + length || strspn(text, "0123456789+-.eE") != length ||
            fabs(value) > LARGEST_FIGURE)
            return error_set(error, -EINVAL, "field %zu (%s), \"%.*s\", is not a number up to %g",
                             i + 1, field_names[i], (int)min_size(length, 60), text,
                             LARGEST_FIGURE);
        job->all[i] = value < 0 ? UNKNOWN : fabs(value);
        text = end;
    }
    if (known(job->status) && (job->status > SWF_CANCELLED || job->status != floor(job->status)))
        return error_set(error, -EINVAL, "status must be from -1 to %d, got %g", SWF_CANCELLED,
                         job->status);

    int fields = SWF_FIELDS;
    for (size_t length; (length = strcspn(text += strspn(text, BLANKS), BLANKS ";")) > 0; fields++)
        text += length;
    return fields;
}

/* Logs write 0 as well as -1 for what they did not measure. */
static double positive(double value) {
    return value > 0 ? value : UNKNOWN;
}

/* Logs without a header all count their jobs from 1, so the id takes in every field. Ids are in
 * users' stores, and must never change. */
static void put_names(const struct swf_log *log, const union swf_job *job, json_t *record) {
    struct hash hash = swf_job_key(log, job);
    char hex[HASH_HEX_SIZE];
    double user = known_or(job->user, -1);

    for (size_t i = 0; i < SWF_FIELDS; i++)
        hash_add_number(&hash, known_or(job->all[i], -1));
    hash_to_hex(hash, hex);

    json_put(record, "task", json_sprintf("u%.0f/%.0f", user, known_or(job->executable, -1)));
    json_put(record, "user", json_sprintf("u%.0f", user));
    json_put_text(record, "id", hex);
    if (known(job->group))
        json_put(record, "account", json_sprintf("g%.0f", job->group));
}

/* Memory is for one node, which a job is taken to fill before it takes the next. */
static void put_resources(const struct swf_log *log, const union swf_job *job, json_t *record) {
    double cores = known_or(positive(job->requested_processors), positive(job->processors));
    double used = known_or(positive(job->processors), cores);
    double per_node = ceil(log->max_processors / log->max_nodes);

    record_offer_figure(record, "cores", cores);
    record_offer_figure(record, "cpu_s", positive(job->cpu_s) * used);
    record_offer_figure(record, "peak_memory_bytes",
                        positive(job->memory_kib) * 1024 * fmin(known_or(used, 1), per_node));
    record_offer_figure(record, "requested_bytes",
                        positive(job->requested_kib) * 1024 * fmin(known_or(used, 1), per_node));
}

/* NULL leaves it unstated. A job that failed still held its nodes for that long, as the same user's
 * next one may, and the logs differ in what they call a failure. */
static const char *outcome_of(const union swf_job *job, bool ignores_failures) {
    if (job->status == SWF_COMPLETED || job->status == SWF_LAST_PART_COMPLETED)
        return "ok";
    if (!ignores_failures || !known(job->status))
        return NULL;
    return job->status == SWF_CANCELLED ? "cancelled" : "failed";
}

void swf_job_to_row(const struct swf_log *log, const union swf_job *job, bool ignores_failures,
                    struct row *row) {
    double request_s = job->requested_s <= LONGEST_REQUEST_S ? positive(job->requested_s) : UNKNOWN;
    const char *outcome = job->run_s >= request_s ? "timeout" : outcome_of(job, ignores_failures);
    json_t *record = row->record;

    row->decided_at = known_or(log->start_time, 0) + job->submit_s;
    row->ended_at = row->decided_at + known_or(job->wait_s, 0) + job->run_s;
    row->queueing = (struct queueing){.has_own_wait = true, .wait_s = job->wait_s};
    row->machine_cores = known_or(log->max_processors, log->max_nodes);

    put_names(log, job, record);
    put_resources(log, job, record);
    /* What passes the request is the scheduler's grace and clean-up. */
    record_offer_figure(record, "duration_s", fmin(job->run_s, request_s));
    record_offer_figure(record, "requested_s", request_s);
    if (known(log->start_time)) {
        record_offer_figure(record, "submitted_at", row->decided_at);
        record_offer_figure(record, "ended_at", row->ended_at);
    }
    if (outcome)
        json_put_text(record, "outcome", outcome);
}
