/* Retention: deletes the old events that no answer rests on, and appends summaries of them. What is
 * kept stays as it was recorded. docs/design/store.md has the rules. */
#pragma once

#include "daemon/store/store.h"
#include "daemon/store/swap.h"

struct retention {
    double before;        /* Unix time */
    double published_seq; /* own events after it stay, since no other store has them */
};

/* Call it inside a transaction. `ret` gets how many events it deleted, which is none unless that
 * makes the log smaller. */
int compaction_run(struct store *store, struct retention retention, struct swap_settings swap,
                   uint64_t *ret, struct error *error);
