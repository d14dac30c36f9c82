/* The wrapper's end of the socket in client/phase/run-socket.h, and `profctl phase` as its caller.
 */
#pragma once

#include "client/phase/run-socket.h"
#include "common/base/error.h"

enum message_kind {
    MESSAGE_IGNORED, /* not a sound one by this user */
    MESSAGE_NEXT,
    MESSAGE_BEGIN,
    MESSAGE_END,
    MESSAGE_RANK,
    MESSAGE_FINALIZED,
    MESSAGE_UNTRACED,
};

struct message {
    enum message_kind kind;
    pid_t sender;
    const char *text; /* a phase's name, or a complaint; points into `bytes` */
    double uptime_s;  /* of a begin or an end */
    int ranks, threads;

    char bytes[RUN_MESSAGE_SIZE];
    struct sockaddr_un address;
    socklen_t address_size;
};

/* Opens the socket and names it in the environment. Returns its descriptor, or -1. */
int messages_open(void);

/* Returns false if none was waiting. */
bool messages_receive(int fd, struct message *ret);
void messages_answer(int fd, const struct message *message, bool accepted);

/* Returns once the script's next phase has begun, so that what follows is counted in it. */
int messages_ask_for_phase(const char *name, double timeout_s, struct error *error);

bool phase_name_is_sound(const char *name);
