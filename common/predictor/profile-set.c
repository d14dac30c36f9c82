#include "common/predictor/profile-set.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/alloc.h"

void profile_set_done(struct profile_set *set) {
    for (size_t i = 0; i < set->count; i++)
        profile_clear(&set->items[i]);
    free(set->items);
}

size_t profile_set_bytes(const struct profile_set *set, const struct ring *ring) {
    size_t bytes = heap_bytes(set->count * sizeof *set->items);

    for (size_t i = 0; i < set->count; i++)
        bytes += profile_bytes(&set->items[i]);
    for (size_t i = 0; set->count == 0 && i < ring->count; i++)
        bytes += profile_most_bytes_for(ring->samples[i]);
    return bytes;
}

struct profile *profile_set_find(const struct profile_set *set, const struct node_class *class) {
    for (size_t i = 0; i < set->count; i++)
        if (set->items[i].runs > 0 && class_resolve(set->items[i].class) == class)
            return &set->items[i];
    return NULL;
}

struct profile *profile_set_fullest(const struct profile_set *set) {
    struct profile *fullest = NULL;

    for (size_t i = 0; i < set->count; i++)
        if (set->items[i].runs > (fullest ? fullest->runs : 0))
            fullest = &set->items[i];
    return fullest;
}

static struct profile *spare_profile(struct profile_set *set) {
    struct profile *stalest = set->items;

    for (size_t i = 0; i < set->count; i++) {
        if (set->items[i].runs == 0)
            return &set->items[i];
        if (set->items[i].last_used < stalest->last_used)
            stalest = &set->items[i];
    }
    if (set->count == MAX_PROFILES) {
        profile_clear(stalest);
        return stalest;
    }

    set->items = xgrow(set->items, &set->capacity, set->count + 1, sizeof *set->items);
    set->items[set->count] = (struct profile){0};
    return &set->items[set->count++];
}

static struct profile *use_profile(struct profile_set *set, struct profile *profile,
                                   struct node_class *class) {
    uint64_t latest = 0;

    for (size_t i = 0; i < set->count; i++)
        latest = MAX(latest, set->items[i].last_used);
    if (!profile)
        profile = spare_profile(set);
    profile->class = class;
    profile->last_used = latest + 1;
    return profile;
}

struct profile *profile_set_ensure(struct profile_set *set, struct node_class *class) {
    return use_profile(set, profile_set_find(set, class), class);
}

/* By the classes as they were, so that those which have merged since are joined as usual. */
void profile_set_make(struct profile_set *set, const struct ring *ring) {
    if (set->count > 0)
        return;

    for (size_t i = 0; i < ring->count; i++) {
        const struct sample *sample = ring->samples[i];
        struct profile *profile = NULL;

        for (size_t j = 0; j < set->count; j++)
            if (set->items[j].class == sample->class)
                profile = &set->items[j];
        if (profile_accepts(sample))
            profile_add(use_profile(set, profile, sample->class), sample);
    }
}

static bool belongs_in_profile(const struct sample *sample, const struct node_class *class) {
    return profile_accepts(sample) && class_resolve(sample->class) == class;
}

uint64_t profile_set_older_runs(const struct profile_set *set, const struct ring *ring,
                                const struct node_class *class) {
    const struct profile *profile = profile_set_find(set, class);
    uint64_t older = profile ? profile->runs : 0;

    for (size_t i = 0; older > 0 && i < ring->count; i++)
        older -= belongs_in_profile(ring->samples[i], class);
    return older;
}

static void relearn(const struct ring *ring, struct profile *profile, uint64_t older_runs) {
    profile_clear(profile);
    for (size_t i = 0; i < ring->count; i++)
        if (belongs_in_profile(ring->samples[i], class_resolve(profile->class))) {
            if (profile->runs == 0)
                profile->runs = older_runs;
            profile_add(profile, ring->samples[i]);
        }
}

void profile_set_relearn(struct profile_set *set, const struct ring *ring, struct node_class *class,
                         uint64_t older_runs) {
    relearn(ring, profile_set_ensure(set, class), older_runs);
}

void profile_set_relearn_all(struct profile_set *set, const struct ring *ring) {
    for (size_t i = 0; i < set->count; i++)
        if (set->items[i].runs > 0)
            relearn(ring, &set->items[i], 0);
}

void profile_set_add(struct profile_set *set, const struct ring *ring, const struct sample *sample,
                     bool late) {
    struct profile *profile = profile_set_ensure(set, sample->class);

    if (!late || profile->runs == 0) {
        profile_add(profile, sample);
        return;
    }

    profile_count_runs(profile, profile->runs + 1);
    if (ring_find(ring, sample->id_key))
        relearn(ring, profile, profile_set_older_runs(set, ring, sample->class));
}

/* The result takes the first one's place. Returns whether there was another. */
static bool absorb_others(struct profile_set *set, struct profile *first) {
    uint64_t runs = first->runs;
    bool found = false;

    for (struct profile *other = first + 1; other < set->items + set->count; other++) {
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
        *other = (struct profile){0};
    }
    profile_count_runs(first, runs);
    return found;
}

/* The ring has the runs in order. Where it has none of them, the latest profile stands for all. */
void profile_set_join(struct profile_set *set, const struct ring *ring) {
    for (size_t i = 0; i < set->count; i++) {
        struct profile *profile = &set->items[i];

        if (profile->runs == 0 || !absorb_others(set, profile))
            continue;

        uint64_t older_runs = profile_set_older_runs(set, ring, class_resolve(profile->class));
        if (older_runs < profile->runs)
            relearn(ring, profile, older_runs);
    }
}
