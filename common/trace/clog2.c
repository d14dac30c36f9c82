/* The records of CLOG-2, versions 02.10 to 02.44. */
#include <errno.h>
#include <inttypes.h>

#include "common/base/text.h"
#include "common/trace/clog-dialect.h"
#include "common/trace/clog2-records.h"

#define FIRST_VERSION "CLOG-02.10"
#define VERSION_WITH_THREADS "CLOG-02.30"
#define LAST_VERSION "CLOG-02.44"
#define NAME_BYTES 32
#define HOST_BYTES 20
#define BARE_EVENT_BYTES 32
#define OLD_COMMUNICATOR_BYTES 16
/* The time of a merged file's last record. */
#define END_OF_TIME_S 1e8

static const uint8_t body_bytes[CLOG_RECORD_TYPES] = {
    [TYPE_STATE_DEFINITION] = 112,  [TYPE_EVENT_DEFINITION] = 104,
    [TYPE_CONSTANT] = 40,           [TYPE_EVENT] = 8,
    [TYPE_EVENT_WITH_PAYLOAD] = 40, [TYPE_MESSAGE] = 24,
    [TYPE_COLLECTIVE] = 16,         [TYPE_COMMUNICATOR] = 48,
    [TYPE_SOURCE_LOCATION] = 48,    [TYPE_TIME_SHIFT] = 8,
};

struct record {
    double time_s;
    int32_t communicator, rank, thread, type;
    const uint8_t *body;
};

static int32_t i32(const struct clog *clog, const uint8_t *bytes) {
    return read_i32(bytes, clog->big_endian);
}

static int32_t type_of(const struct clog *clog, const uint8_t *bytes) {
    return i32(clog, bytes + (clog->has_threads ? 20 : 8));
}

static struct record record_at(const struct clog *clog, const uint8_t *bytes) {
    double time_s = read_f64(bytes, clog->big_endian);

    if (!clog->has_threads)
        return (struct record){time_s, WORLD_COMMUNICATOR,   i32(clog, bytes + 12),
                               0,      type_of(clog, bytes), bytes + 16};
    return (struct record){time_s,
                           i32(clog, bytes + 8),
                           i32(clog, bytes + 12),
                           i32(clog, bytes + 16),
                           type_of(clog, bytes),
                           bytes + 24};
}

static int measure(const struct clog *clog, const uint8_t *bytes, struct error *error) {
    int32_t type = type_of(clog, bytes);

    if (type < 0 || type >= CLOG_RECORD_TYPES)
        return error_set(error, -EINVAL, "unknown record type %" PRId32, type);
    return (int)clog_lead_bytes(clog) + (type == TYPE_COMMUNICATOR && !clog->has_threads
                                             ? OLD_COMMUNICATOR_BYTES
                                             : body_bytes[type]);
}

/* The world communicator's global id. Hashed as values, since a job's files differ in byte order.
 */
static void take_job_id(struct clog *clog, const struct record *record) {
    const uint8_t *id = record->body + 16;
    int32_t random = i32(clog, id);
    double clock = read_f64(id + 4, clog->big_endian);
    char host[HOST_BYTES + 1];

    if (clog->header.has_job_id || i32(clog, record->body) != COMMUNICATOR_WORLD ||
        (random == 0 && clock == 0))
        return;

    read_text(id + 12, HOST_BYTES, host);
    clog->header.has_job_id = true;
    clog->header.job = HASH_INIT;
    hash_add_number(&clog->header.job, random);
    hash_add_number(&clog->header.job, clock);
    hash_add_string(&clog->header.job, host);
}

static int check_rank(const struct clog *clog, int32_t rank, struct error *error) {
    if (rank < 0 || (clog->header.ranks > 0 && rank >= clog->header.ranks))
        return error_set(error, -EINVAL, "rank %" PRId32 " is not one of the job's", rank);
    return 0;
}

/* Every process first sets its clock and then joins the world. */
static int identify_process(struct clog *clog, const uint8_t *bytes, struct error *error) {
    struct record record = record_at(clog, bytes);

    clog->header.rank = record.rank;
    if (clog->has_threads && record.type == TYPE_TIME_SHIFT)
        record = record_at(clog, record.body + body_bytes[TYPE_TIME_SHIFT]);
    if (clog->has_threads && record.type == TYPE_COMMUNICATOR)
        take_job_id(clog, &record);
    return check_rank(clog, clog->header.rank, error);
}

