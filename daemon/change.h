/* The kinds of change to the model. A write and its replay from the log both pass through here,
 * which is why a restart gives the same answers.
 *
 * Kinds and their bodies are part of the store's format. Applying a change cannot fail. */
#pragma once

#include "common/wire/records.h"
#include "daemon/checkpoint.h"
#include "daemon/store.h"

#define CHANGE_OBSERVE "observe"
#define CHANGE_NODE_SET "node.set"
#define CHANGE_NODE_REMOVE "node.remove"
#define CHANGE_POWER_OBSERVE "power.observe"
#define CHANGE_TASK_FORGET "task.forget"
#define CHANGE_RUN_FORGET "run.forget"
#define CHANGE_SETTINGS "settings"
#define CHANGE_CHECKPOINT "checkpoint"

struct change {
    const struct change_kind *kind;
    json_t *body;

    /* Decoded from the body. */
    union {
        struct run run;
        struct node_record nodes;
        struct reading_record reading;
        json_t *node_names;
        const char *task;
        struct run_name {
            const char *task, *id;
        } forgotten;
        double weight;
        struct checkpoint_part part;
    };

    /* For another store's event: what it came with, borrowed from the request. */
    json_t *envelope;
    struct log_event foreign;
    bool is_imported; /* it is part of a whole log, which is to give the same answers here */
    bool was_taken;   /* and not known already */

    /* The runs or readings that it added or forgot, or the nodes that it altered. 0 until it is
     * applied. */
    uint64_t effect;
};

struct change_kind {
    const char *name;
    bool deletes;
    int (*decode)(struct change *change, struct error *error);
    /* NULL for a checkpoint, which is the registry's business. */
    uint64_t (*apply)(const struct change *change, struct model *model,
                      const struct log_event *event);
    void (*report)(const struct change *change, struct writer *result);
    void (*done)(struct change *change);
};

/* Takes a reference to the body. */
int change_new(const char *kind, json_t *body, struct change **ret, struct error *error);
void change_free(struct change *change);

static inline void change_freep(struct change **change) {
    change_free(*change);
}

void change_apply(struct change *change, struct model *model, const struct log_event *event);

/* Writes the members of its result. */
void change_report(const struct change *change, struct writer *result);

/* Whether its connection must wait for it. A deletion under way makes the model a wrong guide to
 * what is a duplicate, and many large changes applied in one go would stall the loop. */
bool change_goes_alone(const struct change *change);
