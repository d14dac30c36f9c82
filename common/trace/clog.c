#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "common/trace/clog-dialect.h"
#include "common/trace/otf2-anchor.h"
#include "common/trace/slog1.h"

struct input {
    const uint8_t *bytes;
    size_t length;
};

void clog_init(struct clog *clog, struct trace_sink sink, int32_t rank) {
    *clog = (struct clog){.sink = sink, .header = {.rank = rank, .job = HASH_INIT}};
}

void clog_done(struct clog *clog) {
    communicators_done(&clog->communicators);
}

static void advance(struct input *input, size_t length) {
    input->bytes += length;
    input->length -= length;
}

/* Returns whether that many bytes are held now. */
static bool hold(struct clog *clog, struct input *input, size_t length) {
    size_t more = clog->n_held < length ? min_size(length - clog->n_held, input->length) : 0;

    memcpy(clog->held + clog->n_held, input->bytes, more);
    clog->n_held += more;
    advance(input, more);
    return clog->n_held >= length;
}

/* The next `length` bytes in one piece, or NULL until they have all come. */
static const uint8_t *peek(struct clog *clog, struct input *input, size_t length) {
    if (clog->n_held == 0 && input->length >= length)
        return input->bytes;
    return hold(clog, input, length) ? clog->held : NULL;
}

static void begin_block(struct clog *clog) {
    clog->stage = CLOG_IN_BLOCK;
    clog->block_end = clog->offset + (clog->block_bytes ? clog->block_bytes : CLOG1_BLOCK_BYTES);
}

static void end_block(struct clog *clog, enum record_role role) {
    /* A writer closes a block only when it is nearly full, so the first one shows the size. */
    if (clog->block_bytes == 0) {
        bool small = clog->offset <= CLOG1_SMALL_BLOCK_BYTES;

        clog->block_end = small ? CLOG1_SMALL_BLOCK_BYTES : CLOG1_BLOCK_BYTES;
        clog->block_bytes = small && role == RECORD_ENDS_LOG ? 0 : (uint32_t)clog->block_end;
    }
    clog->stage = role == RECORD_ENDS_LOG ? CLOG_IN_LAST_JUNK : CLOG_IN_JUNK;
}

/* Decodes the next record, however it is cut, and with it as many more as lie whole in the input.
 */
static int decode_records(struct clog *clog, struct input *input, struct error *error) {
    const uint8_t *record = peek(clog, input, clog_lead_bytes(clog));
    if (!record)
        return 0;

    int length = clog->dialect->measure(clog, record, error);
    if (length < 0)
        return length;
    if (clog->offset + (size_t)length > clog->block_end)
        return error_set(error, -EINVAL, "a record runs past the end of its block");
    if (!(record = peek(clog, input, (size_t)length)))
        return 0;

    uint64_t began = clog->offset;
    size_t most =
        clog->n_held > 0 ? (size_t)length : (size_t)MIN(input->length, clog->block_end - began);
    int role = clog->dialect->decode(clog, record, most, error);
    if (role < 0)
        return role;

    if (clog->n_held == 0)
        advance(input, (size_t)(clog->offset - began));
    clog->n_held = 0;
    if (role != RECORD_IS_DATA)
        end_block(clog, (enum record_role)role);
    return 0;
}

static void skip_junk(struct clog *clog, struct input *input) {
    bool is_last = clog->stage == CLOG_IN_LAST_JUNK;
    uint64_t end = clog->block_end + (is_last ? 0 : clog->gap_bytes);
    size_t length = (size_t)MIN(end - clog->offset, input->length);

    advance(input, length);
    clog->offset += length;
    if (clog->offset == end && is_last)
        clog->stage = CLOG_ENDED;
    else if (clog->offset == end)
        begin_block(clog);
}

static int decode_blocks(struct clog *clog, struct input input, struct error *error) {
    while (input.length > 0 && clog->stage != CLOG_ENDED) {
        int r = clog->stage == CLOG_IN_BLOCK ? decode_records(clog, &input, error) : 0;
        if (r < 0)
            return r;
        if (clog->stage != CLOG_IN_BLOCK)
            skip_junk(clog, &input);
    }
    return 0;
}

