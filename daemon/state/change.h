/* The kinds of change to the model. A write and its replay from the log both pass through here,
 * which is why a restart gives the same answers.
 *
 * Kinds and their bodies are part of the store's format. Applying a change cannot fail. */
#pragma once

#include "common/base/ranges.h"
#include "common/wire/measured-curve.h"
#include "common/wire/records.h"
#include "daemon/state/origins.h"
#include "daemon/state/replica-state.h"
#include "daemon/state/retired-runs.h"
#include "daemon/store/store.h"

#define CHANGE_OBSERVE "observe"
#define CHANGE_NODE_SET "node.set"
#define CHANGE_NODE_REMOVE "node.remove"
#define CHANGE_POWER_OBSERVE "power.observe"
#define CHANGE_TASK_FORGET "task.forget"
#define CHANGE_RUN_FORGET "run.forget"
#define CHANGE_SETTINGS "settings"
#define CHANGE_NODE_USE "node.use"
#define CHANGE_JOB_PART "job.part"
#define CHANGE_USER_ERASE "user.erase"
/* Keeps the number of an event that was erased or purged. */
#define CHANGE_VOID "void"
/* Summaries of the events that retention has deleted. */
#define CHANGE_RUN_RETIRED "run.retired"
#define CHANGE_POWER_CURVE "power.curve"
#define CHANGE_EVENTS_RETIRED "events.retired"

/* In one event, or in one origin's item of an answer. */
#define MAX_SEQ_RANGES 16384

/* What a change is about. Each may be NULL. */
struct subject {
    const char *task, *id, *node, *user;
};

struct change {
    const struct change_kind *kind;
    json_t *body;
    json_t *strings; /* of the body, once that has been shed */

    bool is_event; /* and not a request, which may say less */
    int64_t stamp; /* 0 for none. In the log it is a member of the body */

    /* Decoded from the body. */
    struct subject subject;
    union {
        struct run run;
        struct node_record nodes;
        struct reading_record reading;
        double weight;
        struct retired_runs retired;
        struct curve_record curve;
        struct ranges seqs;
        struct {
            struct job_part job_part;
            struct job_progress job; /* once it is applied */
        };
        const char *erased_digest;
    };

    /* For another store's event: what it came with, borrowed from the request. */
    json_t *envelope;
    struct log_event foreign;
    char *new_origin;       /* if that had to change */
    bool is_imported;       /* it is part of a whole log, which is to give the same answers here */
    bool joins_own_history; /* of a lone daemon, and so is stamped as its own writes are */
    bool is_far_back;       /* many changes to nodes will have to be done again */
    bool was_ahead;         /* by its clock, so the log has it with another time */
    bool was_taken;         /* and not known already */

    /* Why the replicas do not take it from a publish-only node, or NULL. */
    const char *refusal;

    /* The runs or readings that it added or forgot, or the nodes that it altered. 0 until it is
     * applied. */
    uint64_t effect;
};

/* How its stamp counts. An event without one has the stamp of its time. */
enum ordering {
    ORDERING_NONE,
    ORDERING_RECORD,
    /* The edits: */
    ORDERING_TASK,
    ORDERING_RUN,
    ORDERING_NODES,
};

/* All that a change may touch, and the event that it came as. */
struct apply_context {
    struct model *model;
    struct replica_state *replica;
    const struct log_event *event;
    const struct origin *origin; /* the event's, or NULL if the log has had nothing of it */
    bool is_merged;              /* the log so far is more than one store's events in their order */
};

struct change_kind {
    const char *name;
    bool deletes;
    enum ordering ordering;
    int (*decode)(struct change *change, struct error *error);
    /* NULL if it has no effect on the model. */
    uint64_t (*apply)(struct change *change, const struct apply_context *context);
    void (*report)(const struct change *change, struct writer *result);
    void (*done)(struct change *change);
    /* Only for a summary: whether the state has all that it says. A summary has no sequence number
     * of its own, so this is what tells a duplicate. */
    bool (*is_known)(const struct change *change, const struct apply_context *context);
};

/* Takes a reference to the body. */
int change_new(const char *kind, json_t *body, struct change **ret, struct error *error);
/* The same for a body as the log has it, which loses its stamp. */
int change_from_event(const char *kind, json_t *body, struct change **ret, struct error *error);
/* The same, from the text of an event. */
int change_from_log(const struct log_event *event, struct change **ret, struct error *error);
void change_free(struct change *change);

static inline void change_freep(struct change **change) {
    change_free(*change);
}

/* For a change that will wait to be applied. Of a run's body it keeps only the strings, since the
 * rest is freed several times as fast while it is still in the cache. */
void change_shed_body(struct change *change);

/* As the log has it. */
void change_write_body(const struct change *change, struct buffer *out);

/* Its own, or that of the event's time. */
int64_t change_stamp(const struct change *change, double at);
struct order change_order(const struct change *change, const struct log_event *event);
bool change_is(const struct change *change, const char *kind);
bool change_is_summary(const struct change *change);
bool change_is_edit(const struct change *change);
bool change_is_correction(const struct change *change);
/* Whether it overrides only what has an earlier stamp. */
bool change_needs_own_stamp(const struct change *change);

/* The id_key() of the run that it is about, which it must have. */
uint64_t change_run_key(const struct change *change);

void change_apply(struct change *change, const struct apply_context *context);

/* Writes the members of its result. */
void change_report(const struct change *change, struct writer *result);

/* Whether its connection must wait for it. A deletion under way makes the model a wrong guide to
 * what is a duplicate, and many large changes applied in one go would stall the loop. */
bool change_goes_alone(const struct change *change);
