/* One line of Grid Engine's accounting file: fields between colons, or the JSON that Open Cluster
 * Scheduler writes since release 9. */
#pragma once

#include "common/base/buffer.h"
#include "common/wire/json.h"

enum ge_field {
    GE_QUEUE,
    GE_HOST,
    GE_GROUP,
    GE_OWNER,
    GE_JOB_NAME,
    GE_ACCOUNT,
    GE_PROJECT,
    GE_CATEGORY,
    GE_PARALLEL_TASK,
    GE_DELETED_BY,
    GE_CWD,

    GE_JOB_NUMBER,
    GE_TASK_NUMBER,
    GE_SUBMISSION_TIME,
    GE_START_TIME,
    GE_END_TIME,
    GE_FAILED,
    GE_EXIT_STATUS,
    GE_SLOTS,
    GE_CPU,
    GE_LARGEST_PROCESS_KIB,
    GE_MAX_VMEM,
    GE_MAX_RSS,

    N_GE_FIELDS,
    N_GE_TEXTS = GE_JOB_NUMBER,
};

/* All zeros has read nothing. */
struct ge_record {
    const char *texts[N_GE_TEXTS]; /* NULL for NONE, or if absent */
    double figures[N_GE_FIELDS];   /* of the other fields, with times in seconds; or UNKNOWN */
    bool has_last_figure;          /* and more after it */
    struct buffer text;
    json_t *object;
};

void ge_record_done(struct ge_record *record);
int ge_record_parse(struct ge_record *record, const char *line, struct error *error);

/* What the job asked for with -l, or UNKNOWN. */
double ge_requested_s(const struct ge_record *record, const char *resource);
double ge_requested_amount(const struct ge_record *record, const char *resource);
