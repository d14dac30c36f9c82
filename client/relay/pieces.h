/* A message that is too long for the broker travels in pieces, each under a heading of its own:
 *
 *     {"format":1,"piece":2,"pieces":3,"sum":"90f1…"}
 *
 * The sum is that of the whole text. Other publishers' messages may come between the pieces. */
#pragma once

#include "client/relay/message.h"
#include "common/base/hash.h"

struct cutter {
    struct span rest;
    size_t piece_bytes, taken, count;
    char sum[HASH_HEX_SIZE];
};

struct cutter cutter_begin(struct span text, size_t max_payload);

/* Replaces `out` with the next of `count` messages. A text that fits stays as it is. */
void cutter_next(struct cutter *cutter, struct buffer *out);

/* The messages of which some pieces have come. It starts as all zeros. */
struct joiner {
    struct partial *partials;
    size_t count, capacity;
};

void joiner_done(struct joiner *joiner);

bool message_is_piece(const struct message *message);

/* Returns 1 and fills `whole` at a message's last piece, and before that 0. A piece whose
 * forerunner was lost is dropped, and gap repair asks for its events. `node` is the sender, or ""
 * for a full replica. Only pieces of one sender are joined. */
int joiner_add(struct joiner *joiner, const struct message *piece, const char *node,
               int64_t stored_ns, struct buffer *whole, struct error *error);

/* Gives up the messages whose publishers had long stopped when the broker's clock said this. */
void joiner_expire(struct joiner *joiner, int64_t now_ns);
