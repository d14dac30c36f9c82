/* Events on pages that are sound, but that a broken page above them has cut off from their table.
 */
#pragma once

#include "client/profctl/verify/stopped-store.h"

/* The positions that a verification has found missing. All zeros is none. */
struct gaps {
    struct gap {
        int64_t first, last;
    } * items; /* in order, as they are reported */
    size_t count, capacity;
};

void gaps_note(struct gaps *gaps, const struct damage *damage);
void gaps_done(struct gaps *gaps);

/* Goes through all pages, and visits the sound events that belong in the gaps. Others may be on a
 * free page, left over from a deletion. Only the visitor can make this fail. */
int orphans_visit(struct stopped_store *store, const struct gaps *gaps, store_visitor visit,
                  void *context, struct error *error);
