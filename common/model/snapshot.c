#include "common/model/snapshot.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/model/model-private.h"
#include "common/model/snapshot-figures.h"

struct model_walk {
    struct serializer *serializer;
    struct model *model;
    size_t stage, classes_done;
    struct buffer name; /* of the stage's last entry so far */
};

static bool serialize_site(struct model_walk *walk) {
    struct model *model = walk->model;
    struct serializer *serializer = walk->serializer;

    SERIALIZE_NUMBER(serializer, model->runs);
    SERIALIZE_NUMBER(serializer, model->tasks_with_runs);
    SERIALIZE_NUMBER(serializer, model->fleet.revision);
    SERIALIZE_UP_TO(serializer, model->weight_percent, 100);
    SERIALIZE_NUMBER(serializer, model->first_user);
    SERIALIZE_NUMBER(serializer, model->has_several_users);
    SERIALIZE_FIGURES(serializer, &model->scheduler_heard_at);
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
        serialize_scoreboard(serializer, &model->scoreboards[quantity]);
        serialize_worst_candidates(serializer, &model->task_scores.worst[quantity]);
    }
    serialize_group_scores(serializer, &model->task_scores.shared);

    size_t n_classes = serialize_count(serializer, model->fleet.n_all, SIZE_MAX);
    while (model->fleet.n_all < n_classes)
        fleet_new_class(&model->fleet);
    predictor_serialize(serializer, &model->predictor, link_class,
                        &(struct linking){serializer, model});
    return false;
}

static void serialize_class(struct model_walk *walk, struct node_class *class) {
    struct serializer *serializer = walk->serializer;
    struct power_filter power_filters[N_POWER_SCOPES] = {0};
    struct fleet *fleet = &walk->model->fleet;
    struct node_class learned = {0};
    union spec spec = class->spec;

    const char *name = serialize_text(serializer, class->entry.name);
    class->merged_into = serialize_class_link(serializer, walk->model, class->merged_into);
    serialize_figures(serializer, spec.all, N_SPEC_FIGURES);
    for (enum power_scope scope = 0; scope < N_POWER_SCOPES; scope++)
        if (serialize_number(serializer, class->power_filters[scope] != NULL, true)) {
            learned.power_filters[scope] =
                serializer_reads(serializer) ? &power_filters[scope] : class->power_filters[scope];
            serialize_power_filter(serializer, learned.power_filters[scope]);
        }

    learned.clock_power = class->clock_power;
    learned.log_gpu_w = class->log_gpu_w;
    learned.gpu_pulls = class->gpu_pulls;
    serialize_figures(serializer, learned.clock_power.all, CLOCK_POWER_FIGURES);
    serialize_pulls(serializer, &learned.clock_power.pulls);
    serialize_weighted_average(serializer, &learned.log_gpu_w);
    serialize_pulls(serializer, &learned.gpu_pulls);

    if (serializer_reads(serializer)) {
        class->entry.name = xstrdup(name);
        class_set_spec(class, &spec);
        class_inherit_power_filters(class, &learned);
        serializer->failed |= class->merged_into == class ||
                              (!class->merged_into && index_find(&fleet->classes, name));
        fleet->n_merged += class->merged_into != NULL;
        if (!class->merged_into && !serializer->failed)
            index_insert(&fleet->classes, &class->entry);
    }
    SERIALIZE_NUMBER(serializer, class->revision);
    SERIALIZE_FIGURES(serializer, &class->speed, &class->speed_variance);
    serialize_padded_average(serializer, &class->surprise);
    serialize_pulls(serializer, &class->speed_pulls);
}

static bool serialize_next_class(struct model_walk *walk) {
    const struct fleet *fleet = &walk->model->fleet;

    if (walk->classes_done < fleet->n_all)
        serialize_class(walk, fleet->all[walk->classes_done++]);
    return walk->classes_done < fleet->n_all;
}

static void remember_name(struct model_walk *walk, const char *name) {
    walk->name.length = 0;
    buffer_append_string(&walk->name, name);
}

/* `serialize` gets the entry when writing, and NULL and a new name when reading. An empty name ends
 * the index. */
static bool serialize_next_entry(struct model_walk *walk, const struct index *index,
                                 void (*serialize)(struct model_walk *, struct index_entry *,
                                                   const char *name)) {
    struct serializer *serializer = walk->serializer;
    const char *previous = buffer_string(&walk->name);
    struct index_entry *entry = serializer_reads(serializer) ? NULL : index_next(index, previous);
    const char *name = serialize_text(serializer, entry ? entry->name : "");

    serializer->failed |= *name && (strcmp(previous, name) >= 0 || strlen(name) > LIMIT_NAME_BYTES);
    if (!*name || serializer->failed)
        return false;
    remember_name(walk, name);
    serialize(walk, entry, name);
    return true;
}

