#include "client/profctl/run/messages.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/profctl/run/identity.h"
#include "common/base/limits.h"
#include "common/base/text-prefix.h"
#include "common/base/text.h"

/* Far more than any machine has, and their product is still exact. */
#define MAX_COUNT 100000000

bool phase_name_is_sound(const char *name) {
    return *name && strlen(name) <= LIMIT_NAME_BYTES && text_is_utf8(name);
}

static int open_bound(const struct sockaddr_un *address, socklen_t size) {
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd >= 0 && bind(fd, (const struct sockaddr *)address, size) < 0) {
        close(fd);
        return -1;
    }
    return fd;
}

/* The name is unique on all hosts, since ranks on other nodes inherit it. */
int messages_open(void) {
    char name[sizeof "profd-" + HASH_HEX_SIZE] = "profd-";
    struct sockaddr_un address;

    identity_make_token(strchr(name, '\0'));
    int fd = open_bound(&address, run_socket_address(name, &address));

    unsetenv(RUN_SOCKET_VARIABLE);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0)
        setenv(RUN_SOCKET_VARIABLE, name, true);
    return fd;
}

/* A program's name for a phase is cut to the limit, in whole characters. */
static bool take_name(struct message *message, char *name) {
    name[text_prefix_length(name, LIMIT_NAME_BYTES)] = '\0';
    message->text = name;
    return phase_name_is_sound(name);
}

static bool take_time_and_name(struct message *message, char *rest) {
    message->uptime_s = (double)strtoll(rest, &rest, 10) / 1e9;
    return *rest == ' ' && take_name(message, rest + 1);
}

static bool take_count(char **rest, int *ret) {
    long count = strtol(*rest, rest, 10);

    *ret = (int)count;
    return count >= 1 && count <= MAX_COUNT;
}

static enum message_kind parse(struct message *message) {
    char *rest = message->bytes;
    const char *word = strsep(&rest, " ");

    if (!rest)
        return strcmp(word, RUN_FINALIZED) == 0 ? MESSAGE_FINALIZED : MESSAGE_IGNORED;

    message->text = rest;
    if (strcmp(word, RUN_BEGIN) == 0 && take_time_and_name(message, rest))
        return MESSAGE_BEGIN;
    if (strcmp(word, RUN_END) == 0 && take_time_and_name(message, rest))
        return MESSAGE_END;
    if (strcmp(word, RUN_NEXT) == 0 && take_name(message, rest))
        return MESSAGE_NEXT;
    if (strcmp(word, RUN_RANK) == 0 && take_count(&rest, &message->ranks) &&
        take_count(&rest, &message->threads))
        return MESSAGE_RANK;
    return strcmp(word, RUN_UNTRACED) == 0 ? MESSAGE_UNTRACED : MESSAGE_IGNORED;
}

bool messages_receive(int fd, struct message *ret) {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct ucred))];
    struct iovec bytes = {ret->bytes, sizeof ret->bytes - 1};
    struct msghdr header = {&ret->address, sizeof ret->address, &bytes, 1, control, sizeof control};
    struct ucred sender;

    *ret = (struct message){MESSAGE_IGNORED};
    if (recvmsg(fd, &header, 0) < 0)
        return false;
    if (header.msg_controllen < CMSG_LEN(sizeof sender))
        return true;

    memcpy(&sender, CMSG_DATA((struct cmsghdr *)control), sizeof sender);
    ret->sender = sender.pid;
    ret->address_size = header.msg_namelen;
    if (sender.uid == getuid() || sender.uid == 0)
        ret->kind = parse(ret);
    return true;
}

void messages_answer(int fd, const struct message *message, bool accepted) {
    sendto(fd, &accepted, sizeof accepted, 0, (const struct sockaddr *)&message->address,
           message->address_size);
}

static bool await(int fd, short event, double timeout_s) {
    return poll(&(struct pollfd){fd, event}, 1, (int)(timeout_s * 1000)) > 0;
}

static int exchange(int fd, const char *name, double timeout_s, struct error *error) {
    struct sockaddr_un address;
    socklen_t size = run_socket_address(run_socket_name(), &address);
    char request[RUN_MESSAGE_SIZE];
    bool accepted;

    snprintf(request, sizeof request, RUN_NEXT " %s", name);
    if (connect(fd, (struct sockaddr *)&address, size) < 0)
        return error_set(error, -ENOTCONN, "cannot reach 'profctl run': %s", strerror(errno));
    if (!await(fd, POLLOUT, timeout_s) || send(fd, request, strlen(request), 0) < 0 ||
        !await(fd, POLLIN, timeout_s) || recv(fd, &accepted, sizeof accepted, 0) <= 0)
        return error_set(error, -ENOTCONN, "'profctl run' did not answer within %g s", timeout_s);
    return accepted ? 0 : error_set(error, -E2BIG, "a run has at most %d phases", LIMIT_PHASES);
}

int messages_ask_for_phase(const char *name, double timeout_s, struct error *error) {
    if (!run_socket_name())
        return error_set(error, -ENOENT, "this script is not under 'profctl run'");

    /* The kernel picks a name, to which the answer goes. */
    int fd = open_bound(&(struct sockaddr_un){AF_UNIX}, sizeof(sa_family_t));
    if (fd < 0)
        return error_set(error, -ENOTCONN, "cannot open a socket: %s", strerror(errno));

    int r = exchange(fd, name, timeout_s, error);
    close(fd);
    return r;
}
