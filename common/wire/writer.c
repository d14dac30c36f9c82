#include "common/wire/writer.h"

#include "common/base/text.h"
#include "common/wire/number.h"

#define REPLACEMENT_CHARACTER 0xfffd

static bool is_plain_ascii(char c) {
    return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

/* Without printf, which would take a tenth of a second over a line of them. */
static void write_escape(struct buffer *out, uint32_t character) {
    char escape[] = "\\u0000";

    for (char *digit = escape + strlen(escape); character > 0; character >>= 4)
        *--digit = "0123456789abcdef"[character & 0xf];
    buffer_append(out, escape, sizeof escape - 1);
}

/* Controls are escaped even where JSON allows them, since replies end up in terminals. */
static size_t write_character(struct buffer *out, const char *text) {
    uint32_t character = REPLACEMENT_CHARACTER;
    size_t length = text_decode(text, &character);

    if (length == 0 || text_is_control(character))
        write_escape(out, character);
    else {
        if (length == 1)
            buffer_append_char(out, '\\');
        buffer_append(out, text, length);
    }
    return length > 0 ? length : 1;
}

void writer_quote(struct buffer *out, const char *text) {
    if (!text) {
        buffer_append_string(out, "null");
        return;
    }

    buffer_append_char(out, '"');
    while (*text) {
        size_t plain = 0;

        while (is_plain_ascii(text[plain]))
            plain++;
        buffer_append(out, text, plain);
        text += plain;
        if (*text)
            text += write_character(out, text);
    }
    buffer_append_char(out, '"');
}

void writer_begin_object(struct writer *writer, const char *key) {
    buffer_append_char(writer_begin_value(writer, key), '{');
    writer->needs_comma = false;
}

void writer_end_object(struct writer *writer) {
    buffer_append_char(writer->out, '}');
    writer->needs_comma = true;
}

void writer_begin_array(struct writer *writer, const char *key) {
    buffer_append_char(writer_begin_value(writer, key), '[');
    writer->needs_comma = false;
}

void writer_end_array(struct writer *writer) {
    buffer_append_char(writer->out, ']');
    writer->needs_comma = true;
}

void writer_spell_number(struct buffer *out, double value) {
    if (isfinite(value))
        out->length += number_format(value, buffer_reserve(out, NUMBER_TEXT_SIZE));
    else
        buffer_append_string(out, "null");
}

void writer_bool(struct writer *writer, const char *key, bool value) {
    buffer_append_string(writer_begin_value(writer, key), value ? "true" : "false");
}

/* The parser bounds the depth. */
// NOLINTNEXTLINE(misc-no-recursion)
void writer_json(struct writer *writer, const char *key, json_t *json) {
    const char *name;
    json_t *member;
    size_t i;

    if (json_is_object(json)) {
        writer_begin_object(writer, key);
        json_object_foreach (json, name, member)
            writer_json(writer, name, member);
        writer_end_object(writer);
    } else if (json_is_array(json)) {
        writer_begin_array(writer, key);
        json_array_foreach (json, i, member)
            writer_json(writer, NULL, member);
        writer_end_array(writer);
    } else if (json_is_integer(json) && fabs(json_number_value(json)) > UINT32_MAX)
        /* An id must come back with every digit, and a double may not hold them. */
        buffer_printf(writer_begin_value(writer, key), "%" JSON_INTEGER_FORMAT,
                      json_integer_value(json));
    else if (json_is_number(json))
        writer_number(writer, key, json_number_value(json));
    else if (json_is_boolean(json))
        writer_bool(writer, key, json_is_true(json));
    else
        writer_string(writer, key, json_string_value(json));
}
