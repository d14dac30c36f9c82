/* One connection to NATS. It is never mended: once it has broken, the relay makes another and goes
 * on from its position. Whatever fails at the broker is -ECOMM. */
#pragma once

#include "client/relay/access.h"

/* How long a request waits for its answer. */
#define BROKER_PATIENCE_S 3

struct broker {
    const struct settings *settings;
    natsConnection *connection;
    jsCtx *jetstream;
};

struct subject {
    char text[192];
};

/* The word after the stream's name in a subject. A full replica's store follows it, or "node." and
 * the name of a publish-only node. The broker lets a node use only its own, so the subject is all
 * that a replica can believe about a message. */
#define TOPIC_EVENTS "events" /* the stream itself */
#define TOPIC_LATEST "latest" /* how far a store has published. Replicas add no word */
#define TOPIC_REPEAT "repeat" /* what it is asked to publish again */

/* broker_close() is due whatever the result. */
int broker_connect(struct broker *broker, const struct settings *settings, struct error *error);
void broker_close(struct broker *broker);
int broker_check_connection(const struct broker *broker, struct error *error);

/* The URL of the server that it talks to, fit for a log. */
struct subject broker_server(const struct broker *broker);

/* The node's subject, or else the store's. Both may be NULL. */
struct subject broker_subject(const struct broker *broker, const char *topic, const char *store,
                              const char *node);

/* The node that sent a message, or NULL for a full replica. It is borrowed from the message. */
int broker_sender(const natsMsg *message, const char **ret_node, struct error *error);

/* A subject for replies that nobody else has. */
struct subject broker_new_inbox(const struct broker *broker);

/* Whether the name can be one word of a subject. */
bool broker_takes_name(const char *name);
/* The same, but it may be several words. */
bool broker_takes_node(const char *name);

/* 0 for NATS_OK, and otherwise a sentence that starts "cannot `doing`". */
int broker_result(const struct broker *broker, natsStatus status, const char *doing,
                  struct error *error);

static inline void natsMsg_Destroyp(natsMsg **message) {
    natsMsg_Destroy(*message);
}
