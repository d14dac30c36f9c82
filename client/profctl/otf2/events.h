/* Reads an archive's events, one location after another. Only one location's file is open at a
 * time, and libotf2 holds a fixed number of its chunks. */
#pragma once

#include "client/profctl/otf2/definitions.h"
#include "client/profctl/otf2/otf2.h"

/* What otf2_play() says of an archive before its events have been read. */
json_t *events_begin_facts(const struct archive *archive, const struct definitions *definitions);

/* Calls the sink's `define` and `event`, and adds to the facts. */
int events_read(struct archive *archive, struct definitions *definitions, enum otf2_scope scope,
                struct trace_sink sink, json_t *facts, struct error *error);
