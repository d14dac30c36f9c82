#include "client/tracer/encoder.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/text-prefix.h"
#include "common/trace/clog2-preamble.h"
#include "common/trace/clog2-records.h"

/* Small, since every flush costs the rest of a block. */
#define BLOCK_BYTES 512
#define NO_COMMUNICATOR (-999999999)
#define COMMUNICATOR_SELF 1
#define COLOUR "gray"

_Static_assert(ENCODER_BUFFER_BYTES % BLOCK_BYTES == 0, "the buffer holds whole blocks");

#define RECORD __attribute__((packed, may_alias))

/* Everything is logged under the world communicator, so `rank` is always the world's. */
struct RECORD header {
    double time_s;
    int32_t communicator, rank, thread, type;
};

struct RECORD state_definition {
    int32_t number, start_id, end_id, padding;
    char colour[24], name[32], format[40];
};

struct RECORD event_definition {
    int32_t id, padding;
    char colour[24], name[32], format[40];
};

struct RECORD constant {
    int32_t kind, value;
    char name[32];
};

struct RECORD mark {
    int32_t id, padding;
};

struct RECORD message {
    int32_t kind, communicator, peer, tag, bytes, padding;
};

struct RECORD communicator {
    int32_t kind, id, rank, world_rank;
    /* The global id. The job's name takes the place of its creator's. */
    int32_t random;
    double clock;
    char creator[20];
};

static void put_out(struct encoder *encoder) {
    if (encoder->used > 0)
        encoder->output(encoder->buffer, encoder->used);
    encoder->used = 0;
    encoder->block_end = BLOCK_BYTES;
}

static void close_block(struct encoder *encoder, enum record_type type, double time_s) {
    struct header header = {time_s, .rank = encoder->rank, .type = (int32_t)type};
    char *rest = mempcpy(encoder->buffer + encoder->used, &header, sizeof header);

    memset(rest, 0, encoder->block_end - encoder->used - sizeof header);
    encoder->used = encoder->block_end;
    encoder->block_end += BLOCK_BYTES;
    if (encoder->used == sizeof encoder->buffer)
        put_out(encoder);
}

/* Returns the place of its body. Fields are stored one by one, straight into the buffer: copying a
 * record that has just been built would wait for each of its stores. */
static inline void *add_header(struct encoder *encoder, enum record_type type, double time_s,
                               int32_t thread, size_t body_bytes) {
    /* The record that closes the block must fit too. */
    if (encoder->used + 2 * sizeof(struct header) + body_bytes > encoder->block_end)
        close_block(encoder, TYPE_END_BLOCK, time_s);

    struct header *header = (void *)(encoder->buffer + encoder->used);
    encoder->used += sizeof *header + body_bytes;
    *header = (struct header){time_s, COMMUNICATOR_WORLD, encoder->rank, thread, (int32_t)type};
    return header + 1;
}

#define ADD(encoder, type, time_s, thread, body)                                                   \
    (*(__typeof__(body) *)add_header(encoder, type, time_s, thread, sizeof(body)) = (body))

static void add_preamble(struct encoder *encoder, int ranks) {
    snprintf(encoder->buffer, CLOG2_PREAMBLE_BYTES,
             "CLOG-02.44|is_big_endian=|%s|is_finalzed=|FALSE|block_size=|%d|"
             "num_buffered_blocks=|1|max_comm_world_size=|%d|max_thread_count=|1|"
             "known_eventID_start=|0|user_eventID_start=|600|known_solo_eventID_start=|-10|"
             "user_solo_eventID_start=|5000|known_stateID_count=|300|user_stateID_count=|100|"
             "known_solo_eventID_count=|10|user_solo_eventID_count=|100|"
             "commtable_fptr=|0|1073741824|0",
             BYTE_ORDER == BIG_ENDIAN ? "TRUE " : "FALSE", BLOCK_BYTES, ranks);
    for (char *bar = encoder->buffer; (bar = strchr(bar, '|'));)
        *bar++ = '\0';

    encoder->used = CLOG2_PREAMBLE_BYTES;
    encoder->block_end = encoder->used + BLOCK_BYTES;
}

