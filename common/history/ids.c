#include "common/history/ids.h"

#include <assert.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/alloc.h"

/* An id costs 16 bytes: 64 bits of its hash, its stamp and its low fields. Among a million runs of
 * one task, two share a hash once in 37 million times. */
#define FIELD_BITS (64 - STAMP_BITS)
#define LOW_FIELDS (HAS_BIT(FIELD_BITS) - 1)
/* Every run has a duration, so sets without one are free to mean something else. */
#define FORGOTTEN_FIELDS HAS_MEASURE(MEASURE_CPU)
#define RETIRED_FIELDS HAS_MEASURE(MEASURE_MPI)
static_assert(N_FIELD_BITS < 63, "no run has the fields of ID_RETIRED");

/* A job's summary costs as much again: its end, its duration up to 194 days, and its outcome. */
#define OUTCOME_BITS 3
#define DURATION_BITS 24
#define END_BITS (64 - DURATION_BITS - OUTCOME_BITS)
#define MOST(bits) ((UINT64_C(1) << (bits)) - 1)

/* A map cannot hold 0. */
#define END_OF_PARTS 1

void ids_done(struct run_ids *ids) {
    intmap_done(&ids->records);
    intmap_done(&ids->other_high_fields);
    intmap_done(&ids->jobs);
    intmap_done(&ids->corrections);
    intmap_done(&ids->first_part);
    intmap_done(&ids->next_part);
}

/* By the count, so that a map weighs the same when it has been read back. */
static size_t map_bytes(const struct intmap *map) {
    return heap_bytes(intmap_capacity_for(map->count) * sizeof(struct intmap_slot));
}

size_t ids_bytes(const struct run_ids *ids) {
    return map_bytes(&ids->records) + map_bytes(&ids->other_high_fields) + map_bytes(&ids->jobs) +
           map_bytes(&ids->corrections) + map_bytes(&ids->first_part) + map_bytes(&ids->next_part);
}

static uint64_t key_of(const char *id, size_t length) {
    struct hash hash = HASH_INIT;

    hash_add(&hash, id, length);
    hash_add_string(&hash, "");
    return hash_fold(hash);
}

uint64_t id_key(const char *id) {
    return key_of(id, strlen(id));
}

uint64_t id_key_of_job(const struct run *run) {
    const char *slash = run->recorder == RECORDER_WRAPPER ? strchr(run->id, '/') : NULL;

    return slash && !run->replaces ? key_of(run->id, (size_t)(slash - run->id)) : 0;
}

uint64_t id_key_of_first_job(const char *id) {
    return key_of(id, strcspn(id, "@"));
}

static struct id_record unpack(const struct run_ids *ids, uint64_t key, uint64_t stored) {
    struct id_record record = {key, (int64_t)(stored >> FIELD_BITS), stored & LOW_FIELDS};

    if (record.fields == FORGOTTEN_FIELDS)
        record.fields = ID_FORGOTTEN;
    else if (record.fields == RETIRED_FIELDS)
        record.fields = ID_RETIRED;
    else if (record.fields != 0)
        record.fields |= ids->usual_high_fields ^ intmap_get(&ids->other_high_fields, key);
    return record;
}

struct id_record ids_find(const struct run_ids *ids, uint64_t key) {
    return unpack(ids, key, intmap_get(&ids->records, key));
}

bool ids_next(const struct run_ids *ids, size_t *cursor, struct id_record *ret) {
    uint64_t key = 0, stored = intmap_next(&ids->records, cursor, &key);

    *ret = unpack(ids, key, stored);
    return stored != 0;
}

void ids_store(struct run_ids *ids, struct id_record record) {
    field_set low = record.fields & LOW_FIELDS, high = record.fields & ~LOW_FIELDS;

    if (record.fields >= ID_RETIRED) {
        low = record.fields == ID_FORGOTTEN ? FORGOTTEN_FIELDS : RETIRED_FIELDS;
        high = ids->usual_high_fields;
    } else if (ids->records.count == 0)
        ids->usual_high_fields = high;

    intmap_put(&ids->records, record.key, (uint64_t)record.stamp << FIELD_BITS | low);
    if (high == ids->usual_high_fields)
        intmap_remove(&ids->other_high_fields, record.key);
    else
        intmap_put(&ids->other_high_fields, record.key, high ^ ids->usual_high_fields);
}

