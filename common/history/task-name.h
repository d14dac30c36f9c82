/* A task's name, with what tells how like another it is. A task shares it with its samples, which
 * outlast it in a user's ring. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/macros.h"

/* Of the part after any "USER/". */
struct name_traits {
    uint64_t trigrams; /* a bit for each run of three bytes */
    uint32_t stem;     /* by name_stem() */
    float number;      /* the last in it, or 0 */
    uint8_t start, length;
    bool is_generic;
    bool stem_is_telling; /* it has a word, and not only numbers and an ending like ".sh" */
};

struct task_name {
    uint64_t key; /* its id_key() */
    size_t references;
    struct name_traits traits;
    char text[];
};

struct task_name *task_name_new(const char *text);
struct task_name *task_name_ref(struct task_name *name);
void task_name_unref(struct task_name *name);

static inline void task_name_unrefp(struct task_name **name) {
    task_name_unref(*name);
}

size_t task_name_bytes(const struct task_name *name);

/* A hash of the text without what tells one job of a series from the next: numbers, long runs of
 * hexadecimal digits, a tag in parentheses, and Snakemake's wildcards. Never 0. */
uint32_t name_stem(const char *text, size_t length);

/* Both are from 0 to 1. */
float trigrams_shared(uint64_t a, uint64_t b);
float task_names_share_prefix(const struct task_name *a, const struct task_name *b);
