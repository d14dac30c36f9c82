#include "common/trace/slog1-frames.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/trace/bytes.h"

#define FRAME_HEAD_BYTES 32
#define STATE_BYTES 34
#define ARROW_BYTES 41
#define FIRST_ARROW_SHAPE 128
#define LAST_SHAPE 255
#define MAX_TIME_S 1e10
/* A record's end is a sum, so it can miss its frame's by rounding. */
#define EDGE_SLACK 1e-6
#define BIG true

void slog1_intervals_done(struct slog1_intervals *intervals) {
    free(intervals->all);
}

/* Which is also the only check on a record's times that the format allows. */
static bool lies_in_sector(const struct slog1_interval *interval, const struct slog1_frame *frame) {
    double end_s = interval->start_s + interval->duration_s;
    double slack_s = EDGE_SLACK * fmax(1, frame->end_s - frame->start_s);
    bool ends_here = interval->sector == SLOG1_CURRENT || interval->sector == SLOG1_INCOMING;

    if (!(fabs(interval->start_s) < MAX_TIME_S && fabs(end_s) < MAX_TIME_S) ||
        (interval->duration_s < 0 && !interval->is_arrow))
        return false;
    return (!slog1_starts_here(interval) || interval->start_s >= frame->start_s - slack_s) &&
           (!ends_here || end_s <= frame->end_s + slack_s);
}

/* Returns the record's size. */
static int decode_interval(const struct slog1 *slog, const uint8_t *bytes, size_t left,
                           struct slog1_interval *interval, struct error *error) {
    size_t size = left < STATE_BYTES ? 0 : read_u16(bytes, BIG);

    if (size < STATE_BYTES || size > left)
        return error_set(error, -EINVAL, "a record does not fit its sector");

    uint32_t shape = read_u16(bytes + 2, BIG), type = read_u16(bytes + 4, BIG);
    interval->is_arrow = shape >= FIRST_ARROW_SHAPE;
    if (shape > LAST_SHAPE || bytes[6] > SLOG1_WHOLE || (interval->is_arrow && size < ARROW_BYTES))
        return error_set(error, -EINVAL, "a record has no known shape");
    if (!(interval->type = slog1_find_type(slog, type)))
        return error_set(error, -EINVAL, "the profile has no type %" PRIu32, type);

    interval->piece = bytes[6];
    interval->start_s = read_f64(bytes + 7, BIG);
    interval->duration_s = read_f64(bytes + 15, BIG);
    interval->node = read_u16(bytes + 23, BIG);
    interval->thread = read_u32(bytes + 26, BIG);
    if (interval->is_arrow) {
        interval->other_node = read_u16(bytes + 30, BIG);
        interval->other_thread = read_u32(bytes + 33, BIG);
    }
    return (int)size;
}

static int decode_sector(struct slog1 *slog, const struct slog1_frame *frame,
                         enum slog1_sector sector, size_t length, struct slog1_intervals *intervals,
                         struct error *error) {
    uint64_t offset = slog->position;
    size_t present = (size_t)MIN(length, slog->size - offset);
    CLEANUP(freep) uint8_t *bytes = xcalloc(present + 1, 1);

    if (slog1_read(slog, offset, bytes, present, "a frame", error) < 0)
        return -EINVAL;

    for (size_t at = 0; at < length;) {
        struct slog1_interval interval = {sector};
        int size = decode_interval(slog, bytes + at, present - at, &interval, error);

        if (size < 0 && present < length)
            return slog1_damaged(error, slog->size, "the trace breaks off within a frame");
        if (size < 0)
            return error_prefix(error, size, "offset %" PRIu64 ": ", offset + at);
        if (!lies_in_sector(&interval, frame))
            return slog1_damaged(error, offset + at, "a record's times are outside its frame");

        intervals->all =
            xgrow(intervals->all, &intervals->capacity, intervals->count + 1, sizeof interval);
        intervals->all[intervals->count++] = interval;
        intervals->by_sector[sector]++;
        at += (size_t)size;
    }
    return 0;
}

