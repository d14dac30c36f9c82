#include "client/profctl/queue/heap.h"

#include <stdlib.h>

#include "common/base/alloc.h"

void heap_done(struct heap *heap) {
    free(heap->items);
}

void heap_push(struct heap *heap, struct heap_item item) {
    size_t at = heap->count++;

    heap->items = xgrow(heap->items, &heap->capacity, heap->count, sizeof item);
    for (; at > 0 && heap_item_precedes(&item, &heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = item;
}

struct heap_item heap_pop(struct heap *heap) {
    struct heap_item *items = heap->items, least = items[0], last = items[--heap->count];
    size_t at = 0;

    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && heap_item_precedes(&items[child + 1], &items[child]);
        if (!heap_item_precedes(&items[child], &last))
            break;
        items[at] = items[child];
    }
    items[at] = last;
    return least;
}
