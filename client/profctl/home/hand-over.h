/* Giving the runs of a home history to the daemon that the site has got since. */
#pragma once

#include "client/profctl/home/pending.h"

/* Whether the history has changed since it was last handed over. */
bool hand_over_is_due(const struct home *home);

/* The history stays as it is. Runs have ids, so doing it again is harmless. */
int hand_over_history(struct home *home, struct channel *site, struct delivery_tally *delivery,
                      struct error *error);
