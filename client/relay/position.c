#include "client/relay/position.h"

#include "client/relay/log.h"
#include "client/relay/message.h"
#include "common/base/alloc.h"

/* Release 0.1.0 wrote format 1, which has the same members. */
#define POSITION_FORMAT 2

static json_t *pair(int64_t first, int64_t second) {
    return json_pack("[II]", (json_int_t)first, (json_int_t)second);
}

static int64_t item(const json_t *json, const char *key, size_t index) {
    return json_integer_value(json_array_get(json_object_get(json, key), index));
}

struct position position_decode(const json_t *json, const char *daemon_version) {
    int64_t format = json_whole(json, "format");

    if (format < 1 || format > POSITION_FORMAT)
        return (struct position){0};

    struct position position = {
        .stream = {item(json, "stream", 0), item(json, "stream", 1)},
        .published_seq = json_whole(json, "published_seq"),
        .stored_as = json_whole(json, "stored_as"),
        .repeating = {item(json, "repeating", 0), item(json, "repeating", 1)},
        .applied = {item(json, "applied", 0), item(json, "applied", 1)},
        .has_skipped = json_member(json, "before_skipped") != NULL,
        .before_skipped = {item(json, "before_skipped", 0), item(json, "before_skipped", 1)},
    };

    if (position.has_skipped &&
        (format != POSITION_FORMAT || strcmp(json_word(json, "relay"), PROFD_VERSION) != 0 ||
         strcmp(json_word(json, "daemon"), daemon_version) != 0)) {
        log_line("another release skipped messages, so the stream is read again from there");
        position.applied = position.before_skipped;
        position.has_skipped = false;
    }
    return position;
}

json_t *position_encode(const struct position *position, const char *daemon_version) {
    const struct mark *skipped = &position->before_skipped;
    json_t *json = must(json_object());

    json_put(json, "format", json_integer(POSITION_FORMAT));
    json_put_text(json, "relay", PROFD_VERSION);
    json_put_text(json, "daemon", daemon_version);
    json_put(json, "stream", pair(position->stream.created_ns, position->stream.first_stored_ns));
    json_put(json, "published_seq", json_integer(position->published_seq));
    json_put(json, "stored_as", json_integer(position->stored_as));
    json_put(json, "repeating", pair(position->repeating.from, position->repeating.to));
    json_put(json, "applied", pair(position->applied.seq, position->applied.stored_ns));
    if (position->has_skipped)
        json_put(json, "before_skipped", pair(skipped->seq, skipped->stored_ns));
    return json;
}
