/* What relays say to each other: a heading in JSON on one line, and then the content.
 *
 *     {"format":1,"origin":"7c8e…","from":41,"to":43}
 *     {"origin":"7c8e…","seq":41,"kind":"observe",…}
 *     {"origin":"7c8e…","seq":43,"kind":"node.set",…}
 *
 * In the stream the content is events, one on each line. The range vouches that these are all that
 * the origin has with those numbers, so nobody asks for 42. Copies of others' events have no range.
 * A request is a heading alone, and an announcement is a heading for each of several origins.
 * Members that are not known are ignored. */
#pragma once

#include "client/relay/broker.h"
#include "common/base/lines.h"
#include "common/base/ranges.h"
#include "common/records/origin-name.h"
#include "common/wire/json.h"

#define MESSAGE_FORMAT 1
#define ORIGINS_PER_ANNOUNCEMENT 16

struct message {
    json_t *heading;
    const char *origin; /* NULL if it has no range */
    struct range range;
    struct span content; /* borrowed from the text */
};

/* message_done() is due whatever the result. */
int message_parse(struct message *message, struct span text, struct error *error);
void message_done(struct message *message);

/* Takes the next event off the content, and gives its text too. Returns 1, 0 at the end, or -EINVAL
 * for a bad line. */
int message_next_event(struct message *message, json_t **ret, struct span *ret_text,
                       struct error *error);

/* `origin` is NULL for no range. */
void message_begin(struct buffer *out, const char *origin, struct range range);
void message_add_event(struct buffer *out, json_t *event);

/* Sends it outside the stream. It may get lost, so whoever cares sends it again. */
void message_tell(const struct broker *broker, struct subject subject, const struct buffer *text);

static inline struct span message_text(const natsMsg *received) {
    int length = natsMsg_GetDataLength(received);

    return (struct span){length > 0 ? natsMsg_GetData(received) : "", (size_t)length};
}

/* A member that is a whole number, or else 0. */
static inline int64_t json_whole(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}
