/* Mends the times of events that were stored while the clock was far ahead. Each gets the time of
 * the event before it, and so takes effect in its turn. docs/design/replication.md has the rules.
 */
#pragma once

#include "daemon/store/store.h"

/* Call it inside a transaction. `ret` gets how many events it changed, which is none if the log
 * rather suggests that the clock is behind now. */
int retiming_run(struct store *store, double now, uint64_t *ret, struct error *error);
