#include "client/profctl/import/import-file.h"

#include <assert.h>
#include <regex.h>
#include <unistd.h>

#include "client/support/human/format.h"
#include "client/support/output.h"
#include "client/support/submission.h"
#include "common/base/alloc.h"
#include "common/base/limits.h"
#include "common/wire/records.h"

/* More would scroll the first away, and these usually share one cause. */
#define MAX_REJECTIONS_SHOWN 100
#define MAX_COLUMNS_WARNED_OF 20
/* A year of daily logs would say the same for each. */
#define MAX_FILES_WITH_OMISSIONS_SHOWN 10

void import_done(struct import_file *import) {
    source_done(&import->source);
    row_ids_done(&import->ids);
    json_decref(import->headings);
    json_decref(import->ignored);
}

void import_reject(struct import_file *import, size_t line, const struct error *cause) {
    if (++import->rejected <= MAX_REJECTIONS_SHOWN)
        complain("%s: line %zu: %s", import->path, line, cause->message);
    else if (import->rejected == MAX_REJECTIONS_SHOWN + 1)
        complain("%s: from line %zu on, bad rows are only counted", import->path, line);
}

void import_skip(struct import_file *import, size_t line, const char *what) {
    if (++import->skipped <= MAX_REJECTIONS_SHOWN)
        complain("%s: line %zu: skipped %s", import->path, line, what);
}

int import_pass_over(struct import_file *import, size_t line, const char *why) {
    struct omission *omission = import->omissions;

    while (omission->why && strcmp(omission->why, why) != 0)
        omission++;
    assert(omission < import->omissions + MAX_OMISSION_CAUSES);
    if (omission->count++ == 0)
        *omission = (struct omission){why, line, 1};
    import->skipped++;
    return ROW_PASSED_OVER;
}

void import_note_dropped(struct import_file *import, size_t line, const struct error *cause) {
    if (import->dropped.rows == 0) {
        import->dropped.first_line = line;
        import->dropped.first_cause = *cause;
    }
    import->dropped.rows += line != import->dropped.last_line;
    import->dropped.last_line = line;
}

static void report_omissions(const struct import_file *import) {
    if (!import->omissions[0].why && import->dropped.rows == 0)
        return;

    size_t earlier = import->carryover->files_with_omissions++;
    if (earlier == MAX_FILES_WITH_OMISSIONS_SHOWN)
        complain("%s: from this file on, skipped rows are only counted", import->path);
    if (earlier >= MAX_FILES_WITH_OMISSIONS_SHOWN)
        return;

    for (const struct omission *omission = import->omissions; omission->why; omission++)
        complain("%s: skipped %s, first on line %zu: %s", import->path,
                 format_count((double)omission->count, "row").text, omission->first_line,
                 omission->why);
    if (import->dropped.rows > 0)
        complain("%s: left a value out of %s, first on line %zu: %s", import->path,
                 format_count((double)import->dropped.rows, "row").text, import->dropped.first_line,
                 import->dropped.first_cause.message);
}

void import_ignore_column(struct import_file *import, enum record_kind kind, const char *heading) {
    if (!import->ignored)
        import->ignored = must(json_object());
    if (json_object_get(import->ignored, heading) ||
        json_object_size(import->ignored) == MAX_COLUMNS_WARNED_OF)
        return;

    json_object_set_new_nocheck(import->ignored, heading, json_true());
    complain("%s: ignoring \"%.60s\", which is no field of a %s", import->path, heading,
             kind == RECORD_RUN ? "run" : "node");
}

/* Also gives a run the times that its record shows, where the reader knew no better. */
static int check_run(struct row *row, struct error *error) {
    CLEANUP(run_done) struct run run = {0};

    int r = run_decode(row->record, &run, error);
    double duration_s = run.measures.duration_s;
    row->decided_at = known_or(row->decided_at, run.submission.submitted_at);
    row->ended_at = known_or(row->ended_at, known_or(run.ended_at, row->decided_at + duration_s));
    row->decided_at = fmin(known_or(row->decided_at, row->ended_at - duration_s), row->ended_at);
    return r;
}

static int check(struct row *row, struct error *error) {
    CLEANUP(node_record_done) struct node_record nodes = {0};

    return row->kind == RECORD_RUN ? check_run(row, error)
                                   : node_record_decode(row->record, &nodes, error);
}

/* A decoder's refusal starts with the field, which the file may know by another name. */
static void name_column(const struct import_file *import, struct error *error) {
    const char *heading = json_string_value(
        json_object_getn(import->headings, error->message, strcspn(error->message, " ")));

    if (heading)
        error_prepend(error, "column \"%.60s\": ", heading);
}

int import_emit(struct import_file *import, struct row *row, struct error *error) {
    progress_show("rows read", ++import->rows, source_share_passed(&import->source));
    mapping_apply(&import->settings->mapping, row->kind, row->record);
    row->queueing.partition_key = hash_of_string(json_word(row->record, "partition"));
    if (submission_drop_invalid(row->record, error) < 0)
        import_note_dropped(import, row->line, error);
    if (check(row, error) < 0) {
        name_column(import, error);
        import_reject(import, row->line, error);
        return 0;
    }

    if (row->kind == RECORD_RUN && !json_member(row->record, "id")) {
        json_t *values = row_id_values(row);
        char id[HASH_HEX_SIZE];

        if (values != row->record)
            mapping_apply(&import->settings->mapping, RECORD_RUN, values);
        row_ids_next(&import->ids, values, import->path, id);
        json_put_text(row->record, "id", id);
    }
    return import->sink.take(import->sink.context, row, error);
}

