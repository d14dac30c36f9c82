/* JSON-RPC over a transport: requests, their replies, and connecting again.
 *
 * Any failure but the daemon's refusal closes the connection, so a reply that comes late can never
 * be taken for another's. The errors are the transport's, and those of rpc_code_to_errno(). */
#pragma once

#include <jansson.h>

#include "client/libprofd/transport.h"

struct connection {
    struct transport transport;
    json_int_t requests, replies; /* counts, which serve as ids */
};

#define CONNECTION_CLOSED(path) ((struct connection){TRANSPORT_CLOSED(path)})

/* Keeps a connection that is sound and idle, and otherwise makes a new one. */
int connection_ensure(struct connection *connection, double deadline_s, struct error *error);
void connection_close(struct connection *connection);

/* A whole exchange. If the connection breaks, a request that can do no harm twice is sent once
 * more. `params` is borrowed and may be NULL. */
int connection_call(struct connection *connection, const char *method, json_t *params,
                    double deadline_s, json_t **ret, struct error *error);

/* The same in two halves, for pipelining. These never connect. */
int connection_request(struct connection *connection, const char *method, json_t *params,
                       struct error *error);
int connection_result(struct connection *connection, double deadline_s, json_t **ret,
                      struct error *error);

/* A request whose parameters are a JSON object on one line already. `method` needs no escaping. */
int connection_request_text(struct connection *connection, const char *method, struct span params,
                            struct error *error);

/* Sends raw bytes after `trace.stream`. Returns 1 if the daemon has given its verdict already. */
int connection_stream(struct connection *connection, const void *bytes, size_t length,
                      double deadline_s, struct error *error);

/* Ends the stream and gives the parameters of `trace.done`. */
int connection_end_stream(struct connection *connection, double deadline_s, json_t **ret,
                          struct error *error);

/* The error in a reply or in `trace.done`, or 0 if there is none. */
int connection_refusal(const json_t *message, struct error *error);
