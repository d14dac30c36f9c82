/* Plain events and direct writes: a round trip costs three system calls, against a bufferevent's
 * seven. */
#include "daemon/server/connection.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "daemon/server/reply.h"
#include "daemon/server/session.h"

#define READ_BYTES 65536
/* An idle connection keeps no larger buffer than this. */
#define KEPT_CAPACITY 4096

struct connection {
    TAILQ_ENTRY(connection) link;
    struct connections *all;
    int fd;
    struct event *readable, *writable, *woken;
    bool has_input;
    struct turn turn;
    struct session session;
    size_t held_bytes; /* as counted in its peer's and in all */
};

static void count_held(struct connection *connection, size_t bytes) {
    connection->session.peer->held_bytes += bytes - connection->held_bytes;
    connection->all->held_bytes += bytes - connection->held_bytes;
    connection->held_bytes = bytes;
}

static void connection_free(struct connection *connection) {
    struct peer *peer = connection->session.peer;

    count_held(connection, 0);
    TAILQ_REMOVE(&peer->connections, connection, link);
    peer->n_connections--;
    connection->all->service->metrics.connections--;

    event_free(connection->readable);
    event_free(connection->writable);
    event_free(connection->woken);
    turn_cancel(&connection->turn);
    close(connection->fd);
    session_done(&connection->session);
    free(connection);
}

/* Its writes that are under way still count, and it lives until they have finished. */
static void turn_away(struct connection *connection) {
    connection->all->service->metrics.connections_turned_away++;
    if (connection->session.outbox.n_pending == 0) {
        connection_free(connection);
        return;
    }

    shutdown(connection->fd, SHUT_RDWR);
    session_abandon(&connection->session);
    turn_cancel(&connection->turn);
    count_held(connection, 0);
}

/* The user who holds most loses the connection that holds most. */
static void shed_memory(struct connections *all) {
    struct peer *greediest = all->peers.first;

    for (struct peer *peer = greediest; peer; peer = peer->next)
        if (peer->held_bytes > greediest->held_bytes)
            greediest = peer;

    struct connection *largest = TAILQ_FIRST(&greediest->connections), *connection;
    TAILQ_FOREACH (connection, &greediest->connections, link)
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not follow TAILQ_REMOVE
        if (connection->held_bytes > largest->held_bytes)
            largest = connection;
    turn_away(largest);
}

/* The user with most connections loses the longest silent. A trace is cut only for another user. */
static bool make_room_for(struct connections *all, const struct peer *newcomer) {
    struct peer *greediest = all->peers.first;
    struct connection *connection;

    for (struct peer *peer = greediest; peer; peer = peer->next)
        if (peer->n_connections > greediest->n_connections)
            greediest = peer;

    TAILQ_FOREACH (connection, &greediest->connections, link)
        if (session_is_idle(&connection->session))
            break;
    if (!connection && greediest->n_connections > newcomer->n_connections + 1)
        connection = TAILQ_FIRST(&greediest->connections);
    if (!connection)
        return false;

    turn_away(connection);
    return true;
}

/* A client that has gone only loses its replies: the writes that it sent still count. */
static void send_ready(struct connection *connection) {
    struct buffer *ready = &connection->session.outbox.ready;

    if (ready->length == 0)
        return;

    ssize_t sent = send(connection->fd, ready->data, ready->length, MSG_NOSIGNAL);
    if (sent >= 0)
        buffer_drop_front(ready, (size_t)sent);
    else if (errno != EAGAIN && errno != EINTR)
        ready->length = 0;

    if (ready->length == 0 && ready->capacity > KEPT_CAPACITY)
        buffer_done(ready);
}

static void watch(struct event *event, bool wanted) {
    if (wanted)
        event_add(event, NULL);
    else
        event_del(event);
}

