#include "common/base/lines.h"

/* An idle stream keeps no more than this. */
#define KEPT_CAPACITY 4096

void lines_done(struct lines *lines) {
    buffer_done(&lines->input);
}

static void drop_taken(struct lines *lines) {
    buffer_drop_front(&lines->input, lines->taken);
    lines->taken = 0;
}

void lines_add(struct lines *lines, const void *bytes, size_t length) {
    drop_taken(lines);
    buffer_append(&lines->input, bytes, length);
}

static struct span take(struct lines *lines, size_t length) {
    struct span span = {lines_peek(lines).bytes, length};

    lines->taken += length;
    lines->searched = 0;
    return span;
}

struct span lines_take_rest(struct lines *lines) {
    return take(lines, lines->input.length - lines->taken);
}

struct span lines_peek(const struct lines *lines) {
    return (struct span){lines->input.data ? lines->input.data + lines->taken : "",
                         lines->input.length - lines->taken};
}

enum line_status lines_next(struct lines *lines, size_t limit, struct span *ret) {
    for (size_t left; (left = lines->input.length - lines->taken) > 0;) {
        const char *start = lines->input.data + lines->taken;
        const char *newline = memchr(start + lines->searched, '\n', left - lines->searched);
        size_t length = newline ? (size_t)(newline - start) : left;
        bool was_skipping = lines->skipping;

        if (!newline && !was_skipping && !lines->ended && length <= limit) {
            lines->searched = left;
            return LINE_NONE;
        }

        take(lines, newline ? length + 1 : length);
        lines->skipping = !newline && (was_skipping || length > limit);
        if (!was_skipping) {
            *ret = (struct span){start, length};
            return length > limit ? LINE_TOO_LONG : LINE_READY;
        }
    }

    lines_release(lines);
    return LINE_NONE;
}

void lines_release(struct lines *lines) {
    drop_taken(lines);
    if (lines->input.length == 0 && lines->input.capacity > KEPT_CAPACITY)
        buffer_done(&lines->input);
}

bool span_is_blank(struct span span) {
    for (size_t i = 0; i < span.length; i++)
        if (span.bytes[i] != ' ' && span.bytes[i] != '\t' && span.bytes[i] != '\r')
            return false;
    return true;
}
