#include "daemon/state/node-history.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/limits.h"
#include "daemon/state/serialized-names.h"

/* Some tens of microseconds' work. */
#define FEW_STEPS 256

/* One name can be a node's and a class's at once. */
struct standing {
    struct name *class; /* NULL unless it is a node */
    bool is_class;
    size_t n_nodes;
    union spec spec;
};

struct name {
    struct index_entry entry;
    struct standing is;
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

static struct name *find_name(const struct roster *roster, const char *text) {
    struct index_entry *entry = index_find(&roster->names, text);
    return entry ? CONTAINER_OF(entry, struct name, entry) : NULL;
}

static struct name *ensure_name(struct roster *roster, const char *text) {
    struct name *name = find_name(roster, text);

    if (!name) {
        name = INDEX_ENSURE(&roster->names, text, struct name);
        spec_init(&name->is.spec);
    }
    return name;
}

static bool is_known(const struct name *name) {
    return name->is.class || name->is.n_nodes > 0;
}

static void keep_at_most(struct roster *roster, size_t steps) {
    size_t dropped = 0;

    for (; dropped < roster->n_edits && roster->n_steps > steps; dropped++) {
        roster->n_steps -= roster->edits[dropped]->n_steps;
        if (roster->edits[dropped]->class)
            roster->edits[dropped]->class->asked_as_class--;
        free(roster->edits[dropped]);
    }
    roster->n_edits -= dropped;
    if (dropped > 0)
        memmove(roster->edits, roster->edits + dropped, roster->n_edits * sizeof(struct edit *));
}

void roster_done(struct roster *roster) {
    keep_at_most(roster, 0);
    free(roster->edits);
    for (struct index_entry *entry; (entry = index_pop(&roster->names));)
        index_entry_free(entry);
    *roster = (struct roster){0};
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

/* The rules are those of fleet_set(). */
static void set_node(struct name *node, struct name *class, const union spec *changes) {
    struct standing *old = node->is.class ? &node->is.class->is : NULL, *new = &class->is;
    bool had_own_class = node->is.class == node && node->is.n_nodes == 1;
    union spec base = new->spec;

    if (!new->is_class || (new->n_nodes == 0 && class == node))
        spec_init(&base);
    if (old && (!new->is_class || (had_own_class && spec_may_be_same_hardware(&old->spec, &base))))
        base = spec_overlay(&old->spec, &base);
    new->spec = spec_overlay(&base, changes);
    new->is_class = true;

    if (had_own_class && class != node && spec_may_be_same_hardware(&node->is.spec, &new->spec))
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
    if (step->new_class)
        set_node(node, step->new_class, &edit->spec);
    else
        move_node(node, NULL);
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

static void undo_from(struct roster *roster, size_t position, struct notes *notes) {
    for (size_t i = roster->n_edits; i-- > position;)
        for (size_t j = roster->edits[i]->n_steps; j-- > 0;)
            undo_step(&roster->edits[i]->steps[j], notes);
}

static void redo_from(struct roster *roster, size_t position, struct notes *notes) {
    for (size_t i = position; i < roster->n_edits; i++)
        for (size_t j = 0; j < roster->edits[i]->n_steps; j++)
            take_step(roster->edits[i], &roster->edits[i]->steps[j], notes);
}

/* Of the first edit that comes after it. */
static size_t position_of(const struct roster *roster, struct order order) {
    size_t low = 0, high = roster->n_edits;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (order_is_before(order, roster->edits[middle]->order))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* It takes its place, and has no effect yet. The caller names the node of each step. */
static struct edit *add_edit(struct roster *roster, enum edit_kind kind, struct order order,
                             size_t n_steps) {
    struct edit *edit = xcalloc(1, sizeof *edit + n_steps * sizeof *edit->steps);
    size_t position = position_of(roster, order);

    edit->order = order;
    edit->kind = kind;
    edit->n_steps = n_steps;
    spec_init(&edit->spec);

    roster->edits =
        xgrow(roster->edits, &roster->edits_capacity, roster->n_edits + 1, sizeof(struct edit *));
    memmove(roster->edits + position + 1, roster->edits + position,
            (roster->n_edits++ - position) * sizeof(struct edit *));
    roster->edits[position] = edit;
    roster->n_steps += n_steps;
    roster->newest = order_later(roster->newest, order);
    return edit;
}

static void ask_for_class(struct edit *edit, struct name *class) {
    edit->class = class;
    if (class)
        class->asked_as_class++;
}

static struct edit *add_use(struct roster *roster, struct name *name, struct order order) {
    struct edit *edit = add_edit(roster, EDIT_USE, order, 1);

    edit->steps[0].node = name;
    name->last_use_is_edit |= !order_is_before(order, name->last_use);
    return edit;
}

/* Uses that changed nothing when they came may do so after a late edit. Returns whether any may. */
static bool add_later_uses(struct roster *roster, const struct notes *notes, struct order after) {
    size_t n_edits = roster->n_edits;

    for (struct name *name = notes->first; name; name = name->next_noted)
        if (!is_known(name) && !name->last_use_is_edit &&
            order_is_before(order_later(after, name->removed), name->last_use))
            add_use(roster, name, name->last_use);
    return roster->n_edits > n_edits;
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

    fleet_set(fleet, name->entry.name,
              &(struct node_update){class->entry.name, .spec = class->is.spec});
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
static void settle(struct roster *roster, struct fleet *fleet, struct order order) {
    size_t position = position_of(roster, order) - 1;
    struct notes notes = {0};

    do {
        undo_from(roster, position, &notes);
        redo_from(roster, position, &notes);
    } while (order.stamp > 0 && add_later_uses(roster, &notes, order));

    show_changes(fleet, &notes);
    keep_at_most(roster, order.stamp > 0 ? MAX_ROSTER_STEPS : 0);
}

/* After an edit with no stamp, any use is a first one, however old. */
static void forget_first_uses(struct name *name) {
    name->first_use = (struct order){0};
    if (name->is.class)
        name->is.class->first_use = (struct order){0};
}

static struct edit *add_edit_of(struct roster *roster, enum edit_kind kind, struct order order,
                                const struct hostlist *names) {
    if (order.stamp == 0)
        keep_at_most(roster, 0);

    struct edit *edit = add_edit(roster, kind, order, names->count);
    struct step *step = edit->steps;

    HOSTLIST_FOREACH (name, names) {
        step->node = ensure_name(roster, name);
        if (order.stamp == 0)
            forget_first_uses(step->node);
        step++;
    }
    return edit;
}

/* They depend on no other node, so the latest simply wins. NULL leaves the node in none. */
static void set_partitions(struct fleet *fleet, struct name *name, const struct buffer *partitions,
                           struct order order) {
    struct node_update update = {.has_partitions = true};

    if (order.stamp > 0 && order_is_before(order, name->partitions_set))
        return;

    name->partitions_set = order;
    if (partitions)
        update.partitions = *partitions;
    spec_init(&update.spec);
    if (name->is.class)
        fleet_set(fleet, name->entry.name, &update);
}

void roster_set(struct roster *roster, struct fleet *fleet, const struct hostlist *names,
                const struct node_update *update, struct order order) {
    if (names->count == 0)
        return;

    struct edit *edit = add_edit_of(roster, EDIT_SET, order, names);
    ask_for_class(edit, update->class ? ensure_name(roster, update->class) : NULL);
    edit->spec = update->spec;

    /* One by one, the fleet knows best which runs and readings go along with a node. */
    if (edit == roster->edits[roster->n_edits - 1])
        HOSTLIST_FOREACH (name, names)
            fleet_set(fleet, name, &(struct node_update){update->class, .spec = update->spec});
    settle(roster, fleet, order);

    if (update->has_partitions)
        HOSTLIST_FOREACH (name, names)
            set_partitions(fleet, ensure_name(roster, name), &update->partitions, order);
}

void roster_remove(struct roster *roster, struct fleet *fleet, const struct hostlist *names,
                   struct order order) {
    if (names->count == 0)
        return;

    const struct edit *edit = add_edit_of(roster, EDIT_REMOVE, order, names);
    for (size_t i = 0; i < edit->n_steps; i++) {
        struct name *name = edit->steps[i].node;

        name->removed = order_later(name->removed, order);
        set_partitions(fleet, name, NULL, order);
    }
    settle(roster, fleet, order);
}

static bool use_may_matter(const struct roster *roster, const struct name *name,
                           struct order order) {
    if (order_is_before(order, name->removed))
        return false;
    if (roster->n_edits == 0 || !order_is_before(order, roster->edits[roster->n_edits - 1]->order))
        return !is_known(name);

    /* Before the first use so far, the name may not have been a class's yet. */
    if (name->first_use.stamp == 0 || order_is_before(order, name->first_use))
        return !name->is.class || (name->is.class == name && name->asked_as_class > 0);
    return !is_known(name) && (!name->last_use_is_edit || order_is_before(name->last_use, order));
}

void roster_use(struct roster *roster, struct fleet *fleet, const char *text, struct order order) {
    size_t n_names = roster->names.count;
    struct name *name = ensure_name(roster, text);
    bool matters = use_may_matter(roster, name, order);

    if (name->first_use.stamp == 0 || order_is_before(order, name->first_use))
        name->first_use = order;
    if (order_is_before(name->last_use, order)) {
        name->last_use = order;
        name->last_use_is_edit = false;
    }
    if (!matters)
        return;

    struct edit *edit = add_use(roster, name, order);
    if (roster->names.count == n_names) {
        settle(roster, fleet, order);
        return;
    }

    /* No other edit knows a new name, so none need be done again. */
    take_step(edit, edit->steps, NULL);
    show_node(fleet, name);
    keep_at_most(roster, MAX_ROSTER_STEPS);
}

struct order roster_last_use(const struct roster *roster, const char *text) {
    const struct name *name = find_name(roster, text);

    if (!name)
        return (struct order){0};
    return name->is.class ? order_later(name->last_use, name->is.class->last_use) : name->last_use;
}

bool roster_is_far_back(const struct roster *roster, int64_t stamp) {
    size_t steps = 0;

    for (size_t i = roster->n_edits;
         i-- > 0 && roster->edits[i]->order.stamp > stamp && steps <= FEW_STEPS;)
        steps += roster->edits[i]->n_steps;
    return steps > FEW_STEPS;
}

bool roster_use_is_far_back(const struct roster *roster, const char *text, struct order order) {
    const struct name *name = find_name(roster, text);

    return name && use_may_matter(roster, name, order) && roster_is_far_back(roster, order.stamp);
}

/* NULL is "". */
static struct name *tape_name(struct tape *tape, struct roster *roster, const struct name *name) {
    const char *text = tape_text(tape, name ? name->entry.name : "");

    return *text && !tape->failed ? ensure_name(roster, text) : NULL;
}

static void tape_standing(struct tape *tape, struct roster *roster, struct name *name) {
    move_node(name, tape_name(tape, roster, name->is.class));
    TAPE_NUMBER(tape, name->is.is_class);
    tape_figures(tape, name->is.spec.all, N_SPEC_FIGURES);
    tape_order(tape, &name->removed);
    tape_order(tape, &name->partitions_set);
    tape_order(tape, &name->first_use);
    tape_order(tape, &name->last_use);
    TAPE_NUMBER(tape, name->last_use_is_edit);
}

/* `edit` is NULL when reading. */
static void tape_edit(struct tape *tape, struct roster *roster, struct edit *edit) {
    struct order order = edit ? edit->order : (struct order){0};
    size_t n_steps =
        tape_count(tape, edit ? edit->n_steps : 0, MAX_ROSTER_STEPS - (edit ? 0 : roster->n_steps));

    tape_order(tape, &order);
    tape->failed |= n_steps == 0;
    if (tape->failed)
        return;
    if (!edit)
        edit = add_edit(roster, EDIT_SET, order, n_steps);

    TAPE_UP_TO(tape, edit->kind, EDIT_USE);
    struct name *class = tape_name(tape, roster, edit->class);
    if (tape_reads(tape))
        ask_for_class(edit, class);
    tape_figures(tape, edit->spec.all, N_SPEC_FIGURES);
    for (size_t i = 0; i < n_steps; i++) {
        edit->steps[i].node = tape_name(tape, roster, edit->steps[i].node);
        tape->failed |= !edit->steps[i].node;
    }
}

/* The tape has the names as they were before the edits. */
void tape_roster(struct tape *tape, struct roster *roster) {
    undo_from(roster, 0, NULL);
    tape_order(tape, &roster->newest);
    for (struct taped_names names = tape_names(tape, &roster->names); tape_next_name(&names);)
        tape_standing(tape, roster, ensure_name(roster, names.name));

    size_t n_edits = tape_count(tape, roster->n_edits, MAX_ROSTER_STEPS);
    for (size_t i = 0; i < n_edits && !tape->failed; i++)
        tape_edit(tape, roster, tape_reads(tape) ? NULL : roster->edits[i]);
    if (!tape->failed)
        redo_from(roster, 0, NULL);
}
