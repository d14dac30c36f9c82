/* One line of a log in the Standard Workload Format 2.2, and the run that it stands for. */
#pragma once

#include "client/profctl/import/import-file.h"

#define SWF_FIELDS 18

enum swf_status {
    SWF_FAILED,
    SWF_COMPLETED,
    SWF_PART_CONTINUED,
    SWF_LAST_PART_COMPLETED,
    SWF_LAST_PART_FAILED,
    SWF_CANCELLED,
};

/* In the order of the line. What the log gives as -1 is UNKNOWN. CPU time and memory are means for
 * each processor. */
union swf_job {
    struct {
        double number, submit_s, wait_s, run_s, processors, cpu_s, memory_kib;
        double requested_processors, requested_s, requested_kib, status;
        double user, group, executable, queue, partition, preceding_job, think_s;
    };
    double all[SWF_FIELDS];
};

/* What a log's header comments say. Figures that they do not give are UNKNOWN. */
struct swf_log {
    double start_time, max_nodes, max_processors;
};

#define SWF_LOG_INIT ((struct swf_log){UNKNOWN, UNKNOWN, UNKNOWN})

/* Takes note of a comment, without its semicolon, if it is one of the header's that matter.
 * Returns whether it is. */
bool swf_log_note(struct swf_log *log, const char *comment);

/* Tells a job from all others of any log, except for its own parts. */
struct hash swf_job_key(const struct swf_log *log, const union swf_job *job);

/* Returns how many fields the line has. Those after the standard ones are not read. */
int swf_job_parse(const char *text, union swf_job *job, struct error *error);

/* Fills in the row of a job that ran. */
void swf_job_to_row(const struct swf_log *log, const union swf_job *job, bool ignores_failures,
                    struct row *row);
