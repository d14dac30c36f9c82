#include "daemon/server/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/wire/rpc.h"
#include "daemon/system/directory.h"

/* Anyone may connect; what they may do depends on who they are. */
#define SOCKET_MODE 0666

static int new_socket(void) {
    return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static int inherit(struct listener *listener, int count, struct error *error) {
    int fd = SD_LISTEN_FDS_START;

    if (count != 1 || sd_is_socket_unix(fd, SOCK_STREAM, 1, NULL, 0) <= 0)
        return error_set(error, -EINVAL, "systemd must pass one listening UNIX stream socket");
    if (fcntl(fd, F_SETFL, O_NONBLOCK) < 0)
        return error_set(error, -EIO, "cannot use systemd's socket: %s", strerror(errno));
    listener->fd = fd;
    return 0;
}

static int remove_stale(const struct sockaddr_un *address, struct error *error) {
    const char *path = address->sun_path;
    struct stat status;

    if (lstat(path, &status) < 0)
        return 0;
    if (!S_ISSOCK(status.st_mode))
        return error_set(error, -EEXIST, "cannot listen on %s: it exists, and is no socket", path);

    int probe = new_socket();
    bool stale = connect(probe, (const struct sockaddr *)address, sizeof *address) < 0 &&
                 errno == ECONNREFUSED;
    close(probe);
    if (!stale)
        return error_set(error, -EADDRINUSE, "cannot listen on %s: it is in use", path);

    unlink(path);
    return 0;
}

static int bind_own(struct listener *listener, const char *path, struct error *error) {
    CLEANUP(freep) char *copy = xstrdup(path);
    struct sockaddr_un address;

    int r = rpc_address(path, &address, error);
    if (r == 0)
        r = directory_ensure(dirname(copy), 0755, error);
    if (r == 0)
        r = remove_stale(&address, error);
    if (r < 0)
        return r;

    listener->fd = new_socket();
    if (listener->fd >= 0 && bind(listener->fd, (struct sockaddr *)&address, sizeof address) == 0) {
        listener->path = path;
        if (chmod(path, SOCKET_MODE) == 0 && listen(listener->fd, SOMAXCONN) == 0)
            return 0;
    }
    return error_set(error, -EIO, "cannot listen on %s: %s", path, strerror(errno));
}

int listener_open(struct listener *listener, const char *path, struct error *error) {
    int count = sd_listen_fds(true);

    *listener = (struct listener){.fd = -1};
    return count != 0 ? inherit(listener, count, error) : bind_own(listener, path, error);
}

void listener_done(struct listener *listener) {
    if (listener->path)
        unlink(listener->path);
    if (listener->fd >= 0)
        close(listener->fd);
    *listener = (struct listener){.fd = -1};
}
