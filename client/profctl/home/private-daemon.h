/* The daemon that serves a home history on this host, from a store in the cache. */
#pragma once

#include "client/profctl/home/place.h"
#include "client/support/channel.h"

/* Has this host's commands take turns, so that they do not all do the same work. Nothing else
 * depends on it, so a process that holds it for too long is ignored. Close the result unless it
 * is -1. */
int private_daemon_take_turn(const struct home *home);

/* Opens the channel, and starts the daemon if need be. `ret_store` gets the name of its store. */
int private_daemon_reach(const struct home *home, struct channel *channel, double timeout_s,
                         char **ret_store, struct error *error);

/* Stops it and deletes the cache. Returns 1 if it was running. */
int private_daemon_stop(const struct home *home, double timeout_s, struct error *error);
