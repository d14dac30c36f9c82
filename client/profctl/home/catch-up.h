/* Connecting to a home history: this host's daemon is given all that others have recorded. */
#pragma once

#include "client/profctl/home/pending.h"

/* On success the daemon knows every write that was acknowledged, on any host, before the call. */
int home_connect(const struct home *home, const struct pending *pending, struct channel *channel,
                 double timeout_s, struct error *error);
