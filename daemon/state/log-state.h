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

/* A store whose events the log has had. */
struct origin {
    struct index_entry entry;
    struct ranges seqs;     /* also those that retention has deleted */
    int64_t retired_seq;    /* the latest of those, or 0 */
    uint8_t weight_percent; /* its setting; 0 for the default */
    int64_t weight_seq;     /* of the event that set it */
};

/* 0 if it has none. */
int64_t origin_latest_seq(const struct origin *origin);

struct log_state {
    struct fingerprint log;
    struct index origins;
    double events_missing; /* of all origins, below their latest */
    struct index accounts; /* with the bytes that each has stored of late */
    struct replica_state replica;
};

void log_state_done(struct log_state *state);

/* Applies an event of the log, whose body is the change, unless it has been had before. */
void log_state_apply(struct log_state *state, struct model *model, const struct log_event *event,
                     struct change *change);

/* The same for an event that has not been decoded. */
int log_state_replay(struct log_state *state, struct model *model, const struct log_event *event,
                     struct error *error);

/* Replays a whole store into an empty state and model. */
int log_state_derive(struct log_state *state, struct model *model, struct store *store,
                     struct error *error);

/* Whether the event would add nothing, because it or its content has been had before. */
bool log_state_has(struct log_state *state, struct model *model, const struct log_event *event,
                   const struct change *change);

/* An origin that the log has had nothing of is an empty one, with no name. */
const struct origin *log_state_origin(const struct log_state *state, const char *name);

/* The `weight` that the origin's next run will get. */
uint8_t log_state_weight_of(const struct log_state *state, const char *name);

/* Each byte counts half as much after 90 days. */
double log_state_bytes_of(const struct log_state *state, const char *user, double now);

/* All but the fingerprint. Reads into an empty state. */
void serialize_log_state(struct serializer *serializer, struct log_state *state);
