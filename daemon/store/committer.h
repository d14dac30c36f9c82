/* The thread that writes to the store, so that the event loop never waits for a disk.
 *
 * Events that gather while one group is being synced form the next. They are stored, and their
 * outcomes reported, in the order in which they were added. Call everything from the loop. */
#pragma once

#include "daemon/store/store.h"
#include "daemon/system/background-task.h"

/* `result` is 0 once the event is on disk. From here on the committer does not touch the event. */
typedef void (*commit_callback)(void *context, struct log_event *event, int result,
                                const struct error *error);

struct committer;

/* The store is the thread's alone until committer_free(). */
int committer_new(struct store *store, commit_callback callback, void *context,
                  struct committer **ret, struct error *error);

/* First stores and reports whatever is left. */
void committer_free(struct committer *committer);

/* The event is borrowed until its callback. It waits for committer_flush(), so that a burst shares
 * one sync. */
void committer_add(struct committer *committer, struct log_event *event);
/* The background task gets the store to itself, in its turn. The callback gets an event that has
 * only `background`. */
void committer_add_background_task(struct committer *committer, struct background_task *background);
/* The same at once, ahead of whatever waits for committer_flush(). */
void committer_run_ahead(struct committer *committer, struct background_task *background);
void committer_flush(struct committer *committer);

/* When this is readable, committer_report() has callbacks to make. */
int committer_fd(const struct committer *committer);
void committer_report(struct committer *committer);
/* The same, but it leaves the rest for the next call once system_uptime_s() is past that. */
void committer_report_until(struct committer *committer, double until_s);
