#include "client/libprofd/transport.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/libprofd/result.h"
#include "common/base/system.h"
#include "common/wire/rpc.h"

#define READ_BYTES 16384
#define MAX_LINE_BYTES ((size_t)1 << 28)
/* A longer wait is made of several, so that any timeout fits the system's integers. */
#define MAX_WAIT_MS 3600000

static size_t queue_length(const struct byte_queue *queue) {
    return queue->end - queue->start;
}

static char *queue_reserve(struct byte_queue *queue, size_t extra) {
    size_t length = queue_length(queue);

    if (queue->start > length) {
        memmove(queue->data, queue->data + queue->start, length);
        queue->start = 0;
        queue->end = length;
    }
    if (queue->data && extra <= queue->capacity - queue->end)
        return queue->data + queue->end;

    size_t capacity = 2 * (queue->end + extra) + 1;
    char *data = realloc(queue->data, capacity);
    if (!data)
        return NULL;
    queue->data = data;
    queue->capacity = capacity;
    return data + queue->end;
}

/* Rounded up, so it is 0 only once the deadline has passed. */
static int next_wait_ms(double deadline_s) {
    return (int)ceil(clamp((deadline_s - system_uptime_s()) * 1000, 0, MAX_WAIT_MS));
}

static int too_slow(const struct transport *transport, struct error *error) {
    return error_set(error, -ETIMEDOUT, "profd at %s did not answer in time", transport->path);
}

static int gone(const struct transport *transport, struct error *error) {
    return error_set(error, -ECONNRESET, "profd at %s closed the connection before it answered",
                     transport->path);
}

/* While the backlog is full, a UNIX socket cannot be polled for the end of connect(). It has to
 * block, which only the timeout for sending bounds. */
static int connect_within(int fd, const struct sockaddr_un *address, int wait_ms) {
    struct timeval patience = {wait_ms / 1000, wait_ms % 1000 * 1000};

    if (setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) < 0)
        return -1;
    return connect(fd, (const struct sockaddr *)address, sizeof *address);
}

int transport_open(struct transport *transport, double deadline_s, struct error *error) {
    struct sockaddr_un address;
    char cause[128];

    if (rpc_address(transport->path, &address, error) < 0)
        return -ENOTCONN;

    transport->opened_by = getpid();
    transport->opened_as = geteuid();
    transport->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    while (transport->fd >= 0) {
        int wait_ms = next_wait_ms(deadline_s);

        if (wait_ms == 0)
            return too_slow(transport, error);
        if (connect_within(transport->fd, &address, wait_ms) == 0)
            return 0;
        if (errno != EAGAIN && errno != EINTR)
            break;
    }
    return error_set(error, -ENOTCONN, "cannot reach profd at %s: %s", transport->path,
                     strerror_r(errno, cause, sizeof cause));
}

void transport_close(struct transport *transport) {
    if (transport->fd >= 0)
        close(transport->fd);
    free(transport->unsent.data);
    free(transport->received.data);
    *transport = TRANSPORT_CLOSED(transport->path);
}

/* A forked child would take its parent's replies, and the daemon knows a user as of connect(). */
bool transport_is_reusable(const struct transport *transport) {
    return transport->fd >= 0 && transport->opened_by == getpid() &&
           transport->opened_as == geteuid() && queue_length(&transport->received) == 0 &&
           poll(&(struct pollfd){transport->fd, POLLIN}, 1, 0) == 0;
}

char *transport_reserve(struct transport *transport, size_t length) {
    return queue_reserve(&transport->unsent, length);
}

void transport_commit(struct transport *transport, size_t length) {
    transport->unsent.end += length;
}

/* A daemon that has stopped reading may still have said why, so only reading reports its loss. */
void transport_push(struct transport *transport) {
    struct byte_queue *unsent = &transport->unsent;
    ssize_t sent = send(transport->fd, unsent->data + unsent->start, queue_length(unsent),
                        MSG_NOSIGNAL | MSG_DONTWAIT);

    if (sent >= 0)
        unsent->start += (size_t)sent;
    else if (errno != EAGAIN && errno != EINTR)
        unsent->start = unsent->end;
}

static int read_some(struct transport *transport, struct error *error) {
    struct byte_queue *received = &transport->received;

    if (transport->searched > MAX_LINE_BYTES)
        return transport_not_profd(transport, error);
    if (!queue_reserve(received, READ_BYTES))
        return out_of_memory(error);

    ssize_t length = recv(transport->fd, received->data + received->end,
                          received->capacity - received->end, MSG_DONTWAIT);
    if (length > 0)
        received->end += (size_t)length;
    else if (length == 0 || (errno != EAGAIN && errno != EINTR))
        return gone(transport, error);
    return 0;
}

/* Moves bytes both ways, since the daemon stops reading from a client that does not read. */
static int pump(struct transport *transport, double deadline_s, struct error *error) {
    bool has_unsent = queue_length(&transport->unsent) > 0;
    struct pollfd wait = {transport->fd, has_unsent ? POLLIN | POLLOUT : POLLIN};
    int wait_ms = next_wait_ms(deadline_s);

    if (transport->fd < 0)
        return gone(transport, error);
    if (wait_ms == 0)
        return too_slow(transport, error);
    if (poll(&wait, 1, wait_ms) <= 0)
        return 0;
    if (wait.revents & POLLOUT)
        transport_push(transport);
    return wait.revents & ~POLLOUT ? read_some(transport, error) : 0;
}

/* If so, `searched` is its length. */
static bool has_line(struct transport *transport) {
    size_t length = queue_length(&transport->received);

    if (transport->searched == length)
        return false;

    const char *line = transport->received.data + transport->received.start;
    const char *newline = memchr(line + transport->searched, '\n', length - transport->searched);
    transport->searched = newline ? (size_t)(newline - line) : length;
    return newline != NULL;
}

int transport_flush(struct transport *transport, double deadline_s, struct error *error) {
    while (!has_line(transport)) {
        if (queue_length(&transport->unsent) == 0)
            return 0;

        int r = pump(transport, deadline_s, error);
        if (r < 0)
            return r;
    }
    return 1;
}

int transport_read_line(struct transport *transport, double deadline_s, struct span *ret,
                        struct error *error) {
    struct byte_queue *received = &transport->received;

    while (!has_line(transport)) {
        int r = pump(transport, deadline_s, error);
        if (r < 0)
            return r;
    }

    *ret = (struct span){received->data + received->start, transport->searched};
    received->start += transport->searched + 1;
    transport->searched = 0;
    return 0;
}

void transport_end_sending(struct transport *transport) {
    shutdown(transport->fd, SHUT_WR);
}
