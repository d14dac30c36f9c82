/* Objects by name, in byte order. All zeros is an empty index. Only an empty one holds no memory,
 * so its owner removes every entry before it goes.
 *
 * A tree rather than a hash table: a listing can resume after any name, and growth never pauses to
 * rehash. Objects embed their entry, and own the name that it points to. */
#pragma once

#include <stddef.h>

struct index_entry {
    char *name;
    struct index_entry *before, *after;
};

struct index {
    struct index_entry *root;
    size_t count;

    /* Entries that were found lately, by a hash of the name. Each step down a large tree would be
     * a miss in the processor's cache. */
    struct index_entry **shortcuts;
    size_t n_shortcuts; /* 0 or a power of two */
};

struct index_entry *index_find(const struct index *index, const char *name);

/* The first entry that sorts after `name`. No name is empty, so "" gives the very first. */
struct index_entry *index_next(const struct index *index, const char *name);

/* The name must be new. */
void index_insert(struct index *index, struct index_entry *entry);
void index_remove(struct index *index, struct index_entry *entry);

/* The object of that name, or else a new one that is all zeros but for a copy of the name. The
 * type's first member must be its `entry`. */
#define INDEX_ENSURE(index, name, type)                                                            \
    __extension__({                                                                                \
        _Static_assert(offsetof(type, entry) == 0, "the entry must come first");                   \
        (type *)index_ensure(index, name, sizeof(type));                                           \
    })
struct index_entry *index_ensure(struct index *index, const char *name, size_t size);

/* Frees such an object and its name, once it is out of the index. */
void index_entry_free(struct index_entry *entry);

/* Removes and returns some entry, or NULL when none is left. */
struct index_entry *index_pop(struct index *index);

/* In order, and for a large index several times as fast as INDEX_FOREACH. The index must not
 * change. */
void index_walk(const struct index *index, void (*visit)(void *context, struct index_entry *entry),
                void *context);

#define INDEX_FOREACH(entry, index)                                                                \
    for (struct index_entry * (entry) = index_next(index, ""); (entry);                            \
         (entry) = index_next(index, (entry)->name))
