/* profctl trace: look into a trace, with no daemon. */
#include <sys/stat.h>

#include "client/profctl/commands/commands.h"
#include "client/profctl/timeline/timeline.h"
#include "client/profctl/traces/summary.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "common/wire/records.h"

#define MAX_PATH_BYTES 4096
/* Browsers hold the whole file, and several times its size in objects. */
#define LARGE_TIMELINE_BYTES (256 * MIB)

#define REQUEST(name) offsetof(struct timeline_request, name)
static const struct field own_options[] = {
    {"timeline", REQUEST(path), UNIT_TEXT, 0, MAX_PATH_BYTES},
    {"from", REQUEST(from_s), UNIT_SECONDS, 0, MAX_SECONDS},
    {"to", REQUEST(to_s), UNIT_SECONDS, 0, MAX_SECONDS},
    {0},
};

static bool is_damage(int result) {
    return result < 0 && result != -EINPROGRESS;
}

static int summarise(struct invocation *invocation, const char *path,
                     const struct trace_file *trace) {
    struct error *error = &invocation->error;
    json_auto_t *summary = NULL;

    int r = trace->anchor ? summarise_otf2(trace->anchor, &summary, error)
                          : summarise_trace(trace->stream, trace->rank, &summary, error);
    if (summary && is_damage(r))
        json_put(summary, "error", name_to_json(error->message));
    if (summary && invocation->json) {
        json_put(summary, "file", name_to_json(basename(path)));
        say_json(summary);
    } else if (summary)
        summary_show(path, summary);
    return r;
}

static void show_timeline(const char *path, const json_t *counts) {
    say("%s: %s and %s on %s (%s).", path,
        format_count(json_figure(counts, "slices"), "slice").text,
        format_count(json_figure(counts, "flows"), "message").text,
        format_count(json_figure(counts, "tracks"), "track").text,
        format_figure(UNIT_BYTES, json_figure(counts, "bytes")).text);
    if (json_figure(counts, "unmatched_ends") > 0)
        say("Sends and receives that have no arrow, for lack of their other end: %.0f.",
            json_figure(counts, "unmatched_ends"));
    say(json_figure(counts, "bytes") > LARGE_TIMELINE_BYTES
            ? "That is much for a viewer; --from and --to cut it."
            : "Open it in Perfetto.");
}

/* The timeline would take the trace's place. */
static bool is_the_trace(const char *path, const struct trace_file *trace) {
    struct stat output, input;

    return stat(path, &output) == 0 &&
           (trace->anchor ? stat(trace->anchor, &input) : fstat(fileno(trace->stream), &input)) ==
               0 &&
           input.st_dev == output.st_dev && input.st_ino == output.st_ino;
}

static int write_timeline(struct invocation *invocation, const struct timeline_request *request,
                          const struct trace_file *trace) {
    struct error *error = &invocation->error;
    json_auto_t *counts = NULL;

    if (is_the_trace(request->path, trace))
        return error_set(error, -EINVAL, "--timeline names the trace itself");

    int r = timeline_write(trace, request, &counts, error);
    if (!counts || strcmp(request->path, "-") == 0)
        return r;

    if (is_damage(r))
        json_put(counts, "error", name_to_json(error->message));
    if (invocation->json)
        say_json(counts);
    else
        show_timeline(request->path, counts);
    return r;
}

static int look_into(struct invocation *invocation, const char *path, void *context) {
    const struct timeline_request *request = context;
    CLEANUP(trace_file_done) struct trace_file trace = {0};

    int r = trace_file_open(&trace, path, &invocation->error);
    if (r == 0)
        r = request->path ? write_timeline(invocation, request, &trace)
                          : summarise(invocation, path, &trace);

    /* Such a file is sound as far as it goes. */
    if (r == -EINPROGRESS)
        complain("%s: %s", path, invocation->error.message);
    return r == -EINPROGRESS ? 0 : r == CLOG_OTHER_FORMAT ? -EINVAL : r;
}

static int run(struct invocation *invocation) {
    struct timeline_request request = {.from_s = UNKNOWN, .to_s = UNKNOWN};
    struct error *error = &invocation->error;

    if (FIELDS_DECODE(invocation->options, error, {own_options, &request}) < 0)
        return error_prefix(error, COMMAND_MISUSED, "--");
    if (!request.path && (known(request.from_s) || known(request.to_s)))
        return error_set(error, COMMAND_MISUSED, "--from and --to need --timeline");
    if (request.to_s <= known_or(request.from_s, 0))
        return error_set(error, COMMAND_MISUSED, "--to must be later than --from");
    return command_each_file(invocation, look_into, &request);
}

const struct command command_trace = {
    "trace",
    "FILE",
    "Summarise a trace or export its timeline, with no daemon",
    "  --timeline OUT.json   write a timeline for Perfetto or chrome://tracing instead\n"
    "  --from T, --to T      only this part of it, counted from the trace's start\n"
    "\n"
    "FILE is CLOG-1, CLOG-2, SLOG-1 or the anchor file of an OTF2 archive; - is standard input.\n"
    "A state's TOTAL is summed over all threads and includes the states within it. IMBALANCE is\n"
    "how much longer the busiest rank spent in it than the mean rank. A damaged trace is shown as\n"
    "far as the damage.\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = {own_options},
    .run = run,
};
