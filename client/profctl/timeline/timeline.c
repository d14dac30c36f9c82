/* The trace is read twice: first for its start and for names, which may come after their events,
 * and then to write. */
#include "client/profctl/timeline/timeline.h"

#include <stdlib.h>
#include <sys/param.h>

#include "client/profctl/otf2/otf2.h"
#include "client/profctl/timeline/messages.h"
#include "client/support/human/format.h"
#include "common/base/alloc.h"
#include "common/trace/slog1-frames.h"
#include "common/trace/states.h"
#include "common/trace/timelines.h"

/* An end is a start plus a duration, and some writers round both to microseconds. */
#define SLOG1_ROUNDING_NS 1000

struct export {
    const struct trace_file *trace;
    bool is_slog1;
    struct slog1 slog;
    json_t *facts; /* of OTF2 */
    bool lacks_communicators;

    /* From the first reading. */
    struct states states;
    struct timelines timelines;
    double origin_s;
    uint64_t sound_events; /* that the second reading has yet to reach */

    struct window window;
    struct track *tracks; /* by timeline */
    size_t n_tracks;
    struct messages messages;
    struct trace_events events;
};

static void export_done(struct export *export) {
    for (size_t i = 0; i < export->n_tracks; i++)
        track_done(&export->tracks[i]);
    free(export->tracks);
    messages_done(&export->messages);
    trace_events_done(&export->events);
    timelines_done(&export->timelines);
    states_done(&export->states);
    json_decref(export->facts);
    if (export->is_slog1)
        slog1_done(&export->slog);
}

static int play(struct export *export, struct trace_sink sink, struct error *error) {
    const struct trace_file *trace = export->trace;
    struct hash id;

    if (trace->anchor)
        return otf2_play(trace->anchor, OTF2_THREADS_AND_STREAMS, sink, &export->facts, error);
    if (export->is_slog1)
        return slog1_play(&export->slog, sink, &id, error);

    CLEANUP(clog_done) struct clog decoder;
    clog_init(&decoder, sink, trace->rank);
    int r = trace_file_decode(trace->stream, &decoder, error);
    export->lacks_communicators = !decoder.has_threads;
    return r;
}

static int on_begin(void *context, const struct trace_header *header, UNUSED struct error *error) {
    ((struct export *)context)->states.format = header->format;
    return 0;
}

static int on_definition(void *context, const struct trace_definition *definition,
                         struct error *error) {
    return states_define(&((struct export *)context)->states, definition, error);
}

static int admit_event(void *context, const struct trace_event *event, struct error *error) {
    struct export *export = context;
    int r = timelines_admit(&export->timelines, event, error);

    export->sound_events += r >= 0;
    return MIN(r, 0);
}

static int survey(struct export *export, struct error *error) {
    uint8_t head[SLOG1_TELLING_BYTES];
    FILE *stream = export->trace->stream;

    export->is_slog1 = stream && fread(head, sizeof head, 1, stream) == 1 && slog1_recognise(head);

    int r = export->is_slog1 ? slog1_open(&export->slog, stream, error) : 0;
    if (r == 0)
        r = play(export, (struct trace_sink){on_begin, admit_event, on_definition, export}, error);
    if (r == 0 && export->timelines.count == 0)
        return error_set(error, -EINVAL, "the trace has no records");
    return r;
}

/* A span of SLOG-1 may be more than an int64_t holds. */
static int64_t nanoseconds(double time_s) {
    return llround(clamp(time_s * 1e9, -0x1p62, 0x1p62));
}

static int choose_window(struct export *export, const struct timeline_request *request,
                         struct error *error) {
    double span_s = export->timelines.last_s - export->timelines.first_s;

    if (request->from_s > span_s)
        return error_set(error, -EINVAL, "--from is past the end of the trace, which lasts %s",
                         format_figure(UNIT_SECONDS, span_s).text);

    export->origin_s = export->timelines.first_s;
    export->window = (struct window){nanoseconds(known_or(request->from_s, 0)),
                                     nanoseconds(known_or(request->to_s, INFINITY))};
    return 0;
}

static struct track *track_of(const struct export *export, int32_t rank, int32_t thread) {
    uint64_t number = intmap_get(&export->timelines.by_rank_and_thread, intmap_pair(rank, thread));

    return number > 0 ? &export->tracks[number - 1] : NULL;
}