static void receive(struct connection *connection) {
    struct peer *peer = connection->session.peer;
    char bytes[READ_BYTES];
    ssize_t length = read(connection->fd, bytes, sizeof bytes);

    connection->has_input = false;
    if (length < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (length > 0)
        lines_add(&connection->session.input, bytes, (size_t)length);
    else
        connection->session.input.ended = true;

    TAILQ_REMOVE(&peer->connections, connection, link);
    TAILQ_INSERT_TAIL(&peer->connections, connection, link);
}

static bool is_ordinary(const struct connection *connection) {
    return peer_is_ordinary(connection->session.peer, &connection->all->service->config);
}

static void come_again(struct connection *connection) {
    if (is_ordinary(connection))
        turn_again(&connection->turn, connection->session.work);
    else /* A timer, so that the loop looks at the other sockets first. */
        evtimer_add(connection->woken, &(struct timeval){0});
}

/* May free any connection, this one included. */
static void take_turn(struct turn *turn) {
    struct connection *connection = CONTAINER_OF(turn, struct connection, turn);
    struct session *session = &connection->session;

    if (connection->has_input)
        receive(connection);

    enum session_need need = session_run(session);
    size_t unsent = session->outbox.ready.length;

    send_ready(connection);

    bool made_room = session->outbox.ready.length < unsent;
    bool all_sent = session->outbox.ready.length == 0 && session->outbox.n_pending == 0;
    if (need == SESSION_NEEDS_NOTHING && all_sent) {
        connection_free(connection);
        return;
    }

    /* Closing with input unread would reset the connection, and the client could lose the error. */
    if (session->stage == SESSION_OVER && all_sent)
        shutdown(connection->fd, SHUT_WR);

    watch(connection->readable, need == SESSION_NEEDS_INPUT);
    watch(connection->writable, session->outbox.ready.length > 0);
    if (need == SESSION_NEEDS_TURN || (need == SESSION_NEEDS_OUTBOX && made_room))
        come_again(connection);
    /* So a user has one line with the parser at most. */
    if (need == SESSION_NEEDS_PARSER)
        turn_hold(turn);

    count_held(connection, session_held_bytes(session));
    for (struct connections *all = connection->all; all->held_bytes > LIMIT_HELD_BYTES;)
        shed_memory(all);
}

static void on_event(UNUSED evutil_socket_t fd, short what, void *context) {
    struct connection *connection = context;

    connection->has_input |= (what & EV_READ) != 0;
    if (!is_ordinary(connection)) {
        turn_cancel(&connection->turn); /* it may have been ordinary until now */
        take_turn(&connection->turn);
    } else if (!turn_ask(&connection->turn)) {
        watch(connection->readable, false);
        watch(connection->writable, false);
    }
}

static void wake(void *outbox) {
    event_active(CONTAINER_OF(outbox, struct connection, session.outbox)->woken, EV_TIMEOUT, 0);
}

static void wake_all(struct peer *peer) {
    struct connection *connection;

    TAILQ_FOREACH (connection, &peer->connections, link)
        wake(&connection->session.outbox);
}

static int admit(struct connections *all, int fd, struct peer **ret, struct error *error) {
    const struct config *config = &all->service->config;
    struct ucred credentials;
    socklen_t size = sizeof credentials;

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &credentials, &size) < 0)
        return error_set(error, -EPERM, "cannot tell who is calling: %s", strerror(errno));

    struct peer *peer = *ret = peers_find(&all->peers, credentials.uid, &all->turns);
    if (peer_is_ordinary(peer, config) && (double)peer->n_connections >= config->connections)
        return error_set(error, -E2BIG, "a user may have %.0f connections (connections_per_user)",
                         config->connections);
    if (all->service->metrics.connections >= all->most && !make_room_for(all, peer))
        return error_set(error, -E2BIG, "all %zu connections are busy", all->most);
    return 0;
}

static void refuse(int fd, int code, const struct error *error) {
    CLEANUP(buffer_done) struct buffer line = {0};

    reply_error(&line, NULL, code, error);
    buffer_append_char(&line, '\n');
    (void)send(fd, line.data, line.length, MSG_NOSIGNAL);
    close(fd);
}

void connections_init(struct connections *all, struct service *service, struct event_base *base,
                      size_t most) {
    *all = (struct connections){service, base, most};
    turns_init(&all->turns, base, take_turn);
}

void connection_start(struct connections *all, int fd) {
    struct event_base *base = all->base;
    struct service *service = all->service;
    struct error error;
    struct peer *peer;

    int r = admit(all, fd, &peer, &error);
    if (r < 0) {
        service->metrics.connections_turned_away++;
        refuse(fd, r, &error);
        return;
    }

    struct connection *connection = xcalloc(1, sizeof *connection);
    *connection = (struct connection){
        .all = all,
        .fd = fd,
        .readable = must(event_new(base, fd, EV_READ | EV_PERSIST, on_event, connection)),
        .writable = must(event_new(base, fd, EV_WRITE | EV_PERSIST, on_event, connection)),
        .woken = must(evtimer_new(base, on_event, connection)),
        .turn.share = &peer->share,
        .session = {.service = service, .peer = peer, .outbox.wake = wake, .backup_fd = -1},
    };
    TAILQ_INSERT_TAIL(&peer->connections, connection, link);
    peer->n_connections++;
    service->metrics.connections++;

    peer_refresh_name(peer, service->workers, wake_all);
    watch(connection->readable, true);
    /* On a busy loop its request has come by now, and need not wait for another round. */
    if (!is_ordinary(connection))
        event_active(connection->readable, EV_READ, 0);
}

void connections_close(struct connections *all) {
    for (struct peer *peer = all->peers.first; peer; peer = peer->next)
        for (struct connection *connection = TAILQ_FIRST(&peer->connections), *next; connection;
             connection = next) {
            next = TAILQ_NEXT(connection, link);
            send_ready(connection);
            connection_free(connection);
        }
    peers_done(&all->peers);
    turns_done(&all->turns);
}
