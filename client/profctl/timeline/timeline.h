/* A trace of any format as a file for a timeline viewer. */
#pragma once

#include "client/profctl/traces/file.h"

struct timeline_request {
    const char *path;    /* "-" is standard output */
    double from_s, to_s; /* from the start of the trace; unknown for its own start and end */
};

/* `ret` gets the counts that profctl-trace(1) lists, once the file is written. That is also done
 * for what came before any damage, and the damage is then returned. */
int timeline_write(const struct trace_file *trace, const struct timeline_request *request,
                   json_t **ret, struct error *error);
