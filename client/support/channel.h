/* libprofd's connection, as profctl's commands use it. No call waits longer than the timeout.
 *
 * Under socket activation connect() succeeds even while the daemon hangs, so the deadline covers
 * whole exchanges. A daemon that is absent, slow or gone is -ENOTCONN. */
#pragma once

#include "client/libprofd/connection.h"
#include "common/wire/json.h"

struct channel {
    int fd; /* the connection's, to watch; -1 once that has failed or a stream has ended */
    const char *path; /* borrowed */
    double timeout_s;
    double connecting_s; /* counts against the first exchange */
    struct connection connection;
};

#define CHANNEL_CLOSED ((struct channel){.fd = -1, .connection = CONNECTION_CLOSED("")})

/* channel_close() is due whatever the result. */
int channel_open(struct channel *channel, const char *path, double timeout_s, struct error *error);
void channel_close(struct channel *channel);

/* One request and its result, on a new connection if the last has broken. The daemon's refusal
 * comes back as an errno and a message. */
int channel_call(struct channel *channel, const char *method, json_t *params, json_t **ret,
                 struct error *error);

/* The same in two halves, for pipelining: results come in the order of requests. */
void channel_request(struct channel *channel, const char *method, json_t *params);
int channel_result(struct channel *channel, json_t **ret, struct error *error);

/* channel_request() for parameters that are a JSON object on one line already. */
void channel_request_text(struct channel *channel, const char *method, struct span params);

/* Sends as much of the requests as the socket takes now. The rest goes with channel_result(). */
void channel_push(struct channel *channel);

/* Sends raw bytes after `trace.stream`. Returns 1 if the daemon has given its verdict already. */
int channel_stream(struct channel *channel, const void *bytes, size_t length, struct error *error);

/* Ends the stream and gives the parameters of `trace.done`. */
int channel_end_stream(struct channel *channel, json_t **ret, struct error *error);

/* The error in a reply or in `trace.done`, or 0 if there is none. */
int channel_refusal(const json_t *message, struct error *error);
