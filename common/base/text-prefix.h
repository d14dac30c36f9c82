/* Cuts text without splitting a character. Inline, for libraries that link with nothing else. */
#pragma once

#include <string.h>

/* The length of the most whole UTF-8 characters that fit into that many bytes. */
static inline size_t text_prefix_length(const char *text, size_t most_bytes) {
    size_t length = strnlen(text, most_bytes);

    while (length > 0 && (text[length] & 0xc0) == 0x80)
        length--;
    return length;
}
