/* A file of a home history: some events, in the format of an export.
 *
 * A segment never changes and no name is used twice, so hosts can share a directory of them over
 * NFS without locks. docs/design/home.md has the design. */
#pragma once

#include "common/wire/export-format.h"

#define SEGMENT_SUFFIX ".jsonl"
#define SEGMENT_NAME_SIZE 64

/* All zeros is an empty one. */
struct segment {
    struct buffer text;
    struct export export;
    char name[SEGMENT_NAME_SIZE]; /* once it is written */
};

void segment_done(struct segment *segment);

/* The event is as `events.apply` takes it, and is changed. */
void segment_add(struct segment *segment, json_t *event);

/* It must have an event. Names sort by `at`, a Unix time. */
int segment_write(struct segment *segment, const char *directory, double at, struct error *error);

/* The `at` that a segment of this name was written with. */
double segment_time(const char *name);
