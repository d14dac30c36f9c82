#include "common/base/buffer.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/alloc.h"

#define FIRST_CAPACITY 128

void buffer_done(struct buffer *buffer) {
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void buffer_grow(struct buffer *buffer, size_t extra) {
    size_t needed = buffer->length + extra;

    buffer->data = xgrow(buffer->data, &buffer->capacity,
                         needed > FIRST_CAPACITY ? needed : FIRST_CAPACITY, 1);
}

void buffer_printf(struct buffer *buffer, const char *format, ...) {
    CLEANUP(freep) char *text = NULL;
    va_list arguments;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    buffer_append(buffer, must(length < 0 ? NULL : text), (size_t)length);
}

void buffer_drop_front(struct buffer *buffer, size_t length) {
    assert(length <= buffer->length);
    if (length == 0)
        return;

    buffer->length -= length;
    memmove(buffer->data, buffer->data + length, buffer->length);
}

char *buffer_string(struct buffer *buffer) {
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->data;
}
