/* Takes erased users out of events. `erased` holds cutoffs by digest, and each acts on the events
 * with an earlier stamp. */
#pragma once

#include "common/wire/json.h"
#include "daemon/state/cutoffs.h"
#include "daemon/store/store.h"

enum erasure_effect {
    ERASURE_NONE,
    ERASURE_CLEARED, /* of the user's name, folders and accounts */
    ERASURE_VOIDED,  /* since it was about one of the user's tasks */
};

/* Changes the event and its parsed body, and leaves the text of the body alone. */
enum erasure_effect erasure_clear_event(const struct index *erased, struct log_event *event,
                                        json_t *body);

struct erasure_result {
    uint64_t events;      /* that were changed */
    int64_t newest_stamp; /* of those, or 0 */
};

/* The same for a whole store, inside a transaction. The events about the user's tasks keep their
 * numbers, so that no replica asks for them and no earlier export brings them back. */
int erasure_rewrite_store(struct store *store, const struct index *erased,
                          struct erasure_result *ret, struct error *error);
