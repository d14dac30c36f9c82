/* The JetStream stream that holds every origin's events: finding, creating and widening it. */
#pragma once

#include "client/relay/broker.h"
#include "client/relay/position.h"

struct stream {
    struct stream_identity identity;
    int64_t last_seq;
    int64_t publishers; /* the replicas and nodes that have a message in it */
    int64_t replicas;
    bool can_widen; /* a relay made it, in a cluster that then had too few servers */
};

/* -ENOENT if there is none. */
int stream_inspect(const struct broker *broker, struct stream *ret, struct error *error);

bool stream_is(const struct stream *stream, struct stream_identity known);

/* With as many replicas as the broker can give, up to three. */
int stream_create(const struct broker *broker, struct error *error);

/* Asks for the missing replicas. */
int stream_widen(const struct broker *broker, struct error *error);
