/* Nextflow's trace files: a row for each attempt at a task, with the columns that the user chose.
 *
 * Figures are either raw, in milliseconds and bytes, or have units, where 1 KB is 1,024 bytes. */
#include <strings.h>

#include "client/profctl/import/derived.h"
#include "client/profctl/import/nextflow-rows.h"
#include "client/profctl/import/tables.h"
#include "client/support/human/dates.h"
#include "client/support/human/numeral.h"
#include "common/base/alloc.h"

/* 128 + SIGKILL, which is how the kernel ends a task that passes its memory limit. */
#define EXIT_KILLED 137
/* 128 + SIGUSR2, which LSF and Grid Engine send at a time limit, and which Nextflow has Slurm send
 * shortly before it. */
#define EXIT_WARNED_OF_LIMIT 140
/* Slurm is asked for 30 s, and may be a minute early. */
#define TIMEOUT_WARNING_S 90
/* A hash of 32 digits, with a slash before the first and the third. */
#define HASH_PATH_BYTES 34

/* What is read only to work out a run's fields. */
static const struct field working_fields[] = {
    {"name", 0, UNIT_TEXT},
    {"hash", 0, UNIT_TEXT},
    {"status", 0, UNIT_WORD},
    {"exit", 0, UNIT_COUNT},
    {"duration", 0, UNIT_SECONDS},
    {"rchar", 0, UNIT_BYTES},
    {0},
};

/* A column is read unless its field, or the one that it stands in for, has a column already. */
static const struct {
    const char *heading, *field, *stands_in_for;
} columns[] = {
    {"process", "task"},
    {"name", "name", "task"},
    {"hash", "hash", "id"},
    {"status", "status", "outcome"},
    {"exit", "exit", "outcome"},
    {"hostname", "node"},
    {"cpus", "cores"},
    {"time", "requested_s"},
    {"memory", "requested_bytes"},
    {"submit", "submitted_at"},
    {"start", "started_at"},
    {"complete", "ended_at"},
    {"duration", "duration"},
    {"realtime", "duration_s"},
    {"%cpu", "cpu_percent"},
    {"peak_rss", "peak_memory_bytes"},
    {"rss", "peak_memory_bytes"},
    {"input_size", "size"},
    {"rchar", "rchar", "size"},
    {"workdir", "work_dir"},
};

static bool has(const struct cells *header, const char *heading) {
    return header_find(header, heading) != NO_COLUMN;
}

static bool has_spelt_so(const struct cells *header, const char *heading) {
    size_t column = header_find(header, heading);

    return column != NO_COLUMN && strcasecmp(cells_at(header, column), heading) == 0;
}

/* Any table might have a name and a duration, so it takes headings that are Nextflow's own. One
 * with "Real time" and "CPU" is in seconds, not in milliseconds. */
bool nextflow_recognise(const struct cells *header) {
    static const char *const own[] = {"task_id",   "hash",  "native_id", "peak_rss",
                                      "peak_vmem", "rchar", "wchar"};
    static const char *const common[] = {"status", "exit", "attempt", "%cpu"};

    if (has(header, "task") || !(has(header, "process") || has(header, "name")))
        return false;
    for (size_t i = 0; i < ELEMENTS(own); i++)
        if (has(header, "realtime") && has(header, own[i]))
            return true;
    for (size_t i = 0; i < ELEMENTS(common); i++)
        if (has_spelt_so(header, "realtime") && has_spelt_so(header, common[i]))
            return true;
    return has(header, "task_id") && has(header, "hash");
}

static const struct field *field_named(const char *name) {
    const struct field *field = field_find(working_fields, name);

    if (!field)
        field = derived_find(name);
    return field ? field : column_find(RECORD_RUN, name);
}

static const char *raw_unit(const struct field *field) {
    return field->unit == UNIT_SECONDS ? "ms" : field->unit == UNIT_BYTES ? "B" : NULL;
}

