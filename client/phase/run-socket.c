#include "client/phase/run-socket.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

/* A wrapper that has been stopped must not stop the program. */
#define PATIENCE_S 5

const char *run_socket_name(void) {
    const char *name = getenv(RUN_SOCKET_VARIABLE);

    return name && *name ? name : NULL;
}

socklen_t run_socket_address(const char *name, struct sockaddr_un *ret) {
    size_t length = strnlen(name, sizeof ret->sun_path - 1);

    *ret = (struct sockaddr_un){AF_UNIX};
    memcpy(ret->sun_path + 1, name, length);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

/* On a socket of its own: the program might close one that was kept, and use its number again. */
static bool send_message(const char *name, const char *message) {
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct timeval patience = {PATIENCE_S};
    struct sockaddr_un address;
    socklen_t size = run_socket_address(name, &address);

    if (fd < 0)
        return false;

    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    ssize_t sent = TEMP_FAILURE_RETRY(
        sendto(fd, message, strlen(message), MSG_NOSIGNAL, (struct sockaddr *)&address, size));
    close(fd);
    return sent >= 0;
}

bool run_socket_send(const char *format, ...) {
    static atomic_bool has_failed;
    const char *name = has_failed ? NULL : run_socket_name();
    char message[RUN_MESSAGE_SIZE];
    va_list arguments;

    if (!name)
        return false;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (send_message(name, message))
        return true;
    has_failed = true;
    return false;
}
