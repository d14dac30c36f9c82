/* The event loop: new connections, finished commits, the watchdog and signals. */
#pragma once

#include <signal.h>

#include "daemon/service/service.h"

/* Serves until one of the signals arrives, but for SIGHUP, which reloads. They must be blocked.
 * Unless `idle_exit_s` is 0, it also ends after one to two such spans without a client. Writes
 * under way are finished. */
int server_run(struct service *service, int listener_fd, const sigset_t *signals,
               time_t idle_exit_s, struct error *error);
