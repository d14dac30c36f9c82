#include "client/profctl/queue/machine.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/hash.h"

/* A set of nodes has a flag for each of `nodes`. */
struct builder {
    struct machine *machine;
    const struct node **nodes;
    bool **members; /* of each pool */
    struct index partition_names;
};

static void builder_done(struct builder *builder) {
    for (size_t i = 0; i < builder->machine->n_pools; i++)
        free(builder->members[i]);
    free(builder->members);
    free(builder->nodes);
    for (struct index_entry *entry; (entry = index_pop(&builder->partition_names));)
        index_entry_free(entry);
}

void machine_done(struct machine *machine) {
    for (size_t i = 0; i < machine->n_partitions; i++)
        free(machine->partitions[i].pools);
    free(machine->partitions);
    free(machine->pools);
}

void machine_of_cores(struct machine *machine, double cores) {
    *machine = (struct machine){xcalloc(1, sizeof *machine->pools),
                                xcalloc(1, sizeof *machine->partitions), 1, 1};
    machine->pools[0] = (struct pool){{floor(cores), INFINITY, INFINITY}};
    machine->partitions[0] = (struct partition){0, xcalloc(1, sizeof(size_t)), 1};
}

static void gather_nodes(struct builder *builder, const struct fleet *fleet) {
    builder->nodes = xcalloc(fleet->nodes.count + 1, sizeof(struct node *));
    INDEX_FOREACH (entry, &fleet->nodes) {
        const struct node *node = CONTAINER_OF(entry, struct node, entry);
        const struct buffer *names = &node->partitions;

        if (!(class_resolve(node->class)->spec.cores >= 1))
            continue;
        builder->nodes[builder->machine->n_nodes++] = node;
        for (size_t at = 0; at < names->length; at += strlen(names->data + at) + 1)
            index_ensure(&builder->partition_names, names->data + at, sizeof(struct index_entry));
    }
}

static struct pool sum_nodes(const struct builder *builder, const bool *members) {
    struct pool pool = {0};

    for (size_t i = 0; i < builder->machine->n_nodes; i++) {
        const union spec *spec = &class_resolve(builder->nodes[i]->class)->spec;

        if (!members[i])
            continue;
        pool.n_nodes++;
        pool.capacity[RESOURCE_CORES] += floor(spec->cores);
        pool.capacity[RESOURCE_MEMORY_MIB] += known_or(ceil(spec->memory_bytes / MIB), INFINITY);
        pool.capacity[RESOURCE_GPUS] += ceil(known_or(spec->gpus, 0));
    }
    /* Jobs that ask for GPUs where none were declared show only that the records lack them. */
    if (pool.capacity[RESOURCE_GPUS] == 0)
        pool.capacity[RESOURCE_GPUS] = INFINITY;
    return pool;
}

/* Takes over the set. Equal sets share a pool. */
static size_t ensure_pool(struct builder *builder, bool *members) {
    struct machine *machine = builder->machine;

    for (size_t i = 0; i < machine->n_pools; i++)
        if (memcmp(builder->members[i], members, machine->n_nodes) == 0) {
            free(members);
            return i;
        }
    builder->members[machine->n_pools] = members;
    machine->pools[machine->n_pools] = sum_nodes(builder, members);
    return machine->n_pools++;
}

/* NULL gives the whole machine. */
static void add_partition(struct builder *builder, const char *name, size_t most_pools) {
    struct machine *machine = builder->machine;
    struct partition *partition = &machine->partitions[machine->n_partitions++];
    bool *members = xcalloc(machine->n_nodes, sizeof *members);

    for (size_t i = 0; i < machine->n_nodes; i++)
        members[i] = !name || node_is_in_partition(builder->nodes[i], name);
    partition->name_key = name ? hash_of_string(name) : 0;
    partition->pools = xcalloc(most_pools, sizeof *partition->pools);
    partition->pools[partition->n_pools++] = ensure_pool(builder, members);
}

static const bool *members_of(const struct builder *builder, size_t partition) {
    return builder->members[builder->machine->partitions[partition].pools[0]];
}

static bool contains(const bool *set, const bool *part, size_t n_nodes) {
    for (size_t i = 0; i < n_nodes; i++)
        if (part[i] && !set[i])
            return false;
    return true;
}

static bool overlap(const bool *a, const bool *b, size_t n_nodes) {
    for (size_t i = 0; i < n_nodes; i++)
        if (a[i] && b[i])
            return true;
    return false;
}

/* Where two partitions overlap and neither has all of the other, only a pool of both keeps their
 * common nodes from being given out twice. */
static void add_overlap_pool(struct builder *builder, size_t partition) {
    size_t n_nodes = builder->machine->n_nodes;
    const bool *own = members_of(builder, partition);
    bool *joined = memcpy(xcalloc(n_nodes, sizeof *joined), own, n_nodes);

    for (size_t p = 0; p < builder->machine->n_partitions; p++) {
        const bool *other = members_of(builder, p);

        if (overlap(own, other, n_nodes) && !contains(other, own, n_nodes))
            for (size_t i = 0; i < n_nodes; i++)
                joined[i] |= other[i];
    }
    ensure_pool(builder, joined);
}

bool machine_of_fleet(struct machine *machine, const struct fleet *fleet) {
    CLEANUP(builder_done) struct builder builder = {machine};

    gather_nodes(&builder, fleet);
    if (machine->n_nodes == 0)
        return false;

    size_t n_partitions = builder.partition_names.count + 1, most_pools = 2 * n_partitions;
    builder.members = xcalloc(most_pools, sizeof *builder.members);
    machine->pools = xcalloc(most_pools, sizeof *machine->pools);
    machine->partitions = xcalloc(n_partitions, sizeof *machine->partitions);

    add_partition(&builder, NULL, most_pools);
    INDEX_FOREACH (entry, &builder.partition_names)
        add_partition(&builder, entry->name, most_pools);
    for (size_t p = 0; p < machine->n_partitions; p++)
        add_overlap_pool(&builder, p);

    for (size_t p = 0; p < machine->n_partitions; p++) {
        struct partition *partition = &machine->partitions[p];

        for (size_t pool = 0; pool < machine->n_pools; pool++)
            if (pool != partition->pools[0] &&
                contains(builder.members[pool], members_of(&builder, p), machine->n_nodes))
                partition->pools[partition->n_pools++] = pool;
    }
    return true;
}

uint32_t machine_find_partition(const struct machine *machine, uint64_t name_key) {
    for (uint32_t i = 0; i < machine->n_partitions; i++)
        if (machine->partitions[i].name_key == name_key)
            return i;
    return WHOLE_MACHINE;
}

bool machine_admit(const struct machine *machine, struct queue_job *job, double cores,
                   double memory_bytes, double gpus) {
    const double *capacity = machine_pool(machine, job->partition)->capacity;
    const double asked[N_RESOURCES] = {fmax(cores, 1), memory_bytes / MIB, gpus};

    for (enum resource kind = 0; kind < N_RESOURCES; kind++)
        job->demand.amounts[kind] =
            isinf(capacity[kind]) ? 0 : fmin(ceil(known_or(asked[kind], 0)), capacity[kind]);
    return asked[RESOURCE_CORES] <= capacity[RESOURCE_CORES];
}
