/* What the relay waits for next. Each of its parts does what it can without waiting, and enters
 * here the descriptors and the time at which it has more to do. */
#pragma once

#include <poll.h>

#include "common/base/macros.h"

struct agenda {
    struct pollfd inputs[8];
    nfds_t n_inputs;
    double due_s; /* by system_uptime_s() */
};

#define AGENDA_EMPTY ((struct agenda){.due_s = INFINITY})

void agenda_add_input(struct agenda *agenda, int fd);
void agenda_add_time(struct agenda *agenda, double due_s);

/* Whether the time has come. If not, it is entered. */
bool agenda_is_due(struct agenda *agenda, double due_s);

void agenda_wait(struct agenda *agenda);

/* Whether a read would not block. */
bool input_is_ready(int fd);

/* From half to one and a half times as long, so that many relays do not act in step. */
double jittered_s(double span_s);
