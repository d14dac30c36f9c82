#include "client/profctl/import/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "client/profctl/import/growing-file.h"
#include "common/base/alloc.h"
#include "common/base/limits.h"
#include "common/base/text.h"

#define READ_BYTES 65536
#define HEAD_LINES 10000
#define HEAD_BYTES (4 << 20)

int line_check(const struct line *line, struct error *error) {
    if (!line->text)
        return error_set(error, -E2BIG, "the line is longer than %zu bytes", LIMIT_LINE_BYTES);
    if (strlen(line->text) != line->length)
        return error_set(error, -EINVAL, "the line has a NUL byte");
    return 0;
}

void source_done(struct source *source) {
    source_skip(source, source->end - source->first);
    free(source->window);
    lines_done(&source->splitter);
    gzclose(source->stream);
}

/* These two return 0 at the end, and after a failure. */
static size_t read_plain(struct source *source, char bytes[static READ_BYTES]) {
    ssize_t length = read(source->fd, bytes, READ_BYTES);

    if (length < 0)
        source->failure = strerror(errno);
    return length < 0 ? 0 : (size_t)length;
}

static size_t read_through_zlib(struct source *source, char bytes[static READ_BYTES]) {
    int status = Z_ERRNO, length = 0;

    if (!source->stream)
        source->stream = gzdopen(fcntl(source->fd, F_DUPFD_CLOEXEC, 0), "r");
    if (source->stream && (length = gzread(source->stream, bytes, READ_BYTES)) > 0)
        return (size_t)length;

    gzerror(source->stream, &status);
    if (status == Z_ERRNO)
        source->failure = strerror(errno);
    else if (status != Z_OK)
        source->failure = "its compressed data is damaged or cut short";
    return 0;
}

static void read_more(struct source *source) {
    char bytes[READ_BYTES];
    size_t length =
        source->may_be_gzipped ? read_through_zlib(source, bytes) : read_plain(source, bytes);
    bool is_plain = !source->stream || gzdirect(source->stream);
    bool has_ended = length == 0 && !source->failure;
    struct stat status;
    size_t kept = 0;

    /* After a failure the unfinished line is dropped: it could pass for a whole one. */
    source->has_unfinished_line =
        has_ended && is_plain && source->is_in_line && file_is_being_written(source->fd);
    source->splitter.ended = has_ended && !source->has_unfinished_line;
    if (is_plain && fstat(source->fd, &status) == 0 && S_ISREG(status.st_mode))
        source->file_bytes = (size_t)status.st_size;

    for (size_t i = 0; i < length; i++) {
        bool ends_crlf = source->after_cr && bytes[i] == '\n';

        source->after_cr = bytes[i] == '\r';
        if (!ends_crlf)
            bytes[kept++] = (char)(source->after_cr ? '\n' : bytes[i]);
    }
    if (kept > 0)
        source->is_in_line = bytes[kept - 1] != '\n';
    lines_add(&source->splitter, bytes, kept);
}

static void keep(struct source *source, enum line_status status, struct span span) {
    struct line line = {.number = ++source->lines_read};

    if (status == LINE_READY) {
        line.text = memcpy(xcalloc(span.length + 1, 1), span.bytes, span.length);
        size_t mark = text_bom_length(line.text);
        line.length = span.length - mark;
        memmove(line.text, line.text + mark, line.length + 1);
    }

    if (source->first > 0 && source->first >= source->end / 2) {
        source->end -= source->first;
        memmove(source->window, source->window + source->first, source->end * sizeof line);
        source->first = 0;
    }
    source->window = xgrow(source->window, &source->capacity, source->end + 1, sizeof line);
    source->window[source->end++] = line;
    source->window_bytes += line.length;
}

const struct line *source_peek(struct source *source, size_t ahead) {
    while (source->first + ahead >= source->end) {
        struct span span;
        enum line_status status = lines_next(
            &source->splitter, source->holds_events ? LIMIT_EVENT_BYTES : LIMIT_LINE_BYTES, &span);

        if (status != LINE_NONE)
            keep(source, status, span);
        else if (source->splitter.ended || source->failure || source->has_unfinished_line)
            return NULL;
        else
            read_more(source);
    }
    return &source->window[source->first + ahead];
}

void source_skip(struct source *source, size_t count) {
    for (; count > 0; count--) {
        source->window_bytes -= source->window[source->first].length;
        source->bytes_passed += source->window[source->first].length + 1;
        free(source->window[source->first++].text);
    }
}

bool source_breaks_off_after(struct source *source, size_t count) {
    return source->splitter.ended && source->is_in_line && !source_peek(source, count);
}

struct span source_peek_bytes(struct source *source) {
    while (lines_peek(&source->splitter).length == 0 && !source->splitter.ended && !source->failure)
        read_more(source);
    return lines_peek(&source->splitter);
}

struct span source_take_bytes(struct source *source) {
    source->bytes_passed += source_peek_bytes(source).length;
    /* Such a format shows by itself whether it is whole. */
    source->is_in_line = false;
    return lines_take_rest(&source->splitter);
}

double source_share_passed(const struct source *source) {
    return source->file_bytes > 0 ? (double)source->bytes_passed / (double)source->file_bytes
                                  : UNKNOWN;
}

bool source_is_in_head(struct source *source, size_t ahead) {
    bool is_held = source->first + ahead < source->end;

    return ahead < HEAD_LINES && (is_held || source->window_bytes < HEAD_BYTES) &&
           source_peek(source, ahead);
}
