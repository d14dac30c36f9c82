/* Background tasks that go through the whole log. They take a turn of the writer thread, so writes
 * wait for them while questions go on. */
#pragma once

#include "daemon/state/log-state.h"
#include "daemon/system/background-task.h"

struct maintenance {
    struct background_task background;
    double before;        /* Unix time */
    double published_seq; /* own events after it are not retired, since no other store has them */

    /* For erasing. */
    char *digest;
    char *user, *origin;    /* the first if an admin here asks for it, the second if a store does */
    struct log_event event; /* that says so */
    int64_t stamp;          /* of that, at least */
    bool is_shared;         /* so the event is stored */

    const struct store *store; /* while it works */
    uint64_t events_changed;
    bool left_traces; /* the user is out of the log but not of the files; the background task's
                         error says why */
    struct log_state log_state;
    struct model model;
};

/* Purges the log of forgotten and corrected records, and derives the model afresh. */
struct maintenance *maintenance_rebuild(void);

/* Replaces the events that arrived before that time by a checkpoint, up to the first unpublished.
 */
struct maintenance *maintenance_retire(double before, double published_seq);

/* Removes the user's tasks and name from the store, and derives the model afresh. Where there is a
 * relay, an event asks the other replicas to do the same. */
struct maintenance *maintenance_erase(const char *user);

/* The same for such an event, which it stores. */
struct maintenance *maintenance_erase_as_asked(const struct change *change);
