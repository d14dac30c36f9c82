#include "daemon/server/outbox.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "daemon/server/reply.h"

/* Enough to share a sync well, and few enough to apply without keeping others waiting. */
#define MAX_PENDING_WRITES 512
#define MAX_OUTBOX_BYTES ((size_t)1 << 20)

struct pending {
    struct write write;
    struct outbox *outbox;
    struct receipt receipt;
    struct buffer following;
};

void outbox_done(struct outbox *outbox) {
    buffer_done(&outbox->ready);
}

struct buffer *outbox_tail(struct outbox *outbox) {
    return outbox->newest ? &outbox->newest->following : &outbox->ready;
}

static struct verdict verdict_on(const struct change *change) {
    struct verdict verdict = {change->subject.id, .complete = true, .recorded = change->effect > 0};

    if (strcmp(change->kind->name, CHANGE_JOB_PART) == 0) {
        verdict.missing_ranks = change->job.missing_ranks;
        verdict.held = change->job.is_held;
    }
    verdict.duplicate = !verdict.recorded && !verdict.held && verdict.missing_ranks == 0;
    return verdict;
}

static void write_receipt(struct buffer *out, const struct change *change, struct receipt receipt) {
    if (receipt.form == RECEIPT_TRACE_DONE)
        reply_trace_done(out, verdict_on(change), 0, NULL);
    if (receipt.form == RECEIPT_REPLY) {
        struct writer result = reply_begin(out, receipt.id);

        change_report(change, &result);
        reply_end(&result);
    }
}

static void write_refusal(struct buffer *out, const struct change *change, struct receipt receipt,
                          int code, struct error error) {
    error_prepend(&error, "not stored: ");
    if (receipt.form == RECEIPT_TRACE_DONE)
        reply_trace_done(out, (struct verdict){change->subject.id, true}, code, &error);
    if (receipt.form == RECEIPT_REPLY)
        reply_error(out, receipt.id, code, &error);
}

/* Writes finish in order, so all that came before this one is in `ready`. */
static void on_finished(struct write *write, int result, const struct error *error) {
    struct pending *pending = CONTAINER_OF(write, struct pending, write);
    struct outbox *outbox = pending->outbox;

    if (result < 0)
        write_refusal(&outbox->ready, write->change, pending->receipt, result, *error);
    else
        write_receipt(&outbox->ready, write->change, pending->receipt);
    buffer_append(&outbox->ready, pending->following.data, pending->following.length);

    outbox->held_bytes -= write->body.length;
    if (--outbox->n_pending == 0)
        outbox->newest = NULL;
    else
        outbox->held_bytes -= pending->following.length;

    write_done(write);
    json_decref(pending->receipt.id);
    buffer_done(&pending->following);
    free(pending);
    outbox->wake(outbox);
}

void outbox_store(struct outbox *outbox, struct service *service, const struct caller *caller,
                  struct change *change, struct receipt receipt) {
    struct pending *pending = xcalloc(1, sizeof *pending);

    json_incref(receipt.id);
    *pending = (struct pending){{change, on_finished}, outbox, receipt};
    if (change->is_imported)
        change->foreign.turn_missed = &outbox->import_failed;
    service_write(service, &pending->write, caller);

    if (outbox->newest)
        outbox->held_bytes += outbox->newest->following.length;
    outbox->held_bytes += pending->write.body.length;
    outbox->newest = pending;
    outbox->n_pending++;
}

void outbox_acknowledge(struct outbox *outbox, const struct change *change,
                        struct receipt receipt) {
    write_receipt(outbox_tail(outbox), change, receipt);
}

size_t outbox_bytes(const struct outbox *outbox) {
    return outbox->ready.length + outbox->held_bytes +
           (outbox->newest ? outbox->newest->following.length : 0);
}

bool outbox_is_blocked(const struct outbox *outbox) {
    return outbox_bytes(outbox) >= MAX_OUTBOX_BYTES || outbox->n_pending >= MAX_PENDING_WRITES ||
           (outbox->newest && change_goes_alone(outbox->newest->write.change));
}
