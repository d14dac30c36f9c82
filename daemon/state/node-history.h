/* Keeps the fleet as it would be if the changes to nodes had come in their order. All zeros is the
 * node history of an empty fleet.
 *
 * What a change does depends on those before it: a node brings its figures to a new class, and a
 * figure is set for all of a class. So the latest changes are kept, and for one that comes late
 * they are undone and done again. That happens on a bare copy of what was declared, and only the
 * outcome reaches the fleet, whose classes also hold what was learned. */
#pragma once

#include "common/nodes/fleet.h"
#include "common/records/hostlist.h"
#include "daemon/state/logical-time.h"

/* Changes to single nodes. One that is later than this many counts as just before them. */
#define MAX_NODE_STEPS 65536

struct node_history {
    struct index names;  /* of nodes and classes */
    struct edit **edits; /* in their order */
    size_t n_edits, edits_capacity, n_steps;
    struct order newest; /* of all edits, kept or not */
};

void node_history_done(struct node_history *history);

/* A node that describes itself gives no figures to a class that has other nodes at that point. */
void node_history_set(struct node_history *history, struct fleet *fleet,
                      const struct hostlist *names, const struct node_update *update,
                      bool is_by_node, struct order order);
void node_history_remove(struct node_history *history, struct fleet *fleet,
                         const struct hostlist *names, struct order order);

/* A run or a reading has given that name, which becomes a node if it was not known at the time. */
void node_history_use(struct node_history *history, struct fleet *fleet, const char *text,
                      struct order order);

/* Of the name, or of its node's class. */
struct order node_history_last_use(const struct node_history *history, const char *text);

/* Visits the uses that decide which names are nodes, or would after a late change. */
void node_history_visit_uses(const struct node_history *history,
                             void (*visit)(void *context, struct order order), void *context);

/* Whether a change or a use there would have many to be done again. */
bool node_history_is_far_back(const struct node_history *history, int64_t stamp);
bool node_history_use_is_far_back(const struct node_history *history, const char *text,
                                  struct order order);

void serialize_node_history(struct serializer *serializer, struct node_history *history);
