/* The model and its log, kept in step: a change reaches the model only once it is on disk, and in
 * the log's order. */
#pragma once

#include <sys/queue.h>

#include "common/nodes/selection.h"
#include "daemon/jobs/live-jobs.h"
#include "daemon/jobs/supervised-jobs.h"
#include "daemon/rewrite/checkpoint.h"
#include "daemon/service/clock-check.h"
#include "daemon/service/pager.h"
#include "daemon/service/relay-status.h"
#include "daemon/service/trust.h"
#include "daemon/state/change.h"
#include "daemon/state/log-state.h"
#include "daemon/store/committer.h"
#include "daemon/system/long-poll.h"
#include "daemon/system/metrics.h"

#define RUN_ID_SIZE 40

TAILQ_HEAD(writes, write);

struct service {
    struct model model;
    struct log_state log_state;
    struct pager pager;
    struct clock_check clock_check;
    struct selections selections;
    struct live_jobs live;
    struct supervised_jobs supervised;
    struct metrics metrics;
    struct relay_status relay;
    struct long_polls long_polls;

    const char *directory;
    const char *home;        /* the history that the store is a cache of, or NULL */
    const char *config_path; /* NULL for the default */
    struct config config;
    double weight_in_log; /* or on its way there; 0 if that is in doubt */

    struct workers *workers;
    struct store *store;
    struct committer *committer;
    struct writes pending_edits, pending_records; /* by change_is_edit() */
    struct intmap
        pending_jobs; /* how many pending records each job has, by a hash of task and id */
    struct intmap pending_foreign; /* a set, by a hash of origin and seq */

    struct fingerprint snapshot; /* of the log, as of the last one */
    bool holds_writes;           /* while the next is taken */
    size_t erasures_pending;
    uint64_t rewrites; /* of the log's past */
    bool store_fails;  /* the last commit did, with that error */
    struct error store_error;

    struct checkpoint checkpoint; /* that is being imported */
    uint64_t id_prefix, ids_made;
};

/* A change on its way to the disk. */
struct write {
    struct change *change;
    /* Called from the loop, after the change was applied or could not be stored. */
    void (*finished)(struct write *write, int result, const struct error *error);

    struct log_event event;
    struct buffer body;
    char *user;
    double began_s;
    TAILQ_ENTRY(write) link;
};

/* Frees the change too. */
void write_done(struct write *write);

/* The service must be zeroed but for `home`, and borrows the paths.
 * service_done() is due whatever the result. */
int service_open(struct service *service, const char *directory, const char *config_path,
                 struct error *error);

/* Replays the log, and then accepts writes. `keep_going` is asked now and then; if it says no, the
 * result is -ECANCELED. */
int service_load(struct service *service, bool (*keep_going)(void), struct error *error);

/* Finishes the writes that are under way. No more may follow. */
void service_drain(struct service *service);
void service_done(struct service *service);

/* Borrows the write until it is finished. It starts at the next service_flush(). */
void service_write(struct service *service, struct write *write, const struct caller *caller);
void service_flush(struct service *service);

/* False if no event with that origin and seq is on its way to the disk. */
bool service_may_be_storing(const struct service *service, const struct log_event *foreign);

/* False if no scheduler's or wrapper's record with the run's id is on its way to the disk. */
bool service_may_be_storing_job(const struct service *service, const struct run *run);

/* Logs the finished ranks that no stream is left to log, if there is a relay to carry them. */
void service_hand_over_parts(struct service *service);

/* Tells the relay's figures, and whoever waits, of an event that has been stored. */
void service_announce(struct service *service, const struct log_event *event);

/* Has the writer thread run the background task, after the writes so far and before any later ones.
 */
void service_give_turn(struct service *service, struct background_task *background);

/* The same for one that does nothing there. `settle` may be NULL. */
struct background_task *service_mark_turn(struct service *service,
                                          void (*settle)(struct background_task *,
                                                         struct service *));

/* Starts reading the configuration again. If it is bad, the old one stays. */
struct background_task *service_reload(struct service *service);

/* Starts retiring the events that are older than the retention, if there is one. */
void service_retire_old_events(struct service *service);

/* Of the store's own events that have reached the model. */
int64_t service_last_seq(const struct service *service);

/* Names the span in which positions in the log keep their meaning. */
#define EDITION_SIZE 48
void service_edition(const struct service *service, char edition[static EDITION_SIZE]);

/* An id that no other run has, in any store. */
void service_make_id(struct service *service, char id[static RUN_ID_SIZE]);
