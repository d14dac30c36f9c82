#include "client/relay/pieces.h"

#include <errno.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/limits.h"

#define HEADING_BYTES 128
/* A page of the log with the longest event at its end is under this. */
#define MAX_WHOLE_BYTES LIMIT_EVENT_BYTES
#define MAX_PARTIALS 64
#define PATIENCE_NS INT64_C(60000000000)

struct partial {
    char sum[HASH_HEX_SIZE];
    char *node;
    int64_t pieces_taken, began_ns;
    struct buffer text;
};

static void sum_up(struct span text, char sum[static HASH_HEX_SIZE]) {
    struct hash hash = HASH_INIT;

    hash_add(&hash, text.bytes, text.length);
    hash_to_hex(hash, sum);
}

struct cutter cutter_begin(struct span text, size_t max_payload) {
    struct cutter cutter = {text, text.length, .count = 1};

    if (text.length > max_payload && max_payload > HEADING_BYTES) {
        cutter.piece_bytes = max_payload - HEADING_BYTES;
        cutter.count = (text.length + cutter.piece_bytes - 1) / cutter.piece_bytes;
        sum_up(text, cutter.sum);
    }
    return cutter;
}

void cutter_next(struct cutter *cutter, struct buffer *out) {
    size_t length = min_size(cutter->piece_bytes, cutter->rest.length);

    out->length = 0;
    cutter->taken++;
    if (cutter->count > 1)
        buffer_printf(out, "{\"format\":%d,\"piece\":%zu,\"pieces\":%zu,\"sum\":\"%s\"}\n",
                      MESSAGE_FORMAT, cutter->taken, cutter->count, cutter->sum);
    buffer_append(out, cutter->rest.bytes, length);
    cutter->rest = (struct span){cutter->rest.bytes + length, cutter->rest.length - length};
}

static void drop(struct joiner *joiner, struct partial *partial) {
    const struct partial *end = joiner->partials + --joiner->count;

    buffer_done(&partial->text);
    free(partial->node);
    memmove(partial, partial + 1, (size_t)(end - partial) * sizeof *partial);
}

void joiner_done(struct joiner *joiner) {
    while (joiner->count > 0)
        drop(joiner, joiner->partials);
    free(joiner->partials);
    *joiner = (struct joiner){0};
}

void joiner_expire(struct joiner *joiner, int64_t now_ns) {
    while (joiner->count > 0 && now_ns - joiner->partials->began_ns > PATIENCE_NS)
        drop(joiner, joiner->partials);
}

bool message_is_piece(const struct message *message) {
    return json_member(message->heading, "piece") != NULL;
}

/* `sum` is NULL for any. */
static struct partial *find(struct joiner *joiner, const char *node, const char *sum) {
    for (size_t i = 0; i < joiner->count; i++)
        if (strcmp(joiner->partials[i].node, node) == 0 &&
            (!sum || strcmp(joiner->partials[i].sum, sum) == 0))
            return &joiner->partials[i];
    return NULL;
}

/* A node has one message under way at a time, and so cannot push out the others'. */
static struct partial *begin(struct joiner *joiner, const char *node, const char *sum,
                             int64_t stored_ns) {
    struct partial *earlier_try = find(joiner, node, *node ? NULL : sum);

    if (earlier_try || joiner->count == MAX_PARTIALS)
        drop(joiner, earlier_try ? earlier_try : joiner->partials);
    joiner->partials =
        xgrow(joiner->partials, &joiner->capacity, joiner->count + 1, sizeof *joiner->partials);

    struct partial *partial = &joiner->partials[joiner->count++];
    *partial = (struct partial){.node = xstrdup(node), .began_ns = stored_ns};
    memcpy(partial->sum, sum, HASH_HEX_SIZE);
    return partial;
}

int joiner_add(struct joiner *joiner, const struct message *piece, const char *node,
               int64_t stored_ns, struct buffer *whole, struct error *error) {
    int64_t number = json_whole(piece->heading, "piece");
    int64_t count = json_whole(piece->heading, "pieces");
    const char *sum = json_word(piece->heading, "sum");
    char actual_sum[HASH_HEX_SIZE];

    if (number < 1 || number > count || strlen(sum) != HASH_HEX_SIZE - 1)
        return error_set(error, -EINVAL, "it is a piece with a bad heading");

    struct partial *partial =
        number == 1 ? begin(joiner, node, sum, stored_ns) : find(joiner, node, sum);
    if (!partial || number != partial->pieces_taken + 1)
        return 0;
    if (partial->text.length + piece->content.length > MAX_WHOLE_BYTES) {
        drop(joiner, partial);
        return error_set(error, -EINVAL, "its pieces have over %zu bytes", MAX_WHOLE_BYTES);
    }

    buffer_append(&partial->text, piece->content.bytes, piece->content.length);
    if (++partial->pieces_taken < count)
        return 0;

    *whole = partial->text;
    partial->text = (struct buffer){0};
    drop(joiner, partial);
    sum_up((struct span){buffer_string(whole), whole->length}, actual_sum);
    if (strcmp(sum, actual_sum) != 0)
        return error_set(error, -EINVAL, "its pieces do not match their sum");
    return 1;
}
