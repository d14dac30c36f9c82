#include "common/base/alloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *must(void *allocated) {
    if (!allocated) {
        fputs("out of memory\n", stderr);
        abort();
    }
    return allocated;
}

void *xcalloc(size_t count, size_t size) {
    return must(calloc(count > 0 ? count : 1, size));
}

char *xstrdup(const char *text) {
    return must(strdup(text));
}

void *xgrow_now(void *items, size_t *capacity, size_t needed, size_t item_size) {
    *capacity = needed > 2 * *capacity ? needed : 2 * *capacity;
    return must(reallocarray(items, *capacity, item_size));
}

void freep(void *pointer_to_pointer) {
    free(*(void **)pointer_to_pointer);
}
