#include "client/profctl/import/json-stream.h"

#include <errno.h>
#include <stdio.h>

#include "common/base/limits.h"
#include "common/base/text.h"

/* How far a value has been scanned. */
struct scan {
    size_t depth;
    bool in_string, after_backslash, has_ended;
};

void json_stream_done(struct json_stream *stream) {
    buffer_done(&stream->text);
}

static bool has_bytes(struct json_stream *stream) {
    if (stream->rest.length == 0)
        stream->rest = source_take_bytes(stream->source);
    return stream->rest.length > 0;
}

void json_stream_skip(struct json_stream *stream, size_t bytes) {
    for (; bytes > 0 && has_bytes(stream); bytes--, stream->rest.length--)
        stream->lines_passed += *stream->rest.bytes++ == '\n';
}

void json_stream_skip_line(struct json_stream *stream) {
    while (has_bytes(stream) && *stream->rest.bytes != '\n')
        json_stream_skip(stream, 1);
}

static bool is_space(char c) {
    return c == ' ' || c == '\n' || c == '\t';
}

int json_stream_peek(struct json_stream *stream) {
    while (has_bytes(stream) && is_space(*stream->rest.bytes))
        json_stream_skip(stream, 1);
    return stream->is_broken || !has_bytes(stream) ? EOF : (unsigned char)*stream->rest.bytes;
}

static bool take(struct json_stream *stream, char c) {
    bool is_next = json_stream_peek(stream) == c;

    json_stream_skip(stream, is_next);
    return is_next;
}

bool json_stream_enter(struct json_stream *stream, char bracket) {
    return take(stream, bracket);
}

/* Returns whether the character belongs to the value. */
static bool scan_character(struct scan *scan, char c) {
    if (scan->in_string) {
        scan->in_string = c != '"' || scan->after_backslash;
        scan->after_backslash = c == '\\' && !scan->after_backslash;
    } else if (c == '"')
        scan->in_string = true;
    else if (c == '{' || c == '[')
        scan->depth++;
    else if (scan->depth == 0) {
        scan->has_ended = c == '}' || c == ']' || c == ',' || c == ':' || is_space(c);
        return !scan->has_ended;
    } else if (c == '}' || c == ']')
        scan->depth--;
    scan->has_ended = scan->depth == 0 && !scan->in_string;
    return true;
}

/* Moves past a value, and copies it into `text` unless it is over the limit. Indentation, which is
 * most of some files, is left out. */
static void cut_value(struct json_stream *stream, size_t limit) {
    struct buffer *text = &stream->text;
    struct scan scan = {0};
    bool is_indent = false, is_empty = true;

    text->length = 0;
    for (json_stream_peek(stream); !scan.has_ended && has_bytes(stream);) {
        const char *at = stream->rest.bytes, *end = at + stream->rest.length;

        for (; at < end && !scan.has_ended && scan_character(&scan, *at); at++) {
            stream->lines_passed += *at == '\n';
            is_indent = is_space(*at) && (is_indent || (*at == '\n' && !scan.in_string));
            if (text->length <= limit && (!is_indent || *at == '\n'))
                buffer_append_char(text, *at);
            is_empty = false;
        }
        stream->rest = (struct span){at, (size_t)(end - at)};
    }
    stream->is_broken |= is_empty || !scan.has_ended;
}

/* A comma may be missing or be one too many, since that hides nothing. */
static bool has_next(struct json_stream *stream, char closing_bracket) {
    take(stream, ',');
    if (take(stream, closing_bracket))
        return false;
    stream->is_broken |= json_stream_peek(stream) == EOF;
    return !stream->is_broken;
}

bool json_stream_next_item(struct json_stream *stream) {
    return has_next(stream, ']');
}

const char *json_stream_next_key(struct json_stream *stream) {
    if (!has_next(stream, '}'))
        return NULL;

    stream->is_broken = json_stream_peek(stream) != '"';
    if (!stream->is_broken)
        cut_value(stream, LIMIT_NAME_BYTES);
    if (!take(stream, ':')) {
        stream->is_broken = true;
        return NULL;
    }
    stream->text.length--;
    return buffer_string(&stream->text) + 1;
}

void json_stream_pass(struct json_stream *stream) {
    cut_value(stream, 0);
}

static void replace_stray_bytes(char *text) {
    for (size_t length; *text; text += length) {
        uint32_t character;

        length = (unsigned char)*text < 0x80 ? 1 : text_decode(text, &character);
        if (length == 0)
            *text = '?';
    }
}

int json_stream_read(struct json_stream *stream, json_t **ret, struct error *error) {
    struct buffer *text = &stream->text;
    json_error_t cause;

    cut_value(stream, LIMIT_LINE_BYTES);
    if (text->length > LIMIT_LINE_BYTES)
        return error_set(error, -E2BIG, "a value is longer than %zu bytes", LIMIT_LINE_BYTES);

    replace_stray_bytes(buffer_string(text));
    *ret = json_loadb(text->data, text->length, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, &cause);
    return *ret ? 0 : error_set(error, -EINVAL, "invalid JSON: %s", cause.text);
}
