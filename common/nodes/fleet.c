#include "common/nodes/fleet.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/nodes/membership.h"

static struct node *node_named(const struct fleet *fleet, const char *name) {
    struct index_entry *entry = index_find(&fleet->nodes, name);
    return entry ? CONTAINER_OF(entry, struct node, entry) : NULL;
}

static struct node_class *class_named(const struct fleet *fleet, const char *name) {
    struct index_entry *entry = index_find(&fleet->classes, name);
    return entry ? CONTAINER_OF(entry, struct node_class, entry) : NULL;
}

static void node_free(struct node *node) {
    buffer_done(&node->partitions);
    free(node->entry.name);
    free(node);
}

static void class_free(struct node_class *class) {
    class_done(class);
    free(class->entry.name);
    free(class);
}

void fleet_done(struct fleet *fleet) {
    for (struct index_entry *entry; (entry = index_pop(&fleet->nodes));)
        node_free(CONTAINER_OF(entry, struct node, entry));
    while (index_pop(&fleet->classes))
        continue;
    for (size_t i = 0; i < fleet->n_all; i++)
        class_free(fleet->all[i]);
    free(fleet->all);
}

struct node_class *fleet_new_class(struct fleet *fleet) {
    struct node_class *class = xcalloc(1, sizeof *class);

    class_init(class);
    fleet->all =
        xgrow(fleet->all, &fleet->all_capacity, fleet->n_all + 1, sizeof(struct node_class *));
    fleet->all[fleet->n_all++] = class;
    class->number = fleet->n_all;
    return class;
}

const struct node *fleet_find_node(const struct fleet *fleet, const char *name) {
    return node_named(fleet, name);
}

bool node_is_in_partition(const struct node *node, const char *partition) {
    const struct buffer *names = &node->partitions;

    for (size_t at = 0; at < names->length; at += strlen(names->data + at) + 1)
        if (strcmp(names->data + at, partition) == 0)
            return true;
    return false;
}

struct node_class *fleet_find_class(const struct fleet *fleet, const char *name) {
    struct node *node = node_named(fleet, name);
    if (node)
        return node->class;

    struct node_class *class = class_named(fleet, name);
    return class && class->n_nodes > 0 ? class : NULL;
}

struct node_class *fleet_ensure_class(struct fleet *fleet, const char *name) {
    struct node_class *class = fleet_find_class(fleet, name);
    if (class)
        return class;

    struct node_update nothing = {0};
    spec_init(&nothing.spec);
    fleet_set(fleet, name, &nothing);
    return fleet_find_class(fleet, name);
}

static const char *target_class_name(const struct node *node, const char *name,
                                     const struct node_update *update) {
    return update->class ? update->class : node ? node->class->entry.name : name;
}

static struct class_view view_of(const struct node_class *class, const char *node_name) {
    if (!class)
        return (struct class_view){0};
    return (struct class_view){&class->spec, class->n_nodes,
                               strcmp(class->entry.name, node_name) == 0};
}

static struct membership_change decide(const struct fleet *fleet, const char *name,
                                       const struct node_update *update) {
    const struct node *node = node_named(fleet, name);
    const struct node_class *target = class_named(fleet, target_class_name(node, name, update));

    return membership_decide(view_of(node ? node->class : NULL, name), view_of(target, name),
                             update->only_joins && target && target->n_nodes > 0 ? NULL
                                                                                 : &update->spec);
}

union spec fleet_preview(const struct fleet *fleet, const char *name,
                         const struct node_update *update) {
    return decide(fleet, name, update).spec;
}

bool fleet_would_change(const struct fleet *fleet, const char *name,
                        const struct node_update *update) {
    const struct node *node = node_named(fleet, name);
    const struct buffer *partitions = &update->partitions;

    if (!node || strcmp(node->class->entry.name, target_class_name(node, name, update)) != 0)
        return true;
    if (update->has_partitions &&
        (partitions->length != node->partitions.length ||
         (partitions->length > 0 &&
          memcmp(partitions->data, node->partitions.data, partitions->length) != 0)))
        return true;

    union spec spec = spec_overlay(&node->class->spec, &update->spec);
    return !spec_equal(&spec, &node->class->spec);
}

static struct node_class *add_class(struct fleet *fleet, const char *name,
                                    const struct node_class *model) {
    struct node_class *class = fleet_new_class(fleet);

    if (model) {
        *class = *model;
        class->number = fleet->n_all;
        memset(class->power_filters, 0, sizeof class->power_filters);
        class_inherit_power_filters(class, model);
    }
    class->n_nodes = 0;
    class->entry.name = xstrdup(name);
    index_insert(&fleet->classes, &class->entry);
    return class;
}

static void merge_class(struct fleet *fleet, struct node_class *old, struct node_class *next) {
    old->merged_into = next;
    if (spec_declares_same_watts(&old->spec, &next->spec))
        class_inherit_power_filters(next, old);
    index_remove(&fleet->classes, &old->entry);
    fleet->n_merged++;
}

bool fleet_set(struct fleet *fleet, const char *name, const struct node_update *update) {
    if (!fleet_would_change(fleet, name, update))
        return false;

    struct membership_change change = decide(fleet, name, update);
    struct node *node = node_named(fleet, name);
    const char *class_name = target_class_name(node, name, update);
    struct node_class *class = class_named(fleet, class_name);

    if (!class)
        class = add_class(fleet, class_name, node ? node->class : NULL);
    class_set_spec(class, &change.spec);
    class->revision = ++fleet->revision;

    if (!node) {
        node = xcalloc(1, sizeof *node);
        node->entry.name = xstrdup(name);
        index_insert(&fleet->nodes, &node->entry);
    }
    if (node->class) {
        if (change.merges_classes)
            merge_class(fleet, node->class, class);
        node->class->n_nodes--;
    }
    node->class = class;
    class->n_nodes++;
    if (update->has_partitions) {
        node->partitions.length = 0;
        buffer_append(&node->partitions, update->partitions.data, update->partitions.length);
    }
    return true;
}

bool fleet_remove(struct fleet *fleet, const char *name) {
    struct node *node = node_named(fleet, name);
    if (!node)
        return false;

    fleet->revision++;
    node->class->n_nodes--;
    index_remove(&fleet->nodes, &node->entry);
    node_free(node);
    return true;
}

void fleet_set_class_spec(struct fleet *fleet, const char *name, const union spec *spec) {
    struct node_class *class = class_named(fleet, name);

    if (class && !spec_equal(&class->spec, spec)) {
        class_set_spec(class, spec);
        class->revision = ++fleet->revision;
    }
}

struct node_class *fleet_find_any_class(const struct fleet *fleet, const char *name) {
    struct node_class *class = class_named(fleet, name);

    return class ? class : fleet_find_class(fleet, name);
}
