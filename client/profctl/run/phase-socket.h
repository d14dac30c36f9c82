/* How `profctl phase` reaches the `profctl run` around it: a datagram with the name, and an answer.
 *
 * The socket is abstract, so nothing is left behind, and its name is in the environment, since an
 * inherited descriptor would not survive programs that close theirs. */
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "common/base/error.h"
#include "common/base/limits.h"

struct phase_call {
    char name[LIMIT_NAME_BYTES + 1];
    struct sockaddr_un caller;
    socklen_t caller_size;
};

/* Opens the socket and names it in the environment. Returns its descriptor, or -1. */
int phase_socket_open(void);

/* Returns false if no call was waiting, or it was not a sound one by this user. */
bool phase_socket_receive(int fd, struct phase_call *ret);
void phase_socket_answer(int fd, const struct phase_call *call, bool accepted);

/* Returns once the phase has begun, so that what follows is counted in it. */
int phase_socket_call(const char *name, double timeout_s, struct error *error);

bool phase_name_is_sound(const char *name);
