/* A priority queue. All zeros is empty. */
#pragma once

#include <stddef.h>

#include "client/profctl/queue/job.h"

struct heap_item {
    double key;
    struct queue_job *job; /* the earlier in its array comes first among equal keys */
    void *context;
};

struct heap {
    struct heap_item *items; /* the least is first */
    size_t count, capacity;
};

static inline bool heap_item_precedes(const struct heap_item *a, const struct heap_item *b) {
    return a->key != b->key ? a->key < b->key : a->job < b->job;
}

void heap_done(struct heap *heap);
void heap_push(struct heap *heap, struct heap_item item);

/* It must not be empty. */
struct heap_item heap_pop(struct heap *heap);
