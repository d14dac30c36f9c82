/* The rules for putting a node in a class. They take plain facts, so that they serve both the fleet
 * and the daemon's history of changes to it. */
#pragma once

#include "common/records/spec.h"

/* A class as it is before the change, seen from the node. All zeros is no class. */
struct class_view {
    const union spec *spec; /* NULL if the class does not exist */
    size_t n_nodes;
    bool has_node_name; /* as the class has that a node gets by default */
};

struct membership_change {
    union spec spec;     /* of the class that the node is in afterwards */
    bool merges_classes; /* the class that it leaves becomes part of that one */
};

/* `from` and `to` may be the same class. With NULL for `changes`, the node only joins `to`, which
 * must exist, and brings no figures. */
struct membership_change membership_decide(struct class_view from, struct class_view to,
                                           const union spec *changes);
