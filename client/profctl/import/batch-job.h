/* One attempt of a job in the accounting log of PBS, Grid Engine or LSF, and the run that it stands
 * for. Each log's reader fills it in, and all else is the same for them. */
#pragma once

#include "client/profctl/import/import-file.h"
#include "client/profctl/import/placement.h"
#include "client/profctl/import/plain-figure.h"
#include "common/records/run.h"

/* A shell exits with this plus the signal that ended its last command. */
#define SHELL_SIGNAL_BASE 128

/* Texts are borrowed, and may be NULL. What the log does not show is UNKNOWN. */
struct batch_job {
    const char *id; /* with the scheduler's name, such as "pbs:77[3].head" */
    const char *user, *name, *account, *queue, *node, *work_dir, *script;
    enum outcome outcome;
    double earlier_attempts;
    double submitted_at, started_at, ended_at;
    double duration_s; /* without the time that it was suspended */
    double cores, nodes, gpus, requested_s;
    double requested_bytes, peak_bytes; /* on the fullest node */
    double cpu_s, gpu_s, energy_j;
    bool has_last_figure; /* whole, so the record cannot have lost any by being cut short */
};

struct batch_job batch_job_unknown(void);

/* OUTCOME_UNSTATED for a code that the table lacks. */
static inline enum outcome outcome_by_code(const enum outcome *table, size_t count, double code) {
    return code >= 0 && code < (double)count ? table[(size_t)code] : OUTCOME_UNSTATED;
}

/* For a log that does not say why a job was killed. */
bool batch_job_reached_time_limit(const struct batch_job *job);
bool batch_job_reached_memory_limit(const struct batch_job *job);

/* The fullest host's part of `used_bytes`, which is a sum over the hosts. That is `share` of it,
 * unless the job's CPU time and request leave open that all of it was on the first host. */
double batch_job_peak_of_sum(const struct batch_job *job, const struct placement *placement,
                             double used_bytes, double share);

struct batch_log {
    struct import_file *import;
    char *pattern; /* of tasks' names */
    size_t line;   /* where the current record starts */
    size_t lines;  /* that it takes up: 1, unless its reader says otherwise */
};

#define BATCH_JOB_ENDED 1

/* Reads the record that starts at the source's current line. Returns BATCH_JOB_ENDED if it has
 * filled in the job, 0 if there is none to tell of, and a negative errno to reject the record. */
typedef int batch_record_reader(void *context, struct batch_log *log, struct batch_job *job,
                                struct error *error);

/* Goes through the rest of the file. */
int batch_log_read(struct import_file *import, batch_record_reader *read_record, void *context,
                   struct error *error);
