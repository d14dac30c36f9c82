/* What replicas take from a publish-only node: runs, readings, and a description of itself.
 *
 * Root on a node can send any event, so a replica relies only on the node's name, which the broker
 * vouches for and the relay adds to the origin, and on the broker's clock. No rule depends on what
 * has arrived before, so all replicas agree. The rule for classes is in node-history.c, since it
 * holds at the event's place in the order. */
#pragma once

#include "daemon/state/change.h"

#define REFUSAL_OF_DELETION "a publish-only node may not delete anything"

/* Why that node may not make the change, or NULL if it may. */
const char *publish_only_refusal(const struct change *change, const char *node);

/* The same for the figures of its description, but only to tell the operator. */
const char *publish_only_class_refusal(const struct fleet *fleet, const char *name,
                                       const struct node_update *update);

/* Whether the event's run or reading may create the node that it names, which may be NULL. */
bool publish_only_may_make_node(const struct log_event *event, const char *node);

/* Moves the event's time and stamp to where the broker's clock allows them. */
void publish_only_bound_times(struct log_event *event, json_t *body, double published_at);
