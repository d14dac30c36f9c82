#include "client/profctl/import/reruns.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/hash.h"

struct rerun {
    size_t earlier; /* the position of the job's attempt before, or 0 */
    struct earlier_attempts so_far;
};

void reruns_done(struct reruns *reruns) {
    intmap_done(&reruns->positions);
    free(reruns->items);
}

static uint64_t key_of_attempt(const char *job, double started_at) {
    struct hash hash = HASH_INIT;

    hash_add_string(&hash, job);
    hash_add_number(&hash, started_at);
    return hash_fold(hash);
}

static size_t find_attempt(const struct reruns *reruns, const char *job, double started_at) {
    return known(started_at) ? intmap_get(&reruns->positions, key_of_attempt(job, started_at)) : 0;
}

struct earlier_attempts reruns_look_up(const struct reruns *reruns, const char *job,
                                       double submitted_at, double started_at) {
    static const struct earlier_attempts none = {0, 0, UNKNOWN};
    size_t own = find_attempt(reruns, job, started_at);
    size_t position = own > 0 ? reruns->items[own - 1].earlier
                              : intmap_get(&reruns->positions, hash_of_string(job));

    if (position == 0)
        return none;

    struct earlier_attempts earlier = reruns->items[position - 1].so_far;
    bool is_another_job =
        earlier.ended_at > started_at || submitted_at - earlier.ended_at > MAX_REQUEUE_DELAY_S;
    return is_another_job ? none : earlier;
}

void reruns_add(struct reruns *reruns, const char *job, double started_at,
                struct earlier_attempts so_far) {
    uint64_t key = hash_of_string(job);

    if (find_attempt(reruns, job, started_at) > 0)
        return;

    reruns->items =
        xgrow(reruns->items, &reruns->capacity, reruns->count + 1, sizeof *reruns->items);
    reruns->items[reruns->count++] = (struct rerun){intmap_get(&reruns->positions, key), so_far};
    intmap_put(&reruns->positions, key, reruns->count);
    if (known(started_at))
        intmap_put(&reruns->positions, key_of_attempt(job, started_at), reruns->count);
}
