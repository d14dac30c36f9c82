/* What the daemon derives from the log beside the model: which events it has had, how much each
 * ordinary user has stored, and what replicas need to agree. All zeros is that of an empty log. */
#pragma once

#include "common/base/hash.h"
#include "common/base/serializer.h"
#include "daemon/state/change.h"

/* Tells whether a log still begins with the events that something was derived from. */
struct fingerprint {
    uint64_t events, sum;
};

void fingerprint_add(struct fingerprint *fingerprint, const struct log_event *event);
bool fingerprints_match(const struct fingerprint *a, const struct fingerprint *b);

/* Where a log ends that is one store's events in their order, through any number of starts. */
struct line_end {
    uint64_t store, start; /* the first by order_origin() */
    int64_t seq;           /* 0 before the first event */
};

struct log_state {
    struct fingerprint log;
    int64_t latest_stamp; /* of any event, or of its time */
    struct origins origins;
    struct line_end line_end;
    bool is_merged;        /* it is no such log */
    struct index accounts; /* with the bytes that each has stored of late */
    struct replica_state replica;
};

void log_state_done(struct log_state *state);

/* Refuses an event that could not be applied. */
int log_state_decode(const struct log_event *event, struct change **ret, struct error *error);

/* Applies an event of the log, whose body is the change, unless it has been had before. */
void log_state_apply(struct log_state *state, struct model *model, const struct log_event *event,
                     struct change *change);

/* The same for an event that has not been decoded. It may wait for the swap. */
int log_state_replay(struct log_state *state, struct model *model, const struct log_event *event,
                     struct error *error);

/* Replays a whole store into an empty state and model. */
int log_state_derive(struct log_state *state, struct model *model, struct store *store,
                     struct error *error);

/* Whether the event would add nothing, because it or its content has been had before. */
bool log_state_has(struct log_state *state, struct model *model, const struct log_event *event,
                   const struct change *change);

/* Each byte counts half as much after 90 days. */
double log_state_bytes_of(const struct log_state *state, const char *user, double now);

/* All but the fingerprint. Reads into an empty state. */
void serialize_log_state(struct serializer *serializer, struct log_state *state);
