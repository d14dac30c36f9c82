/* The cost of the socket itself: one libevent loop that writes back what it reads. */
#include <err.h>
#include <event2/event.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/base/macros.h"

static void on_readable(evutil_socket_t fd, UNUSED short what, void *self) {
    char bytes[65536];
    ssize_t length = read(fd, bytes, sizeof bytes);

    if (length <= 0 || send(fd, bytes, (size_t)length, MSG_NOSIGNAL) != length) {
        event_free(self);
        close(fd);
    }
}

static void on_client(evutil_socket_t listener, UNUSED short what, void *base) {
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

    if (fd >= 0)
        event_add(event_new(base, fd, EV_READ | EV_PERSIST, on_readable, event_self_cbarg()), NULL);
}

int main(int argc, char **argv) {
    struct sockaddr_un address = {AF_UNIX};
    struct event_base *base = event_base_new();
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (argc != 2)
        errx(2, "give SOCKET");
    (void)snprintf(address.sun_path, sizeof address.sun_path, "%s", argv[1]);
    if (bind(listener, (struct sockaddr *)&address, sizeof address) < 0 ||
        listen(listener, SOMAXCONN) < 0)
        err(1, "cannot listen on %s", argv[1]);

    event_add(event_new(base, listener, EV_READ | EV_PERSIST, on_client, base), NULL);
    return event_base_dispatch(base);
}
