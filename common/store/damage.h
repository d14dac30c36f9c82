/* What is wrong with a store, named so that an administrator can tell what was lost. */
#pragma once

#include <errno.h>

#include "common/store/event.h"
#include "common/wire/writer.h"

/* The errno of damage, as opposed to a disk that is full or busy. */
#define STORE_DAMAGED (-EBADMSG)

enum damage_kind {
    DAMAGE_CHANGED,   /* an event is not as it was stored */
    DAMAGE_MISSING,   /* events are gone from within the log, or from its end */
    DAMAGE_MISPLACED, /* an event is sound, but should not be where it is */
    DAMAGE_LOST,      /* the whole log is older than what was acknowledged */
    DAMAGE_FILE,      /* anything around the events */
};

struct damage {
    enum damage_kind kind;
    int64_t first, last;     /* positions; STORE_START where unknown */
    char task[128], id[128]; /* as far as they can be read, else "" */
    struct error error;
};

struct damage damage_changed(const struct log_event *event);
struct damage damage_misplaced(int64_t position);
/* Of the events after one position and up to another. */
struct damage damage_missing(int64_t after, int64_t last);
/* Of no event in particular. */
struct damage damage_described(enum damage_kind kind, const struct error *error);

/* Gives its sentence to `error`, and returns STORE_DAMAGED. */
int damage_refuse(struct damage damage, struct error *error);

/* The first findings, as JSON. All zeros is an empty list. */
struct damage_list {
    struct buffer items;
    size_t count;
};

void damage_list_add(struct damage_list *list, const struct damage *damage);
void damage_list_done(struct damage_list *list);