/* From a rank and a thread to the position of its OTF2 location + 1. */
static void index_locations(const json_t *locations, struct intmap *index) {
    json_t *location;
    size_t i;

    json_array_foreach (locations, i, location)
        intmap_put(index,
                   intmap_pair((int32_t)json_figure(location, "rank"),
                               (int32_t)json_figure(location, "thread")),
                   i + 1);
}

/* Perfetto takes threads for those of one Linux host, where a tid is unique and 0 is idle. */
static void make_tracks(struct export *export) {
    const json_t *locations = json_member(export->facts, "locations");
    CLEANUP(intmap_done) struct intmap index = {0}, named = {0};

    index_locations(locations, &index);
    export->n_tracks = export->timelines.count;
    export->tracks = xcalloc(export->n_tracks, sizeof *export->tracks);

    for (size_t i = 0; i < export->n_tracks; i++) {
        CLEANUP(buffer_done) struct buffer process = {0}, thread = {0};
        struct timeline *timeline = &export->timelines.all[i];
        const json_t *location = json_array_get(
            locations, intmap_get(&index, intmap_pair(timeline->rank, timeline->thread)) - 1);
        struct lane lane = {(uint32_t)timeline->rank, (uint32_t)i + 1};

        if (export->is_slog1)
            lane.pid = slog1_rank(&export->slog, lane.pid, (uint32_t)timeline->thread);
        export->tracks[i] = (struct track){&export->events, lane, export->window,
                                           export->is_slog1 ? SLOG1_ROUNDING_NS : 0};
        timeline->latest_s = timeline->first_s;

        buffer_printf(&process, "Rank %" PRIu32, lane.pid);
        if (json_text(location, "node"))
            buffer_printf(&process, " on %s", json_text(location, "node"));
        if (!intmap_get(&named, lane.pid))
            trace_events_name_process(&export->events, lane.pid, buffer_string(&process));
        intmap_put(&named, lane.pid, true);

        if (*json_word(location, "name"))
            buffer_append_string(&thread, json_word(location, "name"));
        else
            buffer_printf(&thread, "Thread %" PRIu32, (uint32_t)timeline->thread);
        trace_events_name_thread(&export->events, lane, buffer_string(&thread),
                                 (uint32_t)timeline->thread);
    }
}

static const char *category_of(enum state_kind kind) {
    return state_is_mpi(kind) ? "mpi" : kind == STATE_LOGGER ? "logger" : "user";
}

static int write_mark(struct export *export, struct track *track, int32_t id, int64_t time_ns,
                      struct error *error) {
    struct mark mark;

    int r = states_resolve(&export->states, id, &mark, error);
    if (r < 0)
        return r;

    struct slice slice = {export->states.all[mark.state].name, category_of(mark.kind), time_ns};
    if (mark.kind != STATE_SOLO && mark.starts)
        return track_start(track, mark.state, slice, error);
    if (mark.kind != STATE_SOLO)
        track_end(track, mark.state, time_ns);
    else if (window_has(track->window, time_ns))
        trace_events_instant(&export->events, track->lane, slice.name, time_ns);
    return 0;
}

static void take_message(struct export *export, const struct track *track,
                         const struct trace_event *event, int64_t time_ns) {
    const char *name = event->kind == TRACE_SEND ? "send" : "receive";

    /* A flow needs a slice at each end. */
    if (track->n_open == 0 && window_has(track->window, time_ns))
        trace_events_slice(&export->events, track->lane,
                           (struct slice){name, "message", time_ns, time_ns});
    messages_add(&export->messages, track, event, time_ns);
}

static int write_event(void *context, const struct trace_event *event, struct error *error) {
    struct export *export = context;
    struct track *track = track_of(export, event->rank, event->thread);

    /* What follows is damaged, or a running job has written it since the first reading. */
    if (export->sound_events == 0 || !track)
        return 0;
    export->sound_events--;

    /* The first reading refused any long step back. A short one must not undo the nesting. */
    struct timeline *timeline = &export->timelines.all[track - export->tracks];
    timeline->latest_s = greater(timeline->latest_s, event->time_s);

    int64_t time_ns = nanoseconds(timeline->latest_s - export->origin_s);
    int r = event->kind == TRACE_MARK ? write_mark(export, track, event->id, time_ns, error) : 0;
    if (event->kind == TRACE_SEND || event->kind == TRACE_RECEIVE)
        take_message(export, track, event, time_ns);
    return r < 0 ? r : export->events.result;
}

