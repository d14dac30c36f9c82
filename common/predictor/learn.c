/* How a task's rings, and what is fitted to them, follow its runs. */
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/predictor/extremes.h"
#include "common/predictor/series-fit.h"

/* What each part of a task depends on, so that a second record disturbs no more than it must. */
#define MEMORY_FIELDS (HAS_MEASURE(MEASURE_PEAK_MEMORY) | HAS_REQUEST(requested_bytes))
#define TIME_FIELDS                                                                                \
    ((HAS_MEASURES & ~HAS_MEASURE(MEASURE_PEAK_MEMORY) & ~HAS_MEASURE(MEASURE_ENERGY)) |           \
     HAS_REQUEST(size) | HAS_REQUEST(cores) | HAS_REQUEST(node_count) | HAS_REQUEST(requested_s) | \
     HAS_REQUEST(gpus) | HAS_REQUEST(mhz) | HAS_NODE | HAS_OUTCOME | HAS_PHASES)
#define PROFILE_LAYOUT_FIELDS (HAS_REQUEST(size) | HAS_NODE | HAS_OUTCOME | HAS_PHASES)

struct task *predictor_new_task(const char *name) {
    struct learned_task *learned = xcalloc(1, sizeof *learned);

    task_init(&learned->task, name);
    return &learned->task;
}

void predictor_free_task(struct task *task) {
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        series_done(&learned_of(task)->series[quantity]);
    profile_set_done(&learned_of(task)->profiles);
    task_done(task);
    free(learned_of(task));
}

size_t predictor_task_bytes(const struct task *task) {
    size_t bytes = heap_bytes(sizeof(struct learned_task)) + task_bytes(task) +
                   profile_set_bytes(&learned_of(task)->profiles, &task->ring);

    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        bytes += series_bytes(&learned_of(task)->series[quantity]);
    return bytes;
}

struct user *predictor_new_user(const char *name) {
    struct learned_user *learned = xcalloc(1, sizeof *learned);

    user_init(&learned->user, name);
    return &learned->user;
}

void predictor_free_user(struct user *user) {
    user_done(user);
    free(learned_of_user(user));
}

void learned_prefetch(const struct task *task) {
    const struct learned_task *learned = learned_of(task);
    const struct ring *ring = &task->ring;

    prefetch(learned->series, sizeof learned->series);
    for (size_t i = ring->count; i-- > 0;)
        prefetch(ring->samples[i], sizeof(struct sample));
    for (size_t i = ring->count; i-- > 0;)
        if (ring->samples[i]->detail)
            prefetch(ring->samples[i]->detail, offsetof(struct sample_detail, measures.cpu_s));
}

static struct profile_set *made_profiles(struct task *task) {
    profile_set_make(&learned_of(task)->profiles, &task->ring);
    return &learned_of(task)->profiles;
}

void predictor_follow_merges(struct task *task, size_t merged_classes) {
    if (learned_of(task)->merges_seen != merged_classes)
        profile_set_join(made_profiles(task), &task->ring);
    learned_of(task)->merges_seen = merged_classes;
}

bool predictor_catch_up(struct task *task, size_t merged_classes) {
    size_t had = learned_of(task)->profiles.count;
    bool has_grown = made_profiles(task)->count > had;

    predictor_follow_merges(task, merged_classes);
    return has_grown;
}

static void refit_series(struct task *task) {
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        series_fit(&learned_of(task)->series[quantity], quantity, &task->ring);
}

static bool insert_retiring_oldest(struct task *task, struct ring *ring, struct sample *sample) {
    if (ring->count == TASK_RING_RUNS)
        extremes_offer(task, ring_choose_leaver(ring, sample));
    return ring_insert(ring, sample, TASK_RING_RUNS);
}

void predictor_add_unlearned_run(struct task *task, struct sample *sample) {
    insert_retiring_oldest(task, &task->unlearned, sample);
}

void predictor_add_old_run(struct task *task, struct sample *sample) {
    extremes_offer(task, sample);
}

static void add_to_ring(struct task *task, struct sample *sample) {
    if (!insert_retiring_oldest(task, &task->ring, sample))
        return;
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        if (known(sample->value[quantity]))
            series_add(&learned_of(task)->series[quantity], quantity, &task->ring, sample);
}

