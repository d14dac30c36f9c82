#include "client/relay/broker.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/base/alloc.h"

#define MAX_NAME_BYTES 64
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
#define PING_INTERVAL_MS 20000
#define WRITE_PATIENCE_MS 10000

/* The roles differ, so that the broker can keep compute nodes from reading the replicas' mail. */
static const char *inbox_prefix(const struct settings *settings) {
    return settings->publish_only ? "_INBOX.publisher" : "_INBOX.replica";
}

/* libnats would print these. broker_result() tells them with the request that they failed. */
static void ignore_error(UNUSED natsConnection *connection, UNUSED natsSubscription *subscription,
                         UNUSED natsStatus status, UNUSED void *context) {
}

static void set_conduct(natsOptions *options, const struct settings *settings) {
    natsOptions_SetName(options, "profd-relay");
    natsOptions_SetAllowReconnect(options, false);
    natsOptions_SetIgnoreDiscoveredServers(options, true);
    natsOptions_SetFailRequestsOnDisconnect(options, true);
    natsOptions_SetTimeout(options, BROKER_PATIENCE_S * 1000);
    natsOptions_SetWriteDeadline(options, WRITE_PATIENCE_MS);
    natsOptions_SetPingInterval(options, PING_INTERVAL_MS);
    /* So an announcement of its own origin is another's. */
    natsOptions_SetNoEcho(options, true);
    natsOptions_SetSendAsap(options, true);
    natsOptions_SetCustomInboxPrefix(options, inbox_prefix(settings));
    natsOptions_SetErrorHandler(options, ignore_error, NULL);
}

int broker_connect(struct broker *broker, const struct settings *settings, struct error *error) {
    CLEANUP(natsOptions_Destroyp) natsOptions *options = NULL;
    jsOptions patience = {.Wait = BROKER_PATIENCE_S * 1000};

    *broker = (struct broker){settings};
    if (access_options(settings, &options, error) < 0)
        return -ECOMM;
    set_conduct(options, settings);

    natsStatus status = natsConnection_Connect(&broker->connection, options);
    if (status == NATS_OK)
        status = natsConnection_JetStream(&broker->jetstream, broker->connection, &patience);
    return broker_result(broker, status, "connect to NATS", error);
}

void broker_close(struct broker *broker) {
    jsCtx_Destroy(TAKE(broker->jetstream));
    natsConnection_Destroy(TAKE(broker->connection));
}

int broker_check_connection(const struct broker *broker, struct error *error) {
    if (natsConnection_Status(broker->connection) == NATS_CONN_STATUS_CONNECTED)
        return 0;
    return error_set(error, -ECOMM, "lost the connection to NATS");
}

struct subject broker_server(const struct broker *broker) {
    char url[8192] = "";
    struct subject shown;

    natsConnection_GetConnectedUrl(broker->connection, url, sizeof url);
    access_hide_secrets(url);
    snprintf(shown.text, sizeof shown.text, "%.*s", (int)sizeof shown.text - 1, url);
    return shown;
}

struct subject broker_subject(const struct broker *broker, const char *topic, const char *origin) {
    struct subject subject;

    snprintf(subject.text, sizeof subject.text, "%s.%s%s%s", broker->settings->stream, topic,
             origin ? "." : "", origin ? origin : "");
    return subject;
}

struct subject broker_new_inbox(const struct broker *broker) {
    natsInbox *unique = NULL;
    struct subject subject;

    natsInbox_Create(&unique);
    snprintf(subject.text, sizeof subject.text, "%s%s", inbox_prefix(broker->settings),
             strchr(must(unique), '.'));
    natsInbox_Destroy(unique);
    return subject;
}

bool broker_takes_name(const char *name) {
    size_t length = strlen(name);

    return length > 0 && length <= MAX_NAME_BYTES && strspn(name, NAME_CHARACTERS) == length;
}

int broker_result(const struct broker *broker, natsStatus status, const char *doing,
                  struct error *error) {
    const char *refusal;

    if (status == NATS_OK)
        return 0;

    /* A request that is not allowed gets no answer, only a complaint on the side. */
    if (status == NATS_TIMEOUT && broker->connection &&
        natsConnection_GetLastError(broker->connection, &refusal) == NATS_NOT_PERMITTED)
        return error_set(error, -ECOMM, "cannot %s: no answer, and NATS last said: %s", doing,
                         refusal);
    if (status == NATS_TIMEOUT)
        return error_set(error, -ECOMM, "cannot %s: no answer", doing);
    if (status == NATS_SECURE_CONNECTION_WANTED)
        return error_set(error, -ECOMM, "cannot %s: the server does not offer TLS", doing);
    if (status == NATS_NO_RESPONDERS)
        return error_set(error, -ECOMM, "cannot %s: JetStream is off or not ready", doing);
    return error_set(error, -ECOMM, "cannot %s: %s", doing, access_explain(status).message);
}
