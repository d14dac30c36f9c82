#include "daemon/server/reply.h"

#include "common/wire/answers.h"

static struct writer begin_envelope(struct buffer *out) {
    buffer_append_string(out, "{\"jsonrpc\":\"2.0\"");
    return (struct writer){out, .needs_comma = true};
}

struct writer reply_begin(struct buffer *out, json_t *id) {
    struct writer writer = begin_envelope(out);

    writer_json(&writer, "id", id);
    writer_begin_object(&writer, "result");
    return writer;
}

void reply_end(struct writer *result) {
    writer_end_object(result);
    writer_end_object(result);
}

void reply_error(struct buffer *out, json_t *id, int code, const struct error *error) {
    struct writer writer = begin_envelope(out);

    writer_json(&writer, "id", id);
    refusal_encode(&writer, "error", code, error);
    writer_end_object(&writer);
}

void reply_trace_done(struct buffer *out, struct verdict verdict, int code,
                      const struct error *error) {
    struct writer writer = begin_envelope(out);

    writer_string(&writer, "method", "trace.done");
    writer_begin_object(&writer, "params");
    writer_string(&writer, "id", verdict.id);
    writer_bool(&writer, "complete", verdict.complete);
    writer_bool(&writer, "recorded", verdict.recorded);
    writer_bool(&writer, "duplicate", verdict.duplicate && code == 0);
    if (code == 0 && verdict.missing_ranks > 0)
        writer_number(&writer, "missing_ranks", (double)verdict.missing_ranks);
    if (verdict.resend)
        writer_bool(&writer, "resend", true);
    if (verdict.held)
        writer_bool(&writer, "held", true);
    if (code < 0)
        refusal_encode(&writer, "error", code, error);
    reply_end(&writer);
}
