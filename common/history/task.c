#include "common/history/task.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/predictor/extremes.h"
#include "common/predictor/series-fit.h"

/* With more runs, making the profiles would be a burden on the first question. */
#define RUNS_WITHOUT_PROFILES 32

struct task *task_new(const char *name) {
    struct task *task = xcalloc(1, sizeof *task);

    task->entry.name = xstrdup(name);
    return task;
}

void task_free(struct task *task) {
    if (!task)
        return;

    for (size_t i = 0; i < task->n_profiles; i++)
        profile_clear(&task->profiles[i]);
    free(task->profiles);
    TASK_FOREACH_RING (ring, task)
        ring_done(ring);
    ids_done(&task->ids);
    free(task->entry.name);
    free(task);
}

void task_prefetch(const struct task *task) {
    const struct ring *ring = &task->ring;

    prefetch(task->series, sizeof task->series);
    for (size_t i = ring->count; i-- > 0;)
        prefetch(ring->samples[i], sizeof(struct sample));
    if (task->n_profiles > 0 && task->profiles->n_phases > 0)
        prefetch(task->profiles->phases, sizeof(struct phase_stats));
    for (size_t i = ring->count; i-- > 0;)
        if (ring->samples[i]->detail)
            prefetch(ring->samples[i]->detail, offsetof(struct sample_detail, measures.cpu_s));
}

struct sample *task_find_sample(const struct task *task, uint64_t id_key) {
    TASK_FOREACH_RING (ring, task) {
        struct sample *sample = ring_find(ring, id_key);

        if (sample)
            return sample;
    }
    return NULL;
}

struct profile *task_profile_on(const struct task *task, const struct node_class *class) {
    for (size_t i = 0; i < task->n_profiles; i++)
        if (task->profiles[i].runs > 0 && class_resolve(task->profiles[i].class) == class)
            return &task->profiles[i];
    return NULL;
}

struct profile *task_fullest_profile(const struct task *task) {
    struct profile *fullest = NULL;

    for (size_t i = 0; i < task->n_profiles; i++)
        if (task->profiles[i].runs > (fullest ? fullest->runs : 0))
            fullest = &task->profiles[i];
    return fullest;
}

static struct profile *spare_profile(struct task *task) {
    struct profile *stalest = task->profiles;

    for (size_t i = 0; i < task->n_profiles; i++) {
        if (task->profiles[i].runs == 0)
            return &task->profiles[i];
        if (task->profiles[i].last_used < stalest->last_used)
            stalest = &task->profiles[i];
    }
    if (task->n_profiles == TASK_PROFILES) {
        profile_clear(stalest);
        return stalest;
    }

    task->profiles = xgrow(task->profiles, &task->profiles_capacity, task->n_profiles + 1,
                           sizeof *task->profiles);
    task->profiles[task->n_profiles] = (struct profile){0};
    return &task->profiles[task->n_profiles++];
}

static struct profile *use_profile(struct task *task, struct profile *profile,
                                   struct node_class *class) {
    uint64_t latest = 0;

    for (size_t i = 0; i < task->n_profiles; i++)
        latest = MAX(latest, task->profiles[i].last_used);
    if (!profile)
        profile = spare_profile(task);
    profile->class = class;
    profile->last_used = latest + 1;
    return profile;
}

struct profile *task_ensure_profile(struct task *task, struct node_class *class) {
    return use_profile(task, task_profile_on(task, class), class);
}

/* By the classes as they were, so that those which have merged since are joined as usual. */
void task_make_profiles(struct task *task) {
    if (task->n_profiles > 0)
        return;

    for (size_t i = 0; i < task->ring.count; i++) {
        const struct sample *sample = task->ring.samples[i];
        struct profile *profile = NULL;

        for (size_t j = 0; j < task->n_profiles; j++)
            if (task->profiles[j].class == sample->class)
                profile = &task->profiles[j];
        if (profile_accepts(sample))
            profile_add(use_profile(task, profile, sample->class), sample);
    }
}

void task_relearn_series(struct task *task) {
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        series_fit(&task->series[quantity], quantity, &task->ring);
}

static bool insert_retiring_oldest(struct task *task, struct ring *ring, struct sample *sample) {
    if (ring->count == TASK_RING_RUNS)
        extremes_offer(task, sample->at < ring->samples[0]->at ? sample : ring->samples[0]);
    return ring_insert(ring, sample, TASK_RING_RUNS);
}

void task_add_unlearned(struct task *task, struct sample *sample) {
    insert_retiring_oldest(task, &task->unlearned, sample);
}

static void add_to_ring(struct task *task, struct sample *sample) {
    if (!insert_retiring_oldest(task, &task->ring, sample))
        return;
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        if (known(sample->value[quantity]))
            series_add(&task->series[quantity], quantity, &task->ring, sample);
}

static bool belongs_in_profile(const struct sample *sample, const struct node_class *class) {
    return profile_accepts(sample) && class_resolve(sample->class) == class;
}

