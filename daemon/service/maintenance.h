/* Background tasks that rewrite the log and derive the model afresh. They take a turn of the writer
 * thread, so writes wait for them while questions go on. */
#pragma once

#include "daemon/rewrite/checkpoint.h"
#include "daemon/rewrite/compaction.h"
#include "daemon/store/swap.h"
#include "daemon/system/background-task.h"

struct maintenance {
    struct background_task background;
    /* Runs inside the transaction. */
    int (*rewrite)(struct maintenance *maintenance, struct store *store, struct error *error);

    struct retention retention;
    struct checkpoint checkpoint;

    /* For erasing. */
    char *digest;
    char *user, *origin;    /* the first if an admin here asks for it, the second if a store does */
    struct log_event event; /* that says so */
    int64_t stamp;          /* of that, at least */
    bool is_shared;         /* so the event is stored */

    uint64_t events_changed;
    bool left_traces; /* the user is out of the log but not of the files; the error says why */
    struct swap_settings swap; /* for the models that it derives */
    bool has_model;
    struct log_state log_state;
    struct model model;
};

/* Gives one of the following its turn, and returns what to wait for. */
struct background_task *maintenance_start(struct service *service, struct maintenance *maintenance);

/* Purges the log of forgotten and corrected records. */
struct maintenance *maintenance_rebuild(void);

struct maintenance *maintenance_compact(struct retention retention);

/* For clock_check_log(). */
struct maintenance *maintenance_retime(void);

/* Removes the user's tasks and name from the store. Where there is a relay, an event asks the other
 * replicas to do the same. */
struct maintenance *maintenance_erase(const char *user);

/* The same for such an event, which it stores. */
struct maintenance *maintenance_erase_as_asked(const struct change *change);

/* Takes over a whole checkpoint, and adds its events. */
struct maintenance *maintenance_import(struct checkpoint *checkpoint);
