/* Writes the JSON of the Trace Event format, which Perfetto and Chromium open, one event a line. */
#pragma once

#include <stdint.h>

#include "client/profctl/archive/output-file.h"
#include "common/wire/writer.h"

/* What a viewer calls a process and a thread. */
struct lane {
    uint32_t pid, tid;
};

/* Times are nanoseconds from the start of the trace, so that rounding keeps slices nested. */
struct slice {
    const char *name, *category;
    int64_t start_ns, end_ns;
    bool is_unfinished; /* the trace lacks its end */
};

struct flow {
    const char *name;
    struct lane from, to;
    int64_t start_ns, end_ns;
    double bytes; /* may be unknown */
};

/* Set `file`, and zero the rest. */
struct trace_events {
    struct output_file *file;
    struct buffer text; /* that has not been written yet */
    size_t count, slices, flows;
    double bytes;

    /* Of the first write that failed. Nothing is written after it. */
    int result;
    struct error error;
};

void trace_events_done(struct trace_events *events);

/* The slices of a lane must nest. Of two with the same start, Perfetto needs the outer first. */
void trace_events_slice(struct trace_events *events, struct lane lane, struct slice slice);

/* For a slice that does not nest. Viewers give it a row of its own. */
void trace_events_async_slice(struct trace_events *events, struct lane lane, struct slice slice);

void trace_events_instant(struct trace_events *events, struct lane lane, const char *name,
                          int64_t time_ns);

/* Viewers draw it only if each end lies in a slice. */
void trace_events_flow(struct trace_events *events, struct flow flow);

void trace_events_name_process(struct trace_events *events, uint32_t pid, const char *name);
void trace_events_name_thread(struct trace_events *events, struct lane lane, const char *name,
                              uint32_t order);

/* Ends the JSON and gives the file its name. */
int trace_events_finish(struct trace_events *events, struct error *error);
