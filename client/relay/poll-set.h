/* What the relay waits for next. Each of its parts does what it can without waiting, and enters
 * here the descriptors and the time at which it has more to do. */
#pragma once

#include <poll.h>

#include "common/base/macros.h"

struct poll_set {
    struct pollfd inputs[8];
    nfds_t n_inputs;
    double due_s; /* by system_uptime_s() */
};

#define POLL_SET_EMPTY ((struct poll_set){.due_s = INFINITY})

void poll_set_add_input(struct poll_set *polled, int fd);
void poll_set_add_time(struct poll_set *polled, double due_s);

/* Whether the time has come. If not, it is entered. */
bool poll_set_is_due(struct poll_set *polled, double due_s);

void poll_set_wait(struct poll_set *polled);

/* Whether a read would not block. */
bool input_is_ready(int fd);