static int choose_dialect(struct clog *clog, struct error *error) {
    if (memcmp(clog->held, CLOG2_MAGIC, strlen(CLOG2_MAGIC)) == 0)
        clog->dialect = &clog2_dialect;
    else if (clog1_recognise(clog->held))
        clog->dialect = &clog1_dialect;
    else if (slog1_recognise(clog->held))
        return error_set(error, CLOG_OTHER_FORMAT,
                         "an SLOG-1 file cannot be streamed; use 'profctl ingest'");
    else if (otf2_is_anchor(clog->held))
        return error_set(error, CLOG_OTHER_FORMAT,
                         "an OTF2 archive is several files and cannot be streamed; give profctl "
                         "the path of its anchor file");
    else
        return error_set(error, CLOG_OTHER_FORMAT,
                         "not a CLOG-1, CLOG-2 or SLOG-1 trace, nor an OTF2 anchor file");
    return 0;
}

/* Gathers the head, and then decodes the records in it. */
static int begin(struct clog *clog, struct input *input, struct error *error) {
    uint8_t head[CLOG_HEAD_BYTES];

    if (!hold(clog, input, CLOG_TELLING_BYTES))
        return 0;
    int r = clog->dialect ? 0 : choose_dialect(clog, error);
    if (r < 0 || !hold(clog, input, clog->dialect->head_bytes))
        return r;

    memcpy(head, clog->held, sizeof head);
    int start = clog->dialect->begin(clog, head, error);
    r = start < 0 ? start : clog->sink.begin(clog->sink.context, &clog->header, error);
    if (r < 0)
        return r;

    clog->n_held = 0;
    clog->offset = (size_t)start;
    begin_block(clog);
    return decode_blocks(
        clog, (struct input){head + start, clog->dialect->head_bytes - (size_t)start}, error);
}

int clog_feed(struct clog *clog, const void *bytes, size_t length, struct error *error) {
    struct input input = {bytes, length};

    clog->received += length;
    int r = clog->stage == CLOG_AT_START && length > 0 ? begin(clog, &input, error) : 0;
    if (r == 0)
        r = decode_blocks(clog, input, error);
    return r < 0 ? error_prefix(error, r, "offset %" PRIu64 ": ", clog->offset) : 0;
}

int clog_finish(struct clog *clog, struct error *error) {
    if (clog->stage == CLOG_ENDED) {
        if (clog->block_bytes == 0)
            clog->block_bytes =
                clog->received < CLOG1_BLOCK_BYTES ? CLOG1_SMALL_BLOCK_BYTES : CLOG1_BLOCK_BYTES;
        return 0;
    }
    return error_set(error, -EINVAL, "offset %" PRIu64 ": the trace %s", clog->received,
                     clog->received == 0        ? "is empty"
                     : clog_is_unfinished(clog) ? "breaks off; its job is running or was killed"
                                                : "breaks off before its end");
}

bool clog_is_unfinished(const struct clog *clog) {
    bool at_gap = clog->stage == CLOG_IN_JUNK && clog->received == clog->block_end;
    bool at_block =
        clog->stage == CLOG_IN_BLOCK && clog->received + clog->block_bytes == clog->block_end;

    return clog->header.local && (at_gap || at_block);
}

const char *clog_record_name(const struct clog *clog, size_t type) {
    return clog->dialect->record_names[type];
}

static int drop_header(UNUSED void *context, UNUSED const struct trace_header *header,
                       UNUSED struct error *error) {
    return 0;
}

static int drop_event(UNUSED void *context, UNUSED const struct trace_event *event,
                      UNUSED struct error *error) {
    return 0;
}

static int drop_definition(UNUSED void *context, UNUSED const struct trace_definition *definition,
                           UNUSED struct error *error) {
    return 0;
}

const struct trace_sink trace_null_sink = {drop_header, drop_event, drop_definition};
