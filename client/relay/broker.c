#include "client/relay/broker.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/base/alloc.h"

#define MAX_NAME_BYTES 64
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
#define NODE_WORD "node."
#define PING_INTERVAL_MS 20000
#define WRITE_PATIENCE_MS 10000

/* They differ, so that the broker can keep a compute node from reading the others' mail. */
static struct subject inbox_prefix(const struct settings *settings) {
    struct subject prefix = {"_INBOX.replica"};

    if (settings->node)
        snprintf(prefix.text, sizeof prefix.text, "_INBOX." NODE_WORD "%s", settings->node);
    return prefix;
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
    natsOptions_SetNoEcho(options, true);
    natsOptions_SetSendAsap(options, true);
    natsOptions_SetCustomInboxPrefix(options, inbox_prefix(settings).text);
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

struct subject broker_subject(const struct broker *broker, const char *topic, const char *store,
                              const char *node) {
    const char *stream = broker->settings->stream;
    struct subject subject;

    if (node)
        snprintf(subject.text, sizeof subject.text, "%s.%s." NODE_WORD "%s", stream, topic, node);
    else
        snprintf(subject.text, sizeof subject.text, "%s.%s%s%s", stream, topic, store ? "." : "",
                 store ? store : "");
    return subject;
}

static const char *after_word(const char *subject) {
    const char *dot = strchr(subject, '.');

    return dot ? dot + 1 : "";
}

int broker_sender(const natsMsg *message, const char **ret_node, struct error *error) {
    const char *sender = after_word(after_word(natsMsg_GetSubject(message)));

    if (!strchr(sender, '.'))
        *ret_node = NULL;
    else if (strncmp(sender, NODE_WORD, strlen(NODE_WORD)) == 0 &&
             broker_takes_node(after_word(sender)))
        *ret_node = after_word(sender);
    else
        return error_set(error, -EINVAL, "its subject names no store and no node");
    return 0;
}

struct subject broker_new_inbox(const struct broker *broker) {
    natsInbox *unique = NULL;
    struct subject subject;

    natsInbox_Create(&unique);
    snprintf(subject.text, sizeof subject.text, "%.128s%s", inbox_prefix(broker->settings).text,
             strchr(must(unique), '.'));
    natsInbox_Destroy(unique);
    return subject;
}

bool broker_takes_name(const char *name) {
    size_t length = strlen(name);

    return length > 0 && length <= MAX_NAME_BYTES && strspn(name, NAME_CHARACTERS) == length;
}

bool broker_takes_node(const char *name) {
    size_t length = strlen(name);

    return length > 0 && length <= MAX_NAME_BYTES && strspn(name, NAME_CHARACTERS ".") == length &&
           name[0] != '.' && name[length - 1] != '.' && !strstr(name, "..");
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
