/* The nodes and their classes.
 *
 * Runs point at the class that they ran on, so a class lives as long as the fleet. One without
 * nodes is merely hidden from questions. */
#pragma once

#include "common/base/buffer.h"
#include "common/nodes/class.h"

struct node {
    struct index_entry entry;
    struct node_class *class;
    struct buffer partitions; /* names, each with its NUL */
};

/* What to change about a node. Whatever is absent stays. */
struct node_update {
    const char *class;
    bool has_partitions;
    struct buffer partitions;
    union spec spec;
    bool only_joins; /* a class that has nodes keeps its figures */
};

/* All zeros is an empty fleet. */
struct fleet {
    struct index nodes;
    struct index classes;
    struct node_class **all; /* by number; also those that have merged, and so left the index */
    size_t n_all, all_capacity, n_merged;
    uint64_t revision; /* grows with every change to a node */
};

void fleet_done(struct fleet *fleet);

/* A class with a number, but no name yet. */
struct node_class *fleet_new_class(struct fleet *fleet);

const struct node *fleet_find_node(const struct fleet *fleet, const char *name);

bool node_is_in_partition(const struct node *node, const char *partition);

/* The class of the node with that name, or else the class with that name. */
struct node_class *fleet_find_class(const struct fleet *fleet, const char *name);

/* The same, but an unknown name becomes a node with no specification. */
struct node_class *fleet_ensure_class(struct fleet *fleet, const char *name);

/* The specification that the node would have after the update. */
union spec fleet_preview(const struct fleet *fleet, const char *name,
                         const struct node_update *update);
bool fleet_would_change(const struct fleet *fleet, const char *name,
                        const struct node_update *update);

/* Both return whether anything changed. */
bool fleet_set(struct fleet *fleet, const char *name, const struct node_update *update);
bool fleet_remove(struct fleet *fleet, const char *name);

/* Exactly that, so figures may become unknown too. It makes no class. */
void fleet_set_class_spec(struct fleet *fleet, const char *name, const union spec *spec);

/* The class with that name, even if it has no nodes, or else that of the node with that name. */
struct node_class *fleet_find_any_class(const struct fleet *fleet, const char *name);