static void serialize_node(struct model_walk *walk, struct index_entry *entry, const char *name) {
    struct serializer *serializer = walk->serializer;
    struct node *node = entry ? CONTAINER_OF(entry, struct node, entry) : xcalloc(1, sizeof *node);
    struct buffer *partitions = &node->partitions;
    size_t length = serialize_count(serializer, partitions->length, SIZE_MAX);

    for (size_t at = 0; at < length && !serializer->failed;
         at += strlen(partitions->data + at) + 1) {
        const char *partition = serialize_text(serializer, entry ? partitions->data + at : NULL);

        if (!entry)
            buffer_append(partitions, partition, strlen(partition) + 1);
    }
    node->class = serialize_class_link(serializer, walk->model, node->class);
    serializer->failed |= !node->class;
    if (entry)
        return;

    node->entry.name = xstrdup(name);
    index_insert(&walk->model->fleet.nodes, &node->entry);
    if (node->class)
        node->class->n_nodes++;
}

static bool serialize_next_node(struct model_walk *walk) {
    return serialize_next_entry(walk, &walk->model->fleet.nodes, serialize_node);
}

static void serialize_user(struct model_walk *walk, struct index_entry *entry, const char *name) {
    struct user *user = model_ensure_user(walk->model, name);

    SERIALIZE_NUMBER(walk->serializer, user->untrusted_tasks);
    SERIALIZE_FIGURES(walk->serializer, &user->untrusted_bytes);
    predictor_serialize_user(walk->serializer, user);
    serialize_ring(walk->serializer, walk->model, NULL, &user->ring, USER_RING_RUNS);
    for (size_t i = 0; !entry && i < user->ring.count; i++)
        user->ring.samples[i]->user = user;
}

static bool serialize_next_user(struct model_walk *walk) {
    return serialize_next_entry(walk, &walk->model->users, serialize_user);
}

static void serialize_owner(struct model_walk *walk, UNUSED struct index_entry *entry,
                            const char *name) {
    struct index *owners = &walk->model->task_scores.owners;

    serialize_group_scores(walk->serializer,
                           &INDEX_ENSURE(owners, name, struct owner_scores)->group);
}

static bool serialize_next_owner(struct model_walk *walk) {
    return serialize_next_entry(walk, &walk->model->task_scores.owners, serialize_owner);
}

static bool read_next_task(struct model_walk *walk) {
    struct serializer *serializer = walk->serializer;
    struct packed_task packed;

    serializer->failed |= serializer->next == serializer->end;
    if (!packed_tasks_next(serializer, &packed))
        return false;
    serializer->failed |= !model_restore_task(walk->model, packed);
    return true;
}

static bool serialize_next_task(struct model_walk *walk) {
    if (serializer_reads(walk->serializer))
        return read_next_task(walk);

    struct index_entry *entry = index_next(&walk->model->tasks, buffer_string(&walk->name));
    if (!entry) {
        serialize_text(walk->serializer, "");
        return false;
    }
    remember_name(walk, entry->name);
    task_pack(walk->model, CONTAINER_OF(entry, struct task, entry), walk->serializer->out);
    return true;
}

/* Each takes a step, and returns whether more may follow. Tasks refer to classes and users. */
static bool (*const stages[])(struct model_walk *walk) = {
    serialize_site,      serialize_next_class, serialize_next_node,
    serialize_next_user, serialize_next_owner, serialize_next_task,
};

struct model_walk *model_walk_new(struct serializer *serializer, struct model *model) {
    struct model_walk *walk = xcalloc(1, sizeof *walk);

    *walk = (struct model_walk){serializer, model};
    return walk;
}

void model_walk_free(struct model_walk *walk) {
    if (walk)
        buffer_done(&walk->name);
    free(walk);
}

bool model_walk_step(struct model_walk *walk) {
    if (walk->serializer->failed || walk->stage == ELEMENTS(stages))
        return false;

    if (!stages[walk->stage](walk)) {
        walk->stage++;
        walk->name.length = 0;
    }
    return true;
}

void serialize_model(struct serializer *serializer, struct model *model) {
    struct model_walk *walk = model_walk_new(serializer, model);

    while (model_walk_step(walk))
        continue;
    model_walk_free(walk);
}
