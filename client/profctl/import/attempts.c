#include "client/profctl/import/attempts.h"

#include <stdlib.h>

#include "client/profctl/import/reruns.h"
#include "common/base/alloc.h"
#include "common/base/hash.h"

struct attempt {
    size_t earlier; /* the position of the one before with this job id, or 0 */
    uint64_t task;
    double ended_at, elapsed_s;
    double reused_at; /* of a job whose id and task another had before; else UNKNOWN */
    double before_s;  /* what earlier attempts spent on its work; UNKNOWN if some are not listed */
    uint32_t restart;
    enum job_state state;
    bool is_remainder;
};

void attempts_done(struct attempts *attempts) {
    intmap_done(&attempts->latest);
    free(attempts->items);
    *attempts = (struct attempts){0};
}

static uint64_t key_of(const char *text) {
    struct hash hash = HASH_INIT;

    hash_add_string(&hash, text);
    return hash_fold(hash);
}

static const struct attempt *at_position(const struct attempts *attempts, size_t position) {
    return position > 0 ? &attempts->items[position - 1] : NULL;
}

static const struct attempt *find_same(const struct attempts *attempts, const struct attempt *new) {
    for (const struct attempt *old = at_position(attempts, new->earlier);
         old && !(old->ended_at < new->ended_at); old = at_position(attempts, old->earlier))
        if (old->elapsed_s == new->elapsed_s && old->task == new->task &&
            !islessgreater(old->ended_at, new->ended_at))
            return old;
    return NULL;
}

static bool has_task(const struct attempts *attempts, size_t position, uint64_t task) {
    for (const struct attempt *old; (old = at_position(attempts, position));
         position = old->earlier)
        if (old->task == task)
            return true;
    return false;
}

static bool goes_on_in(const struct attempt *last, const struct sacct_entry *entry) {
    double delay_s = entry->submitted_at - last->ended_at;

    if (last->state == STATE_RESIZED)
        return true;
    return known(delay_s) ? fabs(delay_s) <= MAX_REQUEUE_DELAY_S : last->state == STATE_INTERRUPTED;
}

static const struct attempt *add(struct attempts *attempts, struct attempt new,
                                 const struct sacct_entry *entry) {
    const struct attempt *last = at_position(attempts, new.earlier);

    if (last && goes_on_in(last, entry)) {
        new.is_remainder = last->state == STATE_RESIZED;
        new.restart = last->restart + !new.is_remainder;
        new.reused_at = last->reused_at;
        new.before_s = last->before_s + last->elapsed_s;
    } else if (has_task(attempts, new.earlier, new.task))
        /* Ids count within a task, so under another one the plain id is still free. */
        new.reused_at = known_or(new.ended_at, new.elapsed_s);
    if (entry->restarts > new.restart)
        new.before_s = UNKNOWN;
    if (entry->restarts < UINT32_MAX)
        new.restart = (uint32_t)entry->restarts;

    attempts->items = xgrow(attempts->items, &attempts->capacity, attempts->count + 1, sizeof new);
    attempts->items[attempts->count] = new;
    return &attempts->items[attempts->count++];
}

enum attempt_start attempts_identify(struct attempts *attempts, const struct sacct_entry *entry,
                                     const char *task, struct buffer *id) {
    uint64_t job = key_of(buffer_string(id));
    struct attempt new = {
        .earlier = intmap_get(&attempts->latest, job),
        .task = key_of(task),
        .ended_at = known_or(entry->ended_at, entry->started_at + entry->elapsed_s),
        .elapsed_s = entry->elapsed_s,
        .reused_at = UNKNOWN,
        .state = entry->state,
    };
    const struct attempt *attempt = find_same(attempts, &new);

    if (!attempt) {
        attempt = add(attempts, new, entry);
        intmap_put(&attempts->latest, job, attempts->count);
    }
    if (known(attempt->reused_at))
        buffer_printf(id, "@%.0f", attempt->reused_at);
    if (attempt->restart > 0)
        buffer_printf(id, ":%u", attempt->restart);
    if (attempt->is_remainder)
        return START_AFTER_RESIZE;
    return attempts_are_negligible(attempt->before_s, attempt->elapsed_s) ? START_AFRESH
                                                                          : START_AFTER_ATTEMPTS;
}
