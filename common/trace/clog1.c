/* The records of CLOG-1, from MPICH 1.1.0 to 1.2.7.
 *
 * There is no header: a merged file is known by its first record's type and length. A local file is
 * a memory dump, with a pointer before each block and neither lengths nor ranks filled in. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/trace/clog-dialect.h"

#define HEADER_BYTES 24
#define LENGTH_UNIT 8
#define POINTER_BYTES 8
#define TEXT_BYTES 16
#define MAX_TIME_S 1e10

enum record_type {
    TYPE_END_LOG = -2,
    TYPE_END_BLOCK = -1,
    TYPE_RAW = 1,
    TYPE_MESSAGE,
    TYPE_COLLECTIVE,
    TYPE_COMMUNICATOR,
    TYPE_EVENT_DEFINITION,
    TYPE_STATE_DEFINITION,
    TYPE_SOURCE_LOCATION,
    TYPE_TIME_SHIFT,
};

/* Ids of raw records that are no events. */
#define RAW_SEND (-101)
#define RAW_RECEIVE (-102)
#define RAW_CONSTANT (-201)

/* 0 if there is no such type. */
static int record_bytes(int32_t type) {
    static const uint8_t bytes[] = {
        [TYPE_RAW] = 56,
        [TYPE_MESSAGE] = 48,
        [TYPE_COLLECTIVE] = 48,
        [TYPE_COMMUNICATOR] = 40,
        [TYPE_EVENT_DEFINITION] = 48,
        [TYPE_STATE_DEFINITION] = 80,
        [TYPE_SOURCE_LOCATION] = 72,
        [TYPE_TIME_SHIFT] = 32,
    };

    if (type == TYPE_END_LOG || type == TYPE_END_BLOCK)
        return HEADER_BYTES;
    return type > 0 && type <= TYPE_TIME_SHIFT ? bytes[type] : 0;
}

static bool has_its_length(const uint8_t *record, bool big_endian) {
    int bytes = record_bytes(read_i32(record + 8, big_endian));

    return bytes > 0 && read_i32(record + 12, big_endian) == bytes / LENGTH_UNIT;
}

static bool starts_merged(const uint8_t *head, bool big_endian) {
    return read_i32(head + 8, big_endian) > 0 && has_its_length(head, big_endian);
}

/* The first time is a few moments after 0, which rules out most files that have a 7 there. */
static bool starts_local(const uint8_t *head, bool big_endian) {
    double time_s = fabs(read_f64(head + POINTER_BYTES, big_endian));

    return read_i32(head + POINTER_BYTES + 8, big_endian) == TYPE_SOURCE_LOCATION &&
           (time_s == 0 || (time_s > 1e-12 && time_s < MAX_TIME_S));
}

bool clog1_recognise(const uint8_t *head) {
    return starts_merged(head, true) || starts_merged(head, false) || starts_local(head, true) ||
           starts_local(head, false);
}

static int begin(struct clog *clog, const uint8_t *head, UNUSED struct error *error) {
    struct trace_header *header = &clog->header;

    header->format = TRACE_CLOG1;
    header->local = !starts_merged(head, true) && !starts_merged(head, false);
    header->rank = !header->local ? NO_RANK : header->rank == NO_RANK ? 0 : header->rank;
    clog->big_endian = header->local ? starts_local(head, true) : starts_merged(head, true);
    if (header->local) {
        clog->block_bytes = CLOG1_BLOCK_BYTES;
        clog->gap_bytes = POINTER_BYTES;
    }
    return (int)clog->gap_bytes;
}

static int measure(const struct clog *clog, const uint8_t *record, struct error *error) {
    int32_t type = read_i32(record + 8, clog->big_endian);

    if (record_bytes(type) == 0)
        return error_set(error, -EINVAL, "unknown record type %" PRId32, type);
    if (!clog->header.local && type > 0 && !has_its_length(record, clog->big_endian))
        return error_set(error, -EINVAL, "a record of type %" PRId32 " has the wrong length", type);
    return record_bytes(type);
}

