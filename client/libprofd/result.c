#include "client/libprofd/result.h"

#include <stdint.h>
#include <stdlib.h>

#include "client/libprofd/profd.h"

struct block {
    struct block *next;
    json_t *json;
    max_align_t body[];
};

void *result_new(size_t size, json_t *json) {
    struct block *block = calloc(1, sizeof *block + size);

    if (!block)
        return NULL;
    block->json = json_incref(json);
    return block->body;
}

void *result_add(void *result, size_t count, size_t item_size) {
    void *items = count < PTRDIFF_MAX / item_size ? result_new(count * item_size, NULL) : NULL;

    if (items) {
        struct block *first = CONTAINER_OF(result, struct block, body);
        struct block *added = CONTAINER_OF(items, struct block, body);

        added->next = first->next;
        first->next = added;
    }
    return items;
}

void profd_result_free(void *result) {
    struct block *block = result ? CONTAINER_OF(result, struct block, body) : NULL;

    while (block) {
        struct block *next = block->next;

        json_decref(block->json);
        free(block);
        block = next;
    }
}
