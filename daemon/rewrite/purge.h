/* Takes the records of forgotten and corrected runs out of the log, so that a replay learns nothing
 * from them. Each becomes a void event, which keeps its number taken. */
#pragma once

#include "daemon/store/store.h"

/* Call it inside a transaction. `ret` gets how many there were. */
int purge_dead_records(struct store *store, uint64_t *ret, struct error *error);
