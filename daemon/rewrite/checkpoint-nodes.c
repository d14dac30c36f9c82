/* A checkpoint has the nodes as they were before the latest changes, and then those changes. Each
 * becomes an event one stamp earlier, so that it stays before a later one with its stamp. */
#include <sys/param.h>

#include "common/base/alloc.h"
#include "daemon/rewrite/checkpoint-conversion.h"

/* This keeps an event well below the limits of a request. */
#define NODES_PER_EVENT 1000

static const char *const spec_names[SCALAR_SPECS] = {
    "cores",  "gpus",   "mhz",   "cpu_score", "memory_bytes", "net_bytes_per_s",
    "idle_w", "peak_w", "chips", "tdp_w",     "year"};

static struct order read_order(struct reader *in) {
    struct order order;

    order.stamp = (int64_t)read_up_to(in, MAX_STAMP);
    order.origin = read_number(in);
    order.seq = (int64_t)read_up_to(in, INT64_MAX);
    return order;
}

static void write_use(struct conversion *c, const char *node, int64_t stamp) {
    struct writer out = conversion_begin_event(c);

    writer_string(&out, "node", node);
    conversion_end_edit(c, &out, CHANGE_NODE_USE, stamp - 1);
}

static void write_removal(struct conversion *c, struct reader *names, size_t count, int64_t stamp) {
    struct writer out = conversion_begin_event(c);

    writer_begin_array(&out, "names");
    while (count-- > 0)
        writer_string(&out, NULL, read_text(names));
    writer_end_array(&out);
    conversion_end_edit(c, &out, CHANGE_NODE_REMOVE, stamp - 1);
}

struct old_setting {
    int64_t stamp;
    const char *class; /* "" for none */
    struct reader spec, partitions;
};

static void write_setting(struct conversion *c, const char *names, struct old_setting setting) {
    struct writer out = conversion_begin_event(c);

    writer_string(&out, "name", names);
    if (*setting.class)
        writer_string(&out, "class", setting.class);
    copy_named_figures(&setting.spec, &out, spec_names, SCALAR_SPECS);
    if (known(read_figure(&(struct reader){setting.spec.next, setting.spec.end})))
        copy_figures(&setting.spec, &out, "power_curve_w", CURVE_KNOTS);

    if (setting.partitions.next != setting.partitions.end) {
        writer_begin_array(&out, "partitions");
        while (setting.partitions.next < setting.partitions.end && !setting.partitions.failed)
            writer_string(&out, NULL, read_text(&setting.partitions));
        writer_end_array(&out);
    }
    conversion_end_edit(c, &out, CHANGE_NODE_SET, setting.stamp - 1);
}

struct old_name {
    struct index_entry entry;
    const char *class; /* "" unless it is a node */
    bool is_class, has_nodes;
    struct reader spec;
};

static struct old_name *name_in(struct index *names, const char *text) {
    return INDEX_ENSURE(names, text, struct old_name);
}

static void read_names(struct conversion *c, struct index *names) {
    struct reader *in = &c->in;

    for (size_t left = read_count(in); left > 0 && !in->failed; left--) {
        struct old_name *name = name_in(names, read_text(in));
        struct old_node *node = old_node_named(&c->old, name->entry.name);

        name->class = read_text(in);
        if (*name->class)
            name_in(names, name->class)->has_nodes = true;
        name->is_class = read_number(in);
        name->spec = *in;
        skip(in, 0, SCALAR_SPECS + CURVE_KNOTS);
        read_order(in);
        node->partitions_set = read_order(in);
        read_order(in);
        node->last_use = read_order(in).stamp;
        skip(in, 1, 0);
    }
}

static void write_first_state(struct conversion *c, struct index *names,
                              const struct old_name *name) {
    static const char stand_in[] = "a removed node";
    const char *text = name->entry.name;

    /* A class keeps its figures without nodes, but only a node can bring them. */
    if (name->is_class && !name->has_nodes) {
        write_setting(c, stand_in, (struct old_setting){0, text, name->spec});
        write_removal(c, &(struct reader){stand_in, stand_in + sizeof stand_in}, 1, 0);
    }

    /* A name that reads as a list of nodes can only have come from a run. */
    if (!name->class || !*name->class)
        return;
    if (strpbrk(text, "[],"))
        write_use(c, text, 0);
    else
        write_setting(c, text,
                      (struct old_setting){0, name->class, name_in(names, name->class)->spec,
                                           old_node_named(&c->old, text)->partitions});
}

static bool have_same_bytes(struct reader a, struct reader b) {
    return a.end - a.next == b.end - b.next &&
           (a.next == a.end || memcmp(a.next, b.next, (size_t)(a.end - a.next)) == 0);
}

/* The checkpoint has only each node's last partitions, so they go with the change that set them. */
static void convert_setting(struct conversion *c, struct old_setting setting, struct order order,
                            size_t n_nodes) {
    CLEANUP(buffer_done) struct buffer list = {0};
    size_t listed = 0;

    while (n_nodes-- > 0 && !c->in.failed) {
        const struct old_node *node = old_node_named(&c->old, read_text(&c->in));
        bool sets_them = !order_is_before(order, node->partitions_set) &&
                         !order_is_before(node->partitions_set, order);
        struct reader partitions = sets_them ? node->partitions : (struct reader){0};

        if (listed == NODES_PER_EVENT ||
            (listed > 0 && !have_same_bytes(partitions, setting.partitions))) {
            write_setting(c, buffer_string(&list), setting);
            list.length = listed = 0;
        }
        setting.partitions = partitions;
        buffer_printf(&list, "%s%s", listed++ > 0 ? "," : "", node->entry.name);
    }
    write_setting(c, buffer_string(&list), setting);
}

static void convert_node_change(struct conversion *c) {
    enum {
        SET,
        REMOVE,
        USE
    };
    size_t n_nodes = read_count(&c->in);
    struct order order = read_order(&c->in);
    uint64_t kind = read_up_to(&c->in, USE);
    struct old_setting setting = {order.stamp, read_text(&c->in)};

    setting.spec = c->in;
    skip(&c->in, 0, SCALAR_SPECS + CURVE_KNOTS);
    if (kind == SET)
        convert_setting(c, setting, order, n_nodes);
    for (; kind == USE && n_nodes > 0; n_nodes--)
        write_use(c, read_text(&c->in), order.stamp);
    for (; kind == REMOVE && n_nodes > 0; n_nodes -= MIN(n_nodes, NODES_PER_EVENT))
        write_removal(c, &c->in, MIN(n_nodes, NODES_PER_EVENT), order.stamp);
}

void conversion_write_nodes(struct conversion *c) {
    struct index names = {0};

    read_order(&c->in);
    read_names(c, &names);
    INDEX_FOREACH (entry, &names)
        write_first_state(c, &names, CONTAINER_OF(entry, struct old_name, entry));
    for (struct index_entry *entry; (entry = index_pop(&names));)
        index_entry_free(entry);

    for (size_t left = read_count(&c->in); left > 0 && !c->in.failed; left--)
        convert_node_change(c);

    /* A removal that arrives late must not take a node that was used after it. */
    INDEX_FOREACH (entry, &c->old.nodes) {
        const struct old_node *node = CONTAINER_OF(entry, struct old_node, entry);

        if (node->exists && node->last_use > 0)
            write_use(c, entry->name, node->last_use + 1);
    }
}
