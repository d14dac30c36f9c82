/* JSON that is too large to hold. The caller walks down its objects and arrays, and has the values
 * that it wants parsed one at a time. */
#pragma once

#include "client/profctl/import/source.h"
#include "common/wire/json.h"

/* Set `source`, and zero the rest. */
struct json_stream {
    struct source *source;
    struct span rest; /* of the bytes in hand */
    size_t lines_passed;
    struct buffer text;
    bool is_broken; /* its brackets, commas or colons are wrong, or it ends among them */
};

void json_stream_done(struct json_stream *stream);

/* For text around the JSON. */
void json_stream_skip(struct json_stream *stream, size_t bytes);
void json_stream_skip_line(struct json_stream *stream);

/* The next character after white space. EOF at the end, and once it is broken. */
int json_stream_peek(struct json_stream *stream);

/* Moves into an object or an array, if one with that bracket is next. */
bool json_stream_enter(struct json_stream *stream, char bracket);

/* These move to the next value of what has been entered, which must then be read or passed. At its
 * end they move out, and give false or NULL. The key is valid until the next call. */
bool json_stream_next_item(struct json_stream *stream);
const char *json_stream_next_key(struct json_stream *stream);

/* A bad value costs only itself, if its brackets match. Bytes that are not UTF-8 become "?". */
int json_stream_read(struct json_stream *stream, json_t **ret, struct error *error);
void json_stream_pass(struct json_stream *stream);
