/* Events of release 0.1.0, which had one origin for each store. A copy or a restore went on from
 * the same number, and so made twins: different events with one identity. Their times tell them
 * apart. Only the store has those, so comparing takes a background task. */
#pragma once

#include "daemon/service/service.h"

enum twins_verdict {
    TWINS_NONE,             /* its origin and seq say whether it is new */
    TWINS_UNDECIDED,        /* ask again once the lookup is done */
    TWINS_DIFFERENT,        /* the log has another event by that identity */
    TWINS_SAME_AS_UNMARKED, /* the log has it from before its node's name was added to origins */
};

/* `done` is the background task that the request has last waited for, or NULL. */
enum twins_verdict twins_compare(struct service *service, const struct change *change,
                                 const struct background_task *done,
                                 struct background_task **ret_lookup);

/* Gives the event an origin of its own, which is the same on every replica. */
void twins_rename(struct change *change);
