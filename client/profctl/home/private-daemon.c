#include "client/profctl/home/private-daemon.h"

#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/support/sysfs.h"
#include "common/base/alloc.h"
#include "common/base/system.h"

#define IDLE_EXIT_S "300"
/* For a daemon to start or stop, and for a turn. */
#define PATIENCE_S 30
#define POLL_MS 2

/* A descriptor that holds the lock, or -1 with errno. */
static int lock_directory(const char *path, double patience_s) {
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    for (double until_s = system_uptime_s() + patience_s;
         fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0; poll(NULL, 0, 5 * POLL_MS))
        if (errno != EWOULDBLOCK || system_uptime_s() >= until_s) {
            close(fd);
            return -1;
        }
    return fd;
}

int private_daemon_take_turn(const struct home *home) {
    return lock_directory(home->cache, PATIENCE_S);
}

/* A daemon holds its store's lock from before it listens until after it has stopped listening. */
static bool is_alive(const struct home *home) {
    CLEANUP(freep) char *store = path_join(home->cache, "store");
    int fd = lock_directory(store, 0);

    if (fd >= 0)
        close(fd);
    return fd < 0 && errno == EWOULDBLOCK;
}

static void delete_files(const char *directory) {
    CLEANUP(globfree) glob_t files = sysfs_find(directory, "/{.[!.],}*");

    for (size_t i = 0; i < files.gl_pathc; i++)
        unlink(files.gl_pathv[i]);
}

/* Returns false if a daemon still has it after that time. */
static bool delete_store(const struct home *home, double patience_s) {
    CLEANUP(freep) char *store = path_join(home->cache, "store");
    int fd = lock_directory(store, patience_s);

    if (fd < 0)
        return errno != EWOULDBLOCK;
    delete_files(store);
    rmdir(store);
    close(fd);
    return true;
}

/* Beside profctl, in the build tree, or else for execvp() to find. */
static char *find_program(void) {
    static const char *const places[] = {"profd", "../daemon/profd"};
    CLEANUP(freep) char *self = realpath("/proc/self/exe", NULL);
    const char *directory = self ? dirname(self) : NULL;

    for (size_t i = 0; directory && i < ELEMENTS(places); i++) {
        CLEANUP(freep) char *path = path_join(directory, places[i]);

        if (access(path, X_OK) == 0)
            return TAKE(path);
    }
    return xstrdup("profd");
}

/* It keeps nothing of the caller's open, so no pipeline, login or unmount waits for it. */
static _Noreturn void become_daemon(const char *const *arguments, int lifeline_fd, int log_fd) {
    sigset_t none;

    if (setsid() < 0 || fork() != 0)
        _exit(EXIT_SUCCESS);

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    lifeline_fd = fcntl(lifeline_fd, F_DUPFD, STDERR_FILENO + 1);
    dup2(fcntl(log_fd, F_DUPFD, STDERR_FILENO + 1), STDERR_FILENO);
    dup2(lifeline_fd, STDOUT_FILENO);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    closefrom(STDERR_FILENO + 1);
    unsetenv("NOTIFY_SOCKET");
    unsetenv("JOURNAL_STREAM");
    if (chdir("/") == 0)
        execvp(arguments[0], (char *const *)arguments);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", arguments[0], strerror(errno));
    _exit(EXIT_FAILURE);
}

static bool is_listening(const struct home *home) {
    CLEANUP(channel_close) struct channel channel = CHANNEL_CLOSED;

    return channel_open(&channel, home->socket, PATIENCE_S, &(struct error){0}) == 0;
}

/* Returns once it listens or has exited, which closes its standard output. */
static int start(const struct home *home, struct error *error) {
    CLEANUP(freep) char *program = find_program();
    CLEANUP(freep) char *store = path_join(home->cache, "store");
    CLEANUP(freep) char *log = path_join(home->cache, "log");
    const char *const arguments[] = {program,     "--home",      home->history, "--state-dir",
                                     store,       "--socket",    home->socket,  "--config",
                                     "/dev/null", "--idle-exit", IDLE_EXIT_S,   NULL};
    int log_fd = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), lifeline[2] = {-1, -1};
    pid_t child = log_fd >= 0 && pipe2(lifeline, O_CLOEXEC) == 0 ? fork() : -1;
    int r = child < 0 ? error_set(error, -ENOTCONN, "cannot start profd in %s: %s", home->cache,
                                  strerror(errno))
                      : 0;

    if (child == 0)
        become_daemon(arguments, lifeline[1], log_fd);
    if (log_fd >= 0)
        close(log_fd);
    if (lifeline[0] < 0)
        return r;

    close(lifeline[1]);
    if (child > 0)
        waitpid(child, NULL, 0);
    for (double until_s = system_uptime_s() + PATIENCE_S;
         poll(&(struct pollfd){lifeline[0], POLLIN}, 1, POLL_MS) <= 0 && !is_listening(home) &&
         system_uptime_s() < until_s;)
        continue;
    close(lifeline[0]);
    return r;
}

static int explain_failed_start(const struct home *home, struct error *error) {
    CLEANUP(buffer_done) struct buffer log = {0};

    (void)sysfs_read(home->cache, "log", &log, error);

    const char *last_line = strrchr(buffer_string(&log), '\n');
    return error_set(error, -ENOTCONN, "cannot start profd for %s: %s", home->history,
                     last_line    ? last_line + 1
                     : log.length ? log.data
                                  : "it ended without a message");
}

static int ask_for_store(const struct home *home, struct channel *channel, double timeout_s,
                         char **ret_store, struct error *error) {
    json_auto_t *status = NULL;

    channel_close(channel);
    int r = channel_open(channel, home->socket, timeout_s, error);
    if (r == 0)
        r = channel_call(channel, "status", NULL, &status, error);
    if (r == 0)
        *ret_store = xstrdup(json_word(status, "store_origin"));
    return r;
}

int private_daemon_reach(const struct home *home, struct channel *channel, double timeout_s,
                         char **ret_store, struct error *error) {
    double until_s = system_uptime_s() + timeout_s;

    for (int starts = 0;;) {
        int r = ask_for_store(home, channel, starts > 0 ? fmax(timeout_s, PATIENCE_S) : timeout_s,
                              ret_store, error);
        if (r != -ENOTCONN)
            return r;

        /* It is starting, leaving, or hangs. */
        if (is_alive(home)) {
            if (system_uptime_s() >= until_s)
                return r;
            poll(NULL, 0, POLL_MS);
            continue;
        }

        /* A crash or a cleaner of /tmp may have damaged the store, which is only a copy. */
        if (starts == 1)
            delete_store(home, 0);
        if (starts++ == 2)
            return explain_failed_start(home, error);
        if ((r = start(home, error)) < 0)
            return r;
        until_s = system_uptime_s() + fmax(timeout_s, PATIENCE_S);
    }
}

int private_daemon_stop(const struct home *home, double timeout_s, struct error *error) {
    CLEANUP(channel_close) struct channel channel = CHANNEL_CLOSED;
    struct ucred peer = {0};

    if (channel_open(&channel, home->socket, timeout_s, error) == 0)
        getsockopt(channel.fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    if (peer.pid > 0)
        kill(peer.pid, SIGTERM);
    if (!delete_store(home, fmax(timeout_s, PATIENCE_S)))
        return error_set(error, -ENOTCONN, "profd at %s does not stop", home->socket);

    delete_files(home->cache);
    rmdir(home->cache);
    return peer.pid > 0;
}
