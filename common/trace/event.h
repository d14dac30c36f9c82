/* What a trace's decoder hands on. Nothing behind it knows a file's layout. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"
#include "common/base/hash.h"
#include "common/base/intmap.h"

enum trace_format {
    TRACE_CLOG2,
    TRACE_CLOG1,
    TRACE_SLOG1,
    TRACE_OTF2,
};

#define NO_RANK (-1)

struct trace_header {
    enum trace_format format;
    bool local;    /* one process's own file, and not the merged trace of a whole job */
    int32_t rank;  /* of a local file; else NO_RANK */
    int32_t ranks; /* in the job; 0 if the trace does not say */

    /* The same in all files of a job. A merged trace shows it only after it has begun, and until
     * then, or if it has none, this is a hash of its records so far. */
    struct hash job;
    bool has_job_id;
};

enum trace_event_kind {
    TRACE_PRESENCE,  /* only shows that the timeline existed at that time */
    TRACE_CLOCK_SET, /* the same, and the process's clock may have jumped */
    TRACE_MARK,      /* the start or end of a state, or a solo event: `id` says which */
    TRACE_SEND,
    TRACE_RECEIVE,
};

struct trace_event {
    double time_s;
    enum trace_event_kind kind;
    int32_t rank; /* in the whole job */
    int32_t thread;
    int32_t id;

    /* Of a message. */
    int32_t peer; /* its rank in some communicator */
    double bytes;
    uint64_t channel; /* see trace_channel() */
};

/* The same at both ends of a message. MPI keeps the messages of one channel in order. */
static inline uint64_t trace_channel(enum trace_event_kind kind, int32_t communicator, int32_t rank,
                                     int32_t peer, int32_t tag) {
    uint64_t ends = kind == TRACE_SEND ? intmap_pair(rank, peer) : intmap_pair(peer, rank);

    return hash_mix(ends) + hash_mix(hash_mix(intmap_pair(communicator, tag)));
}

/* What the format says of a state, whatever its ids. */
enum trace_role {
    TRACE_ROLE_UNSTATED,
    TRACE_ROLE_MPI,
    TRACE_ROLE_LOGGER, /* the tracing library's own work */
    TRACE_ROLE_MARKED, /* by the programmer, and not by a compiler or a wrapper */
};

/* Says what event ids mean, for the whole job. It may come after their events. */
struct trace_definition {
    bool is_state;
    enum trace_role role;
    int32_t id;
    int32_t end_id;   /* of a state */
    const char *name; /* any bytes */
};

/* `begin` comes first, and once. A negative errno from any of them stops the decoder. */
struct trace_sink {
    int (*begin)(void *context, const struct trace_header *header, struct error *error);
    int (*event)(void *context, const struct trace_event *event, struct error *error);
    int (*define)(void *context, const struct trace_definition *definition, struct error *error);
    void *context;
};
