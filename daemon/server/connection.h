/* A client's socket, joined to its session and to the event loop. */
#pragma once

#include <event2/event.h>

#include "daemon/server/peers.h"
#include "daemon/service/service.h"

struct connections {
    struct service *service;
    struct event_base *base;
    size_t most;
    struct peers peers;
    struct turns turns;
    size_t held_bytes;
};

void connections_init(struct connections *all, struct service *service, struct event_base *base,
                      size_t most);

/* Takes over a non-blocking socket. The connection frees itself when its conversation is over. */
void connection_start(struct connections *all, int fd);

/* Sends what it can without waiting, and closes. The service must have been drained. */
void connections_close(struct connections *all);
