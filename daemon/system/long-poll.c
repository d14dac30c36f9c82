#include "daemon/system/long-poll.h"

#include <errno.h>
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "common/base/system.h"

/* A timer that is set to 0 is off. */
#define SHORTEST_WAIT_S 1e-3

int vigils_init(struct vigils *vigils, struct error *error) {
    *vigils = (struct vigils){NULL, timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)};
    if (vigils->timer_fd < 0)
        return error_set(error, -EIO, "cannot start a timer: %s", strerror(errno));
    return 0;
}

void vigils_done(struct vigils *vigils) {
    if (vigils->timer_fd >= 0)
        close(vigils->timer_fd);
}

/* Setting it also makes it unreadable again. */
static void set_timer(struct vigils *vigils) {
    double wait_s =
        vigils->first ? fmax(vigils->first->until_s - system_uptime_s(), SHORTEST_WAIT_S) : 0;
    struct itimerspec timer = {.it_value = {(time_t)wait_s, (long)(fmod(wait_s, 1) * 1e9)}};

    timerfd_settime(vigils->timer_fd, 0, &timer, NULL);
}

void vigils_add(struct vigils *vigils, struct vigil *vigil) {
    struct vigil **link = &vigils->first;

    while (*link && (*link)->until_s <= vigil->until_s)
        link = &(*link)->next;
    vigil->next = *link;
    *link = vigil;
    set_timer(vigils);
}

void vigils_end(struct vigils *vigils, double now_s) {
    if (!vigils->first)
        return;

    for (struct vigil *vigil; (vigil = vigils->first) && vigil->until_s <= now_s;) {
        vigils->first = vigil->next;
        errand_finish(&vigil->errand, NULL);
    }
    set_timer(vigils);
}