/* Playing SLOG-1 gives neither its arrows nor its states of no length. */
static void write_unplayed(struct export *export, const struct slog1_interval *interval) {
    const struct track *track =
        track_of(export, (int32_t)interval->node, (int32_t)interval->thread);
    const struct track *other =
        track_of(export, (int32_t)interval->other_node, (int32_t)interval->other_thread);
    double end_s = interval->start_s + interval->duration_s;
    int64_t start_ns = nanoseconds(interval->start_s - export->origin_s);
    int64_t end_ns = nanoseconds(end_s - export->origin_s);
    const char *label = interval->type->label;
    struct error ignored;
    struct mark mark;

    if (!track || !window_has(export->window, start_ns) || !window_has(export->window, end_ns))
        return;

    if (interval->is_arrow && other && end_ns >= start_ns)
        trace_events_flow(&export->events, (struct flow){label, track->lane, other->lane, start_ns,
                                                         end_ns, UNKNOWN});
    else if (interval->is_arrow && other)
        trace_events_flow(&export->events, (struct flow){label, other->lane, track->lane, end_ns,
                                                         start_ns, UNKNOWN});
    else if (!interval->is_arrow && end_s == interval->start_s &&
             states_resolve(&export->states, (int32_t)(2 * interval->type->type), &mark,
                            &ignored) == 0)
        trace_events_slice(&export->events, track->lane,
                           (struct slice){export->states.all[mark.state].name,
                                          category_of(mark.kind), start_ns, end_ns});
}

static void write_unplayed_of_frames(struct export *export) {
    CLEANUP(slog1_intervals_done) struct slog1_intervals intervals = {0};
    struct slog1 *slog = &export->slog;
    struct error ignored; /* the first reading has met any damage */

    for (size_t i = 0;
         i < slog->n_frames && slog1_read_frame(slog, &slog->frames[i], &intervals, &ignored) == 0;
         i++)
        for (size_t j = 0; j < intervals.count; j++)
            if (slog1_starts_here(&intervals.all[j]))
                write_unplayed(export, &intervals.all[j]);
}

/* Old CLOG gives a peer's rank without its communicator. If no message is lost and yet the channels
 * do not add up, some were not the world's, and any flow may join the wrong ranks. */
static bool peers_are_unknown(const struct export *export) {
    return export->lacks_communicators && export->messages.surplus == 0 &&
           export->messages.imbalance != 0;
}

/* Returns how many sends and receives have no flow. */
static size_t write_rest(struct export *export) {
    for (size_t i = 0; i < export->n_tracks; i++)
        track_finish(&export->tracks[i],
                     nanoseconds(export->timelines.all[i].latest_s - export->origin_s));
    if (export->is_slog1)
        write_unplayed_of_frames(export);
    return peers_are_unknown(export) ? export->messages.count
                                     : messages_write(&export->messages, &export->events);
}

int timeline_write(const struct trace_file *trace, const struct timeline_request *request,
                   json_t **ret, struct error *error) {
    CLEANUP(output_file_done) struct output_file file = {0};
    CLEANUP(export_done) struct export export = {trace, .events = {&file}};
    struct error damage;

    int soundness = survey(&export, &damage);
    int r = export.timelines.count > 0 ? choose_window(&export, request, error) : soundness;
    if (r < 0 && soundness < 0) {
        *error = damage;
        return soundness == -EINPROGRESS ? -EINVAL : soundness;
    }
    if (r < 0 || (r = output_file_open(&file, request->path, error)) < 0)
        return r;

    make_tracks(&export);
    int written = play(
        &export,
        (struct trace_sink){trace_null_sink.begin, write_event, trace_null_sink.define, &export},
        error);
    size_t unmatched = write_rest(&export);
    if ((r = trace_events_finish(&export.events, error)) < 0)
        return r;

    *ret = must(json_pack("{sfsfsfsfsf}", "tracks", (double)export.n_tracks, "slices",
                          (double)export.events.slices, "flows", (double)export.events.flows,
                          "unmatched_ends", (double)unmatched, "bytes", export.events.bytes));
    if (soundness < 0)
        *error = damage;
    return soundness < 0 ? soundness : written;
}
