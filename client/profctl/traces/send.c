#include "client/profctl/traces/send.h"

#include <unistd.h>

#include "client/profctl/traces/file.h"
#include "common/base/alloc.h"
#include "common/trace/slog1.h"
#include "common/wire/records.h"

int trace_send_run(struct channel *channel, json_t *record, json_t **ret, struct error *error) {
    json_auto_t *result = NULL;

    FIELDS_FOREACH (field, stream_own_fields)
        json_object_del(record, field->name);

    int r = channel_call(channel, "observe", record, &result, error);
    if (r < 0)
        return r;

    bool duplicate = json_is_true(json_member(result, "duplicate"));
    *ret = must(json_pack("{sssbsbsb}", "id", json_word(result, "id"), "complete", true, "recorded",
                          !duplicate, "duplicate", duplicate));
    return 0;
}

/* Less than `length` only at the end. */
static ssize_t read_fully(int fd, uint8_t *bytes, size_t length) {
    size_t have = 0;

    for (ssize_t more; have < length && (more = read(fd, bytes + have, length - have)) != 0;
         have += (size_t)more)
        if (more < 0)
            return more;
    return (ssize_t)have;
}

int trace_send(struct channel *channel, int fd, json_t *params, json_t **ret, struct error *error) {
    uint8_t bytes[TRACE_CHUNK_BYTES];
    ssize_t length = read_fully(fd, bytes, SLOG1_TELLING_BYTES);
    json_auto_t *ready = NULL;

    if (length == SLOG1_TELLING_BYTES && slog1_recognise(bytes)) {
        CLEANUP(filep) FILE *file = NULL;
        json_auto_t *record = must(json_copy(params));

        int r = trace_file_seekable(fd, bytes, (size_t)length, &file, error);
        if (r == 0)
            r = trace_file_slog1_run(file, record, error);
        return r < 0 ? r : trace_send_run(channel, record, ret, error);
    }

    int r = length < 0 ? 0 : channel_call(channel, "trace.stream", params, &ready, error);
    while (r == 0 && length > 0)
        if ((r = channel_stream(channel, bytes, (size_t)length, error)) == 0)
            length = read(fd, bytes, sizeof bytes);
    if (length < 0)
        return error_set(error, -EINVAL, "%s", strerror(errno));
    return r < 0 ? r : channel_end_stream(channel, ret, error);
}
