/* One file in a followed directory, and how much of it the daemon has.
 *
 * The daemon keeps nothing of a job until it is whole, so the descriptor stays open until then: the
 * file can be sent again even after its writer has unlinked it. */
#pragma once

#include <sys/queue.h>
#include <sys/stat.h>

#include "client/support/channel.h"
#include "common/base/index.h"
#include "common/trace/clog.h"

#define TAIL_FINGERPRINT_BYTES 48

enum tail_state {
    TAIL_IDLE, /* closed: no trace, recorded, damaged or given up */
    TAIL_OPEN,
    TAIL_STREAMING,
    TAIL_SENT, /* the daemon waits for the other ranks */
};

struct tail {
    struct index_entry entry; /* by path */
    TAILQ_ENTRY(tail) link;
    bool is_listed; /* in the index, since it still has that name */
    uint64_t last_scan;

    enum tail_state state;
    struct stat status; /* the latest, or while idle the one that it was left with */
    int fd;
    json_t *params;
    struct trace_header header;
    bool is_identified;
    bool is_record; /* a spooled run, which `params` then is */
    bool is_held;   /* its job's trace is whole, and the daemon waits for the wrapper's record */
    uint64_t job;   /* a hash of its owner, task and id */

    struct channel channel;
    struct clog decoder; /* to see the end, which the daemon must be told of */
    uint8_t fingerprint[TAIL_FINGERPRINT_BYTES];

    double retry_at_s; /* by system_uptime_s(); 0 to wait for a change */
    unsigned failures;
    bool to_delete;
};

enum tail_news {
    TAIL_QUIET,
    TAIL_MOVED,
    TAIL_HAS_MORE,
    TAIL_JOB_RECORDED, /* now or before */
    TAIL_JOB_WANTED_AGAIN,
};

struct tail *tail_new(const char *path);
void tail_free(struct tail *tail);

/* Takes over the descriptor and the parameters of `trace.stream`. */
void tail_open(struct tail *tail, int fd, json_t *params);
/* Makes it a spooled run, taking that over. Many may wait, so the file is not kept open. */
void tail_open_record(struct tail *tail, json_t *record);
void tail_close(struct tail *tail);

/* Whether the file is no longer as it was left. */
bool tail_has_changed(const struct tail *tail, const struct stat *status);

/* Makes an open file be sent from its start. */
void tail_rewind(struct tail *tail);

/* Reads the head. Returns 0 until it is long enough, and CLOG_OTHER_FORMAT if it is no trace. */
int tail_identify(struct tail *tail, struct error *error);

/* Tells apart the MPI programs of a wrapped command, which share a job. 0 for any other file. */
uint64_t tail_program(const struct tail *tail);

/* Sends a share of what is new, on a connection to the same daemon as `like`. Returns the news. */
int tail_send(struct tail *tail, const struct channel *like, struct error *error);
