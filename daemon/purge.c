#include "daemon/purge.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "daemon/change.h"

struct purge {
    struct index forgotten_tasks; /* cutoffs */

    /* By run_key(). */
    struct intmap forgotten_runs; /* stamps */
    struct intmap corrections;    /* the order of the one that holds */
    struct intmap corrected_at;   /* its stamp */

    int64_t *dead; /* positions */
    size_t n_dead, capacity;
};

static void purge_done(struct purge *purge) {
    cutoffs_done(&purge->forgotten_tasks);
    intmap_done(&purge->forgotten_runs);
    intmap_done(&purge->corrections);
    intmap_done(&purge->corrected_at);
    free(purge->dead);
}

static uint64_t run_key(const char *task, uint64_t id) {
    return hash_mix(id_key(task)) ^ id;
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
        cutoff_raise(&purge->forgotten_tasks, subject->task, change->stamp);
    else if (is_kind(event, CHANGE_RUN_FORGET))
        raise_to(&purge->forgotten_runs, run_key(subject->task, id_key(subject->id)),
                 (uint64_t)change->stamp);
    else if (change_is_correction(change)) {
        uint64_t key = run_key(subject->task, id_key(subject->id));

        raise_to(&purge->corrections, key, order_of_correction(event, change));
        raise_to(&purge->corrected_at, key, (uint64_t)change_stamp(change, event->at));
    }
    return 0;
}

/* `correction` is the record's own order, if it is one. */
static bool is_dead(const struct purge *purge, const char *task, uint64_t id, int64_t stamp,
                    uint64_t correction) {
    uint64_t key = run_key(task, id);
    int64_t cutoff = stamp_later(cutoff_of(&purge->forgotten_tasks, task),
                                 (int64_t)intmap_get(&purge->forgotten_runs, key));

    return stamp < cutoff || ((int64_t)intmap_get(&purge->corrected_at, key) >= cutoff &&
                              correction < intmap_get(&purge->corrections, key));
}

static int note_if_dead(void *context, const struct log_event *event, struct error *error) {
    CLEANUP(change_freep) struct change *change = NULL;
    struct purge *purge = context;

    if (!is_kind(event, CHANGE_OBSERVE) && !is_kind(event, CHANGE_JOB_PART))
        return 0;

    int r = change_from_log(event, &change, error);
    if (r < 0)
        return r;

    const struct subject *run = &change->subject;
    int64_t stamp = change_stamp(change, event->at);
    uint64_t correction = change_is_correction(change) ? order_of_correction(event, change) : 0;
    uint64_t job = is_kind(event, CHANGE_OBSERVE) ? id_key_of_job(&change->run) : 0;

    if (is_dead(purge, run->task, id_key(run->id), stamp, correction) ||
        (job != 0 && is_dead(purge, run->task, job, stamp, 0))) {
        purge->dead = xgrow(purge->dead, &purge->capacity, purge->n_dead + 1, sizeof *purge->dead);
        purge->dead[purge->n_dead++] = event->position;
    }
    return 0;
}

int purge_dead_records(struct store *store, uint64_t *ret, struct error *error) {
    CLEANUP(purge_done) struct purge purge = {0};

    int r = store_replay(store, STORE_START, note_edit, &purge, error);
    if (r == 0 &&
        purge.forgotten_tasks.count + purge.forgotten_runs.count + purge.corrections.count > 0)
        r = store_replay(store, STORE_START, note_if_dead, &purge, error);
    for (size_t i = 0; r == 0 && i < purge.n_dead; i++)
        r = store_void_event(store, purge.dead[i], error);
    if (r == 0)
        *ret = purge.n_dead;
    return r;
}
