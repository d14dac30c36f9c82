/* What the daemon derives from the log beside the model: which events it has had, how much each
 * ordinary user has stored, and what replicas need to agree. All zeros is that of an empty log. */
#pragma once

#include "common/base/hash.h"
#include "common/base/serializer.h"
#include "daemon/state/change.h"
#include "daemon/state/seqs.h"

/* Tells whether a log still begins with the events that something was derived from. */
struct fingerprint {
    uint64_t events, sum;
};

void fingerprint_add(struct fingerprint *fingerprint, const struct log_event *event);
bool fingerprints_match(const struct fingerprint *a, const struct fingerprint *b);

/* A store whose events the log has. */
struct origin {
    struct index_entry entry;
    struct seqs seqs;
    uint8_t weight_percent; /* its setting; 0 for the default */
    int64_t weight_seq;     /* of the event that set it */
};

struct log_state {
    struct fingerprint log;
    struct index origins;
    double events_missing; /* of all origins, below their latest */
    struct index accounts; /* with the bytes that each has stored of late */
    struct replica_state replica;

    struct buffer checkpoint; /* the parts so far */
    double parts_gathered;
};

void log_state_done(struct log_state *log_state);

/* Applies an event of the log, whose body is the change, unless it has been had before. */
void log_state_apply(struct log_state *log_state, struct model *model,
                     const struct log_event *event, struct change *change);

/* The same for an event that has not been decoded. An import may have left half a checkpoint, but
 * one that the store itself made must be whole. */
int log_state_replay(struct log_state *log_state, struct model *model, const struct store *store,
                     const struct log_event *event, struct error *error);

/* 0 if it has had none of the origin's events. */
int64_t log_state_latest_seq(const struct log_state *log_state, const char *name);

bool log_state_has_event(const struct log_state *log_state, const char *name, int64_t seq);

/* Whether it has had all the events that a checkpoint stands for. */
bool log_state_has_events(const struct log_state *log_state, json_t *covers);

/* The `weight` that the origin's next run will get. */
uint8_t log_state_weight_of(const struct log_state *log_state, const char *name);

/* Each byte counts half as much after 90 days. */
double log_state_bytes_of(const struct log_state *log_state, const char *user, double now);

/* Leaves nothing of the user with that digest, in the model either. */
void log_state_erase_user(struct log_state *log_state, struct model *model, const char *digest);

/* The checkpoint must be zeroed. */
void log_state_make_checkpoint(struct log_state *log_state, struct model *model,
                               struct checkpoint *checkpoint);

/* The origins, the accounts and the replica state, which follow the model. Reads into an empty log
 * state.
 */
void serialize_log_state(struct serializer *serializer, struct log_state *log_state);
