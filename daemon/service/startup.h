/* Deriving the model from the store when the daemon starts. */
#pragma once

#include "daemon/service/service.h"

/* Loads the snapshot and replays the rest of the log, and then brings a released store up to date.
 * A store that is damaged is refused and left as it is, with the damage logged. `keep_going` is as
 * for service_load(). */
int startup_load(struct service *service, bool (*keep_going)(void), struct error *error);