/* A message's text is its tag and its size. A long tag can leave no room for the size. */
static int decode_message(const uint8_t *body, struct trace_event *event, struct error *error) {
    char text[TEXT_BYTES + 1];

    read_text(body + 16, TEXT_BYTES, text);
    const char *size = strchr(text + strspn(text, " "), ' ');
    char *end = NULL;

    event->bytes = size ? (double)strtoll(size, &end, 10) : 0;
    if (event->bytes < 0 || (end && *end))
        return error_set(error, -EINVAL, "a message's tag and size are \"%s\"", text);

    /* The communicator is not logged. */
    event->channel =
        trace_channel(event->kind, 0, event->rank, event->peer, (int32_t)strtol(text, NULL, 10));
    return 0;
}

static int decode_raw(const struct clog *clog, const uint8_t *body, struct trace_event *event,
                      struct error *error) {
    int32_t id = read_i32(body, clog->big_endian), data = read_i32(body + 4, clog->big_endian);
    bool is_message = id == RAW_SEND || id == RAW_RECEIVE;

    /* Old releases log transfers with MPI_PROC_NULL, whose rank is negative. */
    if (id == RAW_CONSTANT || (is_message && data < 0))
        return 0;

    event->kind = !is_message ? TRACE_MARK : id == RAW_SEND ? TRACE_SEND : TRACE_RECEIVE;
    event->id = id;
    event->peer = data;
    return is_message ? decode_message(body, event, error) : 0;
}

static int decode_definition(struct clog *clog, bool is_state, const uint8_t *body,
                             struct error *error) {
    char name[TEXT_BYTES + 1];
    struct trace_definition definition = {
        .is_state = is_state,
        .id = read_i32(is_state ? body + 4 : body, clog->big_endian),
        .end_id = is_state ? read_i32(body + 8, clog->big_endian) : 0,
        .name = name,
    };

    read_text(body + (is_state ? 40 : 8), TEXT_BYTES, name);
    return clog->sink.define(clog->sink.context, &definition, error);
}

static int decode_one(struct clog *clog, const uint8_t *record, struct error *error) {
    int32_t type = read_i32(record + 8, clog->big_endian);
    struct trace_event event = {
        .time_s = read_f64(record, clog->big_endian),
        .rank = clog->header.local ? clog->header.rank : read_i32(record + 16, clog->big_endian),
    };
    int r = 0;

    if (type < 0)
        return type == TYPE_END_LOG ? RECORD_ENDS_LOG : RECORD_ENDS_BLOCK;
    if (!(fabs(event.time_s) < MAX_TIME_S))
        return error_set(error, -EINVAL, "a record's time is %g s", event.time_s);
    if (event.rank < 0)
        return error_set(error, -EINVAL, "a record's rank is %" PRId32, event.rank);

    if (type == TYPE_RAW)
        r = decode_raw(clog, record + HEADER_BYTES, &event, error);
    else if (type == TYPE_STATE_DEFINITION || type == TYPE_EVENT_DEFINITION)
        r = decode_definition(clog, type == TYPE_STATE_DEFINITION, record + HEADER_BYTES, error);
    if (r < 0)
        return r;

    clog->records[type]++;
    r = clog->sink.event(clog->sink.context, &event, error);
    return r < 0 ? r : RECORD_IS_DATA;
}

FLATTEN static int decode(struct clog *clog, const uint8_t *bytes, size_t length,
                          struct error *error) {
    return clog_decode_each(clog, bytes, length, measure, decode_one, NULL, error);
}

const struct clog_dialect clog1_dialect = {
    CLOG_TELLING_BYTES,
    {
        [TYPE_RAW] = "raw",
        [TYPE_MESSAGE] = "message",
        [TYPE_COLLECTIVE] = "collective",
        [TYPE_COMMUNICATOR] = "communicator",
        [TYPE_EVENT_DEFINITION] = "event_def",
        [TYPE_STATE_DEFINITION] = "state_def",
        [TYPE_SOURCE_LOCATION] = "source_location",
        [TYPE_TIME_SHIFT] = "time_shift",
    },
    begin,
    measure,
    decode,
};
