/* A load generator for any server on a UNIX socket whose replies are lines.
 *
 * Each client sends DEPTH requests at once, and waits for their replies before it sends more. The
 * requests come in turn from a file, in which a NUL ends each. The result is a line of JSON. */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/lines.h"
#include "common/base/system.h"

#define READ_BYTES 65536
#define EVENTS_PER_WAIT 64
#define PROBE_PAUSE_MS 1

struct client {
    int fd;
    struct lines replies;
    size_t lines_due;
    double sent_at_s;
};

struct load {
    size_t depth, count, lines_per_reply;
    const char *expected; /* in the last line of every reply, so that refusals do not count */
    struct buffer requests, batch;
    size_t next_request, sent;
    double *waits_s;
    size_t n_waits, waits_capacity;
};

static void read_requests(const char *path, struct buffer *requests) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length;

    while ((length = read(fd, buffer_reserve(requests, READ_BYTES), READ_BYTES)) > 0)
        requests->length += (size_t)length;
    if (length < 0 || requests->length == 0 || requests->data[requests->length - 1] != '\0')
        errx(1, "%s does not hold requests", path);
    close(fd);
}

static int connect_to(const char *path) {
    struct sockaddr_un address = {AF_UNIX};
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    (void)snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
        err(1, "cannot connect to %s", path);
    return fd;
}

/* A probe, which has no count, pauses between its requests and ends with its standard input. */
static bool has_more_to_send(const struct load *load) {
    return load->count > 0 ? load->sent < load->count
                           : poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, PROBE_PAUSE_MS) == 0;
}

/* Returns false if the client has finished. */
static bool send_batch(struct load *load, struct client *client) {
    if (!has_more_to_send(load))
        return false;

    load->batch.length = 0;
    for (size_t i = 0; i < load->depth; i++) {
        const char *request = load->requests.data + load->next_request;

        buffer_append_string(&load->batch, request);
        load->next_request = (load->next_request + strlen(request) + 1) % load->requests.length;
    }
    load->sent += load->depth;
    client->lines_due = load->depth * load->lines_per_reply;
    client->sent_at_s = system_uptime_s();
    if (write(client->fd, load->batch.data, load->batch.length) != (ssize_t)load->batch.length)
        err(1, "cannot send");
    return true;
}

/* Returns whether the whole batch has been answered. */
static bool receive(struct load *load, struct client *client) {
    char bytes[READ_BYTES];
    ssize_t length = read(client->fd, bytes, sizeof bytes);
    double now_s = system_uptime_s();

    if (length <= 0)
        errx(1, "the server has closed the connection");
    lines_add(&client->replies, bytes, (size_t)length);
    for (struct span line; lines_next(&client->replies, SIZE_MAX, &line) == LINE_READY;) {
        bool is_last = --client->lines_due % load->lines_per_reply == 0;

        if (line.bytes[0] == '-' ||
            (is_last && !memmem(line.bytes, line.length, load->expected, strlen(load->expected))))
            errx(1, "unexpected reply: %.*s", (int)line.length, line.bytes);
    }
    if (client->lines_due > 0)
        return false;

    load->waits_s =
        xgrow(load->waits_s, &load->waits_capacity, load->n_waits + 1, sizeof *load->waits_s);
    load->waits_s[load->n_waits++] = now_s - client->sent_at_s;
    return true;
}

static void run(struct load *load, struct client *clients, size_t n_clients) {
    int epoll = epoll_create1(EPOLL_CLOEXEC);
    size_t busy = 0;

    for (struct client *client = clients; client < clients + n_clients; client++) {
        epoll_ctl(epoll, EPOLL_CTL_ADD, client->fd, &(struct epoll_event){EPOLLIN, {client}});
        busy += send_batch(load, client);
    }
    while (busy > 0) {
        struct epoll_event events[EVENTS_PER_WAIT];

        for (int i = 0, ready = epoll_wait(epoll, events, EVENTS_PER_WAIT, -1); i < ready; i++)
            if (receive(load, events[i].data.ptr))
                busy -= !send_batch(load, events[i].data.ptr);
    }
    close(epoll);
}

static int by_value(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;

    return (first > second) - (first < second);
}

static void report(struct load *load, double elapsed_s) {
    size_t n = load->n_waits;

    if (n == 0)
        errx(1, "nothing was sent");
    qsort(load->waits_s, n, sizeof *load->waits_s, by_value);
    printf("{\"replies\":%zu,\"elapsed_s\":%g,\"median_s\":%g,\"p99_s\":%g,\"worst_s\":%g}\n",
           load->sent, elapsed_s, load->waits_s[n / 2], load->waits_s[n * 99 / 100],
           load->waits_s[n - 1]);
}

int main(int argc, char **argv) {
    if (argc != 8)
        errx(2, "give SOCKET REQUESTS CLIENTS DEPTH COUNT LINES_PER_REPLY EXPECTED");

    static struct load load;
    size_t n_clients = strtoul(argv[3], NULL, 10);
    CLEANUP(freep) struct client *clients = xcalloc(n_clients, sizeof *clients);

    load = (struct load){strtoul(argv[4], NULL, 10), strtoul(argv[5], NULL, 10),
                         strtoul(argv[6], NULL, 10), argv[7]};
    read_requests(argv[2], &load.requests);
    for (size_t i = 0; i < n_clients; i++)
        clients[i].fd = connect_to(argv[1]);

    double began_s = system_uptime_s();
    run(&load, clients, n_clients);
    report(&load, system_uptime_s() - began_s);
    return 0;
}
