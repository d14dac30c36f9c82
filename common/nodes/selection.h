/* The nodes that a partition or a hostlist stands for, grouped by class.
 *
 * A scheduler asks about the same few sets again and again, so they are remembered until a node
 * changes. That keeps the cost of a question from growing with the nodes. */
#pragma once

#include "common/base/error.h"
#include "common/nodes/fleet.h"

struct node_group {
    char *class_name;
    size_t n_nodes;
    char *hostlist;
};

/* It has no pointers into the fleet, so it can be kept while that changes. */
struct selection {
    struct index_entry entry;
    size_t references;
    struct node_group *groups; /* by the class's name */
    size_t n_groups, capacity;
};

struct selection *selection_ref(struct selection *selection);
void selection_unref(struct selection *selection);

/* All zeros is empty. */
struct selections {
    struct index remembered;
    size_t bytes;
    uint64_t fleet_revision;
};

void selections_done(struct selections *selections);

/* The nodes that are both in the partition and in the hostlist, where NULL is all. A hostlist may
 * name classes. The result is valid until the next call, unless a reference is taken. */
int selections_find(struct selections *selections, const struct fleet *fleet, const char *partition,
                    const char *hostlist, struct selection **ret, struct error *error);
