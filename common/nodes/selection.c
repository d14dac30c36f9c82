#include "common/nodes/selection.h"

#include <errno.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/intmap.h"
#include "common/base/limits.h"
#include "common/records/hostlist.h"

#define MAX_REMEMBERED_BYTES ((size_t)4 << 20)

struct members {
    const struct node **nodes;
    size_t count, capacity;
};

static void members_done(struct members *members) {
    free(members->nodes);
}

struct selection *selection_ref(struct selection *selection) {
    selection->references++;
    return selection;
}

void selection_unref(struct selection *selection) {
    if (--selection->references > 0)
        return;
    for (size_t i = 0; i < selection->n_groups; i++) {
        free(selection->groups[i].class_name);
        free(selection->groups[i].hostlist);
    }
    free(selection->groups);
    free(selection->entry.name);
    free(selection);
}

void selections_done(struct selections *selections) {
    for (struct index_entry *entry; (entry = index_pop(&selections->remembered));)
        selection_unref(CONTAINER_OF(entry, struct selection, entry));
    selections->bytes = 0;
}

static void admit(struct members *members, const struct node *node, const char *partition) {
    if (partition && !node_is_in_partition(node, partition))
        return;

    members->nodes =
        xgrow(members->nodes, &members->capacity, members->count + 1, sizeof(const struct node *));
    members->nodes[members->count++] = node;
}

/* `classes` is a set of addresses, or NULL for all. */
static void admit_classes(struct members *members, const struct fleet *fleet,
                          const struct intmap *classes, const char *partition) {
    INDEX_FOREACH (entry, &fleet->nodes) {
        const struct node *node = CONTAINER_OF(entry, struct node, entry);

        if (!classes || intmap_get(classes, (uintptr_t)node->class) != 0)
            admit(members, node, partition);
    }
}

struct listed {
    struct members *members;
    const struct fleet *fleet;
    const char *partition;
    struct intmap nodes, classes; /* sets of addresses */
};

static void listed_done(struct listed *listed) {
    intmap_done(&listed->nodes);
    intmap_done(&listed->classes);
}

static int admit_name(void *context, const char *name, struct error *error) {
    struct listed *listed = context;
    const struct node *node = fleet_find_node(listed->fleet, name);
    const struct node_class *class = node ? NULL : fleet_find_class(listed->fleet, name);

    if (!node && !class)
        return error_set(error, -ENOENT, "no node or class is named \"%s\"", name);

    if (class)
        intmap_put(&listed->classes, (uintptr_t) class, true);
    else if (!intmap_get(&listed->nodes, (uintptr_t)node)) {
        intmap_put(&listed->nodes, (uintptr_t)node, true);
        admit(listed->members, node, listed->partition);
    }
    return 0;
}

/* It stops at the first unknown name, since a short text can stand for megabytes of them. */
static int admit_listed(struct members *members, const struct fleet *fleet, const char *text,
                        const char *partition, struct error *error) {
    CLEANUP(listed_done) struct listed listed = {members, fleet, partition};

    /* A name may itself read as a hostlist, or as a bad one. */
    int r = fleet_find_class(fleet, text) ? admit_name(&listed, text, error)
                                          : hostlist_walk(text, admit_name, &listed, error);
    if (r < 0)
        return r == -ENOENT ? r : error_prefix(error, r, "nodes ");

    if (listed.classes.count > 0)
        admit_classes(members, fleet, &listed.classes, partition);
    return 0;
}

static int compare_classes(const void *a, const void *b) {
    const struct node_class *first = (*(const struct node *const *)a)->class;
    const struct node_class *second = (*(const struct node *const *)b)->class;

    return first == second ? 0 : strcmp(first->entry.name, second->entry.name);
}

/* Returns the bytes that the groups take. */
static size_t group_by_class(struct selection *selection, struct members *members) {
    CLEANUP(freep) const char **names = xcalloc(members->count + 1, sizeof *names);
    size_t bytes = 0;

    if (members->count > 0)
        qsort(members->nodes, members->count, sizeof(const struct node *), compare_classes);

    for (size_t i = 0; i < members->count;) {
        const struct node_class *class = members->nodes[i]->class;
        CLEANUP(buffer_done) struct buffer text = {0};
        size_t count = 0;

        for (; i < members->count && members->nodes[i]->class == class; i++)
            names[count++] = members->nodes[i]->entry.name;
        count = hostlist_print(&text, names, count);

        selection->groups = xgrow(selection->groups, &selection->capacity, selection->n_groups + 1,
                                  sizeof *selection->groups);
        selection->groups[selection->n_groups++] =
            (struct node_group){xstrdup(class->entry.name), count, xstrdup(buffer_string(&text))};
        bytes += sizeof *selection->groups + strlen(class->entry.name) + text.length;
    }
    return bytes;
}

static int remember(struct selections *selections, const struct fleet *fleet, const char *key,
                    const char *partition, const char *hostlist, struct error *error) {
    CLEANUP(members_done) struct members members = {0};

    if (hostlist) {
        int r = admit_listed(&members, fleet, hostlist, partition, error);
        if (r < 0)
            return r;
    } else
        admit_classes(&members, fleet, NULL, partition);

    struct selection *selection = selection_ref(xcalloc(1, sizeof *selection));
    selection->entry.name = xstrdup(key);
    selections->bytes += sizeof *selection + strlen(key) + group_by_class(selection, &members);
    index_insert(&selections->remembered, &selection->entry);
    return 0;
}

int selections_find(struct selections *selections, const struct fleet *fleet, const char *partition,
                    const char *hostlist, struct selection **ret, struct error *error) {
    CLEANUP(buffer_done) struct buffer key = {0};

    if (selections->fleet_revision != fleet->revision || selections->bytes > MAX_REMEMBERED_BYTES)
        selections_done(selections);
    selections->fleet_revision = fleet->revision;

    buffer_printf(&key, "%zu %s%s%s", partition ? strlen(partition) : 0, partition ? partition : "",
                  hostlist ? " " : "", hostlist ? hostlist : "");
    if (!index_find(&selections->remembered, buffer_string(&key))) {
        int r = remember(selections, fleet, key.data, partition, hostlist, error);
        if (r < 0)
            return r;
    }

    *ret = CONTAINER_OF(index_find(&selections->remembered, key.data), struct selection, entry);
    if (partition && (*ret)->n_groups == 0)
        return error_set(error, -ENOENT, "%s is in a partition named \"%s\"",
                         hostlist ? "none of those nodes" : "no node", partition);
    if ((*ret)->n_groups > LIMIT_CLASSES_ASKED)
        return error_set(error, -E2BIG,
                         "those nodes are of more than %d classes; give equal nodes one class",
                         LIMIT_CLASSES_ASKED);
    return 0;
}
