/* Allocation that cannot fail: without memory the process aborts.
 *
 * An event that is on disk has to reach the model whole, and a restart replays the log, so stopping
 * is safer than going on with half an update. Input is held to its limits before it gets here. */
#pragma once

#include <stddef.h>

/* Returns what a library allocated, or aborts if that is NULL. */
void *must(void *allocated) __attribute__((returns_nonnull));

/* The memory is zeroed. */
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));

/* For xgrow(). */
void *xgrow_now(void *items, size_t *capacity, size_t needed, size_t item_size)
    __attribute__((returns_nonnull));

/* Returns the array with room for at least `needed` items, growing it geometrically. */
static inline void *xgrow(void *items, size_t *capacity, size_t needed, size_t item_size) {
    return needed <= *capacity ? items : xgrow_now(items, capacity, needed, item_size);
}

/* What an allocation of that size takes, with the header and the rounding of glibc's malloc. */
static inline size_t heap_bytes(size_t size) {
    return size == 0 ? 0 : size <= 24 ? 32 : (size + 8 + 15) & ~(size_t)15;
}

/* For CLEANUP() on any pointer from the heap. */
void freep(void *pointer_to_pointer);
