#include "daemon/state/retired-runs.h"

#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/wire/records.h"

struct row {
    const char *id_hash;
    double stamp, duration_s, ended_at;
    const char *outcome, *part_of;
    double corrected_at;
    bool forgotten;
};

#define ROW(name) #name, offsetof(struct row, name)
static const struct field row_fields[] = {
    {ROW(id_hash), UNIT_NAME},
    {ROW(stamp), UNIT_COUNT, 1, MAX_STAMP},
    {ROW(duration_s), UNIT_SECONDS, 0, MAX_SECONDS},
    {ROW(ended_at), UNIT_UNIX_TIME, 0, MAX_UNIX_TIME},
    {ROW(outcome), UNIT_WORD},
    {ROW(part_of), UNIT_NAME},
    {ROW(corrected_at), UNIT_COUNT, 1, MAX_STAMP},
    {ROW(forgotten), UNIT_FLAG},
    {0},
};

void retired_runs_done(struct retired_runs *retired) {
    free(retired->runs);
}

void retired_runs_add(struct retired_runs *retired, struct retired_run run) {
    retired->runs = xgrow(retired->runs, &retired->capacity, retired->count + 1, sizeof run);
    retired->runs[retired->count++] = run;
}

static void write_key(struct writer *writer, uint64_t key) {
    char text[ID_HASH_SIZE];

    id_hash_encode(key, text);
    writer_string(writer, NULL, key != 0 ? text : NULL);
}

/* A row ends where the rest would be null, as it does early for most. */
static void write_row(struct writer *writer, const struct retired_run *run) {
    bool is_unusual = run->part_of != 0 || run->corrected_at > 0 || run->is_forgotten;

    writer_begin_array(writer, NULL);
    write_key(writer, run->key);
    writer_number(writer, NULL, (double)run->stamp);
    if (run->job.exists || is_unusual) {
        writer_number(writer, NULL, run->job.exists ? run->job.duration_s : UNKNOWN);
        writer_number(writer, NULL, run->job.exists ? run->job.ended_at : UNKNOWN);
        writer_string(writer, NULL, outcome_names[run->job.outcome]);
    }
    if (is_unusual) {
        write_key(writer, run->part_of);
        writer_number(writer, NULL, positive_or_unknown((double)run->corrected_at));
        writer_bool(writer, NULL, run->is_forgotten);
    }
    writer_end_array(writer);
}

int64_t retired_runs_encode(struct writer *writer, const struct retired_runs *retired,
                            size_t first) {
    int64_t earliest = MAX_STAMP;

    writer_string(writer, "task", retired->task);
    if (known(retired->last_ended_at))
        writer_number(writer, "last_ended_at", retired->last_ended_at);
    writer_begin_array(writer, "runs");
    for (size_t i = first; i < min_size(retired->count, first + RETIRED_RUNS_PER_EVENT); i++) {
        write_row(writer, &retired->runs[i]);
        earliest = MIN(earliest, retired->runs[i].stamp);
    }
    writer_end_array(writer);
    return earliest;
}

static int decode_row(json_t *json, struct retired_runs *retired, struct error *error) {
    struct row row = {"", .duration_s = UNKNOWN, .ended_at = UNKNOWN};
    struct retired_run run = {0};

    int r = fields_decode_row(json, (struct binding){row_fields, &row}, error);
    if (r == 0)
        r = id_hash_decode(row.id_hash, &run.key, error);
    if (r == 0 && row.part_of)
        r = id_hash_decode(row.part_of, &run.part_of, error);
    if (r == 0 && row.outcome)
        r = field_choose("outcome", row.outcome, outcome_names, N_OUTCOMES, error);
    if (r < 0)
        return r;
    if (row.stamp == 0)
        return field_missing(error, "stamp");

    run.stamp = (int64_t)row.stamp;
    run.job =
        (struct job_summary){known(row.duration_s), (enum outcome)r, row.ended_at, row.duration_s};
    run.corrected_at = (int64_t)row.corrected_at;
    run.is_forgotten = row.forgotten;
    retired_runs_add(retired, run);
    return 0;
}

int retired_runs_decode(json_t *body, struct retired_runs *retired, struct error *error) {
    static const struct field fields[] = {
        {"task", offsetof(struct retired_runs, task), UNIT_NAME},
        {"last_ended_at", offsetof(struct retired_runs, last_ended_at), UNIT_UNIX_TIME, 0,
         MAX_UNIX_TIME},
        {0},
    };
    static const struct field runs_field[] = {{"runs", 0, UNIT_JSON}, {0}};
    json_t *rows = NULL;

    retired->last_ended_at = UNKNOWN;
    int r = FIELDS_DECODE(body, error, {fields, retired}, {runs_field, &rows});
    if (r < 0)
        return r;
    if (!retired->task)
        return field_missing(error, "task");
    if (json_array_size(rows) == 0)
        return field_missing(error, "runs");

    for (size_t i = 0; i < json_array_size(rows); i++)
        if ((r = decode_row(json_array_get(rows, i), retired, error)) < 0)
            return error_prefix(error, r, "runs[%zu]: ", i);
    return 0;
}
