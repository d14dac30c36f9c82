#include "common/wire/export-format.h"

#include <errno.h>

#include "common/wire/writer.h"

static void count_event(struct export *export, json_t *event, char sum[static HASH_HEX_SIZE]) {
    CLEANUP(buffer_done) struct buffer text = {0};

    writer_json(&(struct writer){&text}, NULL, event);
    hash_add(&export->sum, text.data, text.length);
    hash_to_hex(export->sum, sum);
    export->events++;
}

void export_write_heading(struct buffer *out) {
    buffer_printf(out, "{\"format\":\"" EXPORT_FORMAT "\",\"version\":%d}\n", EXPORT_VERSION);
}

void export_write_event(struct export *export, json_t *event, struct buffer *out) {
    char sum[HASH_HEX_SIZE];

    json_object_del(event, "position");
    count_event(export, event, sum);
    json_put_text(event, "sum", sum);
    writer_json(&(struct writer){out}, NULL, event);
    buffer_append_char(out, '\n');
}

void export_write_ending(const struct export *export, struct buffer *out) {
    buffer_printf(out, "{\"end\":true,\"events\":%zu}\n", export->events);
}

int export_check_line(struct export *export, json_t *line, struct error *error) {
    json_auto_t *given = json_incref(json_member(line, "sum"));
    char sum[HASH_HEX_SIZE];

    if (json_member(line, "end"))
        return json_figure(line, "events") == (double)export->events
                   ? 1
                   : error_set(error, -EINVAL, "events are missing before it");

    json_object_del(line, "sum");
    count_event(export, line, sum);
    if (!json_is_string(given) || strcmp(json_string_value(given), sum) != 0)
        return error_set(error, -EINVAL, "it has been altered, or a line before it is missing");
    return 0;
}
