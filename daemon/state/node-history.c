#include "daemon/state/node-history.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/limits.h"
#include "common/nodes/membership.h"
#include "daemon/state/serialized-names.h"

/* Some tens of microseconds' work. */
#define FEW_STEPS 256

/* One name can be a node's and a class's at once. */
struct declared {
    struct name *class; /* NULL unless it is a node */
    bool is_class;
    size_t n_nodes;
    union spec spec;
};

struct name {
    struct index_entry entry;
    struct declared is;
    struct order removed, partitions_set;
    size_t asked_as_class; /* by that many of the kept edits */

    /* Uses are far too many to keep. Only the first and the last can decide whether it is a node.
     */
    struct order first_use, last_use;
    bool last_use_is_edit;

    /* While it is among the notes. */
    bool is_noted, is_noted_as_class;
    struct name *class_before, *next_noted;
};

/* What an edit does to one node, and how to undo that. */
struct step {
    struct name *node;
    struct name *old_class, *new_class; /* both NULL if it did nothing */
    bool old_was_class, new_was_class;
    union spec new_class_spec;
};

enum edit_kind {
    EDIT_SET,
    EDIT_DESCRIBE, /* the same by the node itself */
    EDIT_REMOVE,
    EDIT_USE,
};

struct edit {
    struct order order;
    enum edit_kind kind;
    struct name *class; /* that it asks for, or NULL */
    union spec spec;
    size_t n_steps;
    struct step steps[];
};

/* The names that may have changed. */
struct notes {
    struct name *first;
};

static struct name *find_name(const struct node_history *history, const char *text) {
    struct index_entry *entry = index_find(&history->names, text);
    return entry ? CONTAINER_OF(entry, struct name, entry) : NULL;
}

static struct name *ensure_name(struct node_history *history, const char *text) {
    struct name *name = find_name(history, text);

    if (!name) {
        name = INDEX_ENSURE(&history->names, text, struct name);
        spec_init(&name->is.spec);
    }
    return name;
}

static bool is_known(const struct name *name) {
    return name->is.class || name->is.n_nodes > 0;
}

static void keep_at_most(struct node_history *history, size_t steps) {
    size_t dropped = 0;

    for (; dropped < history->n_edits && history->n_steps > steps; dropped++) {
        history->n_steps -= history->edits[dropped]->n_steps;
        if (history->edits[dropped]->class)
            history->edits[dropped]->class->asked_as_class--;
        free(history->edits[dropped]);
    }
    history->n_edits -= dropped;
    if (dropped > 0)
        memmove(history->edits, history->edits + dropped, history->n_edits * sizeof(struct edit *));
}

void node_history_done(struct node_history *history) {
    keep_at_most(history, 0);
    free(history->edits);
    for (struct index_entry *entry; (entry = index_pop(&history->names));)
        index_entry_free(entry);
    *history = (struct node_history){0};
}

static void note(struct notes *notes, struct name *name, bool as_class) {
    name->is_noted_as_class |= as_class;
    if (name->is_noted)
        return;

    name->is_noted = true;
    name->class_before = name->is.class;
    name->next_noted = notes->first;
    notes->first = name;
}

static void move_node(struct name *node, struct name *class) {
    if (node->is.class)
        node->is.class->is.n_nodes--;
    node->is.class = class;
    if (class)
        class->is.n_nodes++;
}

static struct class_view view_of(const struct name *class, const struct name *node) {
    if (!class || !class->is.is_class)
        return (struct class_view){0};
    return (struct class_view){&class->is.spec, class->is.n_nodes, class == node};
}

static void set_node(struct name *node, struct name *class, const union spec *changes) {
    struct membership_change change =
        membership_decide(view_of(node->is.class, node), view_of(class, node), changes);

    class->is.spec = change.spec;
    class->is.is_class = true;
    if (change.merges_classes)
        node->is.is_class = false;
    move_node(node, class);
}

/* `notes` may be NULL. */
static void note_step(struct notes *notes, const struct step *step) {
    if (!notes)
        return;

    note(notes, step->node, false);
    if (step->old_class)
        note(notes, step->old_class, false);
    if (step->new_class)
        note(notes, step->new_class, true);
}

static bool has_other_nodes(const struct name *class, const struct name *node) {
    return class->is.n_nodes > (node->is.class == class ? 1 : 0);
}