static bool has_start_and_end(const struct layout *layout) {
    return layout_find(layout, "started_at") && layout_find(layout, "ended_at");
}

static void begin(struct import_file *import, UNUSED const struct layout *layout) {
    import->spelling.settled |= SPELT_BINARY_BYTES;
}

/* A time that a task never reached is 0 in raw files. */
static double take_time(json_t *record, const char *name) {
    double time = record_take_figure(record, name);
    return time > 0 ? time : UNKNOWN;
}

static void work_out_times(struct row *row) {
    json_t *record = row->record;
    double submitted_at = take_time(record, "submitted_at");
    double started_at = take_time(record, "started_at");
    double since_submission_s = record_take_figure(record, "duration");
    double ended_at = known_or(take_time(record, "ended_at"), submitted_at + since_submission_s);

    record_offer_figure(record, "submitted_at", submitted_at);
    record_offer_figure(record, "duration_s", to_the_millisecond(ended_at - started_at));

    /* The task's own clock is finer than the one that notes its start and end. */
    double duration_s = json_figure(record, "duration_s");
    row->decided_at = fmax(submitted_at, started_at);
    if (known(ended_at) || known(started_at))
        record_offer_figure(record, "ended_at",
                            to_the_millisecond(fmax(ended_at, row->decided_at + duration_s)));
}

static const char *cause_of_failure(const json_t *record) {
    double limit_s = json_figure(record, "requested_s");

    if (limit_s > 0 &&
        json_figure(record, "duration_s") >= limit_s - fmin(TIMEOUT_WARNING_S, limit_s / 2))
        return "timeout";
    return json_figure(record, "exit") == EXIT_KILLED ? "oom" : "failed";
}

static bool has_status(const json_t *record, const char *status) {
    return strcmp(json_word(record, "status"), status) == 0;
}

static int work_out_outcome(json_t *record, struct error *error) {
    const char *status = json_text(record, "status");
    double exit = json_figure(record, "exit");

    /* A cached task is the record of an earlier run, which completed. */
    if (has_status(record, "completed") || has_status(record, "cached") || (!status && exit == 0))
        json_put_text(record, "outcome", "ok");
    else if (has_status(record, "failed") || (!status && known(exit)))
        json_put_text(record, "outcome", cause_of_failure(record));
    else if (has_status(record, "aborted"))
        json_put_text(record, "outcome", "cancelled");
    else if (status)
        return error_set(error, -EINVAL, "status \"%.60s\" is not one of Nextflow's", status);
    return 0;
}

/* The name is the process and, in brackets, a tag or a count. */
static void work_out_task(json_t *record) {
    const char *name = json_text(record, "name"), *end = name;

    if (!name)
        return;
    for (const char *at = name; *(at = numeral_skip_space(at)) && *at != '(';)
        end = ++at;
    json_put(record, "task", json_stringn(name, (size_t)(end - name)));
}

/* Each attempt has a hash of its own, and a resumed workflow repeats it. It has only 32 bits, so
 * the time of submission tells apart those that collide. */
static void work_out_id(json_t *record) {
    CLEANUP(buffer_done) struct buffer id = {0};
    double submitted_at = json_figure(record, "submitted_at");

    if (!json_member(record, "hash"))
        return;
    buffer_printf(&id, "nf-%s", json_text(record, "hash"));
    if (submitted_at > 0)
        buffer_printf(&id, "-%.0f", floor(submitted_at));
    json_put_text(record, "id", buffer_string(&id));
}

/* Each attempt runs in a folder of its own, WORK/ab/cdef..., which is named by its hash. What tells
 * a workflow's tasks from another's is WORK. */
static void work_out_folder(json_t *record) {
    const char *path = json_word(record, "work_dir");
    size_t length = strlen(path);

    if (length <= HASH_PATH_BYTES)
        return;

    const char *tail = path + length - HASH_PATH_BYTES;
    if (tail[0] == '/' && tail[3] == '/' && !tail[strspn(tail, "/0123456789abcdef")])
        json_put(record, "work_dir", json_stringn_nocheck(path, length - HASH_PATH_BYTES));
}

