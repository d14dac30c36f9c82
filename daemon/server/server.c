#include "daemon/server/server.h"

#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/system.h"
#include "daemon/server/connection.h"
#include "daemon/service/snapshotting.h"
#include "daemon/system/log.h"

/* Longer than the users' round: a scheduler's new connection waits behind all that came before. */
#define ACCEPTING_S 0.004
#define APPLYING_S 0.001
#define ACCEPT_PAUSE_US 100000
/* For the store, the name service and the loop itself. */
#define SPARE_DESCRIPTORS 24
#define MAX_CONNECTIONS 65536
#define MAX_RETIRING_PAUSE_S 86400.0
/* Writes wait for a snapshot, so it waits for a lull in them, though not for ever. */
#define LULL_S 1
#define LULL_PATIENCE_S 300

enum {
    ON_CLIENT,
    ON_PAUSE_OVER,
    ON_COMMIT,
    ON_BACKGROUND_TASK,
    ON_LONG_POLL,
    ON_LULL,
    ON_RETIRING,
    ON_SIGNAL,
    ON_WATCHDOG,
    ON_IDLE,
    N_SERVER_EVENTS
};

struct server {
    struct service *service;
    struct event_base *base;
    struct event *events[N_SERVER_EVENTS];
    struct connections connections;
    time_t retiring_pause_s;
    double snapshot_due_since_s;
    bool had_client;   /* since the last check for idleness, or at it */
    bool accept_fails; /* and the backlog has not been emptied since */
};

/* Out of descriptors, the listener stays readable, and the loop would spin. */
static void pause_accepting(struct server *server) {
    if (!server->accept_fails)
        log_message(LOG_WARNING, "cannot accept connections: %s; they wait", strerror(errno));
    server->accept_fails = true;
    event_del(server->events[ON_CLIENT]);
    evtimer_add(server->events[ON_PAUSE_OVER], &(struct timeval){.tv_usec = ACCEPT_PAUSE_US});
}

static void on_pause_over(UNUSED evutil_socket_t fd, UNUSED short what, void *context) {
    struct server *server = context;

    event_add(server->events[ON_CLIENT], NULL);
}

