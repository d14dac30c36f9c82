/* One file being read for runs and nodes: what the readers of all formats share.
 *
 * A bad row is reported by its line and costs only itself. */
#pragma once

#include "client/profctl/import/carryover.h"
#include "client/profctl/import/row-id.h"
#include "client/profctl/import/settings.h"
#include "client/profctl/import/source.h"

/* Rows that a format is told by. More than one, since the first may be a title or be damaged. */
#define TELLING_LINES 5
/* A prompt, a title or warnings may come before what a scheduler wrote. */
#define MAX_LINES_OF_PREAMBLE 20
#define MAX_OMISSION_CAUSES 4

/* What a log says of a job's time in the queue, beyond its record. All zeros says nothing. */
struct queueing {
    uint64_t partition_key; /* hash_of_string() of its name */
    bool has_own_wait;      /* so the record's times do not tell it */
    double wait_s;          /* may be UNKNOWN */
};

struct row {
    enum record_kind kind;
    json_t *record;
    size_t line;
    /* When a scheduler would have asked about the run, and when it was over. They may be on the
     * file's own clock, so they are not in the record. */
    double decided_at, ended_at;
    bool is_slurms_view;  /* of a node, so it gives way to what a probe or a person has said */
    double cpus_for_jobs; /* of such a node */
    /* What a run with no id gets one from, unless it is NULL or empty: then that is the record.
     * It lets a reader improve a record without changing an id that is in users' stores. */
    json_t *id_values;
    struct queueing queueing;
    double machine_cores; /* by the header of its log, if above 0 */
    /* The task that a workflow's job has by its name, if that is not the record's. Else NULL. */
    const char *former_task;
};

#define ROW(kind, record, line) ((struct row){kind, record, line, UNKNOWN, UNKNOWN})
#define ROW_PASSED_OVER 1

static inline json_t *row_id_values(const struct row *row) {
    return json_object_size(row->id_values) > 0 ? row->id_values : row->record;
}

/* A record has been checked. A run has an id, and both times or neither. A negative errno stops
 * the reading. */
struct record_sink {
    int (*take)(void *context, const struct row *row, struct error *error);
    void *context;
    /* How many a scheduler can give to jobs there, or UNKNOWN. May be NULL. */
    int (*find_node_cpus)(void *context, const char *name, double *ret, struct error *error);
};

/* Where an export's events go, and what became of them. */
struct event_sink {
    const struct channel *daemon;
    size_t added, known;
};

/* Set the first group, and zero the rest. */
struct import_file {
    const char *path;
    const struct import_settings *settings;
    struct record_sink sink;
    struct carryover *carryover; /* shared by a command's files */
    bool is_stored, hides_omissions;

    struct event_sink *events; /* NULL refuses an export */
    struct source source;
    struct spelling spelling;
    struct row_ids ids;
    json_t *headings; /* of the fields that a table calls otherwise, by field; may be NULL */
    json_t *ignored;  /* the columns that have been warned of, as keys */
    struct omission {
        const char *why; /* NULL ends them */
        size_t first_line, count;
    } omissions[MAX_OMISSION_CAUSES + 1];
    struct {
        size_t rows, first_line, last_line;
        struct error first_cause;
    } dropped;                    /* values of the submission's fields */
    size_t jobs_on_unknown_nodes; /* whose energy is therefore left out */
    size_t rows, skipped, rejected;
};

/* The path and the counts stay, so rows can still be rejected. */
void import_done(struct import_file *import);

/* Reads it all, in the format that its content shows, and closes the descriptor. Fails only if the
 * file as a whole does. */
int import_run(struct import_file *import, int fd, struct error *error);

/* Checks a row's record, and passes it to the sink or rejects it. */
int import_emit(struct import_file *import, struct row *row, struct error *error);

void import_reject(struct import_file *import, size_t line, const struct error *cause);
void import_skip(struct import_file *import, size_t line, const char *what);
void import_ignore_column(struct import_file *import, enum record_kind kind, const char *heading);

/* Notes that a row goes on without a value that it has for one of the submission's fields. */
void import_note_dropped(struct import_file *import, size_t line, const struct error *cause);

/* Skips a row of a kind that logs have by the thousand, so that one line reports them all. `why` is
 * a literal. Returns ROW_PASSED_OVER. */
int import_pass_over(struct import_file *import, size_t line, const char *why);

/* The formats. Those with a header and separators are tables, and are listed in tables.h. */
bool export_recognise(const struct line *first);
int read_export(struct import_file *import, struct error *error);
bool csv_is_of_workflow(struct source *source); /* of Nextflow or Snakemake */
int read_csv(struct import_file *import, struct error *error);
int read_json_lines(struct import_file *import, struct error *error);
bool sacct_json_recognise(struct source *source); /* before any line is peeked at */
int read_sacct_json(struct import_file *import, struct error *error);
bool swf_recognise(struct source *source);
int read_swf(struct import_file *import, struct error *error);

bool snakemake_recognise_json(const json_t *object);
int snakemake_fill_from_json(struct import_file *import, const json_t *object, json_t *record,
                             struct error *error);

/* These start at a line that their test has accepted. */
bool pbs_is_record(const char *line);
int read_pbs(struct import_file *import, struct error *error);
bool grid_engine_is_record(const char *line);
int read_grid_engine(struct import_file *import, struct error *error);
bool lsf_is_record(const char *line);
int read_lsf(struct import_file *import, struct error *error);
bool sacct_is_header(const char *line);
int read_sacct(struct import_file *import, struct error *error);
bool scontrol_starts_node(const char *line);
int read_scontrol(struct import_file *import, struct error *error);

/* Refuses output that has lost information, with the command to use instead. */
int sacct_refuse(struct error *error, const char *why);
