#include "client/profctl/timeline/trace-events.h"

#define WRITE_BYTES 65536
#define HEAD "{\"displayTimeUnit\":\"ns\",\"traceEvents\":["
#define TAIL "\n]}\n"

void trace_events_done(struct trace_events *events) {
    buffer_done(&events->text);
}

static void write_out(struct trace_events *events) {
    if (events->result == 0)
        events->result = output_file_write(events->file, &events->text, &events->error);
    events->bytes += (double)events->text.length;
    events->text.length = 0;
}

static double microseconds(int64_t time_ns) {
    return (double)time_ns / 1000;
}

static struct writer begin_event(struct trace_events *events, const char *phase, const char *name,
                                 struct lane lane) {
    struct writer writer = {&events->text};

    if (events->text.length >= WRITE_BYTES)
        write_out(events);
    buffer_append_string(&events->text, events->count++ == 0 ? HEAD "\n" : ",\n");

    writer_begin_object(&writer, NULL);
    writer_string(&writer, "ph", phase);
    writer_string(&writer, "name", name);
    writer_number(&writer, "pid", lane.pid);
    writer_number(&writer, "tid", lane.tid);
    return writer;
}

static void end_slice(struct writer *writer, const struct slice *slice, int64_t time_ns) {
    writer_string(writer, "cat", slice->category);
    writer_number(writer, "ts", microseconds(time_ns));
    if (slice->is_unfinished) {
        writer_begin_object(writer, "args");
        writer_bool(writer, "unfinished", true);
        writer_end_object(writer);
    }
    writer_end_object(writer);
}

void trace_events_slice(struct trace_events *events, struct lane lane, struct slice slice) {
    struct writer writer = begin_event(events, "X", slice.name, lane);

    writer_number(&writer, "dur", microseconds(slice.end_ns - slice.start_ns));
    end_slice(&writer, &slice, slice.start_ns);
    events->slices++;
}

void trace_events_async_slice(struct trace_events *events, struct lane lane, struct slice slice) {
    events->slices++;
    for (int is_end = 0; is_end <= 1; is_end++) {
        struct writer writer = begin_event(events, is_end ? "e" : "b", slice.name, lane);

        writer_number(&writer, "id", (double)events->slices);
        end_slice(&writer, &slice, is_end ? slice.end_ns : slice.start_ns);
    }
}

void trace_events_instant(struct trace_events *events, struct lane lane, const char *name,
                          int64_t time_ns) {
    struct writer writer = begin_event(events, "i", name, lane);

    writer_string(&writer, "cat", "event");
    writer_number(&writer, "ts", microseconds(time_ns));
    writer_string(&writer, "s", "t");
    writer_end_object(&writer);
}

void trace_events_flow(struct trace_events *events, struct flow flow) {
    events->flows++;
    for (int is_end = 0; is_end <= 1; is_end++) {
        struct writer writer =
            begin_event(events, is_end ? "f" : "s", flow.name, is_end ? flow.to : flow.from);

        writer_string(&writer, "cat", "message");
        writer_number(&writer, "id", (double)events->flows);
        writer_number(&writer, "ts", microseconds(is_end ? flow.end_ns : flow.start_ns));
        /* It ends in the slice around that time, and not in the next. */
        if (is_end)
            writer_string(&writer, "bp", "e");
        if (!is_end && known(flow.bytes)) {
            writer_begin_object(&writer, "args");
            writer_number(&writer, "bytes", flow.bytes);
            writer_end_object(&writer);
        }
        writer_end_object(&writer);
    }
}

static void describe(struct trace_events *events, const char *what, struct lane lane,
                     const char *name, uint32_t order) {
    struct writer writer = begin_event(events, "M", what, lane);

    writer_begin_object(&writer, "args");
    if (name)
        writer_string(&writer, "name", name);
    else
        writer_number(&writer, "sort_index", order);
    writer_end_object(&writer);
    writer_end_object(&writer);
}

void trace_events_name_process(struct trace_events *events, uint32_t pid, const char *name) {
    describe(events, "process_name", (struct lane){pid}, name, 0);
    describe(events, "process_sort_index", (struct lane){pid}, NULL, pid);
}

void trace_events_name_thread(struct trace_events *events, struct lane lane, const char *name,
                              uint32_t order) {
    describe(events, "thread_name", lane, name, 0);
    describe(events, "thread_sort_index", lane, NULL, order);
}

int trace_events_finish(struct trace_events *events, struct error *error) {
    buffer_append_string(&events->text, events->count == 0 ? HEAD TAIL : TAIL);
    write_out(events);
    if (events->result < 0)
        *error = events->error;
    return events->result < 0 ? events->result : output_file_finish(events->file, error);
}