static bool matches(const struct line *line, const char *pattern) {
    regex_t regex;

    must(regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB) == 0 ? &regex : NULL);
    bool found = line->text && regexec(&regex, line->text, 0, NULL, 0) == 0;
    regfree(&regex);
    return found;
}

static bool head_matches(struct source *source, const char *pattern) {
    const struct line *line;

    for (size_t i = 0; i < TELLING_LINES && (line = source_peek(source, i)); i++)
        if (matches(line, pattern))
            return true;
    return false;
}

static bool is_json_lines(struct source *source) {
    return head_matches(source, "^[ \t]*\\{.*:");
}

/* Moves to the first line that the test accepts, if there is one near the start. */
static bool skip_to(struct source *source, bool (*accepts)(const char *line)) {
    const struct line *line;

    for (size_t i = 0; i < MAX_LINES_OF_PREAMBLE && (line = source_peek(source, i)); i++)
        if (line->text && accepts(line->text)) {
            source_skip(source, i);
            return true;
        }
    return false;
}

/* A map that names the task asks for the columns as they are, which gives other tasks and ids. */
static bool maps_task(const struct mapping *mapping) {
    for (size_t i = 0; i < mapping->n_entries; i++)
        if (strcmp(mapping_field(&mapping->entries[i])->name, "task") == 0)
            return true;
    return false;
}

static int read_table(struct import_file *import, struct error *error) {
    const struct mapping *mapping = &import->settings->mapping;
    struct source *source = &import->source;

    if (skip_to(source, scontrol_starts_node))
        return read_scontrol(import, error);
    if (mapping->n_entries > 0 && (!mapping->serves_many_files || maps_task(mapping)))
        return read_csv(import, error);
    if (skip_to(source, sacct_is_header))
        return read_sacct(import, error);
    if (matches(source_peek(source, 0), "(^|[|])[0-9][0-9_+]*[| ]") &&
        matches(source_peek(source, 0), "[| ](COMPLETED|FAILED|CANCELLED|TIMEOUT|RUNNING|PENDING)"))
        return sacct_refuse(error, "this looks like sacct's output without its header");
    return read_csv(import, error);
}

static const char *decompressor_for(const struct line *first) {
    static const char *const programs[][2] = {{"\xfd"
                                               "7zXZ",
                                               "xzcat"},
                                              {"BZh91AY&SY", "bzcat"},
                                              {"\x28\xb5\x2f\xfd", "zstdcat"}};

    for (size_t i = 0; first->text && i < ELEMENTS(programs); i++)
        if (strncmp(first->text, programs[i][0], strlen(programs[i][0])) == 0)
            return programs[i][1];
    return NULL;
}

/* For a format that is no table. */
static int read_unmapped(struct import_file *import, const char *what,
                         int (*reader)(struct import_file *import, struct error *error),
                         struct error *error) {
    const struct mapping *mapping = &import->settings->mapping;

    if (mapping->n_entries > 0 && !mapping->serves_many_files)
        return error_set(error, -EINVAL, "--map is for tables with a header, and this is %s", what);
    return reader(import, error);
}

static int read_by_content(struct import_file *import, struct error *error) {
    struct source *source = &import->source;
    const struct line *line;

    if (sacct_json_recognise(source))
        return read_unmapped(import, "sacct's JSON", read_sacct_json, error);

    while ((line = source_peek(source, 0)) && line_is_blank(line))
        source_skip(source, 1);
    if (!line) {
        if (!source->failure && !source->has_unfinished_line)
            complain("%s: the file is empty", import->path);
        return 0;
    }

    if (export_recognise(line))
        return read_export(import, error);
    if (decompressor_for(line))
        return error_set(error, -EINVAL,
                         "it is compressed, and not by gzip; pipe it through %s, and read -",
                         decompressor_for(line));
    if (line->text && strlen(line->text) != line->length)
        return error_set(error, -EINVAL, "it is not UTF-8 text; save it as CSV in UTF-8");
    if (!line->text && !source_peek(source, 1))
        return error_set(error, -EINVAL,
                         "it is one line of over %zu bytes, and records need a line each",
                         LIMIT_LINE_BYTES);
    if (matches(source_peek(source, 0), "^ *(\\[ *(\\{|]|$)|\\{ *$)"))
        return error_set(error, -EINVAL,
                         "it is a JSON array or indented JSON, and JSON Lines has one object on "
                         "each line; convert it with: jq -c 'arrays[], objects'");

    /* Their scripts, dictionaries and column jobid could pass for the other formats. */
    if (csv_is_of_workflow(source))
        return read_csv(import, error);

    if (skip_to(source, pbs_is_record))
        return read_unmapped(import, "a log of PBS", read_pbs, error);
    if (skip_to(source, grid_engine_is_record))
        return read_unmapped(import, "a log of Grid Engine", read_grid_engine, error);
    if (skip_to(source, lsf_is_record))
        return read_unmapped(import, "a log of LSF", read_lsf, error);
    if (swf_recognise(source))
        return read_unmapped(import, "in the Standard Workload Format", read_swf, error);
    if (is_json_lines(source))
        return read_unmapped(import, "JSON Lines", read_json_lines, error);
    return read_table(import, error);
}

int import_run(struct import_file *import, int fd, struct error *error) {
    import->source.fd = fd;
    import->source.may_be_gzipped = true;
    import->spelling = import->settings->spelling;
    int r = read_by_content(import, error);
    close(fd);
    if (import->source.has_unfinished_line)
        import_skip(import, import->source.lines_read + 1,
                    "a line that is still being written; if it is whole, end it with a line break");
    if (!import->hides_omissions)
        report_omissions(import);

    if (import->source.failure)
        return error_set(error, -EINVAL, "%s", import->source.failure);
    return r;
}
