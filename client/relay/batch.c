#include "client/relay/batch.h"

#include <errno.h>
#include <stdlib.h>

#include "common/base/alloc.h"

/* Enough to spread the cost of a sync, and little enough to leave time for publishing. */
#define FULL_COUNT 2048
#define FULL_BYTES ((size_t)2 << 20)
/* The daemon starts on these while the next are being read. */
#define EVENTS_PER_PUSH 64

void batch_done(struct batch *batch) {
    for (size_t i = 0; i < batch->count; i++) {
        message_done(&batch->items[i].message);
        free(batch->items[i].node);
        free(batch->items[i].fault);
        free(batch->items[i].refusal);
    }
    free(batch->items);
}

bool batch_is_full(const struct batch *batch) {
    return batch->count >= FULL_COUNT || batch->events >= FULL_COUNT || batch->bytes >= FULL_BYTES;
}

static void blame(struct batch_item *item, const struct error *fault) {
    if (!item->fault)
        item->fault = xstrdup(fault->message);
}

static bool is_echo(const struct store *store, const struct batch_item *item) {
    const struct message *message = &item->message;

    return !item->node && message->origin && message->range.to <= store->position.published_seq &&
           lineage_has(&store->lineage, message->origin, message->range);
}

/* With the node's name in its origin, whatever that claims to be, an event can take nobody else's
 * number, and the daemon knows whose rights it has. */
static int send_of_node(struct channel *channel, const struct batch_item *item, json_t *event,
                        struct error *fault) {
    char origin[ORIGIN_NAME_SIZE];

    if (!broker_takes_name(json_word(event, "origin")))
        return error_set(fault, -EINVAL, "an event has a bad origin");

    origin_name_at_node(json_word(event, "origin"), item->node, origin);
    json_put_text(event, "origin", origin);
    json_put_figure(event, "published_at", (double)item->mark.stored_ns / 1e9);
    channel_request(channel, "events.apply", event);
    return 1;
}

/* Returns 1, 0 at the end, or -EINVAL. */
static int send_event(struct channel *channel, struct batch_item *item, struct error *fault) {
    json_auto_t *event = NULL;
    struct span text;

    int r = message_next_event(&item->message, &event, &text, fault);
    if (r <= 0)
        return r;
    if (item->node)
        return send_of_node(channel, item, event, fault);
    channel_request_text(channel, "events.apply", text);
    return 1;
}

static void send_events(struct batch *batch, struct batch_item *item) {
    struct channel *channel = &batch->store->channel;
    struct error fault;

    for (int r; (r = send_event(channel, item, &fault)) != 0;) {
        if (r < 0) {
            blame(item, &fault);
            item->is_damaged = true;
            continue;
        }
        item->events_sent++;
        if (++batch->events % EVENTS_PER_PUSH == 0)
            channel_push(channel);
    }
}

/* Returns 1 if the item now holds a whole message, whose text may be in `joined`. */
static int unpack(struct batch *batch, struct batch_item *item, const natsMsg *received,
                  struct buffer *joined, struct error *fault) {
    struct message *message = &item->message;
    const char *node;

    int r = broker_sender(received, &node, fault);
    if (r < 0)
        return r;
    item->node = node ? xstrdup(node) : NULL;

    r = message_parse(message, message_text(received), fault);
    if (r < 0 || !message_is_piece(message))
        return r < 0 ? r : 1;

    r = joiner_add(batch->joiner, message, node ? node : "", item->mark.stored_ns, joined, fault);
    message_done(message);
    *message = (struct message){0};
    if (r <= 0)
        return r;

    r = message_parse(message, (struct span){joined->data, joined->length}, fault);
    return r < 0 ? r : 1;
}

void batch_add(struct batch *batch, const natsMsg *received, struct mark mark) {
    CLEANUP(buffer_done) struct buffer joined = {0};
    struct error fault;

    batch->items = xgrow(batch->items, &batch->capacity, batch->count + 1, sizeof *batch->items);
    struct batch_item *item = &batch->items[batch->count++];
    *item = (struct batch_item){mark};
    batch->bytes += message_text(received).length;

    joiner_expire(batch->joiner, mark.stored_ns);
    int r = unpack(batch, item, received, &joined, &fault);
    if (r < 0)
        blame(item, &fault);
    else if (r > 0 && !is_echo(batch->store, item))
        send_events(batch, item);
}

static bool is_the_events_fault(int refusal) {
    return refusal == -EINVAL || refusal == -E2BIG || refusal == -ENOENT || refusal == -EBADMSG ||
           refusal == -EBADRQC;
}

int batch_finish(struct batch *batch, struct error *error) {
    int failure = 0;

    for (struct batch_item *item = batch->items; item < batch->items + batch->count; item++)
        for (size_t i = 0; i < item->events_sent; i++) {
            json_auto_t *result = NULL;
            struct error refusal;

            int r = channel_result(&batch->store->channel, &result, &refusal);
            if (r == -ENOTCONN)
                return error_set(error, r, "%s", refusal.message);
            if (json_text(result, "refused") && item->refused++ == 0)
                item->refusal = xstrdup(json_text(result, "refused"));
            item->is_damaged |= r == -EBADMSG;
            if (is_the_events_fault(r))
                blame(item, &refusal);
            else if (r < 0 && failure == 0)
                failure =
                    error_set(error, -EIO, "profd did not store an event: %s", refusal.message);
        }
    return failure;
}
