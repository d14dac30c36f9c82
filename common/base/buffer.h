/* A growing run of bytes. All zeros is an empty buffer. */
#pragma once

#include <string.h>

#include "common/base/macros.h"

struct buffer {
    char *data;
    size_t length;
    size_t capacity;
};

/* Frees the memory and leaves an empty buffer. */
void buffer_done(struct buffer *buffer);

/* For buffer_reserve(). */
void buffer_grow(struct buffer *buffer, size_t extra);

/* Makes room for `extra` more bytes and returns where they go. The length stays. */
static inline char *buffer_reserve(struct buffer *buffer, size_t extra) {
    if (!buffer->data || extra > buffer->capacity - buffer->length)
        buffer_grow(buffer, extra);
    return buffer->data + buffer->length;
}

static inline void buffer_append(struct buffer *buffer, const void *bytes, size_t length) {
    if (length == 0)
        return;

    memcpy(buffer_reserve(buffer, length), bytes, length);
    buffer->length += length;
}

void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF(2, 3);
void buffer_drop_front(struct buffer *buffer, size_t length);

/* The content as a C string, valid until the next change. */
char *buffer_string(struct buffer *buffer);

static inline void buffer_append_char(struct buffer *buffer, char c) {
    *buffer_reserve(buffer, 1) = c;
    buffer->length++;
}

static inline void buffer_append_string(struct buffer *buffer, const char *text) {
    buffer_append(buffer, text, strlen(text));
}
