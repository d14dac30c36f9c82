/* A client's socket, joined to its session and to the event loop. */
#pragma once

#include <event2/event.h>

#include "daemon/server/peers.h"
#include "daemon/service/service.h"

/* Of the loop's events, first first. libevent gives new ones the middle. */
enum priority {
    PRIORITY_USUAL = 1,
    PRIORITY_GREEDY,
    N_PRIORITIES,
};

/* Set the first two, and zero the rest. */
struct connections {
    struct service *service;
    size_t most;
    struct peers peers;
    size_t held_bytes;
};

/* Takes over a non-blocking socket. The connection frees itself when its conversation is over. */
void connection_start(struct connections *all, struct event_base *base, int fd);

/* Sends what it can without waiting, and closes. The service must have been drained. */
void connections_close(struct connections *all);