void ids_remove(struct run_ids *ids, uint64_t key) {
    intmap_remove(&ids->records, key);
    intmap_remove(&ids->other_high_fields, key);
    intmap_remove(&ids->jobs, key);
    intmap_remove(&ids->corrections, key);
}

void ids_forget(struct run_ids *ids, uint64_t key, int64_t stamp) {
    intmap_remove(&ids->corrections, key);
    ids_store(ids, (struct id_record){key, stamp, ID_FORGOTTEN});
}

int64_t ids_newest_stamp(const struct run_ids *ids) {
    uint64_t key, newest = 0;
    size_t slot = 0;

    for (uint64_t stored; (stored = intmap_next(&ids->records, &slot, &key)) != 0;)
        newest = MAX(stored, newest);
    return (int64_t)(newest >> FIELD_BITS);
}

uint64_t ids_keep_from(struct run_ids *ids, int64_t stamp) {
    CLEANUP(intmap_done) struct intmap all = ids->records;
    uint64_t key, runs = 0;
    size_t slot = 0;

    ids->records = (struct intmap){0};
    intmap_reserve(&ids->records, all.count);
    for (uint64_t stored; (stored = intmap_next(&all, &slot, &key)) != 0;)
        if (unpack(ids, key, stored).stamp >= stamp) {
            intmap_put(&ids->records, key, stored);
            runs += id_is_live(unpack(ids, key, stored));
        } else
            ids_remove(ids, key);
    return runs;
}

struct job_summary ids_find_job(const struct run_ids *ids, uint64_t key) {
    uint64_t stored = intmap_get(&ids->jobs, key), end = stored >> (64 - END_BITS);

    if (stored == 0)
        return (struct job_summary){.ended_at = UNKNOWN, .duration_s = UNKNOWN};
    return (struct job_summary){true, (enum outcome)((stored & MOST(OUTCOME_BITS)) - 1),
                                end > 0 ? (double)end : UNKNOWN,
                                (double)(stored >> OUTCOME_BITS & MOST(DURATION_BITS))};
}

static uint64_t whole_seconds(double seconds, unsigned bits) {
    return (uint64_t)fmin(known_or(seconds, 0), (double)MOST(bits));
}

void ids_add_job(struct run_ids *ids, uint64_t key, struct job_summary job) {
    struct job_summary had = ids_find_job(ids, key);
    uint64_t end = whole_seconds(fmax(had.ended_at, job.ended_at), END_BITS);
    uint64_t duration = whole_seconds(fmax(had.duration_s, job.duration_s), DURATION_BITS);

    intmap_put(&ids->jobs, key,
               (end << DURATION_BITS | duration) << OUTCOME_BITS |
                   (outcome_worse(had.outcome, job.outcome) + 1));
}

uint64_t correction_order(int64_t stamp, uint64_t origin) {
    return (uint64_t)stamp << FIELD_BITS | (origin & LOW_FIELDS) | 1;
}

int64_t correction_stamp(uint64_t order) {
    return (int64_t)(order >> FIELD_BITS);
}

void ids_add_part(struct run_ids *ids, uint64_t job, uint64_t part) {
    if (!ids_has_had_parts(ids, job))
        intmap_put(&ids->first_part, job, END_OF_PARTS);
    if (part == job || part <= END_OF_PARTS || intmap_get(&ids->next_part, part))
        return;

    intmap_put(&ids->next_part, part, intmap_get(&ids->first_part, job));
    intmap_put(&ids->first_part, job, part);
}

uint64_t ids_take_part(struct run_ids *ids, uint64_t job) {
    uint64_t part = intmap_get(&ids->first_part, job), next = intmap_get(&ids->next_part, part);

    if (next == 0)
        return 0;
    intmap_remove(&ids->next_part, part);
    intmap_put(&ids->first_part, job, next);
    return part;
}

struct intmap ids_jobs_of_parts(const struct run_ids *ids) {
    struct intmap jobs = {0};
    uint64_t job = 0;
    size_t slot = 0;

    for (uint64_t part; (part = intmap_next(&ids->first_part, &slot, &job)) != 0;)
        for (; part > END_OF_PARTS; part = intmap_get(&ids->next_part, part))
            intmap_put(&jobs, part, job);
    return jobs;
}
