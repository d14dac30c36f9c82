/* The running and waiting jobs, as squeue lists them. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/base/intmap.h"

/* Constant, and name in --Format. */
#define SQUEUE_FIELDS(ROW)                                                                         \
    ROW(SQUEUE_ID, "JobArrayID")                                                                   \
    ROW(SQUEUE_RAW_ID, "JobID")                                                                    \
    ROW(SQUEUE_ARRAY_ID, "ArrayJobID")                                                             \
    ROW(SQUEUE_STATE, "State")                                                                     \
    ROW(SQUEUE_REASON, "Reason")                                                                   \
    ROW(SQUEUE_UID, "UserID")                                                                      \
    ROW(SQUEUE_USER, "UserName")                                                                   \
    ROW(SQUEUE_NAME, "Name")                                                                       \
    ROW(SQUEUE_COMMENT, "Comment")                                                                 \
    ROW(SQUEUE_ADMIN_COMMENT, "admin_comment")                                                     \
    ROW(SQUEUE_ACCOUNT, "Account")                                                                 \
    ROW(SQUEUE_WORK_DIR, "WorkDir")                                                                \
    ROW(SQUEUE_PARTITION, "Partition")                                                             \
    ROW(SQUEUE_HOST, "BatchHost")                                                                  \
    ROW(SQUEUE_PRIORITY, "PriorityLong")                                                           \
    ROW(SQUEUE_DEPENDENCY, "Dependency")                                                           \
    ROW(SQUEUE_CPUS, "NumCPUs")                                                                    \
    ROW(SQUEUE_NODES, "NumNodes")                                                                  \
    ROW(SQUEUE_TRES, "tres-alloc")                                                                 \
    ROW(SQUEUE_SHARING, "OverSubscribe")                                                           \
    ROW(SQUEUE_LIMIT, "TimeLimit")                                                                 \
    ROW(SQUEUE_USED, "TimeUsed")                                                                   \
    ROW(SQUEUE_ELIGIBLE, "EligibleTime")                                                           \
    ROW(SQUEUE_START, "StartTime")

#define AS_SQUEUE_CONSTANT(constant, name) constant,
enum squeue_field {
    SQUEUE_FIELDS(AS_SQUEUE_CONSTANT) N_SQUEUE_FIELDS
};

/* What Slurm shows as "(null)" is empty. */
struct squeue_job {
    const char *cells[N_SQUEUE_FIELDS];
};

/* All zeros is empty. */
struct squeue {
    struct buffer text;
    struct squeue_job *jobs; /* in order of id, with each task of an array by itself */
    size_t count, capacity;
    struct intmap throttles; /* how many tasks of an array may run at once, by the hash of its id */
};

void squeue_done(struct squeue *squeue);
int squeue_read(struct squeue *squeue, struct error *error);

/* A count or a Unix time, and a length of time. UNKNOWN if the cell has none. */
double squeue_number(const struct squeue_job *job, enum squeue_field field);
double squeue_seconds(const struct squeue_job *job, enum squeue_field field);

static inline bool squeue_says(const struct squeue_job *job, enum squeue_field field,
                               const char *text) {
    return strcmp(job->cells[field], text) == 0;
}

static inline bool squeue_is_waiting(const struct squeue_job *job) {
    return squeue_says(job, SQUEUE_STATE, "PENDING");
}
