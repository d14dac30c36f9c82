#include "client/profctl/import/reconcile.h"

#include "client/support/output.h"
#include "client/support/slurm/node-class.h"
#include "common/base/alloc.h"
#include "common/wire/records.h"

/* The last node with each value of the key. */
static json_t *index_by(const json_t *nodes, const char *key) {
    json_t *index = must(json_object()), *node;
    size_t i;

    json_array_foreach (nodes, i, node)
        json_object_set(index, json_word(node, key), node);
    return index;
}

/* As a run or a power reading creates it. */
static bool is_blank(const json_t *node) {
    FIELDS_FOREACH (field, spec_fields)
        if (json_member(node, field->name))
            return false;
    return strcmp(json_word(node, "class"), json_word(node, "name")) == 0;
}

/* Sites edit features often, and a new class would part the nodes from their runs. */
static bool keeps_class(const json_t *registered, const json_t *described) {
    const char *before = slurm_class_hardware(json_word(registered, "class"));
    const char *now = slurm_class_hardware(json_word(described, "class"));

    return registered && !is_blank(registered) && (!before || !now || strcmp(before, now) == 0);
}

/* Keeps the least and the most that a class's nodes have of a figure. */
static void widen_range(json_t *ranges, const char *class, double value) {
    const json_t *range = json_member(ranges, class);

    if (known(value))
        json_put(ranges, class,
                 json_pack("{sfsf}", "least", fmin(value, json_figure(range, "least")), "most",
                           fmax(value, json_figure(range, "most"))));
}

static void settle_figure(json_t *described, const json_t *classes, const char *figure,
                          bool may_differ) {
    json_auto_t *ranges = must(json_object());
    json_t *node;
    size_t i;

    json_array_foreach (described, i, node)
        widen_range(ranges, json_word(node, "class"), json_figure(node, figure));

    json_array_foreach (described, i, node) {
        const char *class = json_word(node, "class");
        double least = json_figure(json_member(ranges, class), "least");
        double most = json_figure(json_member(ranges, class), "most");

        json_object_del(node, figure);
        if (least < most && !may_differ) {
            complain("the nodes of class %s have from %g to %g %s; part them with 'profctl node "
                     "set NODES --class NAME'",
                     class, least, most, figure);
            json_object_del(ranges, class);
        } else if (known(least) && !json_member(json_member(classes, class), figure))
            json_put_figure(node, figure, least);
    }
}

void reconcile_nodes(json_t *described, const json_t *registered) {
    json_auto_t *nodes = index_by(registered, "name");
    json_auto_t *classes = index_by(registered, "class");
    json_t *node;
    size_t i;

    json_array_foreach (described, i, node) {
        const json_t *before = json_member(nodes, json_word(node, "name"));

        if (keeps_class(before, node))
            json_put_text(node, "class", json_word(before, "class"));
    }
    settle_figure(described, classes, "cores", false);
    settle_figure(described, classes, "gpus", false);
    settle_figure(described, classes, "memory_bytes", true);
}