uint64_t task_older_runs(const struct task *task, const struct node_class *class) {
    const struct profile *profile = task_profile_on(task, class);
    uint64_t older = profile ? profile->runs : 0;

    for (size_t i = 0; older > 0 && i < task->ring.count; i++)
        older -= belongs_in_profile(task->ring.samples[i], class);
    return older;
}

static void relearn(const struct task *task, struct profile *profile, uint64_t older_runs) {
    profile_clear(profile);
    for (size_t i = 0; i < task->ring.count; i++)
        if (belongs_in_profile(task->ring.samples[i], class_resolve(profile->class))) {
            if (profile->runs == 0)
                profile->runs = older_runs;
            profile_add(profile, task->ring.samples[i]);
        }
}

void task_relearn_profile(struct task *task, struct node_class *class, uint64_t older_runs) {
    relearn(task, task_ensure_profile(task, class), older_runs);
}

/* `new` may be NULL. */
static void exchange(struct task *task, const struct sample *old, struct sample *new) {
    task_make_profiles(task);

    struct node_class *from = class_resolve(old->class);
    struct node_class *to = new ? class_resolve(new->class) : from;
    uint64_t older_on_from = task_older_runs(task, from), older_on_to = task_older_runs(task, to);

    ring_drop(&task->ring, task, &(uint64_t){old->id_key});
    if (new)
        ring_insert(&task->ring, new, TASK_RING_RUNS);
    task_relearn_series(task);
    task_relearn_profile(task, from, older_on_from);
    if (to != from)
        task_relearn_profile(task, to, older_on_to);
}

void task_drop_sample(struct task *task, uint64_t id_key) {
    const struct sample *learned = ring_find(&task->ring, id_key);

    if (learned)
        exchange(task, learned, NULL);
    ring_drop(&task->unlearned, task, &id_key);
    ring_drop(&task->extremes, task, &id_key);
}

void task_exchange_sample(struct task *task, struct sample *sample) {
    exchange(task, ring_find(&task->ring, sample->id_key), sample);
}

void task_prune_ring(const struct task *task, struct ring *ring) {
    for (size_t i = ring->count; i-- > 0;) {
        uint64_t key = ring->samples[i]->id_key;

        if (ring->samples[i]->task == task && !id_is_live(ids_find(&task->ids, key)))
            ring_drop(ring, task, &key);
    }
}

uint64_t task_keep_from(struct task *task, int64_t stamp) {
    size_t had = task->ids.records.count;
    uint64_t runs = ids_keep_from(&task->ids, stamp);

    if (task->ids.records.count == had)
        return runs;

    TASK_FOREACH_RING (ring, task)
        task_prune_ring(task, ring);
    task_relearn_series(task);
    for (size_t i = 0; i < task->n_profiles; i++)
        if (task->profiles[i].runs > 0)
            relearn(task, &task->profiles[i], 0);
    memset(task->calibration, 0, sizeof task->calibration);
    memset(task->cards, 0, sizeof task->cards);
    return runs;
}

static void add_to_profile(struct task *task, const struct sample *sample, bool late) {
    struct profile *profile = task_ensure_profile(task, sample->class);

    if (!late || profile->runs == 0) {
        profile_add(profile, sample);
        return;
    }

    profile_set_runs(profile, profile->runs + 1);
    if (ring_find(&task->ring, sample->id_key))
        relearn(task, profile, task_older_runs(task, sample->class));
}

void task_add_sample(struct task *task, struct sample *sample, bool late) {
    const struct ring *ring = &task->ring;
    bool can_wait = task->n_profiles == 0 && ring->count < RUNS_WITHOUT_PROFILES &&
                    (ring->count == 0 || sample->at >= ring->samples[ring->count - 1]->at);

    if (!can_wait)
        task_make_profiles(task);
    add_to_ring(task, sample);
    if (!can_wait && profile_accepts(sample))
        add_to_profile(task, sample, late);
}

/* The result takes the first one's place. Returns whether there was another. */
static bool absorb_others(struct task *task, struct profile *first) {
    uint64_t runs = first->runs;
    bool found = false;

    for (struct profile *other = first + 1; other < task->profiles + task->n_profiles; other++) {
        if (other->runs == 0 || class_resolve(other->class) != class_resolve(first->class))
            continue;

        runs += other->runs;
        found = true;
        if (other->last_used > first->last_used) {
            struct profile older = *first;

            *first = *other;
            *other = older;
        }
        profile_clear(other);
    }
    profile_set_runs(first, runs);
    return found;
}

/* The ring has the runs in order. Where it has none of them, the latest profile speaks for all. */
void task_join_profiles(struct task *task) {
    for (size_t i = 0; i < task->n_profiles; i++) {
        struct profile *profile = &task->profiles[i];

        if (profile->runs == 0 || !absorb_others(task, profile))
            continue;

        uint64_t older_runs = task_older_runs(task, class_resolve(profile->class));
        if (older_runs < profile->runs)
            relearn(task, profile, older_runs);
    }
}