void encoder_begin(struct encoder *encoder, const struct process *process,
                   struct clock_reading origin, void (*output)(const void *bytes, size_t length)) {
    struct communicator world = {COMMUNICATOR_WORLD, 0, process->rank, process->rank, .random = 1};
    struct communicator self = {COMMUNICATOR_SELF, 1, 0, process->rank, 2 + process->rank};
    double shift_s = 0;

    *encoder = (struct encoder){output, process->rank, origin};
    memcpy(world.creator, process->job, sizeof process->job);
    memcpy(self.creator, process->job, sizeof process->job);

    add_preamble(encoder, process->ranks);
    ADD(encoder, TYPE_TIME_SHIFT, 0, 0, shift_s);
    ADD(encoder, TYPE_COMMUNICATOR, 0, 0, world);
    ADD(encoder, TYPE_COMMUNICATOR, 0, 0, self);
}

static void add_name_pieces(struct encoder *encoder, const char *name) {
    while (*name) {
        struct constant piece = {CONSTANT_NAME_PIECE};
        size_t length = strnlen(name, sizeof piece.name - 1);

        memcpy(piece.name, name, length);
        ADD(encoder, TYPE_CONSTANT, 0, 0, piece);
        name += length;
    }
}

void encoder_define_state(struct encoder *encoder, int32_t start_id, const char *name) {
    struct state_definition body = {encoder->n_states++, start_id, start_id + 1, .colour = COLOUR};

    if (strlen(name) >= sizeof body.name)
        add_name_pieces(encoder, name);
    memcpy(body.name, name, text_prefix_length(name, sizeof body.name - 1));
    ADD(encoder, TYPE_STATE_DEFINITION, 0, 0, body);
}

void encoder_define_event(struct encoder *encoder, int32_t id, const char *name) {
    struct event_definition body = {id, .colour = COLOUR};

    snprintf(body.name, sizeof body.name, "%s", name);
    ADD(encoder, TYPE_EVENT_DEFINITION, 0, 0, body);
}

static double trace_time_s(const struct encoder *encoder, int64_t time_ns) {
    return (double)(time_ns - encoder->origin.ns) / SECOND_NS;
}

void encoder_add(struct encoder *encoder, const struct batch *batch) {
    /* Counted back from now, so that an error in the rate does not grow with the trace. */
    struct clock_reading now = clock_read();
    double now_s = trace_time_s(encoder, now.ns), time_s = *batch->latest_s;
    double tick_s = now_s / (double)MAX(now.ticks - encoder->origin.ticks, 1);

    for (const struct event *event = batch->events; event < batch->events + batch->count; event++) {
        int64_t ticks = atomic_load_explicit(&event->ticks, memory_order_relaxed);

        __builtin_prefetch(event + PREFETCH_EVENTS);
        /* A reader takes time that goes back for damage. */
        time_s = MAX(time_s, now_s - (double)(now.ticks - ticks) * tick_s);

        if (event->kind == EVENT_MARK)
            ADD(encoder, TYPE_EVENT, time_s, batch->thread, ((struct mark){event->id_or_tag}));
        else
            ADD(encoder, TYPE_MESSAGE, time_s, batch->thread,
                ((struct message){event->kind == EVENT_SEND ? MESSAGE_SEND : MESSAGE_RECEIVE,
                                  NO_COMMUNICATOR, event->peer, event->id_or_tag, event->bytes}));
    }
    *batch->latest_s = time_s;
}

void encoder_break_silence(struct encoder *encoder, const struct batch *batch, int32_t id,
                           double silence_s) {
    double now_s = trace_time_s(encoder, clock_now_ns());

    if (now_s - *batch->latest_s < silence_s)
        return;
    *batch->latest_s = now_s - silence_s / 2;
    ADD(encoder, TYPE_EVENT, *batch->latest_s, batch->thread, ((struct mark){id}));
}

void encoder_flush(struct encoder *encoder) {
    if (encoder->used % BLOCK_BYTES != 0)
        close_block(encoder, TYPE_END_BLOCK, 0);
    put_out(encoder);
}

void encoder_end(struct encoder *encoder) {
    close_block(encoder, TYPE_END_LOG, trace_time_s(encoder, clock_now_ns()));
    put_out(encoder);
}
