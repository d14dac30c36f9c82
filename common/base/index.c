/* A treap. Priorities come from addresses, so no choice of names can unbalance it. */
#include "common/base/index.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/hash.h"

/* A smaller tree is as quick without shortcuts. */
#define SHORTCUTS_FROM 32
#define SHORTCUTS_PER_ENTRY 4

static uint64_t priority(const struct index_entry *entry) {
    return hash_mix((uintptr_t)entry);
}

static struct index_entry **towards(struct index_entry *entry, const char *name) {
    return strcmp(name, entry->name) < 0 ? &entry->before : &entry->after;
}

/* A pair of places, since with one, a fifth of the names would keep taking each other's. Names that
 * collide only lose their shortcuts, so any hash will do. */
static struct index_entry **shortcuts_for(const struct index *index, const char *name) {
    uint64_t hash = 0;

    while (*name)
        hash = 127 * hash + (unsigned char)*name++;
    return &index->shortcuts[hash_mix(hash) & (index->n_shortcuts - 2)];
}

static void keep_shortcut(struct index_entry **pair, struct index_entry *entry) {
    pair[1] = pair[0];
    pair[0] = entry;
}

/* They start empty again, so growing takes no pause. */
static void resize_shortcuts(struct index *index, size_t count) {
    free(index->shortcuts);
    index->shortcuts = count > 0 ? xcalloc(count, sizeof(struct index_entry *)) : NULL;
    index->n_shortcuts = count;
}

static struct index_entry *descend(struct index_entry *entry, const char *name) {
    for (int order; entry && (order = strcmp(name, entry->name)) != 0;)
        entry = order < 0 ? entry->before : entry->after;
    return entry;
}

struct index_entry *index_find(const struct index *index, const char *name) {
    if (!index->shortcuts)
        return descend(index->root, name);

    struct index_entry **pair = shortcuts_for(index, name);
    for (size_t i = 0; i < 2; i++)
        if (pair[i] && strcmp(name, pair[i]->name) == 0)
            return pair[i];

    struct index_entry *entry = descend(index->root, name);
    if (entry)
        keep_shortcut(pair, entry);
    return entry;
}

struct index_entry *index_next(const struct index *index, const char *name) {
    struct index_entry *next = NULL;

    for (struct index_entry *entry = index->root; entry;)
        if (strcmp(name, entry->name) < 0) {
            next = entry;
            entry = entry->before;
        } else
            entry = entry->after;
    return next;
}

/* The depth is logarithmic. */
// NOLINTNEXTLINE(misc-no-recursion)
static void walk(struct index_entry *entry, void (*visit)(void *, struct index_entry *),
                 void *context) {
    for (; entry; entry = entry->after) {
        __builtin_prefetch(entry->after);
        walk(entry->before, visit, context);
        visit(context, entry);
    }
}

void index_walk(const struct index *index, void (*visit)(void *context, struct index_entry *entry),
                void *context) {
    walk(index->root, visit, context);
}

void index_insert(struct index *index, struct index_entry *entry) {
    struct index_entry **link = &index->root;

    while (*link && priority(*link) > priority(entry))
        link = towards(*link, entry->name);

    /* The subtree that the entry displaces splits into its two children. */
    struct index_entry **before = &entry->before, **after = &entry->after;
    for (struct index_entry *rest = *link; rest;)
        if (strcmp(rest->name, entry->name) < 0) {
            *before = rest;
            before = &rest->after;
            rest = rest->after;
        } else {
            *after = rest;
            after = &rest->before;
            rest = rest->before;
        }
    *before = *after = NULL;
    *link = entry;
    index->count++;

    if (index->count >= SHORTCUTS_FROM && SHORTCUTS_PER_ENTRY * index->count > index->n_shortcuts)
        resize_shortcuts(index, index->shortcuts ? 2 * index->n_shortcuts
                                                 : SHORTCUTS_PER_ENTRY * SHORTCUTS_FROM);
    if (index->shortcuts)
        keep_shortcut(shortcuts_for(index, entry->name), entry);
}

void index_remove(struct index *index, struct index_entry *entry) {
    struct index_entry **link = &index->root;

    while (*link != entry) {
        assert(*link);
        link = towards(*link, entry->name);
    }

    /* Its two children merge into its place. */
    struct index_entry *before = entry->before, *after = entry->after;
    while (before && after)
        if (priority(before) > priority(after)) {
            *link = before;
            link = &before->after;
            before = before->after;
        } else {
            *link = after;
            link = &after->before;
            after = after->before;
        }
    *link = before ? before : after;
    index->count--;

    if (index->shortcuts) {
        struct index_entry **pair = shortcuts_for(index, entry->name);

        pair[0] = pair[1] = NULL;
    }
    if (index->count == 0)
        resize_shortcuts(index, 0);
}

struct index_entry *index_ensure(struct index *index, const char *name, size_t size) {
    struct index_entry *entry = index_find(index, name);

    if (!entry) {
        entry = xcalloc(1, size);
        entry->name = xstrdup(name);
        index_insert(index, entry);
    }
    return entry;
}

void index_entry_free(struct index_entry *entry) {
    free(entry->name);
    free(entry);
}

struct index_entry *index_pop(struct index *index) {
    struct index_entry *entry = index->root;

    if (entry)
        index_remove(index, entry);
    return entry;
}
