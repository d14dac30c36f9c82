#include "client/relay/sender.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "client/relay/pieces.h"
#include "common/base/system.h"

/* About as long as the election of a new leader. */
#define PATIENCE_S 5
#define DOING "publish"

static struct subject receipt_subject(const struct sender *sender) {
    struct subject subject;

    snprintf(subject.text, sizeof subject.text, "%.128s.%" PRIu64, sender->inbox.text,
             sender->serial);
    return subject;
}

int sender_open(struct sender *sender, const struct broker *broker, const char *store,
                struct error *error) {
    struct subject all_receipts;

    *sender =
        (struct sender){broker, broker_subject(broker, TOPIC_EVENTS, store, broker->settings->node),
                        broker_new_inbox(broker)};
    snprintf(all_receipts.text, sizeof all_receipts.text, "%.128s.*", sender->inbox.text);
    return mailbox_open(&sender->receipts, broker, all_receipts.text, error);
}

void sender_close(struct sender *sender) {
    mailbox_close(&sender->receipts);
}

int sender_send(struct sender *sender, struct span text, struct error *error) {
    natsConnection *connection = sender->broker->connection;
    struct cutter cutter = cutter_begin(text, (size_t)natsConnection_GetMaxPayload(connection));
    CLEANUP(buffer_done) struct buffer piece = {0};
    natsStatus status = NATS_OK;

    sender->serial++;
    while (status == NATS_OK && cutter.taken < cutter.count) {
        cutter_next(&cutter, &piece);
        status = natsConnection_PublishRequest(connection, sender->subject.text,
                                               receipt_subject(sender).text, piece.data,
                                               (int)piece.length);
    }
    sender->receipts_due = cutter.count;
    sender->deadline_s = system_uptime_s() + PATIENCE_S;
    sender->first_seq = 0;
    return broker_result(sender->broker, status, DOING, error);
}

static int read_receipt(struct sender *sender, natsMsg *received, struct error *error) {
    struct span text = message_text(received);
    json_auto_t *receipt = json_loadb(text.bytes, text.length, 0, NULL);
    const json_t *refusal = json_member(receipt, "error");

    if (strcmp(natsMsg_GetSubject(received), receipt_subject(sender).text) != 0)
        return 0;
    if (refusal)
        return error_set(error, -ECOMM, "cannot " DOING ": %s", json_word(refusal, "description"));
    if (json_whole(receipt, "seq") < 1)
        return error_set(error, -ECOMM, "cannot " DOING ": no stream takes %s",
                         sender->subject.text);

    sender->last_seq = json_whole(receipt, "seq");
    if (sender->first_seq == 0)
        sender->first_seq = sender->last_seq;
    return --sender->receipts_due == 0;
}

int sender_poll(struct sender *sender, struct poll_set *polled, struct error *error) {
    for (natsMsg *received; (received = mailbox_take(&sender->receipts));) {
        int r = read_receipt(sender, received, error);

        natsMsg_Destroy(received);
        if (r != 0)
            return r;
    }

    if (poll_set_is_due(polled, sender->deadline_s))
        return broker_result(sender->broker, NATS_TIMEOUT, DOING, error);
    poll_set_add_input(polled, sender->receipts.fd);
    return 0;
}
