#include "client/relay/mailbox.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/base/alloc.h"

/* Blocks while the pipe is full, and libnats queues the rest. */
static void deliver(UNUSED natsConnection *connection, UNUSED natsSubscription *subscription,
                    natsMsg *message, void *slot) {
    void *address = message;

    if (TEMP_FAILURE_RETRY(write(*(int *)slot, &address, sizeof address)) < 0)
        natsMsg_Destroy(message);
}

static void end_deliveries(void *slot) {
    close(*(int *)slot);
    free(slot);
}

int mailbox_open(struct mailbox *mailbox, const struct broker *broker, const char *subject,
                 struct error *error) {
    natsSubscription *subscription = NULL;
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_set(error, -ECOMM, "cannot make a pipe: %m");
    fcntl(ends[0], F_SETFL, O_NONBLOCK);

    int *slot = xcalloc(1, sizeof *slot);
    *slot = ends[1];

    natsStatus status =
        natsConnection_Subscribe(&subscription, broker->connection, subject, deliver, slot);
    if (status == NATS_OK)
        status = natsSubscription_SetOnCompleteCB(subscription, end_deliveries, slot);
    if (status != NATS_OK) {
        natsSubscription_Destroy(subscription);
        end_deliveries(slot);
        close(ends[0]);
        return broker_result(broker, status, "subscribe", error);
    }

    *mailbox = (struct mailbox){subscription, ends[0], broker->connection};
    return 0;
}

void mailbox_close(struct mailbox *mailbox) {
    if (!mailbox->subscription)
        return;

    /* libnats 3.4 crashes if a subscription is freed while its reading thread has a message for it.
     * That thread is past any such message once it has read a pong, or has ended. */
    natsSubscription_Unsubscribe(mailbox->subscription);
    if (natsConnection_FlushTimeout(mailbox->connection, BROKER_PATIENCE_S * 1000) != NATS_OK)
        natsConnection_Close(mailbox->connection);
    natsSubscription_Destroy(TAKE(mailbox->subscription));

    /* Now reading waits for end_deliveries(). */
    fcntl(mailbox->fd, F_SETFL, 0);
    for (natsMsg *message; (message = mailbox_take(mailbox));)
        natsMsg_Destroy(message);
    close(mailbox->fd);
}

natsMsg *mailbox_take(struct mailbox *mailbox) {
    void *address;

    return TEMP_FAILURE_RETRY(read(mailbox->fd, &address, sizeof address)) > 0 ? address : NULL;
}

size_t mailbox_count(const struct mailbox *mailbox) {
    int piped_bytes = 0, queued = 0;

    ioctl(mailbox->fd, FIONREAD, &piped_bytes);
    natsSubscription_GetPending(mailbox->subscription, &queued, NULL);
    return (size_t)piped_bytes / sizeof(void *) + (size_t)queued;
}