static void take_step(const struct edit *edit, struct step *step, struct notes *notes) {
    struct name *node = step->node, *old = node->is.class;

    step->old_class = step->new_class = NULL;
    if (edit->kind == EDIT_USE && is_known(node))
        return;

    step->old_class = old;
    step->old_was_class = old && old->is.is_class;
    if (edit->kind != EDIT_REMOVE) {
        step->new_class = edit->class ? edit->class : old ? old : node;
        step->new_was_class = step->new_class->is.is_class;
        step->new_class_spec = step->new_class->is.spec;
    }

    note_step(notes, step);
    if (!step->new_class)
        move_node(node, NULL);
    else if (edit->kind == EDIT_DESCRIBE && has_other_nodes(step->new_class, node))
        set_node(node, step->new_class, NULL);
    else
        set_node(node, step->new_class, &edit->spec);
}

static void undo_step(const struct step *step, struct notes *notes) {
    if (!step->old_class && !step->new_class)
        return;

    note_step(notes, step);
    move_node(step->node, step->old_class);
    if (step->old_class)
        step->old_class->is.is_class = step->old_was_class;
    if (step->new_class) {
        step->new_class->is.is_class = step->new_was_class;
        step->new_class->is.spec = step->new_class_spec;
    }
}

static void undo_from(struct node_history *history, size_t position, struct notes *notes) {
    for (size_t i = history->n_edits; i-- > position;)
        for (size_t j = history->edits[i]->n_steps; j-- > 0;)
            undo_step(&history->edits[i]->steps[j], notes);
}

static void redo_from(struct node_history *history, size_t position, struct notes *notes) {
    for (size_t i = position; i < history->n_edits; i++)
        for (size_t j = 0; j < history->edits[i]->n_steps; j++)
            take_step(history->edits[i], &history->edits[i]->steps[j], notes);
}

