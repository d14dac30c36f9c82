#include "daemon/system/long-poll.h"

#include <errno.h>
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "common/base/system.h"

/* A timer that is set to 0 is off. */
#define SHORTEST_WAIT_S 1e-3

int long_polls_init(struct long_polls *long_polls, struct error *error) {
    *long_polls =
        (struct long_polls){NULL, timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)};
    if (long_polls->timer_fd < 0)
        return error_set(error, -EIO, "cannot start a timer: %s", strerror(errno));
    return 0;
}

void long_polls_done(struct long_polls *long_polls) {
    if (long_polls->timer_fd >= 0)
        close(long_polls->timer_fd);
}

/* Setting it also makes it unreadable again. */
static void set_timer(struct long_polls *long_polls) {
    double wait_s = long_polls->first
                        ? fmax(long_polls->first->until_s - system_uptime_s(), SHORTEST_WAIT_S)
                        : 0;
    struct itimerspec timer = {.it_value = {(time_t)wait_s, (long)(fmod(wait_s, 1) * 1e9)}};

    timerfd_settime(long_polls->timer_fd, 0, &timer, NULL);
}

void long_polls_add(struct long_polls *long_polls, struct long_poll *long_poll) {
    struct long_poll **link = &long_polls->first;

    while (*link && (*link)->until_s <= long_poll->until_s)
        link = &(*link)->next;
    long_poll->next = *link;
    *link = long_poll;
    set_timer(long_polls);
}

void long_polls_end(struct long_polls *long_polls, double now_s) {
    if (!long_polls->first)
        return;

    for (struct long_poll *long_poll;
         (long_poll = long_polls->first) && long_poll->until_s <= now_s;) {
        long_polls->first = long_poll->next;
        background_task_finish(&long_poll->background, NULL);
    }
    set_timer(long_polls);
}