static void on_client(evutil_socket_t listener_fd, UNUSED short what, void *context) {
    struct server *server = context;

    server->had_client = true;
    for (double until_s = system_uptime_s() + ACCEPTING_S; system_uptime_s() < until_s;) {
        int fd = accept4(listener_fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

        if (fd >= 0)
            connection_start(&server->connections, fd);
        else if (errno == EAGAIN) {
            server->accept_fails = false;
            return;
        } else if (errno != ECONNABORTED && errno != EINTR) {
            pause_accepting(server);
            return;
        }
    }
}

static void plan_snapshot(struct server *server) {
    struct event *lull = server->events[ON_LULL];

    if (!snapshotting_is_due(server->service))
        return;
    if (!evtimer_pending(lull, NULL))
        server->snapshot_due_since_s = system_uptime_s();
    if (system_uptime_s() - server->snapshot_due_since_s < LULL_PATIENCE_S)
        evtimer_add(lull, &(struct timeval){.tv_sec = LULL_S});
}

static void on_lull(UNUSED evutil_socket_t fd, UNUSED short what, void *context) {
    struct server *server = context;

    if (snapshotting_is_due(server->service))
        snapshotting_start(server->service);
}

static void on_commit(UNUSED evutil_socket_t fd, UNUSED short what, void *context) {
    struct server *server = context;

    committer_report_until(server->service->committer, system_uptime_s() + APPLYING_S);
    plan_snapshot(server);
}

static void on_long_poll(UNUSED evutil_socket_t fd, UNUSED short what, void *context) {
    long_polls_end(&((struct server *)context)->service->long_polls, system_uptime_s());
}

/* Only with a retention, so that an idle daemon is otherwise never woken. */
static void plan_retiring(struct server *server) {
    double retention_s = config_retention_s(&server->service->config);
    time_t pause_s = retention_s > 0 ? (time_t)clamp(retention_s / 2, 1, MAX_RETIRING_PAUSE_S) : 0;

    if (pause_s == server->retiring_pause_s)
        return;
    server->retiring_pause_s = pause_s;
    if (pause_s > 0)
        event_add(server->events[ON_RETIRING], &(struct timeval){.tv_sec = pause_s});
    else
        event_del(server->events[ON_RETIRING]);
}

static void on_retiring(UNUSED evutil_socket_t fd, UNUSED short what, void *context) {
    service_retire_old_events(((struct server *)context)->service);
}

static void on_background_task(UNUSED evutil_socket_t fd, UNUSED short what, void *context) {
    struct server *server = context;

    workers_report(server->service->workers, server->service);
    plan_retiring(server);
}

static void on_signal(evutil_socket_t fd, UNUSED short what, void *context) {
    struct server *server = context;
    struct signalfd_siginfo signal;

    if (read(fd, &signal, sizeof signal) != sizeof signal)
        return;
    if (signal.ssi_signo == SIGHUP)
        service_reload(server->service);
    else
        event_base_loopbreak(server->base);
}

static void on_idle_check(UNUSED evutil_socket_t fd, UNUSED short what, void *context) {
    struct server *server = context;

    if (!server->had_client)
        event_base_loopbreak(server->base);

    server->had_client = false;
    for (const struct peer *peer = server->connections.peers.first; peer; peer = peer->next)
        server->had_client |= peer->n_connections > 0;
}

static size_t most_connections(void) {
    struct rlimit limit = {MAX_CONNECTIONS};

    (void)getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur > SPARE_DESCRIPTORS
               ? min_size(limit.rlim_cur - SPARE_DESCRIPTORS, MAX_CONNECTIONS)
               : 1;
}

/* From the loop, so that it stops when the loop hangs. */
static void on_watchdog(UNUSED evutil_socket_t fd, UNUSED short what, UNUSED void *context) {
    sd_notify(false, "WATCHDOG=1");
}

static struct event *watch_fd(struct server *server, int fd, event_callback_fn callback) {
    struct event *event = must(event_new(server->base, fd, EV_READ | EV_PERSIST, callback, server));

    event_add(event, NULL);
    return event;
}

static struct event *start_watchdog(struct server *server) {
    struct event *event = must(event_new(server->base, -1, EV_PERSIST, on_watchdog, server));
    uint64_t limit_us;

    if (sd_watchdog_enabled(false, &limit_us) > 0)
        event_add(event, &(struct timeval){.tv_sec = (time_t)(limit_us / 2 / 1000000),
                                           .tv_usec = (suseconds_t)(limit_us / 2 % 1000000)});
    return event;
}

int server_run(struct service *service, int listener_fd, const sigset_t *signals,
               time_t idle_exit_s, struct error *error) {
    int signal_fd = signalfd(-1, signals, SFD_NONBLOCK | SFD_CLOEXEC);
    if (signal_fd < 0)
        return error_set(error, -EIO, "cannot watch for signals: %s", strerror(errno));

    struct server server = {.service = service, .base = must(event_base_new())};
    connections_init(&server.connections, service, server.base, most_connections());
    server.events[ON_CLIENT] = watch_fd(&server, listener_fd, on_client);
    server.events[ON_PAUSE_OVER] = must(evtimer_new(server.base, on_pause_over, &server));
    server.events[ON_COMMIT] = watch_fd(&server, committer_fd(service->committer), on_commit);
    server.events[ON_BACKGROUND_TASK] =
        watch_fd(&server, workers_fd(service->workers), on_background_task);
    server.events[ON_LONG_POLL] = watch_fd(&server, service->long_polls.timer_fd, on_long_poll);
    server.events[ON_LULL] = must(evtimer_new(server.base, on_lull, &server));
    server.events[ON_RETIRING] = must(event_new(server.base, -1, EV_PERSIST, on_retiring, &server));
    server.events[ON_SIGNAL] = watch_fd(&server, signal_fd, on_signal);
    server.events[ON_WATCHDOG] = start_watchdog(&server);
    server.events[ON_IDLE] = must(event_new(server.base, -1, EV_PERSIST, on_idle_check, &server));
    if (idle_exit_s > 0)
        event_add(server.events[ON_IDLE], &(struct timeval){.tv_sec = idle_exit_s});
    plan_retiring(&server);
    plan_snapshot(&server);

    sd_notify(false, "READY=1\nSTATUS=Serving");
    int r = event_base_dispatch(server.base);
    sd_notify(false, "STOPPING=1\nSTATUS=Finishing writes");

    for (size_t i = 0; i < N_SERVER_EVENTS; i++)
        event_free(server.events[i]);
    snapshotting_finish(service);
    service_drain(service);
    connections_close(&server.connections);
    snapshotting_run(service);
    event_base_free(server.base);
    close(signal_fd);
    return r < 0 ? error_set(error, -EIO, "the event loop failed") : 0;
}
