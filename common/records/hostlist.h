/* Slurm's notation for many names: "rack[1-2]n[01-16,20],login". */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/base/limits.h"

#define HOSTLIST_MAX_DIGITS 18

struct hostlist {
    struct buffer names; /* one after another, each with its NUL */
    size_t count;
};

/* Visits each name in turn, until a visit fails. */
typedef int (*host_visitor)(void *context, const char *name, struct error *error);
int hostlist_walk(const char *text, host_visitor visit, void *context, struct error *error);

/* Appends the names to a zeroed or earlier list. */
int hostlist_expand(struct hostlist *list, const char *text, struct error *error);
void hostlist_done(struct hostlist *list);

/* Appends one name, whatever characters it has. */
int hostlist_add(struct hostlist *list, const char *name, size_t length, struct error *error);

/* Appends the names as a sorted hostlist, each once. Returns how many that is. */
size_t hostlist_print(struct buffer *out, const char *const *names, size_t count);

#define HOSTLIST_FOREACH(name, list)                                                               \
    for (const char *(name) = (list)->names.data;                                                  \
         (name) && (name) < (list)->names.data + (list)->names.length; (name) += strlen(name) + 1)