int slog1_read_frame(struct slog1 *slog, const struct slog1_frame *frame,
                     struct slog1_intervals *intervals, struct error *error) {
    uint8_t head[FRAME_HEAD_BYTES];
    size_t room = slog->frame_bytes - sizeof head;

    *intervals = (struct slog1_intervals){intervals->all, .capacity = intervals->capacity};
    if (slog1_read(slog, frame->offset, head, sizeof head, "a frame", error) < 0)
        return -EINVAL;

    for (enum slog1_sector sector = 0; sector < SLOG1_SECTORS; sector++) {
        size_t length = read_u32(head + 8 * sector, BIG);

        if (length > room)
            return slog1_damaged(error, frame->offset, "a frame's sectors do not fit it");
        room -= length;
        if (decode_sector(slog, frame, sector, length, intervals, error) < 0)
            return -EINVAL;
        if (intervals->by_sector[sector] != read_u32(head + 8 * sector + 4, BIG))
            return slog1_damaged(error, frame->offset, "a frame miscounts its records");
    }
    return 0;
}

/* An interval's start or end. */
struct edge {
    double time_s;
    const struct slog1_interval *interval;
    bool starts;
};

/* At one instant, ends come first, and of two starts the longer, which encloses the other. */
static int by_time(const void *a, const void *b) {
    const struct edge *first = a, *second = b;

    if (first->time_s != second->time_s)
        return first->time_s < second->time_s ? -1 : 1;
    if (first->starts != second->starts)
        return first->starts ? 1 : -1;
    if (first->interval->duration_s != second->interval->duration_s)
        return first->interval->duration_s > second->interval->duration_s ? -1 : 1;
    /* The writer stores the inner of two equal intervals first, since it ends first. */
    return (first->interval < second->interval) - (first->interval > second->interval);
}

static int play_edge(const struct edge *edge, struct trace_sink sink, struct error *error) {
    const struct slog1_interval *interval = edge->interval;
    bool lasts = interval->start_s + interval->duration_s > interval->start_s;
    struct trace_event event = {
        .time_s = edge->time_s,
        .kind = lasts && !interval->is_arrow ? TRACE_MARK : TRACE_PRESENCE,
        .rank = (int32_t)interval->node,
        .thread = (int32_t)interval->thread,
        .id = (int32_t)(2 * interval->type->type + !edge->starts),
    };

    return sink.event(sink.context, &event, error);
}

static int play_frame(const struct slog1_intervals *intervals, struct trace_sink sink,
                      struct hash *id, struct error *error) {
    CLEANUP(freep) struct edge *edges = xcalloc(2 * intervals->count + 1, sizeof *edges);
    size_t count = 0;
    int r = 0;

    for (size_t i = 0; i < intervals->count; i++) {
        const struct slog1_interval *interval = &intervals->all[i];

        if (slog1_starts_here(interval))
            edges[count++] = (struct edge){interval->start_s, interval, true};
        if (interval->sector == SLOG1_CURRENT || interval->sector == SLOG1_INCOMING)
            edges[count++] = (struct edge){interval->start_s + interval->duration_s, interval};
    }
    qsort(edges, count, sizeof *edges, by_time);

    for (size_t i = 0; r == 0 && i < count; i++) {
        hash_add_number(id, edges[i].time_s);
        r = play_edge(&edges[i], sink, error);
    }
    return r;
}

static int define_types(const struct slog1 *slog, struct trace_sink sink, struct error *error) {
    int r = 0;

    for (size_t i = 0; r == 0 && i < slog->n_types; i++) {
        const struct slog1_type *type = &slog->types[i];
        struct trace_definition definition = {
            .is_state = true,
            .role = strcmp(type->class, "MPI_state") == 0 ? TRACE_ROLE_MPI : TRACE_ROLE_UNSTATED,
            .id = (int32_t)(2 * type->type),
            .end_id = (int32_t)(2 * type->type + 1),
            .name = type->label,
        };

        if (type == slog1_find_type(slog, type->type))
            r = sink.define(sink.context, &definition, error);
    }
    return r;
}

int slog1_play(struct slog1 *slog, struct trace_sink sink, struct hash *ret_id,
               struct error *error) {
    CLEANUP(slog1_intervals_done) struct slog1_intervals intervals = {0};
    struct trace_header header = {TRACE_SLOG1, .rank = NO_RANK, .job = HASH_INIT};

    int r = sink.begin(sink.context, &header, error);
    if (r == 0)
        r = define_types(slog, sink, error);

    for (size_t i = 0; r == 0 && i < slog->n_frames; i++) {
        r = slog1_read_frame(slog, &slog->frames[i], &intervals, error);
        if (r == 0 && (r = play_frame(&intervals, sink, &header.job, error)) < 0)
            error_prepend(error, "offset %" PRIu64 ": ", slog->frames[i].offset);
    }
    if (r == 0 && slog->damage.message[0])
        r = error_set(error, -EINVAL, "%s", slog->damage.message);

    *ret_id = header.job;
    return r;
}
