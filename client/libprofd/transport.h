/* Bytes to the daemon and lines from it. No call waits past its deadline, a system_uptime_s().
 *
 * Failures are -ENOTCONN (it cannot be reached), -ETIMEDOUT, -ECONNRESET (it has gone), -EPROTO
 * (it is not profd) and -ENOMEM. After any of them the transport is fit only to be closed. */
#pragma once

#include <errno.h>
#include <sys/types.h>

#include "common/base/error.h"
#include "common/base/lines.h"

/* Unlike a struct buffer, it can fail to grow. */
struct byte_queue {
    char *data;
    size_t start, end, capacity;
};

struct transport {
    int fd;
    const char *path; /* borrowed */
    pid_t opened_by;
    uid_t opened_as;
    struct byte_queue unsent, received;
    size_t searched; /* received bytes that hold no newline */
};

#define TRANSPORT_CLOSED(socket_path) ((struct transport){.fd = -1, .path = (socket_path)})

int transport_open(struct transport *transport, double deadline_s, struct error *error);
void transport_close(struct transport *transport);

/* Whether it is open, silent, and still this process's and this user's. */
bool transport_is_reusable(const struct transport *transport);

/* Room to write in, or NULL. What is then committed goes out during the next flush or read. */
char *transport_reserve(struct transport *transport, size_t length);
void transport_commit(struct transport *transport, size_t length);

/* Sends what the socket takes without waiting. */
void transport_push(struct transport *transport);

/* Sends what is queued, but stops and returns 1 once there is a line to read. */
int transport_flush(struct transport *transport, double deadline_s, struct error *error);

/* The line is valid until the next call. */
int transport_read_line(struct transport *transport, double deadline_s, struct span *ret,
                        struct error *error);

void transport_end_sending(struct transport *transport);

#define transport_not_profd(transport, error)                                                      \
    error_set(error, -EPROTO, "what listens at %s is not profd", (transport)->path)
