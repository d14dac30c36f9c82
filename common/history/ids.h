/* What a task knows of each run that it has had, by the run's id. It outlasts the run's sample, so
 * that a record which comes again is always recognised. All zeros knows of none. */
#pragma once

#include "common/base/hash.h"
#include "common/base/intmap.h"
#include "common/records/run.h"

/* The fields of a run that was forgotten, and of one of which retention has kept only the id. No
 * record can add to either. */
#define ID_FORGOTTEN UINT64_MAX
#define ID_RETIRED (UINT64_MAX >> 1)

/* A stamp orders the records and forgettings of several daemons. 0 is before all others. */
#define STAMP_BITS 41
#define MAX_STAMP (((int64_t)1 << STAMP_BITS) - 1)

/* A scheduler's record and another with its id are of one job if they lie within this of each
 * other. A job can be suspended for long, and an id that is used twice so soon is rare. */
#define SAME_JOB_S (180 * 86400.0)

struct id_record {
    uint64_t key;
    int64_t stamp;    /* of its latest record, or of its forgetting */
    field_set fields; /* 0 if the id is new */
};

static inline bool id_is_live(struct id_record record) {
    return record.fields != 0 && record.fields != ID_FORGOTTEN;
}

/* What the scheduler has recorded of a job, in whole seconds. */
struct job_summary {
    bool exists;
    enum outcome outcome;
    double ended_at, duration_s; /* the first may be UNKNOWN */
};

struct run_ids {
    struct intmap records;
    /* For the fields that a record has no room for: those of the first id, and how others differ.
     */
    field_set usual_high_fields;
    struct intmap other_high_fields;

    struct intmap jobs;        /* summaries */
    struct intmap corrections; /* the correction_order() of the one that holds */
    struct intmap first_part;  /* of each job that has had parts */
    struct intmap next_part;   /* of each part that is listed */
};

void ids_done(struct run_ids *ids);

size_t ids_bytes(const struct run_ids *ids);

uint64_t id_key(const char *id);

static inline uint64_t id_key_of_run(const struct run *run) {
    return run->id_hash != 0 ? run->id_hash : id_key(run->id);
}

/* For a table of several tasks' runs. */
static inline uint64_t id_key_with_task_key(uint64_t task_key, uint64_t key) {
    return hash_mix(task_key) ^ key;
}

static inline uint64_t id_key_in_task(const char *task, uint64_t key) {
    return id_key_with_task_key(id_key(task), key);
}

/* A wrapper's record with the id JOB/... is of a part of that job. 0 for any other record. */
uint64_t id_key_of_job(const struct run *run);

/* A scheduler's record with the id JOB@... is of a later job that got the id JOB. Its wrappers did
 * not know that, so its parts are listed under this key. */
uint64_t id_key_of_first_job(const char *id);

struct id_record ids_find(const struct run_ids *ids, uint64_t key);
/* Visits all in no set order, from a `cursor` of 0. False after the last. */
bool ids_next(const struct run_ids *ids, size_t *cursor, struct id_record *ret);
void ids_store(struct run_ids *ids, struct id_record record);

/* Leaves the id taken, and a job's summary, which tells a later job with that id from it. */
void ids_forget(struct run_ids *ids, uint64_t key, int64_t stamp);
/* Leaves it free. */
void ids_remove(struct run_ids *ids, uint64_t key);

int64_t ids_newest_stamp(const struct run_ids *ids);

/* Keeps only those from that stamp on. Returns how many runs that leaves. */
uint64_t ids_keep_from(struct run_ids *ids, int64_t stamp);

struct job_summary ids_find_job(const struct run_ids *ids, uint64_t key);
/* Joins it with the summary that the job has already. */
void ids_add_job(struct run_ids *ids, uint64_t key, struct job_summary job);

/* Of two corrections of a run, the one with the greater order holds. Never 0. */
uint64_t correction_order(int64_t stamp, uint64_t origin);

/* 0 for the order 0. */
int64_t correction_stamp(uint64_t order);

static inline uint64_t ids_find_correction(const struct run_ids *ids, uint64_t key) {
    return intmap_get(&ids->corrections, key);
}

/* Whether the whole job has been recorded, by the scheduler or in a correction. */
static inline bool ids_has_whole_job(const struct run_ids *ids, uint64_t key) {
    return intmap_get(&ids->jobs, key) || ids_find_correction(ids, key);
}

/* With the job as its own `part`, this only notes that it has had one. */
void ids_add_part(struct run_ids *ids, uint64_t job, uint64_t part);
/* Takes a part off the job's list. 0 if none is left. */
uint64_t ids_take_part(struct run_ids *ids, uint64_t job);

/* Maps each listed part to its job. Free it. */
struct intmap ids_jobs_of_parts(const struct run_ids *ids);

/* Stays true once its parts have been taken. */
static inline bool ids_has_had_parts(const struct run_ids *ids, uint64_t job) {
    return intmap_get(&ids->first_part, job);
}

/* All that is kept of a run whose records retention has deleted. */
struct retired_run {
    uint64_t key;
    int64_t stamp;
    struct job_summary job;
    uint64_t part_of;     /* its job's key, if it is a wrapper's record that waits for one; or 0 */
    int64_t corrected_at; /* a stamp, or 0 */
    bool is_forgotten;
};