static int begin(struct clog *clog, const uint8_t *head, struct error *error) {
    struct clog2_preamble preamble;

    int r = clog2_preamble_parse(head, &preamble, error);
    if (r < 0)
        return r;
    if (strlen(preamble.version) != strlen(LAST_VERSION) ||
        strcmp(preamble.version, FIRST_VERSION) < 0 || strcmp(preamble.version, LAST_VERSION) > 0)
        return error_set(error, -EINVAL,
                         "the trace is %s, and profd reads " FIRST_VERSION " to " LAST_VERSION,
                         preamble.version);

    memcpy(clog->version, preamble.version, sizeof clog->version);
    clog->has_threads = strcmp(preamble.version, VERSION_WITH_THREADS) >= 0;
    clog->big_endian = preamble.big_endian;
    clog->block_bytes = preamble.block_bytes;
    clog->header.format = TRACE_CLOG2;
    clog->header.local = !preamble.merged;
    clog->header.rank = NO_RANK;
    clog->header.ranks = preamble.ranks;

    r = clog->header.local ? identify_process(clog, head + CLOG2_PREAMBLE_BYTES, error) : 0;
    return r < 0 ? r : CLOG2_PREAMBLE_BYTES;
}

static int decode_communicator(struct clog *clog, const struct record *record,
                               struct error *error) {
    int32_t communicator = i32(clog, record->body + 4), rank = i32(clog, record->body + 8);
    int32_t world_rank = i32(clog, record->body + 12);

    take_job_id(clog, record);
    if (i32(clog, record->body) == COMMUNICATOR_FREED)
        communicators_leave(&clog->communicators, record->communicator, record->rank,
                            record->thread);
    if (rank < 0 || communicator == WORLD_COMMUNICATOR)
        return 0;

    int r = check_rank(clog, world_rank, error);
    if (r < 0)
        return r;
    return communicators_join(&clog->communicators, communicator, rank, world_rank, error);
}

static void decode_constant(struct clog *clog, const struct record *record) {
    char piece[NAME_BYTES + 1];

    if (i32(clog, record->body) != CONSTANT_NAME_PIECE)
        return;
    read_text(record->body + 8, NAME_BYTES, piece);
    strncat(clog->long_name, piece, LIMIT_NAME_BYTES - strlen(clog->long_name));
}

/* Stray bytes are spelt out later, which could make it too long for a phase. */
static bool has_usable_long_name(const struct clog *clog) {
    CLEANUP(buffer_done) struct buffer printable = {0};

    text_escape(&printable, clog->long_name);
    return printable.length > 0 && printable.length <= LIMIT_NAME_BYTES;
}

static int decode_definition(struct clog *clog, const struct record *record, struct error *error) {
    char name[NAME_BYTES + 1];
    struct trace_definition definition = {.name = name};

    if (record->type == TYPE_STATE_DEFINITION) {
        definition.is_state = true;
        definition.id = i32(clog, record->body + 4);
        definition.end_id = i32(clog, record->body + 8);
        read_text(record->body + 40, NAME_BYTES, name);
    } else {
        definition.id = i32(clog, record->body);
        read_text(record->body + 32, NAME_BYTES, name);
    }
    if (has_usable_long_name(clog))
        definition.name = clog->long_name;

    int r = clog->sink.define(clog->sink.context, &definition, error);
    clog->long_name[0] = '\0';
    return r;
}

static uint64_t channel_of(const struct clog *clog, const struct record *record,
                           const struct trace_event *event) {
    int32_t tag = i32(clog, record->body + (clog->has_threads ? 12 : 4));
    int32_t of_peer = clog->has_threads ? i32(clog, record->body + 4) : record->communicator;

    if (of_peer == record->communicator || clog->header.local)
        return trace_channel(event->kind, record->communicator, record->rank, event->peer, tag);

    /* Over an intercommunicator, the two ends agree only on their ranks in the world. */
    return trace_channel(
        event->kind, -1,
        communicators_world_rank(&clog->communicators, record->communicator, record->rank),
        communicators_world_rank(&clog->communicators, of_peer, event->peer), tag);
}

static int decode_message(const struct clog *clog, const struct record *record,
                          struct trace_event *event, struct error *error) {
    int32_t kind = i32(clog, record->body), bytes = i32(clog, record->body + 16);

    if (kind != MESSAGE_SEND && kind != MESSAGE_RECEIVE)
        return error_set(error, -EINVAL, "a message of unknown kind %" PRId32, kind);
    if (bytes < 0)
        return error_set(error, -EINVAL, "a message of %" PRId32 " bytes", bytes);

    event->kind = kind == MESSAGE_SEND ? TRACE_SEND : TRACE_RECEIVE;
    event->peer = i32(clog, record->body + 8);
    event->bytes = bytes;
    event->channel = channel_of(clog, record, event);
    return 0;
}

static int decode_body(struct clog *clog, const struct record *record, struct trace_event *event,
                       struct error *error) {
    switch (record->type) {
    case TYPE_EVENT:
    case TYPE_EVENT_WITH_PAYLOAD:
        event->kind = TRACE_MARK;
        event->id = i32(clog, record->body);
        return 0;
    case TYPE_MESSAGE:
        return decode_message(clog, record, event, error);
    case TYPE_CONSTANT:
        decode_constant(clog, record);
        return 0;
    case TYPE_STATE_DEFINITION:
    case TYPE_EVENT_DEFINITION:
        return decode_definition(clog, record, error);
    case TYPE_COMMUNICATOR:
        return clog->has_threads && !clog->header.local ? decode_communicator(clog, record, error)
                                                        : 0;
    case TYPE_TIME_SHIFT:
        /* The merge has applied the shifts of a merged file. */
        event->kind = TRACE_CLOCK_SET;
        clog->shift_s = clog->header.local ? read_f64(record->body, clog->big_endian) : 0;
        return 0;
    default:
        return 0;
    }
}

