/* JSON written straight into a buffer, on one line.
 *
 * The output is valid whatever goes in: a figure that is not finite becomes null, and bytes that
 * are not UTF-8 become U+FFFD. `key` names the member, and is NULL outside an object. */
#pragma once

#include <jansson.h>

#include "common/base/buffer.h"

struct writer {
    struct buffer *out;
    bool needs_comma;
};

void writer_begin_object(struct writer *writer, const char *key);
void writer_end_object(struct writer *writer);
void writer_begin_array(struct writer *writer, const char *key);
void writer_end_array(struct writer *writer);

void writer_bool(struct writer *writer, const char *key, bool value);

/* NULL is written as null. */
void writer_json(struct writer *writer, const char *key, json_t *json);

/* For the functions below, which are inline so that a key costs no more than its copy. */
void writer_quote(struct buffer *out, const char *text);
void writer_spell_number(struct buffer *out, double value);

static inline ALWAYS_INLINE struct buffer *writer_begin_value(struct writer *writer,
                                                              const char *key) {
    struct buffer *out = writer->out;

    if (writer->needs_comma)
        buffer_append_char(out, ',');
    writer->needs_comma = true;

    /* A literal is one of the program's own words, and has nothing to escape. */
    if (key && __builtin_constant_p(strlen(key))) {
        char *quoted = buffer_reserve(out, strlen(key) + 3);

        *quoted = '"';
        memcpy(mempcpy(quoted + 1, key, strlen(key)), "\":", 2);
        out->length += strlen(key) + 3;
    } else if (key) {
        writer_quote(out, key);
        buffer_append_char(out, ':');
    }
    return out;
}

static inline ALWAYS_INLINE void writer_number(struct writer *writer, const char *key,
                                               double value) {
    writer_spell_number(writer_begin_value(writer, key), value);
}

/* NULL is written as null. */
static inline ALWAYS_INLINE void writer_string(struct writer *writer, const char *key,
                                               const char *text) {
    writer_quote(writer_begin_value(writer, key), text);
}
