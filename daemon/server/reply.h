/* JSON-RPC's envelopes. None of them ends the line, since it may be part of a batch.
 *
 * An id may be NULL, which is written as null. */
#pragma once

#include "common/wire/writer.h"
#include "daemon/jobs/stream.h"

/* The result's members go between these two. */
struct writer reply_begin(struct buffer *out, json_t *id);
void reply_end(struct writer *result);

/* `code` is a negative errno. */
void reply_error(struct buffer *out, json_t *id, int code, const struct error *error);

/* The notification that ends a trace stream. `code` is 0 or a negative errno. */
void reply_trace_done(struct buffer *out, struct verdict verdict, int code,
                      const struct error *error);