static int find_rank(const struct clog *clog, const struct record *record, struct error *error) {
    if (clog->header.local)
        return clog->header.rank;

    int32_t rank =
        communicators_world_rank(&clog->communicators, record->communicator, record->rank);
    if (rank < 0)
        return error_set(error, -EINVAL, "communicator %" PRId32 " has no rank %" PRId32,
                         record->communicator, record->rank);
    return check_rank(clog, rank, error) < 0 ? -EINVAL : rank;
}

static int decode_one(struct clog *clog, const uint8_t *bytes, struct error *error) {
    struct record record = record_at(clog, bytes);
    struct trace_event event = {.thread = record.thread};

    if (record.type == TYPE_END_BLOCK)
        return RECORD_ENDS_BLOCK;
    if (record.type == TYPE_END_LOG) {
        if (clog->header.local ? record.time_s == 0 : record.time_s != END_OF_TIME_S)
            return error_set(error, -EINVAL, "a false end of the trace, as zeroed bytes make");
        return RECORD_ENDS_LOG;
    }

    /* The body goes first: it may introduce the communicator that its own header names. */
    int r = decode_body(clog, &record, &event, error);
    if (r < 0 || (r = event.rank = find_rank(clog, &record, error)) < 0)
        return r;

    event.time_s = record.time_s + clog->shift_s;
    if (!(fabs(event.time_s) < END_OF_TIME_S))
        return error_set(error, -EINVAL, "a record's time is %g s", event.time_s);
    if (record.thread < 0)
        return error_set(error, -EINVAL, "a record's thread is %" PRId32, record.thread);

    clog->records[record.type]++;
    r = clog->sink.event(clog->sink.context, &event, error);
    return r < 0 ? r : RECORD_IS_DATA;
}

/* Most of a trace is bare events of the world communicator. This takes such as are plainly sound,
 * and leaves the first other record to decode_one(). Returns how many bytes it took. */
static inline ALWAYS_INLINE ptrdiff_t skim_in_order(struct clog *clog, const uint8_t *bytes,
                                                    size_t length, bool big_endian,
                                                    struct error *error) {
    const struct trace_header header = clog->header;
    const uint32_t ranks = header.ranks > 0 ? (uint32_t)header.ranks : INT32_MAX;
    struct trace_event event = {.kind = TRACE_MARK};
    const uint8_t *record = bytes, *end = bytes + length;
    int r = 0;

    for (; end - record >= BARE_EVENT_BYTES && read_i32(record + 20, big_endian) == TYPE_EVENT;
         record += BARE_EVENT_BYTES) {
        event.time_s = read_f64(record, big_endian) + clog->shift_s;
        event.rank = header.local ? header.rank : read_i32(record + 12, big_endian);
        event.thread = read_i32(record + 16, big_endian);
        event.id = read_i32(record + 24, big_endian);
        if (read_i32(record + 8, big_endian) != WORLD_COMMUNICATOR ||
            (uint32_t)event.rank >= ranks || event.thread < 0 ||
            !(fabs(event.time_s) < END_OF_TIME_S) ||
            (r = clog->sink.event(clog->sink.context, &event, error)) < 0)
            break;
    }
    clog->records[TYPE_EVENT] += (size_t)(record - bytes) / BARE_EVENT_BYTES + (r < 0);
    clog->offset += (size_t)(record - bytes);
    return r < 0 ? r : record - bytes;
}

static ptrdiff_t skim(struct clog *clog, const uint8_t *bytes, size_t length, struct error *error) {
    if (!clog->has_threads || clog_hashes_records(clog))
        return 0;
    return clog->big_endian ? skim_in_order(clog, bytes, length, true, error)
                            : skim_in_order(clog, bytes, length, false, error);
}

FLATTEN static int decode(struct clog *clog, const uint8_t *bytes, size_t length,
                          struct error *error) {
    return clog_decode_each(clog, bytes, length, measure, decode_one, skim, error);
}

const struct clog_dialect clog2_dialect = {
    CLOG_HEAD_BYTES,
    {
        [TYPE_STATE_DEFINITION] = "state_def",
        [TYPE_EVENT_DEFINITION] = "event_def",
        [TYPE_CONSTANT] = "constant",
        [TYPE_EVENT] = "event",
        [TYPE_EVENT_WITH_PAYLOAD] = "event_with_payload",
        [TYPE_MESSAGE] = "message",
        [TYPE_COLLECTIVE] = "collective",
        [TYPE_COMMUNICATOR] = "communicator",
        [TYPE_SOURCE_LOCATION] = "source_location",
        [TYPE_TIME_SHIFT] = "time_shift",
    },
    begin,
    measure,
    decode,
};
