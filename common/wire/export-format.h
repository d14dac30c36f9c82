/* The lines of an export: a heading, the events, and an ending. profctl-import(1) shows them.
 *
 * Each event has a `sum` of itself and all before it. The order of events shapes the answers, so
 * an import has to see a lost or altered line before it sends the next. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/hash.h"
#include "common/wire/json.h"

#define EXPORT_FORMAT "profd-export"
#define EXPORT_VERSION 3
#define FIRST_EXPORT_VERSION 2

/* What has been written or read so far. */
struct export {
    struct hash sum;
    size_t events;
};

#define EXPORT_INIT ((struct export){HASH_INIT})

/* These append a line. The event is as `events` gives it, and is changed. */
void export_write_heading(struct buffer *out);
void export_write_event(struct export *export, json_t *event, struct buffer *out);
void export_write_ending(const struct export *export, struct buffer *out);

/* Returns 1 for the ending, and 0 for an event, which is left as `events.apply` takes it. */
int export_check_line(struct export *export, json_t *line, struct error *error);