/* Of the first edit that comes after it. */
static size_t position_of(const struct node_history *history, struct order order) {
    size_t low = 0, high = history->n_edits;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (order_is_before(order, history->edits[middle]->order))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* It takes its place, and has no effect yet. The caller names the node of each step. */
static struct edit *add_edit(struct node_history *history, enum edit_kind kind, struct order order,
                             size_t n_steps) {
    struct edit *edit = xcalloc(1, sizeof *edit + n_steps * sizeof *edit->steps);
    size_t position = position_of(history, order);

    edit->order = order;
    edit->kind = kind;
    edit->n_steps = n_steps;
    spec_init(&edit->spec);

    history->edits = xgrow(history->edits, &history->edits_capacity, history->n_edits + 1,
                           sizeof(struct edit *));
    memmove(history->edits + position + 1, history->edits + position,
            (history->n_edits++ - position) * sizeof(struct edit *));
    history->edits[position] = edit;
    history->n_steps += n_steps;
    history->newest = order_later(history->newest, order);
    return edit;
}

static void ask_for_class(struct edit *edit, struct name *class) {
    edit->class = class;
    if (class)
        class->asked_as_class++;
}

static struct edit *add_use(struct node_history *history, struct name *name, struct order order) {
    struct edit *edit = add_edit(history, EDIT_USE, order, 1);

    edit->steps[0].node = name;
    name->last_use_is_edit |= !order_is_before(order, name->last_use);
    return edit;
}

/* Uses that changed nothing when they came may do so after a late edit. Returns whether any may. */
static bool add_later_uses(struct node_history *history, const struct notes *notes,
                           struct order after) {
    size_t n_edits = history->n_edits;

    for (struct name *name = notes->first; name; name = name->next_noted)
        if (!is_known(name) && !name->last_use_is_edit &&
            order_is_before(order_later(after, name->removed), name->last_use))
            add_use(history, name, name->last_use);
    return history->n_edits > n_edits;
}

static void show_class(struct fleet *fleet, const struct name *name) {
    if (name->is.is_class)
        fleet_set_class_spec(fleet, name->entry.name, &name->is.spec);
}

static void show_node(struct fleet *fleet, const struct name *name) {
    const struct name *class = name->is.class;

    if (!class) {
        fleet_remove(fleet, name->entry.name);
        return;
    }

    /* Figures that the class had only for a moment would cost it its learned speed. */
    show_class(fleet, class);
    fleet_set(fleet, name->entry.name,
              &(struct node_update){class->entry.name, .spec = class->is.spec, .only_joins = true});
    show_class(fleet, class);
}

static void show_changes(struct fleet *fleet, const struct notes *notes) {
    for (struct name *name = notes->first; name; name = name->next_noted) {
        if (name->is.class != name->class_before)
            show_node(fleet, name);
        if (name->is_noted_as_class)
            show_class(fleet, name);
        name->is_noted = name->is_noted_as_class = false;
    }
}

/* Gives effect to the edit that has just been added. */
static void settle(struct node_history *history, struct fleet *fleet, struct order order) {
    size_t position = position_of(history, order) - 1;
    struct notes notes = {0};

    do {
        undo_from(history, position, &notes);
        redo_from(history, position, &notes);
    } while (add_later_uses(history, &notes, order));

    show_changes(fleet, &notes);
    keep_at_most(history, MAX_NODE_STEPS);
}

static struct edit *add_edit_of(struct node_history *history, enum edit_kind kind,
                                struct order order, const struct hostlist *names) {
    struct edit *edit = add_edit(history, kind, order, names->count);
    struct step *step = edit->steps;

    HOSTLIST_FOREACH (name, names)
        (step++)->node = ensure_name(history, name);
    return edit;
}

/* They depend on no other node, so the latest simply wins. NULL leaves the node in none. */
static void set_partitions(struct fleet *fleet, struct name *name, const struct buffer *partitions,
                           struct order order) {
    struct node_update update = {.has_partitions = true};

    if (order_is_before(order, name->partitions_set))
        return;

    name->partitions_set = order;
    if (partitions)
        update.partitions = *partitions;
    spec_init(&update.spec);
    if (name->is.class)
        fleet_set(fleet, name->entry.name, &update);
}

void node_history_set(struct node_history *history, struct fleet *fleet,
                      const struct hostlist *names, const struct node_update *update,
                      bool is_by_node, struct order order) {
    if (names->count == 0)
        return;

    struct edit *edit = add_edit_of(history, is_by_node ? EDIT_DESCRIBE : EDIT_SET, order, names);
    ask_for_class(edit, update->class ? ensure_name(history, update->class) : NULL);
    edit->spec = update->spec;

    /* One by one, the fleet knows best which runs and readings go along with a node. */
    if (!is_by_node && edit == history->edits[history->n_edits - 1])
        HOSTLIST_FOREACH (name, names)
            fleet_set(fleet, name, &(struct node_update){update->class, .spec = update->spec});
    settle(history, fleet, order);

    if (update->has_partitions)
        HOSTLIST_FOREACH (name, names)
            set_partitions(fleet, ensure_name(history, name), &update->partitions, order);
}

void node_history_remove(struct node_history *history, struct fleet *fleet,
                         const struct hostlist *names, struct order order) {
    if (names->count == 0)
        return;

    const struct edit *edit = add_edit_of(history, EDIT_REMOVE, order, names);
    for (size_t i = 0; i < edit->n_steps; i++) {
        struct name *name = edit->steps[i].node;

        name->removed = order_later(name->removed, order);
        set_partitions(fleet, name, NULL, order);
    }
    settle(history, fleet, order);
}

static bool use_may_matter(const struct node_history *history, const struct name *name,
                           struct order order) {
    if (order_is_before(order, name->removed))
        return false;
    if (history->n_edits == 0 ||
        !order_is_before(order, history->edits[history->n_edits - 1]->order))
        return !is_known(name);

    /* Before the first use so far, the name may not have been a class's yet. */
    if (name->first_use.stamp == 0 || order_is_before(order, name->first_use))
        return !name->is.class || (name->is.class == name && name->asked_as_class > 0);
    return !is_known(name) && (!name->last_use_is_edit || order_is_before(name->last_use, order));
}

void node_history_use(struct node_history *history, struct fleet *fleet, const char *text,
                      struct order order) {
    size_t n_names = history->names.count;
    struct name *name = ensure_name(history, text);
    bool matters = use_may_matter(history, name, order);

    if (name->first_use.stamp == 0 || order_is_before(order, name->first_use))
        name->first_use = order;
    if (order_is_before(name->last_use, order)) {
        name->last_use = order;
        name->last_use_is_edit = false;
    }
    if (!matters)
        return;

    struct edit *edit = add_use(history, name, order);
    if (history->names.count == n_names) {
        settle(history, fleet, order);
        return;
    }

    /* No other edit knows a new name, so none need be done again. */
    take_step(edit, edit->steps, NULL);
    show_node(fleet, name);
    keep_at_most(history, MAX_NODE_STEPS);
}

struct order node_history_last_use(const struct node_history *history, const char *text) {
    const struct name *name = find_name(history, text);

    if (!name)
        return (struct order){0};
    return name->is.class ? order_later(name->last_use, name->is.class->last_use) : name->last_use;
}

void node_history_visit_uses(const struct node_history *history,
                             void (*visit)(void *context, struct order order), void *context) {
    INDEX_FOREACH (entry, &history->names) {
        visit(context, CONTAINER_OF(entry, struct name, entry)->first_use);
        visit(context, CONTAINER_OF(entry, struct name, entry)->last_use);
    }
    for (size_t i = 0; i < history->n_edits; i++)
        if (history->edits[i]->kind == EDIT_USE)
            visit(context, history->edits[i]->order);
}

bool node_history_is_far_back(const struct node_history *history, int64_t stamp) {
    size_t steps = 0;

    for (size_t i = history->n_edits;
         i-- > 0 && history->edits[i]->order.stamp > stamp && steps <= FEW_STEPS;)
        steps += history->edits[i]->n_steps;
    return steps > FEW_STEPS;
}

bool node_history_use_is_far_back(const struct node_history *history, const char *text,
                                  struct order order) {
    const struct name *name = find_name(history, text);

    return name && use_may_matter(history, name, order) &&
           node_history_is_far_back(history, order.stamp);
}

/* NULL is "". */
static struct name *serialize_name(struct serializer *serializer, struct node_history *history,
                                   const struct name *name) {
    const char *text = serialize_text(serializer, name ? name->entry.name : "");

    return *text && !serializer->failed ? ensure_name(history, text) : NULL;
}

static void serialize_declared(struct serializer *serializer, struct node_history *history,
                               struct name *name) {
    move_node(name, serialize_name(serializer, history, name->is.class));
    SERIALIZE_NUMBER(serializer, name->is.is_class);
    serialize_figures(serializer, name->is.spec.all, N_SPEC_FIGURES);
    serialize_order(serializer, &name->removed);
    serialize_order(serializer, &name->partitions_set);
    serialize_order(serializer, &name->first_use);
    serialize_order(serializer, &name->last_use);
    SERIALIZE_NUMBER(serializer, name->last_use_is_edit);
}

/* `edit` is NULL when reading. */
static void serialize_edit(struct serializer *serializer, struct node_history *history,
                           struct edit *edit) {
    struct order order = edit ? edit->order : (struct order){0};
    size_t n_steps = serialize_count(serializer, edit ? edit->n_steps : 0,
                                     MAX_NODE_STEPS - (edit ? 0 : history->n_steps));

    serialize_order(serializer, &order);
    serializer->failed |= n_steps == 0;
    if (serializer->failed)
        return;
    if (!edit)
        edit = add_edit(history, EDIT_SET, order, n_steps);

    SERIALIZE_UP_TO(serializer, edit->kind, EDIT_USE);
    struct name *class = serialize_name(serializer, history, edit->class);
    if (serializer_reads(serializer))
        ask_for_class(edit, class);
    serialize_figures(serializer, edit->spec.all, N_SPEC_FIGURES);
    for (size_t i = 0; i < n_steps; i++) {
        edit->steps[i].node = serialize_name(serializer, history, edit->steps[i].node);
        serializer->failed |= !edit->steps[i].node;
    }
}

/* The serializer has the names as they were before the edits. */
void serialize_node_history(struct serializer *serializer, struct node_history *history) {
    undo_from(history, 0, NULL);
    serialize_order(serializer, &history->newest);
    for (struct serialized_names names = serialize_names(serializer, &history->names);
         serialize_next_name(&names);)
        serialize_declared(serializer, history, ensure_name(history, names.name));

    size_t n_edits = serialize_count(serializer, history->n_edits, MAX_NODE_STEPS);
    for (size_t i = 0; i < n_edits && !serializer->failed; i++)
        serialize_edit(serializer, history,
                       serializer_reads(serializer) ? NULL : history->edits[i]);
    if (!serializer->failed)
        redo_from(history, 0, NULL);
}