static void work_out_measures(json_t *record) {
    double busy_cores = record_take_figure(record, "cpu_percent");

    record_offer_figure(record, "cpu_s", busy_cores * json_figure(record, "duration_s"));
    /* It ended before its memory was first sampled. */
    if (json_figure(record, "peak_memory_bytes") == 0)
        json_object_del(record, "peak_memory_bytes");
}

/* A trace without `hash` has ids from the values so far, and from the bytes that a completed task
 * read. Those are no input's size: nobody knows them before the task runs. */
static void note_id_values(struct row *row) {
    const char *outcome = json_text(row->record, "outcome");

    json_object_update(row->id_values, row->record);
    if (!outcome || strcmp(outcome, "ok") == 0)
        record_offer_figure(row->id_values, "size", json_figure(row->record, "rchar"));
    FIELDS_FOREACH (field, working_fields)
        json_object_del(row->id_values, field->name);
}

/* Most traces lack `time`. Where it shows that the limit was far off, the signal had another cause.
 */
static void note_signalled_timeout(json_t *record) {
    bool was_early = json_figure(record, "duration_s") < json_figure(record, "requested_s") / 2;

    if (json_figure(record, "exit") == EXIT_WARNED_OF_LIMIT && !was_early &&
        strcmp(json_word(record, "outcome"), "failed") == 0)
        json_put_text(record, "outcome", "timeout");
}

/* Nextflow writes dates in its machine's zone. Ids take them as UTC, to be the same everywhere. */
static void move_to_local_time(struct row *row) {
    static const char *const times[] = {"submitted_at", "ended_at"};

    row->decided_at = dates_as_local(row->decided_at);
    for (size_t i = 0; i < ELEMENTS(times); i++)
        record_offer_figure(row->record, times[i],
                            dates_as_local(record_take_figure(row->record, times[i])));
}

static int finish(struct import_file *import, struct row *row, struct error *error) {
    json_t *record = row->record;

    if (column_means_unfinished(json_word(record, "status")))
        return import_pass_over(import, row->line, "the task had not ended");

    work_out_task(record);
    work_out_id(record);
    work_out_folder(record);
    work_out_times(row);
    int r = work_out_outcome(record, error);
    if (r < 0)
        return r;
    work_out_measures(record);
    note_id_values(row);
    note_signalled_timeout(record);
    if (import->spelling.proved & SPELT_WITHOUT_ZONE)
        move_to_local_time(row);
    FIELDS_FOREACH (field, working_fields)
        json_object_del(record, field->name);

    if (json_member(record, "task") && known_or(json_figure(record, "duration_s"), 0) == 0)
        return import_pass_over(import, row->line, "the task has no run time");
    return 0;
}

int nextflow_lay_out(struct layout *layout, const struct mapping *mapping, struct error *error) {
    layout->kind = RECORD_RUN;
    layout->read_row = nextflow_has_free_text(layout->header) ? nextflow_read_row : NULL;
    layout->begin = begin;
    layout->finish = finish;

    int r = layout_add_mapped(layout, mapping, "ms", error);
    for (size_t i = 0; i < ELEMENTS(columns); i++) {
        const struct field *field = field_named(columns[i].field);
        const char *better = columns[i].stands_in_for;
        size_t column = header_find(layout->header, columns[i].heading);

        if (column != NO_COLUMN && !layout_find(layout, field->name) &&
            !(better && layout_find(layout, better)))
            layout_add(layout, field, column, raw_unit(field));
    }

    if (r == 0 && !layout_find(layout, "duration_s") && !has_start_and_end(layout))
        return error_set(error, -EINVAL,
                         "this Nextflow trace has no column realtime; --map duration_s=duration "
                         "takes the time since submission instead");
    return r;
}
