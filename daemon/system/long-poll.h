/* Requests that wait until the store has a new event of its own, or their time is up. While none
 * waits, the timer is off. */
#pragma once

#include "daemon/system/background-task.h"

/* A background task with no work. It is embedded first, like any other. */
struct long_poll {
    struct background_task background;
    double until_s; /* by system_uptime_s() */
    struct long_poll *next;
};

struct long_polls {
    struct long_poll *first; /* to be up */
    int timer_fd;            /* when it is readable, some are up */
};

int long_polls_init(struct long_polls *long_polls, struct error *error);
/* None may be left. */
void long_polls_done(struct long_polls *long_polls);

void long_polls_add(struct long_polls *long_polls, struct long_poll *long_poll);

/* Finishes those whose time is up by then: INFINITY for all. */
void long_polls_end(struct long_polls *long_polls, double now_s);
