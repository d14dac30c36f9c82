/* A text file's lines, with a window to look ahead in, so that a pipe reads like a file.
 *
 * Lines may end in LF, CRLF or CR, and a byte-order mark is dropped. */
#pragma once

#include "common/base/error.h"
#include "common/base/lines.h"

struct line {
    size_t number;
    char *text; /* NULL if it is longer than the limit */
    size_t length;
};

static inline bool line_is_blank(const struct line *line) {
    return line->text && span_is_blank((struct span){line->text, line->length});
}

/* Refuses a line that is too long or has a NUL. */
int line_check(const struct line *line, struct error *error);

/* Set `fd`, which stays the caller's, and perhaps the next. Zero the rest. */
struct source {
    int fd;
    bool may_be_gzipped;      /* then a pipe's lines come only in blocks, or at its end */
    struct gzFile_s *stream;  /* only for such a file, once it is read */
    const char *failure;      /* what ended the reading, or NULL */
    bool has_unfinished_line; /* the last, which is left out since the file is being written */
    bool holds_events;        /* so its lines may be far longer */
    bool after_cr, is_in_line;
    struct lines splitter;
    size_t lines_read, bytes_passed;
    size_t file_bytes; /* 0 for a pipe, or if it is gzipped */
    struct line *window;
    size_t first, end, capacity, window_bytes;
};

void source_done(struct source *source);

/* The line that many after the current one, or NULL past the end. Valid until the next call. */
const struct line *source_peek(struct source *source, size_t ahead);

/* Moves past lines that have been peeked at. */
void source_skip(struct source *source, size_t count);

/* Whether the file has only that many lines left, and the last has no line break. */
bool source_breaks_off_after(struct source *source, size_t count);

/* These two are for a format that is not read by lines, and only before any line is peeked at. The
 * first gives the file's start and leaves it there. The second gives its next bytes, and none at
 * the end. Each span is valid until the next call. */
struct span source_peek_bytes(struct source *source);
struct span source_take_bytes(struct source *source);

/* How much of the file has been moved past. UNKNOWN for a pipe. */
double source_share_passed(const struct source *source);

/* Whether the line is among those that a reader may look through before it starts. */
bool source_is_in_head(struct source *source, size_t ahead);
