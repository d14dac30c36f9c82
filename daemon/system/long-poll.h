/* Requests that wait until the store has a new event of its own, or their time is up. While none
 * waits, the timer is off. */
#pragma once

#include "daemon/system/background-task.h"

/* An errand with no work. It is embedded first, like any other. */
struct vigil {
    struct errand errand;
    double until_s; /* by system_uptime_s() */
    struct vigil *next;
};

struct vigils {
    struct vigil *first; /* to be up */
    int timer_fd;        /* when it is readable, some are up */
};

int vigils_init(struct vigils *vigils, struct error *error);
/* None may be left. */
void vigils_done(struct vigils *vigils);

void vigils_add(struct vigils *vigils, struct vigil *vigil);

/* Finishes those whose time is up by then: INFINITY for all. */
void vigils_end(struct vigils *vigils, double now_s);
