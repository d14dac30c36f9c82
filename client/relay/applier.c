#include "client/relay/applier.h"

#include <errno.h>
#include <inttypes.h>

#include "client/relay/batch.h"

#define LONGEST_PAUSE_S 2
/* How far to go back in a stream that was renumbered. It allows for servers' clocks that differ. */
#define REWIND_NS INT64_C(600000000000)

void applier_detach(struct applier *applier) {
    consumer_close(&applier->consumer);
    joiner_done(&applier->joiner);
}

uint64_t applier_behind(const struct applier *applier) {
    return consumer_behind(&applier->consumer) + applier->unstored;
}

bool applier_is_caught_up(const struct applier *applier) {
    return consumer_is_open(&applier->consumer) && applier_behind(applier) == 0;
}

/* Only a range with holes is worth remembering. */
static void settle(struct applier *applier, const struct batch_item *item) {
    struct range range = item->message.range;
    char origin[ORIGIN_NAME_SIZE];

    if (!item->message.origin || item->is_damaged ||
        (!item->fault && (int64_t)item->events_sent > range.to - range.from))
        return;
    origin_name_at_node(item->message.origin, item->node, origin);
    gap_repair_settle(applier->repair, origin, range);
}

static void note_refusals(struct applier *applier, const struct batch_item *item) {
    log_throttled(&applier->throttle, "refusing %zu event%s of %s in message %" PRId64 ": %s",
                  item->refused, item->refused == 1 ? "" : "s", item->node ? item->node : "a node",
                  item->mark.seq, item->refusal);
    applier->counts->refused += item->refused;
}

static void note_fault(struct applier *applier, const struct batch_item *item) {
    struct position *position = &applier->store->position;

    log_throttled(&applier->throttle, "skipping what is bad in message %" PRId64 "%s%s: %s",
                  item->mark.seq, item->node ? " of " : "", item->node ? item->node : "",
                  item->fault);
    applier->counts->skipped++;
    if (!position->has_skipped)
        position->before_skipped = position->applied;
    position->has_skipped = true;
}

static void conclude(struct applier *applier, const struct batch *batch) {
    for (const struct batch_item *item = batch->items; item < batch->items + batch->count; item++) {
        settle(applier, item);
        if (item->refused > 0)
            note_refusals(applier, item);
        if (item->fault)
            note_fault(applier, item);
    }
}

static int apply_batch(struct applier *applier, struct error *error) {
    CLEANUP(batch_done) struct batch batch = {applier->store, &applier->joiner};
    struct mark applied = applier->store->position.applied;
    int reading = 0;

    while (!batch_is_full(&batch)) {
        CLEANUP(natsMsg_Destroyp) natsMsg *message = NULL;
        struct mark mark;

        reading = consumer_next(&applier->consumer, &message, &mark, error);
        if (reading <= 0)
            break;
        batch_add(&batch, message, mark);
        /* Pieces are held in memory only, so a restart has to read them again. */
        if (applier->joiner.count == 0)
            applied = mark;
    }

    int r = batch_finish(&batch, error);
    applier->unstored = r < 0 ? batch.count : 0;
    if (r < 0)
        return r;

    conclude(applier, &batch);
    applier->store->position.applied = applied;
    if (batch.count > 0)
        retry_succeed(&applier->storing, "profd is storing events again");
    return reading < 0 ? reading : 0;
}

static int read_stream(struct applier *applier, const struct broker *broker,
                       struct poll_set *polled, struct error *error) {
    struct consumer *consumer = &applier->consumer;

    if (!consumer_is_open(consumer)) {
        applier->unstored = 0;

        int r = consumer_open(consumer, broker, applier->store->position.applied, error);
        if (r < 0)
            return r;
        retry_succeed(&applier->reading, "reading the stream again");
    }

    int r = apply_batch(applier, error);
    return r < 0 ? r : consumer_watch(consumer, polled, error);
}

int applier_work(struct applier *applier, const struct broker *broker, struct poll_set *polled,
                 struct error *error) {
    struct mark *applied = &applier->store->position.applied;

    if (!poll_set_is_due(polled, fmax(applier->reading.due_s, applier->storing.due_s)))
        return 0;

    int r = read_stream(applier, broker, polled, error);
    if (r == 0)
        return 0;

    applier_detach(applier);
    poll_set_add_time(polled, 0);
    if (r == -ESTALE) {
        log_throttled(&applier->throttle,
                      "the stream no longer has message %" PRId64
                      " as it was read, so its last minutes are read again",
                      applied->seq);
        *applied = (struct mark){0, applied->stored_ns - REWIND_NS};
    } else if (r == -EIO)
        retry_fail(&applier->storing, LONGEST_PAUSE_S, error);
    else if (r == -ECOMM)
        retry_fail(&applier->reading, LONGEST_PAUSE_S, error);
    return r == -ESTALE || r == -EIO ? 0 : r;
}
