#include "common/wire/segment.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/base/whole-file.h"

void segment_done(struct segment *segment) {
    buffer_done(&segment->text);
}

void segment_add(struct segment *segment, json_t *event) {
    if (segment->export.events == 0) {
        segment->export = EXPORT_INIT;
        export_write_heading(&segment->text);
    }
    export_write_event(&segment->export, event, &segment->text);
}

int segment_write(struct segment *segment, const char *directory, double at, struct error *error) {
    char token[HASH_HEX_SIZE];

    hash_to_hex(hash_random(), token);
    snprintf(segment->name, sizeof segment->name, "%017.6f-%s" SEGMENT_SUFFIX, at, token);
    export_write_ending(&segment->export, &segment->text);
    return whole_file_write(directory, segment->name, &segment->text, error);
}

double segment_time(const char *name) {
    return clamp(known_or(strtod(name, NULL), 0), 0, 1e11);
}
