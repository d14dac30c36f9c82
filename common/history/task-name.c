#include "common/history/task-name.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/history/ids.h"
#include "common/records/generic-name.h"

#define DIGITS "0123456789"
#define LEAST_HEX_DIGITS 8
/* More than "job" and "run" have. */
#define WORD_LETTERS 4
#define WILDCARDS "_wildcards_"

/* How many bytes at the start are such a part. */
static size_t serial_length(const char *text, size_t length) {
    if (*text == '(' || (*text == '_' && strncmp(text, WILDCARDS, strlen(WILDCARDS)) == 0))
        return length;

    bool is_hex = (*text >= '0' && *text <= '9') || (*text >= 'a' && *text <= 'f');
    size_t hex = is_hex ? strspn(text, DIGITS "abcdef-") : 0;
    if (hex >= LEAST_HEX_DIGITS && strcspn(text, DIGITS) < hex)
        return hex;
    return is_hex ? strspn(text, DIGITS) : 0;
}

uint32_t name_stem(const char *text, size_t length) {
    uint64_t stem = 0;

    for (size_t at = 0; at < length;) {
        size_t serial = serial_length(text + at, length - at);

        stem = (stem + (serial > 0 ? '#' : (unsigned char)text[at])) * 0x100000001b3U;
        at += serial > 0 ? serial : 1;
    }
    return (uint32_t)hash_mix(stem) | 1;
}

static float last_number(const char *text) {
    float number = 0;

    for (text += strcspn(text, DIGITS); *text; text += strcspn(text, DIGITS))
        for (number = 0; *text >= '0' && *text <= '9'; text++)
            number = fminf(10 * number + (float)(*text - '0'), 1e9F);
    return number;
}

static bool has_word(const char *text, size_t length) {
    size_t letters = 0;

    for (size_t at = 0; at < length && text[at] != '.' && letters < WORD_LETTERS;) {
        size_t serial = serial_length(text + at, length - at);

        letters += serial == 0 && isalpha((unsigned char)text[at]);
        at += serial > 0 ? serial : 1;
    }
    return letters == WORD_LETTERS;
}

static struct name_traits traits_of(const char *name) {
    const char *slash = strchr(name, '/'), *text = slash ? slash + 1 : name;
    size_t length = strlen(text);
    struct name_traits traits = {.stem = name_stem(text, length),
                                 .number = last_number(text),
                                 .start = (uint8_t)min_size((size_t)(text - name), UINT8_MAX),
                                 .length = (uint8_t)min_size(length, UINT8_MAX),
                                 .is_generic = task_name_is_generic(name),
                                 .stem_is_telling = has_word(text, length)};
    uint32_t window = 0;

    for (size_t i = 0; i <= length; i++) {
        window = (window << 8 | (unsigned char)text[i]) & 0xffffff;
        traits.trigrams |= UINT64_C(1) << (window * 0x9e3779b1U >> 26);
    }
    return traits;
}

struct task_name *task_name_new(const char *text) {
    size_t size = strlen(text) + 1;
    struct task_name *name = xcalloc(1, sizeof *name + size);

    name->key = id_key(text);
    name->references = 1;
    name->traits = traits_of(text);
    memcpy(name->text, text, size);
    return name;
}

struct task_name *task_name_ref(struct task_name *name) {
    name->references++;
    return name;
}

void task_name_unref(struct task_name *name) {
    if (name && --name->references == 0)
        free(name);
}

size_t task_name_bytes(const struct task_name *name) {
    return heap_bytes(sizeof *name + name->traits.start + name->traits.length + 1);
}

float trigrams_shared(uint64_t a, uint64_t b) {
    return (float)__builtin_popcountll(a & b) / (float)__builtin_popcountll(a | b);
}

float task_names_share_prefix(const struct task_name *a, const struct task_name *b) {
    const char *x = a->text + a->traits.start, *y = b->text + b->traits.start;
    size_t shared = 0;

    while (x[shared] && x[shared] == y[shared])
        shared++;
    return (float)(2 * shared) / (float)(1 + a->traits.length + b->traits.length);
}