void predictor_add_run(struct task *task, struct sample *sample, bool late) {
    struct profile_set *profiles = &learned_of(task)->profiles;
    const struct ring *ring = &task->ring;
    bool profiles_can_wait = profiles->count == 0 && ring->count < RUNS_WITHOUT_PROFILES &&
                             (ring->count == 0 || sample->at >= ring->samples[ring->count - 1]->at);

    if (!profiles_can_wait)
        profile_set_make(profiles, ring);
    add_to_ring(task, sample);
    if (!profiles_can_wait && profile_accepts(sample))
        profile_set_add(profiles, ring, sample, late);
}

/* The profiles that a run leaves and joins, as they were before it did. */
struct profile_change {
    struct node_class *from, *to;
    uint64_t older_on_from, older_on_to;
};

static struct profile_change begin_change(struct task *task, struct node_class *from,
                                          struct node_class *to) {
    const struct profile_set *profiles = made_profiles(task);

    return (struct profile_change){from, to, profile_set_older_runs(profiles, &task->ring, from),
                                   profile_set_older_runs(profiles, &task->ring, to)};
}

static void finish_change(struct task *task, struct profile_change change) {
    struct profile_set *profiles = &learned_of(task)->profiles;

    profile_set_relearn(profiles, &task->ring, change.from, change.older_on_from);
    if (change.to != change.from)
        profile_set_relearn(profiles, &task->ring, change.to, change.older_on_to);
}

void predictor_amend_run(struct task *task, struct sample *sample, const struct run *run,
                         struct node_class *class, field_set added) {
    struct node_class *had = class_resolve(sample->class);
    struct profile_change change = begin_change(task, had, had ? had : class);

    /* Saying "ok" only spells out what was assumed. */
    if (run->outcome == OUTCOME_OK)
        added &= ~HAS_OUTCOME;
    sample_fill(sample, run, class);

    if (added & (TIME_FIELDS | MEMORY_FIELDS))
        refit_series(task);
    if (added & PROFILE_LAYOUT_FIELDS)
        finish_change(task, change);
    else if (profile_accepts(sample) && (added & (HAS_MEASURES | TIME_FIELDS)))
        profile_amend(profile_set_ensure(&learned_of(task)->profiles, had), sample,
                      added & HAS_MEASURES);
}

/* `new` may be NULL. */
static void exchange(struct task *task, const struct sample *old, struct sample *new) {
    struct profile_change change =
        begin_change(task, class_resolve(old->class), class_resolve((new ? new : old)->class));

    ring_drop(&task->ring, task->name->key, &(uint64_t){old->id_key});
    if (new)
        ring_insert(&task->ring, new, TASK_RING_RUNS);
    refit_series(task);
    finish_change(task, change);
}

void predictor_replace_run(struct task *task, struct sample *sample) {
    exchange(task, ring_find(&task->ring, sample->id_key), sample);
}

void predictor_drop_run(struct task *task, uint64_t id_key) {
    const struct sample *sample = ring_find(&task->ring, id_key);

    if (sample)
        exchange(task, sample, NULL);
    ring_drop(&task->unlearned, task->name->key, &id_key);
    ring_drop(&task->extremes, task->name->key, &id_key);
}

void predictor_relearn(struct task *task) {
    struct profile_set *profiles = made_profiles(task);

    TASK_FOREACH_RING (ring, task)
        task_prune_ring(task, ring);
    refit_series(task);
    profile_set_relearn_all(profiles, &task->ring);
    memset(learned_of(task)->calibration, 0, sizeof learned_of(task)->calibration);
}

void predictor_visit_needed_runs(const struct task *task,
                                 void (*visit)(void *context, uint64_t id_key), void *context) {
    const struct profile_set *profiles = &learned_of(task)->profiles;

    TASK_FOREACH_RING (ring, task)
        for (size_t i = 0; i < ring->count; i++)
            visit(context, ring->samples[i]->id_key);

    /* The latest run on a class shows the phases there, and how fast the class is. */
    for (size_t i = 0; i < profiles->count; i++)
        if (profiles->items[i].runs > 0)
            visit(context, profiles->items[i].newest_key);
}

bool predictor_visit_phases(const struct task *task, size_t place,
                            void (*visit)(void *context, const struct phase_summary *phase),
                            void *context) {
    const struct profile_set *profiles = &learned_of(task)->profiles;

    if (place >= profiles->count)
        return false;

    const struct profile *profile = &profiles->items[place];
    for (size_t i = 0; i < profile->n_phases; i++) {
        const struct phase_stats *phase = &profile->phases[i];

        visit(context, &(struct phase_summary){phase->name, class_resolve(profile->class),
                                               phase->runs, phase->measures});
    }
    return true;
}
