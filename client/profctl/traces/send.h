/* Sends one whole trace to the daemon, which cannot open users' files itself. */
#pragma once

#include "client/support/channel.h"

/* Gives the parameters of `trace.done`, or what amounts to them for SLOG-1. The channel is spent
 * afterwards. `params` are those of `trace.stream`. */
int trace_send(struct channel *channel, int fd, json_t *params, json_t **ret, struct error *error);

/* The same for a trace that the client has made into a run. The record loses the parameters that
 * only a stream has. */
int trace_send_run(struct channel *channel, json_t *record, json_t **ret, struct error *error);
