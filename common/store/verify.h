/* Checking a whole store. Unlike a replay, this goes on after damage, to name all of it and to find
 * every event that is still sound. */
#pragma once

#include "common/store/event-table.h"

struct verification {
    void (*report)(void *context, const struct damage *damage);
    store_visitor keep; /* gets each sound event, perhaps out of order or twice; may be NULL */
    void *context;

    uint64_t sound_events, findings;
};

void verification_report(struct verification *verification, struct damage damage);

/* Checks the events, the head, `meta` and the file's structure. Damage is reported, and only `keep`
 * can make this fail. */
int verify_tables(struct event_table *table, struct verification *verification,
                  struct error *error);

/* The members of `verify`'s answer. `format` is 0 if it is unknown. */
void verification_write(struct writer *writer, const struct verification *verification, int format,
                        const struct damage_list *listed);
