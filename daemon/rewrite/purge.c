#include "daemon/rewrite/purge.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "daemon/state/change.h"

struct purge {
    struct index forgotten_tasks; /* cutoffs */

    /* By id_key_in_task(). */
    struct intmap forgotten_runs; /* stamps */
    struct intmap corrections;    /* the order of the one that holds */
    struct intmap corrected_at;   /* its stamp */

    /* Of the jobs whose records are dead, by the id that their parts name. */
    struct intmap job_edited_at; /* stamps */
    struct intmap job_ended_at;  /* Unix times, where known */

    /* Dead records, and parts, which die with their job. */
    struct candidate {
        int64_t position, stamp;
        uint64_t job; /* 0 if it is dead */
        double ended_at;
    } * candidates;
    size_t count, capacity;
};

static void purge_done(struct purge *purge) {
    cutoffs_done(&purge->forgotten_tasks);
    intmap_done(&purge->forgotten_runs);
    intmap_done(&purge->corrections);
    intmap_done(&purge->corrected_at);
    intmap_done(&purge->job_edited_at);
    intmap_done(&purge->job_ended_at);
    free(purge->candidates);
}

static void raise_to(struct intmap *map, uint64_t key, uint64_t value) {
    if (value > intmap_get(map, key))
        intmap_put(map, key, value);
}

static bool is_kind(const struct log_event *event, const char *kind) {
    return strcmp(event->kind, kind) == 0;
}

static uint64_t order_of_correction(const struct log_event *event, const struct change *change) {
    struct order order = change_order(change, event);

    return correction_order(order.stamp, order.origin);
}

static int note_edit(void *context, const struct log_event *event, struct error *error) {
    CLEANUP(change_freep) struct change *change = NULL;
    struct purge *purge = context;

    if (!is_kind(event, CHANGE_TASK_FORGET) && !is_kind(event, CHANGE_RUN_FORGET) &&
        !strstr(event->body, "\"replace\""))
        return 0;

    int r = change_from_log(event, &change, error);
    if (r < 0)
        return r;

    const struct subject *subject = &change->subject;
    if (is_kind(event, CHANGE_TASK_FORGET))
        cutoff_raise(&purge->forgotten_tasks, subject->task, change_stamp(change, event->at));
    else if (is_kind(event, CHANGE_RUN_FORGET))
        raise_to(&purge->forgotten_runs, id_key_in_task(subject->task, change_run_key(change)),
                 (uint64_t)change_stamp(change, event->at));
    else if (change_is_correction(change)) {
        uint64_t key = id_key_in_task(subject->task, change_run_key(change));

        raise_to(&purge->corrections, key, order_of_correction(event, change));
        raise_to(&purge->corrected_at, key, (uint64_t)change_stamp(change, event->at));
    }
    return 0;
}

/* The stamp of the forgetting or the correction that the record has lost to, or 0. */
static int64_t killed_at(const struct purge *purge, const struct log_event *event,
                         const struct change *change) {
    const struct subject *run = &change->subject;
    uint64_t key = id_key_in_task(run->task, change_run_key(change));
    uint64_t order = change_is_correction(change) ? order_of_correction(event, change) : 0;
    int64_t corrected_at = (int64_t)intmap_get(&purge->corrected_at, key);
    int64_t cutoff = stamp_later(cutoff_of(&purge->forgotten_tasks, run->task),
                                 (int64_t)intmap_get(&purge->forgotten_runs, key));

    if (corrected_at >= cutoff && order < intmap_get(&purge->corrections, key))
        return corrected_at;
    return change_stamp(change, event->at) < cutoff ? cutoff : 0;
}

static void note_dead_job(struct purge *purge, const struct run *run, int64_t stamp) {
    uint64_t job = id_key_in_task(run->task, id_key_of_first_job(run->id));

    raise_to(&purge->job_edited_at, job, (uint64_t)stamp);
    raise_to(&purge->job_ended_at, job, (uint64_t)known_or(run->ended_at, 0));
}

static int note_candidate(void *context, const struct log_event *event, struct error *error) {
    CLEANUP(change_freep) struct change *change = NULL;
    bool is_record = is_kind(event, CHANGE_OBSERVE);
    struct purge *purge = context;

    if (!is_record && !is_kind(event, CHANGE_JOB_PART))
        return 0;

    int r = change_from_log(event, &change, error);
    if (r < 0)
        return r;

    struct candidate candidate = {event->position, change_stamp(change, event->at)};
    uint64_t job = is_record ? id_key_of_job(&change->run) : 0;
    int64_t stamp = killed_at(purge, event, change);

    if (stamp == 0 && job == 0)
        return 0;
    if (stamp == 0) {
        candidate.job = id_key_in_task(change->run.task, job);
        candidate.ended_at = change->run.ended_at;
    } else if (is_record && job == 0)
        note_dead_job(purge, &change->run, stamp);

    purge->candidates =
        xgrow(purge->candidates, &purge->capacity, purge->count + 1, sizeof candidate);
    purge->candidates[purge->count++] = candidate;
    return 0;
}

/* A part of another time is of another job that got the same id. */
static bool is_dead(const struct purge *purge, const struct candidate *candidate) {
    double job_ended_at =
        positive_or_unknown((double)intmap_get(&purge->job_ended_at, candidate->job));

    return candidate->job == 0 ||
           (candidate->stamp < (int64_t)intmap_get(&purge->job_edited_at, candidate->job) &&
            !(fabs(candidate->ended_at - job_ended_at) > SAME_JOB_S));
}

int purge_dead_records(struct store *store, uint64_t *ret, struct error *error) {
    CLEANUP(purge_done) struct purge purge = {0};
    uint64_t purged = 0;

    int r = store_replay(store, STORE_START, note_edit, &purge, error);
    if (r == 0 &&
        purge.forgotten_tasks.count + purge.forgotten_runs.count + purge.corrections.count > 0)
        r = store_replay(store, STORE_START, note_candidate, &purge, error);
    for (size_t i = 0; r == 0 && i < purge.count; i++)
        if (is_dead(&purge, &purge.candidates[i])) {
            r = store_void_event(store, purge.candidates[i].position, error);
            purged++;
        }
    if (r == 0)
        *ret = purged;
    return r;
}
