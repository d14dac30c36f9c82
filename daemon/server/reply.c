#include "daemon/server/reply.h"

#include "common/wire/rpc.h"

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

static void write_error(struct writer *writer, int code, const struct error *error) {
    writer_begin_object(writer, "error");
    writer_number(writer, "code", rpc_code_from_errno(code));
    writer_string(writer, "message", error->message);
    writer_end_object(writer);
}

void reply_error(struct buffer *out, json_t *id, int code, const struct error *error) {
    struct writer writer = begin_envelope(out);

    writer_json(&writer, "id", id);
    write_error(&writer, code, error);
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
        write_error(&writer, code, error);
    reply_end(&writer);
}
