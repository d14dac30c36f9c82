/* Cuts a stream of bytes into lines of limited length, looking at each byte once.
 * All zeros is a splitter at the start of a stream. */
#pragma once

#include "common/base/buffer.h"

struct lines {
    struct buffer input;
    size_t taken;    /* bytes that have been handed out */
    size_t searched; /* bytes after those that hold no newline */
    bool skipping;   /* the rest of an overlong line */
    bool ended;      /* set it when no more will come: then the last line needs no newline */
};

struct span {
    const char *bytes;
    size_t length;
};

enum line_status {
    LINE_NONE,
    LINE_READY,
    LINE_TOO_LONG, /* reported once, as soon as it shows; the line is then dropped */
};

void lines_done(struct lines *lines);
void lines_add(struct lines *lines, const void *bytes, size_t length);

/* What these three give is valid until the next call on the splitter. */
enum line_status lines_next(struct lines *lines, size_t limit, struct span *ret);
struct span lines_take_rest(struct lines *lines);
struct span lines_peek(const struct lines *lines);

/* Gives back the memory of what has been taken, so that an idle stream costs little. */
void lines_release(struct lines *lines);

/* Whether it holds nothing but white space. */
bool span_is_blank(struct span span);
