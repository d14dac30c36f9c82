#include "client/profctl/run/phase-socket.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/text.h"

#define VARIABLE "PROFD_PHASE_SOCKET"

bool phase_name_is_sound(const char *name) {
    return *name && strlen(name) <= LIMIT_NAME_BYTES && text_is_utf8(name);
}

/* The kernel picks an abstract name of five hexadecimal digits. */
static int open_bound(void) {
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct sockaddr any = {AF_UNIX};

    if (fd >= 0 && bind(fd, &any, sizeof any.sa_family) < 0) {
        close(fd);
        return -1;
    }
    return fd;
}

int phase_socket_open(void) {
    struct sockaddr_un address = {0};
    int fd = open_bound();

    unsetenv(VARIABLE);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0 &&
        getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0)
        setenv(VARIABLE, address.sun_path + 1, true);
    return fd;
}

bool phase_socket_receive(int fd, struct phase_call *ret) {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct ucred))];
    struct iovec name = {ret->name, LIMIT_NAME_BYTES};
    struct msghdr message = {&ret->caller, sizeof ret->caller, &name, 1, control, sizeof control};
    struct ucred caller;

    *ret = (struct phase_call){0};
    if (recvmsg(fd, &message, 0) < 0 || message.msg_controllen < CMSG_LEN(sizeof caller))
        return false;

    memcpy(&caller, CMSG_DATA((struct cmsghdr *)control), sizeof caller);
    ret->caller_size = message.msg_namelen;
    return (caller.uid == getuid() || caller.uid == 0) && phase_name_is_sound(ret->name);
}

void phase_socket_answer(int fd, const struct phase_call *call, bool accepted) {
    sendto(fd, &accepted, sizeof accepted, 0, (const struct sockaddr *)&call->caller,
           call->caller_size);
}

static int exchange(int fd, const char *wrapper, const char *name, double timeout_s,
                    struct error *error) {
    struct sockaddr_un address = {AF_UNIX};
    size_t length = strnlen(wrapper, sizeof address.sun_path - 1);
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
    bool accepted;

    memcpy(address.sun_path + 1, wrapper, length);
    if (sendto(fd, name, strlen(name), 0, (struct sockaddr *)&address, size) < 0)
        return error_set(error, -ENOTCONN, "cannot reach 'profctl run': %s", strerror(errno));
    if (poll(&(struct pollfd){fd, POLLIN}, 1, (int)(timeout_s * 1000)) <= 0 ||
        recv(fd, &accepted, sizeof accepted, 0) <= 0)
        return error_set(error, -ENOTCONN, "'profctl run' did not answer within %g s", timeout_s);
    return accepted ? 0 : error_set(error, -E2BIG, "a run has at most %d phases", LIMIT_PHASES);
}

int phase_socket_call(const char *name, double timeout_s, struct error *error) {
    const char *wrapper = getenv(VARIABLE);

    if (!wrapper)
        return error_set(error, -ENOENT, "this script is not under 'profctl run'");

    int fd = open_bound();
    if (fd < 0)
        return error_set(error, -ENOTCONN, "cannot open a socket: %s", strerror(errno));

    int r = exchange(fd, wrapper, name, timeout_s, error);
    close(fd);
    return r;
}
