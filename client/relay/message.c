#include "client/relay/message.h"

#include <errno.h>

#include "common/base/limits.h"
#include "common/wire/writer.h"

static struct span take_line(struct span *text) {
    const char *newline = memchr(text->bytes, '\n', text->length);
    struct span line = {text->bytes, newline ? (size_t)(newline - text->bytes) : text->length};
    size_t taken = line.length + (newline ? 1 : 0);

    *text = (struct span){text->bytes + taken, text->length - taken};
    return line;
}

static int parse_object(struct span line, json_t **ret, struct error *error) {
    json_auto_t *json = NULL;

    /* The daemon would refuse it, and parsing it could take a hundred times its size. */
    if (line.length > LIMIT_EVENT_VALUES &&
        json_take_census(line.bytes, line.length).values > LIMIT_EVENT_VALUES)
        return error_set(error, -EINVAL, "a line has over %d values", LIMIT_EVENT_VALUES);

    int r = json_parse(line.bytes, line.length, &json, error);
    if (r < 0)
        return r;
    if (!json_is_object(json))
        return error_set(error, -EINVAL, "a line is %s, not an object", json_describe(json));
    *ret = TAKE(json);
    return 0;
}

int message_parse(struct message *message, struct span text, struct error *error) {
    *message = (struct message){.content = text};

    int r = parse_object(take_line(&message->content), &message->heading, error);
    if (r < 0)
        return r;

    const json_t *heading = message->heading;
    if (json_whole(heading, "format") > MESSAGE_FORMAT)
        return error_set(error, -EINVAL, "it is from a newer release; upgrade profd");
    if (json_whole(heading, "format") != MESSAGE_FORMAT)
        return error_set(error, -EINVAL, "it is not from profd-relay");
    if (!json_member(heading, "origin"))
        return 0;

    struct range range = {json_whole(heading, "from"), json_whole(heading, "to")};
    if (!broker_takes_name(json_word(heading, "origin")) || range.from < 1 ||
        range.to < range.from || range.to > MAX_SEQ)
        return error_set(error, -EINVAL, "its heading has a bad origin or range");

    message->origin = json_text(heading, "origin");
    message->range = range;
    return 0;
}

void message_done(struct message *message) {
    json_decref(TAKE(message->heading));
}

int message_next_event(struct message *message, json_t **ret, struct span *ret_text,
                       struct error *error) {
    json_auto_t *event = NULL;

    if (message->content.length == 0)
        return 0;

    struct span line = take_line(&message->content);
    int r = parse_object(line, &event, error);
    if (r < 0)
        return r;
    /* The daemon would take these for the relay's own words. */
    if (json_object_get(event, "as_user") || json_object_get(event, "imported"))
        return error_set(error, -EINVAL, "an event may not have as_user or imported");

    *ret = TAKE(event);
    *ret_text = line;
    return 1;
}

void message_begin(struct buffer *out, const char *origin, struct range range) {
    struct writer writer = {out};

    writer_begin_object(&writer, NULL);
    writer_number(&writer, "format", MESSAGE_FORMAT);
    if (origin) {
        writer_string(&writer, "origin", origin);
        writer_number(&writer, "from", (double)range.from);
        writer_number(&writer, "to", (double)range.to);
    }
    writer_end_object(&writer);
    buffer_append_char(out, '\n');
}

void message_add_event(struct buffer *out, json_t *event) {
    writer_json(&(struct writer){out}, NULL, event);
    buffer_append_char(out, '\n');
}

void message_tell(const struct broker *broker, struct subject subject, const struct buffer *text) {
    natsConnection_Publish(broker->connection, subject.text, text->data, (int)text->length);
}
