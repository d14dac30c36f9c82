/* A task's profiles, one for each class that it has run on. All zeros is an empty set.
 *
 * Most tasks run a few times and are never asked about, so profiles are made only when they are
 * needed, or when they could no longer be made from the ring. */
#pragma once

#include "common/predictor/profile.h"

struct profile_set {
    struct profile *items;
    size_t count, capacity;
};

void profile_set_done(struct profile_set *set);

/* Until they are made, the most that the ring's phases could make them take. */
size_t profile_set_bytes(const struct profile_set *set, const struct ring *ring);

/* Makes them from the ring, unless there are some. Due before any of the functions below. */
void profile_set_make(struct profile_set *set, const struct ring *ring);

/* Both give NULL if there is none. */
struct profile *profile_set_find(const struct profile_set *set, const struct node_class *class);
struct profile *profile_set_fullest(const struct profile_set *set);

struct profile *profile_set_ensure(struct profile_set *set, struct node_class *class);

/* The sample has been offered to the ring. A `late` one is older than others there. */
void profile_set_add(struct profile_set *set, const struct ring *ring, const struct sample *sample,
                     bool late);

/* How many runs the class's profile holds beyond those in the ring. */
uint64_t profile_set_older_runs(const struct profile_set *set, const struct ring *ring,
                                const struct node_class *class);

/* These learn again from the ring: one profile, which goes on counting its older runs, or all. */
void profile_set_relearn(struct profile_set *set, const struct ring *ring, struct node_class *class,
                         uint64_t older_runs);
void profile_set_relearn_all(struct profile_set *set, const struct ring *ring);

/* Makes one profile of those whose classes have merged. */
void profile_set_join(struct profile_set *set, const struct ring *ring);
